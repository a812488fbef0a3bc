"""The compiled loops behind the Gaussian copula's cell probabilities.

With z = atanh ρ, the bivariate normal CDF at thresholds (h, k) is Φ(h)Φ(k) plus the integral from
0 to z of

    f = sech(z) exp(-a (1 + e^2z) - b (1 + e^-2z)) / 2π,   a = (h - k)² / 8,   b = (h + k)² / 8.

f is bounded on the strip |Im z| < π/4 whatever h and k are, so one Gauss-Legendre rule serves
every ρ, and a search moves from one z to the next by a short integral. Each table is a *lane*, the
last axis of every array, so that every inner loop vectorises.
"""

import math
from typing import Any

import numpy as np
from numpy.polynomial.legendre import leggauss

from encompassing.arrays import Array
from encompassing.execution.compiled import inlined, kernel
from encompassing_plugins.ordinal.families.vector_math import (
    LOG2_E,
    exp,
    exp2,
    log,
    normal_quantile,
)

#: A cell this far below the terms that it is the difference of needs the tail route.
_CANCELLED = 1e-6
#: So does one this small, where the quadrature's own error could be most of it.
_UNRESOLVED = 1e-10

#: This many lanes share a quadrature rule, and their working values fit the nearest cache.
TILE = 128
_MOST_NODES = 24
#: _RULES[n] holds the n Gauss-Legendre nodes on (0, 1), then their weights.
_RULES = np.zeros((_MOST_NODES + 1, 2, _MOST_NODES))
for _n in range(2, _MOST_NODES + 1, 2):
    _RULES[_n, :, :_n] = (np.array(leggauss(_n)) + np.array([[1], [0]])) / 2
_NO_SCORES = np.empty((0, 0, 0))


def lanes_last(values: Array) -> Array:
    """A batch with its first axis moved to the end, in the one layout that the kernels take."""
    return np.array(values.transpose(*range(1, values.ndim), 0), dtype=float, order="C")


def cuts_of(margin: Array) -> Array:
    """The normal thresholds of margins of (size, lanes), from -inf to inf."""
    cuts = np.empty((len(margin) + 1, margin.shape[1]))
    _cut(margin, cuts, _NO_SCORES, margin[0])
    return cuts


def cuts_and_scores(margin: Array) -> tuple[Array, Array]:
    """Those thresholds, and the `hermite_scores` as (3, size, lanes)."""
    cuts, scores = np.empty((len(margin) + 1, margin.shape[1])), np.empty((3, *margin.shape))
    _cut(margin, cuts, scores, np.zeros(margin.shape[1]))
    return cuts, scores


def hermite_scores(margins: Array) -> Array:
    """Each category's means of x, x² - 1 and x³ - 3x for a standard normal x: (N, size, 3)."""
    return np.ascontiguousarray(cuts_and_scores(lanes_last(margins))[1].T)


@inlined
def tile(start: int, count: int) -> tuple[Any, range]:
    """A tile's first lane, and the offsets of its lanes.

    They are unsigned: an index that might count from the end stops a loop from vectorising.
    """
    return np.uint64(start), range(np.uint64(min(TILE, count - start)))


@kernel
def _cut(margin: Array, cuts: Array, scores: Array, density: Array) -> None:
    size, lanes = margin.shape
    # Each inner edge first holds the mass above it, and the lowest the running mass below.
    for lane in range(lanes):
        cuts[0, lane] = cuts[size, lane] = 0.0
    for i in range(size - 1, 0, -1):
        for lane in range(lanes):
            cuts[i, lane] = cuts[i + 1, lane] + margin[i, lane]
    for i in range(1, size):
        for lane in range(lanes):
            cuts[0, lane] = below = cuts[0, lane] + margin[i - 1, lane]
            cuts[i, lane] = normal_quantile(below, cuts[i, lane])
    for i in range(scores.shape[1]):
        for lane in range(lanes):
            low, high, share = cuts[i, lane], cuts[i + 1, lane], 1 / (margin[i, lane] + 1e-13)
            enters = share * density[lane]
            density[lane] = at_high = exp(-high * high / 2) * (i < size - 1) * 0.3989422804014327
            leaves = share * at_high
            scores[0, i, lane] = enters - leaves
            scores[1, i, lane] = enters * low - leaves * high
            scores[2, i, lane] = enters * (low * low - 1) - leaves * (high * high - 1)
    for lane in range(lanes):
        cuts[0, lane], cuts[size, lane] = -np.inf, np.inf


@kernel
def integrate(h: Array, k: Array, z: Array, target: Array, integral: Array, work: Array) -> None:
    """Add the integral of f from each lane's z to its target. `work` is (2, 3, TILE)."""
    for start in range(0, len(z), TILE):
        (first, offsets), span = tile(start, len(z)), 1e-9
        for at in offsets:
            length = abs(target[first + at] - z[first + at])
            span = length if length > span else span
        panels = int(span / 2.4) + 1
        # The rule's error falls by the Bernstein ellipse that fits the strip: this gives 1e-12.
        nodes = 2 * int(5.25 / math.asinh(panels * np.pi / (2 * span))) + 2
        # Nodes go two at a time, so that the processor has a second exponential to overlap.
        for step in range(panels * nodes):
            node, twin = step % nodes, step & 1
            position = (step // nodes + _RULES[nodes, 0, node]) / panels
            share = _RULES[nodes, 1, node] / (panels * np.pi)
            for at in offsets:
                length = target[first + at] - z[first + at]
                grow = exp(z[first + at] + position * length)
                square = grow * grow
                inverse, up = 1 / (square * (1 + square)), (1 + square) * (-LOG2_E / 8)
                work[twin, 0, at] = up
                work[twin, 1, at] = up * (1 + square) * inverse
                work[twin, 2, at] = share * length * grow * square * inverse
            for i in range(1, twin * (len(h) - 1)):
                for j in range(1, len(k) - 1):
                    for at in offsets:
                        lane = first + at
                        gap, total = h[i, lane] - k[j, lane], h[i, lane] + k[j, lane]
                        gap, total = gap * gap, total * total
                        one = exp2(gap * work[0, 0, at] + total * work[0, 1, at])
                        other = exp2(gap * work[1, 0, at] + total * work[1, 1, at])
                        integral[i, j, lane] += work[0, 2, at] * one + work[1, 2, at] * other


@kernel
def differentiate(h: Array, k: Array, z: Array, out: Array, corners: Array, work: Array) -> None:
    """The cells' first and second derivatives by z, as differences of f and f' at their corners.

    `corners` is zeros of (2, 2, len(k), TILE), for the last two rows. `work` is (4, TILE).
    """
    _, r, c, lanes = out.shape
    for start in range(0, lanes, TILE):
        first, offsets = tile(start, lanes)
        for at in offsets:
            grow = exp(z[first + at])
            up = grow * grow
            work[0, at], work[1, at] = up, 1 / up
            work[2, at], work[3, at] = grow / (np.pi * (1 + up)), (up - 1) / (up + 1)
        for i in range(r):
            row = (i + 1) & 1
            for j in range(1, c * (i < r - 1)):
                for at in offsets:
                    x, y = h[i + 1, first + at], k[j, first + at]
                    a, b = (x - y) * (x - y) / 8, (x + y) * (x + y) / 8
                    rising, falling = a * work[0, at], b * work[1, at]
                    corners[0, row, j, at] = f = work[2, at] * exp(-(a + rising + b + falling))
                    corners[1, row, j, at] = f * (2 * (falling - rising) - work[3, at])
            for order in range(2):
                for j in range(c):
                    for at in offsets:
                        below = corners[order, row, j + 1, at] - corners[order, row, j, at]
                        above = corners[order, 1 - row, j + 1, at] - corners[order, 1 - row, j, at]
                        below, above = below if i < r - 1 else 0.0, above if i else 0.0
                        out[order, i, j, first + at] = below - above


@kernel
def fill_cells(
    rows: Array, columns: Array, integral: Array, in_logs: bool, cells: Array, doubtful: Array
) -> None:
    """Each cell's probability, kept above its own rounding error, and whether that matters."""
    r, c, lanes = cells.shape
    for i in range(r):
        for j in range(c):
            for lane in range(lanes):
                independent = rows[i, lane] * columns[j, lane]
                first, second = integral[i + 1, j + 1, lane], integral[i, j + 1, lane]
                third, fourth = integral[i + 1, j, lane], integral[i, j, lane]
                scale = independent + abs(first) + abs(second) + abs(third) + abs(fourth)
                p = independent + ((first - second) - (third - fourth))
                noise = 1e-16 * scale + 1e-150
                cells[i, j, lane] = p if p > noise else noise
                doubtful[i, j, lane] = p < _CANCELLED * scale + _UNRESOLVED
            for lane in range(lanes * in_logs):
                cells[i, j, lane] = log(cells[i, j, lane])


@inlined
def _beyond(a: float, b: float, z: float, up: float, offset: float) -> float:
    """The integral of f from z to infinity, times exp(offset): a quadrant off the diagonal."""
    peak = max(up, math.sqrt(b / a))
    if a + b + a * peak + b / peak - offset > 40:
        return 0.0
    # Integrate where the exponent is within 32 of its peak.
    level = a * peak + b / peak + 32
    root = level + math.sqrt(level * level - 4 * a * b)
    low, high = max(z, 0.5 * log(2 * b / root)), 0.5 * log(root / (2 * a))
    total = 0.0
    for node in range(_MOST_NODES):
        grow = exp(low + (high - low) * _RULES[_MOST_NODES, 0, node])
        exponent = offset - a * (1 + grow * grow) - b * (1 + 1 / (grow * grow))
        total += _RULES[_MOST_NODES, 1, node] * exp(exponent) * grow / (1 + grow * grow)
    return total * (high - low) / np.pi


@kernel
def fill_far_cells(h: Array, k: Array, zs: Array, places: Array, out: Array) -> None:
    """log p, p'/p and p''/p of the cells at flat `places`, to relative accuracy however small.

    A cell that is small only because it is narrow is left as it was.
    """
    for at in range(len(places)):
        cell, lane = divmod(places[at], len(zs))
        i, j = divmod(cell, len(k) - 1)
        h0, h1, k0, k1 = h[i, lane], h[i + 1, lane], k[j, lane], k[j + 1, lane]
        z, sign = zs[lane], 1.0
        if z < 0:
            sign, z, k0, k1 = -1.0, -z, -k1, -k0
        if k1 <= h0:
            h0, h1, k0, k1 = k0, k1, h0, h1
        up = exp(2 * z)
        if h1 >= k0 or (h1 - k0) ** 2 * up < 4:
            continue
        offset = ((h1 - k0) ** 2 * (1 + up) + (h1 + k0) ** 2 * (1 + 1 / up)) / 8
        p = slope = bend = largest = 0.0
        for x, y, side in ((h1, k0, 1.0), (h0, k0, -1.0), (h1, k1, -1.0), (h0, k1, 1.0)):
            if y - x < np.inf:
                a, b = (x - y) ** 2 / 8, (x + y) ** 2 / 8
                quadrant = _beyond(a, b, z, up, offset)
                f = exp(offset - a * (1 + up) - b * (1 + 1 / up))
                f *= math.sqrt(up) / (np.pi * (1 + up))
                p, largest = p + side * quadrant, max(largest, quadrant)
                slope -= side * f
                bend -= side * f * (2 * (b / up - a * up) - (up - 1) / (up + 1))
        p = max(p, 1e-15 * largest)
        out[0, at], out[1, at], out[2, at] = log(p) - offset, sign * slope / p, bend / p
