"""The Wasserstein distance."""

from functools import lru_cache

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.components.divergence import Divergence
from encompassing_plugins.divergences.partition import ordered


@attrs.frozen
class Wasserstein(Divergence):
    """∫|F0 - F1|, the area between the two distribution functions, for each output."""

    def __call__(self, m0: Array, m1: Array) -> Array:
        first, second, widths = _quantile_steps(m0.shape[1], m1.shape[1])
        gaps = ordered(m0).take(first, axis=1) - ordered(m1).take(second, axis=1)
        return np.einsum("rs,s->r", np.abs(gaps), widths).reshape(len(m0), -1)


@lru_cache(maxsize=8)
def _quantile_steps(m: int, n: int) -> tuple[Array, Array, Array]:
    """The intervals of (0, 1) where both quantile functions are flat: each one's rank, and width."""
    starts = np.union1d(np.arange(m) * n, np.arange(n) * m)
    return starts // n, starts // m, np.diff(starts, append=m * n) / (m * n)
