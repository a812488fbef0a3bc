"""The degenerate pseudo-true value."""

from collections.abc import Iterable
from typing import ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array, Psi, Rng, Samples
from encompassing.components.alternative import AlternativeModel
from encompassing.components.bptv import BPTV
from encompassing.components.stand_ins import stands_in_for
from encompassing.errors import CompositionError, UntestableError
from encompassing.experiments.experiment import Experiment, FiniteExperiment
from encompassing.laws.law import Law
from encompassing.laws.univariate import common_grid
from encompassing.runner import EncompassingTest

_PRIOR_DRAWS = 10_000
#: Sampling error alone seldom parts the distribution functions of that many draws by this much.
_SAMPLING_GAP = 0.04


@attrs.frozen
class Degenerate(BPTV):
    """ψ_X is the null's own law of X, so M0 is the null's posterior: (40) and (41) of paper 1."""

    centred_on_null: ClassVar[bool] = True
    within_null: ClassVar[bool] = True
    needs: ClassVar = stands_in_for("given")(("law",))

    @stands_in_for("given")
    def review(self, test: EncompassingTest, experiment: Experiment) -> Iterable[str]:
        if not isinstance(experiment, FiniteExperiment) or experiment.shape != (2,):
            return ()
        if _priors_agree(experiment, test.alternative):
            raise UntestableError(
                "both models give P(X = 1) the same prior, so with Degenerate() their posteriors "
                "are equal for every sample and the test breaks down. Change one prior, or use "
                "ManifestExpectation()."
            )
        return (
            "With Degenerate() the two posteriors differ only through their priors, so the "
            "statistic fades as the sample grows, whatever the data.",
        )

    def given(self, params: Array, experiment: Experiment, alternative: AlternativeModel) -> Law:
        return _NullLaw(params, experiment)

    def exact(self, samples: Samples, experiment: Experiment, alternative: AlternativeModel) -> Law:
        return experiment.posterior_law(samples)


@attrs.frozen(eq=False)
class _NullLaw(Law):
    params: Array
    experiment: Experiment

    def draw(self, size: int, rng: Rng) -> Psi:
        return self.experiment.law(self.params[:, None].repeat(size, axis=1))


def _priors_agree(experiment: FiniteExperiment, alternative: AlternativeModel) -> bool:
    """The condition of (43): exactly if both priors allow it, or else as far as draws can tell."""
    nothing = np.zeros_like(experiment.observed)
    prior = alternative.posterior(nothing, experiment)
    try:
        m0, m1 = experiment.posterior_law(nothing).univariate(), prior.univariate()
        grid = common_grid(m0, m1)
    except CompositionError:
        rng = np.random.default_rng(0)
        ours = experiment.law(experiment.prior(_PRIOR_DRAWS, rng))[:, 1]
        theirs = prior.draw(_PRIOR_DRAWS, rng)[0, :, 1]
        cuts = np.concatenate([ours, theirs])
        gaps = np.sort(ours).searchsorted(cuts) - np.sort(theirs).searchsorted(cuts)
        return bool(np.abs(gaps).max() < _SAMPLING_GAP * _PRIOR_DRAWS)
    return bool(grid.absolute_integral(m0.density(grid) - m1.density(grid))[0] < 1e-9)
