"""A two-way table of counts."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

import encompassing


@attrs.frozen(eq=False)
class Crosstab:
    """Counts with no empty row or column, their labels, and notes on how they were read."""

    counts: NDArray[np.int64]
    row_labels: tuple[str, ...]
    column_labels: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, counts: Any) -> "Crosstab":
        """Any table of counts, as the plugin that offers `as_crosstab` reads it."""
        return counts if isinstance(counts, cls) else encompassing.as_crosstab(counts)
