"""The latent law of a whole questionnaire."""
