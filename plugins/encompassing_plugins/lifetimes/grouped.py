"""Compiled reading of times that are known only to the cell.

A *convention* is a row (first, skipped, followed, shape, scale), in steps of the grid. The
recorded time `skipped` + j means the cell that ends at `first` + j, a censored subject was
followed for the share `followed` of its cell, and the fit starts from that shape and scale.
"""

import math

import numpy as np

from encompassing.arrays import Array
from encompassing.execution.compiled import kernel

_LOG_OF_ZERO = -1e30
_MOST_STEPS = 40
#: A fit stops when its step gains less than about this much log-likelihood.
_NEGLIGIBLE_GAIN = 0.02


@kernel
def read_cells(
    samples: Array, conventions: Array, free_shape: bool, step: float, likelihoods: Array
) -> None:
    """Turn recorded steps into times, in place, by each sample's likeliest convention.

    A sample has its events first, and each kind in order. `likelihoods` gets each convention's.
    """
    n = samples.shape[1]
    tally, logs = np.empty((n, 3)), np.empty((n, 3))
    for row in range(len(samples)):
        cells = tally[: _tally(samples[row], tally)]
        best, shape, scale, chosen = -np.inf, conventions[0, 3], conventions[0, 4], conventions[0]
        for index in range(len(conventions)):
            convention = conventions[index]
            for j in range(len(cells)):
                bounds = _bounds(cells[j, 0], cells, convention)
                for k in range(3):
                    needed = bounds[k] > 0 and (k != 1 or cells[j, 2] > 0)
                    logs[j, k] = math.log(bounds[k] / convention[4]) if needed else _LOG_OF_ZERO
            level, power = _fit(cells, logs, convention[3], free_shape)
            likelihoods[row, index] = likelihood = _log_likelihood(cells, logs, level, power, n)
            if likelihood > best + 1e-6:
                best, shape, chosen = likelihood, power, convention
                scale = convention[4] * math.exp(-level / power)
        _spread(samples[row], cells, chosen, shape, scale, step)


@kernel
def _tally(sample: Array, tally: Array) -> int:
    """Fill rows of (recorded time, events, censored), and return how many there are.

    Where in its last cell a study closed is unknown, so all who reach that cell count as
    censored at its start.
    """
    n, events = len(sample), 0
    while events < n and sample[events, 1] > 0:
        events += 1
    i, j, used = 0, events, 0
    while i < events or j < n:
        time = min(sample[i, 0] if i < events else np.inf, sample[j, 0] if j < n else np.inf)
        first_event, first_censored = i, j
        while i < events and sample[i, 0] == time:
            i += 1
        while j < n and sample[j, 0] == time:
            j += 1
        tally[used, 0], tally[used, 1], tally[used, 2] = time, i - first_event, j - first_censored
        used += 1
    if tally[used - 1, 2] > 0:
        tally[used - 1, 2] += tally[used - 1, 1]
        tally[used - 1, 1] = 0
    return used


@kernel
def _bounds(time: float, cells: Array, convention: Array) -> tuple[float, float, float]:
    """Where the cell of a recorded time starts, where its censored subjects leave, and its end."""
    cell = max(time - convention[1], 0.0)
    end = convention[0] + cell
    start = end - 1 if cell > 0 else 0.0
    return start, start if time == cells[-1, 0] else start + convention[2] * (end - start), end


@kernel
def _fit(cells: Array, logs: Array, power: float, free_shape: bool) -> tuple[float, float]:
    """Newton's method for the cumulative hazard exp(level + power log), in which it is concave."""
    level = 0.0
    for _ in range(_MOST_STEPS):
        g0 = g1 = h00 = h01 = h11 = 0.0
        for j in range(len(cells)):
            events, censored = cells[j, 1], cells[j, 2]
            u, v, w = logs[j, 0], logs[j, 1], logs[j, 2]
            a = b = leaving = 0.0
            if censored > 0:
                leaving = censored * math.exp(level + power * v)
            if events > 0:
                start, end = math.exp(level + power * u), math.exp(level + power * w)
                odds = 1 / math.expm1(end - start)
                a, b = events * (1 + odds) * start, events * odds * end
                curve, d0, d1 = events * odds * (1 + odds), end - start, end * w - start * u
                h00, h01, h11 = h00 + curve * d0 * d0, h01 + curve * d0 * d1, h11 + curve * d1 * d1
            slope, tilt = b - a - leaving, b * w - a * u - leaving * v
            g0, g1, h00, h01 = g0 + slope, g1 + tilt, h00 - slope, h01 - tilt
            h11 -= b * w * w - a * u * u - leaving * v * v
        to_level, to_power = g0 / h00, 0.0
        if free_shape:
            determinant = h00 * h11 - h01 * h01
            to_level = (h11 * g0 - h01 * g1) / determinant
            to_power = (h00 * g1 - h01 * g0) / determinant
        gain = (g0 * to_level + g1 * to_power) / 2
        if not 0 < gain < np.inf:
            break
        damping = max(1.0, abs(to_level), 2 * abs(to_power) / power)
        level, power = level + to_level / damping, power + to_power / damping
        if gain < _NEGLIGIBLE_GAIN:
            break
    return level, power


@kernel
def _log_likelihood(cells: Array, logs: Array, level: float, power: float, n: int) -> float:
    """Of each cell's number of events, given those at risk. The censoring law is left free."""
    total, at_risk, reached = 0.0, float(n), 0.0
    for j in range(len(cells)):
        events, censored = cells[j, 1], cells[j, 2]
        start = math.exp(level + power * logs[j, 0])
        total -= at_risk * (start - reached)
        if j == len(cells) - 1 and censored > 0:
            break
        reached = math.exp(level + power * logs[j, 2])
        hazard = reached - start
        if censored > 0:
            missed = math.expm1(math.exp(level + power * logs[j, 1]) - reached)
            hazard += math.log1p(missed * censored / (at_risk - events))
        total -= (at_risk - events) * hazard
        if events > 0:
            total += events * math.log(-math.expm1(-hazard))
        at_risk -= events + censored
    return total


@kernel
def _spread(
    sample: Array, cells: Array, convention: Array, shape: float, scale: float, step: float
) -> None:
    """Put each cell's events at even quantiles of the fitted law there, and then the censored."""
    next_event, next_censored = 0, 0
    for j in range(len(cells)):
        next_censored += int(cells[j, 1])
    for j in range(len(cells)):
        start, leaving, end = _bounds(cells[j, 0], cells, convention)
        for _ in range(int(cells[j, 2])):
            sample[next_censored, 0], sample[next_censored, 1] = step * leaving, 0.0
            next_censored += 1
        if cells[j, 1] == 0:
            continue
        before = (start / scale) ** shape
        share = -math.expm1(before - (end / scale) ** shape) / cells[j, 1]
        for i in range(int(cells[j, 1])):
            hazard = before - math.log(1 - (i + 0.5) * share)
            time = scale * (hazard if shape == 1 else hazard ** (1 / shape))
            # Far out in a tail the hazard overflows or underflows.
            sample[next_event, 0] = step * (time if start < time <= end else (start + end) / 2)
            next_event += 1
