"""A column read as a possible item."""

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from encompassing.limits import MAX_CATEGORIES
from encompassing.results.text import listing
from encompassing_plugins.reading.answers.answer import Answer, parse_answer
from encompassing_plugins.reading.answers.poles import direction, pole
from encompassing_plugins.reading.answers.scales import LONGEST_SCALE, is_scale_word, rank_labels
from encompassing_plugins.reading.answers.scheme import Rules, Scheme, make_scheme
from encompassing_plugins.reading.answers.strays import is_usual_code, scale_points, stray_codes
from encompassing_plugins.reading.coding.doubts import Choice, Doubts
from encompassing_plugins.reading.coding.request import write_order
from encompassing_plugins.reading.sources.column import MAX_DISTINCT, Column, Labelled

EMPTY = "no answers"


@attrs.define
class Candidate:
    """A column with its scheme, its categories' counts, and its codes that look stray."""

    position: int
    column: Column
    rules: Rules
    scheme: Scheme
    counts: list[int]
    strays: set[float] = attrs.Factory(set)

    @classmethod
    def read(cls, position: int, column: Column, rules: Rules) -> "Candidate":
        values = column.values[: MAX_CATEGORIES + 1] if column.index is None else column.values
        scheme = make_scheme(column.ordered, rules, *values)
        counts = [0] * (len(scheme.categories) + 1)
        for code, count in zip(scheme.codes, column.counts, strict=False):
            counts[code] += count
        return cls(position, column, rules, scheme, counts[:-1])

    @property
    def core(self) -> Sequence[float]:
        """The numeric codes that are surely on the scale."""
        numbers = self.scheme.numbers
        return tuple(n for n in numbers if n not in self.strays) if self.strays else numbers

    @property
    def sure_answers(self) -> Sequence[Answer]:
        """The categories, but for stray codes."""
        answers = self.scheme.categories
        return [a for a in answers if a.number not in self.strays] if self.strays else answers

    @property
    def is_settled(self) -> bool:
        """Whether the user has listed its answers in order."""
        return self.scheme.scale == "given"

    @property
    def is_vouched(self) -> bool:
        """Whether the user has said that an answer is real, and so in its place."""
        return self.is_settled or any(map(self.rules.keeps, self.scheme.categories))

    @property
    def is_worded_as_scale(self) -> bool:
        """Whether its labels, apart from any codes, show that they have an order."""
        answers = [a._replace(key=a.words) for a in self.sure_answers if a.words]
        words = [answer.words for answer in answers]
        # R's factors and Stata's `encode` go by the alphabet, whatever the words.
        return len(answers) > 1 and (
            (2 * sum(map(is_scale_word, words)) > len(words) and words != sorted(words))
            or (direction(answers) != 0 and 1 in (pole(answers[0].label), pole(answers[-1].label)))
            or rank_labels(self.sure_answers) is not None
        )

    @property
    def may_be_nominal(self) -> bool:
        """Whether every code has a label, and the labels show no order."""
        answers = self.sure_answers
        worded = len(answers) > 2 and all(answer.words for answer in answers)
        return worded and self.scheme.scale == "numbers" and not self.is_worded_as_scale

    def put_in_order(self, levels: Sequence[Answer], scale: str) -> None:
        """Take the order that `scale` names the source of."""
        rules = self.rules._replace(orders=(tuple(levels),))
        ordered = Candidate.read(self.position, self.column, rules)
        self.scheme, self.counts = attrs.evolve(ordered.scheme, scale=scale), ordered.counts

    @property
    def too_long(self) -> bool:
        return self.column.index is None or len(self.counts) > MAX_CATEGORIES

    def why_unusable(self) -> str:
        """Why the column cannot be an item even on request, or "" if it can."""
        scheme, size = self.scheme, len(self.counts)
        if scheme.unusable:
            return scheme.unusable
        if not size and not scheme.undecided and not scheme.foreign:
            return EMPTY
        fractional = size > LONGEST_SCALE and not all((4 * n).is_integer() for n in scheme.numbers)
        if fractional and (
            self.too_long or size > 2 * LONGEST_SCALE or 2 * size > sum(self.counts)
        ):
            return "continuous numbers"
        if self.too_long:
            many = f"over {MAX_DISTINCT}" if self.column.index is None else size
            kind = "numbers" if scheme.numbers else "texts"
            return f"{many} different {kind}, past the limit of {MAX_CATEGORIES} categories"
        return ""

    def codes(self) -> NDArray[np.int8]:
        """Each row's category, or -1."""
        return self.column.recode(self.scheme.codes)

    def count_of(self, answer: Answer) -> int:
        pairs = zip(self.column.values, self.column.counts, strict=True)
        return sum(count for value, count in pairs if parse_answer(value).is_meant_by(answer))

    def unanswered(self) -> dict[str, int]:
        """The codes and labels that were read as no answer, with their counts."""
        found: dict[str, int] = {}
        column = self.column
        for value, code, count in zip(column.values, self.scheme.codes, column.counts, strict=True):
            if code < 0 and value is not None and (label := parse_answer(value).label):
                found[label] = found.get(label, 0) + count
        return found

    def raise_doubts(self, doubts: Doubts) -> None:
        """Add to `doubts` whatever the column's own values leave open."""
        j, scheme = self.position, self.scheme
        if not self.is_settled:
            self._doubt_undeclared(doubts)
        for answer in scheme.undecided:
            why = f"{answer.label!r} may be the middle of the scale, or no answer"
            doubts.add_code(j, answer.label, self.count_of(answer), why, "it is the midpoint")
        if scheme.foreign:
            self._doubt_foreign(doubts)
        for answer, count in (
            zip(scheme.categories, self.counts, strict=True) if self.strays else ()
        ):
            if answer.number in self.strays and not self.rules.keeps(answer):
                why = f"the code {answer.label} lies apart from the rest of the scale"
                doubts.add_code(j, answer.label, count, why, "it is a real answer")

    def _doubt_undeclared(self, doubts: Doubts) -> None:
        """Words do not make a labelled code missing, unless it also lies beyond a gap."""
        core, column = self.core, self.column
        for value, code, count in zip(column.values, self.scheme.codes, column.counts, strict=True):
            if code >= 0 or not isinstance(value, Labelled) or value.missing:
                continue
            answer = parse_answer(value)
            apart = (
                core
                and answer.number is not None
                and not core[0] - 1 <= answer.number <= core[-1] + 1
            )
            if answer.label and not apart and self.rules.keeps(answer) is None:
                why = f"{answer.label!r} sounds like no answer, but is not declared missing"
                doubts.add_code(self.position, answer.label, count, why, "it is a real answer")

    def _doubt_foreign(self, doubts: Doubts) -> None:
        scheme = self.scheme
        scale = [answer.label for answer in scheme.order or scheme.categories]
        order = write_order([*scale, *(answer.label for answer in scheme.foreign)])
        for answer in scheme.foreign:
            doubts.add(
                self.position,
                f"{answer.label!r} is not on the scale {listing(scale)}",
                Choice("it is no answer", "missing", answer.label),
                Choice("it is a real answer (move it to its place)", "order", order),
                count=self.count_of(answer),
            )


def mark_strays(candidates: Sequence[Candidate]) -> None:
    """Find the stray codes of each numeric column, in the light of its neighbours."""
    numeric = [c for c in candidates if c.scheme.numbers]
    for k, candidate in enumerate(numeric):
        nearby = (c.scheme.numbers for c in numeric[max(0, k - 4) : k + 5] if c is not candidate)
        candidate.strays = stray_codes(candidate.scheme.numbers, candidate.counts, nearby)
        candidate.strays |= _unlabelled_ends(candidate)
    for candidate in candidates:
        if candidate.scheme.scale == "declared":
            candidate.strays = _strays_among_declared(candidate)


def _unlabelled_ends(candidate: Candidate) -> set[float]:
    """A code or two that a file leaves bare, beyond a scale on which it labels every code."""
    labelled = {v.code for v in candidate.column.values if isinstance(v, Labelled) and v.label}
    if not labelled:
        return set()
    on_scale = [number for number in candidate.core if number in labelled]
    bare = set(candidate.core) - labelled
    outside = len(on_scale) > 2 and not any(on_scale[0] < n < on_scale[-1] for n in bare)
    return bare if outside and len(bare) <= 2 and scale_points(on_scale) == len(on_scale) else set()


def _strays_among_declared(candidate: Candidate) -> set[float]:
    """An ordered categorical may hold numbers in any order, and words in place of some."""
    answers = candidate.scheme.categories
    pairs = zip(answers, candidate.counts, strict=True)
    counts = {answer.number: count for answer, count in pairs if answer.number is not None}
    numbers = sorted(counts)
    strays = stray_codes(numbers, [counts[number] for number in numbers])
    worded = [k for k, answer in enumerate(answers) if answer.number is None]
    if len(worded) > 1 and "bands" not in (rank_labels(answers) or ()):
        outside = [a.number for a in answers[: worded[0]] + answers[worded[-1] + 1 :]]
        strays |= {number for number in outside if number and is_usual_code(number)}
    return strays
