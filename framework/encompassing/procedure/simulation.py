"""Both posteriors by simulation, as in the papers."""

from __future__ import annotations

from typing import TYPE_CHECKING

import attrs
import numpy as np

from encompassing.arrays import Array, Rng, Samples
from encompassing.errors import CompositionError
from encompassing.experiments.experiment import Experiment
from encompassing.experiments.health import SamplerHealth
from encompassing.procedure.evaluation import (
    BLOCK_NUMBERS,
    Evaluation,
    Statistics,
    apply_functional,
)
from encompassing.validation import is_whole, satisfies

if TYPE_CHECKING:
    from encompassing.runner import EncompassingTest

_enough_draws = satisfies(lambda draws: is_whole(draws, 4), "a whole number from 4")


@attrs.frozen(eq=False)
class Posteriors:
    """Draws of λ under the extended null and the alternative: (replicates, draws, outputs)."""

    m0: Array
    m1: Array
    health: SamplerHealth | None


@attrs.frozen
class Simulation(Evaluation):
    """Draw λ from both posteriors, and estimate the divergence from the draws."""

    null_draws: int = attrs.field(default=400, validator=_enough_draws)
    alternative_draws: int = attrs.field(default=1000, validator=_enough_draws)

    def numbers_per_sample(self, experiment: Experiment) -> int:
        return experiment.footprint * (self.null_draws + self.alternative_draws)

    def posteriors(
        self, test: EncompassingTest, experiment: Experiment, samples: Samples, rng: Rng
    ) -> Posteriors:
        """Draw λ under M0 and M1 for each sample."""
        # Large samples go a few draws at a time, so that memory stays bounded.
        step = max(BLOCK_NUMBERS // (len(samples) * experiment.footprint), 1)
        posterior = experiment.posterior(samples, self.null_draws, rng)
        m0 = []
        for start in range(0, self.null_draws, step):
            params = posterior.params[:, start : start + step]
            law = test.bptv.given(params.reshape(-1, params.shape[2]), experiment, test.alternative)
            values = apply_functional(test, experiment, law.draw(1, rng))
            m0.append(values.reshape(*params.shape[:2], -1))
        law = test.alternative.posterior(samples, experiment)
        m1 = [
            apply_functional(test, experiment, law.draw(min(step, left), rng))
            for left in range(self.alternative_draws, 0, -step)
        ]
        return Posteriors(np.concatenate(m0, axis=1), np.concatenate(m1, axis=1), posterior.health)

    def statistics(
        self, test: EncompassingTest, experiment: Experiment, samples: Samples, rng: Rng
    ) -> Statistics:
        draws = self.posteriors(test, experiment, samples, rng)
        values = np.asarray(test.divergence(draws.m0, draws.m1), dtype=float)
        if values.ndim not in (1, 2) or len(values) != len(samples):
            raise CompositionError(
                f"{test.divergence!r} returned shape {values.shape} for {len(samples)} replicates. "
                "A divergence returns (replicates,) or (replicates, outputs)."
            )
        return Statistics(values.reshape(len(samples), -1), draws.health)
