"""What a sample's rows have apart from their answers, which replicates keep."""

from typing import Self

import attrs
import numpy as np

from encompassing.arrays import Array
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


def renumbered(labels: Array) -> Array:
    return np.unique(labels, return_inverse=True)[1]
