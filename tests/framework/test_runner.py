"""The runner, on a coin whose parts are all defined here."""

import attrs
import numpy as np
import pytest

import encompassing as enc
from encompassing.experiments.experiment import Posterior
from encompassing.procedure.combinations import tail_probability
from encompassing.procedure.evaluation import Statistics


@attrs.frozen
class FairCoin(enc.NullModel):
    def prior(self, size, rng):
        return np.full((size, 1), 0.5)

    def sample(self, theta, n, rng):
        return rng.random((len(theta), n)) - theta


@attrs.frozen
class Tosses(enc.ObservabilityMap):
    def observe(self, latent):
        return latent > 0

    def experiment(self, null, data):
        return Counts(null, self, np.array([data]), sum(data))


@attrs.frozen(eq=False)
class Counts(enc.FiniteExperiment):
    null: FairCoin
    observability: Tosses
    observed: np.ndarray
    n: int

    def law(self, params):
        return np.concatenate([1 - params, params], axis=-1)

    def posterior(self, samples, draws, rng):
        return Posterior(np.full((len(samples), draws, 1), 0.5))


@attrs.frozen
class Bias(enc.Functional):
    measures_misfit = True
    scale: float = 1.0

    def __call__(self, psi, experiment):
        return self.scale * abs(psi[..., 1] - 0.5)


TEST = enc.EncompassingTest(
    null=FairCoin(),
    alternative=enc.DirichletProcess(),
    observability=Tosses(),
    bptv=enc.ManifestExpectation(),
    functional=Bias(),
    divergence=enc.Shift(),
    evaluation=enc.LargeSample(),
)


def test_the_pvalue_is_the_binomial_tests():
    result = TEST.run([14, 6], n_resamples=40_000, rng=0)
    assert result.pvalue == pytest.approx(0.11532, abs=4 * result.mcse)
    assert result.n_resamples == 40_000


def test_simulated_posteriors_order_the_samples_alike():
    simulated = attrs.evolve(TEST, evaluation=enc.Simulation(200, 200))
    assert simulated.run([70, 30], n_resamples=99, rng=0).pvalue == 0.01
    assert simulated.run([52, 48], n_resamples=99, rng=0).pvalue > 0.4


@pytest.mark.parametrize("rng", [None, 7, np.random.default_rng(1)])
def test_the_reported_seed_repeats_the_run(rng):
    first = TEST.run([14, 6], n_resamples=2_500, rng=rng)
    again = TEST.run([14, 6], n_resamples=2_500, rng=first.seed, n_jobs=1)
    assert np.array_equal(first.null_distribution, again.null_distribution)
    assert f"seed {first.seed}" in str(first)


def test_near_ties_count_and_the_pvalue_is_never_zero():
    assert tail_probability(0.3, np.array([0.1 + 0.2, 0.3 - 1e-16, 0.2])) == 3 / 4
    assert tail_probability(np.inf, np.array([1.0, np.inf, 2.0])) == 2 / 4
    assert tail_probability(-1.0, np.array([-1 - 1e-15, -2.0, -3.0])) == 2 / 4


def test_the_largest_output_ignores_units():
    values = np.random.default_rng(2).chisquare([2, 20], (500, 2))
    verdicts = [
        enc.Largest((0.95, 0.99)).pvalues(
            np.array([7, 20]) * unit, [Statistics(values * unit)], None
        )
        for unit in (np.ones(2), np.array([1e-6, 1e6]))
    ]
    assert verdicts[0].pvalue == verdicts[1].pvalue == pytest.approx(np.exp(-3.5), abs=0.02)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"n_resamples": 0}, enc.ParameterError),
        ({"n_resamples": 99.5}, enc.ParameterError),
        ({"n_resamples": 10**7 + 1}, enc.LimitError),
        ({"n_jobs": 0}, enc.ParameterError),
        ({"rng": "seed"}, enc.ParameterError),
    ],
)
def test_bad_options_are_refused(options, error):
    with pytest.raises(error, match=next(iter(options)).removeprefix("n_")):
        TEST.run([14, 6], **options)


def test_a_class_in_place_of_an_instance_is_refused():
    with pytest.raises(enc.ParameterError, match="divergence to be an instance of Divergence"):
        attrs.evolve(TEST, divergence=enc.Shift)


def test_nan_never_becomes_a_pvalue():
    with pytest.raises(enc.CompositionError, match=r"Bias\(scale=nan\).*gave NaN"):
        attrs.evolve(TEST, functional=Bias(np.nan)).run([14, 6])
