"""What a page to share may hold: no small group, and no value of a column that is not an item."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.results.text import short_label

if TYPE_CHECKING:
    from encompassing_plugins.survey.result import SurveyResult

SMALLEST_GROUP = 5
_QUOTED = re.compile(r"""(?<!\w)(['"])((?:\\.|.)*?)\1(?!\w)""")


@attrs.frozen(eq=False)
class Sharing:
    #: Whether each group may be shown.
    shown: Array
    hidden: tuple[str, ...]
    #: The names and labels that a quotation may hold.
    public: frozenset[str]

    @classmethod
    def of(cls, result: SurveyResult) -> Sharing:
        survey, groups = result.survey, [cohort.pairs.group for cohort in result.cohorts]
        shown = [c.pairs.group is None or c.n >= SMALLEST_GROUP for c in result.cohorts]
        labels = (label for item in survey.items for label in (item.name, *item.categories))
        hidden = (label for label, seen in zip(groups, shown, strict=True) if label and not seen)
        return cls(np.array(shown), tuple(hidden), frozenset([*survey.columns, *labels]))

    def sentences(self, sentences: Iterable[str]) -> list[str]:
        """Without those about a small group, and without its name in the rest."""
        about = tuple(f"Group {label}: " for label in self.hidden)
        quoted = [f"{label!r} as the name" for label in self.hidden]
        kept = [s for s in sentences if not s.startswith(about) and not any(x in s for x in quoted)]
        if not self.hidden:
            return kept
        names = "|".join(re.escape(x) for label in self.hidden for x in (label, short_label(label)))
        return [re.sub(rf"\b[Gg]roup ({names})(?!\w)", "a small group", text) for text in kept]

    def of_reading(self, text: str) -> str:
        """A reader's note quotes what it saw in a cell. Only an item's own codes may stay."""
        if " as no answer" in text:
            return text
        return _QUOTED.sub(
            lambda found: found[0] if found[2] in self.public else "[withheld]", text
        )
