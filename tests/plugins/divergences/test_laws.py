"""Each divergence against its own laws, and against closed forms."""

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from scipy.special import betaln, digamma

import encompassing as enc
from encompassing_plugins.dirichlet.beta import Betas
from tests.plugins.binary.sign import SIMULATED, bits, run

examples = settings(max_examples=40, deadline=None, derandomize=True)
W, L1, KL = enc.Wasserstein(), enc.L1(), enc.KullbackLeibler()
PARTITION = enc.KullbackLeibler(tails=False)

# Eighths, so that ties are common and shifting them is exact.
draws = arrays(int, st.integers(4, 60), elements=st.integers(-40, 40)).map(
    lambda values: values[None, :, None] / 8
)
betas = st.builds(Betas, *2 * [arrays(float, 1, elements=st.floats(0.05, 500))])


@examples
@given(draws, draws)
def test_wasserstein_matches_scipy(p, q):
    assert W(p, q).item() == pytest.approx(stats.wasserstein_distance(p.ravel(), q.ravel()))


@examples
@given(draws, draws, st.sampled_from([W, L1, KL]))
def test_estimates_are_finite_and_vanish_on_equal_draws(p, q, divergence):
    assert -1e-12 <= divergence(p, q).item() < np.inf
    assert divergence(p, p[:, ::-1]).item() == 0


@examples
@given(draws, draws)
def test_symmetry_range_and_direction(p, q):
    assert W(p, q) == pytest.approx(W(q, p))
    assert L1(p, q) == pytest.approx(L1(q, p))
    assert L1(p, q) <= L1(p, q + 100) + 1e-12
    assert L1(p, q + 100) == pytest.approx(2)
    assert enc.KullbackLeibler(reverse=True)(p, q) == KL(q, p)


@examples
@given(draws, draws)
def test_changes_of_scale(p, q):
    assert W(4 * p + 1, 4 * q + 1) == pytest.approx(4 * W(p, q))
    assert L1(np.exp(p), np.exp(q)) == L1(p, q)
    assert PARTITION(np.exp(p), np.exp(q)) == PARTITION(p, q)
    assert KL(4 * p - 1, 4 * q - 1) == pytest.approx(KL(p, q))


@pytest.mark.parametrize(
    ("divergence", "expected"),
    [(W, 1), (L1, 4 * stats.norm.cdf(0.5) - 2), (PARTITION, 0.5), (enc.Shift(), 1)],
)
def test_estimates_for_shifted_normals(divergence, expected):
    rng = np.random.default_rng(0)
    p, q = rng.normal(0, 1, (40, 4_000, 1)), rng.normal(1, 1, (40, 10_000, 1))
    assert divergence(p, q).mean() == pytest.approx(expected, abs=0.015)


def test_the_direction_of_kl():
    rng = np.random.default_rng(0)
    narrow, wide = rng.normal(0, 1, (1, 40_000, 1)), rng.normal(0, 2, (1, 40_000, 1))
    assert KL(narrow, wide) == pytest.approx(np.log(2) - 3 / 8, abs=0.015)


@pytest.mark.parametrize("divergence", [W, L1])
def test_outputs_and_replicates_are_compared_apart(divergence):
    rng = np.random.default_rng(0)
    p, q = rng.normal(size=(3, 40, 2)), rng.normal(size=(3, 70, 2))
    q[0] = 0
    alone = [
        [divergence(p[[r]][..., [k]], q[[r]][..., [k]]).item() for k in (0, 1)] for r in (0, 1, 2)
    ]
    assert divergence(p, q) == pytest.approx(np.array(alone))


def test_kl_of_several_outputs_is_one_value():
    rng = np.random.default_rng(0)
    p, q = rng.normal(0, 1, (6, 1_000, 2)), rng.normal(0.5, 1, (6, 1_500, 2))
    assert KL(p, q).shape == (6,)
    assert KL(p, q).mean() == pytest.approx(0.25, abs=0.07)


def test_a_constant_replicate_is_far_but_finite():
    spread, constant = np.linspace(0, 1, 100).reshape(1, -1, 1), np.full((1, 100, 1), 0.5)
    assert 2 < KL(spread, constant) < 10
    assert 2 < KL(constant, spread) < 10
    assert KL(constant, constant) == 0


@examples
@given(betas, betas)
def test_exact_kl_of_betas(p, q):
    expected = (
        betaln(q.a, q.b)
        - betaln(p.a, p.b)
        + (p.a - q.a) * (digamma(p.a) - digamma(p.a + p.b))
        + (p.b - q.b) * (digamma(p.b) - digamma(p.a + p.b))
    )
    assert KL.exact(p, q) == pytest.approx(expected, rel=1e-8, abs=1e-9)


@examples
@given(betas, betas, betas)
def test_exact_inequalities(p, q, r):
    for metric in (W, L1):
        assert metric.exact(p, q) == pytest.approx(metric.exact(q, p))
        assert metric.exact(p, r) <= metric.exact(p, q) + metric.exact(q, r) + 1e-8
    shift = enc.Shift().exact(p, q)
    assert shift == pytest.approx(q.a / (q.a + q.b) - p.a / (p.a + p.b), abs=1e-9)
    assert abs(shift) - 1e-9 <= W.exact(p, q) <= L1.exact(p, q) / 2 + 1e-9
    assert L1.exact(p, q) ** 2 / 2 <= KL.exact(p, q) + 1e-9  # Pinsker


@attrs.frozen
class Constant(enc.Functional):
    def __call__(self, psi, experiment):
        return np.ones(psi.shape[:2])


class Misfit(enc.Identity):
    measures_misfit = True


@pytest.mark.parametrize("divergence", [KL, L1])
@pytest.mark.parametrize(
    "parts", [{"functional": Constant()}, {"functional": Misfit(), "bptv": enc.Degenerate()}]
)
def test_a_point_mass_is_refused_by_name(divergence, parts):
    with pytest.raises(enc.CompositionError, match=f"{type(divergence).__name__}.*point mass"):
        run(bits(3, 8), divergence=divergence, **parts, **SIMULATED)


def test_fitted_tails_recover_the_kl_of_a_wider_normal():
    p, q = np.random.default_rng(0).standard_normal((2, 100, 4_000, 1))
    expected = (4 - 1) / 2 - np.log(2)
    assert KL(2 * p, q).mean() == pytest.approx(expected, abs=0.05)
    assert PARTITION(2 * p, q).mean() < 0.7 * expected
