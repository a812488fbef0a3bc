"""The compiled step of drawing a censored sample."""

import numpy as np

from encompassing.arrays import Array
from encompassing.execution.compiled import kernel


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
