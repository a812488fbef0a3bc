"""The likelihood of one table, in a form that keeps its digits at any n, and its maximum."""

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.ordinal.estimation.table_density import TableDensity

_STEP = 1e-4


@attrs.frozen(eq=False)
class TableLikelihood(TableDensity):
    """Minus half of G², for a batch of one table.

    Each term is flat where its cell fits, so a huge count does not magnify rounding errors.
    """

    def log_likelihood(self, log_cells: Array) -> Array:
        counts = self.counts.ravel()
        seen, log_fitted = counts > 0, log_cells + np.log(counts.sum())
        shortfall = _below_peak(log_fitted[..., seen] - np.log(counts[seen])) @ counts[seen]
        return -shortfall - np.exp(log_fitted[..., ~seen]).sum(axis=-1)

    def log_prior(self, free: Array, log_masses: Array, masses: Array) -> Array:
        """What holds each margin's total mass at n."""
        n = self.counts.sum()
        rows, columns = (_below_peak(np.log(side.sum(-1) / n)) for side in self.sides(masses))
        return -n * (rows + columns)

    def maximum(self, start: Array) -> tuple[Array, float]:
        """The best point and its G², by BFGS on axes that the information at `start` scales."""
        from scipy.optimize import minimize

        k = len(start)
        # The identity keeps the first steps short where the table says next to nothing.
        axes = np.linalg.inv(np.linalg.cholesky(self.expand(start[None])[2][0] + np.eye(k)))
        nudges = _STEP * np.concatenate([np.zeros((1, k)), np.eye(k), -np.eye(k)])

        def loss(move: Array) -> tuple[float, Array]:
            values = -self.at((start + move @ axes + nudges)[None])[0][0]
            return values[0], axes @ (values[1 : k + 1] - values[k + 1 :]) / (2 * _STEP)

        found = minimize(loss, np.zeros(k), jac=True, method="BFGS", options={"gtol": 1e-6})
        return start + found.x @ axes, 2 * float(found.fun)


def _below_peak(log_ratio: Array) -> Array:
    return np.expm1(log_ratio) - log_ratio
