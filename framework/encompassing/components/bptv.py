"""The bridge from the null's parameter to the alternative's."""

from abc import abstractmethod
from typing import ClassVar

from encompassing.arrays import Array
from encompassing.components.alternative import AlternativeModel
from encompassing.components.base import Component
from encompassing.experiment import Experiment
from encompassing.law import Law


class BPTV(Component):
    """A Bayesian pseudo-true value: the law of ψ_X given θ and α."""

    #: Whether the law closes in on the null's own law of X as n grows.
    centred_on_null: ClassVar[bool] = False

    @abstractmethod
    def given(self, params: Array, experiment: Experiment, alternative: AlternativeModel) -> Law:
        """The law of ψ_X for each row of `params`."""
