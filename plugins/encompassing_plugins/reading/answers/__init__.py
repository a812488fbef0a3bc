"""What the cells of one column mean, and in what order."""
