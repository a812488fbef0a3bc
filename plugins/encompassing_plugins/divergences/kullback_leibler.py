"""The Kullback-Leibler divergence."""

import math

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.laws.univariate import UnivariateLaw, common_grid
from encompassing.validation import instance_of
from encompassing_plugins.divergences.densities import DensityDivergence
from encompassing_plugins.divergences.histograms import bin_shares, equal_count_edges, ordered

_NEGLIGIBLE = 1e-18


@attrs.frozen
class KullbackLeibler(DensityDivergence):
    """KL(M0‖M1), or KL(M1‖M0) if `reverse`, in nats. Several outputs give one joint value.

    From draws of one output it is the partition estimator of Wang, Kulkarni and Verdú. That
    misses whatever lies inside its two unbounded bins, so normal `tails` are fitted there; paper 2
    does without them. From draws of several outputs it is a nearest-neighbour estimator.
    """

    reverse: bool = attrs.field(default=False, validator=instance_of(bool))
    tails: bool = attrs.field(default=True, validator=instance_of(bool))

    def __call__(self, m0: Array, m1: Array) -> Array:
        p, q = (m1, m0) if self.reverse else (m0, m1)
        if p.shape[2] == 1:
            p, q = ordered(p), ordered(q)
            between_bins = _partition_kl(p, q)
            if not self.tails:
                return between_bins
            return between_bins + _in_last_bin(p, q) + _in_last_bin(-p[:, ::-1], -q[:, ::-1])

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


def _in_last_bin(p: Array, q: Array) -> Array:
    """What the last bin adds, if past its edge each law is the tail of a normal one."""
    from scipy.special import ndtri

    edge = q[:, -1 - math.ceil(q.shape[1] / math.isqrt(q.shape[1])), None]

    def tail(rows: Array) -> tuple[Array, Array, Array, Array]:
        """Its share, its edge as a normal deviate, the mean deviate in it, and its scale."""
        excess = np.where(rows > edge, rows - edge, 0)
        count = np.count_nonzero(excess, axis=1)
        share = count.clip(0.5, rows.shape[1] - 0.5) / rows.shape[1]
        start = -ndtri(share)
        mean = np.exp(-(start**2) / 2) / (math.sqrt(2 * math.pi) * share)
        return share, start, mean, excess.sum(axis=1) / count / (mean - start)

    # Ties or infinite draws leave no tail to fit, and then the bin adds nothing.
    with np.errstate(invalid="ignore", over="ignore"):
        (share, start, mean, scale), (q_share, q_start, _, q_scale) = tail(p), tail(q)
        ratio, square = scale / q_scale, 1 + start * mean
        q_square = (q_start + ratio * (mean - start)) ** 2 + ratio**2 * (square - mean**2)
        added = share * ((q_square - square) / 2 - np.log(ratio * share / q_share))
    return np.where(np.isfinite(added), added.clip(min=0), 0)
