"""How often tests reject, on simulated data."""
