"""Tables 1 and 2 of paper 2: how often its test rejects tables from the two alternatives."""

import itertools
import math

from encompassing.arrays import Array
from encompassing.execution.seeds import RngLike, seed_from
from encompassing.power.rates import Z95, adjusted_rate, wilson
from encompassing.procedure.simulation import Simulation
from encompassing.results.result import LEVEL
from encompassing_plugins.papers.comparison import (
    STANDARD_ERRORS,
    Figure,
    Reproduction,
    Row,
    require_enough,
)
from encompassing_plugins.papers.generators import NullTables, PossibilityA, PossibilityB
from encompassing_plugins.papers.series import Series, statistics_of

_TABLES = 500
_DRAWS = Simulation(null_draws=100, alternative_draws=100)
_LAWS = {"null": NullTables, "A": PossibilityA, "B": PossibilityB}
_TRIALS = (1, 2)
_NOTE = (
    "The paper does not say where a threshold on [0, 1] cuts the mixture (B). "
    "We cut at its standard normal quantile."
)

# By k and n: (A) in trials 1 and 2, then (B).
_PUBLISHED = {
    (3, 20): (0.406, 0.430, 0.068, 0.066),
    (3, 50): (0.676, 0.610, 0.096, 0.106),
    (3, 100): (0.808, 0.826, 0.124, 0.184),
    (3, 200): (0.946, 0.912, 0.226, 0.262),
    (3, 500): (0.978, 0.978, 0.352, 0.400),
    (3, 1000): (0.988, 0.994, 0.474, 0.428),
    (4, 20): (0.426, 0.374, 0.092, 0.076),
    (4, 50): (0.776, 0.794, 0.110, 0.122),
    (4, 100): (0.946, 0.944, 0.184, 0.178),
    (4, 200): (0.990, 0.988, 0.258, 0.298),
    (4, 500): (1.000, 1.000, 0.434, 0.406),
    (4, 1000): (1.000, 1.000, 0.556, 0.544),
}


def reproduce_power(
    *, n_resamples: int = _TABLES, rng: RngLike = None, n_jobs: int = -1
) -> Reproduction:
    """In each trial, one series of null tables gives the critical value for both alternatives."""
    require_enough(n_resamples, 20)
    seed = seed_from(rng)
    # Trials come first, so that early blocks are a fair guide to the time left.
    series = {
        (k, n, law, trial): Series.of(k, n, _DRAWS, _LAWS[law](k).tables, n_resamples)
        for trial, law, (k, n) in itertools.product(_TRIALS, _LAWS, _PUBLISHED)
    }
    found = dict(zip(series, statistics_of(list(series.values()), seed, n_jobs), strict=True))
    rows = [
        Row(
            {"k": k, "n": n, "possibility": law, "trial": trial},
            {"rate": _rate(found[k, n, law, trial], found[k, n, "null", trial], published)},
        )
        for (k, n), rates in _PUBLISHED.items()
        for (law, trial), published in zip(itertools.product("AB", _TRIALS), rates, strict=True)
    ]
    title = (
        "Almeida and Mouchart (2007), Tables 1 and 2: the share of k x k tables whose statistic "
        f"passes the null's 0.95 quantile ({n_resamples:,} tables a series)."
    )
    return Reproduction(title, rows, (_NOTE,), seed, n_resamples)


def _rate(statistics: Array, null: Array, published: float) -> Figure:
    rate = adjusted_rate(-statistics, -null, LEVEL)
    ours = rate.high - rate.estimate if published > rate.estimate else rate.estimate - rate.low
    # The paper's error is ours at its number of tables, and at least the binomial one.
    binomial = wilson(published, _TABLES)
    theirs = max(ours * math.sqrt(len(null) / _TABLES), (binomial.high - binomial.low) / 2)
    return Figure(rate.estimate, published, STANDARD_ERRORS * math.hypot(ours, theirs) / Z95)
