"""How one answer moves a two-step estimate, for any copula and whether or not it holds.

The estimate solves Σ p s(θ, thresholds) = 0, where s is a cell's score. An answer in cell (i, j)
adds its own score to that sum, and moves the thresholds of both margins. All the derivatives are
central differences of the log cells, which stay accurate for an outlier in a far corner.
"""

from collections.abc import Callable

import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.ordinal.estimation.table_fit import TableFit, margins
from encompassing_plugins.ordinal.families.copula import Copula
from encompassing_plugins.ordinal.families.priors import FREE_LIMIT

_STEP = 1e-3
_BATCH_CELLS = 2**15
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
    known = np.flatnonzero(varies & (np.abs(copula.to_free(theta)[:, 0]) < FREE_LIMIT))
    size = max(_BATCH_CELLS // (tables.shape[1] * tables.shape[2]), 1)
    for first in range(0, len(known), size):
        at = known[first : first + size]
        cells: Array | tuple[Array, ...] = at
        if rows[at].any() or columns[at].any():
            # With empty categories last, each threshold parts two categories that have mass.
            i, j = (np.argsort(side[at], axis=1, kind="stable") for side in (rows, columns))
            cells = at[:, None, None], i[:, :, None], j[:, None]
        influence[cells] = _influence(copula, copula.to_free(theta[at]), tables[cells])
    return influence


def _influence(copula: Copula, free: Array, tables: Array) -> Array:
    rows, columns = margins(tables)
    occupied, nudges = tables > 0, _STEP * np.eye(free.shape[1])
    around = [(copula.from_free(free + nudge), copula.from_free(free - nudge)) for nudge in nudges]

    def scores(rows: Array, columns: Array) -> Array:
        """(parameters, N, r, c)"""
        logs = [[copula.log_cells(at, rows, columns, occupied) for at in each] for each in around]
        return np.stack([ahead - behind for ahead, behind in logs]) / (2 * _STEP)

    def height(nudge: Array) -> Array:
        logs = copula.log_cells(copula.from_free(free + nudge), rows, columns, occupied)
        return np.einsum("nij,nij->n", tables, logs)

    # The stronger the dependence, the shorter the distance over which the cells change.
    step = _STEP / np.cosh(free[:, :1] / 2)
    by_row = _through_thresholds(
        lambda moved: np.einsum("nij,qnij->qni", tables, scores(moved, columns)), rows, step
    )
    by_column = _through_thresholds(
        lambda moved: np.einsum("nij,qnij->qnj", tables, scores(rows, moved)), columns, step
    )
    pull = scores(rows, columns) + by_row[..., None] + by_column[:, :, None]
    pull -= np.einsum("nij,qnij->qn", tables, pull)[..., None, None]

    bend = np.array(
        [
            [height(a - b) + height(b - a) - height(a + b) - height(-a - b) for b in nudges]
            for a in nudges
        ]
    ).T / (4 * _STEP**2)
    slope = np.column_stack(
        [copula.correlations(ahead)[0] - copula.correlations(behind)[0] for ahead, behind in around]
    ) / (2 * _STEP)
    stiff = np.abs(free) > _PINNED
    stiff[:, 0] = False
    bend += (stiff + 1e-100)[:, None] * np.eye(len(nudges))
    return np.einsum("nq,qnij->nij", np.linalg.solve(bend, slope[..., None])[..., 0], pull)


def _through_thresholds(total: Callable[[Array], Array], margin: Array, step: Array) -> Array:
    """How an answer in each category moves the summed score: (parameters, N, categories).

    `total` gives each category's part of that sum. A threshold touches only the two categories
    beside it, so every other threshold can be moved at once.
    """
    moves = step * np.minimum(margin[:, :-1], margin[:, 1:])
    by_threshold = 0.0
    for parity in range(min(2, moves.shape[1])):
        chosen = np.arange(moves.shape[1]) % 2 == parity
        shift = np.diff(moves * chosen, axis=1, prepend=0, append=0)
        change = total(margin + shift) - total(margin - shift)
        by_threshold = by_threshold + chosen * (change[..., :-1] + change[..., 1:])
    rates = by_threshold / np.where(moves > 0, 2 * moves, np.inf)
    return -np.cumsum(np.pad(rates, ((0, 0), (0, 0), (1, 0))), axis=2)
