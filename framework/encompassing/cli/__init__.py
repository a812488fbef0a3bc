"""The command-line shell. Plugins bring the commands."""
