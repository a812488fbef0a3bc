"""The variance of a weighted sum over respondents, under the design that drew them.

Units, which are clusters or else respondents, are taken to be drawn with replacement within strata.
Rows are visited a block at a time, so memory does not grow with them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.execution.progress import tracked

if TYPE_CHECKING:
    from encompassing_plugins.survey.estimation.pairs import Pairs

_VALUES_AT_ONCE = 2**22


@attrs.frozen(eq=False, slots=False)
class SamplingUnits:
    """Each row's unit and stratum."""

    #: The weight of one of a row's respondents, and how many it stands for.
    weights: Array
    counts: Array
    #: None where each respondent is a unit.
    clusters: Array | None
    strata: Array
    #: The units drawn in each stratum, with those that hold none of these rows. None if no design.
    drawn: Array | None
    #: How many strata had one unit. They are pooled into one.
    lonely: int = 0

    @classmethod
    def of(cls, pairs: Pairs) -> SamplingUnits:
        design, counts = pairs.design, pairs.row_counts
        weights = counts if pairs.answers.weights is None else pairs.answers.weights
        weights = weights / counts.clip(min=1)
        if design is None:
            return cls(weights, counts, None, np.zeros(len(counts), np.intp), None)
        sizes = np.ones(len(design.strata))
        if not design.is_clustered:
            sizes[design.clusters] = counts
        lonely = np.bincount(design.strata, sizes) == 1
        strata = np.where(lonely[design.strata], lonely.argmax(), design.strata)
        clusters = design.clusters if design.is_clustered else None
        drawn = np.bincount(strata, sizes)
        return cls(weights, counts, clusters, strata[design.clusters], drawn, int(lonely.sum()))

    @property
    def are_clusters(self) -> bool:
        return self.clusters is not None

    @property
    def are_respondents(self) -> bool:
        """Whether they are respondents of one stratum, so that rows alike can be added up first."""
        return self.clusters is None and (self.drawn is None or len(self.drawn) == 1)

    @cached_property
    def df(self) -> float:
        """The rank that a covariance matrix can have. A group may miss some units of a stratum."""
        if self.drawn is None:
            return np.inf
        if self.clusters is None:
            occupied = np.bincount(self.strata, self.counts, len(self.drawn))
        else:
            firsts = np.unique(self.clusters, return_index=True)[1]
            occupied = np.bincount(self.strata[firsts], minlength=len(self.drawn))
        within = np.minimum(occupied, (self.drawn - 1).clip(min=0)).sum()
        return float(max(min(within, occupied.sum() - 1), 0))

    @cached_property
    def corrections(self) -> Array:
        """n / (n - 1) for each stratum."""
        if self.drawn is None:
            return np.ones(1)
        return self.drawn / (self.drawn - 1).clip(min=1) if self.df else self.drawn * np.nan

    @property
    def notes(self) -> list[str]:
        if not self.df:
            return ["One cluster, or one in each stratum that is left, gives no standard errors."]
        if self.lonely == 1:
            return ["One stratum has a single cluster, which is compared with the overall mean."]
        if self.lonely:
            return [f"{self.lonely:,} strata have a single cluster each, and are pooled into one."]
        return []

    def variances(self, values: Callable[[Array], Array], width: int) -> Array:
        """Of the weighted sums of `values`, which gives (rows, outputs) for the rows at some
        positions, and handles `width` numbers a row."""
        parts = (
            sign * np.einsum("ij,ij->j", part, part) for sign, part in self._parts(values, width)
        )
        return np.maximum(sum(parts), 0)

    def covariance(self, values: Callable[[Array], Array], width: int) -> Array:
        """The same for each two outputs."""
        parts = self._parts(values, width)
        first = next(parts)[1]
        total = first.T @ first
        for sign, part in parts:
            if len(part):
                (np.add if sign > 0 else np.subtract)(total, part.T @ part, out=total)
        return total

    def _parts(self, values: Callable[[Array], Array], width: int) -> Iterator[tuple[int, Array]]:
        """Scaled totals, whose squares add (units) or subtract (strata) to give the variance."""
        units = np.arange(len(self.strata)) if self.clusters is None else self.clusters
        order = np.lexsort([units, self.strata])
        by_unit, by_stratum = _Totals(units[order]), _Totals(self.strata[order])
        starts = range(0, len(order), max(_VALUES_AT_ONCE // width, 1))
        for start in tracked(starts, len(starts), "Standard errors"):
            rows = order[start : start + starts.step]
            scale = self.weights[rows] * np.sqrt(self.corrections[self.strata[rows]])
            block, counts = values(rows), self.counts[rows]
            if self.clusters is None:
                yield 1, block * (scale * np.sqrt(counts))[:, None]
            else:
                yield 1, by_unit.add(block, scale * counts)
            if self.drawn is not None:
                # A stratum of one unit has no mean of its own, and the overall mean is 0.
                drawn = self.drawn[self.strata[rows]]
                yield -1, by_stratum.add(block, scale * counts * (drawn > 1) / np.sqrt(drawn))


class _Totals:
    """Weighted totals of runs of equal labels, from consecutive blocks of their rows."""

    def __init__(self, labels: Array) -> None:
        self.is_last = np.append(labels[1:] != labels[:-1], True)
        self.unfinished: Array | float = 0.0

    def add(self, block: Array, weights: Array) -> Array:
        """The totals of the runs that end within this block."""
        is_last, self.is_last = self.is_last[: len(block)], self.is_last[len(block) :]
        totals = np.add.reduceat(block * weights[:, None], np.flatnonzero(np.r_[1, is_last[:-1]]))
        totals[0] += self.unfinished
        self.unfinished = 0.0 if is_last[-1] else totals[-1]
        return totals if is_last[-1] else totals[:-1]
