"""Binary choice, priors with a nuisance scale, and maps with no closed form."""

import attrs
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import encompassing as enc
from tests.plugins.binary.sign import SIMULATED, bits, run

PAIRS = [
    (enc.Normal(0.5, 1.5, 0.3, 0.6), enc.Sign()),
    (enc.LatentUtilities((0.2, 0.9), 0.6, 0.4, 0.7), enc.BinaryChoice()),
]


@attrs.frozen
class Logistic(enc.NullModel):
    """A logistic variable whose location has a logistic prior, which makes θ_X uniform."""

    scale: float = 1.0

    def prior(self, size, rng):
        return rng.logistic(0, self.scale, (size, 1))

    def sample(self, theta, n, rng):
        return rng.logistic(theta, size=(len(theta), n))

    def cdf(self, points, theta):
        return expit(points - theta)


@pytest.mark.parametrize(("null", "observability"), PAIRS)
def test_the_predictive_and_the_posterior_match_rejection_sampling(null, observability):
    rng = np.random.default_rng(0)
    experiment = observability.experiment(null, bits(1, 5))
    theta = null.prior(150_000, rng)
    ones = experiment.manifest(null.sample(theta, 5, rng), theta)[:, 1]
    expected = len(theta) * np.exp(experiment.log_predictive()[0])
    assert stats.chisquare(np.bincount(ones), expected).pvalue > 1e-3
    drawn = experiment.posterior(experiment.observed, 20_000, rng).params[0]
    assert stats.ks_2samp(drawn, theta[ones == 1]).pvalue.min() > 1e-3


def test_55_a_choice_is_the_sign_of_a_difference():
    utilities = enc.LatentUtilities((1, 2), 0.8, correlation=0.5, atanh_correlation_sd=0)
    choice = run(bits(4, 9), null=utilities, observability=enc.BinaryChoice())
    sign = run(bits(4, 9), null=enc.Normal(1, 0.8 * 2**0.5))
    assert choice.null_distribution == pytest.approx(sign.null_distribution)
    assert choice.pvalue == pytest.approx(sign.pvalue)


def test_only_the_ratio_of_mean_to_sd_matters():
    scaled = run(bits(4, 9), null=enc.Normal(5, 5, np.log(5)))
    assert scaled.null_distribution == pytest.approx(run(bits(4, 9)).null_distribution)


def test_the_normal_cdf():
    values = enc.Normal().cdf(np.array([[0.0, 3.0]]), np.array([[1.0, 2.0]]))
    assert values[0] == pytest.approx(stats.norm(1, 2).cdf([0, 3]))


def test_a_rule_matches_the_built_in_map():
    null, choice = PAIRS[1]
    rule = enc.BinaryReduction(lambda latent: latent[:, 0] < latent[:, 1])
    general, exact = (run(bits(4, 9), null=null, observability=g) for g in (rule, choice))
    assert general.null_distribution == pytest.approx(exact.null_distribution, abs=0.003)
    assert general.null_weights == pytest.approx(exact.null_weights, abs=0.01)
    assert "approximated" in str(general)


def test_any_null_with_a_cdf_has_a_sign_test():
    assert run(bits(4, 9), null=Logistic()).null_weights == pytest.approx(0.1, abs=0.01)
    latent = run(bits(4, 9), null=Logistic(), bptv=enc.LatentExpectation(), **SIMULATED)
    assert latent.statistic == pytest.approx(run(bits(4, 9), null=Logistic()).statistic, abs=0.02)


def test_43_is_found_from_draws():
    parts = {"alternative": enc.DirichletProcess(2), "bptv": enc.Degenerate(), **SIMULATED}
    assert run(bits(4, 9), null=Logistic(), **parts).pvalue is None
    assert run(bits(4, 9), null=Logistic(2), **parts).pvalue is not None


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"null": Logistic(0.05)}, "draws from the prior"),
        ({"null": Logistic(), "bptv": enc.Degenerate()}, "no exact posterior"),
        ({"null": enc.LatentUtilities()}, "Sign.*dimension"),
        ({"observability": enc.BinaryChoice()}, "two utilities"),
        ({"observability": enc.BinaryReduction(np.abs)}, "one 0 or 1"),
    ],
)
def test_refusals(parts, cause):
    with pytest.raises(enc.CompositionError, match=cause):
        run(bits(10, 2000), **parts)
