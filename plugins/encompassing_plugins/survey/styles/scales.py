"""The scale that each item offered, which may hold answers that nobody gave."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.data.survey import Item
from encompassing_plugins.survey.estimation.pairs import Pairs

#: An end of a scale can have gone unused only beside an answer as rare as this.
_RARE_COUNT, _RARE_SHARE = 15, 0.15


@attrs.frozen(eq=False, slots=False)
class Scales:
    """Styles act on a scale's middle and ends, so every answer is put back in its place.

    A table's shape is all that a copula sees. So the bands of a continuous variable, on which no
    style acts, are padded to a length that no rating scale has.
    """

    #: Each item's categories, as positions on its scale.
    places: tuple[Array, ...]
    sizes: Array
    #: False for a continuous variable.
    rated: Array

    @classmethod
    def of(cls, items: Sequence[Item]) -> "Scales":
        places, sizes = [], []
        for item, scale in zip(items, offered(items), strict=True):
            places.append(np.array([scale.index(label) for label in item.categories], np.int8))
            sizes.append(max(len(scale), 1))
        rated = np.array([not item.continuous for item in items])
        taken = set(np.compress(rated, sizes))
        for at in np.flatnonzero(~rated):
            while sizes[at] in taken:
                sizes[at] += 1
        return cls(tuple(places), np.array(sizes), rated)

    @cached_property
    def unstyled_sizes(self) -> tuple[int, ...]:
        return tuple(np.unique(self.sizes[~self.rated]).tolist())

    @property
    def has_middle(self) -> bool:
        """Whether any item is long enough to show extremity."""
        return bool(np.any(self.rated & (self.sizes > 2)))

    def spread(self, pairs: Pairs) -> Pairs:
        """The same answers, coded by their places."""
        in_place = all(map(np.array_equal, self.places, map(np.arange, self.sizes)))
        if in_place and np.array_equal(pairs.answers.sizes, self.sizes):
            return pairs
        codes = [
            np.append(places, np.int8(-1))[own]
            for places, own in zip(self.places, pairs.answers.codes[0], strict=True)
        ]
        answers = attrs.evolve(pairs.answers, codes=np.stack(codes)[None], sizes=self.sizes)
        return attrs.evolve(pairs, answers=answers)


def offered(items: Sequence[Item]) -> Iterator[tuple[str, ...]]:
    """Each item's labels, with those of its scale that nobody chose."""
    used = dict.fromkeys(item.categories for item in items if not item.continuous)
    longest_first = sorted(used, key=len, reverse=True)
    for item in items:
        fitting = (s for s in longest_first if not item.continuous and _could_be_on(item, s))
        yield next(fitting, item.categories)


def _could_be_on(item: Item, scale: tuple[str, ...]) -> bool:
    """Whether the item has this scale's labels, in order, less some that could go unused."""
    if not item.categories or [c for c in scale if c in item.categories] != [*item.categories]:
        return False
    rare = min(_RARE_COUNT, _RARE_SHARE * sum(item.counts))
    return all(item.categories[end] == scale[end] or item.counts[end] <= rare for end in (0, -1))
