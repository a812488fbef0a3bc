import itertools

import numpy as np
import pytest
from scipy.special import xlogy

import encompassing as enc
from encompassing_plugins.ordinal.families import closest_member as search
from encompassing_plugins.ordinal.families.closest_member import closest_by_search
from encompassing_plugins.ordinal.families.copula import margins
from encompassing_plugins.ordinal.families.trust_region import absolute_step, quadratic_step
from tests.plugins.ordinal.test_families import COLUMNS, FAMILIES, MEMBERS, ROWS

LOSSES = ["kl", "l1", "l2"]


def awkward_tables(count, rng, shape=(4, 3)):
    """Sparse and dense tables from every family and from none, some with a far outlier."""
    tables = []
    for index in range(count):
        copula = FAMILIES[index % len(FAMILIES)]
        sides = (rng.dirichlet(np.ones(size), 1) for size in shape)
        cells = copula.cells(copula.prior(1, rng), *sides).ravel()
        if index % 7 == 6:
            cells = rng.dirichlet(np.full(cells.size, 0.4))
        counts = rng.multinomial(int(10 ** rng.uniform(1.3, 4)), cells / cells.sum())
        counts[-1] += index % 3 == 0
        tables.append(counts.reshape(shape) / counts.sum())
    return np.array(tables)


def losses(copula, theta, table):
    """Each of the three losses at every θ."""
    sides = (np.tile(side, (len(theta), 1)) for side in margins(table))
    logs = copula.log_cells(theta, *sides, table[None] > 0)
    residuals = np.exp(logs) - table
    return np.sum([xlogy(table, table) - table * logs, abs(residuals), residuals**2], axis=(2, 3))


def least_on_grid(copula, tables):
    """(losses, tables)."""
    axes = [2 * np.sinh(np.linspace(-2.3, 2.3, 1000))]
    if len(copula.priors) == 2:
        axes = [axes[0][::10], np.r_[-12, np.linspace(-4, 4, 10), 12]]
    grid = copula.from_free(np.array(list(itertools.product(*axes))))
    return np.transpose([losses(copula, grid, table).min(axis=1) for table in tables])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("copula", FAMILIES, ids=repr)
def test_no_point_of_a_fine_grid_is_closer(copula):
    tables = awkward_tables(21, np.random.default_rng(1))
    for index, on_grid in enumerate(least_on_grid(copula, tables)):
        theta, least = copula.closest(tables, LOSSES[index])
        assert np.all(least <= on_grid * 1.002 + 1e-7)
        actual = [losses(copula, theta[[k]], table)[index, 0] for k, table in enumerate(tables)]
        assert least == pytest.approx(actual, abs=1e-10)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("copula", "theta"), MEMBERS[::2], ids=repr)
def test_a_member_is_its_own_closest(copula, theta, loss):
    found, least = copula.closest(copula.cells(np.array([theta]), ROWS, COLUMNS), loss, True)
    assert found[0] == pytest.approx(theta, abs=1e-5)
    assert least[0] < 1e-9


@pytest.mark.parametrize("loss", LOSSES)
def test_search_agrees_with_the_gaussian_kernels(loss):
    tables, gaussian = awkward_tables(60, np.random.default_rng(2)), enc.GaussianCopula()
    _, least = closest_by_search(gaussian, tables, loss, precise=True)
    assert least == pytest.approx(gaussian.closest(tables, loss, True)[1], rel=2e-3, abs=1e-5)


def test_batches_do_not_change_the_result(monkeypatch):
    tables, copula = awkward_tables(12, np.random.default_rng(3)), enc.FrankCopula()
    _, whole = copula.closest(tables, "l2")
    monkeypatch.setattr(search, "_BATCH_CELLS", 60)
    assert copula.closest(tables, "l2")[1] == pytest.approx(whole, rel=1e-9)


def test_steps_beat_every_other_move_in_the_box():
    rng = np.random.default_rng(4)
    slopes, residuals = rng.normal(size=(50, 3, 9)), rng.normal(size=(50, 9))
    low, high = -rng.random((50, 3)), rng.random((50, 3))
    others = residuals[:, None] + rng.uniform(low, high, (2000, 50, 3)).swapaxes(0, 1) @ slopes
    gradient = 2 * np.einsum("nqk,nk->nq", slopes, residuals)
    for power, (move, gain) in (
        (1, absolute_step(residuals, slopes, low, high)),
        (2, quadratic_step(gradient, 2 * slopes @ slopes.swapaxes(1, 2), low, high)),
    ):
        left = np.sum(abs(residuals + np.einsum("nq,nqk->nk", move, slopes)) ** power, axis=1)
        assert np.all((low <= move) & (move <= high))
        assert gain == pytest.approx(np.sum(abs(residuals) ** power, axis=1) - left)
        assert np.all(left <= 1.002 * np.sum(abs(others) ** power, axis=2).min(axis=1))
