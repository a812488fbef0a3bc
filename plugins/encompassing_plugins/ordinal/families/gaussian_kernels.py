"""Compiled cell probabilities and fits of the Gaussian copula.

With z = atanh ρ, the bivariate normal CDF at thresholds (h, k) is Φ(h)Φ(k) plus the integral from
0 to z of

    f = sech(z) exp(-a (1 + e^2z) - b (1 + e^-2z)) / 2π,   a = (h - k)² / 8,   b = (h + k)² / 8.

f is bounded on the strip |Im z| < π/4 whatever h and k are, so one Gauss-Legendre rule serves
every ρ, and a search moves from one z to the next by a short integral. Tables are worked on in
groups, one a *lane*, with the lane as the last axis so that every inner loop vectorises.

These kernels call each other, so they share this file: see `kernel`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss

from encompassing.arrays import Array
from encompassing.execution.compiled import inlined, kernel
from encompassing_plugins.ordinal.families.copula import TINY
from encompassing_plugins.ordinal.families.priors import FREE_LIMIT
from encompassing_plugins.ordinal.families.vector_math import (
    LOG2_E,
    exp,
    exp2,
    log,
    normal_quantile,
)

_LANES = 64
_ATTEMPTS = 100
_Z_LIMIT = FREE_LIMIT / 2
#: A cell this far below the terms that it is the difference of needs the tail route.
_CANCELLED = 1e-6
#: So does one this small, where the quadrature's own error could be most of it.
_UNRESOLVED = 1e-10
#: A divergence below this is an exact fit, and must tie with other exact fits.
_ROUNDING = 1e-14

_MOST_NODES = 24
#: _RULES[n] holds the n Gauss-Legendre nodes on (0, 1), then their weights.
_RULES = np.zeros((_MOST_NODES + 1, 2, _MOST_NODES))
for _n in range(1, _MOST_NODES + 1):
    _RULES[_n, :, :_n] = (np.array(leggauss(_n)) + np.array([[1], [0]])) / 2


@inlined
def _atanh(rho: float) -> float:
    return min(max(0.5 * log((1 + rho) / (1 - rho + TINY)), -_Z_LIMIT), _Z_LIMIT)


@inlined
def _difference(grid: Array, i: int, j: int, lane: int) -> float:
    """What a function on the corners gives cell (i, j)."""
    return (grid[i + 1, j + 1, lane] - grid[i, j + 1, lane]) - (
        grid[i + 1, j, lane] - grid[i, j, lane]
    )


# --- The CDF on a grid of thresholds.


class _Group(NamedTuple):
    """The working state of one group of tables. Grids over corners are zero on their border."""

    rows: Array
    columns: Array
    h: Array
    k: Array
    z: Array
    #: On the corners: the CDF less Φ(h)Φ(k), then its first and second derivatives by z.
    integral: Array
    slope: Array
    bend: Array
    #: The tables being fitted, or the cells being computed.
    cells: Array
    scratch: Array
    nodes: Array


@kernel
def _new_group(count: int, r: int, c: int) -> _Group:
    lanes = min(count, _LANES)
    edges = np.zeros((4, max(r, c) + 1, lanes))
    grids = np.zeros((4, r + 1, c + 1, lanes))
    scratch = np.zeros((4, lanes))
    return _Group(
        edges[0, :r], edges[1, :c], edges[2, : r + 1], edges[3, : c + 1], scratch[3],
        grids[0], grids[1], grids[2], grids[3], scratch, np.empty((3, 2, lanes)),
    )  # fmt: skip


@kernel
def _set_thresholds(margin: Array, cuts: Array, below: Array) -> None:
    size, lanes = margin.shape
    for lane in range(lanes):
        cuts[size, lane] = below[lane] = 0.0
    for i in range(size - 1, 0, -1):
        for lane in range(lanes):
            cuts[i, lane] = cuts[i + 1, lane] + margin[i, lane]
    for i in range(1, size):
        for lane in range(lanes):
            below[lane] += margin[i - 1, lane]
        for lane in range(lanes):
            cuts[i, lane] = normal_quantile(below[lane], cuts[i, lane])
    for lane in range(lanes):
        cuts[0, lane], cuts[size, lane] = -np.inf, np.inf


@kernel
def _reset(group: _Group) -> None:
    """Cut the lanes' margins, and start them at independence."""
    _set_thresholds(group.rows, group.h, group.z)
    _set_thresholds(group.columns, group.k, group.z)
    group.z.fill(0.0)
    group.integral.fill(0.0)


@kernel
def _advance(group: _Group, target: Array) -> None:
    """Integrate f from each lane's z to its target."""
    h, k, z, integral = group.h, group.k, group.z, group.integral
    up, down, weight = group.nodes[0], group.nodes[1], group.nodes[2]
    span = 1e-9
    for lane in range(z.size):
        span = max(span, abs(target[lane] - z[lane]))
    panels = int(span / 2.4) + 1
    # The rule's error falls by the Bernstein ellipse that fits the strip: this gives 1e-12.
    nodes = 2 * int(5.25 / math.asinh(panels * np.pi / (2 * span))) + 2
    # Nodes go two at a time, so that the processor has a second exponential to overlap.
    for first in range(0, panels * nodes, 2):
        for twin in range(2):
            node = (first + twin) % nodes
            position = (first // nodes + _RULES[nodes, 0, node]) / panels
            share = _RULES[nodes, 1, node] / (panels * np.pi)
            for lane in range(z.size):
                length = target[lane] - z[lane]
                grow = exp(z[lane] + position * length)
                square = grow * grow
                inverse = 1 / (square * (1 + square))
                up[twin, lane] = (1 + square) * (-LOG2_E / 8)
                down[twin, lane] = up[twin, lane] * (1 + square) * inverse
                weight[twin, lane] = share * length * grow * square * inverse
        for i in range(1, len(h) - 1):
            for j in range(1, len(k) - 1):
                for lane in range(z.size):
                    gap, total = (h[i, lane] - k[j, lane]) ** 2, (h[i, lane] + k[j, lane]) ** 2
                    one = weight[0, lane] * exp2(gap * up[0, lane] + total * down[0, lane])
                    other = weight[1, lane] * exp2(gap * up[1, lane] + total * down[1, lane])
                    integral[i, j, lane] += one + other
    for lane in range(z.size):
        z[lane] = target[lane]


@kernel
def _differentiate(group: _Group) -> None:
    h, k, z, slope, bend = group.h, group.k, group.z, group.slope, group.bend
    up, down, height = group.scratch[0], group.scratch[1], group.scratch[2]
    for lane in range(z.size):
        grow = exp(z[lane])
        up[lane], down[lane] = grow * grow, 1 / (grow * grow)
        height[lane] = grow / (np.pi * (1 + grow * grow))
    for i in range(1, len(h) - 1):
        for j in range(1, len(k) - 1):
            for lane in range(z.size):
                a, b = (h[i, lane] - k[j, lane]) ** 2 / 8, (h[i, lane] + k[j, lane]) ** 2 / 8
                f = height[lane] * exp(-a * (1 + up[lane]) - b * (1 + down[lane]))
                tanh = (up[lane] - 1) / (up[lane] + 1)
                slope[i, j, lane] = f
                bend[i, j, lane] = f * (2 * (b * down[lane] - a * up[lane]) - tanh)


@inlined
def _cell(integral: Array, independent: float, i: int, j: int, lane: int) -> tuple[float, bool]:
    """A cell's probability, kept above its own rounding error, and whether that error matters."""
    scale = independent + abs(integral[i, j, lane]) + abs(integral[i + 1, j + 1, lane])
    scale += abs(integral[i, j + 1, lane]) + abs(integral[i + 1, j, lane])
    p, noise = independent + _difference(integral, i, j, lane), 1e-16 * scale + 1e-150
    return (p if p > noise else noise), p < _CANCELLED * scale + _UNRESOLVED


# --- Cells far from the diagonal, to relative accuracy however small they are.


@kernel
def _beyond(a: float, b: float, z: float, offset: float) -> float:
    """The integral of f from z to infinity, times exp(offset): a quadrant off the diagonal."""
    peak = max(exp(2 * z), math.sqrt(b / a))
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
def _far_cell(h0: float, h1: float, k0: float, k1: float, z: float) -> tuple[float, float, float]:
    """log p, p'/p and p''/p of a cell. All are NaN if it is small only because it is narrow."""
    sign = 1.0
    if z < 0:
        sign, z, k0, k1 = -1.0, -z, -k1, -k0
    if k1 <= h0:
        h0, h1, k0, k1 = k0, k1, h0, h1
    up = exp(2 * z)
    if h1 >= k0 or (h1 - k0) ** 2 * up < 4:
        return np.nan, np.nan, np.nan
    offset = ((h1 - k0) ** 2 * (1 + up) + (h1 + k0) ** 2 * (1 + 1 / up)) / 8
    p = slope = bend = largest = 0.0
    for h, k, side in ((h1, k0, 1.0), (h0, k0, -1.0), (h1, k1, -1.0), (h0, k1, 1.0)):
        if k - h < np.inf:
            a, b = (h - k) ** 2 / 8, (h + k) ** 2 / 8
            quadrant = _beyond(a, b, z, offset)
            f = exp(offset - a * (1 + up) - b * (1 + 1 / up)) * math.sqrt(up) / (np.pi * (1 + up))
            p, largest = p + side * quadrant, max(largest, quadrant)
            slope -= side * f
            bend -= side * f * (2 * (b / up - a * up) - (up - 1) / (up + 1))
    p = max(p, 1e-15 * largest)
    return log(p) - offset, sign * slope / p, bend / p


# --- Cell probabilities at given parameters.


@kernel
def _load_parameters(
    group: _Group, target: Array, start: int, rho: Array, rows: Array, columns: Array
) -> None:
    for lane in range(target.size):
        at = min(start + lane, len(rho) - 1)
        target[lane] = _atanh(rho[at])
        for i in range(rows.shape[1]):
            group.rows[i, lane] = rows[at, i]
        for j in range(columns.shape[1]):
            group.columns[j, lane] = columns[at, j]
    _reset(group)


CELLS, LOG_CELLS, SLOPES = range(3)


@kernel
def tabulate(what: int, rho: Array, rows: Array, columns: Array, occupied: Array) -> Array:
    """The `what` of each table: see `Copula.cells`, `log_cells` and `slopes`."""
    count, r, c = len(rho), rows.shape[1], columns.shape[1]
    out = np.empty((count, r, c))
    group = _new_group(count, r, c)
    h, k, lanes = group.h, group.k, group.z.size
    target, value, cancelled = np.empty(lanes), np.empty(lanes), np.zeros(lanes)
    for start in range(0, count, lanes):
        _load_parameters(group, target, start, rho, rows, columns)
        if what == SLOPES:
            for lane in range(lanes):
                group.z[lane] = target[lane]
            _differentiate(group)
        else:
            _advance(group, target)
        for i in range(r):
            for j in range(c):
                if what == SLOPES:
                    for lane in range(lanes):
                        value[lane] = _difference(group.slope, i, j, lane) / 2
                else:
                    for lane in range(lanes):
                        independent = group.rows[i, lane] * group.columns[j, lane]
                        value[lane], cancelled[lane] = _cell(
                            group.integral, independent, i, j, lane
                        )
                if what == LOG_CELLS:
                    for lane in range(lanes):
                        value[lane] = log(value[lane])
                for lane in range(min(lanes, count - start)):
                    at = start + lane
                    out[at, i, j] = value[lane]
                    if (
                        what == LOG_CELLS
                        and cancelled[lane]
                        and occupied[at * len(occupied) // count, i, j]
                    ):
                        far = _far_cell(
                            h[i, lane], h[i + 1, lane], k[j, lane], k[j + 1, lane], target[lane]
                        )[0]
                        if not math.isnan(far):
                            out[at, i, j] = far
    return out


@kernel
def hermite_scores(margins: Array) -> Array:
    """Each category's means of x, x² - 1 and x³ - 3x for a standard normal x: (N, size, 3)."""
    count, size = margins.shape
    scores = np.zeros((count, size, 3))
    group = _new_group(count, size, 1)
    cuts, lanes = group.h, group.z.size
    density = np.zeros((size + 1, lanes))
    for start in range(0, count, lanes):
        for lane in range(lanes):
            for i in range(size):
                group.rows[i, lane] = margins[min(start + lane, count - 1), i]
        _set_thresholds(group.rows, cuts, group.z)
        for i in range(1, size):
            for lane in range(lanes):
                density[i, lane] = exp(-(cuts[i, lane] ** 2) / 2) * 0.3989422804014327
        for lane in range(min(lanes, count - start)):
            at = start + lane
            for i in range(size):
                low, high = max(cuts[i, lane], -40.0), min(cuts[i + 1, lane], 40.0)
                enters = density[i, lane] / (margins[at, i] + 1e-13)
                leaves = density[i + 1, lane] / (margins[at, i] + 1e-13)
                scores[at, i, 0] = enters - leaves
                scores[at, i, 1] = enters * low - leaves * high
                scores[at, i, 2] = enters * (low * low - 1) - leaves * (high * high - 1)
    return scores


# --- Fits.


@kernel
def _normal_scores(margin: Array, cuts: Array, scores: Array, variance: Array) -> None:
    """Each category's mean latent value, and the variance of those means."""
    size, lanes = margin.shape
    variance.fill(1e-100)
    for i in range(size):
        for lane in range(lanes):
            low, high = cuts[i, lane], cuts[i + 1, lane]
            mass = (exp(-low * low / 2) - exp(-high * high / 2)) * 0.3989422804014327
            scores[i, lane] = mass / (margin[i, lane] + 1e-12)
            variance[lane] += mass * scores[i, lane]


@kernel
def _load_tables(group: _Group, guess: Array, start: int, tables: Array) -> None:
    """Take in the next tables, and move each lane to a guess at its z."""
    count, r, c = tables.shape
    cells, rows, columns, lanes = group.cells, group.rows, group.columns, guess.size
    for lane in range(lanes):
        at = min(start + lane, count - 1)
        for i in range(r):
            for j in range(c):
                cells[i, j, lane] = tables[at, i, j]
    rows.fill(0.0)
    columns.fill(0.0)
    for i in range(r):
        for j in range(c):
            for lane in range(lanes):
                rows[i, lane] += cells[i, j, lane]
                columns[j, lane] += cells[i, j, lane]
    _reset(group)
    x, y = np.empty((r, lanes)), np.empty((c, lanes))
    x_variance, y_variance = group.scratch[0], group.scratch[1]
    _normal_scores(rows, group.h, x, x_variance)
    _normal_scores(columns, group.k, y, y_variance)
    guess.fill(0.0)
    for i in range(r):
        for j in range(c):
            for lane in range(lanes):
                guess[lane] += cells[i, j, lane] * x[i, lane] * y[j, lane]
    # Undo the attenuation of the scores' Pearson correlation. This is exact near ρ = 0.
    for lane in range(lanes):
        attenuation = math.sqrt(x_variance[lane] * y_variance[lane])
        z = _atanh(guess[lane] / attenuation * 0.999) / max(attenuation, 0.4)
        guess[lane] = min(max(z, -2.4), 2.4)
    _advance(group, guess)


@kernel
def _boundary(table: Array) -> float:
    """ρ where a table is fitted exactly at ±1, 0 where it is at any ρ, and otherwise NaN."""
    rising = falling = True
    leftmost, rightmost = table.shape[1], -1
    for i in range(table.shape[0]):
        first, last = table.shape[1], -1
        for j in range(table.shape[1]):
            if table[i, j] > 0:
                first, last = min(first, j), j
        rising, falling = rising and first >= rightmost, falling and last <= leftmost
        if not (rising or falling):
            return np.nan
        leftmost, rightmost = min(leftmost, first), max(rightmost, last)
    return 1.0 * rising - 1.0 * falling


@kernel
def _divergence(group: _Group, searching: Array, terms: Array, valued: bool) -> None:
    """Put each lane's divergence, if `valued`, and its two derivatives by z in `terms`."""
    _differentiate(group)
    cells, h, k, lanes = group.cells, group.h, group.k, group.z.size
    log_ratio, score, curve = group.scratch[0], group.scratch[1], group.scratch[2]
    far = terms[3]
    terms.fill(0.0)
    for i in range(len(group.rows)):
        for j in range(len(group.columns)):
            any_far = 0.0
            for lane in range(lanes):
                independent = group.rows[i, lane] * group.columns[j, lane]
                p, cancelled = _cell(group.integral, independent, i, j, lane)
                far[lane] = cancelled * cells[i, j, lane] * searching[lane]
                any_far += far[lane]
                log_ratio[lane] = 1 / p
            for lane in range(lanes):
                inverse = log_ratio[lane]
                score[lane] = _difference(group.slope, i, j, lane) * inverse
                curve[lane] = _difference(group.bend, i, j, lane) * inverse
            for lane in range(lanes if valued else 0):
                log_ratio[lane] = log(cells[i, j, lane] * log_ratio[lane])
            for lane in range(lanes if any_far > 0 else 0):
                if far[lane] > 0:
                    exact = _far_cell(
                        h[i, lane], h[i + 1, lane], k[j, lane], k[j + 1, lane], group.z[lane]
                    )
                    if not math.isnan(exact[0]):
                        log_ratio[lane] = log(cells[i, j, lane]) - exact[0]
                        score[lane], curve[lane] = exact[1], exact[2]
            for lane in range(lanes):
                weight = cells[i, j, lane]
                terms[0, lane] += weight * log_ratio[lane]
                terms[1, lane] -= weight * score[lane]
                terms[2, lane] += weight * score[lane] * score[lane] - weight * curve[lane]


@kernel
def least_divergence(tables: Array, tolerance: float) -> tuple[Array, Array]:
    """ρ and the least Kullback-Leibler divergence, within `tolerance` of itself, of each table.

    Newton's method on z, which bisects whenever a step would leave the bracket.
    """
    count, r, c = tables.shape
    rho, least = np.empty(count), np.zeros(count)
    group = _new_group(count, r, c)
    lanes = group.z.size
    state, terms = np.empty((4, lanes)), np.empty((4, lanes))
    target, low, high, searching = state[0], state[1], state[2], state[3]
    for start in range(0, count, lanes):
        _load_tables(group, target, start, tables)
        state[1:].fill(0.0)
        for lane in range(min(lanes, count - start)):
            at = start + lane
            cornered = tables[at, 0, 0] * tables[at, -1, -1] * tables[at, 0, -1] * tables[at, -1, 0]
            rho[at] = np.nan if cornered > 0 else _boundary(tables[at])
            low[lane], high[lane], searching[lane] = -_Z_LIMIT, _Z_LIMIT, math.isnan(rho[at])
        for attempt in range(_ATTEMPTS):
            # The guess is seldom the answer, so its logarithms are not worth taking.
            _divergence(group, searching, terms, attempt > 0)
            unfinished = False
            for lane in range(lanes):
                if not searching[lane]:
                    continue
                z, value, slope, bend = target[lane], terms[0, lane], terms[1, lane], terms[2, lane]
                step = -slope / bend if bend > 2 * abs(slope) else math.copysign(0.5, -slope)
                low[lane], high[lane] = (z, high[lane]) if step > 0 else (low[lane], z)
                close = (
                    bend * abs(step) ** 3 <= tolerance * max(value, _ROUNDING) and abs(step) < 0.02
                )
                if attempt and (
                    close or high[lane] - low[lane] < 1e-10 or attempt == _ATTEMPTS - 1
                ):
                    step = step if close else 0.0
                    rho[start + lane] = 1 - 2 / (1 + exp(2 * (z + step)))
                    value += slope * step / 2
                    least[start + lane] = value if value > _ROUNDING else 0.0
                    searching[lane] = False
                else:
                    inside = low[lane] <= z + step <= high[lane]
                    target[lane] = z + step if inside else (low[lane] + high[lane]) / 2
                    unfinished = True
            if not unfinished:
                break
            _advance(group, target)
    return rho, least


@kernel
def _expand_residuals(group: _Group, series: Array, speed: Array) -> None:
    """Each cell's residual as a quadratic in the move of z, and how fast the cells move in all."""
    _differentiate(group)
    speed.fill(0.0)
    for i in range(len(group.rows)):
        for j in range(len(group.columns)):
            at = i * len(group.columns) + j
            for lane in range(speed.size):
                fitted = group.rows[i, lane] * group.columns[j, lane]
                fitted += _difference(group.integral, i, j, lane)
                series[0, at, lane] = fitted - group.cells[i, j, lane]
            for lane in range(speed.size):
                series[1, at, lane] = _difference(group.slope, i, j, lane)
                series[2, at, lane] = _difference(group.bend, i, j, lane)
                speed[lane] += abs(series[1, at, lane])


@kernel
def _descend(series: Array, squared: bool, reach: Array, halvings: int, found: Array) -> None:
    """Bisect for the best move within ±reach. `found` gets the move, and the loss there."""
    move, loss, slope = found[0], found[1], found[2]
    move.fill(0.0)
    for halving in range(halvings + 1):
        for lane in range(move.size):
            if halving:
                move[lane] -= math.copysign(reach[lane] / (1 << halving), slope[lane])
            loss[lane] = slope[lane] = 0.0
        for at in range(series.shape[1]):
            for lane in range(move.size):
                rate = series[1, at, lane] + move[lane] * series[2, at, lane]
                residual = series[0, at, lane] + move[lane] * (series[1, at, lane] + rate) / 2
                pull = residual if squared else math.copysign(1.0, residual)
                loss[lane] += pull * residual
                slope[lane] += pull * rate


@kernel
def _floor_beyond(series: Array, r: int, c: int, side: float, squared: bool, floor: Array) -> None:
    """A lower bound of the loss at every z further out on one side.

    The CDF at a corner is monotone in z, and its error is also that of each of its four quadrants.
    """
    lanes = floor.size
    above, along = np.zeros((c, lanes)), np.empty(lanes)
    floor.fill(0.0)
    for i in range(1, r):
        along.fill(0.0)
        for j in range(1, c):
            evenly = (1 / i + 1 / (r - i)) * (1 / j + 1 / (c - j))
            for lane in range(lanes):
                along[lane] += series[0, (i - 1) * c + j - 1, lane]
                above[j, lane] += along[lane]
                error = side * above[j, lane]
                bound = error * abs(error) * evenly if squared else 4 * error
                floor[lane] = bound if bound > floor[lane] else floor[lane]


@kernel
def least_norm(tables: Array, squared: bool) -> tuple[Array, Array]:
    """ρ and the least sum of absolute, or squared, residuals of each table.

    These losses can have several minima, so z is scanned outward on both sides of the guess,
    until a bound rules out the rest.
    """
    count, r, c = tables.shape
    rho, least = np.empty(count), np.empty(count)
    group = _new_group(count, r, c)
    lanes = group.z.size
    series, found, state = np.empty((3, r * c, lanes)), np.empty((3, lanes)), np.empty((7, lanes))
    guess, target, best, best_z = state[0], state[1], state[2], state[3]
    reach, speed, floor = state[4], state[5], state[6]
    for start in range(0, count, lanes):
        _load_tables(group, guess, start, tables)
        best.fill(np.inf)
        for side in (1.0, -1.0):
            for lane in range(lanes):
                reach[lane] = 0.06
                target[lane] = guess[lane] + side * reach[lane]
            unfinished = True
            while unfinished:
                _advance(group, target)
                _expand_residuals(group, series, speed)
                _descend(series, squared, reach, 9, found)
                _floor_beyond(series, r, c, side, squared, floor)
                unfinished = False
                for lane in range(lanes):
                    z = target[lane]
                    if found[1, lane] < best[lane]:
                        best[lane], best_z[lane] = found[1, lane], z + found[0, lane]
                    settled = side * z > _Z_LIMIT - 0.5 or (speed[lane] < 1e-9 and side * z > 0)
                    if floor[lane] < best[lane] and not settled:
                        # Where the cells barely move, longer strides lose nothing.
                        stride = min(max(0.03 / math.sqrt(speed[lane]), 0.06), 0.25)
                        target[lane], reach[lane] = z + side * (reach[lane] + stride), stride
                        unfinished = True
        for radius, halvings in ((0.04, 8), (0.002, 20)):
            _advance(group, best_z)
            _expand_residuals(group, series, speed)
            reach.fill(radius)
            _descend(series, squared, reach, halvings, found)
            for lane in range(lanes):
                best_z[lane] += found[0, lane]
        for lane in range(min(lanes, count - start)):
            edge = _boundary(tables[start + lane])
            rho[start + lane] = math.tanh(best_z[lane]) if math.isnan(edge) else edge
            least[start + lane] = found[1, lane] if math.isnan(edge) else 0.0
    return rho, least
