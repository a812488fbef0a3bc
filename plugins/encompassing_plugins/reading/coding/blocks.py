"""Blocks: columns that share a response scale, or are numbered in a series."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from encompassing_plugins.data.names import Names
from encompassing_plugins.reading.answers.scales import LONGEST_SCALE
from encompassing_plugins.reading.answers.strays import scale_points
from encompassing_plugins.reading.coding.candidate import Candidate
from encompassing_plugins.reading.words import plain

_LEAST_BLOCK = 3
# Beside longer scales, a few yes-or-no questions in a row are usually filters.
_LEAST_YES_NO_BLOCK = 5
_RARE = 0.15


def in_blocks(
    candidates: Sequence[Candidate], scales: dict[int, Hashable], names: Names
) -> set[int] | None:
    """The positions of the columns that belong to a block, or None if there is no block."""
    members = _block_members(candidates, scales, names)
    if len(members) < _LEAST_BLOCK:
        return None
    members |= _companions(candidates, members, names)
    return members - _outsiders([c for c in candidates if c.position in members], scales, names)


def scale_keys(candidates: Sequence[Candidate]) -> dict[int, Hashable]:
    """A key for each column, equal for columns that share a response scale."""
    scales: dict[int, Hashable] = {}
    families: list[tuple[Hashable, set[str]]] = []
    # Known scales first, and long ones, so that a column with a misspelt or unchosen label joins.
    for candidate in sorted(
        candidates, key=lambda c: (c.scheme.scale in ("", "given"), -len(c.counts))
    ):
        scheme = candidate.scheme
        words = {a.key for a in scheme.categories if a.words}
        if scheme.numbers and (not words or len(words) <= 2 < len(scheme.numbers)):
            scales[candidate.position] = scale_points(candidate.core)
            continue
        key = next((k for k, known in families if _overlap(words, known)), None)
        if key is None:
            named = scheme.scale not in ("", "given", "numbers", "bands", "degrees")
            key = scheme.scale if named else frozenset(words)
        if (key, words) not in families:
            families.append((key, words))
        scales[candidate.position] = key
    return scales


def _overlap(words: set[str], known: set[str]) -> bool:
    shared = len(words & known)
    return 2 * shared > len(words) and (shared > 2 or shared == len(words))


def stem_of(name: str) -> str | None:
    """'Q3_' for Q3_1 and Q3_2R; None for a name that is not numbered."""
    found = re.fullmatch(r"(.*?\D)\d{1,4}_?[a-zA-Z]?", name) if len(name) < 80 else None
    return found[1] if found and plain(found[1]) else None


def _block_members(
    candidates: Sequence[Candidate], scales: dict[int, Hashable], names: Names
) -> set[int]:
    """Columns on a scale that adjacent columns share, and numeric ones numbered in a series."""
    runs = [
        (scale, list(run))
        for scale, run in itertools.groupby(candidates, lambda c: scales[c.position])
    ]
    graded = any(len(c.counts) > 2 for c in candidates)
    blocks = set()
    for scale, run in runs:
        worded = not isinstance(scale, int)
        if max(len(c.counts) for c in run) > 2:
            least = 2 if worded and all(c.scheme.scale for c in run) else _LEAST_BLOCK
        else:
            least = _LEAST_YES_NO_BLOCK if graded and worded else _LEAST_BLOCK
        if len(run) >= least and scale != 1 and not any(map(_is_tally, run)):
            blocks.add(scale)
    members = {c.position for c in candidates if scales[c.position] in blocks}
    # An opening "Agree" or "Disagree", apart from the graded block, asks for consent.
    if runs and len(runs[0][1]) == 1 and len((first := candidates[0]).counts) == 2:
        alike = [len(c.counts) for c in candidates if scales[c.position] == runs[0][0]]
        members -= {first.position} if max(alike) > 3 else set()
    numeric = [c for c in candidates if len(c.core) > 1 and not (members and _is_tally(c))]
    series = {c.position: stem_of(names[c.position]) for c in numeric}
    sizes = Counter(series.values())
    return members | {j for j, stem in series.items() if stem and sizes[stem] >= _LEAST_BLOCK}


def _is_tally(candidate: Candidate) -> bool:
    """Whether its numbers are many and have gaps, like times a week or seconds a page."""
    points = scale_points(candidate.core)
    return points > LONGEST_SCALE and len(candidate.core) < 0.9 * points


def _companions(candidates: Sequence[Candidate], members: set[int], names: Names) -> set[int]:
    """Columns that belong to a block although their answers span a little less or more."""
    series = Counter(
        stem_of(names[c.position]) for c in candidates if 0 < len(c.core) <= LONGEST_SCALE
    )
    stems = {stem_of(names[j]) for j in members} | {stem for stem in series if series[stem] > 1}
    stems.discard(None)
    block = {c.position: c for c in candidates if c.position in members}
    found = set()
    order = [c for c in candidates if c.scheme.scale]
    for candidate in order + order[::-1]:
        j = candidate.position
        if j in block:
            continue
        beside = [block[k] for k in (j - 1, j + 1) if k in block]
        named = (
            stem_of(names[j]) in stems and len(candidate.counts) > 1 and not _is_tally(candidate)
        )
        if named or any(_fits(candidate, c, len(beside) == 2) for c in beside):
            found.add(j)
            block[j] = candidate
    return found


def _outsiders(members: Sequence[Candidate], scales: dict[int, Hashable], names: Names) -> set[int]:
    """Columns that only their names, or only their range, tie to the blocks.

    They are an age called Q8, a page of background questions, or a bare code beside Q1 to Q24.
    """
    sharing = Counter(scales[c.position] for c in members)
    if 2 * sum(size for size in sharing.values() if size >= _LEAST_BLOCK) <= len(members):
        return set()
    found = {
        c.position for c in members if sharing[scales[c.position]] == 1 and _is_unlike_a_rating(c)
    }
    series = defaultdict(list)
    for candidate in members:
        series[stem_of(names[candidate.position])].append(candidate)
    for stem, columns in series.items():
        bare = [c.position for c in columns if not any(a.words for a in c.scheme.categories)]
        if stem is None:
            found.update(
                bare if len(columns) < _LEAST_BLOCK and len(members) > 4 * len(columns) else ()
            )
        elif len(columns) == 1:
            found.update(j for j in bare if sharing[scales[j]] == 1 and len(columns[0].core) < 3)
        elif len(columns) >= _LEAST_BLOCK and not _have_one_range(columns):
            found.update(bare)
    return found


def _have_one_range(columns: Sequence[Candidate]) -> bool:
    """Whether three of them could be on one scale, with ends that nobody chose."""
    # Background questions are never coded from below 0.
    centred = sum(len(c.core) > 2 and c.core[0] < 0 for c in columns)
    points = Counter(scale_points(c.core) for c in columns)
    return 2 * centred > len(columns) or any(
        points[k] + points[k - 1] * (k > 3) >= _LEAST_BLOCK for k in points
    )


def _is_unlike_a_rating(candidate: Candidate) -> bool:
    core = candidate.core
    return len(core) > 1 and (
        core[0] > LONGEST_SCALE or (len(core) > LONGEST_SCALE and core[0] > 1)
    )


def _fits(candidate: Candidate, member: Candidate, between: bool) -> bool:
    own, theirs = candidate.core, member.core
    if not own or not theirs:
        return False
    if len(own) == 1:
        # A tick box has one value too, but is blank for many.
        full = between or sum(candidate.counts) > (1 - _RARE) * sum(member.counts)
        return full and theirs[0] <= own[0] <= theirs[-1]
    # On a long scale, many answers may go unchosen.
    within = theirs[0] <= own[0] and own[-1] <= theirs[-1]
    if between and within and len(own) > 3 and scale_points(theirs) >= LONGEST_SCALE:
        return True
    excess = scale_points(own) - scale_points(theirs)
    # A scale that seems shorter has usually just tapered off.
    tapers = min(candidate.counts[0], candidate.counts[-1]) <= _RARE * sum(candidate.counts) + 1
    return len(own) > 2 and abs(excess) <= 2 and (between or tapers or excess == 1)
