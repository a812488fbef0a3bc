"""The two-step influence function, against refitting."""

import numpy as np
import pytest

import encompassing as enc
from encompassing_plugins.ordinal.estimation.influence import two_step_influence, two_step_variances
from encompassing_plugins.ordinal.estimation.table_fit import fit_tables

MISFITTING = [[40, 12, 3, 9], [15, 30, 14, 2], [4, 16, 33, 11], [8, 1, 13, 45]]
TABLES = {
    "misfitting": MISFITTING,
    "padded": [[0, 0, 0, 0, 0], [20, 0, 9, 3, 0], [0, 0, 0, 0, 0], [5, 0, 14, 30, 0]],
    "binary": [[30, 10], [7, 50]],
    "outlier": [[900, 20, 0, 1], [20, 900, 20, 0], [0, 20, 900, 20], [0, 0, 20, 900]],
}


def by_refitting(copula, table, step):
    cells = np.argwhere(table > 0)
    answers = np.zeros((len(cells), *table.shape))
    answers[np.arange(len(cells)), *cells.T] = 1
    ahead, behind = (
        copula.correlations(fit_tables(copula, moved, precise=True).theta)[0]
        for moved in (table + step * (answers - table), table - step * (answers - table))
    )
    return (ahead - behind) / (2 * step)


@pytest.mark.parametrize("name", TABLES)
def test_influence_is_the_derivative_of_the_estimate(name):
    table = np.array(TABLES[name]) / np.sum(TABLES[name])
    found = two_step_influence(fit_tables(enc.GaussianCopula(), table, precise=True))[0]
    assert np.isfinite(found).all()
    wanted = by_refitting(enc.GaussianCopula(), table, 1e-6)
    assert found[table > 0] == pytest.approx(wanted, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("copula", [enc.FrankCopula(), enc.StudentCopula()], ids=repr)
def test_any_copula_has_one(copula):
    table = np.array(MISFITTING) / np.sum(MISFITTING)
    found = two_step_influence(fit_tables(copula, table, precise=True))[0]
    assert found.ravel() == pytest.approx(by_refitting(copula, table, 2e-3), abs=0.02)


def test_median_splits_have_the_closed_form_variance():
    agree = np.array([0.5, 0.7, 0.99, 0.9999])
    tables = np.array([[agree, 1 - agree], [1 - agree, agree]]).T / 2
    wanted = (np.pi * np.sin(np.pi * agree)) ** 2 * agree * (1 - agree)
    found = two_step_variances(fit_tables(enc.GaussianCopula(), tables, precise=True))
    assert found == pytest.approx(wanted, rel=1e-5)


def test_there_is_none_at_the_boundary_or_without_variation():
    tables = np.array([[[0.5, 0], [0.2, 0.3]], [[0.5, 0.5], [0, 0]], [[0, 0], [0, 0]]])
    assert np.isnan(two_step_influence(fit_tables(enc.GaussianCopula(), tables))).all()
