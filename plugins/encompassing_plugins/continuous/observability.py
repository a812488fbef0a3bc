"""The map that hides nothing."""

from typing import Any, cast

import attrs

from encompassing.arrays import Array
from encompassing.components.null import NullModel
from encompassing.components.observability import ObservabilityMap
from encompassing.components.stand_ins import is_written_for
from encompassing.errors import DataError
from encompassing.execution.seeds import stream
from encompassing.experiments.experiment import Experiment
from encompassing.validation import instance_of
from encompassing_plugins.continuous.experiment import NormalExperiment
from encompassing_plugins.continuous.null import NormalLocationScale
from encompassing_plugins.continuous.rounded import Rounded
from encompassing_plugins.regression.intervals.columns import numeric_column
from encompassing_plugins.regression.intervals.grid import Grid, find_grid


@attrs.frozen
class TotalObservability(ObservabilityMap):
    """X = ξ: section 2 of paper 1. The data are one column of numbers.

    Ties on a grid are taken for rounding, unless `detect_rounding` is false.
    """

    detect_rounding: bool = attrs.field(default=True, validator=instance_of(bool))

    def observe(self, latent: Array) -> Array:
        return latent

    def reveals(self, outcomes: Array) -> tuple[Array, Array]:
        return outcomes, outcomes

    def experiment(self, null: NullModel, data: Any) -> Experiment:
        if own := null.experiment(self, data):
            return own
        if not is_written_for(self, TotalObservability, "observe"):
            return super().experiment(null, data)
        if is_written_for(null, NormalLocationScale, "sample", "cdf"):
            normal = cast(NormalLocationScale, null)
            return NormalExperiment.of(normal, self, data, self.detect_rounding)
        # An improper prior refuses here in its own words, which do not blame the map.
        null.prior(1, stream(0))
        # A subclass that chooses its own cells has said how ties count.
        grid = _grid_of(data) if self.detect_rounding and not hasattr(self, "reduce") else None
        if grid is None:
            return super().experiment(null, data)
        return Rounded(self, grid).experiment(null, data)


def _grid_of(data: Any) -> Grid | None:
    """Only one column of numbers has a grid. The simulated route judges any other data."""
    try:
        values = numeric_column(data, "x")
    except DataError:
        return None
    return find_grid(values) if values.size else None
