import numpy as np
import pytest

from encompassing_plugins.divergences.neighbours import neighbour_kl


def draws(shift=0.0, sd=1.0):
    rng = np.random.default_rng(0)
    return rng.normal(size=(20, 400, 2)), rng.normal((shift, 0), sd, (20, 1000, 2))


@pytest.mark.parametrize(("shift", "sd"), [(0, 1), (1, 1), (0, 2), (1, 1.5)])
def test_matches_the_closed_form_for_normals(shift, sd):
    exact = 2 * np.log(sd) + (2 + shift**2) / (2 * sd**2) - 1
    assert neighbour_kl(*draws(shift, sd)).mean() == pytest.approx(exact, abs=0.06)


def test_no_affine_map_changes_it():
    p, q = draws(1)
    matrix = np.array([[1e-9, 3e8], [2e-9, -1e8]])
    moved = neighbour_kl(p @ matrix + (1e-7, 5), q @ matrix + (1e-7, 5))
    assert moved == pytest.approx(neighbour_kl(p, q))


def test_constant_and_dependent_outputs_add_nothing():
    def padded(values):
        return np.dstack([values, 1 - values.sum(axis=2), np.full(values.shape[:2], 0.1)])

    p, q = draws(1)
    assert neighbour_kl(padded(p), padded(q)) == pytest.approx(neighbour_kl(p, q))


def test_repeated_draws_are_not_neighbours():
    p, q = draws(1)
    assert neighbour_kl(p.repeat(3, axis=1), q) == pytest.approx(neighbour_kl(p, q), abs=0.02)


def test_point_masses():
    point, (_, q) = np.ones((20, 10, 2)), draws()
    assert np.isposinf(neighbour_kl(point, q)).all()
    assert np.isposinf(neighbour_kl(q, point)).all()
    assert (neighbour_kl(point, point) == 0).all()
