"""Histograms of two sets of draws, on bins that the draws choose."""

import numpy as np

from encompassing.arrays import Array


def ordered(draws: Array) -> Array:
    """(replicates, draws, outputs) as sorted rows: (replicates × outputs, draws)."""
    return np.sort(draws.transpose(0, 2, 1).reshape(-1, draws.shape[1]).astype(float, copy=False))


def equal_count_edges(rows: Array, bins: int) -> Array:
    """Upper edges, in no order, that cut each sorted row into bins of equal count.

    Where draws tie at an edge the law has an atom, which gets a bin of its own.
    """
    last = np.arange(1, bins) * rows.shape[1] // bins - 1
    edges = rows[:, last]
    tied = edges == rows[:, last + 1]
    if not tied.any():
        return edges
    return np.hstack([edges, np.where(tied, np.nextafter(edges, -np.inf), edges)])


def bin_shares(rows: Array, edges: Array) -> Array:
    """The share of each sorted row in each bin, the two unbounded ones included."""
    below = np.empty((len(rows), edges.shape[1] + 2))
    below[:, 0], below[:, -1] = 0, rows.shape[1]
    for row, cuts, counts in zip(rows, np.sort(edges, axis=1), below[:, 1:-1], strict=True):
        counts[:] = row.searchsorted(cuts, "right")
    return np.diff(below, axis=1) / rows.shape[1]
