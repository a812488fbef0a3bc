"""Cross-tables as people save them."""

import itertools
import re
from collections.abc import Sequence
from os import PathLike

import numpy as np

from encompassing.errors import DataError
from encompassing.limits import MAX_CATEGORIES, require_at_most
from encompassing_plugins.reading.answers.scales import is_answer
from encompassing_plugins.reading.crosstab import Axis, Crosstab, make_crosstab
from encompassing_plugins.reading.sources.column import Sheet
from encompassing_plugins.reading.sources.formats import as_path, file_format, grid_rows
from encompassing_plugins.reading.words import is_named_like, is_total, listing, show, to_count

_Grid = list[list[str]]
_MOST_LINES = MAX_CATEGORIES + 20
_SURVEY = "If it has one row a respondent, use `encompassing survey` (read_survey)."
_DOTTED = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")
_WITH_SHARE = re.compile(r"(.+?) ?\([\d.,]+ ?%\)")


def read_table(path: str | PathLike[str]) -> Crosstab:
    """Read a cross-table of counts from a CSV, TSV or Excel file.

    It may be bare or labelled, with or without titles and totals.
    """
    source = as_path(path)
    kind = file_format(source)
    if kind in ("spss", "stata"):
        raise DataError(f"{source.name} is a data file, not a cross-table. {_SURVEY}")
    notes: list[str] = []
    filled = (row for _, row in grid_rows(source, kind, notes) if any(map(show, row)))
    lines = list(itertools.islice(filled, _MOST_LINES + 1))
    if len(lines) > _MOST_LINES:
        raise DataError(
            f"{source.name} has more rows than the limit of {MAX_CATEGORIES} for a cross-table. "
            f"{_SURVEY}"
        )
    if (width := max(map(len, lines), default=0)) > 2**14:
        require_at_most(width, MAX_CATEGORIES, "columns in a table", _SURVEY)
    grid = _trimmed([[show(cell) for cell in row] for row in lines])
    if not grid:
        raise DataError(f"{source.name} holds no table of counts. {_SURVEY}")
    header, body = _split_header(grid)
    first = _label_columns(header, body)
    rows = Axis([_last(row[:first]) for row in body]) if first else None
    columns = Axis([_last(above) for above in zip(*header, strict=True)][first:]) if header else None
    cells = [row[first:] for row in body]
    _refuse_respondents(cells, rows, columns, header)
    counts = _numbers(cells, rows, columns, notes)
    return make_crosstab(_without_bare_totals(counts, rows, columns, notes), rows, columns, notes)


def refuse_crosstab(sheet: Sheet) -> None:
    """Refuse a cross-table that was given where respondents were expected."""
    if sheet.rows > MAX_CATEGORIES + 1 or len(sheet.columns) < 3 or not sheet.rows:
        return
    first, *rest = ([show(value) for value in column.values] for column in sheet.columns)
    counts = {_count(cell) for column in rest for cell in column if cell}
    labels = [name for name in list(sheet.names)[1:] if not is_total(name)]
    distinct = len(first) == sheet.rows and None not in counts
    if distinct and (len(counts) > 2 * sheet.rows or all(map(is_answer, labels))) and len(counts) > 7:
        raise DataError(
            "This looks like a cross-table of counts, so use `encompassing table` (read_table). "
            "If each row is a respondent, choose the columns with --items (items=...)."
        )


def _count(cell: str) -> float | None:
    found = _WITH_SHARE.fullmatch(cell[:60])
    return to_count(found[1] if found else cell)


def _is_numeric(cell: str) -> bool:
    return _count(cell) is not None or re.fullmatch(r"[\d.,]+ ?%?", cell) is not None


def _last(cells: Sequence[str]) -> str:
    return next((cell for cell in reversed(cells) if cell and cell != "Count"), "")


def _trimmed(grid: _Grid) -> _Grid:
    """The rectangle that holds the table, without titles, footnotes or empty columns."""
    if all(len(row) == 1 for row in grid):  # typed with spaces between
        grid = [re.findall(r'"[^"]*"|\S+', row[0]) for row in grid]
        grid = [[cell.strip('"') for cell in row] for row in grid]
    numeric = [k for k, row in enumerate(grid) if sum(map(_is_numeric, row)) > 1 or any(map(_is_numeric, row[1:]))]
    wide = [k for k in numeric if len(grid[k]) > 2 and any(grid[k][2:])]
    # "Exported, 2024" above or below a wider table is a remark.
    while len(wide) > 1 and not _is_numeric(grid[numeric[0]][0]) and numeric[0] < wide[0] - 1:
        numeric.pop(0)
    if not numeric:
        return []
    width = max(len(grid[k]) for k in numeric)
    head = [row for row in grid[: numeric[0]] if sum(map(bool, row)) > 1 or not row[0]][-2:]
    tail = itertools.takewhile(lambda row: _is_numeric(row[0]), grid[numeric[-1] + 1 :])
    rows = [*head, *grid[numeric[0] : numeric[-1] + 1], *tail]
    # R writes no cell for the corner.
    if len(rows[0]) == width - 1 and all(len(row) == width for row in rows[1:]) and rows[0][0]:
        if head or not _is_numeric(rows[1][0]):
            rows[0] = ["", *rows[0]]
    columns = itertools.zip_longest(*rows, fillvalue="")
    return [list(row) for row in zip(*filter(any, columns), strict=True)]


def _is_series(cells: Sequence[str]) -> bool:
    """Whether the cells, but for totals and non-answers, count up or down like codes."""
    numbers = [n for n in map(to_count, cells) if n is not None]
    steps = {b - a for a, b in itertools.pairwise(numbers)}
    return steps in ({1}, {-1}) and min(numbers) <= 1


def _split_header(grid: _Grid) -> tuple[_Grid, _Grid]:
    start = next(k for k, row in enumerate(grid) if any(map(_is_numeric, row[1:])) or k == len(grid) - 1)
    corner, *top = grid[start]
    labelled_above = start and sum(map(bool, grid[start - 1][1:])) >= len(top) - 1 > 0
    if not labelled_above and start + 1 < len(grid):
        below = [row[0] for row in grid[start + 1 :] if not is_total(row[0])]
        codes = [cell for cell in top if cell and not is_total(cell)]
        named = not _is_numeric(corner) and not is_answer(corner)
        by_codes = below and all(map(_is_numeric, below))
        if not corner or is_total(top[-1] if top else "") or (named and (by_codes or _is_series(codes))):
            start += 1
        elif _is_series(grid[start]) and len(top) > 2 and not start:
            raise DataError(
                f"The first row, {listing(grid[0])}, may be labels or counts. Label the rows and "
                "the columns, with the corner cell empty."
            )
    # pandas puts the name of the rows' variable on a line of its own.
    body = list(itertools.dropwhile(lambda row: start and not any(row[1:]), grid[start:]))
    if not body:
        raise DataError(f"The file holds no table of counts. {_SURVEY}")
    return grid[:start], body


def _label_columns(header: _Grid, body: _Grid) -> int:
    """How many columns on the left hold labels."""
    first = 0
    for j, cells in enumerate(zip(*body, strict=True)):
        written = [cell for cell in cells if cell and cell != "-"]
        texts = sum(not _is_numeric(cell) for cell in written)
        corner = header[-1][j] if header else None
        others = [cell for cell in header[-1][j + 1 :] if cell] if header else []
        codes = j == 0 and corner is not None and (
            "\\" in corner
            or (not is_answer(corner) and all(is_answer(c) or is_total(c) for c in others))
            or (_is_series(cells) and len(cells) > 2 and not is_answer(corner))
        )
        unnamed = header and not any(row[j] for row in header)
        if not (2 * texts > len(written) or any(map(is_total, written)) or codes or unnamed):
            break
        first = j + 1
    return first


def _refuse_respondents(cells: _Grid, rows: Axis | None, columns: Axis | None, header: _Grid) -> None:
    if columns and columns.labels and is_named_like("count", columns.labels[-1]) and len(header[-1]) <= 4:
        raise DataError(
            "The file lists each cell on a row of its own. Use `encompassing survey` with "
            "--count-column (read_survey with count_column=...)."
        )
    counts = [n for row in cells for cell in row if (n := _count(cell)) is not None]
    width = len(cells[0])
    scaled = bool(columns and all(is_answer(c) or is_total(c) for c in columns.labels))
    items = bool(columns) and not scaled and not (rows and any(map(is_total, rows.labels)))
    small = sum(n <= 10 for n in counts) >= 0.8 * len(counts)
    if not width or (small and len(cells) > (11 if items and rows else 7) and (items or len(cells) >= 3 * width > 0 and not scaled)):
        raise DataError(f"The file does not look like a cross-table of counts. {_SURVEY}")


def _numbers(cells: _Grid, rows: Axis | None, columns: Axis | None, notes: list[str]) -> np.ndarray:
    """The cells as numbers, where they are; any other stays text, to be refused by name."""
    texts = [cell for row in cells for cell in row if cell]
    dotted = [cell for cell in texts if "." in cell or cell.endswith(",000")]
    # 1.234 is a thousand and more only beside counts that have no decimals.
    plain = any(cell.isdigit() and cell != "0" for cell in texts)
    thousands = plain and all(_DOTTED.fullmatch(cell) for cell in dotted if "." in cell)
    if not plain and texts and all(re.fullmatch(r"\d{1,3},000|0", cell) for cell in texts):
        raise DataError(f"{dotted[0] if dotted else 0!r} may have thousands or decimals. Write plain whole numbers.")
    if thousands and (example := next((cell for cell in dotted if "." in cell), None)):
        notes.append(f"Read the dot in {example} as a mark between thousands.")
    # Pivot tables leave a cell blank for 0. Their totals show that nothing was lost.
    totalled = any(axis and is_total(axis.labels[-1]) for axis in (rows, columns))

    def number(cell: str) -> float | str:
        if cell in ("-", "–", "—") or (not cell and totalled):
            return 0.0
        count = _count(cell.replace(".", "") if thousands else cell)
        return cell if count is None else count

    return np.array([[number(cell) for cell in row] for row in cells], object)


def _without_bare_totals(
    counts: np.ndarray, rows: Axis | None, columns: Axis | None, notes: list[str]
) -> np.ndarray:
    """Without a last row or column that has no label and is the sum of the others."""
    if not all(isinstance(cell, float) for cell in counts.flat):
        return counts
    sums = [
        not axis and len(table) > 2 and (table[:-1].sum(axis=0) == table[-1]).all()
        for table, axis in ((counts, rows), (counts.T, columns))
    ]
    for side, name in enumerate(("row", "column")):
        if sums[side] and (all(sums) or counts.sum() >= 100):
            counts = np.delete(counts, -1, side)
            notes.append(f"Removed the last {name}, which holds totals.")
    return counts
