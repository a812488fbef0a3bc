"""`encompassing survey`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from encompassing.cli.options import json_option, resamples_option, run_options
from encompassing.cli.output import tell
from encompassing.cli.report import report_option
from encompassing.outputs import require_writable, write_files
from encompassing_plugins.reading.options import coding_options

if TYPE_CHECKING:
    from encompassing_plugins.survey.diagnosis.other_copulas import SurveyCopulas
    from encompassing_plugins.survey.result import SurveyResult


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@coding_options
@click.option("--copulas", is_flag=True, help="Also refit every pair under its best copula.")
@click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the matrix, thresholds, pairs and recoded answers there, as CSV.",
)
@report_option
@resamples_option()
@run_options
@json_option
def survey(
    file: Path,
    copulas: bool,
    save: Path | None,
    report: Path | None,
    as_json: bool,
    n_resamples: int,
    rng: int | None,
    n_jobs: int,
    **coding: Any,
) -> None:
    """Test latent normality on a questionnaire.

    FILE has one row a respondent: CSV, TSV, Excel, SPSS or Stata.
    """
    from encompassing_plugins.survey.export.saving import require_savable, saved_texts

    pages = [report] if report else []
    if save:
        require_savable(save, copulas=copulas, inputs=[file], others=pages)
    else:
        require_writable(pages, inputs=[file])
    if copulas:
        from encompassing_plugins.survey.diagnosis.other_copulas import require_unweighted

        require_unweighted(coding["weights"] is not None)

    from encompassing_plugins.reading.load import read_survey

    data = read_survey(file, **coding)

    from encompassing_plugins.survey.display.summary import Summary
    from encompassing_plugins.survey.joint_test import survey_test

    result = survey_test(data, n_resamples=n_resamples, rng=rng, n_jobs=n_jobs)
    best = result.best_copulas(n_jobs=n_jobs) if copulas else None
    texts = saved_texts(result, save, best) if save else {}
    if report:
        from encompassing_plugins.survey.display.report import survey_report

        texts[report] = survey_report(result, best, n_jobs=n_jobs)
    if texts:
        write_files(texts)
        written = [f"{len(texts) - len(pages)} files in {save}"] if save else []
        tell(f"Wrote {' and '.join([*written, *map(str, pages)])}.")
    if as_json:
        _print_json(result, best)
    else:
        click.echo(str(Summary(result, best)))


def _print_json(result: SurveyResult, copulas: SurveyCopulas | None) -> None:
    """Print the pairs one a line, as they come. All at once they could take gigabytes."""
    from encompassing_plugins.survey.columns import records

    overview, pairs = result.overview(), result.pair_columns
    if copulas:
        overview, pairs = overview | {"copulas": copulas.to_dict()}, pairs | copulas.columns
    without_pairs = json.dumps(overview | {"pairs": []}, indent=2, allow_nan=False)
    opening, closing = without_pairs.rsplit("[", 1)
    lines = (
        f"{',' if k else '['}\n    {json.dumps(pair)}" for k, pair in enumerate(records(pairs))
    )
    sys.stdout.write(opening)
    sys.stdout.writelines(lines)
    click.echo(f"\n  {closing}")
