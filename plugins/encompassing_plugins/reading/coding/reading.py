"""What each column of a sheet is taken for, and what is still in doubt."""

from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from encompassing.errors import DataError
from encompassing_plugins.data.survey import Item, Survey
from encompassing_plugins.reading.coding.bands import banded, continuous_columns
from encompassing_plugins.reading.coding.candidate import Candidate
from encompassing_plugins.reading.coding.dependence import require_design_used
from encompassing_plugins.reading.coding.doubts import Doubts
from encompassing_plugins.reading.coding.fit import fit_coding
from encompassing_plugins.reading.coding.items import choose_items
from encompassing_plugins.reading.coding.request import Request, resolve
from encompassing_plugins.reading.coding.row_facts import RowFacts
from encompassing_plugins.reading.sources.column import Sheet


@attrs.frozen
class Reading:
    """A sheet's columns, sorted under the user's options.

    Attributes:
        items: The ordinal items.
        bands: The continuous ones, each with its rows' bands.
        skipped: Why each column is no item, unless `facts` has taken it.
        checks: Notes on what was chosen for fit.
    """

    sheet: Sheet
    request: Request
    facts: RowFacts
    items: list[Candidate]
    bands: dict[int, tuple[Item, NDArray[np.int8]]]
    skipped: dict[int, str]
    checks: list[str]
    doubts: Doubts

    @classmethod
    def of(
        cls, sheet: Sheet, options: Any, source: Path | None, earlier: Survey | None = None
    ) -> Self:
        """Only the items of a file, which has a `source`, are guessed."""
        if not sheet.rows:
            raise DataError("There are no respondents. Give one row a respondent.")
        request, doubts = resolve(sheet, options), Doubts(sheet.names)
        facts = RowFacts.read(sheet, options, request, doubts, earlier)
        bands = {
            j: banded(sheet, j, request.rules(j), facts, doubts)
            for j in continuous_columns(sheet, request, facts)
        }
        if source is not None and not options.get("ignore_design"):
            require_design_used(sheet, facts, {*bands, *(request.items or ())})
        sheet = sheet.abridged()
        taken = {*facts.taken, *bands}
        items, skipped = choose_items(sheet, request, taken, source is not None, doubts)
        guessed = source is not None and request.items is None
        checks, nominal = fit_coding(
            items, facts.frequencies, doubts, guessed=guessed, alone=not bands
        )
        items = [item for item in items if item.position not in nominal]
        return cls(sheet, request, facts, items, bands, skipped | nominal, checks, doubts)

    @property
    def positions(self) -> list[int]:
        """The columns of all items."""
        return sorted([*self.bands, *(item.position for item in self.items)])
