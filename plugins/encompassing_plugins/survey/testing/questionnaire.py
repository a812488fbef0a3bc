"""Many ordinal answers, made by cutting a latent vector at unknown thresholds."""

from collections.abc import Sequence
from typing import Any

import attrs

from encompassing.arrays import Array
from encompassing.components.null import NullModel
from encompassing.components.observability import ObservabilityMap
from encompassing.components.stand_ins import stands_in_for
from encompassing.errors import CompositionError
from encompassing_plugins.data.survey import Survey
from encompassing_plugins.ordinal.testing.discretization import categories
from encompassing_plugins.survey.estimation.pairs import pairs_by_group
from encompassing_plugins.survey.model.null import QuestionnaireNull
from encompassing_plugins.survey.testing.cohort import Cohort
from encompassing_plugins.survey.testing.experiment import THRESHOLDS, SurveyExperiment


@attrs.frozen
class Questionnaire(ObservabilityMap):
    """Observe each latent variable's category, or no answer."""

    def observe(self, latent: Array, alpha: Sequence[Array]) -> Array:
        """Category numbers from 0. `alpha` holds the increasing thresholds of each item."""
        return categories(latent, alpha)

    @stands_in_for("observe")
    def cohorts(self, null: QuestionnaireNull, survey: Survey) -> tuple[Cohort, ...]:
        """Each group, with the way in which g is fitted to it and applied in its replicates."""
        return tuple(Cohort(pairs, null) for pairs in pairs_by_group(survey, null.copula))

    @stands_in_for("observe")
    def describe(self) -> str:
        """g in words, to follow the null's label."""
        return THRESHOLDS

    def experiment(self, null: NullModel, data: Any) -> SurveyExperiment:
        survey = Survey.of(data)
        if not isinstance(null, QuestionnaireNull) or null.dimensions != len(survey.items):
            raise CompositionError(
                f"{type(self).__name__} cannot work with {null!r}. These data need a "
                f"QuestionnaireNull, such as MultivariateGaussian({len(survey.items)})."
            )
        return SurveyExperiment(null, self, survey, self.cohorts(null, survey))
