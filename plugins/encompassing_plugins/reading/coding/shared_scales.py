"""Items that offer the same answers, although nobody may have chosen some of them on each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from encompassing_plugins.reading.answers.answer import Answer
from encompassing_plugins.reading.coding.candidate import Candidate

_LEAST_BLOCK = 3
_MOST_UNCHOSEN = 2


class SharedScale(NamedTuple):
    """Some items, and all their answers: from low to high, if the items' order is known.

    The first `merged` + 1 answers are checked as one level.
    """

    items: list[Candidate]
    levels: list[Answer]
    merged: int = 0

    def answers(self, levels: Iterable[int]) -> list[Answer]:
        """The answers that these levels stand for."""
        spans = (slice(k and k + self.merged, k + self.merged + 1) for k in levels)
        return [answer for span in spans for answer in self.levels[span]]

    def places(self, item: Candidate) -> list[int]:
        """The level of each of the item's categories, or -1 for a stray code."""
        place = {answer.key: max(k - self.merged, 0) for k, answer in enumerate(self.levels)}
        return [place.get(answer.key, -1) for answer in item.scheme.categories]


def ordered_scales(items: Iterable[Candidate]) -> list[SharedScale]:
    """Group items of known order. One or two that lack an answer join a longer scale."""
    alike: dict[tuple[str, ...], list[Candidate]] = defaultdict(list)
    for item in items:
        alike[tuple(answer.key for answer in item.sure_answers)].append(item)
    scales: dict[tuple[str, ...], SharedScale] = {}
    for own in sorted(alike, key=len, reverse=True):
        few = len(alike[own]) < _LEAST_BLOCK and len(own) > 2
        longer = (other for other in reversed(scales) if len(other) - len(own) <= _MOST_UNCHOSEN)
        if few and (other := next((other for other in longer if holds(other, own)), None)):
            scales[other].items.extend(alike[own])
        else:
            scales[own] = SharedScale(alike[own], [*alike[own][0].sure_answers])
    return sorted(map(_with_negatives_merged, scales.values()), key=lambda s: s.items[0].position)


def _with_negatives_merged(scale: SharedScale) -> SharedScale:
    """Several rare codes below a scale from 1 would vouch for each other."""
    numbers = scale.items[0].core
    below = sum(number < 0 for number in numbers)
    if below < 2 or numbers[below : below + 1] != (1,):
        return scale
    counts = [
        (n, c)
        for item in scale.items
        for n, c in zip(item.scheme.numbers, item.counts, strict=False)
    ]
    rare = 3 * sum(c for n, c in counts if n < 0) < sum(c for _, c in counts)
    return scale._replace(merged=(below - 1) * rare)


def unordered_scales(items: Iterable[Candidate]) -> list[SharedScale]:
    """Group items of unknown order that share most of their labels."""
    scales: list[SharedScale] = []
    for item in items:
        own = item.scheme.categories
        for scale in scales:
            new = [a for a, place in zip(own, scale.places(item), strict=True) if place < 0]
            if 2 * (len(own) - len(new)) > min(len(own), len(scale.levels)):
                scale.items.append(item)
                scale.levels.extend(new)
                break
        else:
            scales.append(SharedScale([item], list(own)))
    return scales


def holds(longer: Sequence[object], shorter: Sequence[object]) -> bool:
    """Whether all of `shorter` is in `longer`, in the same order."""
    rest = iter(longer)
    return all(one in rest for one in shorter)
