"""Which columns of a file are items, when the user has not said."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Hashable, Sequence

from encompassing_plugins.data.names import Names
from encompassing_plugins.reading.answers.scales import LONGEST_SCALE, is_scale_word
from encompassing_plugins.reading.coding.blocks import in_blocks, scale_keys, stem_of
from encompassing_plugins.reading.coding.candidate import Candidate
from encompassing_plugins.reading.coding.rankings import rankings
from encompassing_plugins.reading.words import is_named_like, vocabulary

_TICK_BOX = re.compile(r".+___\w+|.+\(choice=.*\)")  # as REDCap names them
_LEAST_INVENTORY = 4
_BACKGROUND = "describes the respondent"
_NAMED = {
    "platform": "an identifier, or the survey platform's own record",
    "score": "looks like a score computed from the items",
    "weight": "looks like a sampling weight",
    "design": "looks like a stratum or cluster",
}


def non_items(
    candidates: Sequence[Candidate], names: Names, named: Collection[int]
) -> dict[int, str]:
    """The reason for skipping each candidate that is no item. The user has `named` some."""
    scales = scale_keys(candidates)
    skipped = {j: why for j, why in _nominal(candidates, scales).items() if j not in named}
    skipped |= dict.fromkeys(rankings(candidates), "part of a ranking")
    for k, candidate in enumerate(candidates):
        inside = _is_inside(candidates[max(0, k - 1) : k + 2], scales, names)
        if reason := _why_not(candidate, names[candidate.position], inside):
            skipped[candidate.position] = reason
    rest = [c for c in candidates if c.position not in skipped]
    if (members := in_blocks(rest, scales, names)) is not None:
        members |= set(named)
        lone = {
            c.position: "shares its scale with no block" for c in rest if c.position not in members
        }
    else:
        sharing = Counter(scales[c.position] for c in rest)
        alone = (c for c in rest if sharing[scales[c.position]] == 1 or c.scheme.numbers)
        lone = {c.position: reason for c in alone if (reason := _why_unlikely(c))}
        lone = lone if len(rest) - len(lone) >= 2 else {}
    return skipped | lone


def _nominal(candidates: Sequence[Candidate], scales: dict[int, Hashable]) -> dict[int, str]:
    """Columns that the file calls nominal, or whose own labels show no order."""
    sharing = Counter(scales.values())
    least = min(max(sharing.values(), default=0), 3)
    found: dict[int, str] = {}
    undeclared = (c for c in candidates if c.column.level != "ordinal")
    for _, alike in itertools.groupby(undeclared, lambda c: c.scheme.numbers):
        run = [c for c in alike if c.may_be_nominal and sharing[scales[c.position]] < max(least, 2)]
        # In an inventory each question may have its own statements, graded alike.
        if len(run) < _LEAST_INVENTORY:
            found |= {c.position: "may be nominal: its labels show no order" for c in run}
    # SPSS calls a variable nominal until told otherwise, so a scale's words outrank it.
    declared = [c for c in candidates if c.column.level == "nominal" and not c.is_worded_as_scale]
    if len(candidates) - len(declared) > 2:
        found |= {c.position: "declared nominal" for c in declared}
    return found


def _is_inside(three: Sequence[Candidate], scales: dict[int, Hashable], names: Names) -> bool:
    """Whether the middle column stands in a list of things rated on one scale."""
    if len(three) < 3 or len({scales[c.position] for c in three}) > 1:
        return False
    beside = [names[c.position] for c in three[::2]]
    return len(three[1].counts) != 2 and not any(
        reason_by_name(name, "") or (stem_of(name) and three[1].scheme.numbers) for name in beside
    )


def _why_not(candidate: Candidate, name: str, inside_block: bool) -> str:
    """Why the column is no item, whatever the other columns are."""
    counts, scale = candidate.counts, candidate.scheme.scale
    sure = candidate.sure_answers
    unanimous = candidate.scheme.numbers or (inside_block and sure and is_scale_word(sure[0].words))
    if len(sure) == 1 and (candidate.strays or not unanimous):
        return "the same answer from all who gave one"
    if len(counts) > LONGEST_SCALE and max(counts) == 1:
        return "a different value in every row"
    if not scale and len(counts) > LONGEST_SCALE and 2 * len(counts) > sum(counts):
        return "free text"
    if len(counts) <= 2 and _TICK_BOX.fullmatch(name):
        return "one box of a tick-all-that-apply question"
    words = {answer.words for answer in candidate.scheme.categories}
    if not inside_block and any(map(words.issuperset, vocabulary()["background_answers"])):
        return _BACKGROUND
    # "Education" may be one of a list of things to rate.
    rated = len(counts) > 2 and scale not in ("", "numbers", "bands", "given", "level")
    if inside_block or rated:
        return ""
    return reason_by_name(name, candidate.column.question)


def reason_by_name(name: str, question: str) -> str:
    """What the name, or the wording, says of a column that is no item."""
    for kind, reason in _NAMED.items():
        if is_named_like(kind, name):
            return reason
    background = is_named_like("background", name) or is_named_like("background", question)
    return _BACKGROUND if background else ""


def _why_unlikely(candidate: Candidate) -> str:
    if not candidate.scheme.scale:
        return "labels with no known order"
    if {answer.words for answer in candidate.scheme.categories} == {"true", "false"}:
        return "a lone TRUE or FALSE flag"
    if len(candidate.core) > LONGEST_SCALE:
        return f"{len(candidate.counts)} different numbers, more than a rating scale has"
    return ""
