"""SPSS and Stata files, with their value labels and declared missing values.

A damaged file can crash the library, so `respondents` runs this module as a process of its own.
"""

import functools
import pickle
import sys
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pyreadstat

from encompassing.errors import EncompassingError
from encompassing.limits import require_memory
from encompassing_plugins.data.names import Names
from encompassing_plugins.reading.sources.column import (
    Labelled,
    Sheet,
    from_cells,
    require_few_respondents,
)
from encompassing_plugins.reading.sources.formats import Format, refusing_damage
from encompassing_plugins.reading.sources.frames import Whole
from encompassing_plugins.reading.words import show

_CELLS_AT_ONCE = 10**7
_BYTES_A_CELL = 40


def _labelled_sheet(path: Path, kind: Format, whole: Whole) -> Sheet:
    """Read a few columns at a time, since the library makes an object of every cell."""
    reader: Any = pyreadstat.read_sav if kind == "spss" else pyreadstat.read_dta
    read = functools.partial(reader, str(path), user_missing=True, output_format="dict")
    with refusing_damage(path):
        _, about = read(metadataonly=True)
        written, rows = about.column_names, max(about.number_rows or 0, 0)
        require_few_respondents(rows)
        step = max(1, _CELLS_AT_ONCE // max(rows, 1))
        needed = rows * (len(written) + min(step, len(written)) * _BYTES_A_CELL)
        require_memory(needed, f"Reading {path.name}", "Save fewer columns.")
        names = Names(map(show, written))
        kept = whole(names)
        columns: list[Any] = []
        for first in range(0, len(written), step):
            data, about = read(usecols=written[first : first + step])
            for name in list(data):
                cells = data.pop(name)
                rows = len(cells)
                column = from_cells(np.asarray(cells, object).tolist(), len(columns) in kept)
                values = tuple(_label(value, name, about) for value in column.values)
                question = show(about.column_names_to_labels.get(name))
                columns.append(attrs.evolve(column, values=values, question=question))
    require_few_respondents(rows)
    return Sheet(names, columns, rows)


def _label(value: Any, name: str, about: Any) -> Hashable:
    if not isinstance(value, int | float | str):
        return value
    label = about.variable_value_labels.get(name, {}).get(value, "")
    missing = value in about.missing_user_values.get(name, ()) or any(
        span["lo"] <= value <= span["hi"] for span in about.missing_ranges.get(name, ())
    )
    return Labelled(value, show(label), missing) if label or missing else value


if __name__ == "__main__":
    outcome: Sheet | EncompassingError
    try:
        outcome = _labelled_sheet(*pickle.load(sys.stdin.buffer))
    except EncompassingError as refusal:
        outcome = refusal
    pickle.dump(outcome, sys.stdout.buffer)
