"""Ways to obtain the two posteriors and compare them."""
