"""Files that hold a grid of cells: text files and workbooks."""

import contextlib
from collections.abc import Sequence
from typing import Any

from encompassing_plugins.reading.sources.formats import Rows, Source
from encompassing_plugins.reading.words import show


def open_grid(source: Source, notes: list[str]) -> contextlib.AbstractContextManager[Rows]:
    """The rows of the file. Adds to `notes` what a user should know."""
    if source.kind == "workbook":
        from encompassing_plugins.reading.sources.workbook import workbook_rows

        return contextlib.closing(workbook_rows(source.path, source.sheet, notes))
    from encompassing_plugins.reading.sources.delimited import text_rows

    return contextlib.closing(text_rows(source.path, source.encoding, notes))


def texts(row: Sequence[Any]) -> list[str]:
    return [show(cell) for cell in row]


def is_blank(row: Sequence[Any]) -> bool:
    return row.count("") == len(row) or not any(map(show, row))
