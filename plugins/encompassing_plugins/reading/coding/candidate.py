"""A column read as a possible item."""

from collections.abc import Sequence

import attrs

from encompassing.limits import MAX_CATEGORIES
from encompassing.results.text import listing
from encompassing_plugins.reading.answers.answer import Answer, parse_answer
from encompassing_plugins.reading.answers.scales import LONGEST_SCALE, rank_labels
from encompassing_plugins.reading.answers.scheme import Rules, Scheme, make_scheme
from encompassing_plugins.reading.answers.strays import stray_codes
from encompassing_plugins.reading.coding.doubts import Choice, Doubts
from encompassing_plugins.reading.coding.request import write_order
from encompassing_plugins.reading.sources.column import MAX_DISTINCT, Column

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
    def core(self) -> list[float]:
        """The numeric codes that are surely on the scale."""
        return [number for number in self.scheme.numbers if number not in self.strays]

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
        if not scheme.scale:
            # Where the codes contradict the words, suggest the order of the words.
            ranking = rank_labels(scheme.categories)
            ranks = ranking.ranks if ranking else range(len(scheme.labels))
            doubts.add_order(
                j, [label for _, label in sorted(zip(ranks, scheme.labels, strict=True))]
            )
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
