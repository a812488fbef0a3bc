"""Cell probabilities that keep their relative accuracy far from the diagonal."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.stand_ins import follows_from
from encompassing_plugins.ordinal.families.copula import Copula

_LEAST_TAIL = 1e-100
#: What says which law a quadrant copula is, beside what does so for every copula.
QUADRANTS = ("shortfall", "sample_rising", "reverses")


class Cuts(NamedTuple):
    """Points of a uniform margin, as the mass on each side, so that both tails are accurate."""

    below: Array
    above: Array

    @property
    def log(self) -> Array:
        return np.where(self.below < 0.5, np.log(self.below), np.log1p(-self.above.clip(max=0.6)))

    def mirrored(self, where: Array) -> "Cuts":
        return Cuts(
            np.where(where, self.above, self.below), np.where(where, self.below, self.above)
        )


class QuadrantCopula(Copula):
    """A copula with positive dependence, of which either variable may then be reversed.

    It is given by its *shortfall* min(u, v) - C(u, v), the mass of the quadrant that lies off the
    diagonal. A far cell is a difference of small shortfalls, where C would cancel to noise.
    """

    @follows_from("sample_rising")
    @abstractmethod
    def shortfall(self, theta: Array, u: Cuts, v: Cuts) -> Array:
        """Before any reversal. The arguments broadcast, with θ's N rows on their last axis."""

    @follows_from("shortfall")
    @abstractmethod
    def sample_rising(self, theta: Array, n: int, rng: Rng) -> Array:
        """`sample`, before any reversal."""

    def reverses(self, theta: Array) -> tuple[Array, Array]:
        """Whether each variable is reversed. By default the second is, for a negative θ."""
        return np.zeros(len(theta), dtype=bool), theta[:, 0] < 0

    def sample(self, theta: Array, n: int, rng: Rng) -> Array:
        rising = self.sample_rising(theta, n, rng)
        return np.where(np.column_stack(self.reverses(theta))[:, None], 1 - rising, rising)

    def cdf(self, points: Array, theta: Array) -> Array:
        (x, y), (first, second) = points.T, self.reverses(theta)
        u, v = Cuts(x, 1 - x).mirrored(first), Cuts(y, 1 - y).mirrored(second)
        shortfall = self.shortfall(theta, u, v)
        falling = np.maximum(x + y - 1, 0) + shortfall
        return np.where(first == second, np.minimum(x, y) - shortfall, falling).T

    def cells(self, theta: Array, rows: Array, columns: Array) -> Array:
        first, second = self.reverses(theta)
        # With the tables on the last axis, NumPy's inner loops are long.
        rows = _reversed(np.ascontiguousarray(rows.T)[:, None], 0, first)
        columns = _reversed(np.ascontiguousarray(columns.T)[None], 1, second)
        u, v = _edges(rows[:, 0])[:, :, None], _edges(columns[0])[:, None]
        inner = (Cuts(*side.clip(min=_LEAST_TAIL)) for side in (u[:, 1:-1], v[:, :, 1:-1]))
        grid = np.zeros((u.shape[1], v.shape[2], len(theta)))
        grid[1:-1, 1:-1] = self.shortfall(theta, *inner)

        from_below = np.minimum(u[0, 1:], v[0, :, 1:]) - np.maximum(u[0, :-1], v[0, :, :-1])
        from_above = np.minimum(u[1, :-1], v[1, :, :-1]) - np.maximum(u[1, 1:], v[1, :, 1:])
        on_diagonal = np.where(u[0, :-1] < 0.5, from_below, from_above).clip(min=0)
        cells = on_diagonal - np.diff(np.diff(grid, axis=0), axis=1)
        # A very narrow cell is lost to rounding. Near independence this is its value.
        noise = np.minimum(1e-15 * (grid[1:, 1:] + grid[:-1, :-1]), rows * columns)
        cells = np.minimum(np.maximum(cells, noise), np.minimum(rows, columns))
        cells = _reversed(_reversed(cells, 0, first), 1, second)
        return np.ascontiguousarray(cells.transpose(2, 0, 1))


def _reversed(values: Array, axis: int, where: Array) -> Array:
    return np.where(where, np.flip(values, axis), values) if where.any() else values


def _edges(margin: Array) -> Array:
    """The mass below, then above, each edge of the categories: (2, categories + 1, N)."""
    edges = np.zeros((2, len(margin) + 1, margin.shape[1]))
    np.cumsum(margin, axis=0, out=edges[0, 1:])
    np.cumsum(margin[::-1], axis=0, out=edges[1, -2::-1])
    return edges
