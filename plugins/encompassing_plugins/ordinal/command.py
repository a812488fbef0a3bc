"""`encompassing table`."""

from pathlib import Path
from typing import Any

import click

from encompassing.cli.options import json_option, resamples_option, run_options
from encompassing.cli.output import show


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--preset",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="'paper' is the test of Almeida and Mouchart (2007) as published.",
)
@resamples_option()
@run_options
@json_option
def table(file: Path, preset: str, as_json: bool, **run: Any) -> None:
    """Test latent normality on a cross-table of counts.

    FILE is bare or labelled, with or without totals.
    """
    from encompassing_plugins.ordinal.table_test import polychoric_test
    from encompassing_plugins.reading.table_file import read_table

    show(polychoric_test(read_table(file), preset, **run), as_json)
