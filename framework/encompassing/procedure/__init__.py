"""The three further choices of a test: its evaluation, calibration and combination."""
