"""A null, a map and data bound together, and what such an experiment may offer."""
