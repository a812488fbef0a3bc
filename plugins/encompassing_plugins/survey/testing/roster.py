"""What a sample's rows have apart from their answers, which replicates keep."""

from typing import Self

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.execution.compiled import kernel
from encompassing.execution.seeds import stream


@attrs.frozen(eq=False)
class Roster:
    """The rows of one group's sample."""

    #: Which answers are missing: (items, rows).
    gaps: Array
    #: How many respondents each row stands for, if not one.
    frequencies: Array | None = None
    #: The sampling weight of each of those respondents, if they differ.
    weights: Array | None = None
    clusters: Array | None = None

    @property
    def rows(self) -> int:
        return int(self.gaps.shape[1])

    @property
    def n(self) -> int:
        return self.rows if self.frequencies is None else int(self.frequencies.sum())

    @property
    def counts(self) -> Array:
        return np.ones(self.rows, np.int64) if self.frequencies is None else self.frequencies

    def resized(self, factor: float) -> Self:
        """One row for each of about `factor` times the respondents. Clusters are dropped whole."""
        if factor == 1 and self.frequencies is None:
            return self
        rng = stream(0)
        if factor >= 1:
            counts = (factor * self.counts + rng.random(self.rows)).astype(np.int64)
        elif self.clusters is None:
            counts = rng.binomial(self.counts, factor)
        else:
            counts = self.counts * (rng.random(self.clusters.max() + 1) < factor)[self.clusters]
        rows = np.repeat(np.arange(self.rows), counts)
        return attrs.evolve(
            self,
            gaps=self.gaps[:, rows],
            frequencies=None,
            weights=None if self.weights is None else self.weights[rows],
            clusters=None if self.clusters is None else renumbered(self.clusters[rows]),
        )

    def cut(self, latent: Array, counts: list[Array]) -> Array:
        """Code latent values, (samples, items, rows), in the proportions of each item's `counts`.

        Each item is cut at its order statistics. Margins that varied would lose rare categories,
        and that bias adds up over many pairs. It overwrites `latent`.
        """
        codes = np.empty(latent.shape, np.int8)
        for item, (gaps, own) in enumerate(zip(self.gaps, counts, strict=True)):
            values = np.ascontiguousarray(latent[:, item], np.float32)
            values[:, gaps] = np.inf
            # The least value of each category but the first. Past the last answer there is none.
            ranks = _ranks(own, self.rows - int(gaps.sum()))
            cuts = np.ascontiguousarray(np.sort(values, axis=1)[:, ranks[ranks < self.rows]])
            codes[:, item] = _code(values, cuts, gaps)
        return codes


def renumbered(labels: Array) -> Array:
    return np.unique(labels, return_inverse=True)[1]


def _ranks(counts: Array, answers: int) -> Array:
    """Where the categories part among so many answers. One that was used keeps an answer."""
    scaled = np.where(counts > 0, (counts * answers / max(counts.sum(), 1e-300)).clip(min=1), 0)
    return np.rint(np.cumsum(scaled[:-1]) * answers / max(scaled.sum(), 1)).astype(np.intp)


@kernel
def _code(values: Array, cuts: Array, gaps: Array) -> Array:
    codes = np.zeros(values.shape, np.int8)
    for sample in range(len(values)):
        for k in range(cuts.shape[1]):
            cut = cuts[sample, k]
            for row in range(len(gaps)):
                codes[sample, row] += np.int8(values[sample, row] >= cut)
        for row in range(len(gaps)):
            codes[sample, row] = -1 if gaps[row] else codes[sample, row]
    return codes
