"""A questionnaire's test takes other parts."""

import attrs
import numpy as np
import pytest

import encompassing as enc
from encompassing.laws.atoms import Atoms
from tests.benchmarks import collected_surveys as surveys
from tests.plugins.own_parts import Hellinger, MedianShift

NORMAL, HEAVY = (surveys.plain(np.random.default_rng(0), 400, 4, tails=t)[0] for t in (None, 2))


@attrs.frozen
class FirstItemMean(enc.Functional):
    measures_misfit = True

    def __call__(self, psi, experiment):
        return np.sum(psi.points[..., 0] * psi.weights, axis=2)


@pytest.fixture(scope="module")
def base():
    return enc.survey_test(NORMAL, n_resamples=39, rng=0, n_jobs=1)


def run(base, data, **parts):
    return attrs.evolve(base.test, **parts).run(data, n_resamples=39, rng=0, n_jobs=1)


def test_the_results_own_test_gives_the_full_result(base):
    assert run(base, NORMAL).pairs.equals(base.pairs)


@pytest.mark.parametrize("pair", [enc.Lambda0(), enc.Lambda1(), enc.SmoothMisfit(), Hellinger()])
def test_pairs_take_any_functional_of_a_table(base, pair):
    functional = enc.QuestionnaireMisfit(pair=pair)
    true, false = (run(base, data, functional=functional) for data in (NORMAL, HEAVY))
    assert true.pvalue > 0.05 >= false.pvalue
    assert false.pairs.pvalue_adjusted.min() <= 0.05


def test_a_pair_has_n_times_its_functional_at_the_given_weights(base):
    times = np.arange(400) % 3 + 1
    psi = Atoms(base.experiment.observed[:, None], (times / times.sum())[None, None])
    values = enc.QuestionnaireMisfit(pair=enc.Lambda0())(psi, base.experiment)
    repeated = enc.survey_test(np.repeat(NORMAL, times, axis=0), n_resamples=1, n_jobs=1)
    expected = repeated.pairs.g2.to_numpy() / 2 * 400 / times.sum()
    assert values.ravel() == pytest.approx(expected, rel=1e-3)


def test_both_posteriors_can_be_simulated_with_a_users_divergence(base):
    parts = {"evaluation": enc.Simulation(12, 12), "divergence": MedianShift()}
    true, false = (run(base, data, **parts) for data in (NORMAL, HEAVY))
    assert true.pvalue > 0.05 >= false.pvalue
    assert false.pairs.pvalue.notna().all()


def test_an_unlabelled_functional_is_refused_with_a_remedy_that_works(base):
    with pytest.raises(enc.CompositionError, match=r"Largest\(\)"):
        run(base, NORMAL, functional=FirstItemMean())
    assert run(base, NORMAL, functional=FirstItemMean(), combination=enc.Largest()).pvalue > 0


def test_a_null_that_only_samples_otherwise_is_not_fitted_as_gaussian(base):
    @attrs.frozen
    class Scaled(enc.MultivariateGaussian):
        def sample(self, theta, n, rng):
            return super().sample(theta, n, rng) / np.sqrt(rng.chisquare(4, (len(theta), n, 1)))

    with pytest.raises(enc.CompositionError, match="Scaled overrides sample"):
        run(base, NORMAL, null=Scaled(4))
