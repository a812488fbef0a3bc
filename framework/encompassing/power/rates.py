"""Rejection rates and their 95% Monte Carlo intervals. A refusal is NaN, and never rejects."""

import math

import attrs
import numpy as np

from encompassing.arrays import Array

#: The normal quantile of a two-sided 95% interval.
Z95 = 1.959963984540054


@attrs.frozen
class Rate:
    estimate: float
    low: float
    high: float


def wilson(share: float, trials: int) -> Rate:
    """Wilson's score interval, which keeps a width at shares of 0 and 1."""
    weight = Z95**2 / trials
    centre = (share + weight / 2) / (1 + weight)
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return Rate(share, min(max(centre - half, 0), share), max(min(centre + half, 1), share))


def raw_rate(pvalues: Array, level: float) -> Rate:
    return wilson(float(np.mean(pvalues <= level)), len(pvalues))


def adjusted_rate(values: Array, null: Array, level: float) -> Rate:
    """The share of `values` under the cut-off that rejects `level` of `null`. Small values reject.

    The cut-off is an estimate too. Its error is the change in the rate as the level moves over
    its own interval, and is added in quadrature to the binomial error.
    """
    size = wilson(level, len(null))
    rate = wilson(_rejected(values, null, level), len(values))
    least, most = (_rejected(values, null, edge) for edge in (size.low, size.high))
    below = math.hypot(rate.estimate - rate.low, rate.estimate - least)
    above = math.hypot(rate.high - rate.estimate, most - rate.estimate)
    return Rate(rate.estimate, max(rate.estimate - below, 0), min(rate.estimate + above, 1))


def _rejected(values: Array, null: Array, level: float) -> float:
    """Simulated p-values tie, so those at the cut-off count by the part that fills the level."""
    allowed = level * len(null)
    cut = np.sort(null)[min(int(allowed + 1e-9), len(null) - 1)]
    if np.isnan(cut):
        return float(np.mean(~np.isnan(values)))
    part = max(allowed - np.sum(null < cut), 0) / np.sum(null == cut)
    return float(np.mean(values < cut) + part * np.mean(values == cut))
