"""Simulation-based calibration of the questionnaire's posterior, and its speed.

python -m tests.benchmarks.questionnaire_posterior calibration [SURVEYS]
python -m tests.benchmarks.questionnaire_posterior speed
"""

import sys

import numpy as np
from scipy import stats
from scipy.special import ndtri

from encompassing_plugins.survey.estimation.counting import Answers
from encompassing_plugins.survey.model.gaussian import MultivariateGaussian
from tests.benchmarks.floor import seconds

#: Respondents, each item's categories, and whether the first item decides who gets the last.
DESIGNS = {
    "n 8, mostly empty categories": (8, [2, 5, 3], False),
    "n 60, 2 to 7 categories": (60, [2, 3, 7, 2], False),
    "n 100, a filter": (100, [3, 4, 3], True),
}
KEPT = 9


def correlations(theta, items):
    roots = theta.reshape(-1, items, items)
    return roots @ roots.transpose(0, 2, 1)


def summaries(theta, margins):
    matrices = correlations(theta, margins.shape[1])
    return {
        "first ρ": matrices[:, 0, 1],
        "last ρ": matrices[:, 0, -1],
        "last ρ²": matrices[:, -2, -1] ** 2,
        "determinant": np.linalg.det(matrices),
        "first share": margins[:, 0, 0],
        "middle share": margins[:, 1, 1],
        "last share": margins[:, -1, 0],
    }


def ranks(rng, n, sizes, filtered, spacing=60):
    """Where a truth drawn from the prior ranks among the posterior's draws: uniform if right."""
    null, sizes = MultivariateGaussian(len(sizes)), np.array(sizes)
    theta = null.prior(1, rng)
    margins = np.zeros((1, len(sizes), sizes.max()))
    codes = np.empty((len(sizes), n), np.int8)
    for item, latent in enumerate(null.sample(theta, n, rng)[0].T):
        margins[0, item, : sizes[item]] = shares = rng.dirichlet(np.ones(sizes[item]))
        codes[item] = np.searchsorted(ndtri(np.cumsum(shares)[:-1]), latent)
    if filtered:
        codes[-1, codes[0] == 0] = -1
    start = np.eye(len(sizes)).ravel()
    draws = null.posterior(Answers(codes[None], sizes), start, (KEPT + 2) * spacing, rng)
    kept = slice(3 * spacing - 1, None, spacing)
    truth, drawn = summaries(theta, margins), summaries(draws.theta[kept], draws.margins[kept])
    return {name: int(np.sum(drawn[name] < truth[name])) for name in truth}


def uniformity(rng, design, surveys, **options):
    """The p-value of each summary's ranks."""
    found = [ranks(rng, *design, **options) for _ in range(surveys)]
    return {
        name: stats.chisquare(np.bincount([each[name] for each in found], minlength=KEPT + 1))[1]
        for name in found[0]
    }


def calibration(surveys=1000):
    for name, design in DESIGNS.items():
        pvalues = uniformity(np.random.default_rng(0), design, int(surveys))
        print(f"| {name} |", ", ".join(f"{k} {p:.2f}" for k, p in pvalues.items()), "|", flush=True)


def speed():
    rng = np.random.default_rng(0)
    for n, items, size in [(150, 10, 2), (5000, 10, 4), (2800, 25, 6), (20_000, 50, 5)]:
        latent = 0.7 * rng.standard_normal(n) + 0.7 * rng.standard_normal((items, n))
        codes = np.searchsorted(ndtri(np.arange(1, size) / size), latent).astype(np.int8)
        answers, null = Answers(codes[None], np.full(items, size)), MultivariateGaussian(items)
        start, sweeps = np.eye(items).ravel(), max(10**7 // codes.size, 40)

        def taken(draws, answers=answers, null=null, start=start):
            return seconds(lambda: null.posterior(answers, start, draws, rng), repeats=1)

        each = (taken(1 + sweeps) - taken(1)) / sweeps / codes.size
        print(f"| {n:,} x {items}, {size} categories | {each * 1e9:.0f} ns an answer a sweep |")


if __name__ == "__main__":
    {"calibration": calibration, "speed": speed}[sys.argv[1]](*sys.argv[2:])
