"""A questionnaire's groups as one experiment."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.errors import CompositionError, UntestableError
from encompassing.experiments.experiment import Experiment, Posterior
from encompassing.experiments.health import pooled
from encompassing.limits import MAX_RESPONDENTS, require_at_most
from encompassing.procedure.simulation import Simulation
from encompassing.results.result import EncompassingResult
from encompassing.results.text import listing
from encompassing_plugins.data.survey import NO_ANSWER, Survey
from encompassing_plugins.survey.model.null import QuestionnaireNull
from encompassing_plugins.survey.result import SurveyResult
from encompassing_plugins.survey.testing.caveats import caveats
from encompassing_plugins.survey.testing.cohort import Cohort
from encompassing_plugins.survey.testing.findings import Findings
from encompassing_plugins.survey.testing.roster import Roster

if TYPE_CHECKING:
    from encompassing_plugins.survey.testing.questionnaire import Questionnaire

#: The plain map, in words.
THRESHOLDS = "cut at thresholds"


def require_survey(owner: object, experiment: Experiment) -> SurveyExperiment:
    if not isinstance(experiment, SurveyExperiment):
        raise CompositionError(
            f"{type(owner).__name__} needs the map Questionnaire(), not "
            f"{experiment.observability!r}."
        )
    return experiment


@attrs.frozen(eq=False, slots=False)
class SurveyExperiment(Experiment):
    """A sample is (rows, items) codes, group after group. Each group has its own θ.

    The replicates of a large sample have fewer rows than it has.
    """

    suited: ClassVar = {
        "functional": ("QuestionnaireMisfit",),
        "evaluation": ("LargeSample", "Simulation"),
        "calibration": ("FittedOrPosterior", "FittedNull", "PosteriorPredictive"),
        "combination": ("StepDown", "Largest"),
    }

    null: QuestionnaireNull
    observability: Questionnaire
    survey: Survey
    cohorts: tuple[Cohort, ...]
    n: int = attrs.field(
        init=False,
        default=attrs.Factory(lambda self: sum(c.n for c in self.cohorts), takes_self=True),
    )

    @cached_property
    def observed(self) -> Array:
        completions = max(len(cohort.codes) for cohort in self.cohorts)
        parts = [np.broadcast_to(c.codes, (completions, *c.codes.shape[1:])) for c in self.cohorts]
        reduced = any(c.replicate_roster is not c.roster for c in self.cohorts)
        if reduced and sum(part.shape[2] for part in parts) == self._replicate_rows:
            # The sample is told from its replicates by its number of rows.
            parts.append(np.full((completions, self.null.dimensions, 1), np.int8(NO_ANSWER)))
        return np.concatenate(parts, axis=2).transpose(0, 2, 1)

    @cached_property
    def _replicate_rows(self) -> int:
        return sum(cohort.replicate_roster.rows for cohort in self.cohorts)

    @property
    def footprint(self) -> int:
        # θ, and a few numbers a pair, for each group.
        items = self.null.dimensions
        return items * (self._replicate_rows + 4 * items * len(self.cohorts))

    @property
    def working_memory(self) -> int:
        items, rows = self.null.dimensions, self._replicate_rows
        return 7 * rows * items + 60 * rows + 150 * items**2 * len(self.cohorts)

    @property
    def is_one_table(self) -> bool:
        """Whether the data are just the counts of one pair that can be tested."""
        plain = self.survey.groups is None and self.survey.design is None
        return (
            self.null.dimensions == 2
            and plain
            and self.cohorts[0].tests_anything
            and not self.cohorts[0].filled
        )

    def describe(self) -> str:
        where = " in each group" if self.survey.groups is not None else ""
        g = self.observability.describe()
        return f"that the {self.null.dimensions} items are {self.null.label}, {g}{where}"

    def review(self, test: Any, experiment: Any) -> tuple[str, ...]:
        if (why := self.obstacle()) is not None:
            raise UntestableError(why)
        if any(cohort.roster.clusters is not None for cohort in self.cohorts):
            remedy = "Test a random sample of the clusters."
            require_at_most(self.n, MAX_RESPONDENTS, "respondents in clusters", remedy)
        if isinstance(test.evaluation, Simulation) and any(
            c.replicate_share < 1 for c in self.cohorts
        ):
            raise CompositionError(
                f"Simulation() would draw thousands of posteriors of {self.n:,} respondents. At "
                "that size, use LargeSample() with Shift(), or test a sample of the respondents."
            )
        return ()

    def obstacle(self) -> str | None:
        """Why nothing can be tested, if that is so."""
        if any(cohort.tests_anything for cohort in self.cohorts):
            return None
        reasons = dict.fromkeys(why for cohort in self.cohorts for why in cohort.reasons())
        return f"no pair or triple of items can be tested ({listing(reasons, 2, '; ', 200)})."

    def result(self, result: EncompassingResult) -> EncompassingResult:
        notes = tuple(dict.fromkeys([*result.notes, *caveats(self.cohorts), *self.survey.notes]))
        if result.pvalue is not None and not isinstance(result.details, Findings):
            return attrs.evolve(result, notes=notes)
        parts = result.details or Findings.undivided(self.cohorts, None)
        g = self.observability.describe()
        return SurveyResult.extending(
            result,
            notes=notes,
            survey=self.survey,
            cohorts=self.cohorts,
            parts=parts,
            other_map="" if g == THRESHOLDS else g,
        )

    def parts(self, rows: int) -> Iterator[tuple[Cohort, Roster, slice]]:
        """Each cohort of a sample with so many rows, its roster, and where its rows are."""
        if rows not in (self._replicate_rows, self.observed.shape[1]):
            raise CompositionError(
                "A questionnaire's alternative must keep the sample's own rows, and only weigh "
                "them. Use BayesianBootstrap()."
            )
        start = 0
        for cohort in self.cohorts:
            roster = cohort.replicate_roster if rows == self._replicate_rows else cohort.roster
            yield cohort, roster, slice(start, start + roster.rows)
            start += roster.rows

    def estimate(self) -> Array:
        return np.concatenate([cohort.theta for cohort in self.cohorts])

    def prior(self, size: int, rng: Rng) -> Array:
        return np.concatenate([self.null.prior(size, rng) for _ in self.cohorts], axis=1)

    def posterior(self, samples: Array, draws: int, rng: Rng) -> Posterior:
        chains = [
            [
                cohort.posterior(sample[span].T, roster, draws, rng)
                for cohort, roster, span in self.parts(len(sample))
            ]
            for sample in samples
        ]
        params = [np.concatenate([chain.theta for chain in own], axis=1) for own in chains]
        return Posterior(np.stack(params), pooled(c.health for own in chains for c in own))

    def simulate(self, params: Array, rng: Rng) -> Array:
        thetas = np.split(params, len(self.cohorts), axis=1)
        drawn = [c.draw(theta, rng) for c, theta in zip(self.cohorts, thetas, strict=True)]
        return (drawn[0] if len(drawn) == 1 else np.concatenate(drawn, axis=2)).transpose(0, 2, 1)
