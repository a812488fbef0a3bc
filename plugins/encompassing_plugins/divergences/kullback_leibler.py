"""The Kullback-Leibler divergence."""

import math

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.univariate import UnivariateLaw, common_grid
from encompassing.validation import instance_of
from encompassing_plugins.divergences.densities import DensityDivergence
from encompassing_plugins.divergences.partition import bin_shares, equal_count_edges, ordered

_NEGLIGIBLE = 1e-18


@attrs.frozen
class KullbackLeibler(DensityDivergence):
    """KL(M0‖M1), or KL(M1‖M0) if `reverse`, in nats. Several outputs give one joint value.

    From draws of one output it is the partition estimator of Wang, Kulkarni and Verdú; from
    draws of several, a nearest-neighbour estimator.
    """

    reverse: bool = attrs.field(default=False, validator=instance_of(bool))

    def __call__(self, m0: Array, m1: Array) -> Array:
        p, q = (m1, m0) if self.reverse else (m0, m1)
        if p.shape[2] == 1:
            return _partition_kl(ordered(p), ordered(q))

        from encompassing_plugins.divergences.neighbours import neighbour_kl

        return neighbour_kl(p, q)

    def exact(self, m0: UnivariateLaw, m1: UnivariateLaw) -> Array:
        p, q = (m1, m0) if self.reverse else (m0, m1)
        grid = common_grid(p, q)
        density = p.density(grid)
        held = density > _NEGLIGIBLE * density.max(axis=1, keepdims=True)
        terms = np.zeros_like(density)
        log_q = q.log_density(grid.points, tails=held)
        terms[held] = density[held] * (np.log(density[held]) - log_q[held])
        return np.maximum(grid.integral(terms), 0)


def _partition_kl(p: Array, q: Array) -> Array:
    """KL(P‖Q) from sorted rows, on about √m bins of equal count in the m draws of Q."""
    edges = equal_count_edges(q, math.isqrt(q.shape[1]))
    in_p = bin_shares(p, edges)
    # Only ties can empty a bin of Q. Half a draw there keeps the estimate large but finite.
    in_q = np.maximum(bin_shares(q, edges), 0.5 / q.shape[1])
    return (in_p * np.log(np.where(in_p > 0, in_p / in_q, 1))).sum(axis=1)
