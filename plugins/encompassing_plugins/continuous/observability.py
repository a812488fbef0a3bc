"""The map that hides nothing."""

from typing import Any

import attrs

from encompassing.arrays import Array
from encompassing.components.null import NullModel
from encompassing.components.observability import ObservabilityMap
from encompassing.execution.seeds import stream
from encompassing.experiments.experiment import Experiment
from encompassing.validation import instance_of
from encompassing_plugins.continuous.experiment import NormalExperiment
from encompassing_plugins.continuous.null import NormalLocationScale


@attrs.frozen
class TotalObservability(ObservabilityMap):
    """X = ξ: section 2 of paper 1. The data are one column of numbers.

    Under a normal null, ties on an even grid are taken for rounding unless `detect_rounding` is
    false. Any other null takes the route that every map has.
    """

    detect_rounding: bool = attrs.field(default=True, validator=instance_of(bool))

    def observe(self, latent: Array) -> Array:
        return latent

    def experiment(self, null: NullModel, data: Any) -> Experiment:
        if isinstance(null, NormalLocationScale):
            return NormalExperiment.of(null, self, data, self.detect_rounding)
        # An improper prior refuses here in its own words, which do not blame the map.
        null.prior(1, stream(0))
        return super().experiment(null, data)
