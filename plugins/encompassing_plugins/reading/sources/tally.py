"""Turning a stream of rows into columns, at one byte a cell."""

import itertools
import operator
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encompassing.limits import MAX_RESPONDENTS
from encompassing_plugins.reading.sources.column import (
    MAX_DISTINCT,
    Column,
    from_index,
    numbering,
    require_few_respondents,
    values_recur,
)


class Tally:
    """Numbers each column's distinct cells, and lets go of a column that has too many.

    Attributes:
        room: How many distinct cells of each column are worth noting; 0 once it is let go.
    """

    def __init__(self, width: int, whole: Collection[int]) -> None:
        self.rows = 0
        self.room = [MAX_RESPONDENTS + 1 if j in whole else MAX_DISTINCT + 1 for j in range(width)]
        self._seen: list[dict[Hashable, int]] = [numbering() for _ in range(width)]
        self._parts: dict[int, list[NDArray[Any]]] = {j: [] for j in range(width)}
        self._recurring: set[int] = set()

    def add_rows(self, rows: Sequence[Sequence[Any]]) -> None:
        self._count(len(rows))
        cells = list(itertools.chain.from_iterable(rows))
        for j in list(self._parts) if rows else ():
            self._store(j, self._numbers(j, cells[j :: len(self.room)]))

    def add_coded(self, values: Sequence[Sequence[str]], index: NDArray[np.int32]) -> None:
        """Rows whose cells in column j are `values[j]` at `index[j]`."""
        self._count(index.shape[1])
        for j in list(self._parts):
            self._store(j, self._numbers(j, values[j]).take(index[j]), len(values[j]))

    def columns(self) -> Iterator[Column]:
        for j, seen in enumerate(self._seen):
            if j in self._parts:
                index = np.concatenate([np.empty(0, np.uint8), *self._parts.pop(j)])
                yield from_index(list(seen), index, whole=True)
            else:
                yield Column(tuple(seen), None, recurs=j in self._recurring)

    def _count(self, rows: int) -> None:
        self.rows += rows
        require_few_respondents(self.rows)

    def _numbers(self, j: int, cells: Sequence[Any]) -> NDArray[Any]:
        # The spare first cell makes `itemgetter` return a tuple even for one cell.
        numbers = operator.itemgetter(cells[0], *cells)(self._seen[j])
        if len(self._seen[j]) > MAX_DISTINCT:
            return np.array(numbers[1:], np.uint32)
        return np.frombuffer(bytes(numbers), np.uint8)[1:]

    def _store(self, j: int, index: NDArray[Any], noted: int = 0) -> None:
        if max(len(self._seen[j]), noted) < self.room[j]:
            self._parts[j].append(index)
        else:
            self._seen[j] = dict(itertools.islice(self._seen[j].items(), self.room[j]))
            self.room[j] = 0
            if values_recur(np.bincount(np.concatenate([*self._parts.pop(j), index]))):
                self._recurring.add(j)
