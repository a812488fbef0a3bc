"""Sampling designs, identifiers, and continuous variables."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from encompassing_plugins.reading.load import as_survey, read_survey
from tests.plugins.reading.helpers import answers, names, parse_options, refusal

FRAME = answers(120, 4)
DESIGN = {"w": [2.0, 1.0, 3.5] * 40, "s": np.repeat(["x", "y"], 60), "c": [1, 2, 3] * 40}
ROLES = {"weights": "w", "strata": "s", "cluster": "c"}


def test_cluster_numbers_may_repeat_across_strata():
    design = as_survey(FRAME.assign(**DESIGN), **ROLES).design
    assert design.columns == ROLES
    assert design.strata.tolist() == [0, 0, 0, 1, 1, 1]
    assert design.clusters.tolist() == [0, 1, 2] * 20 + [3, 4, 5] * 20


def test_an_emptied_cluster_stays_in_its_stratum():
    survey = as_survey(FRAME.assign(**DESIGN | {"w": [1, 0, 2] * 40}), **ROLES)
    assert (len(survey.design.strata), set(survey.design.clusters)) == (6, {0, 2, 3, 5})
    assert survey.kept.tolist() == [True, False, True] * 40
    narrowed = as_survey(survey, items="q1,q2", group=["a", "a", "a", None, "a", "a"] * 20)
    assert (len(narrowed.design.strata), narrowed.design.columns) == (6, ROLES)
    assert narrowed.kept.tolist() == [True, False, True, False, False, True] * 20


def test_a_design_can_be_added_to_a_survey():
    direct = as_survey(FRAME.assign(**DESIGN), **ROLES).design
    added = as_survey(as_survey(FRAME, cluster=DESIGN["c"]), strata=DESIGN["s"]).design
    np.testing.assert_array_equal(added.clusters, direct.clusters)
    np.testing.assert_array_equal(added.strata, direct.strata)


@pytest.mark.parametrize("role", ["strata", "cluster"])
def test_a_blank_stratum_or_cluster_is_refused(role):
    assert "row 3 of the data is missing" in refusal(as_survey, FRAME, **{role: [1, 2, None] * 40})


def test_a_series_is_matched_by_its_index():
    frame = FRAME.assign(**DESIGN).set_axis(np.arange(120) * 7)
    shuffled = frame.sample(frac=1, random_state=0)
    expected = as_survey(frame, group="s", weights="w", cluster="c")
    for data in frame[list(FRAME)], as_survey(frame, items="q*"), dict(frame[list(FRAME)].items()):
        survey = as_survey(data, group=shuffled.s, weights=shuffled.w, cluster=shuffled.c)
        np.testing.assert_array_equal(survey.groups, expected.groups)
        np.testing.assert_array_equal(survey.weights, expected.weights)
        np.testing.assert_array_equal(survey.design.clusters, expected.design.clusters)
    assert "to_numpy" in refusal(as_survey, frame, weights=frame.w.reset_index(drop=True))


def test_a_design_named_beyond_doubt_stops_a_file_but_no_frame(saved):
    frame = FRAME.assign(WTMEC2YR=DESIGN["w"], SDMVSTRA=DESIGN["s"], SDMVPSU=DESIGN["c"])
    options = parse_options(refusal(read_survey, saved(frame)).splitlines()[1])
    assert len(read_survey(saved(frame), **options).design.strata) == 6
    assert "--cluster SDMVPSU" in refusal(read_survey, saved(frame), weights="WTMEC2YR")
    assert read_survey(saved(frame), ignore_design=True).design is None
    assert as_survey(frame, items="q*").design is None
    assert read_survey(saved(FRAME.assign(weight=DESIGN["w"], psu=DESIGN["c"]))).design is None


def test_rows_entered_twice(saved):
    once = answers().assign(id=[f"{k:04}" for k in range(400)])
    twice = pd.concat([once, once[::10]])
    for message in refusal(read_survey, saved(twice)), refusal(as_survey, twice, id_column="id"):
        assert "id repeats in 40 rows, 40 of them" in message
        assert "--cluster id" in message
    survey = read_survey(saved(twice), cluster="id", id_column="id")
    assert (len(survey.design.strata), survey.identifiers["id"][-1]) == (400, "0390")
    # Equal answers alone prove nothing, nor do numbers that start again in another class.
    assert as_survey(twice.assign(id=range(440)), id_column="id")
    assert read_survey(saved(once.assign(id=np.arange(400) % 100)))
    assert as_survey(FRAME.rename(columns={"q1": "PID"}))
    assert read_survey(saved(pd.concat([once, once[["q1", "id"]][::10]])))  # abandoned starts
    assert as_survey(twice, id_column="id", group=[1] * 400 + [2] * 40)


def test_larger_clusters_do_not_excuse_rows_entered_twice(saved):
    once = answers().assign(id=range(400), school=np.arange(400) // 20)
    twice = saved(pd.concat([once, once[::10]]))
    assert "id repeats in 40 rows" in refusal(read_survey, twice, cluster="school")
    assert read_survey(twice, cluster="school", ignore_design=True).design.is_clustered
    assert as_survey(once.assign(id=np.arange(400) % 20), cluster="school", id_column="id")


@pytest.mark.parametrize(("rows", "bands"), [(30, 6), (100, 10), (300, 15), (2000, 25)])
def test_a_continuous_variable_is_cut_at_its_quantiles(rows, bands):
    x = np.random.default_rng(0).lognormal(size=rows)
    frame = answers(rows, 2).assign(x=x)[["q1", "x", "q2"]]
    for survey in as_survey(frame, continuous="x"), as_survey(frame, items=["q*", "x"]):
        item = as_survey(survey, exclude="q2").items[1]
        assert (item.continuous, item.counts) == (True, (rows // bands,) * bands)
        assert item.categories[:2] == ("band 1", "band 2")
        assert (np.diff(survey.codes[np.argsort(x), 1]) >= 0).all()


def test_ties_stay_together_and_a_pile_is_one_band(saved):
    hours = (np.random.default_rng(0).normal(size=1000) * 20).clip(0).round(1)
    path = saved(answers(1000).assign(hours=hours).to_csv(index=False, sep=";", decimal=","))
    survey = read_survey(path, continuous="hours")
    assert names(survey)[-2:] == ["q6", "hours"]
    assert survey.items[-1].counts[0] == (hours == 0).sum()
    assert min(survey.items[-1].counts) >= 20
    assert (pd.Series(survey.codes[:, -1]).groupby(hours).nunique() == 1).all()


@pytest.mark.parametrize("code", [-9, 999])
def test_a_missing_code_in_a_continuous_variable_is_doubted(code):
    age = np.random.default_rng(0).integers(18, 90, 400)
    frame = answers().assign(age=np.where(np.arange(400) < 20, code, age))
    assert f"--missing age={code}" in refusal(as_survey, frame, continuous="age")
    assert sum(as_survey(frame, continuous="age", missing=code).items[-1].counts) == 380


def test_long_identifiers_keep_their_digits():
    ids = 10**18 + np.arange(120)
    frame = FRAME.assign(id=ids, q1=FRAME.q1 / 2)
    for data in frame, pl.DataFrame(frame.to_dict("list")), frame.astype({"q2": "category"}):
        assert as_survey(data, id_column="id").identifiers["id"].tolist() == list(map(str, ids))
