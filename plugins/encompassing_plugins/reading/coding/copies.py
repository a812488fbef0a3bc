"""Columns that repeat another, as a reverse-scored item saved beside its original does."""

from collections import defaultdict
from collections.abc import Sequence

from encompassing.results.text import shorten
from encompassing_plugins.data.names import Names
from encompassing_plugins.reading.coding.candidate import Candidate

# With fewer answers off the commonest one, two real items may agree throughout.
_LEAST_VARYING = 15


def copies(candidates: Sequence[Candidate], names: Names) -> dict[int, str]:
    """For each column that copies an earlier one, words that say so."""
    found = {}
    earlier: dict[tuple[int, ...], list[Candidate]] = defaultdict(list)
    for copy in candidates:
        if sum(copy.counts) - max(copy.counts, default=0) < _LEAST_VARYING:
            continue
        same = list(copy.scheme.codes)
        turned = [code if code < 0 else len(copy.counts) - 1 - code for code in same]
        for kind, step, codes in ("copy", 1, same), ("reversed copy", -1, turned):
            for original in earlier[tuple(copy.counts[::step])]:
                if (original.codes() == copy.column.recode(codes)).all():
                    found[copy.position] = f"a {kind} of {shorten(names[original.position])}"
        if copy.position not in found:
            earlier[tuple(copy.counts)].append(copy)
    return found
