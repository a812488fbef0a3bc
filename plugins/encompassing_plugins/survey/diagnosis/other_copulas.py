"""Would other copulas change the matrix of correlations?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.errors import ParameterError
from encompassing.execution.blocks import run_pieces
from encompassing.results.text import page, short_label, wrapped
from encompassing_plugins.ordinal.diagnosis.other_copulas import BestCopulas, best_copulas
from encompassing_plugins.ordinal.display.copula_sentences import MARGINS_CAVEAT
from encompassing_plugins.survey.columns import Columns, frame, records, taken
from encompassing_plugins.survey.estimation.matrix import LEAST_EIGENVALUE
from encompassing_plugins.survey.estimation.pairs import Pairs

if TYPE_CHECKING:
    import pandas as pd

    from encompassing_plugins.survey.result import SurveyResult

_PAIRS_A_PIECE = 100


def require_unweighted(weighted: bool) -> None:
    if weighted:
        raise ParameterError(
            "Copulas are ranked by their likelihood, which sampling weights break. Compare them "
            "without the weights."
        )


def fit_pairs(fits: Sequence[Pairs], which: Array, n_jobs: int) -> Columns:
    """The best copula of the pairs at these positions, which count group after group."""
    groups, places = np.divmod(which, len(fits[0].rho))
    pieces = [
        (k, chosen[start : start + _PAIRS_A_PIECE])
        for k, chosen in ((k, np.flatnonzero(groups == k)) for k in range(len(fits)))
        for start in range(0, len(chosen), _PAIRS_A_PIECE)
    ]
    columns = {
        "copula": np.full(len(which), None),
        "rotation": np.zeros(len(which), np.int64),
        "rho_copula": np.full(len(which), np.nan),
        "g2_copula": np.full(len(which), np.nan),
    }
    job = _Fitting([(fits[k], places[at]) for k, at in pieces])
    done = run_pieces(job, len(pieces), n_jobs, "Copulas")
    for batches, (_, piece) in zip(done, pieces, strict=True):
        for at, best in batches:
            found = np.where(best.family == "", np.array(None), best.family), best.rotation
            for column, values in zip(columns.values(), (*found, best.rho, best.g2), strict=True):
                column[piece[at]] = values
    return columns


@attrs.frozen(eq=False)
class _Fitting:
    pieces: list[tuple[Pairs, Array]]

    def __call__(self, index: int) -> list[tuple[Array, BestCopulas]]:
        pairs, places = self.pieces[index]
        return [(at, best_copulas(counts)) for at, counts in pairs.tables(places)]


@attrs.frozen(eq=False, repr=False, slots=False)
class SurveyCopulas:
    """Every pair under the copula that fits it best by BIC."""

    result: SurveyResult
    #: `copula`, `rotation`, `rho_copula` and `g2_copula`, in the order of the result's pairs.
    columns: Columns

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The result's `pairs`, with those columns added."""
        return frame(self.result.pair_columns | self.columns)

    @cached_property
    def squares(self) -> list[Array]:
        """The matrix of latent correlations of each group."""
        cohorts = self.result.cohorts
        parts = np.split(self.columns["rho_copula"], len(cohorts))
        return [cohort.pairs.square(rho, 1.0) for cohort, rho in zip(cohorts, parts, strict=True)]

    @cached_property
    def matrices(self) -> dict[str | None, pd.DataFrame]:
        """The same with labels, under None if there are no groups."""
        labelled = zip(self.result.matrices.items(), self.squares, strict=True)
        return {group: matrix.labelled(square) for (group, matrix), square in labelled}

    @property
    def rho(self) -> pd.DataFrame:
        return self.matrices[self.result.matrix.fits.group]

    @cached_property
    def _compared(self) -> Columns:
        """The pairs that can choose. Every copula fits a 2x2 table."""
        pairs = self.result.pair_columns | self.columns
        pairs["change"] = np.abs(pairs["rho_copula"] - pairs["rho"])
        return taken(pairs, ~np.isnan(pairs["change"]) & (pairs["df"] > 0))

    @property
    def median_change(self) -> float | None:
        changes = self._compared["change"]
        return float(np.median(changes)) if changes.size else None

    @property
    def largest_change(self) -> float | None:
        changes = self._compared["change"]
        return float(changes.max()) if changes.size else None

    @property
    def families(self) -> dict[str, int]:
        """How many pairs each family fits best."""
        return dict(Counter(self._compared["copula"].tolist()).most_common())

    def sentences(self) -> list[str]:
        if self.median_change is None:
            return ["Every copula fits a 2x2 table exactly, so these pairs cannot choose one."]
        (most,) = records(taken(self._compared, np.array([self._compared["change"].argmax()])))
        where = f", group {short_label(most['group'])}" if "group" in most else ""
        families = ", ".join(f"{family} {count:,}" for family, count in self.families.items())
        found = [
            f"Under each pair's best-fitting copula the correlations move by a median of "
            f"{self.median_change:.3f}, and by at most {self.largest_change:.3f} "
            f"({short_label(most['x'])} and {short_label(most['y'])}{where}: {most['rho']:z.3f} to "
            f"{most['rho_copula']:z.3f}). Pairs by best copula: {families}."
        ]
        whole = (square for square in self.squares if not np.isnan(square).any())
        if any(np.linalg.eigvalsh(square)[0] < LEAST_EIGENVALUE for square in whole):
            found.append("Those correlations do not make a positive definite matrix.")
        return found

    def to_dict(self) -> dict[str, Any]:
        names = ("median_change", "largest_change", "families")
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        return page(wrapped([*self.sentences(), MARGINS_CAVEAT]))

    def __repr__(self) -> str:
        return (
            f"SurveyCopulas(median_change={self.median_change}, "
            f"largest_change={self.largest_change})"
        )
