"""Theorems 2.1, 3.1 and 3.2 of paper 1, on random finite experiments."""

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import encompassing as enc
from encompassing.laws.univariate import common_grid
from tests.framework.finite_models import FiniteAlternative, FiniteNull, certain

examples = settings(max_examples=25, deadline=None, derandomize=True)

#: Six values of θ, and six of ψ, fall in three classes each: θ_X and ψ_X.
CLASSES = np.arange(6) // 2
MEMBERS = np.eye(3)[CLASSES]
LATENT, MANIFEST = enc.LatentExpectation(), enc.ManifestExpectation()


@attrs.frozen(eq=False)
class World:
    """Six latent points, of which g sends those in `ones` to 1, and samples of `n`."""

    ones: list
    n: int
    seed: int

    def rows(self, rng, same_detail=False):
        """Six likelihoods p_class(x) r(ξ | x)."""
        x = np.isin(np.arange(6), self.ones).astype(int)
        detail = rng.exponential(size=(1 if same_detail else 6, 6))
        detail /= (detail @ np.eye(2)[x])[:, x]
        return rng.dirichlet(np.ones(2), 3)[CLASSES][:, x] * detail

    def models(self, same_detail=False):
        rng = np.random.default_rng(self.seed)
        null = FiniteNull(self.rows(rng), rng.dirichlet(np.ones(6)))
        return null, FiniteAlternative(self.rows(rng, same_detail), rng.dirichlet(np.ones(6)))

    def experiment(self, null):
        observability = enc.BinaryReduction(lambda latent: np.isin(latent, self.ones))
        return observability.experiment(null, np.ones(self.n))

    def m0(self, bptv, null, alternative):
        """The extended null's posterior after each possible sample."""
        experiment = self.experiment(null)
        return bptv.exact(experiment.outcomes(), experiment, alternative)

    def joint(self, bptv, null, alternative):
        """The extended null, P(θ, ψ, X)."""
        kernel = [self.m0(bptv, certain(row), alternative).weights[0] for row in null.likelihood]
        sampling = [self.experiment(certain(row)).log_predictive()[0] for row in null.likelihood]
        return np.einsum("t,tp,tx->tpx", null.weights, kernel, np.exp(sampling))


worlds = st.builds(
    World,
    st.lists(st.integers(0, 5), min_size=2, max_size=4, unique=True),
    st.integers(1, 3),
    st.integers(0, 2**32),
)


def dependence(joint):
    """How far A and B are from independent given C, for P(a, b, c)."""
    ac, bc = joint.sum(axis=1, keepdims=True), joint.sum(axis=0, keepdims=True)
    return np.abs(joint * joint.sum(axis=(0, 1)) - ac * bc).max()


def given_class_of_second(joint):
    """P(a, b, class of b), for P(a, b)."""
    return joint[..., None] * MEMBERS


def conditional(joint):
    return joint / joint.sum(axis=-1, keepdims=True)


@examples
@given(worlds)
def test_theorem_2_1_theta_says_nothing_of_what_the_alternative_does_not_identify(world):
    null, alternative = world.models()
    unidentified = attrs.evolve(alternative, likelihood=alternative.likelihood[2 * CLASSES])
    theta_psi = world.joint(LATENT, null, unidentified).sum(axis=2)
    assert dependence(given_class_of_second(theta_psi)) < 1e-14
    identified = world.joint(LATENT, null, alternative).sum(axis=2)
    assert dependence(given_class_of_second(identified)) > 1e-9


@examples
@given(worlds, st.sampled_from([LATENT, MANIFEST]))
def test_theorem_3_1_the_identified_parameter_is_sufficient(world, bptv):
    null, alternative = world.models()
    joint = world.joint(bptv, null, alternative)
    with_class = np.einsum("tpx,tc->tpxc", joint, MEMBERS)
    assert dependence(with_class.reshape(36, -1, 3)) < 1e-14
    # So M0 needs only the posterior of θ_X, and the kernel (23).
    reduced = conditional(with_class.sum(axis=(0, 1))) @ conditional(with_class.sum(axis=(0, 2)).T)
    assert world.m0(bptv, null, alternative).weights == pytest.approx(reduced, abs=1e-12)


@examples
@given(worlds)
def test_theorem_3_2_holds_for_the_manifest_expectation(world):
    null, alternative = world.models()
    joint = world.joint(MANIFEST, null, alternative)
    theta_psi = joint.sum(axis=2)
    assert dependence(given_class_of_second(theta_psi)) < 1e-14  # (27)
    assert dependence(given_class_of_second(theta_psi.T)) < 1e-14  # (28)

    between_classes = conditional(MEMBERS.T @ theta_psi @ MEMBERS)
    psi_in_class = conditional(MEMBERS.T * alternative.weights)
    factored = MEMBERS @ between_classes @ psi_in_class
    assert conditional(theta_psi) == pytest.approx(factored, abs=1e-12)  # (29)

    x_class_psi = np.einsum("tpx,tc->xcp", joint, MEMBERS)
    assert dependence(given_class_of_second(x_class_psi.reshape(-1, 6))) < 1e-14  # (30)

    theta_in_class = conditional(MEMBERS.T * null.weights)
    rebuilt = np.einsum("xcq,qd,ct,dp->tpx", x_class_psi, MEMBERS, theta_in_class, psi_in_class)
    assert joint == pytest.approx(rebuilt, abs=1e-12)  # (31)
    posterior = conditional(rebuilt.sum(axis=0).T)
    assert world.m0(MANIFEST, null, alternative).weights == pytest.approx(posterior)  # (32)


@pytest.mark.parametrize(("bptv", "mass"), [(LATENT, 7 / 10), (MANIFEST, 8 / 15)])
def test_the_conditions_of_theorem_3_2_do_not_give_embeddability(bptv, mass):
    # With one θ, and each ψ a class of its own, (27) and (28) hold trivially.
    world, null = World([2], 1, 0), certain([1 / 2, 0, 1 / 2])
    alternative = FiniteAlternative(np.array([[2, 0, 2], [0, 1, 3]]) / 4, np.full(2, 1 / 2))
    assert world.m0(bptv, null, alternative).weights[:, 0] == pytest.approx(mass)

    experiment, rng = world.experiment(null), np.random.default_rng(0)
    draws = bptv.given(experiment.prior(1, rng), experiment, alternative).draw(20_000, rng)
    assert (draws[..., 1] == 1 / 2).mean() == pytest.approx(mass, abs=0.012)


@examples
@given(worlds)
def test_the_strategies_agree_when_the_latent_detail_says_nothing_of_psi(world):
    models = world.models(same_detail=True)
    assert world.m0(LATENT, *models).weights == pytest.approx(world.m0(MANIFEST, *models).weights)


@examples
@given(worlds, st.floats(0.1, 20), st.floats(0.05, 0.95))
def test_the_strategies_agree_for_a_dirichlet_process(world, n0, f0):
    null, process = world.models()[0], enc.DirichletProcess(n0, (1 - f0, f0))
    assert world.experiment(null).latent_outcomes(np.zeros((1, 2))) is not None
    first, second = (world.m0(bptv, null, process) for bptv in (LATENT, MANIFEST))
    grid = common_grid(first, second)
    assert first.density(grid) == pytest.approx(second.density(grid), abs=1e-12)


def finite_test(world, null, alternative, **parts):
    test = enc.EncompassingTest(
        null=null,
        alternative=alternative,
        observability=world.experiment(null).observability,
        bptv=enc.Degenerate(),
        functional=enc.Identity(),
        divergence=enc.Wasserstein(),
        evaluation=enc.Exact(),
        calibration=enc.Enumerated(),
    )
    return attrs.evolve(test, **parts).run(np.ones(world.n), n_resamples=1, rng=0, n_jobs=1)


@examples
@given(worlds)
def test_43_equal_priors_leave_nothing_to_test(world):
    null, other = world.models()
    result = finite_test(world, null, FiniteAlternative(null.likelihood, null.weights))
    assert result.pvalue is None
    assert "same prior" in result.reason
    assert finite_test(world, null, other).statistic > 0


@pytest.mark.parametrize("bptv", [LATENT, MANIFEST, enc.Degenerate()])
def test_simulation_agrees_with_exact_evaluation(bptv):
    world = World([0, 3, 4], 3, 7)
    exact = finite_test(world, *world.models(), bptv=bptv)
    parts = {"evaluation": enc.Simulation(50_000, 50_000), "calibration": enc.PriorPredictive()}
    simulated = finite_test(world, *world.models(), bptv=bptv, **parts)
    assert simulated.statistic == pytest.approx(exact.statistic, abs=0.004)


def test_what_cannot_be_exact_is_refused_by_name():
    world = World([0, 1], 30, 0)
    null, alternative = world.models()
    with pytest.raises(enc.CompositionError, match=r"(?s)LatentExpectation.*too many"):
        finite_test(world, null, alternative, bptv=LATENT)
    with pytest.raises(enc.CompositionError, match="DiscreteLaw with Betas"):
        finite_test(world, null, enc.DirichletProcess())
