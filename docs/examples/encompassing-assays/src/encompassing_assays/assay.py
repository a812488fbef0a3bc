"""The test in one call, and as a command."""

import click

import encompassing as enc
from encompassing.cli.options import json_option, resamples_option, run_options
from encompassing.cli.output import show
from encompassing_assays.components import DetectionLimit, Hellinger, LogNormal, MedianShift


def assay_test(concentrations, limit, *, n_resamples=999, rng=None, n_jobs=-1):
    """Test that concentrations are lognormal, given that those below `limit` read as `limit`."""
    test = enc.EncompassingTest(
        null=LogNormal(),
        alternative=enc.DirichletProcess(),
        observability=DetectionLimit(limit),
        bptv=enc.ManifestExpectation(),
        functional=Hellinger(),
        divergence=MedianShift(),
    )
    return test.run(concentrations, n_resamples=n_resamples, rng=rng, n_jobs=n_jobs)


@click.command()
@click.argument("concentrations", nargs=-1, type=float)
@click.option("--limit", type=float, required=True, help="The detection limit.")
@resamples_option()
@run_options
@json_option
def assay(concentrations, limit, as_json, **options):
    """Test that concentrations with a detection limit are lognormal."""
    show(assay_test(concentrations, limit, **options), as_json)
