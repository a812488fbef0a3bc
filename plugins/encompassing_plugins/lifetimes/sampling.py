"""Compiled steps of drawing a censored sample."""

import math

import numpy as np

from encompassing.arrays import Array
from encompassing.compiled import kernel


@kernel
def censor(lifetimes: Array, times: Array, survival: Array, uniform: Array, out: Array) -> None:
    """Censor each row of `lifetimes` by inverting that row's `survival` function over `times`.

    The last of `times` is infinite, with survival 0. A row of `out` gets the events in their own
    order, and then the censored times in increasing order.
    """
    n, size = lifetimes.shape[1], len(times)
    slots = 4 * size
    guide, counts = np.empty(slots + 1, np.uint32), np.empty(size, np.uint32)
    for row in range(len(out)):
        # For uniforms in each slot, the first of the times that they can give.
        guide[:] = 0
        for j in range(size):
            guide[np.uint32(survival[row, j] * slots)] += 1
        passed = 0
        for slot in range(slots, -1, -1):
            passed, guide[slot] = passed + guide[slot], passed
        counts[:] = 0
        filled = 0
        for i in range(n):
            u = uniform[row, i]
            drawn = guide[np.uint32(u * slots)]
            while survival[row, drawn] > u:
                drawn = np.uint32(drawn + 1)
            seen = lifetimes[row, i] <= times[drawn]
            # Written whether seen or not, and kept only if seen: no branch to mispredict.
            out[row, filled, 0], out[row, filled, 1] = lifetimes[row, i], 1.0
            filled += seen
            counts[drawn] += not seen
        for j in range(size):
            for _ in range(counts[j]):
                out[row, filled, 0], out[row, filled, 1] = times[j], 0.0
                filled += 1


@kernel
def spread_events(samples: Array, first: float, step: float, shapes: Array, scales: Array) -> None:
    """Move the events of each cell to even quantiles of the row's Weibull law in that cell.

    Each row starts with its events, in order. The cells end at first, first + step, and so on.
    """
    n = samples.shape[1]
    for row in range(len(samples)):
        shape, scale, start = shapes[row], scales[row], 0
        while start < n and samples[row, start, 1] > 0:
            cell = max(np.ceil((samples[row, start, 0] - first) / step), 0.0)
            high, stop = first + cell * step, start + 1
            low = high - step if cell > 0 else 0.0
            while stop < n and samples[row, stop, 1] > 0 and samples[row, stop, 0] <= high:
                stop += 1
            hazard_low, hazard_high = low / scale, high / scale
            if shape != 1:
                hazard_low, hazard_high = hazard_low**shape, hazard_high**shape
            share = -math.expm1(hazard_low - hazard_high) / (stop - start)
            for i in range(start, stop):
                hazard = hazard_low - math.log1p(-(i - start + 0.5) * share)
                time = scale * (hazard if shape == 1 else hazard ** (1 / shape))
                # Far out in a tail the hazard overflows or underflows.
                samples[row, i, 0] = time if low < time <= high else (low + high) / 2
            start = stop
