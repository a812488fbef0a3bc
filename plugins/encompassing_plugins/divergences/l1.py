"""The L1 distance."""

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.laws.univariate import UnivariateLaw, common_grid
from encompassing_plugins.divergences.densities import DensityDivergence
from encompassing_plugins.divergences.histograms import bin_shares, equal_count_edges, ordered


@attrs.frozen
class L1(DensityDivergence):
    """∫|f0 - f1|, twice the total variation, for each output. It lies between 0 and 2."""

    def __call__(self, m0: Array, m1: Array) -> Array:
        p, q = ordered(m0), ordered(m1)
        # Every bin adds noise of one sign, so there are few: a cube root, not a square root.
        bins = round(min(p.shape[1], q.shape[1]) ** (1 / 3))
        edges = np.hstack(
            [equal_count_edges(p, bins), p[:, -1:], equal_count_edges(q, bins), q[:, -1:]]
        )
        gaps = bin_shares(p, edges) - bin_shares(q, edges)
        return np.abs(gaps).sum(axis=1).reshape(len(m0), -1)

    def exact(self, m0: UnivariateLaw, m1: UnivariateLaw) -> Array:
        grid = common_grid(m0, m1)
        return grid.absolute_integral(m0.density(grid) - m1.density(grid))
