"""Table 1 of paper 1: the prior predictive law of the sign test's statistic."""

import numpy as np

from encompassing.procedure.exact import Enumerated, Exact
from encompassing.runner import EncompassingTest
from encompassing_plugins.binary.maps import Sign
from encompassing_plugins.binary.nulls import Normal
from encompassing_plugins.dirichlet.bptv import ManifestExpectation
from encompassing_plugins.dirichlet.process import DirichletProcess
from encompassing_plugins.divergences.wasserstein import Wasserstein
from encompassing_plugins.functionals.identity import Identity
from encompassing_plugins.papers.comparison import Figure, Reproduction, Row

# By n: the statistic's largest value, mean and standard deviation.
_PUBLISHED = {
    5: (0.1844, 0.0820, 0.0314),
    10: (0.1143, 0.0597, 0.0202),
    20: (0.0653, 0.0426, 0.0147),
    50: (0.0408, 0.0270, 0.0103),
    100: (0.0290, 0.0190, 0.0078),
}
_ROUNDING = 0.00005


def reproduce_sign(*, n_jobs: int = -1) -> Reproduction:
    """Every count of positive signs is enumerated, so nothing is random."""
    test = EncompassingTest(
        null=Normal(mu_mean=1, mu_sd=1),
        alternative=DirichletProcess(concentration=1),
        observability=Sign(),
        bptv=ManifestExpectation(),
        functional=Identity(),
        divergence=Wasserstein(),
        evaluation=Exact(),
        calibration=Enumerated(),
    )
    title = (
        "Almeida and Mouchart (2005), Table 1: the sign test's Wasserstein statistic under the "
        "null's prior predictive law."
    )
    return Reproduction(title, [_row(test, n, n_jobs) for n in _PUBLISHED])


def _row(test: EncompassingTest, n: int, n_jobs: int) -> Row:
    # The null distribution depends on the signs only through their number.
    result = test.run(np.arange(n) % 2, n_jobs=n_jobs)
    statistic, weights = result.null_distribution, result.null_weights
    mean = np.average(statistic, weights=weights)
    sd = np.sqrt(np.average((statistic - mean) ** 2, weights=weights))
    ours = {"max": statistic.max(), "mean": mean, "sd": sd}
    figures = {
        name: Figure(ours[name], published, _ROUNDING, ".4f")
        for name, published in zip(ours, _PUBLISHED[n], strict=True)
    }
    return Row({"n": n}, figures)
