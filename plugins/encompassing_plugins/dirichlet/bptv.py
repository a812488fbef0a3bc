"""The sampling expectations: the two strategies of paper 1 for a pseudo-true value."""

from typing import ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array, Psi, Rng, Samples
from encompassing.components.alternative import AlternativeModel
from encompassing.components.base import overrides
from encompassing.components.bptv import BPTV
from encompassing.errors import CompositionError
from encompassing.experiments.experiment import Experiment
from encompassing.laws.atoms import regrouped
from encompassing.laws.law import Law
from encompassing.procedure.evaluation import BLOCK_NUMBERS


@attrs.frozen
class ManifestExpectation(BPTV):
    """The alternative's posterior, averaged over samples of X under the null.

    This is (25) of paper 1 and (66) of paper 2.
    """

    centred_on_null: ClassVar[bool] = True

    def given(self, params: Array, experiment: Experiment, alternative: AlternativeModel) -> Law:
        return _VirtualPosterior(params, experiment, alternative)

    def exact(self, samples: Samples, experiment: Experiment, alternative: AlternativeModel) -> Law:
        posteriors = alternative.posterior(experiment.outcomes(), experiment)
        return posteriors.mixed(experiment.log_predictive(samples))


@attrs.frozen
class LatentExpectation(BPTV):
    """The alternative's posterior given ξ, averaged over samples of ξ under the null.

    This is (6) and (24) of paper 1. Each draw simulates all n latent values.
    """

    centred_on_null: ClassVar[bool] = True

    def given(self, params: Array, experiment: Experiment, alternative: AlternativeModel) -> Law:
        if alternative.manifest_suffices and not overrides(experiment, Experiment, "manifest"):
            # The two strategies give the same law, so ξ itself is not needed.
            return _VirtualPosterior(params, experiment, alternative)
        return _VirtualLatentPosterior(params, experiment, alternative)

    def exact(self, samples: Samples, experiment: Experiment, alternative: AlternativeModel) -> Law:
        if outcomes := experiment.latent_outcomes(samples):
            posteriors = alternative.latent_posterior(outcomes.latent, outcomes.params, experiment)
            return posteriors.mixed(outcomes.log_weights)
        if alternative.manifest_suffices:
            return ManifestExpectation().exact(samples, experiment, alternative)
        raise CompositionError(
            f"Exact() cannot honour LatentExpectation(): {alternative!r} learns more from ξ than "
            "from X, and the samples of ξ are too many to list. Use evaluation=Simulation()."
        )


@attrs.frozen(eq=False)
class _VirtualPosterior(Law):
    params: Array
    experiment: Experiment
    alternative: AlternativeModel

    def draw(self, size: int, rng: Rng) -> Psi:
        return regrouped(self._draw_each(np.repeat(self.params, size, axis=0), rng), size)

    def _draw_each(self, params: Array, rng: Rng) -> list[Psi]:
        virtual = self.experiment.simulate(params, rng)
        return [self.alternative.posterior(virtual, self.experiment).draw(1, rng)]


class _VirtualLatentPosterior(_VirtualPosterior):
    def _draw_each(self, params: Array, rng: Rng) -> list[Psi]:
        # A sample of ξ can be far larger than the counts by which the caller sized the batch.
        step = max(BLOCK_NUMBERS // self.experiment.n, 1)
        draws = []
        for rows in np.split(params, range(step, len(params), step)):
            latent = self.experiment.simulate_latent(rows, rng)
            law = self.alternative.latent_posterior(latent, rows, self.experiment)
            draws.append(law.draw(1, rng))
        return draws
