"""Blocks of work, and where and how they run."""
