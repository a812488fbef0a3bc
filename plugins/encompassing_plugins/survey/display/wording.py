"""A questionnaire's result in sentences and rows of text, for a terminal and a page alike."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from encompassing.results.result import LEVEL
from encompassing.results.text import LABEL_LENGTH, counted, distinct_labels, short_label
from encompassing_plugins.data.survey import Survey
from encompassing_plugins.survey.columns import Columns, records

if TYPE_CHECKING:
    from encompassing_plugins.survey.result import SurveyResult

ASSUMPTIONS = "The test assumes independent respondents, and answers missing completely at random."


@attrs.frozen
class Table:
    """Rows of text. The first `names` columns are words, and the rest figures."""

    headings: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    names: int = 1


def some(texts: Sequence[str], most: int, separator: str = ", ") -> str:
    """The first few texts, and how many more there are."""
    if len(texts) <= most + 1:
        return separator.join(texts)
    return f"{separator.join(texts[:most])}{separator}and {len(texts) - most:,} more"


def item_labels(survey: Survey, length: int = LABEL_LENGTH) -> dict[str, str]:
    names = [item.name for item in survey.items]
    return dict(zip(names, distinct_labels(names, length), strict=True))


def design_warning(survey: Survey) -> str:
    names = [short_label(name) for name in survey.design_columns]
    if not names:
        return ""
    return (
        f"Not used: {some(names, 4)}, which may hold weights, strata or clusters. Ignoring a "
        "sampling design can by itself cause a rejection, and can bias the correlations."
    )


def scope(result: SurveyResult) -> str:
    """What was tested, and how many pairs fail."""
    survey, cohorts = result.survey, result.cohorts
    data = f"{len(survey.items):,} items and {sum(c.n for c in cohorts):,} respondents"
    if survey.groups is not None:
        data += f" in {counted(len(cohorts), 'group')}"
    if result.pvalue is None:
        return f"The data are {data}."
    adjusted = result.parts.pair_adjusted
    if result.single_pair:
        x, y = item_labels(survey).values()
        both = f"{result.experiment.n:,} who answered both"
        return f"Tested: {x} (rows) with {y} (columns), on the {both}."
    sentence = f"Tested: {data}."
    if adjusted.size:
        failing = np.count_nonzero(adjusted <= LEVEL)
        sentence += f" Pairs that fail after adjustment: {failing:,} of {adjusted.size:,}."
    if binary := {item for cohort in cohorts for item in cohort.triples.items}:
        sentence += f" Binary items, tested through triples: {len(binary):,}."
    return sentence


def size_and_kind(result: SurveyResult) -> dict[str, list[str]]:
    if result.pvalue is None:
        return {}
    if result.single_pair:
        return result.single_pair.answers()
    size = str(result.misfit)
    if result.misfit.largest and not result.rejects:
        size += " All of it may be chance."
    return {"How large": [size], "What kind": [str(result.diagnosis)]}


def calibration(result: SurveyResult) -> str:
    """What the replicates were drawn from."""
    if result.single_pair:
        source = f"tables drawn from {result.test.calibration.source}"
    else:
        whose = "the" if result.survey.groups is None else "each group's"
        source = (
            f"data sets drawn from {whose} fitted Gaussian copula, with each item's own counts and "
            "the observed missing answers"
        )
    return f"The p-value compares the misfit with that of {result.n_resamples:,} {source}."


def caveats(result: SurveyResult) -> list[str]:
    """The notes that are about the analysis, not about the reading."""
    return [note for note in result.notes if note not in result.survey.notes]


def left_out(result: SurveyResult) -> list[tuple[str, int]]:
    """Each reason why pairs have no p-value, and their number, commonest first."""
    return Counter(filter(None, result.pair_columns["reason"].tolist())).most_common()


def scales(survey: Survey) -> dict[tuple[str, ...], list[str]]:
    """The items under each order of answers. One with unused answers joins its full scale."""
    found: dict[tuple[str, ...], list[str]] = {}
    for item in sorted(survey.items, key=lambda item: -len(item.categories)):
        own = item.categories
        fuller = (s for s in found if own == tuple(label for label in s if label in own))
        found.setdefault(own if own in found else next(fuller, own), []).append(item.name)
    place = {item.name: k for k, item in enumerate(survey.items)}
    return {scale: sorted(names, key=place.__getitem__) for scale, names in found.items()}


def skipped_by_reason(survey: Survey) -> dict[str, list[str]]:
    found = defaultdict(list)
    for column in survey.skipped:
        found[column.reason].append(column.name)
    return found


def item_table(result: SurveyResult, labels: dict[str, str]) -> Table:
    """The tested items, by their share of the misfit."""
    rows = [
        (labels[item["name"]], f"{item['share']:.1%}", _pvalue(item["pvalue"]))
        for item in records(result.item_columns)
        if item["share"] is not None
    ]
    return Table(("Item", "Share of misfit", "p-value"), rows if result.pvalue else [])


def group_table(result: SurveyResult) -> Table:
    rows = [
        (short_label(group["group"], 60), f"{group['n']:,}", _pvalue(group["pvalue"]))
        for group in records(result.group_columns)
    ]
    return Table(("Group", "n", "p-value"), rows)


def pair_table(pairs: Columns, labels: dict[str, str], shown: Sequence[str]) -> Table:
    """These pairs' names, and then the figures under the headings `shown`."""
    rows = [
        (
            *([short_label(pair["group"], 14)] if "group" in pair else []),
            labels[pair["x"]],
            labels[pair["y"]],
            *(_PAIR_FIGURES[heading](pair) for heading in shown),
        )
        for pair in records(pairs)
    ]
    names = ("Group", "Pair", "") if "group" in pairs else ("Pair", "")
    return Table((*names, *shown), rows, len(names))


def _pvalue(pvalue: float | None) -> str:
    return "no test" if pvalue is None else f"{pvalue:.3g}"


def _figure(value: float | None) -> str:
    return "none" if value is None else f"{value:z.3f}"


def _kind(pair: dict[str, Any]) -> str:
    """Among many pairs, one that passes after adjustment can show a kind by chance."""
    if pair["pvalue_adjusted"] > LEVEL:
        return "none"
    return pair["kind"] + ("" if pair["clear"] else "?")


def _copula(pair: dict[str, Any]) -> str:
    return pair["copula"] + (f" {pair['rotation']}°" if pair["rotation"] else "")


_PAIR_FIGURES: dict[str, Callable[[dict[str, Any]], str]] = {
    "n": lambda pair: f"{pair['n']:,}",
    "rho": lambda pair: _figure(pair["rho"]),
    "Standard error": lambda pair: _figure(pair["se"]),
    "RMSEA": lambda pair: _figure(pair["misfit"]),
    "90% interval": lambda pair: f"{pair['misfit_low']:.3f} to {pair['misfit_high']:.3f}",
    "Kind": _kind,
    "Adjusted p": lambda pair: _pvalue(pair["pvalue_adjusted"]),
    "Best copula": _copula,
    "Its rho": lambda pair: _figure(pair["rho_copula"]),
}
