"""Compiled fits of a Weibull law to weighted censored times, and their misfit."""

import math

import numpy as np

from encompassing.arrays import Array
from encompassing.execution.compiled import kernel

#: Stands in for a time of zero, which has no logarithm.
TINY = 1e-300
_CONVERGED = 1e-3
_MOST_STEPS = 60
#: Censored atoms before the first event, or past the last, would otherwise give 0 / 0.
_LEAST_VARIANCE = 1e-12


@kernel
def _fill_log_power_sums(logs: Array, shapes: Array, out: Array) -> None:
    for row in range(len(logs)):
        for node in range(shapes.shape[1]):
            total = 0.0
            for log in logs[row]:
                power = shapes[row, node] * log
                if power > -50:
                    total += math.exp(power)
            out[row, node] = math.log(total)


def log_power_sums(logs: Array, shapes: Array) -> Array:
    """log Σ time^shape for each row and each of its shapes. The largest of a row's `logs` is 0."""
    out = np.empty_like(shapes)
    _fill_log_power_sums(np.ascontiguousarray(logs), shapes, out)
    return out


@kernel
def _fit_shape(
    points: Array, weights: Array, shape: float, bounds: tuple[float, float], logs: Array, z: Array
) -> float:
    """Maximise the weighted likelihood from `shape`. Leave (time / longest time)^shape in `z`."""
    longest = TINY
    for i in range(len(z)):
        longest = max(longest, points[i, 0])
    events = event_logs = 0.0
    for i in range(len(z)):
        logs[i] = math.log(max(points[i, 0] / longest, TINY))
        events += weights[i] * points[i, 1]
        event_logs += weights[i] * points[i, 1] * logs[i]
    event_log = event_logs / events if events > 0 else -1.0
    change = 0.0
    for _ in range(_MOST_STEPS):
        for i in range(len(z)):
            z[i] = math.exp(shape * logs[i])
        total = first = second = third = 0.0
        for i in range(len(z)):
            mass, log = weights[i] * z[i], shape * (logs[i] - event_log)
            total += mass
            first += mass * log
            second += mass * log * log
            third += mass * log * log * log
        mean = first / total
        variance = second / total - mean * mean
        skew = third / total - mean * (3 * variance + mean * mean)
        # Halley's step on the profile score, 1 / shape - mean, relative to the shape.
        step = (1 - mean) / (1 + variance)
        step /= max(1 - step * (2 - skew) / (2 + 2 * variance), 0.5)
        change = min(max(shape * (1 + max(step, -0.7)), bounds[0]), bounds[1]) - shape
        shape += change
        if abs(change) < _CONVERGED * shape:
            break
    # The last step is small enough for a series to stand in for the exponential.
    for i in range(len(z)):
        power = change * logs[i]
        z[i] *= 1 + power * (1 + power * (1 / 2 + power * (1 / 6 + power / 24)))
    return shape


@kernel
def fit_rows(
    points: Array,
    weights: Array,
    free_shape: bool,
    start: float,
    bounds: tuple[float, float],
    shapes: Array,
    z: Array,
) -> None:
    """Fill `shapes` with each row's fitted shape, and `z` with a multiple of time^shape."""
    logs = np.empty(z.shape[1])
    for row in range(len(z)):
        if free_shape:
            w = weights[row % len(weights)]
            shapes[row] = _fit_shape(points[row], w, start, bounds, logs, z[row])
        else:
            shapes[row] = 1.0
            for i in range(z.shape[1]):
                z[row, i] = points[row, i, 0]


@kernel
def uniformity_misfit(points: Array, weights: Array, z: Array, order: Array, out: Array) -> None:
    """p ∫(Q(v) - v)² / (m (1 - m)) dv, for each row.

    Q is the quantile function of the total time on test at the events, and m is the middle of the
    step of Q that holds v.
    """
    for row in range(len(z)):
        w = weights[row % len(weights)]
        events = exposure = 0.0
        for i in range(z.shape[1]):
            events += w[i] * points[row, i, 1]
            exposure += w[i] * z[row, i]
        per_exposure, per_event = 1 / max(exposure, TINY), 1 / max(events, TINY)
        at_risk, spent, below, total = 1.0, 0.0, 0.0, 0.0
        for i in order[row]:
            weight, time = w[i], z[row, i] * per_exposure
            share = weight * points[row, i, 1] * per_event
            middle = below + share / 2
            gap = spent + at_risk * time - middle
            variance = max(middle * (1 - middle), _LEAST_VARIANCE)
            total += share * (gap * gap + share * share / 12) / variance
            below += share
            spent += weight * time
            at_risk -= weight
        out[row] = events * total
