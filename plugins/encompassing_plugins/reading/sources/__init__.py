"""Files and frames, turned into columns of distinct values."""
