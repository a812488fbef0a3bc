"""Response styles in one call."""

from typing import Any, Unpack

from encompassing.execution.blocks import require_workers
from encompassing_plugins.data.coding import Coding
from encompassing_plugins.data.survey import Survey
from encompassing_plugins.survey.estimation.matrix import estimate_correlations
from encompassing_plugins.survey.estimation.pairs import pairs_by_group
from encompassing_plugins.survey.model.gaussian import MultivariateGaussian
from encompassing_plugins.survey.styles.result import Styles, fit_styles


def response_styles(
    data: Any, group: Any = None, *, n_jobs: int = -1, **coding: Unpack[Coding]
) -> Styles:
    """Extreme and careless responding, and the polychoric correlations corrected for them.

    `data` has one row a respondent, with NaN for no answer. `read_survey` describes the keywords.
    The same data always give the same result.
    """
    require_workers(n_jobs)
    survey = Survey.of(data, group, **coding)
    null = MultivariateGaussian(len(survey.items))
    usual = [estimate_correlations(pairs, null) for pairs in pairs_by_group(survey, null.copula)]
    return fit_styles(survey, usual, null, n_jobs)
