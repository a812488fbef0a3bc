"""The map, functionals and presets that test a table."""
