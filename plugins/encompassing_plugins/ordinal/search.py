"""The closest member of any copula family, found from its cell probabilities alone."""

import itertools

import numpy as np

from encompassing.arrays import Array
from encompassing.experiment import Loss
from encompassing_plugins.ordinal.copula import TINY, Copula
from encompassing_plugins.ordinal.fit import margins


def closest_by_search(
    copula: Copula, tables: Array, loss: Loss, precise: bool
) -> tuple[Array, Array]:
    """Scan a grid on θ's free scale, then zoom in on the best point."""
    rows, columns = margins(tables)
    q = len(copula.priors)

    def value(free: Array) -> Array:
        theta = copula.from_free(free)
        if loss == "kl":
            logs = copula.log_cells(theta, rows, columns, tables > 0)
            return np.einsum("nij,nij->n", tables, np.log(np.maximum(tables, TINY)) - logs)
        residuals = np.abs(copula.cells(theta, rows, columns) - tables)
        return np.einsum("nij->n", residuals ** (1 if loss == "l1" else 2))

    best, least = np.zeros((len(tables), q)), np.full(len(tables), np.inf)
    for radius in 6 * 0.5 ** np.arange(30 if precise else 16):
        centre = best.copy()
        for move in itertools.product((-1, -0.5, 0, 0.5, 1), repeat=q):
            trial = centre + radius * np.array(move)
            found = value(trial)
            best[found < least], least = trial[found < least], np.minimum(found, least)
    return copula.from_free(best), np.maximum(least, 0)
