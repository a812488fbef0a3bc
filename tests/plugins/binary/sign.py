"""The sign test of paper 1, for tests to vary."""

import attrs
import numpy as np
from scipy.special import expit

import encompassing as enc

DIVERGENCES = {
    "wasserstein": enc.Wasserstein(),
    "l1": enc.L1(),
    "kl_null_alt": enc.KullbackLeibler(),
    "kl_alt_null": enc.KullbackLeibler(reverse=True),
}

PAPER = enc.EncompassingTest(
    null=enc.Normal(),
    alternative=enc.DirichletProcess(),
    observability=enc.Sign(),
    bptv=enc.ManifestExpectation(),
    functional=enc.Identity(),
    divergence=enc.Wasserstein(),
    evaluation=enc.Exact(),
    calibration=enc.Enumerated(),
)
SIMULATED = {"evaluation": enc.Simulation(), "calibration": enc.PriorPredictive()}


def bits(ones, n):
    return np.arange(n) < ones


def run(data, n_resamples=99, **parts):
    return attrs.evolve(PAPER, **parts).run(data, n_resamples=n_resamples, rng=0, n_jobs=1)


def statistic(ones, n, **parts):
    """The observed statistic alone."""
    test = attrs.evolve(PAPER, **parts)
    experiment = test.observability.experiment(test.null, bits(ones, n))
    return test.statistics(experiment, experiment.observed, np.random.default_rng(0)).values.item()


def summary(result):
    """The statistic's largest value, mean and sd, as in Table 1."""
    values, weights = result.null_distribution, result.null_weights
    mean = weights @ values
    return values.max(), mean, np.sqrt(weights @ (values - mean) ** 2)


def moments(law):
    """E[ψ_X] and E[ψ_X²] under each law of a batch that has densities."""
    law = law.univariate()
    grid = law.grid()
    return [grid.integral(law.density(grid) * expit(grid.points) ** power) for power in (1, 2)]
