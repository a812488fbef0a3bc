"""Cut the values of X into cells."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.experiments.simulated.process import stacked

#: Values this close, in relative terms, differ only by rounding, so no cut falls between them.
_SAME = 1e-6


class Cells(ABC):
    """A finite partition of X."""

    @abstractmethod
    def count(self, samples: list[Any]) -> Array:
        """The counts of each sample: (samples, cells)."""

    def count_all(self, chunks: Iterable[list[Any]]) -> Array:
        """The same for samples that arrive a few at a time."""
        return np.concatenate([self.count(samples) for samples in chunks])


@attrs.frozen(eq=False)
class OwnCells(Cells):
    """The cells that a map's `reduce` counts."""

    reduce: Callable[[Any], Any]

    def count(self, samples: list[Any]) -> Array:
        return np.array([np.ravel(self.reduce(x)) for x in samples])


@attrs.frozen(eq=False)
class QuantileCells(Cells):
    """Intervals of one column, each divided again by the next column, if there is one."""

    column: int
    cuts: Array
    within: tuple["QuantileCells", ...]

    @classmethod
    def of(cls, values: Array, wanted: int) -> "QuantileCells":
        """About `wanted` cells for `values` of (columns, n). Coarse columns are cut first."""
        order = np.argsort([len(np.unique(column)) for column in values], kind="stable")
        return cls._nested(values, order.tolist(), wanted, 4 if values.shape[1] >= 60 else 2)

    @classmethod
    def _nested(cls, values: Array, order: list[int], wanted: float, least: int) -> "QuantileCells":
        column, *rest = order
        cuts = _cuts(values[column], max(round(wanted ** (1 / len(order))), 2), least)
        if not rest:
            return cls(column, cuts, ())
        interval = np.searchsorted(cuts, values[column])
        share = wanted / (len(cuts) + 1)
        within = (
            cls._nested(values[:, interval == k], rest, share, least) for k in range(len(cuts) + 1)
        )
        return cls(column, cuts, tuple(within))

    @property
    def size(self) -> int:
        return sum(part.size for part in self.within) or len(self.cuts) + 1

    def count(self, samples: list[Any]) -> Array:
        return self.tally(stacked(samples))

    def tally(self, values: Array, among: Array | bool = True) -> Array:
        """Count `values` of (samples, columns, n), or those that `among` marks."""
        column = values[:, self.column]
        below = np.zeros(column.shape, dtype=bool)
        counts = []
        for k, cut in enumerate((*self.cuts, np.inf)):
            up_to = column <= cut if among is True else (column <= cut) & among
            inside, below = up_to ^ below, up_to
            counts.append(
                self.within[k].tally(values, inside) if self.within else _true_in_rows(inside)
            )
        return np.column_stack(counts)


def _true_in_rows(marks: Array) -> Array:
    # Five times as fast as summing the booleans, and this is the inner loop of the whole route.
    return np.bitwise_count(np.packbits(marks, axis=1)).sum(axis=1, dtype=np.int64)


def cells_wanted(n: int, columns: int, parameters: int) -> int:
    """More cells see finer departures but dilute the test, so they grow slowly with n."""
    return min(max(round(1.5 * math.log(n)), parameters + 3), 16) * min(columns, 2)


def tolerance(values: Array, among: Array) -> Array:
    """How far each of `values` may be from another and still be the same."""
    finite = among[np.isfinite(among)]
    spread = np.ptp(finite) if finite.size else 0.0
    return _SAME * np.clip(np.abs(values), 1e-9 * spread, spread)


def _cuts(values: Array, parts: int, least: int) -> Array:
    """Cuts midway between values, so that none divides an atom, and about `least` values apart."""
    distinct, counts = np.unique(values, return_counts=True)
    lower, upper = distinct[:-1], distinct[1:]
    apart = upper - lower > tolerance(lower, distinct)
    largest = np.finfo(float).max
    middle = lower.clip(-largest) / 2 + upper.clip(max=largest) / 2
    middle = np.select([np.isinf(upper), np.isinf(lower)], [largest, -largest], middle)
    cuts, below, n = middle[apart], np.cumsum(counts)[:-1][apart], len(values)
    if len(cuts) < parts:
        return cuts
    # Atoms that outweigh a cell get one each, and the other values share what is left.
    sizes = np.diff(below, prepend=0, append=n)
    heavy = sizes > max(n / parts, 1)
    kept = set(np.flatnonzero(heavy[:-1] | heavy[1:]).tolist())
    light = np.cumsum(np.where(heavy, 0, sizes))
    total = light[-1]
    shares = max(min(parts - int(heavy.sum()), total // least), 2)
    for k in range(1, shares):
        # Laws differ most in their tails, so the outer cells are the smallest.
        target = total * (1 - math.cos(math.pi * k / shares)) / 2
        target = min(max(target, k * least), total - (shares - k) * least)
        kept.add(int(np.abs(light[:-1] - target).argmin()))
    chosen, last = [], 0
    for k in sorted(kept):
        if below[k] - last >= least and n - below[k] >= least:
            chosen.append(k)
            last = below[k]
    return cuts[chosen]
