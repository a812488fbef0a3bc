"""A copula's parameters from a table: estimates, their errors and posteriors."""
