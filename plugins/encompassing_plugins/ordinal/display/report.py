"""The one-page report of a table."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from encompassing.reports.page import picture, render
from encompassing.results.drawing import map_size
from encompassing.results.plots import plot_null_distribution, plot_posteriors
from encompassing_plugins.ordinal.display.copula_sentences import describe_comparison
from encompassing_plugins.ordinal.display.copula_table import HEADINGS, comparison_rows
from encompassing_plugins.ordinal.display.plots import plot_residuals

if TYPE_CHECKING:
    import pandas as pd

    from encompassing_plugins.ordinal.table_test import PolychoricResult


def table_report(
    result: PolychoricResult, comparison: pd.DataFrame, *, source: str, preset: str
) -> str:
    """The page for a test run with `preset` on the file named `source`."""
    table = result.table
    *does_it_matter, margins_caveat = describe_comparison(comparison)
    pictures = {}
    if result.pvalue is not None:
        size = map_size(table.row_labels, table.column_labels)
        pictures = {
            "residuals": picture(partial(plot_residuals, table), size),
            "null": picture(partial(plot_null_distribution, result)),
            "posteriors": picture(lambda ax: plot_posteriors(result, ax).set_xlabel("Misfit λ")),
        }
    return render(
        f"{__package__}/table.html",
        title="Test of latent normality",
        source=source,
        conclusion=result.conclusion() if pictures else "This table cannot test latent normality.",
        notes=table.notes,
        seed=result.seed,
        result=result,
        preset=preset,
        answers=({} if pictures else {"Why": [result.conclusion()]})
        | result.answers()
        | {"Does it matter": does_it_matter},
        copula_headings=HEADINGS,
        copula_rows=comparison_rows(comparison),
        margins_caveat=margins_caveat,
        pictures=pictures,
        count_rows=[
            [label, *(f"{count:,}" for count in counts)]
            for label, counts in zip(table.row_labels, table.counts, strict=True)
        ],
    )
