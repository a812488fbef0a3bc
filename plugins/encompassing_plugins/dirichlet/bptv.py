"""Bayesian pseudo-true values."""

from typing import ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array, Psi, Rng
from encompassing.components.alternative import AlternativeModel
from encompassing.components.bptv import BPTV
from encompassing.experiment import Experiment
from encompassing.law import Law


@attrs.frozen
class ManifestExpectation(BPTV):
    """The alternative's posterior, averaged over samples of X under the null.

    This is (25) of paper 1 and (66) of paper 2.
    """

    centred_on_null: ClassVar[bool] = True

    def given(self, params: Array, experiment: Experiment, alternative: AlternativeModel) -> Law:
        return _VirtualPosterior(params, experiment, alternative)


@attrs.frozen(eq=False)
class _VirtualPosterior(Law):
    params: Array
    experiment: Experiment
    alternative: AlternativeModel

    def draw(self, size: int, rng: Rng) -> Psi:
        virtual = self.experiment.simulate(np.repeat(self.params, size, axis=0), rng)
        psi = self.alternative.posterior(virtual, self.experiment).draw(1, rng)
        return psi if size == 1 else psi.reshape(len(self.params), size, *psi.shape[2:])
