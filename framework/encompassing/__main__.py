"""`python -m encompassing`."""

from encompassing.cli.main import main

main(prog_name="encompassing")
