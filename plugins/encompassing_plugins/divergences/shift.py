"""The one-sided shift."""

from typing import ClassVar

import attrs

from encompassing.arrays import Array
from encompassing.components.divergence import Divergence
from encompassing.laws.univariate import UnivariateLaw, common_grid


@attrs.frozen
class Shift(Divergence):
    """E1[λ] - E0[λ], for each output. Of a misfit, it never rejects data for fitting too well."""

    compares_means: ClassVar[bool] = True

    def __call__(self, m0: Array, m1: Array) -> Array:
        return m1.mean(axis=1) - m0.mean(axis=1)

    def exact(self, m0: UnivariateLaw, m1: UnivariateLaw) -> Array:
        grid = common_grid(m0, m1)
        return grid.integral(grid.cumulative(m0.density(grid) - m1.density(grid)) * grid.slope)
