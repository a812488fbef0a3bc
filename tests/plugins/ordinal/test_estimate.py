import json
from pathlib import Path

import numpy as np
import pytest

import encompassing as enc
from tests.plugins.ordinal.naive import MIGRAINE

# Each method has ρ, G² and the two standard errors, from an optimisation in 40 digits.
PUBLISHED = json.loads(Path(__file__).with_name("published_tables.json").read_text())


@pytest.mark.parametrize("method", ["two-step", "ml"])
@pytest.mark.parametrize("name", PUBLISHED)
def test_published_tables(name, method):
    fit = enc.polychoric(PUBLISHED[name]["counts"], method)
    rho, g2, se, se_empirical = PUBLISHED[name][method]
    assert fit.rho == pytest.approx(rho, abs=1e-7)
    assert fit.g2 == pytest.approx(g2, rel=1e-6, abs=1e-6)
    assert (fit.se, fit.se_empirical) == pytest.approx((se, se_empirical), rel=1e-5)
    assert fit.df == PUBLISHED[name]["df"]


def test_thresholds_and_interval():
    fit = enc.polychoric(MIGRAINE)
    assert fit.row_thresholds == pytest.approx([-0.86959943, -0.02347246, 0.82919997])
    assert enc.polychoric(MIGRAINE, "ml").column_thresholds[2] == pytest.approx(1.65442676)
    assert fit.g2_pvalue == pytest.approx(0.04356605)
    (low, high), (wider, _) = fit.interval(), fit.interval(0.99)
    assert wider < low < fit.rho < high
    assert high - low == pytest.approx(2 * 1.96 * fit.se, rel=0.01)


@pytest.mark.parametrize("method", ["two-step", "ml"])
@pytest.mark.parametrize(
    ("counts", "rho"), [([[90, 8], [0, 2]], 1), (np.diag([20, 30, 25])[::-1], -1)]
)
def test_the_boundary_has_no_standard_error(counts, rho, method):
    fit = enc.polychoric(counts, method)
    assert (fit.rho, fit.g2, fit.boundary) == (rho, 0, True)
    assert fit.se is fit.se_empirical is fit.interval() is None
    assert "boundary" in str(fit)


def test_an_unknown_method_is_refused():
    with pytest.raises(enc.ParameterError, match="'two-step', 'ml', got 'mle'"):
        enc.polychoric(MIGRAINE, "mle")


def test_maximum_likelihood_converges_under_gross_misfit():
    """The figures are the best of three starts of a plain quasi-Newton search."""
    fit = enc.polychoric([[22, 4, 0], [0, 93979, 56], [272, 2165, 3502]], "ml")
    assert (fit.rho, fit.g2) == pytest.approx((0.6463336, 13518.7481), rel=1e-7)


@pytest.mark.parametrize("method", ["two-step", "ml"])
def test_a_huge_count_does_not_spoil_the_empirical_standard_error(method):
    """A saturated table is its own fit, so the two standard errors are equal."""
    fit = enc.polychoric([[9 * 10**11, 1], [1, 1]], method)
    assert fit.se_empirical == pytest.approx(fit.se, rel=1e-4)


def test_maximum_likelihood_beside_huge_counts_gains_the_same_however_the_table_is_turned():
    counts = np.array([[2, 1, 0], [1, 2, 0], [0, 0, 0]]) * 10**11 + [
        [0, 0, 1],
        [0, 0, 1],
        [1, 1, 0],
    ]
    first, second = (enc.polychoric(t, "ml") for t in (counts, counts[::-1]))
    assert first.g2 < enc.polychoric(counts).g2
    assert (second.g2, second.se_empirical) == pytest.approx((first.g2, first.se), rel=1e-4)


@pytest.mark.parametrize("method", ["two-step", "ml"])
@pytest.mark.parametrize(
    ("counts", "rho", "g2"),
    [([[1, 10**7], [10**7, 1]], -1, 0), ([[10**6, 0, 0], [1, 10**6, 1], [0, 1, 10**6]], 1, None)],
)
def test_a_correlation_too_near_the_boundary_to_compute_is_put_on_it(counts, rho, g2, method):
    fit = enc.polychoric(counts, method)
    assert (fit.rho, fit.g2, fit.boundary) == (rho, g2, True)
    assert fit.se is fit.se_empirical is fit.g2_pvalue is None


@pytest.mark.parametrize("level", [95, "high"])
def test_a_bad_level_is_refused(level):
    with pytest.raises(enc.ParameterError, match="between 0 and 1"):
        enc.polychoric(MIGRAINE).interval(level)


@pytest.mark.parametrize(
    ("counts", "rho", "g2"),
    [
        ([[1, 0, 1], [0, 300_000, 0], [0, 0, 1]], 0.190695, 71.8944),
        ([[9, 1, 1], [1, 10**7, 0], [0, 1, 30]], 0.759394, 412.1121),
    ],
)
def test_far_corners_beside_a_dominant_middle_category(counts, rho, g2):
    """The expected values are from SciPy's adaptive quadrature of each cell."""
    fit = enc.polychoric(counts)
    assert (fit.rho, fit.g2) == pytest.approx((rho, g2), rel=1e-4)
