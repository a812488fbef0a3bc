"""Copulas other than the Gaussian."""
