"""How the latent variable becomes the data."""

from abc import abstractmethod
from typing import Any

from encompassing.arrays import Array
from encompassing.components.base import Component, lacking
from encompassing.components.null import NullModel
from encompassing.experiment import Experiment


class ObservabilityMap(Component):
    """The observability process X = g(ξ), or g(ξ, α) with an unknown α."""

    @abstractmethod
    def observe(self, latent: Array, *args: Any, **kwargs: Any) -> Array:
        """Apply g to one latent sample, (n,) or (n, dimensions). A map with α takes `alpha`."""

    def experiment(self, null: NullModel, data: Any) -> Experiment:
        """Check the data, and bind them to this map and the null."""
        raise lacking(self, "experiment", "binds it to a null and data")
