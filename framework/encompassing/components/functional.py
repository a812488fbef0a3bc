"""The feature of ψ_X on which the two posteriors are compared."""

from abc import abstractmethod
from typing import ClassVar

from encompassing.arrays import Array, Psi
from encompassing.components.base import Component
from encompassing.experiment import Experiment


class Functional(Component):
    """A finite-dimensional summary λ(ψ_X)."""

    #: Whether λ is least on the null's family and grows with the distance from it.
    measures_misfit: ClassVar[bool] = False

    @abstractmethod
    def __call__(self, psi: Psi, experiment: Experiment) -> Array:
        """λ of each draw: (replicates, draws), or (replicates, draws, outputs)."""
