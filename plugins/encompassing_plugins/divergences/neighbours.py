"""The Kullback-Leibler divergence between draws of a vector, from nearest neighbours."""

import math

import numpy as np

from encompassing.arrays import Array

_NEIGHBOURS = 3
#: Spread below this share of a column's size, or of the widest direction's, is rounding error.
_FLAT = 1e-12
_FLAT_DIRECTION = 1e-6


def neighbour_kl(p: Array, q: Array) -> Array:
    """KL(P‖Q) for each replicate, from draws of (replicates, draws, k).

    This is the estimator of Wang, Kulkarni and Verdú. No invertible affine map of the draws
    changes it, a change of units included. It is infinite where one law alone is a point mass.
    """
    return np.array([_estimate(*_whitened(*pair)) for pair in zip(p, q, strict=True)])


def _whitened(p: Array, q: Array) -> tuple[Array, Array]:
    """Both sets of draws, on uncorrelated unit axes. Directions that never vary are dropped."""
    pooled = np.concatenate([p, q])
    size = np.abs(pooled).max(axis=0)
    varies = np.ptp(pooled, axis=0) > _FLAT * size
    pooled = pooled[:, varies] / size[varies]
    pooled = (pooled - pooled.mean(axis=0)) / pooled.std(axis=0)
    variances, axes = np.linalg.eigh(pooled.T @ pooled / len(pooled))
    kept = variances > _FLAT_DIRECTION**2 * variances.max(initial=0)
    white = pooled @ (axes[:, kept] / np.sqrt(variances[kept]))
    return white[: len(p)], white[len(p) :]


def _estimate(p: Array, q: Array) -> float:
    from scipy.spatial import KDTree

    if p.shape[1] == 0:
        return 0.0
    (p, repeats), (q, _) = _distinct(p), _distinct(q)
    if min(len(p), len(q)) == 1:
        return math.inf
    k = min(_NEIGHBOURS, len(p) - 1, len(q) - 1)
    # A draw of P is its own nearest neighbour.
    within, _ = KDTree(p).query(p, [k + 1])
    across, _ = KDTree(q).query(p, [k])
    log_ratios = np.log(np.maximum(across[:, 0], _FLAT) / np.maximum(within[:, 0], _FLAT))
    return p.shape[1] * np.average(log_ratios, weights=repeats) + math.log(len(q) / (len(p) - 1))


def _distinct(draws: Array) -> tuple[Array, Array]:
    """A Metropolis chain repeats its draws, and a repeat is no neighbour."""
    ordered = draws[np.lexsort(draws.T)]
    starts = np.flatnonzero(np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)])
    return ordered[starts], np.diff(starts, append=len(draws))
