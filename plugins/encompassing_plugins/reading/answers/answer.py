"""What one cell says."""

import functools
import re
from collections.abc import Hashable
from typing import NamedTuple

from encompassing_plugins.reading.sources.column import Labelled, Settled, is_unfilled
from encompassing_plugins.reading.words import fold, plain, show, to_number, vocabulary

_CODE = r"([+-]?\d{1,4})"
_LETTER_FIRST = r"([\"'¿¡]?[^\W\d].*)"
_CODE_FIRST = re.compile(rf"[(\[]?{_CODE}(?:\s*[=:.)\]-]+\s*|\s+\(?){_LETTER_FIRST}")
_CODE_THEN_ANY = re.compile(rf"[(\[]?{_CODE}(?:\s*[=)\]]\s*|[:.]\s+)(.+)")
_CODE_ALONE = re.compile(rf"[(\[]{_CODE}[)\]]")
_CODE_LAST = re.compile(rf"{_LETTER_FIRST}(?:[(\[]|= ?){_CODE}[)\]]?")
_FULL_STOP = re.compile(r"(?<=[^\W\d])[.!]$")
_BLANKS = {"", ".", "..", "-", "--", "?", r"\n"}


class Answer(NamedTuple):
    """A cell, read.

    Attributes:
        label: How to print it.
        key: The same for all its spellings.
        number: Its code, if it is a number or has one attached.
        words: Its text without the code.
        no_answer: Whether it says, or the file declares, that no answer was given.
    """

    label: str
    key: str
    number: float | None
    words: str
    no_answer: bool

    @property
    def undecided(self) -> bool:
        """Whether it might be either the middle of a scale or no answer."""
        return self.words in vocabulary()["undecided"]

    def is_meant_by(self, code: "Answer") -> bool:
        """Whether a user's `code` points at this answer: in full, by number, or by words."""
        if code.key == self.key:
            return True
        if code.number is None:
            return self.number is not None and bool(code.words) and code.words == self.words
        return code.number == self.number and not code.words


@functools.lru_cache(maxsize=2**14, typed=True)
def parse_answer(cell: Hashable) -> Answer:
    """Read a number, a label, or a numbered label such as "4 = Agree"."""
    if isinstance(cell, Settled):
        return parse_answer(cell.label)._replace(no_answer=False)
    if isinstance(cell, Labelled):
        code, text = parse_answer(cell.code), parse_answer(cell.label)
        # Dots between the labelled ends of a scale are no label, and no blank either.
        shown = text if plain(text.label) else code
        number = text.number if code.number is None else code.number
        return shown._replace(number=number, no_answer=cell.missing or shown.no_answer)
    label = show(cell)
    key = _FULL_STOP.sub("", fold(label))
    number = to_number(key.removesuffix("%").rstrip())
    if number is not None:
        return Answer(label if "%" in key else show(number), show(number), number, "", False)
    number, rest = _split_code(key) if len(key) < 500 else (None, key)
    # "Unfamiliar (N/A)" is no answer, and so is "Don't know/Refused".
    parts = [plain(part) for part in (rest, *re.findall(r"\(([^()]*)\)", rest))]
    halves = [plain(half) for half in re.split(r"/| or |,|;", rest)]
    refusals, undecided = vocabulary()["no_answer"], vocabulary()["undecided"]
    no_answer = (
        key in _BLANKS
        or is_unfilled(label)
        or any(part in refusals for part in parts)
        or parts[0].startswith(tuple(vocabulary()["no_answer_openings"]))
        or (
            any(half in refusals for half in halves)
            and all(half in refusals or half in undecided for half in halves)
        )
    )
    return Answer(label, key, number, parts[0], no_answer)


def _split_code(key: str) -> tuple[float | None, str]:
    if found := _CODE_ALONE.fullmatch(key):
        return float(found[1]), ""
    if found := _CODE_THEN_ANY.fullmatch(key) or _CODE_LAST.fullmatch(key):
        code, text = found.groups()[:: 1 if found.re is _CODE_THEN_ANY else -1]
        return float(code), text
    if found := _CODE_FIRST.fullmatch(key):
        first = plain(found[2]).partition(" ")[0]
        if first.removesuffix("s") not in (*vocabulary()["units"], "or", "to", "and"):
            return float(found[1]), found[2]
    return None, key
