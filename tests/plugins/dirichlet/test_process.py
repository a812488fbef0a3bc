import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import encompassing as enc
from encompassing_plugins.dirichlet.sticks import ProcessLaw

SIGNS = enc.Sign().experiment(enc.Normal(), [1, 0, 1])


class Unreduced(enc.Experiment):
    """A normal variable, seen in full."""

    null, n = enc.Normal(), 3
    observability = None

    def posterior(self, samples, draws, rng):
        raise NotImplementedError

    def simulate(self, params, rng):
        return self.simulate_latent(params, rng)

    def base_sample(self, base, shape, rng):
        return (base or stats.norm()).rvs(shape, random_state=rng)


class Reduced(Unreduced):
    def manifest(self, latent, params):
        return latent


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(0.5, 6), st.floats(-1.5, 1.5), st.lists(st.floats(-2, 2), min_size=1, max_size=4))
def test_22_the_process_pushed_through_the_sign_is_the_beta(n0, centre, latent):
    base, latent, rng = stats.logistic(centre), np.array([latent]), np.random.default_rng(0)
    atoms = ProcessLaw(latent, n0, base, Unreduced()).draw(2_000, rng)
    pushed = (atoms.weights * enc.Sign().observe(atoms.points)).sum(axis=2)[0]
    beta = enc.DirichletProcess(n0, base).latent_posterior(latent, None, SIGNS).univariate()
    cuts = np.linspace(0.02, 0.98, 25)
    shares = (pushed[:, None] <= cuts).mean(axis=0)
    assert shares == pytest.approx(stats.beta.cdf(cuts, beta.a, beta.b), abs=0.045)


@pytest.mark.parametrize(
    ("experiment", "base", "f0"),
    [
        (SIGNS, None, 0.5),
        (SIGNS, [0.8, 0.2], 0.2),
        (SIGNS, stats.norm(1, 2), stats.norm.cdf(0.5)),
        (SIGNS, stats.randint(-1, 3), 0.75),
        (
            enc.BinaryChoice().experiment(enc.LatentUtilities(), [1]),
            stats.multivariate_normal([0, 1], [[1, 0.5], [0.5, 1]]),
            stats.norm.cdf(1),
        ),
    ],
)
def test_the_prior_mean_is_the_base_pushed_through_the_map(experiment, base, f0):
    prior = enc.DirichletProcess(3, base).posterior(np.zeros((1, 2)), experiment)
    assert prior.concentration[0] == pytest.approx([3 - 3 * f0, 3 * f0], abs=0.005)


@pytest.mark.parametrize("base", [0.5, "normal", (0.5, 0.6), (0, 1), ("a", "b")])
def test_a_bad_base_is_refused_when_built(base):
    with pytest.raises(enc.ParameterError, match="base"):
        enc.DirichletProcess(base=base)


@pytest.mark.parametrize(
    ("experiment", "base", "cause"),
    [
        (SIGNS, stats.expon(), "no mass"),
        (SIGNS, (0.2, 0.3, 0.5), "3 probabilities for 2 cells"),
        (Unreduced(), (0.5, 0.5), "no cells"),
    ],
)
def test_a_base_that_does_not_suit_the_map_is_refused(experiment, base, cause):
    with pytest.raises(enc.CompositionError, match=cause):
        enc.DirichletProcess(base=base).posterior(SIGNS.observed, experiment)


@pytest.mark.parametrize("experiment", [Unreduced(), Reduced()])
@pytest.mark.parametrize("bptv", [enc.ManifestExpectation(), enc.LatentExpectation()])
def test_draws_of_atoms_stay_with_their_parameters(experiment, bptv):
    params = np.array([[-4.0, 0.1], [8.0, 0.1]])
    atoms = bptv.given(params, experiment, enc.DirichletProcess()).draw(
        1_500, np.random.default_rng(0)
    )
    means = (atoms.points * atoms.weights).sum(axis=2)
    assert means.shape == (2, 1_500)
    assert means.mean(axis=1) == pytest.approx([-3, 6], abs=0.15)


def test_latent_samples_go_a_few_at_a_time():
    experiment = enc.Sign().experiment(enc.Normal(), np.ones(400_000))
    params = np.array([[-1.0, 1.0], [0.0, 1.0], [1.0, 1.0]])
    law = enc.LatentExpectation().given(params, experiment, enc.DirichletProcess())
    chances = law.draw(3, np.random.default_rng(0))[..., 1]
    assert chances == pytest.approx(stats.norm.cdf(params[:, [0, 0, 0]]), abs=0.005)


def test_the_identity_refuses_an_infinite_x():
    with pytest.raises(enc.CompositionError, match="Identity"):
        enc.Identity()(None, Unreduced())
