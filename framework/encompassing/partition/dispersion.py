"""How the counts vary, where the observations are not identically distributed."""

import math

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.partition.emulator import Emulator

#: A contrast of cells with less variance than this, in counts squared, is too rare to measure.
_MEASURABLE = 0.5


@attrs.frozen(eq=False)
class Dispersion:
    """The covariance of the simulated counts, relative to the multinomial's.

    A known covariate, such as each observation's own detection limit, makes it smaller.
    """

    #: The ratio of the two variances along each of their common axes.
    ratios: Array
    #: Takes multinomial residuals to residuals that vary as simulated. None where they do already.
    rescaling: Array | None

    @classmethod
    def of(cls, emulator: Emulator) -> "Dispersion":
        expected, differences = emulator.expected, emulator.first - emulator.second
        points, n = len(expected), expected[0].sum()
        multinomial = np.diag(expected.mean(axis=0)) - expected.T @ expected / (n * points)
        variances, contrasts = np.linalg.eigh(multinomial)
        measurable = variances > _MEASURABLE
        spreads, contrasts = np.sqrt(variances[measurable]), contrasts[:, measurable]
        if np.array_equal(emulator.first, emulator.second):
            return cls(np.ones(len(spreads)), None)
        whitened = differences @ (contrasts / spreads)
        ratios, axes = np.linalg.eigh(whitened.T @ whitened / (2 * points))
        ratios = ratios.clip(1e-12)
        # The likelihood ratio test that the two covariances are equal, at a very small level.
        freedom = len(ratios) * (len(ratios) + 1) / 2
        if points * (ratios - 1 - np.log(ratios)).sum() <= freedom + 6 * math.sqrt(2 * freedom):
            return cls(np.ones(len(ratios)), None)
        change = (contrasts / spreads) @ (axes * (np.sqrt(ratios) - 1)) @ axes.T
        return cls(ratios, np.eye(len(change)) + change @ (contrasts * spreads).T)

    def applied(self, counts: Array, expected: Array) -> Array:
        """Multinomial `counts` made to vary as simulated ones do, with the same totals."""
        if self.rescaling is None:
            return counts
        running = (expected + (counts - expected) @ self.rescaling).clip(0).cumsum(axis=1)
        running *= counts.sum(axis=1, keepdims=True) / running[:, -1:]
        return np.diff(np.rint(running), axis=1, prepend=0).astype(counts.dtype)
