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
        for kind, step in ("copy", 1), ("reversed copy", -1):
            for original in earlier.get(tuple(copy.counts[::step]), ()):
                places = [*range(len(copy.counts))[::step], -1]
                codes = [places[code] for code in copy.scheme.codes]
                if (original.codes() == copy.column.recode(codes)).all():
                    found[copy.position] = f"a {kind} of {shorten(names[original.position])}"
        if copy.position not in found:
            earlier[tuple(copy.counts)].append(copy)
    return found
