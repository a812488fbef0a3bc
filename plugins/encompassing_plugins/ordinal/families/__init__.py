"""Copulas: the null models of a table, and how each finds its closest member."""
