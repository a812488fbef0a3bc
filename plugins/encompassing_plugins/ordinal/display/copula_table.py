"""The frame from `compare_copulas`, laid out for a terminal or a page."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import attrs

from encompassing.results.text import aligned, figure_text, page, pvalue_text, wrapped
from encompassing_plugins.ordinal.display.copula_sentences import describe_comparison

if TYPE_CHECKING:
    import pandas as pd

    from encompassing_plugins.ordinal.table_test import PolychoricResult

HEADINGS = ("Copula", "Correlation", "p-value", "BIC gap", "Spearman", "G²", "df")


def comparison_rows(comparison: pd.DataFrame) -> list[tuple[str, ...]]:
    """The texts under `HEADINGS`. The BIC gap is the distance behind the best copula."""
    return [
        (
            row.title,
            figure_text(row.rho),
            pvalue_text(row.pvalue, comparison.attrs["n_resamples"]),
            f"{row.bic - comparison.bic.min():,.1f}",
            figure_text(row.spearman),
            f"{row.g2:,.1f}",
            str(row.df),
        )
        for row in comparison.itertuples()
    ]


@attrs.frozen(eq=False)
class Compared:
    """A table's test with its comparison of copulas, as --copulas prints them."""

    result: PolychoricResult
    comparison: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict() | {"copulas": self.comparison.to_dict("records")}

    def __str__(self) -> str:
        rows = [HEADINGS, *comparison_rows(self.comparison)]
        table = aligned([(f"{name}  ", *figures) for name, *figures in rows], names=1, indent=2)
        sentences = wrapped(describe_comparison(self.comparison))
        return page(str(self.result), table, sentences)
