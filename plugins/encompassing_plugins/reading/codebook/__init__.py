"""A reading of a file, written down so that it can be edited and repeated."""
