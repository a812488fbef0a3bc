"""A file with one row a respondent, streamed into columns."""

import itertools
import operator
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from encompassing.errors import DataError
from encompassing.limits import MAX_ITEMS, require_at_most
from encompassing_plugins.reading.names import Names
from encompassing_plugins.reading.sources.column import (
    MAX_DISTINCT,
    Column,
    Sheet,
    from_index,
    numbering,
    require_few_respondents,
)
from encompassing_plugins.reading.sources.formats import Rows, file_format, grid_rows
from encompassing_plugins.reading.sources.frames import Whole
from encompassing_plugins.reading.sources.header import find_header
from encompassing_plugins.reading.words import is_total, plain, show, to_number

MAX_COLUMNS = 20 * MAX_ITEMS
_HEAD_ROWS = 100
_FOOT_ROWS = 20
_CELLS_AT_ONCE = 2**17
_SUMMARIES = {"mean", "average", "median", "sd", "count"}


def file_sheet(path: Path, named: bool, whole: Whole) -> Sheet:
    """The columns of a file in any format. `named` says whether it has a header."""
    kind = file_format(path)
    if kind in ("spss", "stata"):
        from encompassing_plugins.reading.sources.labelled import labelled_sheet

        return labelled_sheet(path, kind, whole)
    notes: list[str] = []
    rows = grid_rows(path, kind, notes)
    head = []
    for line, row in itertools.islice(itertools.dropwhile(_is_blank, rows), _HEAD_ROWS):
        require_at_most(len(row), MAX_COLUMNS, "columns", "Save only the columns that you need.")
        head.append((line, row))
    if not head:
        raise DataError(f"{path.name} is empty. Save or fetch it again.")
    header = find_header([line for line, _ in head], [_texts(row) for _, row in head], named)
    notes += header.notes
    names = Names(header.names)
    repeated = head[header.start - 1][1] if named else None
    body = itertools.chain(head[header.start :], rows)
    tally = _Tally(len(names), whole(names))
    for block in _blocks(body, header.names, repeated, notes):
        tally.add(block)
    columns = [
        attrs.evolve(column, question=question)
        for column, question in zip(tally.columns(), header.questions, strict=True)
    ]
    return Sheet(names, columns, tally.rows, tuple(notes))


def _texts(row: Sequence[Any]) -> list[str]:
    return [show(cell) for cell in row]


def _is_blank(numbered: tuple[int, Sequence[Any]]) -> bool:
    return not any(map(show, numbered[1]))


def _blocks(
    rows: Rows, names: Sequence[str], header: object, notes: list[str]
) -> Iterator[list[Sequence[Any]]]:
    """Rows of even length, without empty lines, repeats of the header, or a footer."""
    width = len(names)
    size = max(256, _CELLS_AT_ONCE // width)
    held = list(itertools.islice(rows, _FOOT_ROWS))
    finished = False
    while not finished:
        more = list(itertools.islice(filter(operator.itemgetter(1), rows), size))
        finished = len(more) < size
        held += more
        end = len(held) if finished else len(held) - _FOOT_ROWS
        while end and (_is_blank(held[end - 1]) or (finished and _is_footer(held, end - 1))):
            end -= 1
            if not finished and len(held) - end > 4 * size:
                # A spreadsheet's empty rows may run to a million: no need to hold them all.
                held = [row for row in held if not _is_blank(row)]
                end = max(0, len(held) - _FOOT_ROWS)
                break
        ready, held = held[:end], held[end:]
        block = [row for _, row in ready]
        if set(map(len, block)) - {width}:
            block = [_fit(*row, names) for row in ready if len(row[1]) > 1 or not _is_blank(row)]
        if header in block:
            block = [row for row in block if row != header]
            notes.append("Skipped a repeat of the header.")
        yield block
    if footer := [line for line, row in held if not _is_blank((line, row))]:
        notes.append(f"Skipped the notes or totals from line {footer[0]} on.")


def _is_footer(rows: Sequence[tuple[int, Sequence[Any]]], k: int) -> bool:
    """Whether row `k` is a summary, or a remark alone on its line."""
    first, *rest = _texts(rows[k][1])
    if to_number(first) is not None or k < len(rows) - 10**4:
        return False
    if any(_texts(row[:1]) == [first] for _, row in rows[max(0, k - 500) : k]):
        return False
    summary = (is_total(first) and plain(first) != "all") or plain(first) in _SUMMARIES
    return summary or (not any(rest) and (":" in first or first.count(" ") > 3 or first[0] in "#(*"))


def _fit(line: int, row: Sequence[Any], names: Sequence[str]) -> Sequence[Any]:
    """Trim or pad a row that differs from the header only in empty, unnamed columns."""
    width = len(names)
    if len(row) == width:
        return row
    if _is_blank((line, row)):
        return [""] * width
    if any(map(show, row[width:])) or (len(row) < width and (any(names[len(row) :]) or not any(names))):
        cause = (
            "Put quotation marks around a text that holds the separator."
            if len(row) > width
            else "Fill in the row, or fetch the file again if it was cut short."
        )
        raise DataError(f"The row on line {line} has {len(row)} fields, not {width}. {cause}")
    return [*row, *[""] * width][:width]


class _Tally:
    """Numbers each column's distinct cells, and lets go of a column that has too many."""

    def __init__(self, width: int, whole: Collection[int]) -> None:
        self.rows = 0
        self._whole = whole
        self._seen = [numbering() for _ in range(width)]
        self._parts: dict[int, list[Any]] = {j: [] for j in range(width)}

    def add(self, block: list[Sequence[Any]]) -> None:
        self.rows += len(block)
        require_few_respondents(self.rows)
        cells: list[Any] = []
        for row in block:
            cells += row
        for j in list(self._parts) if block else ():
            seen = self._seen[j]
            # The spare first cell makes `itemgetter` return a tuple even for one row.
            index = operator.itemgetter(cells[j], *cells[j :: len(self._seen)])(seen)
            if len(seen) <= MAX_DISTINCT:
                self._parts[j].append(np.frombuffer(bytes(index), np.uint8)[1:])
            elif j in self._whole:
                self._parts[j].append(np.array(index[1:], np.uint32))
            else:
                del self._parts[j]
                self._seen[j] = dict.fromkeys(itertools.islice(seen, MAX_DISTINCT + 1))  # type: ignore[call-overload]

    def columns(self) -> Iterator[Column]:
        for j, seen in enumerate(self._seen):
            if j in self._parts:
                index = np.concatenate([np.empty(0, np.uint8), *self._parts.pop(j)])
                yield from_index(list(seen), index, j in self._whole)
            else:
                yield Column(tuple(seen), None)
