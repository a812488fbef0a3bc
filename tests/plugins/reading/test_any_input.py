"""Whatever arrives, a reader returns something sound or raises an EncompassingError."""

import contextlib
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from encompassing.errors import EncompassingError
from encompassing_plugins.reading.load import as_survey, read_survey
from encompassing_plugins.reading.tables.counts import as_crosstab
from encompassing_plugins.reading.tables.file import read_table
from tests.plugins.reading.helpers import AGREE, answers

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
WORDS = [
    *AGREE,
    "",
    "-",
    "Total",
    "n",
    "weight",
    "No opinion",
    "N/A",
    "1,2",
    "2 = b",
    "<5",
    "1.234",
    "²",
    "x",
]
small = st.integers(0, 4)
cells = st.one_of(
    small,
    small,
    st.sampled_from([*WORDS, 9, -99, None]),
    st.floats(),
    st.integers(),
    st.text(max_size=4),
)
grids = st.one_of(
    st.lists(st.lists(cells, max_size=4), max_size=5),
    *(
        st.lists(st.lists(kind, min_size=width, max_size=width), max_size=10)
        for width, kind in ((2, cells), (3, cells), (4, small | st.sampled_from(WORDS)), (4, small))
    ),
)
codes = st.sampled_from(
    [0, "1=9", "No opinion", "*=", "=", "1<2<3", "2=Agree<x", "<", ["x", 1], {"1": None}]
)
columns = st.sampled_from(["1", "2", "1-3", "*", "[", ",", "", 0])
options = st.fixed_dictionaries(
    {},
    optional=dict.fromkeys(["missing", "keep", "order"], codes) | {"listwise": st.booleans()},
) | st.dictionaries(
    st.sampled_from(["items", "exclude", "group", "weights", "count_column"]), columns, max_size=2
)


def check_survey(read, data, **coding):
    with contextlib.suppress(EncompassingError):
        survey = read(data, **coding)
        assert survey.codes.shape[1] == len(survey.items) > 1
        for item, codes in zip(survey.items, survey.codes.T, strict=True):
            counts = np.bincount(codes + 1, survey.frequencies)[1:]
            assert counts.all()
            assert (tuple(counts), len(counts)) == (item.counts, len(item.categories))


def check_table(read, data):
    with contextlib.suppress(EncompassingError):
        table = read(data)
        assert table.counts.shape == (len(table.row_labels), len(table.column_labels))
        assert min(table.counts.shape) > 1
        assert table.counts.min() >= 0 < min(table.counts.sum(0).min(), table.counts.sum(1).min())


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("any") / "file"


def check_file(path, content, **coding):
    path.write_bytes(content)
    check_survey(read_survey, path, **coding)
    check_table(read_table, path)


@seeded
@given(grids, options)
def test_any_frame(grid, coding):
    check_survey(as_survey, grid, **coding)
    check_table(as_crosstab, grid)
    frame = pd.DataFrame([row for row in grid if len(row) == len(grid[0])], dtype=object)
    check_survey(as_survey, frame, **coding)
    if frame.shape[1]:
        check_table(as_crosstab, frame.set_index(0))


@seeded
@given(grids, st.sampled_from(",;\t "), st.booleans(), options)
def test_any_text(path, grid, separator, header, coding):
    text = "\n".join(separator.join(map(str, row)) for row in grid)
    check_file(path, text.encode(), header=header, **coding)


@seeded
@given(st.sampled_from([b"", b"PK\3\4", b"\xff\xfe"]), st.binary(max_size=200))
def test_any_bytes(path, start, rest):
    check_file(path, start + rest)


@pytest.mark.parametrize("write", ["to_csv", "to_excel", "to_stata"])
def test_any_truncation(path, write):
    buffer = io.BytesIO()
    getattr(answers(20, 3), write)(buffer)
    content = buffer.getvalue()
    for end in range(0, len(content), len(content) // (2 if write == "to_stata" else 30)):
        check_file(path, content[:end])
