import pickle

import numpy as np
import pytest
from scipy.special import ndtri

import encompassing as enc

GENERATORS = [
    enc.NullTables(3),
    enc.PossibilityA(3),
    enc.PossibilityB(3),
    enc.PossibilityB(3, quantiles="mixture", uniform=True),
]


def respondent_by_respondent(n, rng):
    components = 1 + rng.poisson(2)
    member = rng.choice(components, n, p=rng.dirichlet(np.ones(components)))
    rho = rng.uniform(-1, 1, components)[member]
    x, noise = rng.standard_normal((2, n))
    latent = [x, rho * x + np.sqrt(1 - rho**2) * noise]
    latent += rng.standard_normal((2, components))[:, member]
    row, column = (ndtri(rng.dirichlet([3, 3, 3]).cumsum()[:2]).searchsorted(z) for z in latent)
    return np.bincount(3 * row + column, minlength=9)


@pytest.mark.parametrize("generator", GENERATORS, ids=repr)
def test_tables_keep_their_shape_and_follow_the_seed(generator):
    rebuilt = pickle.loads(pickle.dumps(eval(f"enc.{generator!r}")))
    first, second = (each(2, np.random.default_rng(0)) for each in (generator, rebuilt))
    assert (first.shape, first.sum()) == ((3, 3), 2)
    np.testing.assert_array_equal(first, second)
    cells = generator.cells(500, np.random.default_rng(0))
    np.testing.assert_allclose(cells.sum(axis=(1, 2)), 1)
    assert cells.min() >= 0


def test_possibility_a_has_the_covariance_79():
    tables = enc.PossibilityA(3).tables(50, 100_000, np.random.default_rng(1)).reshape(-1, 9)
    expected = 50 * 59 / 10 * (np.eye(9) / 9 - 1 / 81)
    np.testing.assert_allclose(np.cov(tables.T), expected, atol=0.6)


def test_possibility_b_matches_a_simulation_of_respondents():
    rng = np.random.default_rng(2)
    slow = np.array([respondent_by_respondent(100, rng) for _ in range(4000)])
    fast = enc.PossibilityB(3).tables(100, 40_000, rng).reshape(-1, 9)
    np.testing.assert_allclose(fast.mean(axis=0), slow.mean(axis=0), rtol=0.06)
    np.testing.assert_allclose(fast.std(axis=0), slow.std(axis=0), rtol=0.07)
    np.testing.assert_allclose(np.corrcoef(fast.T), np.corrcoef(slow.T), atol=0.06)


@pytest.mark.parametrize(
    ("generator", "weight"),
    [(enc.NullTables(4), 16), (enc.PossibilityB(4, quantiles="mixture"), 16), (GENERATORS[3], 3)],
)
def test_margins_are_dirichlet(generator, weight):
    margins, k = generator.cells(10_000, np.random.default_rng(3)).sum(axis=1), generator.k
    np.testing.assert_allclose(margins.var(axis=0), (k - 1) / k**2 / (weight + 1), rtol=0.06)


def test_bad_options_are_refused():
    for build in (
        lambda: enc.PossibilityA(1),
        lambda: enc.PossibilityB(quantiles="own"),
        lambda: enc.NullTables()(0, np.random.default_rng(0)),
    ):
        with pytest.raises(enc.ParameterError):
            build()
