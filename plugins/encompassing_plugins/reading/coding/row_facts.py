"""What is known of each row beside its answers, and which rows count."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from encompassing.errors import DataError, ParameterError
from encompassing.results.text import listing
from encompassing_plugins.reading.answers.answer import parse_answer
from encompassing_plugins.reading.answers.scheme import Rules
from encompassing_plugins.reading.coding import roles
from encompassing_plugins.reading.coding.doubts import Choice, Doubts
from encompassing_plugins.reading.coding.request import Request
from encompassing_plugins.reading.sources.column import Column, Sheet

_ROLES = {"count_column": "the counts", "weights": "the sampling weights", "group": "the groups"}


@attrs.define
class RowFacts:
    """Each row's count, weight and group, and why their columns are not items."""

    taken: dict[int, str] = attrs.Factory(dict)
    frequencies: NDArray[np.int64] | None = None
    weights: NDArray[np.float64] | None = None
    groups: NDArray[np.intp] | None = None
    group_labels: list[str] = attrs.Factory(list)
    notes: list[str] = attrs.Factory(list)

    @classmethod
    def read(
        cls, sheet: Sheet, options: dict[str, Any], request: Request, doubts: Doubts
    ) -> "RowFacts":
        """Read the columns that the options name, and doubt one that looks like a count."""
        facts = cls()
        for role, meaning in _ROLES.items():
            if options.get(role) is None:
                continue
            j, column = roles.role_column(sheet, options[role], role)
            if j in facts.taken:
                raise ParameterError("count_column, weights and group must be different columns.")
            if j is not None:
                facts.taken[j] = f"used as {meaning}"
            if role == "count_column":
                facts.frequencies = roles.read_frequencies(column)
                roles.require_true_counts(sheet, j)
            elif role == "weights":
                facts.weights = roles.read_weights(column)
            else:
                facts._read_groups(sheet, j, column, request)
        if facts.frequencies is None:
            facts._doubt_counts(sheet, request, doubts)
        return facts

    def _read_groups(self, sheet: Sheet, j: int | None, column: Column, request: Request) -> None:
        rules = Rules() if j is None else request.own.get(j, Rules())
        scope = None if j is None else sheet.names.spell([j])
        na = parse_answer("NA")
        if rules.keeps(na) is None and roles.is_na_a_group(sheet, column):
            rules = rules._replace(codes=((na, True), *rules.codes))
            remedy = f" If it is none, add --missing {scope}=NA." if scope else ""
            self.notes.append(f"Read 'NA' as the name of a group.{remedy}")
        self.groups, self.group_labels = roles.read_groups(column, rules)
        answers = map(parse_answer, column.values)
        if lost := [a.label for a in answers if a.label and not rules.accepts(a)]:
            remedy = f" --keep {scope}=LABEL makes it one." if scope else ""
            self.notes.append(f"Read {listing(map(repr, lost))} as no group.{remedy}")

    def _doubt_counts(self, sheet: Sheet, request: Request, doubts: Doubts) -> None:
        claimed = {*self.taken, *request.excluded, *(request.items or ())}
        unclaimed = [j for j in range(len(sheet.names)) if j not in claimed]
        if (j := roles.likely_count_column(sheet, unclaimed)) is not None:
            self.taken[j] = "a likely frequency column"
            doubts.add(
                j,
                "looks like a frequency column, which counts the respondents behind each row",
                Choice("it is one", "count_column"),
                Choice("each row is one respondent", "exclude"),
            )

    def drop_rows(
        self, incomplete: NDArray[np.bool_] | None, notes: list[str]
    ) -> NDArray[np.bool_] | None:
        """Drop the rows that do not count, with a note. Returns those kept, or None for all."""
        reasons = {
            "with a count of 0": None if self.frequencies is None else self.frequencies == 0,
            "with a weight of 0": None if self.weights is None else self.weights == 0,
            "with no group": None if self.groups is None else self.groups < 0,
            "that skip an item (listwise)": incomplete,
        }
        kept = None
        for reason, unwanted in reasons.items():
            dropped = unwanted if kept is None or unwanted is None else unwanted & kept
            if dropped is not None and dropped.any():
                kept = ~dropped if kept is None else kept & ~dropped
                if not kept.any():
                    raise DataError(f"No rows are left without those {reason}. Drop that option.")
                notes.append(f"Dropped the rows {reason}: {dropped.sum():,} of {len(kept):,}.")
        if kept is not None:
            self.frequencies = None if self.frequencies is None else self.frequencies[kept]
            self.weights = None if self.weights is None else self.weights[kept]
            if self.groups is not None:
                present, self.groups = np.unique(self.groups[kept], return_inverse=True)
                self.group_labels = [self.group_labels[k] for k in present]
        return kept
