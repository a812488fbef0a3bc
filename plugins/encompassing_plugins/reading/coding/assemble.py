"""From a sheet and the user's options to a `Survey`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encompassing.errors import DataError, ParameterError
from encompassing_plugins.reading.answers.scheme import Rules
from encompassing_plugins.reading.coding import roles
from encompassing_plugins.reading.coding.candidate import Candidate
from encompassing_plugins.reading.coding.doubts import Choice, Doubts
from encompassing_plugins.reading.coding.items import (
    choose_items,
    doubt_ends,
    require_orders_used,
    require_two_items,
)
from encompassing_plugins.reading.coding.request import Coding, resolve
from encompassing_plugins.reading.sources.column import Sheet, translate
from encompassing_plugins.reading.survey import NO_ANSWER, Item, Skipped, Survey
from encompassing_plugins.reading.words import is_named_like, listing

_ROLES = {"count_column": "the counts", "weights": "the sampling weights", "group": "the groups"}


def assemble(sheet: Sheet, group: Any, coding: Coding, source: Path | None) -> Survey:
    """Code the sheet's items. Only a file's, which has a `source`, are guessed."""
    if not sheet.rows:
        raise DataError("There are no respondents. Give one row a respondent.")
    names, request = sheet.names, resolve(sheet, coding)
    options = {**coding, "group": group}
    given = {
        role: roles.role_column(sheet, options[role], role)
        for role in _ROLES
        if options.get(role) is not None
    }
    taken = {j: _ROLES[role] for role, (j, _) in given.items() if j is not None}
    if len(taken) < sum(j is not None for j, _ in given.values()):
        raise ParameterError("count_column, weights and group must be different columns.")
    doubts = Doubts(names)
    frequencies = weights = groups = None
    if "count_column" in given:
        j, column = given["count_column"]
        frequencies = roles.read_frequencies(column)
        roles.require_true_counts(sheet, j)
    else:
        claimed = {*taken, *request.excluded, *(request.items or ())}
        j = roles.likely_count_column(sheet, [k for k in range(len(names)) if k not in claimed])
        if j is not None:
            taken[j] = _ROLES["count_column"]
            doubts.add(
                j,
                "looks like a frequency column, which counts the respondents behind each row",
                Choice("it is", "count_column"),
                Choice("each row is one respondent", "exclude"),
            )
    if "weights" in given:
        weights = roles.read_weights(given["weights"][1])
    labels: list[str] = []
    if "group" in given:
        j, column = given["group"]
        groups, labels = roles.read_groups(column, Rules() if j is None else request.own.get(j, Rules()))

    chosen, skipped = choose_items(sheet, request, taken, source is not None, doubts)
    codes = np.empty((len(chosen), sheet.rows), np.int8)
    for row, item in zip(codes, chosen, strict=True):
        row[:] = item.column.recode(item.scheme.codes)
    doubt_ends(chosen, codes, frequencies if frequencies is None or frequencies.any() else None, doubts)
    doubts.refuse_any([item.position for item in chosen])
    require_orders_used(chosen, request)

    notes = [*sheet.notes, *_unanswered_notes(chosen, sheet)]
    listwise = bool(coding.get("listwise"))
    kept = _rows_to_keep(codes, frequencies, weights, groups, listwise, notes)
    if kept is not None:
        codes = codes[:, kept]
        frequencies, weights, groups = (
            None if vector is None else vector[kept] for vector in (frequencies, weights, groups)
        )
    if groups is not None:
        present, groups = np.unique(groups, return_inverse=True)
        labels = [labels[k] for k in present]
    recount = kept is not None or frequencies is not None
    items = [
        _recounted(names[item.position], item.scheme.labels, row, frequencies)
        if recount
        else Item(names[item.position], item.scheme.labels, tuple(item.counts))
        for item, row in zip(chosen, codes, strict=True)
    ]
    constant = {
        c.position: "constant" for c, item in zip(chosen, items, strict=True) if len(item.counts) < 2
    }
    require_two_items(len(items) - len(constant), skipped | constant, names)
    if answered := [k for k, item in enumerate(items) if item.counts] if recount else []:
        skipped |= {c.position: "no answers" for k, c in enumerate(chosen) if not items[k].counts}
        items, codes = [items[k] for k in answered], codes[answered]
    design = [
        names[j] for j in sorted(skipped) if any(is_named_like(k, names[j]) for k in ("weight", "design"))
    ]
    skipped |= {j: f"used as {role}" for j, role in taken.items()}
    return Survey(
        items=tuple(items),
        codes=np.ascontiguousarray(codes.T),
        frequencies=frequencies,
        weights=weights,
        groups=groups,
        group_labels=tuple(labels),
        skipped=tuple(Skipped(names[j], reason) for j, reason in sorted(skipped.items())),
        design_columns=tuple(design),
        notes=tuple(dict.fromkeys(notes)),
        source=source,
    )


def _unanswered_notes(items: Sequence[Candidate], sheet: Sheet) -> list[str]:
    found: dict[str, dict[str, int]] = {}
    for item in items:
        for label, count in item.unanswered().items():
            found.setdefault(label, {})[sheet.names[item.position]] = count
    return [
        f"Read {label!r} as no answer: {sum(counts.values()):,} in all, in "
        f"{listing((f'{name} ({count:,})' for name, count in counts.items()), 5)}."
        for label, counts in found.items()
    ]


def _rows_to_keep(
    codes: NDArray[np.int8],
    frequencies: NDArray[np.int64] | None,
    weights: NDArray[np.float64] | None,
    groups: NDArray[np.intp] | None,
    listwise: bool,
    notes: list[str],
) -> NDArray[np.bool_] | None:
    """The rows that count, or None if all do. Adds to `notes` why the others do not."""
    reasons = {
        "with a count of 0": None if frequencies is None else frequencies == 0,
        "with a weight of 0": None if weights is None else weights == 0,
        "with no group": None if groups is None else groups < 0,
        "that skip an item (listwise)": codes.min(axis=0, initial=0) < 0 if listwise else None,
    }
    kept = None
    for reason, dropped in reasons.items():
        if dropped is not None and (dropped := dropped if kept is None else dropped & kept).any():
            kept = ~dropped if kept is None else kept & ~dropped
            if not kept.any():
                raise DataError(f"No rows are left without those {reason}. Drop that option.")
            notes.append(f"Dropped the rows {reason}: {dropped.sum():,} of {len(dropped):,}.")
    return kept


def _recounted(
    name: str, labels: Sequence[str], codes: NDArray[np.int8], frequencies: NDArray[np.int64] | None
) -> Item:
    """The item over the rows that are left. Renumbers `codes` if a category has emptied."""
    counts = np.bincount(codes - NO_ANSWER, frequencies, len(labels) + 1)[1:].astype(np.int64)
    if not counts.all():
        codes[:] = translate(codes, (np.cumsum(counts > 0) - 1).tolist())
    used = np.flatnonzero(counts)
    return Item(name, tuple(labels[k] for k in used), tuple(counts[used].tolist()))
