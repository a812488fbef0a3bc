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


def stray_codes(
    numbers: Sequence[float], counts: Sequence[int], nearby: Iterable[Sequence[float]] = ()
) -> set[float]:
    """Which of the sorted `numbers` look like no answer. `nearby` has other columns' numbers."""
    if _is_plain(tuple(numbers)):
        return set()
    count = dict(zip(numbers, counts, strict=True))
    nearby = list(nearby)
    core = list(numbers)
    while apart := _apart(core, count, nearby):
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
        return len(numbers) < 2 or sum(map(_is_long_code, numbers)) != 1
    return _is_even(numbers) and not _lone_minus_one(numbers)


def _is_even(numbers: Sequence[float]) -> bool:
    gaps = [high - low for low, high in itertools.pairwise(numbers)]
    return math.isclose(min(gaps), max(gaps), rel_tol=0.05)


def _is_long_code(number: float) -> bool:
    return _LONG_CODE.fullmatch(f"{number:.15g}") is not None


def _is_usual_code(number: float) -> bool:
    return number < 0 or number in (7, 8, 9) or _is_long_code(number)


def _lone_minus_one(numbers: Sequence[float]) -> list[float]:
    """The -1 before a scale that runs from 0 upward, or its mirror image."""
    for sign, (end, inner, far) in ((1, (0, 1, -1)), (-1, (-1, -2, 0))):
        if numbers[end] == -sign and numbers[inner] == 0 and sign * numbers[far] >= 4:
            return [numbers[end]]
    return []


def _apart(
    numbers: list[float], count: dict[float, int], nearby: list[Sequence[float]]
) -> list[float]:
    """The outermost codes that are off the scale."""
    if _is_plain(tuple(numbers)):
        return []
    if len(numbers) <= 15 and (long := [n for n in numbers if _is_long_code(n)]) != numbers:
        if long:
            return long
        whole = [number for number in numbers if number.is_integer()]
        if len(whole) > 2 and 0 < len(numbers) - len(whole) <= 2 and _step(whole) == 1:
            # An imputed mean, say. Half points are part of some scales.
            if odd := [number for number in numbers if not (2 * number).is_integer()]:
                return odd
    if len(numbers) < 3:
        return []
    step = _step(numbers)
    gaps = sorted(range(1, len(numbers)), key=lambda k: numbers[k - 1] - numbers[k])
    for k in gaps[:4]:
        low, high = numbers[k - 1], numbers[k]
        if high - low < 1.9 * step:
            break
        sides = [numbers[:k], numbers[k:]]
        sides.sort(key=lambda side: (len(side) > 3, sum(count[number] for number in side)))
        outer, core = sides if len(sides[1]) > 1 else sides[::-1]
        if len(outer) > 5:
            continue
        span = core[-1] - core[0]
        if high - low > span * (1 if _is_even(core) else 2) and high - low + span >= 10 * step:
            far = True
        else:
            far = False
            mirrored = [numbers[0] + numbers[-1] - number for number in outer]
            centred = numbers[0] < 0 < numbers[-1] and abs(numbers[0] + numbers[-1]) <= step
            usual = all(map(_is_usual_code, outer)) or all(map(_is_usual_code, mirrored))
            if not usual or (centred and len(outer) > 1):
                continue
        if min(count[low], count[high]) >= _ENOUGH:
            return outer
        filled = any(
            other[0] - step <= numbers[0]
            and numbers[-1] <= other[-1] + step
            and sum(low < number < high for number in other) >= ((high - low) / step - 1) / 2
            for other in nearby
            if other
        )
        inner = high if outer[0] < core[0] else low
        if not filled and (far or high - low > 2.9 * step or count[inner] >= 2 * _ENOUGH):
            return outer
    if any(other and other[0] < -1 < other[-1] and _is_even([*other, other[-1] + 1]) for other in nearby):
        return []
    return _lone_minus_one(numbers)
