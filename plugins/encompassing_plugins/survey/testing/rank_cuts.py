"""Thresholds at a sample's own order statistics, so that each item keeps its counts.

Margins that varied would lose rare categories, and that bias adds up over many pairs.
"""

from typing import Self

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.execution.compiled import kernel


@attrs.frozen(eq=False)
class RankCuts:
    #: Which answers are missing: (items, rows).
    gaps: Array
    #: The rank at which each category but the first starts: (items, cuts), padded with `rows`.
    ranks: Array

    @classmethod
    def of(cls, gaps: Array, counts: list[Array]) -> Self:
        """In the proportions of each item's `counts`. A category that was used keeps an answer."""
        ranks = np.full((len(gaps), max(map(len, counts)) - 1), gaps.shape[1])
        for row, own, answers in zip(ranks, counts, np.sum(~gaps, axis=1), strict=True):
            scaled = np.where(own > 0, (own * answers / max(own.sum(), 1e-300)).clip(min=1), 0)
            row[: len(own) - 1] = np.rint(np.cumsum(scaled[:-1]) * answers / max(scaled.sum(), 1))
        return cls(np.ascontiguousarray(gaps), ranks)

    def __call__(self, latent: Array) -> Array:
        """The codes of latent values, (samples, items, rows), which it overwrites."""
        codes = np.zeros(latent.shape, np.int8)
        latent = np.ascontiguousarray(latent, np.float32)
        latent[:, self.gaps] = np.inf
        for values, coded in zip(latent, codes, strict=True):
            _code(values, np.sort(values), self.ranks, self.gaps, coded)
        return codes


@kernel
def _code(values: Array, ordered: Array, ranks: Array, gaps: Array, codes: Array) -> None:
    items, rows = values.shape
    for item in range(items):
        for k in range(ranks.shape[1]):
            if ranks[item, k] < rows:
                cut = ordered[item, ranks[item, k]]
                for row in range(rows):
                    codes[item, row] += np.int8(values[item, row] >= cut)
        for row in range(rows):
            codes[item, row] |= -np.int8(gaps[item, row])
