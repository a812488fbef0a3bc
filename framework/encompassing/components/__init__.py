"""The six abstract classes that make an encompassing test."""
