"""The latent linear regression: its error laws, likelihood and compiled kernel."""
