"""Rounding for a null that is known only by its samples."""

from typing import Any, cast

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.components.null import NullModel
from encompassing.components.observability import ObservabilityMap
from encompassing.experiments.experiment import Experiment
from encompassing_plugins.regression.intervals.grid import Grid


@attrs.frozen
class Rounded(ObservabilityMap):
    """What `seen_by` shows, with its first column rounded to `grid`."""

    seen_by: ObservabilityMap
    grid: Grid

    def observe(self, latent: Array) -> Array:
        return self._snapped(self.seen_by.observe(latent))

    def experiment(self, null: NullModel, data: Any) -> Experiment:
        """The simulated route's, which answers to the map that the user gave."""
        experiment = super().experiment(null, self._snapped(data))
        return cast(Experiment, attrs.evolve(cast(Any, experiment), observability=self.seen_by))

    def _snapped(self, x: Any) -> Array:
        values = np.array(x, dtype=float)
        first = values.reshape(len(values), -1)[:, 0]
        first[:] = self.grid.nearest(first)
        return values
