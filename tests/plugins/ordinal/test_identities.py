"""What paper 2 proves, as properties of the components."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import encompassing as enc
from encompassing_plugins.ordinal.estimation.table_fit import fit_tables
from encompassing_plugins.ordinal.testing.presets import paper_test
from encompassing_plugins.ordinal.testing.smooth_misfit import smooth_components
from tests.plugins.ordinal.naive import tables

GAUSSIAN = enc.GaussianCopula()
FUNCTIONALS = [enc.Lambda0(), enc.Lambda1(), enc.Lambda2(), enc.SmoothMisfit()]
seeds = st.integers(0, 2**32).map(np.random.default_rng)
sizes = st.integers(2, 5)


def bound(counts):
    return paper_test(*counts.shape).observability.experiment(GAUSSIAN, counts)


def inner_parameters(model, rng):
    params = model.prior(1, rng)
    params[0, 0] *= 0.8
    return params


@given(seeds, st.sampled_from([np.exp, np.cbrt, stats.norm.ppf]))
def test_increasing_transformations_are_not_seen(rng, transform):
    """(12) and Theorem C.3: other latent margins, with moved thresholds, give the same answers."""
    latent = GAUSSIAN.sample(GAUSSIAN.prior(1, rng), 200, rng)[0]
    alpha = np.sort(rng.random((2, 3)))
    seen = enc.Discretization().observe(latent, alpha)
    assert np.array_equal(seen, enc.Discretization().observe(transform(latent), transform(alpha)))


@given(sizes, sizes, seeds)
def test_dimension_of_the_null(r, c, rng):
    """(19), (27) and Corollary 3.2: the family has 1 + (r-1) + (c-1) dimensions, all for 2x2."""
    model = bound(np.ones((r, c), int))
    params = inner_parameters(model, rng)
    nudges = np.eye(1 + r + c)
    moves = [nudges[0], *(nudges[k] - nudges[k + 1] for k in range(1, r + c) if k != r)]
    jacobian = (model.law(params + 1e-6 * np.array(moves)) - model.law(params)) / 1e-6
    rank = np.linalg.matrix_rank(jacobian.reshape(len(moves), -1), tol=1e-4)
    assert rank == r + c - 1 == r * c - 1 - model.degrees_of_freedom
    assert (model.degrees_of_freedom == 0) == (r == c == 2)


@given(sizes, sizes, seeds)
def test_parameters_are_identified(r, c, rng):
    """Theorem 3.1: the cell probabilities give back ρ and the thresholds, with no misfit."""
    model = bound(np.ones((r, c), int))
    params = inner_parameters(model, rng)
    psi = model.law(params)[None]
    assert model.fit(psi).params == pytest.approx(params, abs=1e-6)
    assert [functional(psi, model).item() for functional in FUNCTIONALS] == pytest.approx(
        [0] * 4, abs=1e-8
    )


@given(sizes, sizes, seeds)
def test_the_two_priors_agree_on_the_margins(r, c, rng):
    """(55) and (56): under both models of the published test, a row's share is Beta(c, rc - c)."""
    test, model = paper_test(r, c), bound(np.ones((r, c), int))
    alternative = test.alternative.posterior(np.zeros((1, r, c)), model).draw(500, rng)[0]
    for cells in (alternative, model.law(model.prior(500, rng))):
        assert stats.kstest(cells[:, 0].sum(1), stats.beta(c, r * c - c).cdf).pvalue > 1e-6
        assert stats.kstest(cells[:, :, 0].sum(1), stats.beta(r, r * c - r).cdf).pvalue > 1e-6


@given(st.integers(2, 200), seeds)
def test_predictive_covariance_of_the_alternative(n, rng):
    """(79)."""
    prior = paper_test(3, 3).alternative.posterior(np.zeros((1, 3, 3)), bound(np.ones((3, 3), int)))
    counts = rng.multinomial(n, prior.draw(8_000, rng).reshape(-1, 9))
    expected = n * (9 + n) / 10 * (np.eye(9) / 9 - 1 / 81)
    assert np.cov(counts.T) == pytest.approx(expected, abs=0.15 * expected[0, 0])


@given(tables(), st.sampled_from([np.transpose, np.flipud, np.fliplr]))
def test_transposing_or_reversing_changes_no_functional(counts, turn):
    turned = turn(counts)
    for functional in FUNCTIONALS:
        first, second = (functional(t[None, None] / t.sum(), bound(t)) for t in (counts, turned))
        assert second == pytest.approx(first, rel=1e-5, abs=1e-9)
    sign = 1 if turn is np.transpose else -1
    assert enc.polychoric(turned).rho == pytest.approx(sign * enc.polychoric(counts).rho, abs=1e-9)


def test_reversal_changes_nothing_at_exactly_zero_correlation():
    arch = np.array([[30, 5, 5, 30], [10, 20, 20, 10], [5, 15, 15, 5]])
    fits = (fit_tables(GAUSSIAN, t / t.sum()) for t in (arch, arch[::-1], arch.T))
    values = [enc.SmoothMisfit().of(fit).item() for fit in fits]
    assert values == pytest.approx([values[0]] * 3)


@pytest.mark.parametrize(
    ("shape", "directions"), [((2, 3), 1), ((2, 4), 2), ((3, 3), 3), ((6, 5), 5)]
)
def test_smooth_components_are_standard_normal_where_there_is_room(shape, directions):
    rows, columns = (np.arange(2, k + 2) / np.arange(2, k + 2).sum() for k in shape)
    cells = GAUSSIAN.cells(np.array([[-0.5]]), rows[None], columns[None])
    samples = np.random.default_rng(3).multinomial(10**6, cells.ravel(), 5_000) / 10**6
    z = 1_000 * smooth_components(fit_tables(GAUSSIAN, samples.reshape(-1, *shape)))
    used = z.any(axis=0)
    assert used.sum() == directions
    assert z.T @ z / len(z) == pytest.approx(np.diag(used * 1.0), abs=0.07)
