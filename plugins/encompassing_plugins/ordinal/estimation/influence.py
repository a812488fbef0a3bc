"""How one answer moves a two-step estimate, for any copula and whether or not it holds.

The estimate solves Σ p s(θ, thresholds) = 0, where s is a cell's score. An answer in cell (i, j)
adds its own score to that sum, and moves the thresholds of both margins. All the derivatives are
central differences of the log cells, which stay accurate for an outlier in a far corner.
"""

import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.ordinal.estimation.table_fit import TableFit
from encompassing_plugins.ordinal.families.copula import Copula, margins
from encompassing_plugins.ordinal.families.priors import FREE_LIMIT

_STEP = 1e-3
_BATCH_CELLS = 2**13
#: A fitted cell below this adds nothing to a variance under the model.
_NEGLIGIBLE = 1e-13
#: From here on the free scale, a parameter after the first rests on its bound and does not move.
_PINNED = 12.0


def two_step_influence(fit: TableFit) -> Array:
    """Each cell's influence on the latent correlation: (N, r, c), with mean 0 under its table.

    One more answer among n moves the estimate by its cell's value over n, so Σ table · influence²
    is n times the sandwich variance. Only occupied cells are accurate. A table has NaN throughout
    where the correlation is ±1 or an answer does not vary. The fit should be `precise`.
    """
    return _in_batches(fit.copula, fit.theta, fit.tables)


def two_step_variances(fit: TableFit) -> Array:
    """n times each estimate's variance under the model: the sandwich at the fitted table."""
    cells = np.where(fit.cells > _NEGLIGIBLE, fit.cells, 0)
    return np.einsum("nij,nij->n", cells, _in_batches(fit.copula, fit.theta, cells) ** 2)


def _in_batches(copula: Copula, theta: Array, tables: Array) -> Array:
    influence = np.full(tables.shape, np.nan)
    rows, columns = (side == 0 for side in margins(tables))
    varies = ((~rows).sum(axis=1) > 1) & ((~columns).sum(axis=1) > 1)
    free = copula.to_free(theta)
    known = np.flatnonzero(varies & (np.abs(free[:, 0]) < FREE_LIMIT))
    size = max(_BATCH_CELLS // (tables.shape[1] * tables.shape[2]), 1)
    for first in range(0, len(known), size):
        at = known[first : first + size]
        cells: Array | tuple[Array, ...] = at
        if rows[at].any() or columns[at].any():
            # With empty categories last, each threshold parts two categories that have mass.
            i, j = (np.argsort(side[at], axis=1, kind="stable") for side in (rows, columns))
            cells = at[:, None, None], i[:, :, None], j[:, None]
        influence[cells] = _influence(copula, free[at], tables[cells])
    return influence


def _influence(copula: Copula, free: Array, tables: Array) -> Array:
    (count, q), (rows, columns) = free.shape, margins(tables)
    axes = _STEP * np.eye(q)

    def log_cells(nudges: Array, rows: Array, columns: Array) -> Array:
        """(N, margins, nudges, r, c), for `rows` and `columns` of (N, margins, categories)."""
        theta = np.tile(copula.from_free(free[:, None] + nudges), (1, rows.shape[1], 1))
        x, y = (side.reshape(-1, side.shape[2]).repeat(len(nudges), 0) for side in (rows, columns))
        logs = copula.log_cells(theta.reshape(-1, q), x, y, tables > 0)
        return logs.reshape(count, -1, len(nudges), *tables.shape[1:])

    # The stronger the dependence, the shorter the distance over which the cells change.
    step = _STEP / np.cosh(free[:, :1] / 2)
    x, y = _Thresholds(rows, step), _Thresholds(columns, step)
    logs = log_cells(
        np.concatenate([axes, -axes]),
        np.concatenate([x.moved(), rows[:, None].repeat(5, axis=1)], axis=1),
        np.concatenate([columns[:, None].repeat(5, axis=1), y.moved()], axis=1),
    )
    scores = (logs[:, :, :q] - logs[:, :, q:]) / (2 * _STEP)
    by_row = x.effect(np.einsum("nij,nmqij->nmqi", tables, scores[:, :4]))
    by_column = y.effect(np.einsum("nij,nmqij->nmqj", tables, scores[:, 5:]))
    pull = scores[:, 4] + by_row[..., None] + by_column[:, :, None]
    pull -= np.einsum("nij,nqij->nq", tables, pull)[..., None, None]

    corners = np.stack([a * axes[:, None] + b * axes for a in (1, -1) for b in (1, -1)])
    logs = log_cells(corners.reshape(-1, q), rows[:, None], columns[:, None])[:, 0]
    heights = np.einsum("nij,nmij->nm", tables, logs).reshape(count, 4, q, q)
    bend = (heights[:, 1] + heights[:, 2] - heights[:, 0] - heights[:, 3]) / (4 * _STEP**2)
    stiff = (np.abs(free) > _PINNED) & (np.arange(q) > 0)
    bend += (stiff + 1e-100)[:, None] * np.eye(q)

    around = copula.from_free(free[:, None] + np.concatenate([axes, -axes]))
    rho = copula.correlations(around.reshape(-1, q))[0].reshape(count, 2, q, 1)
    rates = np.linalg.solve(bend, (rho[:, 0] - rho[:, 1]) / (2 * _STEP))[..., 0]
    return np.einsum("nq,nqij->nij", rates, pull)


class _Thresholds:
    """One margin's thresholds. Each touches only the two categories beside it, so every other
    one can be moved at once."""

    def __init__(self, margin: Array, step: Array) -> None:
        self.margin, self.moves = margin, step * np.minimum(margin[:, :-1], margin[:, 1:])
        self.parity = np.arange(margin.shape[1] - 1) % 2

    def moved(self) -> Array:
        """The margin with its even and its odd thresholds raised, then lowered: (N, 4, size)."""
        edges = np.zeros((len(self.margin), 2, len(self.parity) + 2))
        edges[..., 1:-1] = self.moves[:, None] * (self.parity == [[0], [1]])
        shifts = np.diff(edges)
        return self.margin[:, None] + np.concatenate([shifts, -shifts], axis=1)

    def effect(self, totals: Array) -> Array:
        """How an answer in each category moves the summed score, (N, parameters, size), from
        each category's part of that sum at the `moved` margins."""
        change = totals[:, :2] - totals[:, 2:]
        beside = change[..., :-1] + change[..., 1:]
        rates = np.where(self.parity, beside[:, 1], beside[:, 0])
        rates /= np.where(self.moves > 0, 2 * self.moves, np.inf)[:, None]
        effect = np.zeros_like(totals[:, 0])
        effect[..., 1:] = -np.cumsum(rates, axis=2)
        return effect
