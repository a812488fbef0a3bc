"""`encompassing reproduce`."""

import pkgutil
from typing import Any

import click

from encompassing.cli.options import json_option, resamples_option, run_options
from encompassing.cli.output import show


@click.command()
@click.argument("study", type=click.Choice(["sign", "power", "variances", "migraine"]))
@resamples_option(default=None)
@run_options
@json_option
def reproduce(study: str, n_resamples: int | None, as_json: bool, **run: Any) -> None:
    """Compute a published table, and print it beside the paper's.

    \b
    sign       Table 1 of Almeida and Mouchart (2005); exact
    power      Tables 1 and 2 of the 2007 paper; N is 500 tables a series
    variances  its Table 3; N is 20,000 tables a row
    migraine   its Table 5; N is 4,000 null tables a half
    """
    compute = pkgutil.resolve_name(f"{__package__}.{study}:reproduce_{study}")
    if study == "sign":
        del run["rng"]
    elif n_resamples is not None:
        run["n_resamples"] = n_resamples
    show(compute(**run), as_json)
