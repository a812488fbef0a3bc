"""Whether a code at the end of a scale, such as 0 before 1 to 4, means "no answer".

Those who really chose an item's lowest code are low on the items that go with it. Those who
gave no answer are average, and so outscore the people at the next code. The highest code is
checked in the same way, because reversing an item turns one into the other.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_FLAG_Z = 3.0
_CLEAR_Z = -1.5
_SURE_Z = 4.0
_LEAST_CORRELATION = 0.2
_LEAST_ANSWERS = 5
_SCREEN_ROWS = 500
_MOST_CELLS = 10**7


def misplaced_ends(
    codes: NDArray[np.int8],
    ends: Sequence[tuple[int, int]],
    frequencies: NDArray[np.int64] | None,
    reach: float,
) -> list[tuple[int, int]]:
    """Those (item, first or last code) whose respondents do not belong at that end.

    `codes` has one row an item. An end belongs if its respondents lie at least `reach` times as
    far from the average as its neighbour's.
    """
    most = _MOST_CELLS // len(codes)
    if frequencies is not None:
        edges = np.cumsum(frequencies)
        people = np.linspace(0, edges[-1], min(edges[-1], most), endpoint=False)
        codes = codes[:, np.searchsorted(edges, people, side="right")]
    checked = np.array(ends)
    z = np.full(len(ends), np.nan)
    # A few hundred rows clear most ends, at a fraction of the cost.
    if codes.shape[1] > 2 * _SCREEN_ROWS:
        z, _ = _z_scores(_thin(codes, _SCREEN_ROWS), checked, reach)
    suspect = ~(z < _CLEAR_Z)
    if not suspect.any():
        return []
    z[suspect], sizes = _z_scores(_thin(codes, most), checked[suspect], reach)
    flagged = z > _FLAG_Z
    flagged[suspect] &= sizes >= _LEAST_ANSWERS
    # Among many ends, one or two pass the bar by chance.
    if flagged.sum() <= min(2, len(ends) // 10):
        flagged &= z > _SURE_Z
    # A code that is too rare to judge on one item may still be out of place on all together.
    for side in checked[:, 1] == 0, checked[:, 1] > 0:
        known = z[side & np.isfinite(z)]
        if len(known) > 2 and known.sum() > _SURE_Z * len(known) ** 0.5:
            flagged |= side & (z > 0)
    return [(item, code) for item, code in checked[flagged].tolist()]


def _thin(codes: NDArray[np.int8], most: int) -> NDArray[np.int8]:
    return np.ascontiguousarray(codes[:, :: -(-codes.shape[1] // most)])


def _centred(codes: NDArray[np.int8], used: NDArray[np.bool_]) -> tuple[NDArray, NDArray]:
    """Each row with mean 0 and variance 1 where `used` and 0 elsewhere, and how many are."""
    values, mask = codes.astype(np.float32), used.astype(np.float32)
    size = np.maximum(np.vecdot(mask, mask), 1)
    values -= (np.vecdot(values, mask) / size)[:, None]
    values *= mask
    values *= np.sqrt(size / np.maximum(np.vecdot(values, values), 1e-6))[:, None]
    return values, size


def _z_scores(
    codes: NDArray[np.int8], ends: NDArray[np.intp], reach: float
) -> tuple[NDArray, NDArray]:
    """How far each end's respondents lie inward of its neighbour's, and how few either has.

    The first is in standard errors, and NaN if no other item can tell.
    """
    items, end = ends[:, 0], ends[:, 1:].astype(np.int8)
    inward = np.where(end == 0, 1, -1).astype(np.int8)
    others, answered = _centred(codes, codes >= 0)
    own = codes[items]
    at_end = own == end
    rest, size = _centred(own, (own >= 0) & ~at_end)
    shared = np.outer(size, answered / codes.shape[1])
    weights = (rest @ others.T) / shared * inward
    weights[np.arange(len(items)), items] = 0
    # Weights that are mere noise would flatter the codes that they were computed from.
    sureness = np.abs(weights) * np.sqrt(shared)
    weights[sureness < _SURE_Z - 1] = 0
    scores = weights @ others
    enough = ((np.abs(weights) >= _LEAST_CORRELATION) & (sureness >= _SURE_Z)).any(axis=1)
    means, spreads, sizes = [], [], []
    for chosen in (at_end, own == end + inward):
        mask = chosen.astype(np.float32)
        count = np.vecdot(mask, mask)
        enough &= count > 0
        count = np.maximum(count, 1)
        mask *= scores
        mean = mask.sum(axis=1) / count
        means.append(mean)
        spreads.append(np.maximum(np.vecdot(mask, mask) / count - mean**2, 0))
        sizes.append(count)
    # A small group's own variance is unreliable, so it is never taken below the pooled one.
    pooled = (spreads[0] * sizes[0] + spreads[1] * sizes[1]) / np.maximum(
        sizes[0] + sizes[1] - 2, 1
    )
    own_error, next_error = (np.maximum(e, pooled) / n for e, n in zip(spreads, sizes, strict=True))
    variance = own_error + reach**2 * next_error
    # A neighbour that is no further out than the average sets no lower bar than itself.
    z = (means[0] - np.maximum(means[1], reach * means[1])) / np.sqrt(variance + 1e-12)
    enough &= sizes[0] + sizes[1] >= 2 * _LEAST_ANSWERS
    return np.where(enough, z, np.nan), np.minimum(*sizes)
