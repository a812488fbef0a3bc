"""A table's result in words, pictures and pages."""
