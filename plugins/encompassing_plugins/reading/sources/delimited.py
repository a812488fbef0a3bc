"""Rows of CSV and TSV files, in any usual encoding and dialect."""

import csv
import re
from pathlib import Path

import charset_normalizer
import clevercsv

from encompassing.errors import DataError
from encompassing_plugins.reading.sources.formats import SAVE_AS, Rows

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_DELIMITERS = [",", ";", "\t", "|"]
_BLOCK = 2**16
_LONGEST_LINE = 2**24


def delimited_rows(path: Path) -> Rows:
    """Stream the rows of a text file."""
    best = charset_normalizer.from_bytes(_telling_bytes(path), cp_isolation=_ENCODINGS).best()
    if best is None or re.search("[\x00-\x08]", str(best)):
        raise DataError(f"{path.name} is not text, nor a format that can be read. {SAVE_AS}")
    encoding = "utf_8_sig" if best.encoding == "utf_8" else best.encoding
    with path.open(encoding=encoding) as file:
        line = 0
        try:
            delimiter = _delimiter(file.read(_BLOCK))
            file.seek(0)
            lines = iter(lambda: file.readline(_LONGEST_LINE), "")
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
            for row in reader:
                yield line + 1, row
                line = reader.line_num
        except csv.Error as error:
            raise DataError(
                f"Line {line + 1} of {path.name} cannot be read ({error}). Look there for a "
                "stray quotation mark, or a file that was cut short."
            ) from error
        except UnicodeError as error:
            raise DataError(f"{path.name} mixes encodings. Save it again as UTF-8.") from error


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


def _delimiter(start: str) -> str:
    # Whole lines, and few of them: the detector's time grows quickly with the sample.
    lines = [line for line in start.split("\n") if line.strip()]
    sample = "\n".join(lines[:30])
    present = [mark for mark in _DELIMITERS if mark in sample]
    if len(present) < 2:
        return present[0] if present else ","
    dialect = clevercsv.Detector().detect(sample, delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter in present else present[0]
