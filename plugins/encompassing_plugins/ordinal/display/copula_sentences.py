"""A comparison of copulas, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from encompassing.results.result import LEVEL

if TYPE_CHECKING:
    import pandas as pd

MARGINS_CAVEAT = (
    "These correlations take both latent margins to be normal, which no table can test: other "
    "margins give the same table and another Pearson correlation. Spearman's rho does not depend "
    "on them."
)

_NAMES = {"t": "Student t", "careless": "careless-respondent"}


def describe_comparison(comparison: pd.DataFrame) -> list[str]:
    """What the frame from `compare_copulas` says, in a few sentences."""
    (polychoric,) = comparison.rho[comparison.family == "gaussian"]
    tested = comparison[comparison.pvalue.notna()]
    if tested.empty:
        return [
            "Every copula fits a 2x2 table exactly, so the table cannot choose among them.",
            f"Among them {_spread(comparison, polychoric)}.",
            MARGINS_CAVEAT,
        ]
    best, fitting = comparison.iloc[0], tested[tested.pvalue > LEVEL]
    ranking = f"The {_name(best)} ranks first by BIC, with a latent correlation of {best.rho:z.3f}"
    if best.family != "gaussian":
        ranking += f" against the polychoric {polychoric:z.3f}"
    level = f"at the {LEVEL:.0%} level"
    if fitting.empty:
        verdict = (
            f"Every copula tested is rejected {level}, so each correlation is an approximation. "
            f"Among them {_spread(tested, polychoric)}."
        )
    elif len(fitting) == 1:
        only = fitting.iloc[0]
        verdict = f"Of those tested, only the {_name(only)} is not rejected {level}."
        if only.family != "gaussian":
            verdict += f" It moves the correlation by {abs(only.rho - polychoric):z.3f}."
    else:
        verdict = (
            f"Among the {len(fitting)} copulas that are not rejected {level}, "
            f"{_spread(fitting, polychoric)}."
        )
    return [f"{ranking}.", verdict, MARGINS_CAVEAT]


def _name(row: Any) -> str:
    name = f"{_NAMES.get(row.family, row.family.capitalize())} copula"
    if row.family == "t":
        return f"{name} ({row.nu:.1f} degrees of freedom)" if row.nu < 100 else name
    if row.family == "careless":
        return f"{name} ({row.share:.1%} careless)"
    return f"{name} (rotated by {row.rotation}°)" if row.rotation else name


def _spread(rows: pd.DataFrame, polychoric: float) -> str:
    return (
        f"the correlation runs from {rows.rho.min():z.3f} to {rows.rho.max():z.3f}, at most "
        f"{(rows.rho - polychoric).abs().max():z.3f} from the polychoric one"
    )
