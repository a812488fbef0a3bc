import attrs
import numpy as np
import pandas as pd
import pytest

import encompassing as enc
from encompassing.errors import ParameterError
from encompassing_plugins.survey.estimation import completion
from encompassing_plugins.survey.estimation.matrix import estimate_correlations
from encompassing_plugins.survey.model.gaussian import MultivariateGaussian
from tests.benchmarks.collected_surveys import cut, latent
from tests.benchmarks.correlations import FLOOR, Design, any_symptom, drop_off, skip_logic

TRUTH = 0.5625


@pytest.fixture(autouse=True)
def short_chains(monkeypatch):
    monkeypatch.setattr(completion, "_MOST_DRAWS", 150)


def frame(*design, **options):
    answers, _ = Design(*design, **options)(np.random.default_rng(0))
    return pd.DataFrame(answers, columns=list("abcdef"))


def test_drop_off_is_estimated_from_all_the_information():
    answers = frame(4000, gaps=drop_off)
    matrix, pairwise = (enc.polychoric_matrix(answers, method=k) for k in ("auto", "pairwise"))
    assert matrix.method == "completed"
    assert "all the information" in matrix.notes[0]
    assert "only those who answered" in pairwise.notes[0]
    assert pairwise.estimate.rho[1:].mean() < TRUTH - 0.04
    assert matrix.estimate.rho[1:].mean() == pytest.approx(TRUTH, abs=0.02)
    last = matrix.thresholds.query("item == 'f'").threshold
    assert last.tolist() == pytest.approx([-1.2, -0.4, 0.4, 1.2], abs=0.1)
    # The two items that everyone answered are left alone.
    assert matrix.rho.loc["a", "b"] == pairwise.rho.loc["a", "b"]
    assert matrix.se.loc["a", "b"] == pytest.approx(pairwise.se.loc["a", "b"])
    assert matrix.n.equals(pairwise.n)
    assert 1.1 < matrix.se.loc["e", "f"] / matrix.se.loc["a", "b"] < 2


@pytest.mark.parametrize("method", ["auto", "posterior"])
def test_the_same_data_give_the_same_matrix(method):
    answers = frame(800, gaps=drop_off)
    first = enc.polychoric_matrix(answers, method=method)
    shuffled = enc.polychoric_matrix(answers.sample(frac=1, random_state=0), method=method)
    assert first.rho.equals(shuffled.rho)
    assert first.covariance.to_numpy() == pytest.approx(shuffled.covariance.to_numpy())


def test_counts_and_the_scale_of_weights_change_only_monte_carlo_error():
    answers = frame(2000, gaps=drop_off)[list("abc")]
    expected = enc.polychoric_matrix(answers).estimate
    counted = answers.value_counts(dropna=False).reset_index()
    for matrix in (
        enc.polychoric_matrix(counted, count_column="count"),
        enc.polychoric_matrix(answers, weights=np.linspace(900, 901, 2000)),
    ):
        assert matrix.method == "completed"
        assert matrix.estimate.rho == pytest.approx(expected.rho, abs=0.01)
        assert matrix.estimate.se == pytest.approx(expected.se, rel=0.15)


@pytest.mark.parametrize(
    ("design", "filtered"),
    [({"gaps": skip_logic}, [1, 2]), ({"gaps": any_symptom, "cuts": FLOOR}, [5])],
)
def test_a_filter_is_extrapolated_only_on_request(design, filtered):
    answers = frame(3000, **design)
    matrix = enc.polychoric_matrix(answers)
    gaps = matrix.pairs.missingness
    assert list(gaps.filtered) == list(gaps.ignorable) == list(gaps.selective) == filtered
    assert np.array_equal(matrix.estimate.rho, matrix.pairs.rho)
    assert "only those who were asked" in matrix.notes[0]

    extrapolated, behind = enc.polychoric_matrix(answers, method="posterior"), matrix.pairs.n < 3000
    assert matrix.estimate.rho[behind].mean() < TRUTH - 0.1
    assert extrapolated.estimate.rho[behind].mean() == pytest.approx(TRUTH, abs=0.04)
    assert "rest on normality alone" in extrapolated.notes[1]


def test_an_item_behind_a_filter_keeps_its_gaps_beside_drop_off():
    answers = frame(3000, gaps=drop_off)
    answers.loc[answers.a < 3, "b"] = np.nan
    matrix = enc.polychoric_matrix(answers)
    assert matrix.method == "completed"
    assert matrix.pairs.missingness.filtered == {1: "a"}
    assert matrix.rho.loc["a", "b"] == matrix.pairs.rho[0]


def test_dont_know_from_the_middle_is_not_filled():
    answers = frame(20_000, loading=0.85)
    answers.loc[(answers.a == 2) & (answers.index % 5 > 0), "a"] = np.nan
    matrix = enc.polychoric_matrix(answers)
    assert list(matrix.pairs.missingness.selective) == [0]
    assert not matrix.pairs.missingness.ignorable
    assert matrix.method == "pairwise"


def test_clusters_that_skip_an_item_together_raise_no_alarm():
    rng = np.random.default_rng(0)
    answers, design = Design(20_000, clusters=12)(rng)
    answers[design["cluster"] < 5, 0] = np.nan
    assert enc.polychoric_matrix(answers, method="pairwise").pairs.missingness.selective
    assert not enc.polychoric_matrix(answers, **design).pairs.missingness.selective


def test_a_null_without_a_posterior_keeps_the_pairwise_estimates():
    @attrs.frozen
    class Other(MultivariateGaussian):
        def prior(self, size, rng):
            return super().prior(size, rng)

    pairs = enc.polychoric_matrix(frame(800, gaps=drop_off), method="pairwise").pairs
    assert pairs.missingness.dropped
    assert estimate_correlations(pairs, Other(6)).method == "pairwise"


def test_the_posterior_gives_a_small_sample_a_valid_matrix():
    answers = frame(30, loading=0.9, cuts=(0.0,))
    answers.loc[:14, "a"] = answers.loc[15:, "b"] = np.nan
    with pytest.warns(UserWarning, match="nobody answered both"):
        assert 1 in enc.polychoric_matrix(answers).estimate.rho
    matrix = enc.polychoric_matrix(answers, method="posterior")
    assert matrix.min_eigenvalue > 1e-3
    assert (matrix.estimate.se > 0.01).all()
    assert "no estimate of 1 pair" in matrix.notes[1]


def test_an_item_that_varies_is_not_said_to_be_constant():
    answers = pd.DataFrame({"x": [1, 1, 1, 2, 2], "y": [1, 2, 1, None, None]})
    with pytest.warns(UserWarning, match="all who answered both gave the same answer to x"):
        enc.polychoric_matrix(answers)


def test_groups_get_a_matrix_each_and_an_unknown_method_is_refused():
    answers = frame(200).assign(half=["first"] * 100 + ["second"] * 100)
    matrices = enc.polychoric_matrix(answers, "half")
    assert matrices["second"].rho.equals(enc.polychoric_matrix(answers.iloc[100:, :6]).rho)
    with pytest.raises(ParameterError, match="posterior"):
        enc.polychoric_matrix(answers, method="bayes")


@pytest.mark.parametrize("seed", range(3))
def test_items_that_are_left_together_are_no_filter_for_each_other(seed):
    rng = np.random.default_rng(seed)
    answers = cut(latent(rng, 1_000, 6, 0.85))
    answers[(answers[:, 0] < 3) & (rng.random(1_000) < 0.7), 2:] = np.nan
    gaps = enc.polychoric_matrix(answers, method="pairwise").pairs.missingness
    assert (list(gaps.dropped), gaps.filtered) == ([2, 3, 4, 5], {})


def test_the_posterior_relates_a_constant_item_to_nothing():
    answers = cut(latent(np.random.default_rng(0), 200, 3))
    answers[:, 2] = 2
    estimate = enc.polychoric_matrix(answers, method="posterior", items="1-3").estimate
    assert estimate.rho[0] > 0.3
    assert estimate.rho[1:].tolist() == [0, 0]
