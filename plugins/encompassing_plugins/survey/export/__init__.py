"""A questionnaire's result as files for other programs."""
