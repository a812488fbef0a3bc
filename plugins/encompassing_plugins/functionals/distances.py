"""The functionals (61)-(63) of paper 2: how far ψ_X is from the null's closest member."""

from typing import ClassVar

import attrs

from encompassing.arrays import Array
from encompassing.components.functional import Functional
from encompassing.components.stand_ins import stands_in_for
from encompassing.experiments.experiment import Experiment, Loss


class _Distance(Functional):
    measures_misfit: ClassVar[bool] = True
    needs: ClassVar = stands_in_for("__call__")(("fit",))
    loss: ClassVar[Loss]

    def __call__(self, psi: Array, experiment: Experiment) -> Array:
        return experiment.fit(psi, self.loss).distance.reshape(psi.shape[:2])


@attrs.frozen
class Lambda0(_Distance):
    """The least Kullback-Leibler divergence from the cell probabilities to the null's."""

    loss: ClassVar[Loss] = "kl"


@attrs.frozen
class Lambda1(_Distance):
    """The least sum of absolute differences between the cell probabilities and the null's."""

    loss: ClassVar[Loss] = "l1"


@attrs.frozen
class Lambda2(_Distance):
    """The least sum of squared differences between the cell probabilities and the null's."""

    loss: ClassVar[Loss] = "l2"
