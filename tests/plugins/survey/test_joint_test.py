import attrs
import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng

import encompassing as enc
from encompassing.procedure.evaluation import Statistics
from encompassing_plugins.survey.testing.scores import Layout, Scorer
from tests.benchmarks.collected_surveys import cut, dropping_off, gated, latent
from tests.benchmarks.survey_level import survey


def answers(seed=0, n=600, sizes=(5,) * 6, **design):
    return survey(np.random.default_rng(seed), n, list(sizes), **design)


def run(data, **options):
    return enc.survey_test(data, **{"n_resamples": 199, "rng": 0, "n_jobs": 1} | options)


def test_two_items_give_exactly_the_tables_result():
    data = answers(sizes=(5, 4), missing=0.1)
    result, alone = run(data), enc.polychoric_test(pd.crosstab(*data.T), n_resamples=199, rng=0)
    assert (result.statistic, result.pvalue) == (alone.statistic, alone.pvalue)
    assert result.pairs.pvalue.tolist() == result.pairs.pvalue_adjusted.tolist() == [alone.pvalue]


def test_replicates_keep_the_missing_answers_the_counts_and_the_correlations():
    result = run(answers(sizes=(2, 5, 7), missing=0.2), n_resamples=1)
    experiment = result.experiment
    drawn = enc.FittedNull().samples(experiment, range(40), np.random.default_rng(1)).samples
    assert ((drawn < 0) == (experiment.observed < 0)).all()
    assert (np.sort(drawn, axis=1) == np.sort(experiment.observed, axis=1)).all()
    pooled = np.where(drawn < 0, np.nan, drawn + 1).reshape(-1, 3)
    assert enc.polychoric_matrix(pooled).rho.to_numpy() == pytest.approx(
        result.matrix.rho.to_numpy(), abs=0.03
    )


def test_step_down_matches_its_definition():
    experiment = run(answers(), n_resamples=1).experiment
    labels = enc.QuestionnaireMisfit().labels(experiment)
    values = np.random.default_rng(2).chisquare(4, (300, 30)).astype(np.float32)
    values[0] *= np.linspace(1, 4, 30, dtype=np.float32)
    blocks = map(Statistics, np.array_split(values[1:], 7))
    found = enc.StepDown().reading(labels).pvalues(values[0], blocks, experiment).details

    scores = Scorer.of(Layout.of(labels, 6, 1), values)(values).pairs
    own = scores[0]
    step = [np.mean(scores[:, own <= score].max(axis=1) >= score) for score in own]
    assert found.pair_pvalues == pytest.approx(np.mean(scores >= own, axis=0))
    assert found.pair_adjusted == pytest.approx(
        [np.max(step, where=own >= s, initial=0) for s in own]
    )


def test_step_down_reads_labels_and_not_positions():
    experiment, rng = run(answers(sizes=(5, 5, 2, 2, 4)), n_resamples=1).experiment, default_rng(0)
    labels = enc.QuestionnaireMisfit().labels(experiment)
    values, order = rng.chisquare(4, (100, len(labels.kind))), rng.permutation(len(labels.kind))
    shuffled = type(labels)(*(field[order] for field in attrs.astuple(labels, recurse=False)))
    first, second = (
        enc.StepDown().reading(named).pvalues(each[0], [Statistics(each[1:])], experiment)
        for named, each in ((labels, values), (shuffled, values[:, order]))
    )
    assert first.pvalue == second.pvalue
    assert first.details.pair_adjusted == pytest.approx(second.details.pair_adjusted)
    assert first.details.item_shares == pytest.approx(second.details.item_shares, abs=1e-5)


def test_the_stated_error_is_how_much_the_pvalue_varies_with_the_seed():
    data = answers(7, n=200, sizes=(4,) * 5, odd=True)
    results = [run(data, rng=seed) for seed in range(30)]
    spread = np.std([result.pvalue for result in results])
    assert spread == pytest.approx(np.mean([result.mcse for result in results]), rel=0.4)


def test_the_odd_item_is_ranked_first_and_its_pairs_reach_the_smallest_pvalue():
    result = run(answers(n=3_000, sizes=(5,) * 12, odd=True))
    assert result.pvalue == result.pairs.pvalue_adjusted.min() == 1 / 200
    assert result.items.name[0] == result.survey.items[0].name
    assert result.items.share.sum() == pytest.approx(1)
    assert set(result.pairs.query("pvalue_adjusted < 0.01").x) == {result.items.name[0]}


def test_binary_items_are_tested_through_triples_whatever_their_keying():
    data = answers(sizes=(2,) * 10, skewed=True)
    for keyed in (data, np.where(np.arange(10) % 2, 3 - data, data)):
        result = run(keyed)
        assert result.pvalue == 1 / 200
        assert result.pairs.pvalue.isna().all()
    assert sum(run(answers(seed, sizes=(2,) * 6)).rejects for seed in range(6)) <= 1


def test_reversing_items_changes_signs_and_only_monte_carlo_error():
    data = answers(sizes=(5, 5, 2, 2, 4), missing=0.05)
    signs = np.array([1, -1, 1, -1, -1])
    first, second = (
        run(d, n_resamples=1_999)
        for d in (data, np.where(signs > 0, data, np.nanmax(data, 0) + 1 - data))
    )
    expected = first.matrix.rho.to_numpy() * np.outer(signs, signs)
    assert second.matrix.rho.to_numpy() == pytest.approx(expected, abs=1e-9)
    assert second.pvalue == pytest.approx(first.pvalue, abs=0.07)
    assert second.pairs.pvalue.dropna().tolist() == pytest.approx(
        first.pairs.pvalue.dropna().tolist(), abs=0.1
    )


@pytest.mark.parametrize("design", [gated, dropping_off])
def test_gaps_that_other_items_explain_are_tested(design):
    pvalues = []
    for tails in (None, 4):
        result = run(design(default_rng(1), tails=tails)[0], n_resamples=99)
        assert result.cohorts[0].filled
        assert result.pairs.pvalue.notna().all()
        pvalues.append(result.pvalue)
    assert pvalues[0] > 0.05 >= pvalues[1]


def test_drop_off_after_a_rare_answer_is_still_drop_off():
    rng = default_rng(2)
    data = cut(latent(rng, 20_000, 4, 0.5), (-2, -1, 0, 1))
    data[(data[:, 0] == 1) & (rng.random(20_000) < 0.6), 2:] = np.nan
    assert enc.polychoric_matrix(data).method == "completed"


def test_dont_know_from_middling_respondents_is_kept_out():
    data = answers(n=2_000, sizes=(5,) * 8)
    data[(data[:, 3] == 3) & (np.random.default_rng(3).random(2_000) < 0.6), 3] = np.nan
    result = run(data)
    name, pairs = result.survey.items[3].name, result.pairs
    assert pairs.pvalue.isna().equals((pairs.x == name) | (pairs.y == name))
    assert pairs.reason.dropna().str.startswith(f"whether {name} is answered depends on").all()
    assert pairs.rho.notna().all()
    assert result.pvalue > 0.05


def test_answers_missing_at_random_are_all_tested():
    assert run(answers(n=5_000, missing=0.3), n_resamples=1).pairs.reason.isna().all()


def test_groups_are_fitted_apart():
    rng = np.random.default_rng(4)
    shifted = rng.random(3_000) < 0.25
    latent = (rng.normal(size=(3_000, 1)) + rng.normal(size=(3_000, 4))) / np.sqrt(2)
    data = 1 + np.digitize(latent + 1.5 * shifted[:, None], [-0.8, 0, 0.8, 1.6])
    assert run(data).rejects
    apart = run(data, group=np.where(shifted, "b", "a"))
    assert not apart.rejects
    assert apart.groups.set_index("group").n["b"] == shifted.sum()
    alone = enc.polychoric_matrix(data[shifted]).rho.to_numpy()
    assert apart.matrices["b"].rho.to_numpy() == pytest.approx(alone)


def test_frequencies_test_as_the_rows_that_they_stand_for():
    counted = (
        pd.DataFrame(answers(sizes=(3, 4, 3)), columns=list("xyz")).value_counts().reset_index()
    )
    rows = counted.loc[counted.index.repeat(counted["count"]), list("xyz")]
    assert run(counted, count_column="count").pvalue == run(rows).pvalue


def test_workers_do_not_change_the_bits():
    data = answers(n=3_000)
    one, many = run(data), run(data, n_jobs=2)
    assert np.array_equal(one.null_distribution, many.null_distribution)
    assert one.pairs.equals(many.pairs)


def test_weighted_counts_still_count_respondents():
    data = answers()
    result = run(data, weights=np.full(600, 1.5), count_column=np.full(600, 2))
    assert set(result.matrix.n.to_numpy().ravel()) == {1_200}
    assert "1,200 respondents" in str(result)


def test_dont_know_on_every_item_adds_up():
    rng = np.random.default_rng(5)
    data = answers(n=2_000)
    data[(data == 3) & (rng.random(data.shape) < 0.4)] = np.nan
    assert run(data, n_resamples=1).pairs.reason.notna().mean() > 0.9


@pytest.mark.parametrize("items", ["x,y", "x,y,u"])
def test_a_filter_need_not_be_an_item(items):
    data = pd.DataFrame(answers(n=2_000, sizes=(5,) * 4), columns=list("zxyu"))
    data["unrelated"] = np.arange(2_000) % 5 + 1
    gated, split = data.copy(), data.copy()
    gated.loc[data.z < 3, ["x", "y", "u"]] = np.nan
    split.loc[data.unrelated < 3, ["x", "y", "u"]] = np.nan
    result = run(gated, items=items, n_resamples=1)
    assert result.pvalue is None
    assert result.pairs.reason.str.endswith("depends on z").all()
    result = run(split, items=items, n_resamples=1)
    assert result.pairs.reason.isna().all()
    assert result.notes[0].startswith("800 of the 2,000 respondents answered no item.")
