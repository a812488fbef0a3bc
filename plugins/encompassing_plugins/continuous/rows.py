"""Atoms in the form that kernels take: one distribution a row, and the order of its points."""

import numpy as np

from encompassing.arrays import Array
from encompassing.execution.compiled import kernel
from encompassing.laws.atoms import Atoms


def as_rows(psi: Atoms) -> tuple[Array, Array]:
    """Points and weights, with replicates and draws on one axis.

    Weights that every distribution shares come as one row, so kernels take rows cyclically.
    """
    points, weights = (
        values.reshape(-1, *values.shape[2:]) for values in (psi.points, psi.weights)
    )
    if weights.strides[0] == 0:
        weights = weights[:1]
    return np.require(points, float, ["C", "W"]), np.require(weights, float, ["C", "W"])


def sorting_order(values: Array) -> Array:
    """`argsort` of each row, in linear time for the few sorted runs that atoms mostly come in."""
    order = np.empty(values.shape, np.uint32)
    _merge_runs(values, order)
    return order


@kernel
def _merge_runs(values: Array, out: Array) -> None:
    n = values.shape[1]
    ends, left = np.empty(n, np.int64), np.empty(n, np.uint32)
    for row in range(len(values)):
        x, order, runs = values[row], out[row], 0
        for i in range(n):
            order[i] = i
            if i + 1 == n or x[i + 1] < x[i]:
                ends[runs] = i + 1
                runs += 1
        while runs > 1:
            start = 0
            for pair in range(runs // 2):
                _merge(x, order, left, start, ends[2 * pair], ends[2 * pair + 1])
                start = ends[pair] = ends[2 * pair + 1]
            runs = (runs + 1) // 2
            ends[runs - 1] = n


@kernel
def _merge(x: Array, order: Array, left: Array, start: int, middle: int, stop: int) -> None:
    # Unsigned indices spare each access the check for a negative one.
    one, size = np.uint64(1), np.uint64(middle - start)
    i, j, filled = np.uint64(0), np.uint64(middle), np.uint64(start)
    for k in range(size):
        left[k] = order[filled + np.uint64(k)]
    while i < size:
        atom = left[i]
        while j < np.uint64(stop) and x[order[j]] < x[atom]:
            order[filled] = order[j]
            j += one
            filled += one
        order[filled] = atom
        i += one
        filled += one
