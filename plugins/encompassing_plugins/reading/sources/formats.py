"""What kind of file a path holds, judged by its first bytes rather than its name."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from encompassing.errors import DataError, EncompassingError, LimitError
from encompassing.limits import MAX_FILE_BYTES, require_at_most

Format = Literal["text", "workbook", "spss", "stata"]
# Each row with the number of its line in the file.
Rows = Iterable[tuple[int, Sequence[Any]]]

LOCKED = "is protected by a password. Save a copy without one."
_PACKED = (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!", b"\x28\xb5\x2f\xfd")


def require_small_file(size: int, what: str = "bytes in a file") -> None:
    require_at_most(size, MAX_FILE_BYTES, what, "Save only the columns that you need.")


def as_path(path: str | PathLike[str]) -> Path:
    if not isinstance(path, str | PathLike):
        raise DataError(f"Give the path of a file, not a {type(path).__name__}.")
    return Path(path)


@contextlib.contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    """Turn the failures of a library that reads a binary format into refusals."""
    try:
        yield
    except (EncompassingError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except MemoryError:
        raise LimitError(f"{path.name} does not fit in memory. Save fewer columns.") from None
    except BaseException as error:  # a panic in Rust is not an Exception
        raise DataError(
            f"{path.name} is damaged or cut short ({str(error)[:120]!r}). Save or fetch it again."
        ) from error


def file_format(path: Path) -> Format:
    """Refuses a path that is missing, empty, too large, packed or locked."""
    try:
        if not path.is_file():
            state = "is not a regular file" if path.exists() else "does not exist"
            raise DataError(f"{path} {state}. Give the path of a saved file.")
        require_small_file(path.stat().st_size)
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise DataError(f"{path} cannot be opened: {error.strerror}.") from error
    if not start:
        raise DataError(f"{path.name} is empty. Save or fetch it again.")
    if start[8:17] == b"ENCRYPTED":
        raise DataError(f"{path.name} {LOCKED}")
    if start.startswith(_PACKED):
        raise DataError(f"{path.name} is compressed. Unpack it, and give the file inside.")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if start.startswith((b"$FL2", b"$FL3")):
        return "spss"
    # Before version 13, Stata began with a release number, a byte order and a 1.
    if start.startswith(b"<stata_dta>") or start[1:3] in (b"\1\1", b"\2\1"):
        return "stata"
    return "text"
