"""Items that offer the same answers, although nobody may have chosen some of them on each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from encompassing_plugins.reading.answers.answer import Answer
from encompassing_plugins.reading.coding.candidate import Candidate

_LEAST_BLOCK = 3
_MOST_UNCHOSEN = 2


class SharedScale(NamedTuple):
    """Some items, and all their answers: from low to high, if the items' order is known."""

    items: list[Candidate]
    levels: list[Answer]

    def places(self, item: Candidate) -> list[int]:
        """The level of each of the item's categories, or -1 for a stray code."""
        place = {answer.key: k for k, answer in enumerate(self.levels)}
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
            scales[own] = SharedScale(alike[own], alike[own][0].sure_answers)
    return sorted(scales.values(), key=lambda scale: scale.items[0].position)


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
