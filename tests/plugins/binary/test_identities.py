"""The closed forms of paper 1's section 4 and appendix, and Theorem 4.1."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, ndtr

import encompassing as enc
from tests.framework.finite_models import certain
from tests.plugins.binary.sign import bits, moments, run, summary

examples = settings(max_examples=30, deadline=None, derandomize=True)
sizes, weights, chances = st.integers(1, 60), st.floats(0.05, 30), st.floats(0.02, 0.98)
nulls = st.builds(enc.Normal, st.floats(-2, 2), st.floats(0.2, 3))


def process(n0, f0):
    return enc.DirichletProcess(n0, (1 - f0, f0))


def null_moments(null, n):
    """E[θ_X] and E[θ_X²] after each number of ones, by a plain sum."""
    z = np.linspace(-25, 25, 5001)
    theta = ndtr(null.mu_mean + null.mu_sd * z)
    ones = np.arange(n + 1)[:, None]
    joint = stats.norm.pdf(z) * theta**ones * ndtr(-null.mu_mean - null.mu_sd * z) ** (n - ones)
    return [joint @ theta**power / joint.sum(axis=1) for power in (1, 2)]


def variance_bound(n, n0, f0, first, second):
    """(75), from the moments of θ_X."""
    return (n0 * f0 + 2 * n * first - n * second + n**2 * (second - first**2)) / (n0 + n) ** 2


def m1_moments(n, n0, f0):
    """The mean (69), with its coefficient corrected, and the variance (70)."""
    mean = (n0 * f0 + np.arange(n + 1)) / (n0 + n)
    return mean, mean * (1 - mean) / (n0 + n + 1)


@examples
@given(sizes, weights, chances)
def test_39_69_and_70_the_alternative_posterior(n, n0, f0):
    experiment = enc.Sign().experiment(enc.Normal(), bits(0, n))
    law = process(n0, f0).posterior(experiment.outcomes(), experiment)
    first, second = moments(law)
    mean, variance = m1_moments(n, n0, f0)
    assert first == pytest.approx(mean)
    assert second - first**2 == pytest.approx(variance)
    u = expit(0.7)
    density = stats.beta.pdf(u, mean * (n0 + n), (1 - mean) * (n0 + n)) * u * (1 - u)
    assert np.exp(law.univariate().log_density(np.array([0.7])))[:, 0] == pytest.approx(density)


@examples
@given(sizes, weights, chances, chances)
def test_85_94_and_97_the_pseudo_true_value(n, n0, f0, theta):
    observability = enc.BinaryReduction(lambda latent: latent == 1)
    experiment = observability.experiment(certain([1 - theta, theta]), bits(0, n))
    law = enc.ManifestExpectation().exact(experiment.observed, experiment, process(n0, f0))
    first, second = moments(law)
    a, total = n0 * f0, n0 + n
    assert first == pytest.approx((a + n * theta) / total)
    raw = a * (a + 1) + 2 * n * (a + 1) * theta + n * (n - 1) * theta**2
    assert second == pytest.approx(raw / (total * (total + 1)))
    bound = (total + 1) / total * second - first**2
    assert bound == pytest.approx((a + 2 * n * theta - n * theta**2) / total**2)


@examples
@given(nulls, sizes, weights, chances)
def test_74_and_75_the_extended_null_posterior(null, n, n0, f0):
    experiment = enc.Sign().experiment(null, bits(0, n))
    law = enc.ManifestExpectation().exact(experiment.outcomes(), experiment, process(n0, f0))
    first, second = moments(law)
    theta = null_moments(null, n)
    assert first == pytest.approx((n0 * f0 + n * theta[0]) / (n0 + n))
    slack = variance_bound(n, n0, f0, *theta) - (second - first**2)
    assert slack == pytest.approx(second / (n0 + n))


@examples
@given(nulls, sizes)
def test_41_the_degenerate_value_gives_the_null_posterior(null, n):
    experiment = enc.Sign().experiment(null, bits(0, n))
    law = enc.Degenerate().exact(experiment.outcomes(), experiment, enc.DirichletProcess())
    assert np.array(moments(law)) == pytest.approx(np.array(null_moments(null, n)))


@examples
@given(nulls, sizes, weights, chances)
def test_theorem_4_1_the_moments_bound_the_statistic(null, n, n0, f0):
    theta = null_moments(null, n)
    mean, variance = m1_moments(n, n0, f0)
    apart = np.abs((n0 * f0 + n * theta[0]) / (n0 + n) - mean)
    # The Wasserstein distance is at most the root mean square gap between independent draws.
    bound = np.sqrt(apart**2 + variance + variance_bound(n, n0, f0, *theta))
    distance = run(bits(0, n), null=null, alternative=process(n0, f0)).null_distribution
    assert (apart - 1e-9 <= distance).all()
    assert (distance <= bound).all()


def test_theorem_4_1_the_statistic_falls_as_the_root_of_n():
    small, large = (summary(run(bits(0, n)))[1] for n in (100, 1600))
    assert large / small == pytest.approx(1 / 4, rel=0.03)


@pytest.mark.parametrize(
    ("n0", "f0", "factor"), [(1, 0.5, 4 / np.pi), (3, 0.2, 1.0039709485), (10, 0.7, 0.533655864)]
)
def test_50_as_corrected(n0, f0, factor):
    result = run([1], alternative=process(n0, f0), divergence=enc.L1())
    expected = np.abs(null_moments(enc.Normal(), 1)[0] - [0, 1]) * factor
    assert result.null_distribution == pytest.approx(expected, abs=1e-9)
