"""Tables of counts beside their fitted counts: what the size and the kind of misfit share."""

from __future__ import annotations

from functools import cache, cached_property

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.ordinal.estimation.table_fit import TableFit, fit_tables
from encompassing_plugins.ordinal.families.copula import Copula, margins
from encompassing_plugins.ordinal.families.gaussian import GaussianCopula

#: The grid of log μ on which a cell's mean deviance is tabulated. Beyond it, it is 0 or 1.
_LOG_MEANS = np.linspace(-16, 10, 833)


@attrs.frozen(eq=False, slots=False)
class Residuals:
    """Tables of `counts`, (N, r, c), and the `fit` of their proportions.

    Empty rows and columns count for nothing, so tables of several shapes can be padded into one
    batch. Memory is about ten floats a cell: pass a very large batch in pieces.
    """

    counts: Array
    fit: TableFit

    @classmethod
    def of(cls, counts: Array, copula: Copula | None = None) -> Residuals:
        """Fit a copula, by default the Gaussian, to each table."""
        n = np.einsum("nij->n", counts, dtype=float).clip(min=1)
        tables = counts / n[:, None, None]
        return cls(counts, fit_tables(copula or GaussianCopula(), tables, precise=True))

    @cached_property
    def n(self) -> Array:
        return np.einsum("nij->n", self.counts, dtype=float)

    @cached_property
    def sizes(self) -> tuple[Array, Array]:
        """The numbers of rows and of columns that are not empty."""
        rows, columns = margins(self.counts)
        return np.count_nonzero(rows, axis=1), np.count_nonzero(columns, axis=1)

    @cached_property
    def df(self) -> Array:
        """The degrees of freedom: 0 where nothing can be tested."""
        r, c = self.sizes
        return np.maximum((r - 1) * (c - 1) - self.fit.theta.shape[1], 0)

    @property
    def g2(self) -> Array:
        return 2 * self.n * self.fit.distance

    @cached_property
    def expected(self) -> Array:
        """The fitted counts. A table that is fitted exactly, as at ρ = ±1, is its own fit."""
        exact = (self.fit.distance == 0)[:, None, None]
        return np.where(exact, self.counts, self.n[:, None, None] * self.fit.cells)

    @cached_property
    def log_ratios(self) -> Array:
        """log(count / fitted count), accurate in far corners, and 0 in empty cells."""
        fit = self.fit
        used = (self.counts > 0) & (fit.distance > 0)[:, None, None]
        logs = fit.copula.log_cells(fit.theta, *fit.margins, used)
        return np.where(used, np.log(np.where(used, fit.tables, 1)) - logs, 0)

    @cached_property
    def standardised(self) -> Array:
        """Deviance residuals. Their squares sum to G², and stay moderate in nearly empty cells."""
        excess = self.counts - self.expected
        return np.sign(excess) * np.sqrt(2 * (self.counts * self.log_ratios - excess).clip(min=0))

    @cached_property
    def noise(self) -> Array:
        """How much of G² sampling alone explains. It tends to `df` as the cells fill."""
        means = ((self.counts + self.expected) / 2).clip(min=1e-30)
        cells = np.interp(np.log(means), _LOG_MEANS, _mean_deviances(), left=0, right=1)
        constraints = sum(self.sizes) + self.fit.theta.shape[1] - 1
        return np.maximum(np.einsum("nij->n", cells) - constraints, 0.5)


@cache
def _mean_deviances() -> Array:
    """2 E[X log(X / μ)] for X Poisson with mean μ: a sum where μ is small, else its expansion."""
    mean = np.exp(_LOG_MEANS)
    x = np.arange(1, 100)[:, None]
    chances = np.exp(x * _LOG_MEANS - mean - np.cumsum(np.log(x), axis=0))
    summed = 2 * np.sum(chances * x * (np.log(x) - _LOG_MEANS), axis=0)
    return np.where(mean < 40, summed, 1 + (1 + 1 / mean) / (6 * mean))
