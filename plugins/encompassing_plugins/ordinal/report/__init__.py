"""A table's result for readers: the HTML report, and the comparison of copulas as a table."""
