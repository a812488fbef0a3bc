"""A compiled shortcut through the regular middle of a large text file.

It stops at the first row that is unusual in any way, and the `csv` module takes over there.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encompassing.execution.compiled import kernel

_NEWLINE, _SPACE, _QUOTE = 10, 32, 34
_SEED, _MIXER = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)


class Chunk(NamedTuple):
    """Rows as each column's distinct cells, and which of them each row holds."""

    values: list[list[str]]
    codes: NDArray[np.int32]
    size: int  # of the text that the rows took, in bytes
    lines: int


def scan(text: bytes, delimiter: str, most: Sequence[int]) -> Chunk:
    """The leading regular rows of `text`, noting at `most` so many distinct cells a column."""
    buffer = np.frombuffer(text, np.uint8)
    rows = min(int(np.count_nonzero(buffer == _NEWLINE)), len(text) // len(most)) + 1
    room = np.minimum(most, rows)
    bits = int(4 * room.sum() + 1).bit_length()
    index = np.zeros((len(most), rows), np.int32)
    found = np.zeros((room.sum() + 1, 4), np.int64)
    slots = np.zeros(2**bits, np.uint64), np.zeros(2**bits, np.int32)
    rows, size, count = _scan(buffer, ord(delimiter), room, *slots, 64 - bits, index, found)
    values: list[list[str]] = [[] for _ in most]
    for column, start, end, quoted in found[:count].tolist():
        cell = text[start:end].decode()
        values[column].append(cell.replace('""', '"') if quoted else cell)
    lines = np.count_nonzero(buffer[:size] == _NEWLINE)
    return Chunk(values, index[:, :rows], size, int(lines))


@kernel
def _scan(
    text: NDArray[np.uint8],
    delimiter: int,
    room: NDArray[np.int64],
    keys: NDArray[np.uint64],
    numbers: NDArray[np.int32],
    shift: int,
    index: NDArray[np.int32],
    found: NDArray[np.int64],
) -> tuple[int, int, int]:
    """Fill `index` and `found`; return the rows, bytes and distinct cells that are complete.

    `text` ends in a line break. Cells are told apart by a 64-bit hash of their bytes.
    """
    width, size, one = len(room), np.uint64(len(text)), np.uint64(1)
    used = np.zeros(width, np.int32)
    at, row, count = np.uint64(0), 0, 0
    done = (0, 0, 0)
    while at < size:
        if text[at] == _NEWLINE:
            at += one
            continue
        filled = False
        for column in range(width):
            while text[at] == _SPACE:
                at += one
            key = np.uint64(column + 1) * _SEED
            quoted = text[at] == _QUOTE
            start = at = at + np.uint64(quoted)
            while quoted:
                if at + one >= size:
                    return done
                if text[at] == _QUOTE:
                    at += one
                    if text[at] != _QUOTE:
                        break
                key = (key ^ (key >> np.uint64(32)) ^ text[at]) * _MIXER
                at += one
            while not quoted and text[at] != delimiter and text[at] != _NEWLINE:
                key = (key ^ (key >> np.uint64(32)) ^ text[at]) * _MIXER
                at += one
            if text[at] != (_NEWLINE if column == width - 1 else delimiter):
                return done
            end = at - np.uint64(quoted)
            filled |= bool(end > start)
            at += one
            if used[column] == room[column]:
                continue
            key = (key + np.uint64(quoted)) * _MIXER | one  # 0 marks a free slot
            slot = key >> np.uint64(shift)
            while keys[slot] != key and keys[slot] != 0:
                slot = (slot + one) % np.uint64(len(keys))
            if keys[slot] == 0:
                keys[slot], numbers[slot] = key, used[column]
                found[count, 0], found[count, 1] = column, start
                found[count, 2], found[count, 3] = end, quoted
                used[column] += 1
                count += 1
            index[column, row] = numbers[slot]
        row += 1
        # Empty rows count only once a filled one follows.
        if filled:
            done = (row, np.int64(at), count)  # type: ignore[assignment]
    return done
