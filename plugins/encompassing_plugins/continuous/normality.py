"""The test of normality, ready made."""

from typing import Any

from encompassing.components.functional import Functional
from encompassing.components.null import NullModel
from encompassing.components.observability import ObservabilityMap
from encompassing.execution.seeds import RngLike
from encompassing.procedure.large_sample import LargeSample
from encompassing.results.result import EncompassingResult
from encompassing.runner import EncompassingTest
from encompassing_plugins.continuous.functionals import DistanceToNormal
from encompassing_plugins.continuous.null import NormalLocationScale
from encompassing_plugins.continuous.observability import TotalObservability
from encompassing_plugins.dirichlet.bptv import ManifestExpectation
from encompassing_plugins.dirichlet.process import DirichletProcess
from encompassing_plugins.divergences.shift import Shift


def misfit_test(
    null: NullModel, observability: ObservabilityMap, misfit: Functional
) -> EncompassingTest:
    """The large-sample shift of a `misfit`, against a Dirichlet process of weight 1."""
    return EncompassingTest(
        null=null,
        alternative=DirichletProcess(),
        observability=observability,
        bptv=ManifestExpectation(),
        functional=misfit,
        divergence=Shift(),
        evaluation=LargeSample(),
    )


def normality_test(
    x: Any, *, n_resamples: int = 999, rng: RngLike = None, n_jobs: int = -1
) -> EncompassingResult:
    """Test whether the numbers `x` come from a normal distribution, rounded or not.

    The result does not depend on the units of `x`. Pass its `seed` as `rng` to repeat a run.
    """
    test = misfit_test(NormalLocationScale(), TotalObservability(), DistanceToNormal())
    return test.run(x, n_resamples=n_resamples, rng=rng, n_jobs=n_jobs)
