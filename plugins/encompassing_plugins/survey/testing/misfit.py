"""The misfit of every pair of items, and of every binary item's triples."""

from typing import ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.components.functional import Functional
from encompassing.errors import CompositionError
from encompassing.experiments.experiment import Experiment
from encompassing.laws.atoms import Atoms
from encompassing.validation import instance_of
from encompassing_plugins.ordinal.testing.smooth_misfit import CombinedMisfit
from encompassing_plugins.survey.estimation.counting import Answers
from encompassing_plugins.survey.estimation.pairs import fit_counts
from encompassing_plugins.survey.testing.questionnaire import SurveyExperiment


def require_survey(owner: object, experiment: Experiment) -> SurveyExperiment:
    if not isinstance(experiment, SurveyExperiment):
        raise CompositionError(
            f"{type(owner).__name__} needs the map Questionnaire(), not "
            f"{experiment.observability!r}."
        )
    return experiment


@attrs.frozen
class QuestionnaireMisfit(Functional):
    """λ of an empirical distribution of answers, over all groups.

    The outputs are n times the smooth misfit of each tested pair, then G² of each, then the
    triple score of each binary item.
    """

    measures_misfit: ClassVar[bool] = True

    pair: CombinedMisfit = attrs.field(
        default=CombinedMisfit(), validator=instance_of(CombinedMisfit)
    )

    def __call__(self, psi: Atoms, experiment: Experiment) -> Array:
        survey = require_survey(self, experiment)
        of_pairs, of_triples = [], []
        for cohort, codes in survey.by_cohort(psi.points[:, 0]):
            answers = Answers(codes, cohort.pairs.answers.sizes)
            misfits = np.empty((2, len(codes), len(cohort.tested)))
            for at, counts in answers.tables(
                *(side[cohort.tested] for side in cohort.pairs.indices)
            ):
                fit, n = fit_counts(cohort.pairs.copula, counts)
                misfits[:, :, at] = (self.pair.of(fit).T * n).reshape(2, len(codes), -1)
            of_pairs.append(misfits)
            of_triples.append(cohort.triples.scores(answers))
        return np.concatenate([*np.concatenate(of_pairs, axis=2), *of_triples], axis=1)[:, None]
