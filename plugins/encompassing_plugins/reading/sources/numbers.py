"""Columns of amounts, whose marks for decimals and thousands show only in the column as a whole."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from encompassing.errors import DataError
from encompassing_plugins.reading.sources.column import Labelled
from encompassing_plugins.reading.words import fold, show

_NUMBER = r"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{1} ']\d{{3}})+)(?:[{0}]\d*)?|[{0}]\d+)(?:e[+-]?\d+)?"
# By decimal mark: what a number looks like, and how to make Python's of it.
_WRITINGS = {
    point: (re.compile(_NUMBER.format(point, other)), str.maketrans(point, ".", f"{other} '"))
    for point, other in (".,", ",.")
}


def to_numbers(
    values: Sequence[Hashable], name: str, any_unit: bool = False
) -> NDArray[np.float64]:
    """A column's distinct cells as numbers, with NaN for any other and for declared missing ones.

    With `any_unit`, it does not matter if all of them come out a thousand times too small.
    """
    cells = [(None if v.missing else v.code) if isinstance(v, Labelled) else v for v in values]
    numbers = np.array([cell if isinstance(cell, float) else np.nan for cell in cells], float)
    written = [k for k, cell in enumerate(cells) if cell is not None and numbers[k] != numbers[k]]
    texts = [show(cells[k]) for k in written]
    texts = [text.lower() if text.isascii() else fold(text) for text in texts]
    dotted = _read(texts, ".")
    marked = any("," in text for text in texts) or not any(
        "." in text and not re.search(r"\.\d{3}$", text) for text in texts
    )
    numbers[written] = _likelier(texts, dotted, name, any_unit) if marked else dotted
    return numbers


def _read(texts: Sequence[str], point: str) -> NDArray[np.float64]:
    pattern, table = _WRITINGS[point]
    return np.array([float(t.translate(table)) if pattern.fullmatch(t) else np.nan for t in texts])


def _likelier(
    texts: Sequence[str], dotted: NDArray[np.float64], name: str, any_unit: bool
) -> NDArray[np.float64]:
    """The reading with a decimal point or with a decimal comma."""
    other = _read(texts, ",")
    if lead := np.isnan(other).sum() - np.isnan(dotted).sum():
        return dotted if lead > 0 else other
    twofold = np.flatnonzero(np.abs(dotted - other) > 0).tolist()
    if not twofold:
        return dotted
    example = texts[twofold[0]]
    decimals, thousands = (other, dotted) if "," in example else (dotted, other)
    # The unmarked numbers show the size of the rest.
    largest = np.abs(dotted[dotted == other]).max(initial=0)
    if (largest < 100 and "." in example) or (0 < largest < 10) or (any_unit and not largest):
        return decimals
    # Whoever writes 987 without decimals does not write 2.620 with them.
    if 100 <= largest < 1000 and any(texts[k].endswith("0") for k in twofold):
        return thousands
    raise DataError(
        f"In {name}, {example!r} may have decimals or a mark between thousands. Save the column "
        "without marks between thousands, or with other than three decimals."
    )
