"""Which end of a scale is the high one. The answers cannot tell, so the labels must."""

import functools
import re
import unicodedata
from collections.abc import Sequence

from encompassing_plugins.reading.answers.answer import Answer
from encompassing_plugins.reading.words import fold, plain, vocabulary


def direction(answers: Sequence[Answer]) -> int:
    """Positive if the labels rise in this order, negative if they fall, and 0 if unknown.

    It is ±2 if numbers or both ends show it, and ±1 if only one end does.
    """
    amounts = [int(found[0]) for a in answers if (found := re.search(r"\d{1,9}", a.key))]
    if len(set(amounts)) > 1 and amounts in (sorted(amounts), sorted(amounts, reverse=True)):
        return 2 if amounts[0] < amounts[-1] else -2
    poles = [pole(answer.label) for answer in answers]
    # The middle may name both poles, as in "neither good nor bad".
    half = max(len(poles) // 2 - 1, 1)
    rise = poles[-1] - poles[0]
    low, high = (poles[:half], poles[-half:])[:: 1 if rise > 0 else -1]
    return rise if -1 not in high and 1 not in low else 0


@functools.lru_cache(maxsize=2**10)
def pole(label: str) -> int:
    """-1 if a label holds a low word, such as a denial; else 1 if it holds a high one; else 0."""
    text = _bare(label)
    return next((side for side, words in _patterns().items() if words.search(text)), 0)


def _bare(text: str) -> str:
    """Without accents, which typists often leave out."""
    return plain(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", fold(text))))


@functools.cache
def _patterns() -> dict[int, re.Pattern[str]]:
    patterns = {}
    for side, name in (-1, "low"), (1, "high"):
        words = [word for listed in vocabulary()["ends"][name].values() for word in listed.split()]
        words += [pair[side > 0] for pair in vocabulary()["poles"]["pairs"]]
        patterns[side] = re.compile(
            "|".join(
                r"\b" * (word[0] != "*") + _bare(word) + r"\b" * (word[-1] != "*") for word in words
            )
        )
    return patterns
