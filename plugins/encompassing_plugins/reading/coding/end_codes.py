"""Doubting codes that continue a scale, but whose respondents do not belong at its end."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from encompassing_plugins.reading.answers.ends import misplaced_ends
from encompassing_plugins.reading.coding.candidate import Candidate
from encompassing_plugins.reading.coding.doubts import Doubts
from encompassing_plugins.reading.sources.column import translate

_SUSPECT_STARTS = (0, -1)


def doubt_ends(
    items: Sequence[Candidate],
    codes: NDArray[np.int8],
    frequencies: NDArray[np.int64] | None,
    doubts: Doubts,
) -> None:
    """Question an end's code if its respondents are not extreme on the other items."""
    cores = [tuple(item.core) for item in items]
    if len(items) < 2 or (frequencies is not None and not frequencies.any()):
        return
    if any(item.strays or not item.scheme.scale for item in items):
        codes = np.array([_without_strays(*pair) for pair in zip(items, codes, strict=True)])
    flagged = set(_misplaced(cores, codes, frequencies))
    for number, core in sorted({(number, cores[k]) for k, number in flagged}):
        alike = [k for k in range(len(items)) if cores[k] == core]
        caught = [k for k in alike if (k, number) in flagged]
        # A code that means no answer on a good share of a scale's items does so on the rest,
        # except those that were reversed and show it at their other end.
        mirrored = core[0] + core[-1] - number
        rest = [k for k in alike if k in caught or (k, mirrored) not in flagged]
        for k in rest if len(caught) > 1 and 4 * len(caught) >= len(alike) else caught:
            item = items[k]
            code = item.scheme.numbers.index(number)
            answer = item.scheme.categories[code]
            if not item.rules.keeps(answer):
                why = (
                    f"the code {answer.label} may mean no answer, since those who gave it are "
                    "not extreme on the related items"
                )
                doubts.add_code(
                    item.position, answer.label, item.counts[code], why, "it is a real answer"
                )


def _misplaced(
    cores: Sequence[tuple[float, ...]],
    codes: NDArray[np.int8],
    frequencies: NDArray[np.int64] | None,
) -> Iterator[tuple[int, float]]:
    """Each item and number that is out of place at an end of its scale."""
    graded = [k for k, core in enumerate(cores) if len(core) > 2]
    suspect = [k for k in graded if cores[k][0] in _SUSPECT_STARTS]
    if ends := [(k, code) for k in suspect for code in (0, len(cores[k]) - 1)]:
        yield from ((k, cores[k][code]) for k, code in misplaced_ends(codes, ends, frequencies, 1))
    # Careless answers or a bent relation can pull a real end inward. So on other scales it must
    # lie nearer to the average than to its neighbour, and on half of the items that share it.
    # 8 and 9 after 1 to 7 hide each other, so they are also tried as one code; then 7, 8 and 9.
    for depth in 1, 2, 3:
        chosen = [k for k in graded if cores[k][-1] == 9 and len(cores[k]) > 2 * depth]
        chosen = chosen if depth > 1 else sorted({*graded} - {*suspect})
        if len(chosen) < 2:
            continue
        merged, ends = codes.copy() if depth > 1 else codes, []
        for k in chosen:
            last = len(cores[k]) + 1 - 2 * depth
            ends += [(k, 0), (k, last)]
            if depth > 1:
                kept = np.clip(np.arange(len(cores[k])) + 1 - depth, 0, last)
                merged[k] = translate(codes[k], kept.tolist())
        found = misplaced_ends(merged, ends, frequencies, 0.5)
        sharing, caught = Counter(cores), Counter(cores[k] for k in dict(found))
        for k, code in found:
            if caught[cores[k]] >= max(2, sharing[cores[k]] / 2):
                yield from ((k, n) for n in (cores[k][-depth:] if code else cores[k][:depth]))


def _without_strays(item: Candidate, codes: NDArray[np.int8]) -> NDArray[np.int8]:
    """The item's codes as they will be if every doubt turns out to be no answer."""
    if item.scheme.scale and not item.strays:
        return codes
    core = item.core
    return translate(codes, [core.index(n) if n in core else -1 for n in item.scheme.numbers])
