"""Tables as named arrays. The commands print from these, and so start without pandas."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from encompassing.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

Columns: TypeAlias = dict[str, Array]

_ROWS_AT_ONCE = 2**12


def frame(columns: Columns) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(columns)


def taken(columns: Columns, rows: Array | slice) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def rows(columns: Columns) -> Iterator[tuple[Any, ...]]:
    """Each row in plain values, with None for a number that is missing."""
    for start in range(0, len(next(iter(columns.values()))), _ROWS_AT_ONCE):
        part = taken(columns, slice(start, start + _ROWS_AT_ONCE))
        yield from zip(*map(_plain, part.values()), strict=True)


def records(columns: Columns) -> Iterator[dict[str, Any]]:
    return (dict(zip(columns, row, strict=True)) for row in rows(columns))


def _plain(values: Array) -> list[Any]:
    if values.dtype.kind == "f":
        values = np.where(np.isfinite(values), values, np.array(None))
    return list(values.tolist())
