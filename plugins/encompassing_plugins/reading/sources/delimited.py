"""Rows of CSV and TSV files, in any usual encoding and dialect."""

import contextlib
import csv
import functools
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import charset_normalizer

from encompassing.errors import DataError

if TYPE_CHECKING:
    from encompassing_plugins.reading.sources.scanner import Chunk

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_DELIMITERS = [",", ";", "\t", "|"]
_QUOTED = re.compile(r'(?<![^,;\t|\n ])"(?:[^"]|"")*+(?:"|\Z)')
_BLOCK = 2**16
_CHUNK = 2**20
_LONGEST_LINE = 2**24


class TextRows:
    """The rows of a text file, each with the number of its line."""

    def __init__(self, path: Path, file: TextIO) -> None:
        self._path, self._file = path, file
        self._delimiter = _delimiter(file.read(_BLOCK))
        file.seek(0)
        self._line = 0
        self._unread = ""

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        rest = iter(functools.partial(self._file.readline, _LONGEST_LINE), "")
        lines = itertools.chain(io.StringIO(self._unread), rest)
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        before = self._line
        try:
            for row in reader:
                first, self._line = self._line + 1, before + reader.line_num
                yield first, row
        except csv.Error as error:
            raise DataError(
                f"Line {self._line + 1} of {self._path.name} cannot be read ({error}). Look there "
                "for a stray quotation mark, or a file that was cut short."
            ) from error

    def chunks(self, most: Sequence[int], header: Sequence[str] | None) -> Iterator["Chunk"]:
        """Many rows at a time, up to the first unusual one. Iterating then gives the rest."""
        from encompassing_plugins.reading.sources.scanner import scan

        while len(more := self._file.read(_CHUNK)) == _CHUNK:
            # The end is held back, since it may be a footer.
            text = (self._unread + more + self._file.readline(_LONGEST_LINE)).encode()
            chunk = scan(text[: text.rfind(b"\n", 0, -(_CHUNK // 64)) + 1], self._delimiter, most)
            cells = zip(header or (), chunk.values, strict=False)
            repeated = header and all(name in values for name, values in cells if values)
            if not chunk.size or repeated:
                self._unread = text.decode()
                return
            self._unread, self._line = text[chunk.size :].decode(), self._line + chunk.lines
            yield chunk
        self._unread += more


@contextlib.contextmanager
def text_rows(path: Path) -> Iterator[TextRows]:
    """Open a text file in whatever encoding it has."""
    best = charset_normalizer.from_bytes(_telling_bytes(path), cp_isolation=_ENCODINGS).best()
    if best is None or 100 * len(re.findall("[\x00-\x08]", str(best))) > len(str(best)):
        raise DataError(
            f"{path.name} is not text in a known encoding, nor a format that can be read. Save the "
            "data as CSV in UTF-8, or as an Excel, SPSS or Stata file."
        )
    with path.open(encoding="utf_8_sig" if best.encoding == "utf_8" else best.encoding) as file:
        try:
            yield TextRows(path, file)
        except UnicodeError as error:
            raise DataError(
                f"{path.name} mixes encodings, or was cut short. Save it again as UTF-8."
            ) from error


def _telling_bytes(path: Path) -> bytes:
    """The first block that is not plain ASCII: no other can show the encoding."""
    with path.open("rb") as file:
        first = block = file.read(_BLOCK)
        while block and block.isascii():
            block = file.read(_BLOCK)
        # End on a whole character.
        while len(block) < 2 * _BLOCK and not block[-1:].isascii() and (more := file.read(4)):
            block += more
    return block or first


def _has_spaced_columns(lines: Sequence[str]) -> bool:
    """Whether spaces separate fields, rather than the words of one column's labels."""
    widths = [len(line.split()) for line in lines]
    return len(widths) < 2 or (
        widths[0] > 1 and max(map(widths[1:].count, widths)) >= 0.8 * len(widths[1:])
    )


def _delimiter(start: str) -> str:
    """CleverCSV chooses among the marks that most lines hold.

    Offered every mark, it splits labels at their spaces, and stalls on a very long line.
    """
    # A quoted text may hold any mark, and may run past the end of the sample.
    lines = [line for line in _QUOTED.sub('"a"', start).split("\n") if line.strip()][:40]
    share = {mark: sum(mark in line for line in lines) for mark in _DELIMITERS}
    if max(share.values()) < min(2, len(lines)):
        return " " if _has_spaced_columns(lines) else ","
    likely = [mark for mark in _DELIMITERS if 2 * share[mark] > max(share.values())]
    if len(likely) < 2:
        return max(share, key=share.__getitem__)
    import clevercsv  # only when there is a choice: importing it takes longer than most files

    dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=likely)
    return dialect.delimiter if dialect and dialect.delimiter in likely else likely[0]
