import numpy as np
import pytest
from scipy import stats

import encompassing as enc
from encompassing_plugins.ordinal.diagnosis.kind import diagnose
from encompassing_plugins.ordinal.diagnosis.residuals import Residuals
from encompassing_plugins.reading.tables.counts import as_crosstab
from tests.benchmarks import alternatives
from tests.plugins.ordinal.awkward import EDGE_CASES, gaussian_cells, padded, stored
from tests.plugins.ordinal.naive import MIGRAINE


def tables(law, n, count=1, margins="skewed"):
    rng = np.random.default_rng(0)
    latent = law(200_000, rng)
    cuts = np.cumsum(alternatives.margin(margins, 5))[:-1]
    x, y = (np.searchsorted(np.quantile(values, cuts), values) for values in latent)
    cells = stats.contingency.crosstab(x, y).count / len(x)
    return rng.multinomial(n, cells.ravel(), count).reshape(-1, 5, 5)


def diagnosis(table, rejected=True):
    return diagnose(Residuals.of(table[None]), rejected).of(0, as_crosstab(table))


@pytest.mark.parametrize(
    ("law", "kind", "direction"),
    [
        (alternatives.student, "tails", "heavier"),
        (alternatives.uniform_factor, "tails", "lighter"),
        (alternatives.clayton, "asymmetry", "low"),
        (alternatives.skewed_factor, "asymmetry", "high"),
    ],
)
def test_each_departure_is_named_with_its_direction(law, kind, direction):
    (table,) = tables(law, 50_000, margins="symmetric")
    turned = {"low": "high", "high": "low"}.get(direction, direction)
    for seen, wanted in ((table, direction), (table[:, ::-1], direction), (table[::-1], turned)):
        found = diagnosis(seen)
        assert (found.kind, found.direction, found.clear) == (kind, wanted, True)


@pytest.mark.parametrize(
    ("law", "kind"), [(alternatives.student, "tails"), (alternatives.clayton, "asymmetry")]
)
def test_the_kind_is_usually_right_and_seldom_singled_out_wrongly(law, kind):
    assert np.mean(diagnose(Residuals.of(tables(law, 1000, 400)), True).kind == kind) > 0.95
    piled = diagnose(Residuals.of(tables(law, 1000, 400, "piled")), True)
    assert np.mean(piled.clear & (piled.kind != kind)) < 0.04


def test_an_asymmetry_that_changes_sign_with_the_items_is_uneven():
    x, y = np.meshgrid(*2 * [np.linspace(-1, 1, 5)])
    found = diagnosis((20_000 * gaussian_cells(5) * (1 + 0.2 * x * y * (x - y))).round())
    assert (found.kind, found.direction, found.clear) == ("asymmetry", "uneven", True)


def test_an_odd_cell_is_named_by_its_labels():
    table = (2000 * gaussian_cells(6)).round()
    table[1, 3] += 90
    found = diagnosis(table)
    assert (found.kind, found.clear) == ("cells", True)
    assert (found.cells[0].row, found.cells[0].column) == ("2", "4")
    assert found.cells[0].count > found.cells[0].expected
    corner = diagnosis(stored("outlier_corner")).cells[0]
    assert str(corner) == 'row "1", column "5" (1 seen, under 0.1 expected)'


@pytest.mark.parametrize(
    "table", [(500 * gaussian_cells(5)).round(), np.array([[90, 5, 60], [10, 95, 40]])]
)
def test_weak_evidence_or_a_table_with_room_for_one_kind_singles_out_none(table):
    found = diagnosis(table)
    assert not found.clear
    assert found.sentence.startswith("The evidence does not single out a kind.")


def test_without_a_rejection_nothing_is_claimed():
    result = enc.polychoric_test(stored("independent"), n_resamples=19, rng=0, n_jobs=1)
    assert (result.diagnosis.kind, result.diagnosis.cells) == ("none", ())
    assert "does not prove latent normality" in " ".join(str(result).split())
    saturated = diagnosis(stored("zero_cell_2x2"))
    assert saturated.kind == "none"
    assert "saturated" in saturated.sentence


@pytest.mark.parametrize("name", EDGE_CASES.split())
def test_a_padded_batch_agrees_with_single_tables(name):
    singles = [stored(name), MIGRAINE * 10**9]
    batch = np.array([padded(table, 8) for table in (*singles, 0 * MIGRAINE)])
    found = diagnose(Residuals.of(batch), np.array([True, True, True]))
    assert found.kind.tolist() == [*(diagnosis(table).kind for table in singles), "none"]
    assert found.clear.tolist() == [*(diagnosis(table).clear for table in singles), False]
