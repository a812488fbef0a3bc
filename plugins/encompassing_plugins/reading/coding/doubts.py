"""Questions that only the user can settle, gathered into one message with options to paste."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

import attrs

from encompassing.errors import DataError, EncompassingError
from encompassing.results.text import counted, listing
from encompassing_plugins.data.names import Names

_OPENING = "These answers could be misread. Add one option for each point, and run again."
_ABOUT_COLUMNS = ("items", "exclude", "count_column", "weights")
_TAKE_ONE = ("count_column", "weights")


class Choice(NamedTuple):
    """One way to settle a doubt: what it means, and the keyword and value that say so."""

    meaning: str
    keyword: str
    value: str = ""


class Doubt(NamedTuple):
    """A problem with some columns, and how many answers it touches in each."""

    columns: dict[int, int]
    problem: str
    choices: tuple[Choice, ...]


@attrs.define
class Doubts:
    """Doubts about a sheet. The same doubt about several columns is told once."""

    names: Names
    _found: dict[tuple[str, tuple[Choice, ...]], dict[int, int]] = attrs.Factory(dict)
    _error: type[EncompassingError] = DataError

    def add(
        self,
        column: int,
        problem: str,
        *choices: Choice,
        count: int = 0,
        error: type[EncompassingError] = DataError,
    ) -> None:
        if error is not DataError:
            self._error = error
        self._found.setdefault((problem, choices), {})[column] = count

    def add_code(self, column: int, code: str, count: int, why: str, real: str) -> None:
        """A code or label that may be no answer."""
        choices = Choice("it is no answer", "missing", code), Choice(real, "keep", code)
        self.add(column, why, *choices, count=count)

    @property
    def found(self) -> list[Doubt]:
        return [Doubt(columns, *about) for about, columns in self._found.items()]

    def refuse_any(self, items: Sequence[int], closing: str = "") -> None:
        """Raise one error that lists every doubt about the columns `items` and their companions."""
        if self._found:
            parts = _OPENING, self._points(self.found, items), closing
            raise self._error("\n".join(filter(None, parts)))

    def _points(self, doubts: Sequence[Doubt], items: Sequence[int]) -> str:
        lines = []
        first: dict[str, list[str]] = {}
        last: dict[str, list[str]] = {}
        for columns, problem, choices in doubts:
            named = (
                self.names[j] + (f" ({counted(count, 'answer')})" if count else "")
                for j, count in columns.items()
            )
            lines += ["", f"{listing(named, len(columns))}: {problem}."]
            values = [self._value(choice, sorted(columns), items) for choice in choices]
            for (meaning, keyword, _), value in zip(choices, values, strict=True):
                lines.append(f"  If {meaning}:  --{keyword.replace('_', '-')} {shlex.quote(value)}")
            for keywords, k in ((first, 0), (last, -1)):
                keywords.setdefault(choices[k].keyword, []).append(values[k])
        lines += ["", f"In Python, the first choice of each point is:  {_as_python(first)}"]
        if last != first:
            lines.append(f"and the last is:  {_as_python(last)}")
        return "\n".join(lines)

    def _value(self, choice: Choice, columns: Sequence[int], items: Sequence[int]) -> str:
        if choice.keyword in _ABOUT_COLUMNS:
            return self.names.spell(columns)
        if list(columns) == list(items) and "=" not in choice.value:
            return choice.value
        return f"{self.names.spell(columns)}={choice.value}"


def _as_python(keywords: dict[str, list[str]]) -> str:
    return ", ".join(
        f"{keyword}={values[0] if keyword in _TAKE_ONE else values!r}"
        for keyword, values in keywords.items()
    )
