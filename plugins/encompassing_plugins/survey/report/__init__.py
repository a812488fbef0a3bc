"""A questionnaire's result as HTML: the one-page report, and the display in a notebook."""
