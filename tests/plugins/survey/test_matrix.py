import numpy as np
import pandas as pd
import polars as pl
import pytest

import encompassing as enc
from encompassing_plugins.survey.model.gaussian import nearby_root
from tests.benchmarks.survey_level import survey
from tests.plugins.reading.helpers import INPUTS

ANSWERS = pd.DataFrame(
    survey(np.random.default_rng(0), 400, [5, 2, 11, 3], missing=0.1), columns=list("dcba")
)


def test_each_entry_is_the_estimate_from_that_pairs_own_table():
    matrix = enc.polychoric_matrix(ANSWERS)
    assert list(matrix.rho) == list(matrix.rho.index) == list("dcba")
    for x, y in ["dc", "db", "ca", "ab"]:
        alone = enc.polychoric(pd.crosstab(ANSWERS[x], ANSWERS[y]))
        found = [frame.loc[x, y] for frame in (matrix.rho, matrix.se, matrix.n)]
        assert found == pytest.approx([alone.rho, alone.se_empirical, alone.n], abs=1e-9)
    assert matrix.n.loc["a", "a"] == ANSWERS["a"].count()
    assert matrix.min_eigenvalue == pytest.approx(np.linalg.eigvalsh(matrix.rho)[0])


def test_arrays_and_both_kinds_of_frame_agree():
    expected = enc.polychoric_matrix(ANSWERS).rho.to_numpy()
    for data in (ANSWERS.to_numpy(), pl.DataFrame(ANSWERS.to_dict("list"))):
        assert np.array_equal(enc.polychoric_matrix(data).rho, expected)


def test_frequencies_are_repeated_rows():
    counted = ANSWERS.value_counts(dropna=False).reset_index()
    first, second = (
        enc.polychoric_matrix(counted, count_column="count"),
        enc.polychoric_matrix(ANSWERS),
    )
    assert first.n.equals(second.n)
    assert first.se.to_numpy() == pytest.approx(second.se.to_numpy())
    assert first.thresholds.threshold.tolist() == pytest.approx(
        second.thresholds.threshold.tolist()
    )


def test_sampling_weights_give_a_weighted_correlation_and_count_people():
    matrix = enc.polychoric_matrix(
        enc.read_survey(INPUTS / "sampling_weights.csv", weights="weight")
    )
    assert matrix.rho.loc["x", "y"] == pytest.approx(0.5931, abs=5e-5)
    assert matrix.n.loc["x", "y"] == 300
    assert 0 < matrix.se.loc["x", "y"] < 0.1


def test_a_matrix_that_is_not_positive_definite_is_reported_unsmoothed():
    with pytest.warns(UserWarning, match="not positive definite"):
        matrix = enc.polychoric_matrix(enc.read_survey(INPUTS / "not_positive_definite.csv"))
    assert matrix.min_eigenvalue == pytest.approx(-0.618, abs=5e-4)


def test_an_unknown_correlation_is_completed_without_moving_the_others():
    estimates = np.array([[1, 0.8, 0.8], [0.8, 1, np.nan], [0.8, np.nan, 1]])
    root = nearby_root(estimates)
    assert (root @ root.T)[0] == pytest.approx(estimates[0], abs=5e-3)
