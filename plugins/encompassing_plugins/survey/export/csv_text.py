"""Tables as CSV that R, pandas and spreadsheets read alike, and in which text stays text."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from encompassing.arrays import Array
from encompassing.results.text import printable
from encompassing_plugins.survey.columns import Columns

_BYTE_ORDER_MARK = "\ufeff"
_CELLS_AT_ONCE = 2**18
# Where a spreadsheet would start a formula, also if it splits the line at semicolons, and R's
# word for a missing value. A leading apostrophe gets a second, so that names stay distinct.
_NEEDS_APOSTROPHE = re.compile(r"(?:^|(?<=[;\n]))(?=[\s\"]*[=+\-@])|^(?='|NA$)")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def csv_text(columns: Columns, digits: int | None = None) -> Iterator[str]:
    """The table in pieces. None, NaN and masked values are empty cells.

    Numbers keep all their digits, or else this many significant ones.
    """
    header = [_inert(name) for name in columns]
    spelt = [
        _spelt(values) if values.dtype.kind in "ObU" else values for values in columns.values()
    ]
    texts = [header, *(filter(None, values) for values in spelt if values.dtype == object)]
    # Excel reads UTF-8 only after a byte-order mark. Plain ASCII is spared one.
    if not all(text.isascii() for column in texts for text in column):
        yield _BYTE_ORDER_MARK
    yield _lines([header])
    step = max(_CELLS_AT_ONCE // len(spelt), 1)
    for start in range(0, len(spelt[0]), step):
        block = (_cells(values[start : start + step], digits) for values in spelt)
        yield _lines(zip(*block, strict=True))


def _lines(rows: Any) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _cells(values: Array, digits: int | None) -> list[Any]:
    if values.dtype.kind != "f":
        return list(values.tolist())
    cells = values.tolist() if digits is None else [f"{x:.{digits}g}" for x in values.tolist()]
    for at in np.flatnonzero(~np.isfinite(values)):
        cells[at] = None
    return list(cells)


def _spelt(values: Array) -> Array:
    """Each distinct value is spelt once."""
    cells = values.tolist()
    words = {value: _word(value) for value in set(cells)}
    return np.fromiter(map(words.get, cells), object, len(cells))


def _word(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).upper()
    return None if value is None else _inert(str(value))


def _inert(text: str) -> str:
    text = printable(text)
    return text if _NEGATIVE_NUMBER.fullmatch(text) else _NEEDS_APOSTROPHE.sub("'", text)
