"""The map that hides nothing."""

from typing import Any, cast

import attrs

from encompassing.arrays import Array
from encompassing.components.null import NullModel
from encompassing.components.observability import ObservabilityMap
from encompassing.components.stand_ins import is_written_for
from encompassing.errors import CompositionError
from encompassing.execution.seeds import stream
from encompassing.experiments.experiment import Experiment
from encompassing.validation import instance_of
from encompassing_plugins.continuous.experiment import NormalExperiment
from encompassing_plugins.continuous.null import NormalLocationScale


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
        if is_written_for(self, TotalObservability, "observe"):
            if is_written_for(null, NormalLocationScale, "sample", "cdf"):
                normal = cast(NormalLocationScale, null)
                return NormalExperiment.of(normal, self, data, self.detect_rounding)
            # An improper prior refuses here in its own words, which do not blame the map.
            null.prior(1, stream(0))
        require_ties_forgiven(self, null)
        return super().experiment(null, data)


def require_ties_forgiven(observability: Any, null: NullModel) -> None:
    """Cells are cut between the values that occur, so the simulated route never sees a tie."""
    if not observability.detect_rounding:
        raise CompositionError(
            f"{observability!r} cannot hold ties against {null!r}: X is counted into cells, which "
            "take them for rounding. Leave out detect_rounding=False, or use a SciPyNull."
        )
