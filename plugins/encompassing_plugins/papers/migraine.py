"""Table 5 of paper 2: its test on trials of acute migraine, from Vandenhende (2003)."""

import math

import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.execution.seeds import RngLike, seed_from
from encompassing.procedure.combinations import tail_probability
from encompassing.procedure.simulation import Simulation
from encompassing.results.result import LEVEL
from encompassing_plugins.papers.comparison import (
    STANDARD_ERRORS,
    Figure,
    Reproduction,
    Row,
    require_enough,
)
from encompassing_plugins.papers.generators import NullTables
from encompassing_plugins.papers.series import Series, statistics_of

#: Table 4: the intensity of pain in rows, and nausea in columns.
MIGRAINE = np.array([[136, 13, 3, 2], [174, 49, 14, 2], [121, 80, 41, 3], [37, 40, 53, 33]])

_TABLES = 4000
_REPEATS = 10

# By the draws of M0: the mean statistic, the p-value, the mean 0.95 quantile when the null tables
# are split in 8, 4 and 2 groups, and the standard deviation of the 8.
_PUBLISHED = {
    400: (0.6480, 0.10125, {8: 0.9140, 4: 0.9219, 2: 0.9276}, 0.1230),
    800: (0.6329, 0.10325, {8: 0.9335, 4: 0.9271, 2: 0.9292}, 0.0653),
}

_NOTE = (
    "The paper's null distribution is wider than ours, for a cause that is not known. "
    "The manual lists the causes that were tried."
)


def reproduce_migraine(
    *, n_resamples: int = _TABLES, rng: RngLike = None, n_jobs: int = -1
) -> Reproduction:
    """Both halves of the table: the statistic ten times, then its prior predictive law."""
    require_enough(n_resamples, 160)
    seed, k, n = seed_from(rng), len(MIGRAINE), int(MIGRAINE.sum())
    series = [
        Series.of(k, n, Simulation(null_draws=draws, alternative_draws=1000), tables, size)
        for draws in _PUBLISHED
        for tables, size in ((_copies, _REPEATS), (NullTables(k).tables, n_resamples))
    ]
    found = statistics_of(series, seed, n_jobs)
    halves = map(_half, _PUBLISHED, found[::2], found[1::2])
    title = (
        "Almeida and Mouchart (2007), Table 5: the migraine table's statistic, its null 0.95 "
        f"quantile and its p-value, averaged over groups of {n_resamples:,} null tables in all."
    )
    return Reproduction(
        title, [row for half in halves for row in half], (_NOTE,), seed, n_resamples
    )


def _copies(n: int, size: int, rng: Rng) -> Array:
    return np.repeat(MIGRAINE[None], size, axis=0)


def _half(null_draws: int, observed: Array, null: Array) -> list[Row]:
    statistic, pvalue, quantiles, spread = _PUBLISHED[null_draws]
    mean, error = observed.mean(), observed.std(ddof=1) / math.sqrt(_REPEATS)
    ours = tail_probability(mean, null)
    # The p-value also moves with the error of the statistic, here as in the paper.
    moved = (tail_probability(mean - error, null) - tail_probability(mean + error, null)) / 2
    binomial = (math.sqrt(p * (1 - p) / m) for p, m in ((ours, len(null)), (pvalue, _TABLES)))
    shared = {
        "statistic": _figure(mean, statistic, error, error),
        "pvalue": _figure(ours, pvalue, *binomial, moved, moved),
    }
    errors = _quantiles(null, 8).std(ddof=1) / math.sqrt(8), spread / math.sqrt(8)
    return [
        Row(
            {"null_draws": null_draws, "groups": groups},
            shared | {"quantile": _figure(_quantiles(null, groups).mean(), published, *errors)},
        )
        for groups, published in quantiles.items()
    ]


def _quantiles(null: Array, groups: int) -> Array:
    return np.array([np.quantile(group, 1 - LEVEL) for group in np.array_split(null, groups)])


def _figure(ours: float, published: float, *errors: float) -> Figure:
    return Figure(ours, published, STANDARD_ERRORS * math.hypot(*errors))
