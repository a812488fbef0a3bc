"""Whether a coding fits the answers. It sees only counts, so it needs no language."""
