"""A two-way table of counts."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from encompassing.errors import DataError


@attrs.frozen(eq=False)
class Crosstab:
    counts: NDArray[np.int64]
    row_labels: tuple[str, ...]
    column_labels: tuple[str, ...]
    notes: tuple[str, ...] = ()


def as_crosstab(counts: Any) -> Crosstab:
    if isinstance(counts, Crosstab):
        return counts
    table = np.asarray(counts)
    for i, j in np.argwhere(~(table >= 0) | (table % 1 != 0)):
        raise DataError(f"The count in row {i + 1}, column {j + 1} is {table[i, j]}.")
    rows, columns = np.flatnonzero(table.any(1)), np.flatnonzero(table.any(0))
    kept = table[np.ix_(rows, columns)].astype(np.int64)
    if min(kept.shape) < 2:
        raise DataError("A table needs at least two rows and two columns with counts.")
    notes = () if kept.shape == table.shape else ("Dropped empty rows and columns.",)
    return Crosstab(kept, tuple(map(str, rows + 1)), tuple(map(str, columns + 1)), notes)
