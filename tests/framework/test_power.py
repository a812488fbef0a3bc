import io
import math
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats
from scipy.special import ndtr, ndtri

import encompassing as enc
from encompassing.power.rates import adjusted_rate, wilson


def centred(n, rng):
    return rng.standard_normal(n)


def shifted(n, rng):
    return 0.4 + rng.standard_normal(n)


def z_test(x):
    return ndtr(-x.sum() / math.sqrt(len(x)))


def coin(x, rng):
    return rng.random()


def study(tests, generators=(centred, shifted), sizes=(10, 40), **options):
    return enc.power_study(tests, generators, sizes, **{"n_datasets": 20, "rng": 0} | options)


def test_power_matches_the_closed_form_and_adjustment_undoes_a_liberal_test():
    tests = {"z": z_test, "liberal": lambda x: z_test(x) / 3}
    rates = study(tests, n_datasets=3000, null="centred").power()
    rates = rates.set_index(["test", "generator", "n"])
    for n in (10, 40):
        truth = ndtr(0.4 * math.sqrt(n) + ndtri(0.05))
        honest, liberal = rates.loc["z", "shifted", n], rates.loc["liberal", "shifted", n]
        assert honest.power == pytest.approx(truth, abs=0.03)
        assert liberal.low > truth
        assert liberal.adjusted == honest.adjusted == pytest.approx(truth, abs=0.05)
        assert rates.loc["liberal", "centred", n].power == pytest.approx(0.15, abs=0.02)
        assert rates.loc["liberal", "centred", n].adjusted == pytest.approx(0.05)


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_the_raw_interval_is_wilsons(hits):
    expected = stats.binomtest(hits, 40).proportion_ci(method="wilson")
    rate = wilson(hits / 40, 40)
    assert (rate.low, rate.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("shift", [0.5, 1.6, 3.5])
def test_the_adjusted_interval_covers_though_its_cut_off_is_estimated(shift):
    rng, truth = np.random.default_rng(1), ndtr(shift + ndtri(0.05))
    rates = [
        adjusted_rate(rng.standard_normal(500) - shift, rng.standard_normal(500), 0.05)
        for _ in range(1000)
    ]
    assert 0.925 < np.mean([rate.low <= truth <= rate.high for rate in rates]) < 0.98


def test_tied_pvalues_are_adjusted_to_the_exact_size():
    null, values = np.repeat([0.01, 0.5], [20, 80]), np.repeat([0.01, 0.5], [60, 40])
    assert adjusted_rate(null, null, 0.05).estimate == pytest.approx(0.05)
    assert adjusted_rate(values, null, 0.05).estimate == pytest.approx(0.15)


def test_no_power_is_adjusted_without_a_cut_off():
    assert study(z_test, n_datasets=19, null="centred").power()["adjusted"].isna().all()


def test_tests_see_the_same_data_even_if_one_changes_them():
    def vandal(x):
        x[:] = 0
        return 1

    values = study({"before": z_test, "vandal": vandal, "after": z_test}).values
    np.testing.assert_array_equal(values[0], values[2])
    assert len(np.unique(values[0])) == values[0].size


def test_a_seed_repeats_a_study_on_any_workers_and_as_it_grows():
    small = study([coin, z_test], shifted, 40, rng=None, n_jobs=1)
    tests = {"other": coin, "coin": coin, "z_test": z_test}
    large = study(tests, n_datasets=300, rng=small.seed, n_jobs=3)
    np.testing.assert_array_equal(large.values[1:, 1:, 1:, :20], small.values)
    assert len(np.unique(large.values[:2])) == large.values[:2].size
    assert not np.array_equal(study(coin).values, study(coin, rng=1).values)


def test_a_test_gets_only_the_options_that_it_names():
    seen = set()

    def test(x, *, rng, n_jobs=-1, n_resamples=999):
        seen.add((type(rng), n_jobs, n_resamples))
        return SimpleNamespace(pvalue=np.array([0.5]))

    study(partial(test, n_resamples=7))
    study([test, z_test], n_resamples=9)
    assert seen == {(np.random.Generator, 1, 7), (np.random.Generator, 1, 9)}


def test_a_composed_test_runs_as_its_function_does():
    composed = enc.polychoric_test([[9, 4, 1], [3, 8, 4], [1, 3, 9]], n_resamples=9).test
    first, second = (
        study({"test": test}, enc.PossibilityA(3), 200, n_datasets=5, n_resamples=19).values
        for test in (composed, enc.polychoric_test)
    )
    np.testing.assert_array_equal(first, second)
    assert np.isin(first, np.arange(1, 21) / 20).all()


def test_refusals_are_counted_and_do_not_reject():
    def choosy(x):
        if x[0] > 1:
            raise enc.DataError("Too large.")
        if x[0] > 0:
            return SimpleNamespace(pvalue=None, reason="Saturated.")
        return 0.001 if x[0] > -1 else math.nan

    found = study(choosy, centred, 5, n_datasets=400)
    (row,) = found.power().itertuples()
    assert list(found.pvalues) == ["test", "generator", "n", "dataset", "pvalue", "reason"]
    assert found.pvalues["reason"].nunique() == 3
    assert (row.datasets, row.refused) == (400, found.pvalues["pvalue"].isna().sum())
    assert row.power == pytest.approx(1 - row.refused / 400)
    assert f"choosy refused {row.refused} of 400" in str(found)


def test_a_fault_in_a_test_stops_the_study_and_says_where():
    with pytest.raises(KeyError) as caught:
        study(lambda x: {}[0])
    assert "data set 0 of 'centred', n = 10" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tests": []}, "at least one test"),
        ({"tests": "shapiro"}, "callable"),
        ({"tests": [lambda x: 0, lambda x: 1]}, "same name"),
        ({"tests": lambda x: 1.5}, "from 0 to 1"),
        ({"tests": lambda x: True}, "from 0 to 1"),
        ({"tests": lambda x: (2.3, 0.04)}, "from 0 to 1"),
        ({"tests": partial(enc.polychoric_test, preset="best")}, "preset"),
        ({"generators": np.zeros(3)}, "callable"),
        ({"sizes": [10, 10]}, "different whole"),
        ({"sizes": 2.5}, "different whole"),
        ({"n_datasets": 0}, "n_datasets"),
        ({"n_datasets": 10**8}, "past the limit"),
        ({"n_resamples": 0}, "n_resamples"),
        ({"null": "normal"}, "'centred', 'shifted'"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(enc.EncompassingError, match=message):
        study(**{"tests": z_test} | options)


def test_the_plot_draws_the_rates_and_names_stay_text():
    names = ["_hidden", r"$\broken{$", "<b>\x1b[31m"]
    found = study(dict.fromkeys(names, z_test), null="centred")
    ax = Figure().subplots()
    assert found.plot(ax, generator="shifted", adjusted=True) is ax
    ax.figure.savefig(io.BytesIO(), format="png")
    shown = [text.get_text() for text in ax.get_legend().get_texts()]
    assert shown == ["_hidden: shifted", r"$\broken{$: shifted", r"<b>\x1b[31m: shifted"]
    assert list(ax.lines[0].get_ydata()) == list(found.power()["adjusted"][2:4])
    assert "\x1b" not in str(found)
    assert "<b>" not in found._repr_html_()
    with pytest.raises(enc.ParameterError, match="needs a null"):
        study(z_test).plot(ax, adjusted=True)
