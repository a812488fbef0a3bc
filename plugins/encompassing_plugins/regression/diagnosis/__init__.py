"""After the test of a regression: the kind of misfit, whether it matters, and its picture."""
