"""Does latent normality hold for a questionnaire, and where does it fail?"""

from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np

from encompassing.execution.seeds import RngLike
from encompassing.procedure.calibrations import FittedNull
from encompassing.procedure.large_sample import LargeSample
from encompassing.results.result import EncompassingResult
from encompassing.runner import EncompassingTest
from encompassing_plugins.data.coding import Coding
from encompassing_plugins.data.survey import Survey
from encompassing_plugins.dirichlet.bootstrap import BayesianBootstrap
from encompassing_plugins.dirichlet.bptv import ManifestExpectation
from encompassing_plugins.divergences.shift import Shift
from encompassing_plugins.ordinal.table_test import polychoric_test
from encompassing_plugins.survey.estimation.matrix import PolychoricMatrix
from encompassing_plugins.survey.model.gaussian import MultivariateGaussian
from encompassing_plugins.survey.result import SurveyResult
from encompassing_plugins.survey.testing.cohort import Cohort
from encompassing_plugins.survey.testing.misfit import QuestionnaireMisfit
from encompassing_plugins.survey.testing.questionnaire import Questionnaire, SurveyExperiment
from encompassing_plugins.survey.testing.step_down import Findings, StepDown

_MANY_SILENT = 0.05


def survey_test(
    data: Any,
    group: Any = None,
    *,
    n_resamples: int = 999,
    rng: RngLike = None,
    n_jobs: int = -1,
    **coding: Unpack[Coding],
) -> SurveyResult:
    """Test latent normality for all the items of a questionnaire at once.

    `data` has one row a respondent, with NaN for no answer. `group`, a column or one label a row,
    fits and tests each group apart. `read_survey` describes the other keywords.
    """
    survey = Survey.of(data, group=group, **coding)
    run: dict[str, Any] = {"n_resamples": n_resamples, "rng": rng, "n_jobs": n_jobs}
    test = EncompassingTest(
        null=MultivariateGaussian(len(survey.items)),
        alternative=BayesianBootstrap(),
        observability=Questionnaire(),
        bptv=ManifestExpectation(),
        functional=QuestionnaireMisfit(),
        divergence=Shift(),
        evaluation=LargeSample(),
        calibration=FittedNull(),
        combination=StepDown(),
    )
    experiment = Questionnaire().experiment(test.null, survey)
    result: EncompassingResult
    if len(survey.items) == 2 and survey.groups is None and experiment.obstacle() is None:
        # One pair is a table, whose test can afford the null's whole posterior.
        ((_, (counts,)),) = experiment.cohorts[0].pairs.tables()
        result = polychoric_test(counts, **run)
    else:
        result = test.run(experiment, **run)
    return SurveyResult.extending(
        result,
        notes=(*_caveats(survey, experiment.cohorts), *survey.notes),
        survey=survey,
        cohorts=experiment.cohorts,
        parts=result.details or _undivided(result, experiment),
    )


def _undivided(result: EncompassingResult, experiment: SurveyExperiment) -> Findings:
    """The parts of a survey that has one pair to test, or none: each has the whole's p-value."""
    pvalue = np.nan if result.pvalue is None else result.pvalue
    tested = sum(len(cohort.tested) for cohort in experiment.cohorts)
    pairs, items = np.full(tested, pvalue), np.full(experiment.null.dimensions, pvalue)
    shares = np.full(len(items), np.nan if result.pvalue is None else 0.5)
    return Findings(pairs, pairs, -pairs, items, shares, np.full(len(experiment.cohorts), pvalue))


def _caveats(survey: Survey, cohorts: tuple[Cohort, ...]) -> Iterator[str]:
    silent = sum(int(c.pairs.respondents(c.pairs.answers.codes[0].max(0) < 0)) for c in cohorts)
    if silent >= _MANY_SILENT * (everyone := sum(cohort.n for cohort in cohorts)):
        yield (
            f"{silent:,} of the {everyone:,} respondents answered no item. If a filter related to "
            "the items chose who was asked, that alone can cause a rejection."
        )
    for cohort in cohorts:
        pairs = cohort.pairs
        where = "" if pairs.group is None else f"Group {pairs.group}: "
        for problem in PolychoricMatrix(survey, pairs).problems():
            yield where + problem
        if cohort.selective:
            causes = [f"{pairs.names[i]} (on {cause})" for i, cause in cohort.selective.items()]
            more = f" and {len(causes) - 4} more items" if len(causes) > 4 else ""
            yield (
                f"{where}Missing answers depend on other answers, as with skip logic, in "
                f"{', '.join(causes[:4])}{more}. That can pass for non-normality, so their pairs "
                "are left out of the test. Their correlations describe only those who answered."
            )
        if cohort.tests_anything and cohort.adjustment > 1e-3:
            yield (
                f"{where}The replicates were drawn from a nearby valid correlation matrix, which "
                f"differs from the estimates by at most {cohort.adjustment:.2g}."
            )
