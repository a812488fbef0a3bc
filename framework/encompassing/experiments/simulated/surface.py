"""Cell probabilities as a smooth function of the parameters, inside a box."""

from functools import cache
from itertools import combinations_with_replacement

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.numerics.newton import maximise

_MOST_STEPS = 16
_TOLERANCE = 0.01
_RIDGE = 0.02


@attrs.frozen(eq=False)
class Monomials:
    """The terms of a polynomial. Each but the first is an earlier term times one coordinate."""

    size: int
    parents: Array
    axes: Array
    #: Takes a polynomial's coefficients to those of its derivatives: (size, lower terms, terms).
    derivatives: Array

    def __len__(self) -> int:
        return len(self.parents)

    def at(self, u: Array) -> Array:
        """(terms, points), for `u` of (points, size)."""
        terms = np.ones((len(self), len(u)))
        for t in range(1, len(self)):
            np.multiply(terms[self.parents[t]], u[:, self.axes[t]], out=terms[t])
        return terms


@cache
def monomials(size: int) -> Monomials:
    """The highest degree that leaves a few dozen terms."""
    degree = 4 if size <= 2 else 3 if size <= 5 else 2
    terms = [t for k in range(degree + 1) for t in combinations_with_replacement(range(size), k)]
    index = {term: t for t, term in enumerate(terms)}
    derivatives = np.zeros((size, sum(len(term) < degree for term in terms), len(terms)))
    for t, term in enumerate(terms):
        for k, axis in enumerate(term):
            derivatives[axis, index[term[:k] + term[k + 1 :]], t] += 1
    parents = np.array([index[term[:-1]] for term in terms])
    return Monomials(
        size, parents, np.array([term[-1] if term else 0 for term in terms]), derivatives
    )


@attrs.frozen(eq=False)
class Box:
    """The points `centre + axes @ u`, for u between -1 and 1. The axes are at right angles."""

    centre: Array
    axes: Array

    @property
    def widths(self) -> Array:
        return np.linalg.norm(self.axes, axis=0)

    def points(self, u: Array) -> Array:
        return self.centre + u @ self.axes.T

    def coordinates(self, points: Array) -> Array:
        return (points - self.centre) @ (self.axes / self.widths**2)


@attrs.frozen(eq=False)
class Surface:
    """Log probabilities that are polynomials in a box's coordinates, up to a shared constant."""

    box: Box
    #: (terms, cells)
    coefficients: Array

    @classmethod
    def fitted(cls, box: Box, u: Array, counts: Array) -> "Surface":
        """Poisson regression of each cell's count, (points, cells), on the terms at `u`."""
        terms = monomials(u.shape[1]).at(u)
        # Half a count over the whole design keeps a cell that never occurred just above zero.
        counts = counts.T + 0.5 / len(u)
        penalty = _RIDGE * np.diag(np.arange(len(terms)) > 0)
        logs = np.log(counts + 0.3 * np.minimum(counts.mean(axis=1, keepdims=True), 1))
        ceiling = np.log(counts.max(axis=1, keepdims=True)) + 2

        def information(means: Array) -> Array:
            return (terms * means[:, None]) @ terms.T + penalty

        def expand(coefficients: Array, cells: Array) -> tuple[Array, Array, Array]:
            logs, shrinkage = coefficients @ terms, coefficients @ penalty
            # Above the ceiling the mean goes on in a straight line, so that it cannot overflow.
            means = np.exp(np.clip(logs, -50, ceiling[cells]))
            excess = (logs - ceiling[cells]).clip(min=0)
            value = (counts[cells] * logs - means * (1 + excess)).sum(axis=1)
            value -= (shrinkage * coefficients).sum(axis=1) / 2
            return value, (counts[cells] - means) @ terms.T - shrinkage, information(means)

        # Weighted least squares on the counts' logarithms gives the start.
        means = np.exp(logs)
        pull = (means * logs + counts - means) @ terms.T
        start = np.linalg.solve(information(means), pull[..., None])[..., 0]
        coefficients = maximise(expand, start, _TOLERANCE, most_steps=_MOST_STEPS).point
        return cls(box, np.ascontiguousarray(coefficients.T))

    @property
    def terms(self) -> Monomials:
        return monomials(len(self.box.centre))

    @property
    def slopes(self) -> Array:
        """The coefficients of the derivatives: (size, lower terms, cells)."""
        return self.terms.derivatives @ self.coefficients

    def log_cells(self, u: Array) -> Array:
        """(points, cells), for `u` of (points, size)."""
        logs = self.coefficients.T @ self.terms.at(u)
        logs -= logs.max(axis=0)
        logs -= np.log(np.exp(logs).sum(axis=0))
        return logs.T

    def cells(self, u: Array) -> Array:
        return np.exp(self.log_cells(u))

    def score_and_information(self, u: Array, counts: Array) -> tuple[Array, Array]:
        """Of each row of `counts` at the same row of `u`: (rows, size), (rows, size, size)."""
        cells, slopes = self.cells(u), self.slopes
        change = np.einsum("jtk,tr->rjk", slopes, self.terms.at(u)[: slopes.shape[1]])
        change -= change @ cells[..., None]
        expected = counts.sum(axis=1, keepdims=True) * cells
        information = (change * expected[:, None]) @ change.transpose(0, 2, 1)
        return (change @ counts[..., None])[..., 0], information
