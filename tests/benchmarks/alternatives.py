"""Latent laws that are not Gaussian, and the population tables that they give."""

from functools import cache

import numpy as np
from scipy import stats

DRAWS = 3_000_000


def normal(n, rng, rho=0.5):
    x, noise = rng.standard_normal((2, n))
    return np.stack([x, rho * x + np.sqrt(1 - rho**2) * noise])


def student(n, rng, df=4, rho=0.5):
    return normal(n, rng, rho) / np.sqrt(rng.chisquare(df, n))


def clayton(n, rng):
    return -rng.exponential(size=(2, n)) / rng.exponential(size=n)


def gumbel(n, rng, alpha=2 / 3):
    angle, scale = rng.uniform(0, np.pi, n), rng.exponential(size=n)
    stable = np.sin(alpha * angle) / np.sin(angle) ** (1 / alpha)
    stable *= (np.sin((1 - alpha) * angle) / scale) ** ((1 - alpha) / alpha)
    return -rng.exponential(size=(2, n)) / stable


def skewed_factor(n, rng):
    return (rng.gamma(2, size=n) - 2) / np.sqrt(2) + rng.standard_normal((2, n))


def mixed(share, first, second, rng):
    return np.where(rng.random(first.shape[1]) < share, first, second)


def careless(n, rng):
    return mixed(0.15, 1.3 * normal(n, rng, 0), normal(n, rng), rng)


def fanning(n, rng):
    x, noise = rng.standard_normal((2, n))
    return np.stack([x, 0.5 * x + np.sqrt(0.75) * np.exp(x / 4) * noise])


def two_classes(n, rng):
    """The correlation within classes makes the overall one 0.5."""
    return normal(n, rng, 0.125) + 2 * (rng.random(n) < 0.25)


def frank(n, rng, theta=5):
    u, w = rng.random((2, n))
    return np.stack([u, -np.log1p(w * np.expm1(-theta) / (w + (1 - w) * np.exp(-theta * u)))])


def curved(n, rng):
    x, noise = rng.standard_normal((2, n))
    return np.stack([x, 0.5 * x + 0.1 * x**2 + 0.85 * noise])


def misread_reversal(n, rng):
    return mixed(0.06, normal(n, rng, -0.6), normal(n, rng, 0.6), rng)


def two_correlations(n, rng):
    return mixed(0.5, normal(n, rng, -0.75), normal(n, rng, 0.05), rng)


def uniform_factor(n, rng):
    return rng.uniform(-2, 2, n) + rng.standard_normal((2, n))


def straight_lining(n, rng):
    return mixed(0.08, normal(n, rng, 1.0), normal(n, rng, 0.4), rng)


def mild_student(n, rng):
    return student(n, rng, df=7, rho=-0.3)


def skew_normal(n, rng):
    return 2.5 * np.abs(rng.standard_normal(n)) + normal(n, rng, -0.2)


def bimodal_factor(n, rng):
    return rng.choice([-0.9, 0.9], n) + normal(n, rng, 0.1)


def acquiescence(n, rng):
    """A tenth of respondents agree more with both of two opposed items."""
    return normal(n, rng, -0.6) + 1.2 * (rng.random(n) < 0.1)


def common_shock(n, rng):
    return np.minimum(rng.exponential(size=(2, n)), rng.exponential(2, n))


def weakest_link(n, rng):
    """One item needs two traits at once, and the other only the first."""
    first, second, *noise = rng.standard_normal((4, n))
    return np.stack([np.minimum(first, second), first]) + 0.6 * np.array(noise)


#: The alternatives on which the default test's weights were chosen, and its power is stated.
DESIGN = [student, clayton, gumbel, skewed_factor, careless, fanning, two_classes]
#: Further alternatives that set the weights of the last two directions.
FURTHER = [frank, curved, misread_reversal, two_correlations, uniform_factor, straight_lining]
#: Alternatives that played no part in any choice.
HELD_OUT = [mild_student, skew_normal, bimodal_factor, acquiescence, common_shock, weakest_link]


def margin(kind, k):
    """The probabilities of k categories."""
    categories = np.arange(k)
    if kind == "piled":
        return 0.35**categories / np.sum(0.35**categories)
    share, p = {"symmetric": (0.6, 0.5), "skewed": (0.75, 0.72)}[kind]
    return share * stats.binom.pmf(categories, k - 1, p) + (1 - share) / k


@cache
def _ranks(law):
    latent = law(DRAWS, np.random.default_rng(0))
    return latent.argsort(axis=1).argsort(axis=1).astype(np.int32)


@cache
def population(law, kind, k):
    """The k x k cell probabilities of a latent law cut to margins of this kind."""
    x, y = np.searchsorted(np.cumsum(margin(kind, k))[:-1] * DRAWS, _ranks(law))
    return np.bincount(x * k + y, minlength=k * k).reshape(k, k) / DRAWS
