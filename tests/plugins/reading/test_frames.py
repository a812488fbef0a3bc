import numpy as np
import pandas as pd
import polars as pl
import pytest

from encompassing.errors import LimitError
from encompassing_plugins.reading.load import as_survey
from tests.plugins.reading.helpers import AGREE, answers, names, refusal, worded

GAPS = np.random.default_rng(0).random((400, 6)) < 0.1
NUMBERS = answers().mask(GAPS)
WORDS = worded(answers()).mask(GAPS)
POLARS = pl.DataFrame({name: [c if c == c else None for c in WORDS[name]] for name in WORDS})


@pytest.mark.parametrize(
    "data",
    [
        NUMBERS,
        NUMBERS.astype("Int8"),
        NUMBERS.astype("category"),
        NUMBERS.astype(object),
        NUMBERS * 1000,
        NUMBERS - 129,
        (NUMBERS / 10).astype(np.float32),
        np.ascontiguousarray(NUMBERS),
        np.ma.array(answers(), mask=GAPS),
        NUMBERS.to_numpy().tolist(),
        NUMBERS.to_records(index=False),
        NUMBERS.to_dict("list"),
        WORDS,
        WORDS.astype("string"),
        WORDS.astype("category"),
        WORDS.astype("string").to_numpy(),
        pl.DataFrame(NUMBERS.to_numpy()),
        pl.DataFrame(NUMBERS.to_numpy(), nan_to_null=True).fill_nan(None).cast(pl.UInt8).lazy(),
        POLARS,
        POLARS.cast(pl.Categorical),
        POLARS.cast(pl.Enum(AGREE)),
    ],
)
def test_every_kind_of_frame_gets_the_same_codes(data):
    survey = as_survey(data)
    assert survey.codes.dtype == np.int8
    np.testing.assert_array_equal(survey.codes, NUMBERS.fillna(0) - 1)
    assert survey.items[0].counts == tuple(NUMBERS.q1.value_counts().sort_index())


def test_booleans_and_polars_enums_keep_their_order():
    assert as_survey(answers() > 3).items[0].categories == ("False", "True")
    assert as_survey(POLARS.cast(pl.Enum(AGREE[::-1]))).items[0].categories == tuple(AGREE[::-1])


def test_every_column_of_a_frame_is_an_item():
    assert "gender" in names(as_survey(answers().assign(gender=np.arange(400) % 2)))
    assert "--exclude score" in refusal(as_survey, answers().assign(score=np.linspace(0, 1, 400)))
    assert as_survey(answers().assign(empty=np.nan)).skipped[0].reason == "no answers"


def test_listwise_deletion_drops_an_emptied_category():
    survey = as_survey({"x": [1, 2, 3, 3], "y": [1, None, 2, 2]}, listwise=True)
    assert survey.items[0].categories == ("1", "3")
    assert survey.codes.tolist() == [[0, 0], [1, 1], [1, 1]]


def test_groups_counts_and_weights():
    frame = answers(items=2).assign(arm=["b10", "b9", None, "a"] * 100, w=[0.5, 2, 1, 0] * 100)
    survey = as_survey(frame, group="arm", weights="w")
    assert survey.group_labels == ("b9", "b10")
    assert (survey.groups[:2].tolist(), survey.weights[:2].tolist()) == ([1, 0], [0.5, 2])
    assert len(survey.codes) == 200
    counted = as_survey(answers(items=2), count_column=np.full(400, 10**9))
    assert sum(counted.items[0].counts) == 4 * 10**11
    assert "row 2 of the data is '-1'" in refusal(as_survey, answers(), weights=[1, -1] * 200)
    whole = answers(items=2).assign(weight=[2000, 3100] * 200)
    assert "--weights" in refusal(as_survey, whole, count_column="weight")


def test_a_survey_can_be_narrowed():
    frame = NUMBERS.assign(arm=["b", "a"] * 200, w=np.linspace(1, 2, 400))
    frame.loc[:9, "q1"] = 99
    survey = as_survey(frame, group="arm", weights="w", keep=99)
    assert as_survey(survey, items=(), listwise=False) is survey
    narrowed = as_survey(survey, items="1-3", exclude="q2", listwise=True)
    direct = as_survey(frame, group="arm", weights="w", keep=99, items="q1,q3", listwise=True)
    assert (narrowed.items, narrowed.group_labels) == (direct.items, direct.group_labels)
    for field in "codes", "groups", "weights":
        np.testing.assert_array_equal(getattr(narrowed, field), getattr(direct, field))
    assert as_survey(survey, group="q6").group_labels == tuple("12345")
    assert "read_survey" in refusal(as_survey, survey, group="arm")


@pytest.mark.parametrize(
    "data",
    [
        None,
        3,
        [],
        [[]],
        [1, 2],
        [[1, 2], [3]],
        np.ones((2, 2, 2)),
        {"a": 1},
        pd.DataFrame(),
        "f.csv",
    ],
)
def test_what_is_no_questionnaire(data):
    assert refusal(as_survey, data)


@pytest.mark.parametrize(
    ("data", "limit"),
    [
        (np.broadcast_to(1.0, (10**7 + 1, 2)), "10,000,000"),
        (np.ones((3, 1001)), "1,000"),
        (np.ones((2, 10**6), np.int8), "20,000"),
        (np.tile(np.arange(51), (2, 4)).T, "50"),
    ],
)
def test_limits(data, limit):
    with pytest.raises(LimitError, match=f"limit of {limit}"):
        as_survey(data)
