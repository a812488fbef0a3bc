"""Putting one column's distinct values in order, as the user's rules and the words allow."""

import functools
import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import attrs

from encompassing_plugins.reading.answers.answer import Answer, parse_answer
from encompassing_plugins.reading.answers.scales import is_scale_word, rank_labels
from encompassing_plugins.reading.survey import NO_ANSWER

_SEVERAL = re.compile(r"\d+(?: ?[,;|] ?\d+)+|\[.*,.*\]")
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b.*|\d{1,2}:\d\d.*")


class Rules(NamedTuple):
    """What the user said about one column. Later codes and orders outrank earlier ones."""

    codes: tuple[tuple[Answer, bool], ...] = ()  # each with whether it is a real answer
    orders: tuple[tuple[Answer, ...], ...] = ()
    must_order: bool = False  # the last order was given for this column by name

    def keeps(self, answer: Answer) -> bool | None:
        """Whether the user called it a real answer, or None if nothing was said."""
        return next((real for code, real in self.codes[::-1] if answer.is_meant_by(code)), None)


@attrs.frozen
class Scheme:
    """How a column's values map to categories.

    Attributes:
        codes: Each value's category, or -1.
        categories: From low to high, unless `unordered`.
        scale: "numbers", "given", the name of a known scale, or "" if the order is unknown.
        undecided: Labels that may be the middle or no answer. They count as no answer here.
        foreign: Labels that are off the scale of the rest. They count as no answer here.
        order: The user's order that was applied.
        unusable: Why the values cannot be answers on any scale.
    """

    codes: tuple[int, ...]
    categories: tuple[Answer, ...]
    scale: str
    undecided: tuple[Answer, ...] = ()
    foreign: tuple[Answer, ...] = ()
    order: tuple[Answer, ...] = ()
    unusable: str = ""

    @functools.cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(answer.label for answer in self.categories)

    @functools.cached_property
    def numbers(self) -> tuple[float, ...]:
        """The categories' codes, if those gave the order."""
        return tuple(a.number or 0.0 for a in self.categories) if self.scale == "numbers" else ()


@functools.lru_cache(maxsize=2**10)
def make_scheme(
    values: tuple[Hashable, ...], spelling: tuple[type, ...], ordered: bool, rules: Rules
) -> Scheme:
    """The scheme of a column. `spelling` only keeps True and 1 apart in the cache."""
    answers = _merge_spellings([parse_answer(value) for value in values])
    distinct = [answer for answer in dict.fromkeys(answers) if answer.label]
    real = [a for a in distinct if (not a.no_answer if rules.keeps(a) is None else rules.keeps(a))]

    def scheme(categories: Sequence[Answer], scale: str, **more: object) -> Scheme:
        position = {answer: k for k, answer in enumerate(categories)}
        codes = tuple(position.get(answer, NO_ANSWER) for answer in answers)
        return Scheme(codes, tuple(categories), scale, **more)  # type: ignore[arg-type]

    for order in rules.orders[::-1]:
        places = {a: _place(a, order) for a in distinct if rules.keeps(a) is not False}
        listed = sorted((a for a in places if places[a] >= 0), key=places.__getitem__)
        left_out = tuple(a for a in real if places[a] < 0)
        if rules.must_order or (listed and not left_out):
            return scheme(listed, "given", foreign=left_out, order=order)
    if ordered:
        return scheme(real, "given")
    if reason := _why_unusable(real):
        return scheme(real, "", unusable=reason)
    numbered = [a for a in real if a.number is not None]
    if numbered and 2 * len(numbered) >= len(real) and not _are_bands(real):
        foreign = tuple(a for a in real if a.number is None)
        ranked = _by_number(numbered, rules)
        if ranked is None or any(rules.keeps(a) or is_scale_word(a.words) for a in foreign):
            return scheme(real, "")
        return scheme(ranked, "numbers", foreign=tuple(a for a in foreign if not a.undecided))

    loose = [a for a in real if a.undecided or a.no_answer]
    firm = [a for a in real if a not in loose]
    foreign = ()
    ranking = rank_labels(firm)
    if ranking is None:
        foreign = tuple(a for a in firm if not is_scale_word(a.words) and not rules.keeps(a))
        firm = [a for a in firm if a not in foreign]
        ranking = rank_labels(firm) if len(firm) > max(2, len(foreign)) else None
    if ranking is None:
        return scheme(real, "given" if len(real) == 1 else "")
    ranks = dict(zip(firm, ranking.ranks, strict=True))
    middle = None if ranking.middle in ranking.ranks else ranking.middle
    if kept := [a for a in loose if rules.keeps(a)]:
        if middle is None or len(kept) > 1:
            return scheme(real, "")
        ranks[kept[0]], middle = middle, None
    undecided = tuple(loose) if middle is not None else ()
    ranked = sorted(ranks, key=ranks.__getitem__)
    return scheme(ranked, ranking.scale, undecided=undecided, foreign=foreign)


def _merge_spellings(answers: Sequence[Answer]) -> list[Answer]:
    """Replace each answer by its first spelling: 'agree.' by 'Agree', '4' by '4 = Agree'."""
    worded: dict[float | None, set[Answer]] = {}
    first: dict[object, Answer] = {}
    merged = []
    for a in answers:
        same = a.words if is_scale_word(a.words) and a.key.strip(".! ")[-1:].isalpha() else a.key
        merged.append(first.setdefault((same, a.number, a.no_answer), a))
        if a.words and a.number is not None:
            worded.setdefault(a.number, set()).add(merged[-1])
    return [
        min(worded[a.number]) if not a.words and len(worded.get(a.number, ())) == 1 else a
        for a in merged
    ]


def _place(answer: Answer, order: Sequence[Answer]) -> int:
    return next((k for k, code in enumerate(order) if answer.is_meant_by(code)), -1)


def _are_bands(answers: Sequence[Answer]) -> bool:
    """Whether plain numbers stand among bands, as in 0, 1, 2, '3 or more'."""
    return any(a.number is None for a in answers) and rank_labels(answers) is not None


def _why_unusable(answers: Sequence[Answer]) -> str:
    texts = [a for a in answers if a.number is None]
    if texts and all(_DATE.fullmatch(a.key) for a in texts) and 2 * len(texts) > len(answers):
        return "dates or times"
    if several := next((a for a in texts if _SEVERAL.fullmatch(a.key)), None):
        return f"several answers in one cell, or a decimal comma, as in {several.label[:30]!r}"
    return ""


def _by_number(answers: Sequence[Answer], rules: Rules) -> list[Answer] | None:
    """In the order of their codes, or None where the labels contradict it."""
    ranked = sorted(answers, key=lambda answer: answer.number or 0.0)
    if len({answer.number for answer in ranked}) < len(ranked):
        return None
    # Stata's `encode`, for one, numbers labels by the alphabet.
    firm = [answer for answer in ranked if answer.words and not answer.undecided]
    if len(firm) > 2 and (ranking := rank_labels(firm)):
        ranks = list(ranking.ranks)
        if ranks not in (sorted(ranks), sorted(ranks, reverse=True)):
            return None
    # "No opinion" between two codes is the middle; beyond the ends it is no answer.
    on_scale = [k for k, a in enumerate(ranked) if not a.undecided or rules.keeps(a)]
    return ranked[on_scale[0] : on_scale[-1] + 1] if on_scale else []
