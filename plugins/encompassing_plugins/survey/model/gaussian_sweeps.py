"""Compiled sweeps of the Gibbs sampler for jointly normal items.

A sweep visits each item, given the other items' latent values. It fills the item's gaps, moves its
thresholds with its own latent values integrated out, and then draws those values. Last comes the
correlation matrix, with each latent variable's location and scale set free, so that thresholds and
latent values move together.

These kernels call each other, so they share this file: see `kernel`.
"""

import math
from typing import NamedTuple

import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.execution.compiled import inlined, kernel
from encompassing_plugins.ordinal.families.vector_math import exp, log, normal_quantile

#: Stands for an infinite threshold.
OUTERMOST = 1e3
#: Rows whose latent values stay in the cache, and whose products single precision can add up.
_BLOCK = 512


def _mills(t: Array) -> Array:
    x = 4 / t - 4
    return np.array([math.erfc(v / math.sqrt(2)) / 2 for v in x]) * np.exp(x * x / 2) / t


#: Φ(-x) exp(x² / 2) / t as a polynomial in t = 4 / (4 + x), to 1e-7 of itself.
_TAIL = (
    np.polynomial.Chebyshev.interpolate(_mills, 9, (0.1, 1))
    .convert(kind=np.polynomial.Polynomial)
    .coef
)


class Chain(NamedTuple):
    """The data, and the sampler's state. Sweeps change it in place."""

    #: (items, rows), with -1 for no answer, and the same with the gaps filled.
    codes: Array
    filled: Array
    sizes: Array
    #: Both have one more column for each threshold: see `_imagine_rows`.
    weights: Array
    latent: Array
    #: (items, categories + 1), from -OUTERMOST to OUTERMOST.
    cuts: Array
    #: The Cholesky factor of the correlation matrix, and its inverse.
    root: Array
    inverse: Array
    #: How often each item's thresholds have moved.
    moves: Array


@inlined
def _cdf(x: float) -> float:
    t = 4 / (4 + abs(x))
    even, odd = _TAIL[8], _TAIL[9]
    for k in range(6, -1, -2):
        even, odd = even * (t * t) + _TAIL[k], odd * (t * t) + _TAIL[k + 1]
    tail = exp(-0.5 * x * x) * t * (even + t * odd)
    return tail if x < 0 else 1 - tail


@kernel
def _intervals(
    cuts: Array, codes: Array, mean: Array, spread: float, weights: Array, found: Array
) -> float:
    """An item's log-likelihood. `found` gets the chance below each row's interval, and within it.

    An interval above the mean is mirrored for accuracy, and the chance within it made negative.
    """
    below, within = found[0], found[1]
    for row in range(len(codes)):
        below[row], within[row] = cuts[np.uint8(codes[row])], cuts[np.uint8(codes[row] + 1)]
    total, scale = 0.0, 1 / spread
    for row in range(len(codes)):
        low, high = (below[row] - mean[row]) * scale, (within[row] - mean[row]) * scale
        side = -1.0 if low + high > 0 else 1.0
        start = _cdf(-high if side < 0 else low)
        chance = _cdf(-low if side < 0 else high) - start
        below[row], within[row] = start, side * (abs(chance) + 1e-300)
        total += weights[row] * log(chance)
    return total


@kernel
def _propose(cuts: Array, counts: Array, step: float, proposed: Array, rng: Rng) -> float:
    """Thresholds near `cuts`, and the logarithm of the proposal's Hastings ratio.

    The margin forgets a share `step` of itself, in a way that keeps Dirichlet(counts + 1). That law
    is the posterior of an item on its own, so one step serves any n, and empty categories too.
    """
    size, shape = len(counts), 0.0
    for k in range(size):
        shape += counts[k] + 1
    mass, total, ratio = rng.standard_gamma(shape), 0.0, 0.0
    for k in range(size):
        share = max(_cdf(cuts[k + 1]) - _cdf(cuts[k]), 1e-16)
        kept = rng.standard_gamma((1 - step) * (counts[k] + 1))
        kept /= kept + rng.standard_gamma(step * (counts[k] + 1))
        moved = mass * share * kept + rng.standard_gamma(step * (counts[k] + 1))
        total += moved
        proposed[k + 1] = total
        ratio += counts[k] * math.log(share / moved)
    for k in range(1, size):
        proposed[k] = normal_quantile(proposed[k] / total, 1 - proposed[k] / total)
    proposed[0], proposed[size] = -OUTERMOST, OUTERMOST
    return ratio + (shape - size) * math.log(total)


@kernel
def _regress(latent: Array, inverse: Array, item: int, mean: Array) -> float:
    """Put an item's mean given the others in `mean`, and return its standard deviation."""
    items = len(inverse)
    precision = np.zeros(items)
    for k in range(item, items):
        for other in range(k + 1):
            precision[other] += inverse[k, item] * inverse[k, other]
    for row in range(len(mean)):
        mean[row] = 0
    for other in range(items):
        if other != item:
            slope = np.float32(-precision[other] / precision[item])
            for row in range(len(mean)):
                mean[row] += slope * latent[other, row]
    return 1 / math.sqrt(precision[item])


@kernel
def _visit_items(chain: Chain, mean: Array, scratch: Array, rng: Rng) -> None:
    latent, weights = chain.latent, chain.weights
    proposed = np.zeros(chain.cuts.shape[1])
    for item in range(len(latent)):
        codes, filled = chain.codes[item], chain.filled[item]
        cuts, size = chain.cuts[item], chain.sizes[item]
        spread = _regress(latent, chain.inverse, item, mean)
        counts = np.zeros(size)
        for row in range(len(codes)):
            if codes[row] < 0:
                value, code = mean[row] + spread * rng.standard_normal(), 0
                for k in range(1, size):
                    code += value > cuts[k]
                filled[row] = code
            counts[np.uint8(filled[row])] += weights[row]

        # The other items pin the thresholds down by about this much more than the counts do.
        pinned = (1 / spread**2 - 1) * math.log(size) + 1e-9
        gain = _propose(cuts, counts, min(1.5 / pinned, 0.95), proposed, rng)
        gain += _intervals(proposed, filled, mean, spread, weights, scratch[1])
        gain -= _intervals(cuts, filled, mean, spread, weights, scratch[0])
        moved = int(math.log(rng.random()) < gain)
        chain.moves[item] += moved
        for k in range(size * moved):
            cuts[k] = proposed[k]

        below, within = scratch[moved, 0], scratch[moved, 1]
        for row in range(len(codes)):
            below[row] += rng.random() * abs(within[row])
        for row in range(len(codes)):
            deviation = normal_quantile(below[row], abs(1 - below[row]))
            latent[item, row] = mean[row] + math.copysign(spread, within[row]) * deviation


@kernel
def _imagine_rows(chain: Chain, rng: Rng) -> None:
    """Turn each threshold into a row of latent values, drawn given that one value.

    A margin that is uniform a priori has standard normal thresholds. As rows, they leave the
    covariance matrix an inverse Wishart law.
    """
    root, items, row = chain.root, len(chain.root), chain.codes.shape[1]
    noise = np.zeros(items)
    for item in range(items):
        for cut in range(1, chain.sizes[item]):
            gap = chain.cuts[item, cut]
            for k in range(items):
                noise[k] = rng.standard_normal()
                gap -= root[item, k] * noise[k]
            for other in range(items):
                value = 0.0
                for k in range(other + 1):
                    value += root[other, k] * (noise[k] + gap * root[item, k])
                chain.latent[other, row] = value
            row += 1


@kernel
def _moments(latent: Array, weights: Array, means: Array, scatter: Array) -> float:
    """The weighted means, the lower half of the scatter about them, and the total weight."""
    items, rows = latent.shape
    weighted, total = np.zeros(_BLOCK, np.float32), 0.0
    for row in range(rows):
        total += weights[row]
    for start in range(0, rows, _BLOCK):
        first, count = np.uint64(start), np.uint64(min(_BLOCK, rows - start))
        for item in range(items):
            part = 0.0
            for row in range(count):
                weighted[row] = weights[first + row] * latent[item, first + row]
                part += weighted[row]
            means[item] += part / total
            for other in range(item + 1):
                product = np.float32(0)
                for row in range(count):
                    product += weighted[row] * latent[other, first + row]
                scatter[item, other] += product
    for item in range(items):
        for other in range(item + 1):
            scatter[item, other] -= total * means[item] * means[other]
    return total


@kernel
def _divide(top: Array, bottom: Array, out: Array) -> None:
    """`top` times the inverse of `bottom`. All three are lower triangular."""
    for i in range(len(top)):
        for j in range(i + 1):
            out[i, j] = top[i, j]
        for j in range(i, -1, -1):
            value = out[i, j] = out[i, j] / bottom[j, j]
            for k in range(j):
                out[i, k] -= value * bottom[j, k]


@kernel
def _draw_correlations(chain: Chain, rng: Rng) -> None:
    """Give each variable a scale from its prior, draw a mean and covariance, and standardise."""
    latent, root, inverse, items = chain.latent, chain.root, chain.inverse, len(chain.root)
    means, scales, noise = np.zeros(items), np.zeros(items), np.zeros(items)
    factor, bartlett = np.zeros((items, items)), np.zeros((items, items))
    total = _moments(latent, chain.weights, means, factor)
    for i in range(items):
        precision = 0.0
        for k in range(i, items):
            precision += inverse[k, i] * inverse[k, i]
        scales[i] = math.sqrt(precision / (2 * rng.standard_gamma((items + 1) / 2)))
        # Row i of the Cholesky factor of the identity plus the scaled scatter.
        for j in range(i + 1):
            value = factor[i, j] * scales[i] * scales[j]
            for k in range(j):
                value -= factor[i, k] * factor[j, k]
            factor[i, j] = value / factor[j, j] if j < i else math.sqrt(max(value + 1, 1.0))
            bartlett[i, j] = rng.standard_normal()
        bartlett[i, i] = math.sqrt(2 * rng.standard_gamma((total + i + 1) / 2))
        noise[i] = rng.standard_normal() / math.sqrt(total)
    _divide(factor, bartlett, root)
    _divide(bartlett, factor, inverse)
    for i in range(items):
        variance = shift = 0.0
        for k in range(i + 1):
            variance += root[i, k] * root[i, k]
            shift += root[i, k] * noise[k]
        deviation = math.sqrt(variance)
        for k in range(items):
            root[i, k] /= deviation
            inverse[k, i] *= deviation
        stretch, shift = scales[i] / deviation, (scales[i] * means[i] + shift) / deviation
        for k in range(1, chain.sizes[i]):
            chain.cuts[i, k] = chain.cuts[i, k] * stretch - shift
        for row in range(latent.shape[1]):
            latent[i, row] = latent[i, row] * stretch - shift


@kernel
def advance(chain: Chain, sweeps: int, held: bool, roots: Array, cuts: Array, rng: Rng) -> None:
    """Fill `roots` and `cuts` with draws, `sweeps` apart. The correlations may be `held`."""
    items, rows = chain.codes.shape
    mean, scratch = np.zeros(rows, np.float32), np.zeros((2, 2, rows))
    for draw in range(len(roots)):
        for _ in range(sweeps):
            _visit_items(chain, mean, scratch, rng)
            if not held:
                _imagine_rows(chain, rng)
                _draw_correlations(chain, rng)
        for item in range(items):
            for k in range(items):
                roots[draw, item, k] = chain.root[item, k]
            for k in range(cuts.shape[2]):
                cuts[draw, item, k] = chain.cuts[item, k]
