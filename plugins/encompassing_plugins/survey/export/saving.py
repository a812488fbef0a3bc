"""A questionnaire's result as CSV files that R and spreadsheets read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from encompassing.arrays import Array
from encompassing.limits import MAX_CATEGORIES
from encompassing.outputs import require_writable
from encompassing.results.text import printable
from encompassing_plugins.data.survey import Survey
from encompassing_plugins.survey.columns import Columns, rows

if TYPE_CHECKING:
    from encompassing_plugins.survey.diagnosis.other_copulas import SurveyCopulas
    from encompassing_plugins.survey.result import SurveyResult

_FILES = ("matrix.csv", "thresholds.csv", "pairs.csv", "answers.csv", "codes.csv")
_COPULA_MATRIX = "matrix_copulas.csv"
_BYTE_ORDER_MARK = "\ufeff"
_ANSWERS_AT_ONCE = 2**19
# Where a spreadsheet would start a formula, also if it splits the line at semicolons, and R's
# word for a missing value. A leading apostrophe gets a second, so that names stay distinct.
_NEEDS_APOSTROPHE = re.compile(r"(?:^|(?<=[;\n]))(?=[\s\"]*[=+\-@])|^(?='|NA$)")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def require_savable(
    folder: Path, *, copulas: bool, inputs: Iterable[Path], others: Iterable[Path] = ()
) -> None:
    """Refuse a folder that cannot take the files. `others` will be written along with them."""
    targets = [folder / name for name in _FILES + ((_COPULA_MATRIX,) if copulas else ())]
    require_writable([*targets, *others], inputs=inputs, new_folder=folder)


def saved_texts(
    result: SurveyResult, folder: Path, copulas: SurveyCopulas | None = None
) -> dict[Path, str]:
    """The text of each file. With groups, the first three hold one group after another."""
    survey = result.survey
    squares = [cohort.pairs.square(cohort.pairs.rho, 1.0) for cohort in result.cohorts]
    pairs: Columns = result.pair_columns | (copulas.columns if copulas else {})
    codes = (
        (item.name, code, label, count)
        for item in survey.items
        for code, (label, count) in enumerate(zip(item.categories, item.counts, strict=True), 1)
    )
    cuts = [_thresholds(result, k) for k in range(len(result.cohorts))]
    contents = [
        _matrices(survey, squares),
        _by_group(survey, ["item", "below", "above", "threshold"], cuts),
        _lines([list(pairs)], rows(pairs)),
        _answers(survey),
        _lines([["item", "code", "label", "count"]], codes),
    ]
    files = dict(zip(_FILES, contents, strict=True))
    if copulas:
        files[_COPULA_MATRIX] = _matrices(survey, copulas.squares)
    return {folder / name: _joined(pieces) for name, pieces in files.items()}


def _thresholds(result: SurveyResult, group: int) -> Iterable[Sequence[Any]]:
    matrix = result.matrices[result.cohorts[group].pairs.group]
    return matrix.thresholds.itertuples(index=False)


def _matrices(survey: Survey, squares: list[Array]) -> Iterator[str]:
    names = [item.name for item in survey.items]
    blocks = [
        ([name, *row.tolist()] for name, row in zip(names, square, strict=True))
        for square in squares
    ]
    return _by_group(survey, [_unused("item", names), *names], blocks)


def _by_group(
    survey: Survey, header: list[str], blocks: Sequence[Iterable[Sequence[Any]]]
) -> Iterator[str]:
    if survey.groups is None:
        return _lines([header], *blocks)
    labelled = zip(survey.group_labels, blocks, strict=True)
    body = ([label, *row] for label, block in labelled for row in block)
    return _lines([[_unused("group", header), *header]], body)


def _answers(survey: Survey) -> Iterator[str]:
    """The codes from 1, and then each row's group, count and weight where there are any."""
    names = [item.name for item in survey.items]
    given = {"group": survey.groups, "count": survey.frequencies, "weight": survey.weights}
    extras: Columns = {role: values for role, values in given.items() if values is not None}
    yield from _lines([names + [_unused(role, names) for role in extras]])

    # Each field is looked up as bytes, padded with zeros that are then dropped. -1 finds the last.
    fields = np.array([*(f"{k + 1}," for k in range(MAX_CATEGORIES)), ","], "S4")
    groups = np.array(
        [f"{_field(label)},".encode(errors="backslashreplace") for label in survey.group_labels]
    )
    step = max(_ANSWERS_AT_ONCE // (len(names) + groups.itemsize), 1)
    for start in range(0, len(survey.codes), step):
        at = slice(start, start + step)
        parts = [fields[np.ascontiguousarray(survey.codes[at])]]
        for role, values in extras.items():
            if role == "group":
                parts.append(groups[values[at]])
            else:
                parts.append(np.array([f"{value}," for value in values[at].tolist()], "S"))
        parts.append(np.full(len(parts[0]), b"\n"))
        block = np.hstack([part.reshape(len(part), -1).view(np.uint8) for part in parts])
        text = block[block != 0]
        # Drop the comma that ends each line.
        yield np.delete(text, np.cumsum(np.count_nonzero(block, axis=1)) - 2).tobytes().decode()


def _unused(name: str, taken: list[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def _lines(*blocks: Iterable[Sequence[Any]]) -> Iterator[str]:
    return (",".join(map(_field, row)) + "\n" for block in blocks for row in block)


def _field(value: Any) -> str:
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None or value != value else str(value)


@lru_cache(maxsize=4096)
def _quoted(text: str) -> str:
    text = printable(text)
    if not _NEGATIVE_NUMBER.fullmatch(text):
        text = _NEEDS_APOSTROPHE.sub("'", text)
    return '"' + text.replace('"', '""') + '"'


def _joined(pieces: Iterable[str]) -> str:
    """Excel reads UTF-8 only after a byte-order mark. Plain ASCII is spared one."""
    texts = list(pieces)
    return "".join(texts if all(map(str.isascii, texts)) else [_BYTE_ORDER_MARK, *texts])
