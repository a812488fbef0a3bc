import attrs
import numpy as np
import pytest

import encompassing as enc
from encompassing_plugins.ordinal.testing.presets import default_test, paper_test
from tests.plugins.ordinal.awkward import stored
from tests.plugins.ordinal.naive import MIGRAINE
from tests.plugins.reading.helpers import INPUTS

BASELINE = np.loadtxt(INPUTS / "table_bare.csv", delimiter=",", dtype=int)


def test_the_published_test_on_the_migraine_table():
    """Two independent implementations give 0.71, 0.54 and 0.025, and these posterior moments."""
    result = enc.polychoric_test(MIGRAINE, "paper", n_resamples=599, rng=0)
    assert result.statistic == pytest.approx(0.71, abs=0.15)
    assert np.quantile(result.null_distribution, 0.95) == pytest.approx(0.54, abs=0.08)
    assert result.pvalue == pytest.approx(0.025, abs=0.02)
    m0, m1 = result.posteriors.m0, result.posteriors.m1
    moments = [m1.mean(), m1.std(), m0.mean(), m0.std()]
    assert moments == pytest.approx([0.01626, 0.00657, 0.00991, 0.00512], rel=0.12)
    assert "only on average over the prior" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("name", "rho", "g2", "pvalues"),
    [
        ("sparse_cells", 0.8654, 1.73, (0.5, 1)),
        ("perfect_positive", 1, 0, (1, 1)),
        ("independent", 0, 0, (1, 1)),
        ("outlier_corner", 0.9922, 325.77, (0.001, 0.001)),
        ("gross_misfit", 0, 1736.93, (0.001, 0.001)),
        ("huge_counts", 0.5912, 2276440.36, (0.001, 0.001)),
    ],
)
def test_awkward_tables(name, rho, g2, pvalues):
    result = enc.polychoric_test(stored(name).tolist(), rng=0)
    assert result.rho == pytest.approx(rho, abs=5e-5)
    assert result.estimate.g2 == pytest.approx(g2, abs=5e-3)
    assert pvalues[0] <= result.pvalue <= pvalues[1]
    assert result.health.healthy
    assert (
        0 < enc.polychoric_test(stored(name).tolist(), "paper", n_resamples=19, rng=0).pvalue <= 1
    )


def test_empty_categories_are_dropped_with_a_note():
    result = enc.polychoric_test(stored("empty_category").tolist(), rng=4)
    assert result.pvalue == enc.polychoric_test(BASELINE, rng=4).pvalue
    assert "empty" in result.notes[0]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_saturated_table_gives_rho_and_no_pvalue(preset):
    result = enc.polychoric_test(stored("tetrachoric_closed_form").tolist(), preset)
    assert result.rho == pytest.approx(np.sin(0.3 * np.pi))
    assert result.pvalue is None
    assert "cannot test latent normality" in result.reason


def test_the_limit_on_rho_is_not_taken_for_misfit():
    result = enc.polychoric_test([[10**6, 1, 0], [1, 10**6, 1], [0, 1, 10**6]], rng=0)
    assert (result.rho, result.pvalue, result.misfit.estimate) == (1, None, None)
    assert "too close to ±1" in result.reason


@pytest.mark.parametrize("turn", [np.transpose, np.flipud])
@pytest.mark.parametrize("counts", [BASELINE, BASELINE // 4], ids=["full", "sparse"])
def test_turning_a_table_moves_the_pvalue_only_by_monte_carlo_error(counts, turn):
    first, second = (
        enc.polychoric_test(t, n_resamples=4_999, rng=5) for t in (counts, turn(counts))
    )
    assert second.pvalue == pytest.approx(first.pvalue, abs=6 * first.mcse)


def test_a_sparse_tables_replicates_keep_its_margins_and_correlation():
    sparse = stored("sparse_cells")[:, ::-1]
    model = enc.Discretization().experiment(enc.GaussianCopula(), sparse)
    drawn = enc.FittedNull().samples(model, range(500), np.random.default_rng(6)).samples
    assert (drawn.sum(axis=1) == sparse.sum(axis=0)).all()
    assert (drawn.sum(axis=2) == sparse.sum(axis=1)).all()
    assert drawn.mean(axis=0) == pytest.approx(60 * model.law(model.estimate()), abs=0.5)


def test_a_departure_with_no_smooth_part_is_found():
    cells = enc.GaussianCopula().cells(np.array([[0.4]]), *np.full((2, 1, 7), 1 / 7))[0]
    checkerboard = np.pad(np.outer([1, -1] * 3, [1, -1] * 3), (0, 1))
    assert (
        enc.polychoric_test(np.round(1e5 * (cells + 0.001 * checkerboard)), rng=7).pvalue == 0.001
    )


@pytest.mark.parametrize(
    "functional", [enc.Lambda0(), enc.Lambda1(), enc.Lambda2(), enc.SmoothMisfit()]
)
@pytest.mark.parametrize(
    "divergence", [enc.KullbackLeibler(), enc.L1(), enc.Wasserstein(), enc.Shift()]
)
def test_every_functional_works_with_every_divergence(functional, divergence):
    arch = [[60, 5, 5, 5, 60], [10, 30, 10, 30, 10], [5, 10, 70, 10, 5]]
    parts = {"functional": functional, "divergence": divergence}
    test = attrs.evolve(paper_test(3, 5), evaluation=enc.Simulation(60, 60), **parts)
    assert test.run(arch, n_resamples=19, rng=8).pvalue == 0.05


def test_the_latent_strategy_gives_the_same_extended_posterior():
    manifest = paper_test(5, 5)
    first, second = (
        test.run(BASELINE, n_resamples=1, rng=9).posteriors.m0
        for test in (manifest, attrs.evolve(manifest, bptv=enc.LatentExpectation()))
    )
    assert (second.mean(), second.std()) == pytest.approx((first.mean(), first.std()), rel=0.15)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"divergence": enc.Wasserstein()}, r"LargeSample\(\) cannot honour Wasserstein\(\)"),
        ({"null": enc.Normal()}, "does not draw pairs"),
        ({"observability": enc.Discretization(row_prior=(1, 2))}, "margin of 4 categories"),
        ({"functional": enc.Lambda0()}, "2 levels for a statistic of 1 outputs"),
    ],
)
def test_parts_that_cannot_work_together_are_refused_by_name(change, message):
    with pytest.raises(enc.CompositionError, match=message):
        attrs.evolve(default_test(), **change).run(MIGRAINE, n_resamples=9)


def test_too_few_resamples_are_named_as_the_cause_of_doubt():
    result = enc.polychoric_test(np.outer([1, 2, 3], [30, 20, 10]), n_resamples=9, rng=0)
    assert result.pvalue == 1
    assert result.indecision()[0].startswith("The resamples are too few")
