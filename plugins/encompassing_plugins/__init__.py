"""The built-in plugins: one subpackage a subject, each loaded by its own entry point."""
