"""Factors and reliabilities under both matrices, and what to report."""
