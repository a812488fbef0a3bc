"""Plain values that readers make and models take."""
