"""A questionnaire with its answers coded as small integers."""

from pathlib import Path

import attrs
import numpy as np
from numpy.typing import NDArray

NO_ANSWER = -1


@attrs.frozen
class Item:
    """One question: its answers from low to high, and how many respondents gave each."""

    name: str
    categories: tuple[str, ...]
    counts: tuple[int, ...]


@attrs.frozen
class Skipped:
    """A column that is not an item, and why."""

    name: str
    reason: str


@attrs.frozen(eq=False, repr=False)
class Survey:
    """Coded answers, ready for `survey_test` and `polychoric_matrix`.

    Attributes:
        items: The questions, in the order of the input's columns.
        codes: One row a respondent and one column an item. An item with K categories holds
            each of 0 to K - 1, and -1 for no answer.
        frequencies: How many respondents each row stands for, if not one.
        weights: Sampling weights, if given.
        groups: Each row's position in `group_labels`, if a group was given.
        group_labels: The names of the groups.
        skipped: The columns that are not items.
        design_columns: Unused columns that look like weights, strata or clusters.
        filters: The coded answers to unused questions, which may have decided who was asked what.
        notes: How the input was read.
        source: The file, if there was one.
    """

    items: tuple[Item, ...]
    codes: NDArray[np.int8]
    frequencies: NDArray[np.int64] | None = None
    weights: NDArray[np.float64] | None = None
    groups: NDArray[np.intp] | None = None
    group_labels: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    design_columns: tuple[str, ...] = ()
    filters: dict[str, NDArray[np.int8]] = attrs.Factory(dict)
    notes: tuple[str, ...] = ()
    source: Path | None = None

    def __repr__(self) -> str:
        rows = len(self.codes) if self.frequencies is None else self.frequencies.sum()
        return f"<Survey of {rows:,} respondents and {len(self.items):,} items>"
