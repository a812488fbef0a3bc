"""How the respondents were sampled."""

from typing import Self

import attrs
import numpy as np
from numpy.typing import NDArray

from encompassing.arrays import Array


@attrs.frozen(eq=False)
class SamplingDesign:
    """Sampling weights, and clusters drawn within strata.

    Attributes:
        weights: Each row's positive weight, or None if they are equal.
        clusters: Each row's cluster, from 0 and distinct across strata. Where no clusters were
            given, each row of the input is its own.
        strata: The stratum of each *cluster*, from 0. It keeps the clusters that a group, or the
            dropping of rows, leaves empty: they count in a variance.
        columns: What the input calls the "weights", "strata" and "cluster" that were given.
    """

    weights: NDArray[np.float64] | None
    clusters: NDArray[np.intp]
    strata: NDArray[np.intp]
    columns: dict[str, str] = attrs.Factory(dict)

    @property
    def is_clustered(self) -> bool:
        return "cluster" in self.columns

    def taken(self, rows: Array | slice) -> Self:
        """The design of some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        return attrs.evolve(self, weights=weights, clusters=self.clusters[rows])
