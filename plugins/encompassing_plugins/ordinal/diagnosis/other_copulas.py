"""Does the choice of copula change the correlation?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.errors import DataError
from encompassing.execution.blocks import require_workers, run_pieces
from encompassing.execution.seeds import RngLike, seed_from
from encompassing.limits import MAX_CATEGORIES, require_at_most
from encompassing.runner import require_resamples
from encompassing_plugins.data.crosstab import Crosstab
from encompassing_plugins.ordinal.estimation.table_fit import fit_tables, margins
from encompassing_plugins.ordinal.families.archimedean import (
    ClaytonCopula,
    FrankCopula,
    GumbelCopula,
)
from encompassing_plugins.ordinal.families.careless import CarelessCopula
from encompassing_plugins.ordinal.families.copula import Copula
from encompassing_plugins.ordinal.families.gaussian import GaussianCopula
from encompassing_plugins.ordinal.families.student import StudentCopula
from encompassing_plugins.ordinal.testing.presets import default_test

if TYPE_CHECKING:
    import pandas as pd

_ROTATIONS = (0, 90, 180, 270)
#: Each family's copulas by rotation. Of two that fit equally well, the earlier is preferred.
FAMILIES: dict[str, dict[int, Copula]] = {
    "gaussian": {0: GaussianCopula()},
    "t": {0: StudentCopula()},
    "clayton": {rotation: ClaytonCopula(rotation) for rotation in _ROTATIONS},
    "gumbel": {rotation: GumbelCopula(rotation) for rotation in _ROTATIONS},
    "frank": {0: FrankCopula()},
    "careless": {0: CarelessCopula()},
}


@attrs.frozen(eq=False)
class BestCopulas:
    """The copula with the least BIC for each table: (N,) each.

    A table with fewer than two rows or columns in use has the family "", and NaN for the figures.
    """

    family: Array
    rotation: Array
    #: The latent Pearson correlation, with normal margins.
    rho: Array
    spearman: Array
    g2: Array
    bic: Array


def compare_copulas(
    counts: Any, *, n_resamples: int = 999, rng: RngLike = None, n_jobs: int = -1
) -> pd.DataFrame:
    """Fit six copula families to a two-way table of counts: one row each, best first by BIC.

    `rho` is the latent Pearson correlation with normal margins, and `pvalue` is that of the default
    test with the row's copula as its null. `theta`, `nu` and `share` are the copula's parameters.
    The seed is in the frame's `attrs`.
    """
    import pandas as pd

    require_resamples(n_resamples)
    require_workers(n_jobs)
    table, seed = Crosstab.of(counts), seed_from(rng)
    fits = list(_fit_all(table.counts[None]))
    scores = _scores(fits)[:, 0]
    best: dict[str, _Fit] = {}
    for index in np.argsort(scores, kind="stable"):
        best.setdefault(fits[index].family, fits[index])
    tests = _Tests(list(best.values()), table, n_resamples, seed)
    pvalues = run_pieces(tests, len(best), n_jobs, "Copulas")
    free_cells = (table.counts.shape[0] - 1) * (table.counts.shape[1] - 1)
    frame = pd.DataFrame(
        [fit.row(free_cells, pvalue) for fit, pvalue in zip(best.values(), pvalues, strict=True)]
    )
    frame.attrs["seed"] = seed
    return frame


def best_copulas(counts: Any) -> BestCopulas:
    """Choose a copula by BIC for each table of counts, (N, r, c). Categories may be empty."""
    refusal = DataError(
        "best_copulas needs an array of (tables, rows, columns) whose counts are finite and not "
        "negative. Pad smaller tables with zeros. For one table, use compare_copulas."
    )
    try:
        counts = np.asarray(counts, dtype=float)
    except (TypeError, ValueError):
        raise refusal from None
    if counts.ndim != 3 or not np.all(np.isfinite(counts) & (counts >= 0)):
        raise refusal
    require_at_most(max(counts.shape[1:]), MAX_CATEGORIES, "categories", "Merge some of them.")
    in_use = np.minimum(*(np.count_nonzero(side, axis=1) for side in margins(counts)))
    usable = np.flatnonzero(in_use >= 2)
    family, rotation = np.full(len(counts), "", dtype=object), np.zeros(len(counts), dtype=int)
    figures = np.full((4, len(counts)), np.nan)
    if usable.size:
        fits = list(_fit_all(counts[usable]))
        winners = _scores(fits).argmin(axis=0)
        for index in np.unique(winners):
            fit, won = fits[index], winners == index
            family[usable[won]], rotation[usable[won]] = fit.family, fit.rotation
            figures[:, usable[won]] = *fit.correlations(won), fit.g2[won], fit.bic[won]
    return BestCopulas(family.astype(str), rotation, *figures)


@attrs.frozen(eq=False)
class _Fit:
    """One copula, fitted to each of N tables at its own margins."""

    family: str
    rotation: int
    copula: Copula
    n: Array
    theta: Array
    g2: Array

    @property
    def bic(self) -> Array:
        return self.g2 + self.theta.shape[1] * np.log(self.n)

    def correlations(self, which: Array | slice) -> tuple[Array, Array]:
        return self.copula.correlations(self.theta[which])

    def row(self, free_cells: int, pvalue: float) -> dict[str, Any]:
        """The first table's figures."""
        rho, spearman = self.correlations(slice(1))
        named = self.copula.named_parameters(self.theta)
        return {
            "family": self.family,
            "rotation": self.rotation,
            "rho": rho[0],
            "spearman": spearman[0],
            "g2": self.g2[0],
            "df": max(free_cells - self.theta.shape[1], 0),
            "pvalue": pvalue,
            "bic": self.bic[0],
        } | {name: named.get(name, [np.nan])[0] for name in ("theta", "nu", "share")}


def _fit_all(counts: Array) -> Iterator[_Fit]:
    n = counts.sum(axis=(1, 2))
    tables = counts / n[:, None, None]
    g2_of = {}
    for family, rotations in FAMILIES.items():
        for rotation, copula in rotations.items():
            fit = fit_tables(copula, tables, precise=True)
            # What the search leaves of an exact fit must not decide a tie.
            exact = fit.distance < np.maximum(1e-4 / n, 1e-14)
            g2 = g2_of[family] = np.where(exact, 0, 2 * n * fit.distance)
            if family in ("t", "careless"):
                # These hold the Gaussian copula on an edge of their range, which no search reaches.
                g2 = np.minimum(g2, g2_of["gaussian"])
            yield _Fit(family, rotation, copula, n, fit.theta, g2)


def _scores(fits: list[_Fit]) -> Array:
    """BIC, (fits, N), with ties to within the search's accuracy going to the earlier fit."""
    return np.stack([fit.bic * (1 + 1e-9 * place) for place, fit in enumerate(fits)])


@attrs.frozen(eq=False)
class _Tests:
    """The default test of one table under each copula. A saturated model gets NaN."""

    fits: list[_Fit]
    table: Crosstab
    n_resamples: int
    seed: int

    def __call__(self, index: int) -> float:
        fit = self.fits[index]
        test = attrs.evolve(default_test(), null=fit.copula)
        pvalue = test.run(self.table, n_resamples=self.n_resamples, rng=self.seed, n_jobs=1).pvalue
        if pvalue is None:
            return np.nan
        # An exact fit has no misfit, and only rounding error would rank it among its replicates.
        return pvalue if fit.g2[0] > 0 else 1.0
