"""Codes that lie apart from the scale, such as -99, or 9 among 1 to 5.

Every rule treats the two ends of a scale alike, so that reversing an item changes nothing.
"""

import functools
import itertools
import math
import re
from collections.abc import Iterable, Sequence

_LONG_CODE = re.compile(r"-?(9+[5-9]|77+|88+|666+)")
# With this many answers on both sides of a gap, chance did not leave it empty.
_ENOUGH = 5
_SHORT_SCALE = 15
_Counts = dict[float, int]


def stray_codes(
    numbers: Sequence[float], counts: Sequence[int], nearby: Iterable[Sequence[float]] = ()
) -> set[float]:
    """Which of the sorted `numbers` look like no answer. `nearby` has other columns' numbers."""
    if _is_plain(tuple(numbers)):
        return set()
    count = dict(zip(numbers, counts, strict=True))
    others = [other for other in nearby if other]
    core = list(numbers)
    while apart := _apart(core, count, others):
        core = [number for number in core if number not in apart]
    return set(numbers) - set(core)


def scale_points(numbers: Sequence[float]) -> int:
    """How many points the scale has, counting those between that nobody chose."""
    if len(numbers) < 2:
        return len(numbers)
    return round(min((numbers[-1] - numbers[0]) / _step(numbers), 1e9)) + 1


def _step(numbers: Sequence[float]) -> float:
    step = min(high - low for low, high in itertools.pairwise(numbers))
    # 1, 3, 5 are more likely three of five points than a scale in steps of two.
    return 1.0 if 1 < step < 5 and max(map(abs, numbers)) <= 10 else step


@functools.lru_cache(maxsize=256)
def _is_plain(numbers: tuple[float, ...]) -> bool:
    if len(numbers) < 3:
        return len(numbers) < 2 or not _odd_ones(list(numbers))
    return _is_even(numbers) and not _lone_minus_one(numbers)


def _is_even(numbers: Sequence[float]) -> bool:
    gaps = [high - low for low, high in itertools.pairwise(numbers)]
    return math.isclose(min(gaps), max(gaps), rel_tol=0.05)


def _is_long_code(number: float) -> bool:
    return _LONG_CODE.fullmatch(f"{number:.15g}") is not None


def is_usual_code(number: float) -> bool:
    return number < 0 or number in (7, 8, 9) or _is_long_code(number)


def _lone_minus_one(numbers: Sequence[float]) -> list[float]:
    """The -1 before a scale that runs from 0 upward, or its mirror image."""
    for sign, (end, inner, far) in ((1, (0, 1, -1)), (-1, (-1, -2, 0))):
        if numbers[end] == -sign and numbers[inner] == 0 and sign * numbers[far] >= 4:
            return [numbers[end]]
    return []


def _apart(numbers: list[float], count: _Counts, nearby: list[Sequence[float]]) -> list[float]:
    """The outermost codes that are off the scale."""
    if _is_plain(tuple(numbers)):
        return []
    if odd := _odd_ones(numbers):
        return odd
    widest = sorted(range(1, len(numbers)), key=lambda k: numbers[k - 1] - numbers[k])
    for k in widest[:4] if len(numbers) > 2 else ():
        if outer := _beyond_gap(numbers, k, count, nearby):
            return outer
    # Beside a scale that runs from -5 to 5, a -1 is an answer.
    centred = any(other[0] < -1 and _is_centred(other) for other in nearby)
    return [] if centred else _lone_minus_one(numbers)


def _odd_ones(numbers: list[float]) -> list[float]:
    """A 99 on a short scale, a -9 beside a tick, or an imputed mean among whole numbers."""
    if len(numbers) > _SHORT_SCALE:
        return []
    long = [number for number in numbers if _is_long_code(number)]
    if 0 < len(long) < len(numbers):
        return long
    if len(numbers) == 2 and numbers[0] + 3 < 0 <= numbers[1] < 3:
        return numbers[:1]
    whole = [number for number in numbers if number.is_integer()]
    odd = [number for number in numbers if not (2 * number).is_integer()]
    return odd if len(whole) > 2 >= len(odd) and _step(whole) == 1 else []


def _is_centred(numbers: Sequence[float]) -> bool:
    return numbers[0] < 0 < numbers[-1] and abs(numbers[0] + numbers[-1]) <= _step(numbers)


def _beyond_gap(
    numbers: list[float], k: int, count: _Counts, nearby: list[Sequence[float]]
) -> list[float]:
    """The few codes that the gap below `numbers[k]` cuts off, unless chance may explain it."""
    low, high, step = numbers[k - 1], numbers[k], _step(numbers)
    steps = round(min((high - low) / step, 1e9))
    outer, core = sorted(
        (numbers[:k], numbers[k:]),
        key=lambda side: (len(side) > 1, len(side) > 3, sum(map(count.__getitem__, side))),
    )
    if steps < 2 or len(outer) > 5:
        return []
    span = (core[-1] - core[0]) / step
    far = steps > span * (1 if _is_even(core) else 2) and steps + span >= 10
    mirrored = [numbers[0] + numbers[-1] - number for number in outer]
    usual = all(map(is_usual_code, outer)) or all(map(is_usual_code, mirrored))
    if not far and (not usual or (_is_centred(numbers) and len(outer) > 1)):
        return []
    # A neighbour on a scale as long shows that the gap's codes exist and were just not chosen.
    filled = any(
        other[0] - step <= numbers[0]
        and numbers[-1] <= other[-1] + step
        and 2 * sum(low < number < high for number in other) >= steps - 1
        for other in nearby
    )
    if min(count[low], count[high]) >= _ENOUGH * (2 if filled and steps == 2 else 1):
        return outer
    inner = high if outer[0] < core[0] else low
    return outer if not filled and (steps > 2 or count[inner] >= 2 * _ENOUGH) else []
