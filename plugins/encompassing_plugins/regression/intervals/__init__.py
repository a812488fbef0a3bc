"""Outcomes that put the latent value at a point or in an interval, whatever the null."""
