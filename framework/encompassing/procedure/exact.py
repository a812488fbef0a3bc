"""The test with no Monte Carlo error, where the possible samples can be listed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

from encompassing.arrays import Rng, Samples
from encompassing.components.base import lacking, overrides
from encompassing.components.bptv import BPTV
from encompassing.components.divergence import Divergence
from encompassing.components.functional import Functional
from encompassing.errors import CompositionError
from encompassing.experiments.experiment import Experiment
from encompassing.procedure.calibrations import Calibration, PriorPredictive, Replicates
from encompassing.procedure.evaluation import Evaluation, Statistics
from encompassing.procedure.simulation import Simulation

if TYPE_CHECKING:
    from encompassing.runner import EncompassingTest


@attrs.frozen
class Exact(Evaluation):
    """Integrate the divergence between the two posteriors, without drawing from either."""

    needs: ClassVar = ("outcomes", "log_predictive")

    def review(self, test: EncompassingTest, experiment: Experiment) -> Iterable[str]:
        kinds = (test.bptv, BPTV), (test.functional, Functional), (test.divergence, Divergence)
        for part, kind in kinds:
            if not overrides(part, kind, "exact"):
                raise lacking(part, "exact", "Exact() needs", "use evaluation=Simulation()")
        experiment.outcomes()
        return ()

    def numbers_per_sample(self, experiment: Experiment) -> int:
        return len(experiment.outcomes())

    def statistics(
        self, test: EncompassingTest, experiment: Experiment, samples: Samples, rng: Rng
    ) -> Statistics:
        distinct, places = np.unique(samples, axis=0, return_inverse=True)
        m0 = test.bptv.exact(distinct, experiment, test.alternative)
        m1 = test.alternative.posterior(distinct, experiment)
        values = test.divergence.exact(*(test.functional.exact(m, experiment) for m in (m0, m1)))
        return Statistics(values[places.reshape(-1, 1)])


@attrs.frozen
class Enumerated(Calibration):
    """Every possible sample, with its prior predictive probability. It needs no resamples."""

    source: ClassVar[str] = PriorPredictive.source
    needs: ClassVar = Exact.needs

    def review(self, test: EncompassingTest, experiment: Experiment) -> Iterable[str]:
        if isinstance(test.evaluation, Simulation):
            raise CompositionError(
                f"Enumerated() visits each sample once, so the noise of {test.evaluation!r} would "
                "go into the p-value unreported. Use calibration=PriorPredictive(), or "
                "evaluation=Exact()."
            )
        return ()

    def size(self, experiment: Experiment, n_resamples: int) -> int:
        return len(experiment.outcomes())

    def samples(self, experiment: Experiment, block: range, rng: Rng) -> Replicates:
        weights = np.exp(experiment.log_predictive()[0, block])
        return Replicates(experiment.outcomes()[block], weights=weights)
