"""Where simulation alone cannot be trusted, the message names the remedy."""

import attrs
import numpy as np
import pytest

import encompassing as enc
from tests.framework.simulated import maps

DATA = np.random.default_rng(5).standard_normal(200)


def map_with(**methods):
    return attrs.frozen(type("Mine", (enc.ObservabilityMap,), methods))()


def refusal(observability, data=DATA, null=maps.WIDE_NORMAL, **parts):
    with pytest.raises(enc.EncompassingError) as caught:
        maps.composed(observability, null, **parts).run(data, n_resamples=9, rng=1, n_jobs=1)
    return str(caught.value)


def test_an_improper_prior():
    message = refusal(maps.Whole(), np.exp(DATA), enc.Exponential())
    assert "proper prior" in message
    assert "experiment(null, data)" in message


def test_data_beyond_the_prior():
    assert "Widen that prior" in refusal(maps.Whole(), DATA + 170, enc.Normal(log_sigma_sd=1))


def test_the_prior_predictive():
    assert "PosteriorPredictive()" in refusal(maps.Whole(), calibration=enc.PriorPredictive())


@pytest.mark.parametrize(
    ("methods", "remedy"),
    [
        ({"observe": lambda self, latent, alpha: latent + alpha}, "no alpha_prior()"),
        ({"observe": lambda self, latent: latent[::2]}, "NaN for any that is not seen"),
        ({"observe": lambda self, latent: np.where(latent > 0, "yes", "no")}, "no reduce()"),
        (
            {"observe": lambda self, latent: latent, "reduce": lambda self, x: x},
            "the number of observations in each",
        ),
        (
            {
                "observe": lambda self, latent, alpha: latent + alpha,
                "alpha_prior": lambda self, size, rng: rng.integers(3, size=size),
            },
            "discrete prior",
        ),
        (
            {"observe": lambda self, latent, rng: latent + rng.normal(0, 0.3)},
            "far from independent",
        ),
        ({"observe": lambda self, latent: latent.max(axis=-1)}, "draws (n, dimensions)"),
        (
            {"observe": lambda self, latent: latent + np.random.default_rng().normal(size=200)},
            "a parameter named rng",
        ),
        (
            {
                "observe": lambda self, latent, rng, alpha: latent + alpha,
                "alpha_prior": lambda self, size, rng: rng.random(size),
            },
            "observe(self, latent, alpha, rng)",
        ),
    ],
)
def test_a_map_that_needs_mending(methods, remedy):
    assert remedy in refusal(map_with(**methods))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "at least 20"),
        (DATA[:5], "at least 20"),
        (3.0, "needs numbers"),
        (["a", "b"] * 20, "needs numbers"),
        (DATA.reshape(-1, 2), "2 columns"),
        (np.append(DATA, np.nan), "1 observations are missing"),
        (np.full(50, np.nan), "missing"),
        (np.zeros(10**6 + 1), "past the limit"),
    ],
)
def test_data_that_cannot_be_used(data, cause):
    assert cause in refusal(maps.Whole(), data)


@pytest.mark.parametrize(
    ("observability", "data"),
    [
        (maps.Rounded(), DATA),
        (maps.TopCoded(), DATA),
        (maps.Thresholds(), maps.Thresholds().observe(DATA) + 1),
    ],
    ids=["off the grid", "above the cap", "categories from 1"],
)
def test_miscoded_data_are_not_taken_for_a_wrong_latent_law(observability, data):
    assert "gives for no latent value" in refusal(observability, data)


def test_truncated_data_are_not_taken_for_a_wrong_latent_law():
    hidden = map_with(observe=lambda self, latent: np.where(latent > -0.5, latent, np.nan))
    assert "truncate in the null's sample()" in refusal(hidden, DATA[DATA > -0.5])


def test_a_sampler_that_takes_one_theta():
    @attrs.frozen
    class Single(enc.Normal):
        def sample(self, theta, n, rng):
            return rng.normal(theta[0], theta[1], n)

    assert "as a column" in refusal(maps.Whole(), null=Single())


def test_a_covariate_of_the_wrong_length():
    assert "one entry for each" in refusal(maps.OwnLimits(np.zeros(150)))
