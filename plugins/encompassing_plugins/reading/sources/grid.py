"""Files that hold a grid of cells: text files and workbooks."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from encompassing_plugins.reading.sources.formats import Format, Rows
from encompassing_plugins.reading.words import show


def open_grid(
    path: Path, kind: Format, notes: list[str]
) -> contextlib.AbstractContextManager[Rows]:
    """The rows of the file. Adds to `notes` what a user should know."""
    if kind == "workbook":
        from encompassing_plugins.reading.sources.workbook import workbook_rows

        return contextlib.closing(workbook_rows(path, notes))
    from encompassing_plugins.reading.sources.delimited import text_rows

    return text_rows(path)


def texts(row: Sequence[Any]) -> list[str]:
    return [show(cell) for cell in row]


def is_blank(row: Sequence[Any]) -> bool:
    return row.count("") == len(row) or not any(map(show, row))
