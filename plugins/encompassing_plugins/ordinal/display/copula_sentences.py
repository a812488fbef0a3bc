"""A comparison of copulas, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from encompassing.results.result import LEVEL
from encompassing_plugins.ordinal.families.gaussian import GaussianCopula

if TYPE_CHECKING:
    import pandas as pd

MARGINS_CAVEAT = (
    "These correlations take both latent margins to be normal, which no table can test: other "
    "margins give the same table and another Pearson correlation. Spearman's rho does not depend "
    "on them."
)


def describe_comparison(comparison: pd.DataFrame) -> list[str]:
    """What the frame from `compare_copulas` says, in a few sentences."""
    (usual,) = comparison[comparison.family == GaussianCopula().family].itertuples()
    tested = comparison[comparison.pvalue.notna()]
    if tested.empty:
        return [
            "Every copula fits a 2x2 table exactly, so the table cannot choose among them.",
            f"Among them {_spread(comparison, usual.rho)}.",
            MARGINS_CAVEAT,
        ]
    level = f"at the {LEVEL:.0%} level"
    if usual.pvalue > LEVEL:
        return [
            f"Latent normality is not rejected {level}, so the table gives no reason to change "
            f"the polychoric correlation of {usual.rho:z.3f}.",
            "Another copula can rank first, and give another correlation, by chance.",
            MARGINS_CAVEAT,
        ]
    best, fitting = next(comparison.itertuples()), tested[tested.pvalue > LEVEL]
    ranking = f"The {_name(best)} ranks first by BIC, with a latent correlation of {best.rho:z.3f}"
    if best.family != usual.family:
        ranking += f" against the polychoric {usual.rho:z.3f}"
        if best.pvalue <= LEVEL:
            ranking += ". It is rejected too, so that is no correction"
    if fitting.empty:
        verdict = (
            f"Every copula tested is rejected {level}, so each correlation is an approximation. "
            f"Among them {_spread(tested, usual.rho)}."
        )
    elif len(fitting) == 1:
        only = next(fitting.itertuples())
        verdict = (
            f"Of those tested, only the {only.title} copula is not rejected {level}. It moves the "
            f"correlation by {abs(only.rho - usual.rho):z.3f}."
        )
    else:
        verdict = (
            f"Among the {len(fitting)} copulas that are not rejected {level}, "
            f"{_spread(fitting, usual.rho)}."
        )
    return [f"{ranking}.", verdict, MARGINS_CAVEAT]


def _name(row: Any) -> str:
    return f"{row.title} copula" + (f" ({row.remark})" if row.remark and not row.rotation else "")


def _spread(rows: pd.DataFrame, polychoric: float) -> str:
    return (
        f"the correlation runs from {rows.rho.min():z.3f} to {rows.rho.max():z.3f}, at most "
        f"{(rows.rho - polychoric).abs().max():z.3f} from the polychoric one"
    )
