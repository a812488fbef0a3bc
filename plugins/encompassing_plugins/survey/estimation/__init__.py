"""Correlations from weighted rows, with each respondent's influence on them."""
