"""Where a questionnaire's replicates come from."""

from collections.abc import Iterable
from typing import Any, ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.experiments.experiment import Experiment
from encompassing.experiments.health import pooled
from encompassing.procedure.calibrations import Calibration, Replicates
from encompassing_plugins.survey.testing.cohort import Cohort
from encompassing_plugins.survey.testing.experiment import require_survey


@attrs.frozen
class FittedOrPosterior(Calibration):
    """The fitted null in each group where that is safe, and its posterior where it is not."""

    source: ClassVar[str] = "the null model fitted to your data, or its posterior where sparse"

    def review(self, test: Any, experiment: Experiment) -> Iterable[str]:
        for cohort in require_survey(self, experiment).cohorts:
            # Before the work is shared out, so that each chain runs once.
            if cohort.needs_posterior:
                _ = cohort.draws
        return ()

    def samples(self, experiment: Experiment, block: range, rng: Rng) -> Replicates:
        cohorts = require_survey(self, experiment).cohorts
        params = np.concatenate([_thetas(cohort, block) for cohort in cohorts], axis=1)
        chains = (c.draws.health for c in cohorts if c.needs_posterior and not block.start)
        return Replicates(experiment.replicate(params, rng), pooled(chains))


def _thetas(cohort: Cohort, block: range) -> Array:
    if cohort.needs_posterior:
        return cohort.draws.theta.take(block, axis=0, mode="wrap")
    return np.broadcast_to(cohort.theta, (len(block), len(cohort.theta)))
