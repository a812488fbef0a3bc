"""The shared Newton's method."""

import numpy as np
import pytest

from encompassing.numerics.newton import maximise


def poisson(counts):
    """Each count's log mean has its peak at the count's logarithm."""

    def expand(points, which):
        means = np.exp(points)
        value = (counts[which] * points - means).sum(axis=1)
        return value, counts[which] - means, means[:, None] * np.eye(counts.shape[1])

    return expand


def test_each_problem_reaches_its_own_peak_from_afar():
    counts = np.random.default_rng(0).uniform(0.1, 300, (50, 3))
    peaks = maximise(poisson(counts), np.zeros((50, 3)), 1e-12)
    assert peaks.settled.all()
    assert peaks.point == pytest.approx(np.log(counts), abs=1e-9)


def test_a_wall_holds_one_coordinate_and_frees_the_others():
    peaks = maximise(poisson(np.array([[100.0, 2.0]])), np.zeros((1, 2)), 1e-12, wall=1)
    assert peaks.point[0] == pytest.approx([1, np.log(2)])


def test_a_peak_at_infinity_is_reported():
    peaks = maximise(poisson(np.array([[0.0], [3.0]])), np.zeros((2, 1)), 1e-12, most_steps=12)
    assert peaks.settled.tolist() == [False, True]
