"""The feature of ψ_X on which the two posteriors are compared."""

from abc import abstractmethod
from typing import Any, ClassVar

from encompassing.arrays import Array, Psi
from encompassing.components.base import Component, lacking
from encompassing.components.stand_ins import follows_from
from encompassing.experiments.experiment import Experiment
from encompassing.laws.law import Law
from encompassing.laws.univariate import UnivariateLaw


class Functional(Component):
    """A finite-dimensional summary λ(ψ_X)."""

    #: Whether λ is least on the null's family and grows with the distance from it.
    measures_misfit: ClassVar[bool] = follows_from("__call__")(False)

    @abstractmethod
    def __call__(self, psi: Psi, experiment: Experiment) -> Array:
        """λ of each draw: (replicates, draws), or (replicates, draws, outputs)."""

    def labels(self, experiment: Experiment) -> Any:
        """What each output is, for a combination that tells them apart."""
        return None

    @follows_from("__call__")
    def exact(self, law: Law, experiment: Experiment) -> UnivariateLaw:
        """The law of λ, from the law of ψ_X."""
        raise lacking(self, "exact", "the exact evaluation needs")
