"""From a formula and a frame, or a fitted model, to a null, a map and their data."""
