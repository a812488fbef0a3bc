"""From columns and the user's options to a `Survey`."""
