"""Rows of Excel and OpenDocument workbooks."""

import mmap
import re
import zipfile
from collections.abc import Generator
from pathlib import Path
from typing import IO, Any

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from encompassing.errors import DataError, LimitError
from encompassing.limits import require_memory
from encompassing_plugins.data.names import clean
from encompassing_plugins.reading.sources.formats import (
    LOCKED,
    refusing_damage,
    require_small_file,
)

_ROW = re.compile(rb'c r="[A-Z]+(\d{1,9})"')
_COLUMN = re.compile(rb'c r="([A-Z]{1,3})\d+"[^>/]*>')
_FAR_COLUMN = re.compile(rb'c r="([A-Z]{2,3})\d+"[^>/]*>')
_BYTES_A_CELL = 80
_MOST_CELLS = 2 * 10**8
# Real sheets shrink about tenfold.
_MOST_SHRINKAGE = 200


def workbook_rows(path: Path, notes: list[str]) -> Generator[tuple[int, list[Any]]]:
    """The rows of the first sheet that is not a mere cover beside a far larger one."""
    with refusing_damage(path), path.open("rb") as file:
        if file.read(2) == b"PK":
            _check_archive(path)
        elif _is_encrypted(file):
            raise DataError(f"{path.name} {LOCKED}")
        file.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(file)
        except PasswordError:
            raise DataError(f"{path.name} {LOCKED}") from None
        sheets = [
            book.get_sheet_by_name(about.name, load_merged_cells=False)
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]
        sizes = [sheet.height * sheet.width for sheet in sheets]
        if not any(sizes):
            raise DataError(f"{path.name} has no visible sheet with anything in it.")
        sheet = next(s for s, size in zip(sheets, sizes, strict=True) if 5 * size >= max(sizes))
        if len(sheets) > 1:
            notes.append(f"Read the sheet {clean(sheet.name)!r}, one of {len(sheets)}.")
        yield from enumerate(sheet.iter_rows(), 1)


def _is_encrypted(file: IO[bytes]) -> bool:
    """Excel wraps a locked workbook in its older container, under this name."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find("EncryptedPackage".encode("utf_16_le")) >= 0


def _check_archive(path: Path) -> None:
    """Refuse what would exhaust memory once unpacked: the reader would abort, not raise."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise DataError(f"{path.name} {LOCKED}")
        unpacked = sum(member.file_size for member in members)
        require_small_file(unpacked, "bytes once unpacked")
        if unpacked > max(10**8, _MOST_SHRINKAGE * path.stat().st_size):
            raise LimitError(
                f"{path.name} unpacks to {unpacked:,} bytes, over {_MOST_SHRINKAGE} times its "
                "size, which no real workbook does. Save the data as CSV."
            )
        if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            raise DataError(f"{path.name} is a zip archive. Unpack it, and give the file inside.")
        cells = 0
        for member in members:
            with archive.open(member) as part:  # reading also proves the stated size
                cells += _extent(part)
    remedy = "Delete stray cells far from the data, or save the data as CSV."
    if cells > _MOST_CELLS:
        raise LimitError(f"The sheets of {path.name} span {cells:,} cells. {remedy}")
    require_memory(cells * _BYTES_A_CELL + unpacked, f"Reading {path.name}", remedy)


def _extent(part: IO[bytes]) -> int:
    """About how many cells, filled or not, lie in the rectangle around a sheet's values."""
    height, width, tail = 0, 0, b""
    while block := part.read(2**20):
        block, tail = tail + block, block[-200:]
        last = block.rfind(b"c>")  # the end of the last cell that holds something
        height = max(
            [height, *map(int, _ROW.findall(block, max(0, last - 2**16), max(0, last))[-1:])]
        )
        # Past the first block, only a column beyond Z can add much.
        for letters in set((_FAR_COLUMN if width else _COLUMN).findall(block)):
            width = max(width, sum((c - 64) * 26**k for k, c in enumerate(letters[::-1])))
    return height * width
