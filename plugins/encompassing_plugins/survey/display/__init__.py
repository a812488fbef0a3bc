"""A questionnaire's result in words, pictures and pages."""
