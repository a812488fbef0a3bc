"""Table 3 of paper 2: the predictive covariance of the 15 free counts of a 4 x 4 table."""

import itertools
import math

import numpy as np

from encompassing.arrays import Array
from encompassing.execution.blocks import run_pieces
from encompassing.execution.seeds import RngLike, seed_from, stream
from encompassing_plugins.papers.comparison import (
    STANDARD_ERRORS,
    Figure,
    Reproduction,
    Row,
    require_enough,
)
from encompassing_plugins.papers.generators import PossibilityB

_K = 4
_FREE = _K**2 - 1
#: The number of tables from which the paper estimates the covariance under (B).
_BATCH = 1000

_READINGS = {"B": PossibilityB(_K), "B'": PossibilityB(_K, quantiles="mixture", uniform=True)}
_NOTES = (
    "B draws thresholds from (76), as the paper says, and cuts at their standard normal quantiles.",
    "B' draws uniform thresholds, and cuts at the mixture's own quantiles. The paper does not "
    "describe it: it is the one reading, of those tried, that comes near the published figures.",
)

# By n: the determinant and the trace.
_PUBLISHED_A = {
    20: (137193.6, 37.22426),
    50: (1.1352e15, 170.6112),
    100: (1.7547e23, 599.7243),
    200: (6.4506e31, 2233.456),
    500: (2.8291e43, 13338.69),
    1000: (2.4030e52, 52527.57),
}
_PUBLISHED_B = {
    20: (19730400, 56.61611),
    50: (4.0336e17, 288.5579),
    100: (2.2701e26, 1123.910),
    200: (9.4263e34, 4303.456),
    500: (3.5540e46, 25828.93),
    1000: (7.6234e55, 107384.3),
}


def reproduce_variances(
    *, n_resamples: int = 20 * _BATCH, rng: RngLike = None, n_jobs: int = -1
) -> Reproduction:
    """(A) is the closed form (79). (B) is simulated, in batches of the paper's size."""
    require_enough(n_resamples, 10 * _BATCH)
    seed, batches = seed_from(rng), n_resamples // _BATCH
    settings = list(itertools.product(_READINGS, _PUBLISHED_B))

    def covariance(index: int) -> Array:
        reading, n = settings[index // batches]
        tables = _READINGS[reading].tables(n, _BATCH, stream(seed, index))
        return np.cov(tables.reshape(_BATCH, -1)[:, :_FREE], rowvar=False)

    drawn = np.array(list(run_pieces(covariance, len(settings) * batches, n_jobs, "Tables")))
    rows = [_exact(n) for n in _PUBLISHED_A]
    for setting, covariances in zip(settings, np.split(drawn, len(settings)), strict=True):
        rows.append(_simulated(*setting, covariances))
    title = (
        "Almeida and Mouchart (2007), Table 3: the predictive covariance of the 15 free counts of "
        f"a 4 x 4 table. (A) is exact; (B) is from {batches * _BATCH:,} tables a row."
    )
    return Reproduction(title, rows, _NOTES, seed, batches * _BATCH)


def _exact(n: int) -> Row:
    weight = _K**2
    covariance = n * (weight + n) / (weight + 1) * (np.eye(_FREE) - 1 / weight) / weight
    determinant, trace = _PUBLISHED_A[n]
    # The paper prints determinants to five digits, and traces to seven.
    return _row("A", n, covariance, (determinant, trace), (5e-5 * determinant, 5e-7 * trace))


def _simulated(possibility: str, n: int, covariances: Array) -> Row:
    pooled, published = covariances.mean(axis=0), _PUBLISHED_B[n]
    # One batch varies as the paper's estimate does. Determinants vary by a factor.
    reach = STANDARD_ERRORS * math.sqrt(1 + 1 / len(covariances))
    log_factor = reach * np.linalg.slogdet(covariances).logabsdet.std(ddof=1)
    ours = np.linalg.det(pooled)
    determinant = ours * abs(math.expm1(math.copysign(log_factor, published[0] - ours)))
    trace = reach * np.trace(covariances, axis1=1, axis2=2).std(ddof=1)
    return _row(possibility, n, pooled, published, (determinant, trace))


def _row(
    possibility: str,
    n: int,
    covariance: Array,
    published: tuple[float, float],
    tolerances: tuple[float, float],
) -> Row:
    figures = {
        "determinant": Figure(np.linalg.det(covariance), published[0], tolerances[0], ".4e"),
        "trace": Figure(np.trace(covariance), published[1], tolerances[1], ",.2f"),
    }
    return Row({"possibility": possibility, "n": n}, figures)
