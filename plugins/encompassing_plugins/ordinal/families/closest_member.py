"""The closest member of any copula family, found from its cell probabilities alone.

A scan of θ's range picks the starts. From each, a trust region method minimises a local model of
the loss within a box, so that a best value on the edge of the range is reached in a few steps.
"""

import math

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.experiments.experiment import Loss
from encompassing_plugins.ordinal.families.copula import TINY, Copula, margins
from encompassing_plugins.ordinal.families.priors import FREE_LIMIT
from encompassing_plugins.ordinal.families.trust_region import (
    absolute_step,
    least_squares_terms,
    quadratic_step,
    with_secant,
)

#: About how many cells are evaluated at a time.
_BATCH_CELLS = 2**16
_MOST_STEPS = 100


def closest_by_search(
    copula: Copula, tables: Array, loss: Loss, precise: bool, guess: Array | None = None
) -> tuple[Array, Array]:
    """See `Copula.closest`. A `guess` at θ, (N, parameters), takes the place of the scan."""
    theta, least = np.empty((len(tables), len(copula.priors))), np.empty(len(tables))
    size = max(_BATCH_CELLS // math.prod(tables.shape[1:]), 1)
    for first in range(0, len(tables), size):
        part = slice(first, first + size)
        problem = _Problem(copula, loss, tables[part], *margins(tables[part]))
        starts = _scan(problem, precise) if guess is None else guess[part, None]
        count, tries, q = starts.shape
        repeated = problem[np.arange(count).repeat(tries)]
        ends, values = _descend(repeated, starts.reshape(-1, q), 1e-11 if precise else 1e-5)
        best = tries * np.arange(count) + values.reshape(count, tries).argmin(axis=1)
        theta[part], least[part] = ends[best], values[best]
    return theta, np.maximum(least, 0)


@attrs.frozen(eq=False)
class _Problem:
    """Tables with their margins, and the loss to minimise for each."""

    copula: Copula
    loss: Loss
    tables: Array
    rows: Array
    columns: Array

    def __getitem__(self, which: Array) -> "_Problem":
        return _Problem(
            self.copula, self.loss, self.tables[which], self.rows[which], self.columns[which]
        )

    @property
    def targets(self) -> Array:
        return self.tables.reshape(len(self.tables), -1)

    def fitted(self, theta: Array) -> Array:
        """The cells, flat. For Kullback-Leibler, their logarithms."""
        if self.loss == "kl":
            cells = self.copula.log_cells(theta, self.rows, self.columns, self.tables > 0)
        else:
            cells = self.copula.cells(theta, self.rows, self.columns)
        return cells.reshape(len(theta), -1)

    def value(self, fitted: Array) -> Array:
        if self.loss == "kl":
            log_ratios = np.log(np.maximum(self.targets, TINY)) - fitted
            return np.einsum("nk,nk->n", self.targets, log_ratios)
        residuals = fitted - self.targets
        return np.einsum("nk->n", np.abs(residuals) if self.loss == "l1" else residuals**2)

    def slopes(self, theta: Array, fitted: Array, nudges: Array) -> Array:
        """The derivatives of `fitted` by θ: (N, parameters, cells)."""
        ahead = [self.fitted(theta + nudges * axis) for axis in np.eye(theta.shape[1])]
        return (np.stack(ahead, axis=1) - fitted[:, None]) / nudges[..., None]

    def derivatives(self, fitted: Array, slopes: Array) -> tuple[Array, Array]:
        """The gradient of a smooth loss, and the curvature that it has where the fit is exact."""
        if self.loss == "kl":
            cells = np.exp(fitted)
            return least_squares_terms(slopes, cells - self.targets, cells)
        return least_squares_terms(slopes, 2 * (fitted - self.targets), np.full_like(fitted, 2))


def _scan(problem: _Problem, precise: bool) -> Array:
    """The most promising points of a grid: (N, tries, parameters)."""
    count, q = len(problem.tables), len(problem.copula.priors)
    # The norms often have several minima. The divergence seldom has, and hardly with one parameter.
    if problem.loss != "kl":
        first, others, tries = 48 if q == 1 else 32, 6, 3
    elif precise or q > 1:
        first, others, tries = 12, 3, 2
    else:
        first, others, tries = 4, 1, 1
    # The points are densest in the middle. The first parameter is taken to matter most.
    axes = [
        2 * np.sinh(2.2 * ((2 * np.arange(size) + 1) / size - 1))
        for size in (first, *[others] * (q - 1))
    ]
    grid = problem.copula.from_free(np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1))
    points = grid.reshape(-1, q)
    pieces = min(count * len(points) * problem.tables[0].size // _BATCH_CELLS + 1, len(points))
    found = []
    for piece in np.array_split(points, pieces):
        repeated = problem[np.arange(count).repeat(len(piece))]
        found.append(repeated.value(repeated.fitted(np.tile(piece, (count, 1)))).reshape(count, -1))
    values = np.concatenate(found, axis=1)

    surface = values.reshape(count, *grid.shape[:-1])
    dips = np.ones(surface.shape, dtype=bool)
    for axis in range(1, q + 1):
        dips &= np.diff(surface, axis=axis, prepend=np.inf) < 0
        dips &= np.diff(surface, axis=axis, append=np.inf) >= 0
    return points[np.lexsort((values, ~dips.reshape(count, -1)))[:, :tries]]


def _descend(problem: _Problem, theta: Array, tolerance: float) -> tuple[Array, Array]:
    """Improve each θ until the loss has less than `tolerance` of itself to lose."""
    (count, q), copula = theta.shape, problem.copula
    low, high = (copula.from_free(np.full(q, side * FREE_LIMIT)) for side in (-1, 1))
    theta, fitted = theta.copy(), problem.fitted(theta)
    value, slopes = problem.value(fitted), np.empty((count, q, fitted.shape[1]))
    gradient, curvature = np.zeros((count, q)), np.empty((count, q, q))
    last_move, radius = np.zeros((count, q)), np.full(count, 2.0)
    active = moved = np.arange(count)
    for _ in range(_MOST_STEPS):
        below, above = theta - low, high - theta
        room = np.minimum(below, above)
        if moved.size:
            nudges = np.copysign(1e-5 * np.maximum(room, 1e-4 * (high - low)), above - below)
            part = problem[moved]
            slopes[moved] = part.slopes(theta[moved], fitted[moved], nudges[moved])
            if problem.loss != "l1":
                new, expected = part.derivatives(fitted[moved], slopes[moved])
                curvature[moved] = with_secant(expected, last_move[moved], new - gradient[moved])
                gradient[moved] = new

        # A move stops short of the edge, where the cells may no longer show the way back.
        scale = np.maximum(room, 0.02 * (high - low))
        reach = radius[:, None] * scale
        box = -np.minimum(reach, 0.95 * below)[active], np.minimum(reach, 0.95 * above)[active]
        if problem.loss == "l1":
            residuals = fitted[active] - problem.targets[active]
            move, hoped = absolute_step(residuals, slopes[active], *box)
        else:
            move, hoped = quadratic_step(gradient[active], curvature[active], *box)
        unsettled = hoped > tolerance * value[active] + 1e-16
        active, move, hoped = active[unsettled], move[unsettled], hoped[unsettled]
        if not active.size:
            break

        part = problem[active]
        trial = part.fitted(theta[active] + move)
        gain = value[active] - part.value(trial)
        length = np.abs(move / scale[active]).max(axis=1)
        wider = np.maximum(radius[active], np.where(gain > 0.6 * hoped, 3, 1) * length)
        radius[active] = np.where(gain > 0.1 * hoped, wider, length / 3)
        better = gain > 0
        moved = active[better]
        theta[moved] += move[better]
        value[moved] -= gain[better]
        fitted[moved], last_move[moved] = trial[better], move[better]
    return theta, value
