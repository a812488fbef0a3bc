"""The Wasserstein distance."""

from functools import lru_cache

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.components.divergence import Divergence
from encompassing.laws.univariate import UnivariateLaw, common_grid
from encompassing_plugins.divergences.histograms import ordered


@attrs.frozen
class Wasserstein(Divergence):
    """∫|F0 - F1|, the area between the two distribution functions, for each output."""

    def __call__(self, m0: Array, m1: Array) -> Array:
        first, second, widths = _quantile_steps(m0.shape[1], m1.shape[1])
        gaps = ordered(m0).take(first, axis=1)
        gaps -= ordered(m1).take(second, axis=1)
        return np.einsum("rs,s->r", np.abs(gaps, out=gaps), widths).reshape(len(m0), -1)

    def exact(self, m0: UnivariateLaw, m1: UnivariateLaw) -> Array:
        grid = common_grid(m0, m1)
        gap = grid.cumulative(m0.density(grid) - m1.density(grid))
        return grid.absolute_integral(gap * grid.slope)


@lru_cache(maxsize=8)
def _quantile_steps(m: int, n: int) -> tuple[Array, Array, Array]:
    """Where both quantile functions are flat: the rank in each sample, and the step's width."""
    starts = np.union1d(np.arange(m) * n, np.arange(n) * m)
    return starts // n, starts // m, np.diff(starts, append=m * n) / (m * n)
