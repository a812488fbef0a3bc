"""Batched numerical methods that any model may use."""
