"""A questionnaire's result on one screen. What is cut here is whole in the JSON and the report."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeVar

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.results.text import WIDTH, aligned, answered, counted, page, short_label, wrapped
from encompassing_plugins.data.survey import Survey
from encompassing_plugins.ordinal.display.copula_sentences import MARGINS_CAVEAT
from encompassing_plugins.survey.columns import taken
from encompassing_plugins.survey.display import wording
from encompassing_plugins.survey.display.wording import Table, some

if TYPE_CHECKING:
    from encompassing_plugins.survey.diagnosis.other_copulas import SurveyCopulas
    from encompassing_plugins.survey.result import SurveyResult

Entries = TypeVar("Entries", Array, list[str], list[tuple[str, ...]])

#: Lists stop after about this many entries.
_ROWS = 5
_MOST_IN_MATRIX = 12
_MOST_SKIPPED = 12
_PAIR_FIGURES = ("n", "rho", "RMSEA", "Kind", "Adjusted p")


@attrs.frozen(eq=False)
class Summary:
    result: SurveyResult
    copulas: SurveyCopulas | None = None

    def opening(self) -> list[str]:
        """What stands beside the conclusion."""
        return [wording.design_warning(self.result.survey), wording.scope(self.result)]

    def answers(self) -> dict[str, list[str]]:
        answers = wording.size_and_kind(self.result)
        if self.copulas:
            answers["Does it matter"] = [" ".join([*self.copulas.sentences(), MARGINS_CAVEAT])]
        elif self.result.rejects and self.result.tests_pairs:
            answers["Does it matter"] = [
                "--copulas, or .best_copulas(), shows how far the correlations would move."
            ]
        return answers

    def tables(self) -> list[Table]:
        result = self.result
        if result.pvalue is None:
            return [self._correlations()]
        if result.single_pair:
            return []
        items = wording.item_table(result, wording.item_labels(result.survey, 60))
        worst = taken(result.pair_columns, _first(result.pair_ranking))
        labels = wording.item_labels(result.survey, 16 if "group" in worst else 24)
        tables = [
            _titled(items, _first(list(items.rows)), "Top item" if result.rejects else "Item"),
            _titled(wording.pair_table(worst, labels, _PAIR_FIGURES), None, "Worst pair"),
        ]
        return [table for table in tables if table.rows]

    def _correlations(self) -> Table:
        """The whole matrix if it fits, and otherwise its strongest pairs."""
        survey, pairs = self.result.survey, self.result.pair_columns
        labels = wording.item_labels(survey, 22)
        if survey.groups is None and 2 < len(labels) <= _MOST_IN_MATRIX:
            rho = self.result.cohorts[0].pairs.square(pairs["rho"], np.nan)
            cells = [["none" if np.isnan(x) else f"{x:z.2f}" for x in row] for row in rho]
            rows = [
                (f"{k + 1:>2} {label}", *cells[k][:k], *[""] * (len(rho) - k - 1))
                for k, label in enumerate(labels.values())
            ]
            return Table(("Correlations", *map(str, range(1, len(rho)))), rows)
        strongest = self.result.strongest_pairs(3 * _ROWS)
        shown = ("n", "rho") + (() if survey.weights is not None else ("Standard error",))
        table = wording.pair_table(taken(pairs, strongest), labels, shown)
        cut = len(strongest) < len(pairs["rho"])
        return _titled(table, None, f"Strongest of {len(pairs['rho']):,} pairs" if cut else "Pair")

    def details(self) -> Iterator[str]:
        result = self.result
        if result.pvalue is not None:
            if groups := wording.group_table(result).rows:
                texts = [f'"{short_label(name)}" {pvalue} (n = {n})' for name, n, pvalue in groups]
                yield f"P-values by group: {some(texts, 2 * _ROWS, '; ')}."
            if reasons := wording.left_out(result):
                texts = [
                    short_label(why, 72) + (f" ({count:,})" if len(reasons) > 1 else "")
                    for why, count in reasons
                ]
                total = sum(count for _, count in reasons)
                yield f"{counted(total, 'pair')} not tested: {some(texts, 2, '; ')}."
        if at_boundary := int(np.sum(np.abs(result.pair_columns["rho"]) == 1)):
            yield f"On the boundary, ±1, with no standard error: {counted(at_boundary, 'pair')}."
        yield from _few([short_label(note, 4 * WIDTH) for note in wording.caveats(result)], "notes")
        yield from _few(list(_orders(result.survey)), "scales")
        yield from _skipped(result.survey)
        yield " ".join(_few([short_label(n, 2 * WIDTH) for n in result.survey.notes], "notes"))

    def closing(self) -> list[str]:
        result = self.result
        if result.pvalue is None:
            return []
        run = f"Monte Carlo error {result.mcse:.2g}; seed {result.seed}."
        return [" ".join([*result.explanation(), run]), str(result.health or "")]

    def __str__(self) -> str:
        return page(
            wrapped([short_label(self.result.conclusion(), 4 * WIDTH), *self.opening()]),
            answered(self.answers()),
            *(aligned([t.headings, *t.rows], names=t.names, indent=2) for t in self.tables()),
            wrapped(self.details()),
            wrapped(self.closing()),
        )


def _first(entries: Entries) -> Entries:
    """The first few, or all where that would leave out only one."""
    return entries if len(entries) <= _ROWS + 1 else entries[:_ROWS]


def _few(sentences: list[str], noun: str) -> list[str]:
    shown = _first(sentences)
    more = len(sentences) - len(shown)
    return shown + ([f"{more:,} more {noun} are in the JSON and the report."] if more else [])


def _titled(table: Table, rows: list[tuple[str, ...]] | None, title: str) -> Table:
    """The table with this title over its items or pairs, and perhaps fewer rows."""
    headings = tuple(title if h in ("Item", "Pair") else h for h in table.headings)
    return Table(headings, table.rows if rows is None else rows, table.names)


def _orders(survey: Survey) -> Iterator[str]:
    """Scales in words come first, since only their order can be wrong."""
    scales, labels = wording.scales(survey), wording.item_labels(survey)
    for scale in sorted(scales, key=lambda scale: not any(map(str.isalpha, "".join(scale)))):
        names = [labels[name] for name in scales[scale]]
        which = ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1:,} more"
        order = " < ".join(short_label(label, 44) for label in scale)
        yield f"Order of answers{f' in {which}' if len(scales) > 1 else ''}: {order}."


def _skipped(survey: Survey) -> Iterator[str]:
    most = _MOST_SKIPPED if len(survey.skipped) <= _MOST_SKIPPED else 2
    reasons = [
        f"{some([short_label(name) for name in names], most)} ({why})"
        for why, names in wording.skipped_by_reason(survey).items()
    ]
    if reasons:
        columns = counted(len(survey.skipped), "column")
        where = "" if most == _MOST_SKIPPED else ", all named in the JSON and the report"
        yield f"Skipped {columns}{where}: {some(reasons, 2 * _ROWS, '; ')}."
