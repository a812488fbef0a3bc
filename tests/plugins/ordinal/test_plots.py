import io

import attrs
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import encompassing as enc
from tests.plugins.ordinal.awkward import HOSTILE, stored
from tests.plugins.ordinal.naive import MIGRAINE


def new_axes():
    return Figure(layout="constrained").add_subplot()


def squares(ax):
    return np.sum(ax.images[0].get_array() ** 2)


@pytest.fixture(scope="module")
def result():
    return enc.polychoric_test(MIGRAINE, n_resamples=19, rng=0, n_jobs=1)


def test_the_residuals_of_counts_estimates_and_results_square_to_g2(result):
    for given in (MIGRAINE.tolist(), result.estimate, result):
        ax = new_axes()
        assert enc.plot_residuals(given, ax) is ax
        assert squares(ax) == pytest.approx(15.918, abs=1e-3)
    assert ax.images[0].get_array()[0, 3] > 2


def test_a_result_is_compared_with_its_own_copula(result):
    test = attrs.evolve(result.test, null=enc.GumbelCopula())
    gumbel = test.run(MIGRAINE, n_resamples=1, rng=0, n_jobs=1)
    g2 = 2 * 801 * gumbel.experiment.fit(MIGRAINE / 801).distance
    assert squares(enc.plot_residuals(gumbel, new_axes())) == pytest.approx(g2, rel=1e-3)


def test_a_table_that_fits_exactly_is_blank():
    assert squares(enc.plot_residuals(stored("perfect_positive"), new_axes())) == 0


def test_labels_stay_text():
    labels = [*HOSTILE[:3], "$x^2$"]
    ax = enc.plot_residuals(pd.DataFrame(MIGRAINE, labels, labels), new_axes())
    ax.figure.savefig(io.BytesIO(), format="png")
    for ticks in (ax.get_xticklabels(), ax.get_yticklabels()):
        assert [tick.get_text() for tick in ticks] == labels
        assert not any(tick.get_parse_math() for tick in ticks)


def test_a_result_draws_each_of_its_pictures(result):
    assert result.plot(new_axes()).get_xlabel() == "Test statistic"
    assert result.plot(new_axes(), kind="posteriors").get_ylabel() == "Share of draws"
    assert result.plot(new_axes(), kind="residuals").images
    with pytest.raises(enc.ParameterError, match="'residuals'"):
        result.plot(kind="pie")
