"""`encompassing survey`."""

from pathlib import Path
from typing import Any

import click

from encompassing.cli.options import json_option, resamples_option, run_options
from encompassing.cli.output import show
from encompassing_plugins.reading.options import coding_options


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@coding_options
@resamples_option()
@run_options
@json_option
def survey(
    file: Path, as_json: bool, n_resamples: int, rng: int | None, n_jobs: int, **coding: Any
) -> None:
    """Test latent normality on a questionnaire.

    FILE has one row a respondent: CSV, TSV, Excel, SPSS or Stata.
    """
    from encompassing_plugins.reading.load import read_survey
    from encompassing_plugins.survey.joint_test import survey_test

    data = read_survey(file, **coding)
    show(survey_test(data, n_resamples=n_resamples, rng=rng, n_jobs=n_jobs), as_json)
