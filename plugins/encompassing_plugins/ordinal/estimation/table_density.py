"""The null's posterior density for tables of counts, and its modes."""

from __future__ import annotations

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.numerics.newton import maximise
from encompassing_plugins.ordinal.estimation.table_fit import fit_tables
from encompassing_plugins.ordinal.families.copula import Copula, margins

_STEP = 1e-4


@attrs.frozen(eq=False)
class TableDensity:
    """The posterior of (θ, margins) for each table of `counts`.

    `prior` holds the Dirichlet parameters of the rows, then of the columns. A *point* is θ's free
    scale, then the logarithms of unnormalised *masses* of the rows and of the columns. Each
    margin's total mass is given the Gamma law that makes the masses independent Gammas at
    independence, so the density is close to normal in their cube roots.
    """

    copula: Copula
    counts: Array
    #: None only in `TableLikelihood`.
    prior: Array | None = None

    @property
    def q(self) -> int:
        """The number of the copula's parameters."""
        return len(self.copula.priors)

    def parameters(self, free: Array, masses: Array) -> tuple[Array, Array, Array]:
        """θ and the two margins."""
        rows, columns = (side / _total(side) for side in self.sides(masses))
        return self.copula.from_free(free), rows, columns

    def log_cells(self, theta: Array, rows: Array, columns: Array) -> Array:
        """(tables, points, r * c), for parameters on the axes (tables, points)."""
        flat = (values.reshape(-1, values.shape[-1]) for values in (theta, rows, columns))
        theta, rows, columns = flat
        logs = self.copula.log_cells(theta, rows, columns, self.counts > 0)
        return logs.reshape(len(self.counts), -1, self.counts[0].size)

    def log_likelihood(self, log_cells: Array) -> Array:
        return np.einsum("bmk,bk->bm", log_cells, self.counts.reshape(len(self.counts), -1))

    def log_prior(self, free: Array, log_masses: Array, masses: Array) -> Array:
        """All of the log density but the likelihood."""
        n = self.counts.sum(axis=(1, 2))[:, None, None]
        totals = np.concatenate([_total(side) for side in self.sides(masses)], axis=-1)
        value: Array = _total(n * np.log(totals / n) - (totals - n))[..., 0]
        assert self.prior is not None
        return value + log_masses @ self.prior + self.copula.log_prior(free)

    def at(self, points: Array) -> tuple[Array, Array]:
        """The log density, (tables, points), and the log cells."""
        free, log_masses = points[..., : self.q], points[..., self.q :]
        masses = np.exp(log_masses)
        logs = self.log_cells(*self.parameters(free, masses))
        return self.log_likelihood(logs) + self.log_prior(free, log_masses, masses), logs

    def point_of(self, theta: Array) -> Array:
        """The point with this θ and the tables' own margins."""
        masses = np.concatenate(margins(self.counts), axis=1)
        masses = masses if self.prior is None else masses + self.prior
        return np.concatenate([self.copula.to_free(theta), np.log(masses)], axis=1)

    def expand(self, point: Array) -> tuple[Array, Array, Array, Array]:
        """The log density at one point a table, its gradient, Fisher's information, and by how
        much the actual curvature along each of θ's axes exceeds Fisher's."""
        k, q = point.shape[1], self.q
        nudges = _STEP * np.concatenate([np.zeros((1, k)), np.eye(k), -np.eye(k)])
        values, logs = self.at(point[:, None] + nudges)
        ahead, behind = slice(1, k + 1), slice(k + 1, None)
        scores = (logs[:, ahead] - logs[:, behind]) / (2 * _STEP)
        n = self.counts.sum(axis=(1, 2))[:, None, None]
        information = (scores * (n * np.exp(logs[:, :1]))) @ scores.transpose(0, 2, 1)

        r = self.counts.shape[1]
        for side in (slice(q, q + r), slice(q + r, k)):
            masses = np.exp(point[:, None, side])
            shares = masses / _total(masses)
            weight = 0.0 if self.prior is None else self.prior[side.start - q : side.stop - q].sum()
            information[:, side, side] += shares * (
                n * shares.transpose(0, 2, 1) + weight * np.eye(shares.shape[2])
            )
        own = np.arange(q)
        information[:, own, own] += 1e-9
        if self.prior is not None:
            around = self.copula.log_prior(point[:, None, :q] + 100 * nudges[:, :q])
            information[:, own, own] += np.abs(_bend(around, k)[:, :q]) / 100**2
        excess = (_bend(values, k)[:, :q] / information[:, own, own]).clip(0.25, 100)
        return (
            values[:, 0],
            (values[:, ahead] - values[:, behind]) / (2 * _STEP),
            information,
            excess,
        )

    def sides(self, masses: Array) -> tuple[Array, Array]:
        """The masses of the rows, and those of the columns."""
        return masses[..., : self.counts.shape[1]], masses[..., self.counts.shape[1] :]


def _total(values: Array) -> Array:
    return np.einsum("...k->...", values)[..., None]


def _bend(values: Array, k: int) -> Array:
    return (2 * values[:, :1] - values[:, 1 : k + 1] - values[:, k + 1 :]) / _STEP**2


def find_mode(density: TableDensity, tolerance: float) -> tuple[Array, Array]:
    """Each table's mode and the curvature there, by Fisher scoring from the two-step fit.

    It stops once the log density has less than about `tolerance` to gain.
    """
    # Half an observation spread over the cells keeps the start off the boundary.
    smoothed = density.counts + 0.5 / density.counts[0].size
    start = fit_tables(density.copula, smoothed / smoothed.sum(axis=(1, 2), keepdims=True))
    point = density.point_of(start.theta)
    point[:, : density.q] = point[:, : density.q].clip(-16, 16)

    def expand(points: Array, which: Array) -> tuple[Array, Array, Array]:
        part = attrs.evolve(density, counts=density.counts[which])
        value, gradient, information, excess = part.expand(points)
        stretch = np.ones_like(gradient)
        stretch[:, : density.q] = np.sqrt(excess)
        return value, gradient, information * stretch[:, None] * stretch[..., None]

    peaks = maximise(expand, point, tolerance, longest=1, most_steps=200)
    return peaks.point, peaks.curvature
