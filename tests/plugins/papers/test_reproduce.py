import json

import numpy as np
import pytest
from click.testing import CliRunner

from encompassing.cli.main import main
from encompassing.procedure.simulation import Simulation
from encompassing_plugins.papers.generators import PossibilityA
from encompassing_plugins.papers.series import Series, statistics_of

# The largest value, mean and standard deviation, by high-precision quadrature.
SIGN = {
    5: (0.184894953077, 0.0819663036148, 0.0313646399499),
    10: (0.11433590457, 0.0597077922741, 0.0201911353819),
    20: (0.0652529241188, 0.0425815558586, 0.0146611647473),
    50: (0.0407550403423, 0.0269605546577, 0.0103230522269),
    100: (0.0289616333798, 0.0190466821883, 0.00775624158707),
}


def reproduce(*arguments):
    return CliRunner().invoke(main, ["reproduce", *arguments, "--seed", "1"])


def rows(*arguments):
    return json.loads(reproduce(*arguments, "--json").stdout)["rows"]


def test_sign_is_exact_and_marks_the_one_misprint():
    found = rows("sign")
    ours = [[row["max"], row["mean"], row["sd"]] for row in found]
    np.testing.assert_allclose(ours, list(SIGN.values()), rtol=0, atol=1e-7)
    assert [(row["n"], row["differs"]) for row in found if row["differs"]] == [(5, ["max"])]
    assert "0.1849  0.1844 *" in reproduce("sign").stdout


def test_power_follows_the_paper():
    found = rows("power", "--resamples", "60")
    settings = {(row["k"], row["n"], row["possibility"], row["trial"]) for row in found}
    assert len(settings) == len(found) == 48
    for possibility in "AB":
        gaps = [
            r["rate"] - r["published"]["rate"] for r in found if r["possibility"] == possibility
        ]
        assert abs(np.mean(gaps)) < 0.07
    assert sum(bool(row["differs"]) for row in found) <= 2


def test_variances_match_except_under_the_printed_thresholds():
    found = rows("variances", "--resamples", "10000")
    marked = {
        possibility: sum(len(row["differs"]) for row in found if row["possibility"] == possibility)
        for possibility in ("A", "B", "B'")
    }
    assert (marked["A"], marked["B"]) == (0, 12)
    assert marked["B'"] <= 1


def test_migraine_has_the_papers_statistic_and_a_narrower_null():
    found = rows("migraine", "--resamples", "400")
    assert [(row["null_draws"], row["groups"]) for row in found] == [
        (draws, groups) for draws in (400, 800) for groups in (8, 4, 2)
    ]
    for row in found:
        assert row["statistic"] == pytest.approx(0.69, abs=0.07)
        assert row["quantile"] == pytest.approx(0.52, abs=0.15)
        assert "pvalue" in row["differs"]


def test_series_keep_empty_categories_and_do_not_depend_on_workers():
    def with_empty_row(n, size, rng):
        return np.pad(PossibilityA(3).tables(n, size, rng), [(0, 0), (0, 1), (0, 1)])

    series = [Series.of(4, 20, Simulation(20, 20), with_empty_row, size) for size in (1501, 3)]
    one, many = (statistics_of(series, 1, n_jobs) for n_jobs in (1, 2))
    assert [len(values) for values in one] == [1501, 3]
    assert np.isfinite(one[0]).all()
    np.testing.assert_array_equal(np.concatenate(one), np.concatenate(many))


@pytest.mark.parametrize("study", ["power", "variances", "migraine"])
def test_too_few_resamples_are_refused(study):
    result = reproduce(study, "--resamples", "5")
    assert result.exit_code == 2
    assert "needs at least" in result.stderr
