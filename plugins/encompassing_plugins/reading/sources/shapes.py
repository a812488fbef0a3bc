"""Sheets whose rows are no respondents: a matrix of correlations, or one row an answer."""

import numpy as np
from numpy.typing import NDArray

from encompassing.errors import DataError
from encompassing.limits import MAX_CATEGORIES
from encompassing_plugins.reading.sources.column import Column, Sheet, written
from encompassing_plugins.reading.words import is_named_like, plain, to_number

_MOST_SUMMARIES = 3  # rows or columns of names, means and the like beside a matrix
_FEWEST_PEOPLE = 12
_WIDEST_LONG = 30
_KEYS = {"item", "question", "variable", "item id", "question id", "item name", "name", "qid"}


def refuse_matrix(sheet: Sheet) -> None:
    """Refuse correlations or covariances, as a square or either half of one."""
    width = len(sheet.columns)
    nearly_square = width > 1 and abs(sheet.rows - width) <= _MOST_SUMMARIES
    if not nearly_square or any(column.index is None for column in sheet.columns):
        return
    cells = np.column_stack([_figures(column) for column in sheet.columns])
    for first in range(min(_MOST_SUMMARIES + 1, width - 1)):
        size = min(sheet.rows, width - first)
        square = cells[:size, first : first + size]
        apart = square[~np.eye(size, dtype=bool)]
        apart = apart[np.isfinite(apart)]
        if size < 2 or not apart.size or 2 * np.count_nonzero(apart % 1) <= apart.size:
            continue
        symmetric = not (np.abs(square - square.T) > 1e-6).any()
        if symmetric and ((square.diagonal() > 0).all() or np.abs(apart).max() <= 1):
            kind = "correlation" if np.abs(apart).max() <= 1 else "covariance"
            raise DataError(
                f"This is a {kind} matrix. The test needs the answers that it came from, with one "
                "row a respondent and one column an item."
            )


def _figures(column: Column) -> NDArray[np.float64]:
    texts = (written(value).rstrip("*").replace(",", ".") for value in column.values)
    return np.array([to_number(text) for text in texts], float)[column.index]


def refuse_long(sheet: Sheet) -> None:
    """Refuse a sheet that has a column of people, one of questions, and one of answers."""
    columns = sheet.columns
    if len(columns) > _WIDEST_LONG:
        return
    few = [j for j, c in enumerate(columns) if c.counts and 1 < len(c.values) <= MAX_CATEGORIES]
    keys = [j for j, c in enumerate(columns) if len(c.counts) > 1 and min(c.counts) > 1]
    for person, people in enumerate(columns):
        if not _FEWEST_PEOPLE <= len(people.values) <= sheet.rows / 1.5:
            continue
        for key in keys:
            if key == person or not _crossed(people, columns[key], sheet.rows):
                continue
            answers = [
                sheet.names[j]
                for j in few
                if not (_decides(people, columns[j]) or _decides(columns[key], columns[j]))
            ]
            most = 3 if plain(sheet.names[key]) in _KEYS else 1
            if 0 < len(answers) <= most and not is_named_like("count", answers[-1]):
                _refuse_long(sheet, person, key, answers[-1])


def _refuse_long(sheet: Sheet, person: int, key: int, answer: str) -> None:
    if is_named_like("person", sheet.names[key]):
        person, key = key, person
    people, who, what = sheet.columns[person], sheet.names[person], sheet.names[key]
    many = f"{len(people.values):,}" if people.counts else "its"
    raise DataError(
        f"The file is in long format: {many} respondents ({who}) have a row for each {what}. "
        "Reshape it to one row a respondent and one column an item, in pandas with "
        f"frame.pivot(index={who!r}, columns={what!r}, values={answer!r}). If each row is a "
        "respondent, choose the columns with --items (items=...)."
    )


def _combinations(one: Column, other: Column) -> int:
    assert one.index is not None
    assert other.index is not None
    return len(np.unique(one.index.astype(np.int64) * len(other.values) + other.index))


def _crossed(people: Column, key: Column, rows: int) -> bool:
    """Whether nobody has two rows for one key. Too many people to tell apart must each have all."""
    if people.index is None:
        return len(set(key.counts)) == 1 and len(key.counts) > 2
    return len(people.values) * len(key.values) >= rows and _combinations(people, key) == rows


def _decides(one: Column, other: Column) -> bool:
    return one.index is not None and _combinations(one, other) == len(one.values)
