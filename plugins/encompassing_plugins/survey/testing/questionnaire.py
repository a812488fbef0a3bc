"""Many ordinal answers, some missing, as one experiment."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.null import NullModel
from encompassing.components.observability import ObservabilityMap
from encompassing.errors import CompositionError, UntestableError
from encompassing.experiments.experiment import Experiment, Posterior
from encompassing.limits import MAX_RESPONDENTS, require_at_most
from encompassing_plugins.data.survey import Survey
from encompassing_plugins.ordinal.testing.discretization import categories
from encompassing_plugins.survey.estimation.pairs import pairs_by_group
from encompassing_plugins.survey.model.gaussian import MultivariateGaussian
from encompassing_plugins.survey.testing.cohort import Cohort


@attrs.frozen
class Questionnaire(ObservabilityMap):
    """Observe each latent variable's category, or no answer, independently of the variables."""

    def observe(self, latent: Array, alpha: Sequence[Array]) -> Array:
        """Category numbers from 0. `alpha` holds the increasing thresholds of each item."""
        return categories(latent, alpha)

    def experiment(self, null: NullModel, data: Any) -> "SurveyExperiment":
        survey = Survey.of(data)
        if not isinstance(null, MultivariateGaussian) or null.dimensions != len(survey.items):
            raise CompositionError(
                f"Questionnaire cannot work with {null!r}. "
                f"These data need MultivariateGaussian({len(survey.items)})."
            )
        cohorts = tuple(map(Cohort, pairs_by_group(survey, null.copula)))
        return SurveyExperiment(null, self, cohorts, sum(cohort.n for cohort in cohorts))


@attrs.frozen(eq=False, slots=False)
class SurveyExperiment(Experiment):
    """A sample is (respondents, items) codes, group after group. Each group has its own θ."""

    null: MultivariateGaussian
    observability: Questionnaire
    cohorts: tuple[Cohort, ...]
    n: int

    @cached_property
    def observed(self) -> Array:
        return np.concatenate([cohort.codes for cohort in self.cohorts], axis=1).T[None]

    @property
    def footprint(self) -> int:
        # A root, and a few numbers a pair, for each group.
        return self.null.dimensions * (self.n + 4 * self.null.dimensions * len(self.cohorts))

    @property
    def working_memory(self) -> int:
        items = self.null.dimensions
        return 7 * self.n * items + 60 * self.n + 150 * items**2 * len(self.cohorts)

    def describe(self) -> str:
        where = " in each group" if self.cohorts[0].pairs.group is not None else ""
        return f"that the {self.null.dimensions} items are jointly normal, cut at thresholds{where}"

    def review(self, test: Any, experiment: Any) -> tuple[str, ...]:
        if (why := self.obstacle()) is not None:
            raise UntestableError(why)
        require_at_most(self.n, MAX_RESPONDENTS, "respondents", "Test a random sample of them.")
        return ()

    def obstacle(self) -> str | None:
        """Why nothing can be tested, if that is so."""
        if self.cohorts[0].pairs.is_weighted:
            return (
                "the test assumes multinomial sampling, which sampling weights break. The "
                "correlations are weighted. For a test, run without the weights."
            )
        if any(cohort.tests_anything for cohort in self.cohorts):
            return None
        reasons = dict.fromkeys(why for cohort in self.cohorts for why in cohort.reasons())
        return f"no pair or triple of items can be tested ({'; '.join(list(reasons)[:3])})."

    def by_cohort(self, samples: Array) -> Iterator[tuple[Cohort, Array]]:
        """Each cohort, with a view of its part of the samples: (samples, items, respondents)."""
        ends = np.cumsum([cohort.codes.shape[1] for cohort in self.cohorts])
        parts = np.split(samples.transpose(0, 2, 1), ends[:-1], axis=2)
        return zip(self.cohorts, parts, strict=True)

    def estimate(self) -> Array:
        return np.concatenate([cohort.root.ravel() for cohort in self.cohorts])

    def prior(self, size: int, rng: Rng) -> Array:
        return np.concatenate([self.null.prior(size, rng) for _ in self.cohorts], axis=1)

    def posterior(self, samples: Array, draws: int, rng: Rng) -> Posterior:
        raise CompositionError(
            "A questionnaire has no posterior draws: its test needs LargeSample() and "
            "FittedNull(). For one pair's posteriors, give its table to polychoric_test."
        )

    def simulate(self, params: Array, rng: Rng) -> Array:
        samples = np.empty((len(params), self.null.dimensions, self.n), np.int8).transpose(0, 2, 1)
        roots = np.split(params, len(self.cohorts), axis=1)
        for (cohort, codes), root in zip(self.by_cohort(samples), roots, strict=True):
            cohort.cut(self.null.sample(root, codes.shape[2], rng).transpose(0, 2, 1), codes)
        return samples
