import numpy as np
import pytest
from hypothesis import given
from scipy import stats

import encompassing as enc
from encompassing_plugins.ordinal.estimation.table_fit import fit_tables
from encompassing_plugins.ordinal.families.gaussian_kernels import hermite_scores
from tests.plugins.ordinal import naive

GAUSSIAN = enc.GaussianCopula()


def at(rho, rows, columns):
    return np.array([[rho]]), np.array([rows]), np.array([columns])


@pytest.mark.parametrize("rho", [-0.995, -0.9, -0.3, 0.0, 0.05, 0.6, 0.95, 0.999])
def test_cells_and_slopes_match_quadrature(rho):
    rows, columns = [1e-7, 0.3, 0.5, 0.2 - 1e-7], [0.1, 0.2, 0.01, 0.64, 0.05]
    expected = naive.cells(rho, rows, columns)
    assert GAUSSIAN.cells(*at(rho, rows, columns))[0] == pytest.approx(expected, abs=1e-10)
    by_differences = enc.Copula.slopes(GAUSSIAN, *at(rho, rows, columns))
    assert GAUSSIAN.slopes(*at(rho, rows, columns)) == pytest.approx(by_differences, abs=1e-8)


def test_median_split_has_sheppards_closed_form():
    rho = np.linspace(-0.9999, 0.9999, 101)[:, None]
    quadrant = GAUSSIAN.cdf(np.full((101, 1, 2), 0.5), rho)
    assert quadrant == pytest.approx(0.25 + np.arcsin(rho) / (2 * np.pi), abs=1e-10)


@pytest.mark.parametrize(
    ("rho", "low", "high"),
    [(0.9, 0.05, 0.01), (0.99, 0.2, 0.2), (0.9999, 0.1, 0.3), (0.5, 1e-9, 1e-6), (0.8, 1e-8, 0.9)],
)
def test_far_corners_keep_their_relative_accuracy(rho, low, high):
    expected = naive.log_corner(rho, stats.norm.ppf(low), stats.norm.isf(high))
    everywhere = np.ones((1, 2, 2), bool)
    logs = GAUSSIAN.log_cells(*at(rho, [low, 1 - low], [1 - high, high]), everywhere)
    mirrored = GAUSSIAN.log_cells(*at(-rho, [low, 1 - low], [high, 1 - high]), everywhere)
    assert (logs[0, 0, 1], mirrored[0, 0, 0]) == pytest.approx((expected, expected), abs=1e-6)


def test_hermite_scores_are_truncated_normal_moments():
    margin = np.array([0.02, 0.5, 0.3, 0.18])
    edges = naive.cuts(margin)
    m1, m2, m3 = (stats.truncnorm(edges[:-1], edges[1:]).moment(k) for k in (1, 2, 3))
    expected = np.column_stack([m1, m2 - 1, m3 - 3 * m1])
    assert hermite_scores(margin[None])[0] == pytest.approx(expected, abs=1e-9)


@given(naive.tables())
def test_lambda0_matches_a_scalar_search(counts):
    rho, least = naive.least_divergence(counts / counts.sum())
    fit = fit_tables(GAUSSIAN, counts / counts.sum())
    assert fit.distance[0] == pytest.approx(least, rel=1e-4, abs=1e-10)
    assert fit.theta[0, 0] == pytest.approx(rho, abs=1e-3)


@pytest.mark.parametrize("loss", ["l1", "l2"])
@pytest.mark.parametrize("shape", [(2, 3), (3, 3), (4, 4), (7, 5)])
def test_lambda1_and_lambda2_reach_the_minimum_of_a_fine_grid(loss, shape):
    rng = np.random.default_rng(1)
    rough = rng.dirichlet(np.full(np.prod(shape), 0.5), 40).reshape(-1, *shape)
    margins = (rng.dirichlet(np.full(k, 4.0), 40) for k in shape)
    smooth = 0.95 * GAUSSIAN.cells(rng.uniform(-1, 1, (40, 1)), *margins) + 0.05 * rough
    tables = np.concatenate([rough, smooth])
    fit, power = fit_tables(GAUSSIAN, tables, loss), 1 if loss == "l1" else 2
    assert fit.distance == pytest.approx((abs(fit.cells - tables) ** power).sum((1, 2)), abs=1e-7)
    grid = np.tanh(np.linspace(-6, 6, 1_501))[:, None]
    for table, found in zip(tables, fit.distance, strict=True):
        sides = (np.tile(table.sum(axis), (len(grid), 1)) for axis in (1, 0))
        losses = (abs(GAUSSIAN.cells(grid, *sides) - table) ** power).sum((1, 2))
        assert found <= losses.min() * 1.001


def test_empty_categories_change_nothing():
    table = naive.MIGRAINE / 801
    padded = np.insert(np.insert(table, [0, 2], 0, axis=0), 4, 0, axis=1)
    plain, roomy = fit_tables(GAUSSIAN, table), fit_tables(GAUSSIAN, padded)
    assert roomy.theta == pytest.approx(plain.theta, abs=1e-8)
    assert enc.SmoothMisfit().of(roomy) == pytest.approx(enc.SmoothMisfit().of(plain), rel=1e-6)
    assert roomy.distance == pytest.approx(plain.distance, rel=1e-6)
