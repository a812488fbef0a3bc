import math

import numpy as np
import pytest
from scipy import special, stats

from encompassing_plugins.dirichlet.finite import DirichletLaw, dirichlet_draws
from encompassing_plugins.dirichlet.kernels import compiled_draws, layer_widths


@pytest.mark.parametrize(
    "concentration", [(1, 1, 1), (0.2, 1.5, 4), (2, 50, 300), (0.6, 0.9), (1e9, 3e11, 1e12)]
)
@pytest.mark.parametrize("size", [2_000, 300_000], ids=["numpy", "compiled"])
def test_each_cell_is_a_beta(concentration, size):
    draws = dirichlet_draws(np.array([concentration]), size, np.random.default_rng(1))[0]
    assert np.allclose(draws.sum(axis=1), 1)
    total = sum(concentration)
    for cell, a in zip(draws.T, concentration, strict=True):
        edges = stats.beta.ppf(np.linspace(0, 1, 41), a, total - a)
        assert stats.chisquare(np.histogram(cell, edges)[0]).pvalue > 1e-4


@pytest.mark.parametrize("shape", [1.0, 3.0, 1e6])
def test_the_kernel_gets_the_far_tails_right(shape):
    # Beside a huge parameter, a cell's share is its gamma.
    draws = compiled_draws(np.array([[shape, 1e20]]), 4_000_000, np.random.default_rng(2))
    levels = np.r_[0, 5e-6, 2e-5, 1e-4, 1e-3, 0.01, np.arange(1, 10) / 20]
    levels = np.r_[levels, 0.5, 1 - levels[::-1]]
    counts = np.histogram(draws[0, :, 0] * 1e20, special.gammaincinv(shape, levels))[0]
    assert stats.chisquare(counts, counts.sum() * np.diff(levels)).pvalue > 1e-4


def test_the_layers_have_equal_areas_up_to_the_mode():
    widths = layer_widths()
    areas = widths[1:-1] * np.diff(np.exp(-(widths[1:] ** 2) / 2))
    assert areas == pytest.approx(widths[0] * math.exp(-(widths[1] ** 2) / 2), rel=1e-9)


def test_each_row_has_its_own_parameters():
    rng = np.random.default_rng(3)
    concentration = rng.uniform(0.5, 30, (30_000, 3))
    first = dirichlet_draws(concentration, 1, rng)[:, 0, 0]
    levels = special.betainc(concentration[:, 0], concentration[:, 1:].sum(axis=1), first)
    assert stats.kstest(levels, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("scale", [1e-2, 1e-6, 1e-200])
def test_tiny_parameters_do_not_underflow_to_nan(scale):
    law = DirichletLaw(scale * np.array([[1.0, 3.0, 6.0]]))
    draws = law.draw(40_000, np.random.default_rng(4))
    assert np.allclose(draws.sum(axis=2), 1)
    assert draws.mean(axis=1) == pytest.approx(law.mean()[:, 0], abs=0.01)


def test_a_seed_repeats_the_draws():
    first, second, third = (
        compiled_draws(np.full((2, 3), 2.0), 50, np.random.default_rng(seed)) for seed in (5, 5, 6)
    )
    assert (first == second).all()
    assert (first != third).all()
