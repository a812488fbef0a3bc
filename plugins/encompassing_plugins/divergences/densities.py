"""What the divergences that compare densities share."""

from collections.abc import Iterable

import numpy as np

from encompassing.components.divergence import Divergence
from encompassing.errors import CompositionError
from encompassing.experiments.experiment import Experiment
from encompassing.procedure.simulation import Simulation
from encompassing.runner import EncompassingTest


class DensityDivergence(Divergence):
    """A divergence that sees a point mass as equally far from every law with a density."""

    def review(self, test: EncompassingTest, experiment: Experiment) -> Iterable[str]:
        if _has_point_mass(test, experiment):
            raise CompositionError(
                f"{self!r} compares densities, but with {test.bptv!r} a posterior of "
                f"{test.functional!r} is a point mass. Use Wasserstein() or Shift()."
            )
        return ()


def _has_point_mass(test: EncompassingTest, experiment: Experiment) -> bool:
    """Judged once, on the data, so that one odd replicate cannot stop a run."""
    if test.bptv.within_null and test.functional.measures_misfit:
        return True
    if not isinstance(test.evaluation, Simulation):
        return False
    rng = np.random.default_rng(0)
    draws = test.evaluation.posteriors(test, experiment, experiment.observed, rng)
    return any((each == each[:, :1]).all() for each in (draws.m0, draws.m1))
