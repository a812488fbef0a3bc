"""The one-page report of a questionnaire."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from encompassing.arrays import Array
from encompassing.reports.page import Picture, picture, render
from encompassing.results.drawing import LITERAL, map_size
from encompassing.results.plots import plot_null_distribution
from encompassing.results.result import LEVEL
from encompassing.results.text import counted
from encompassing_plugins.ordinal.diagnosis.kind import diagnose
from encompassing_plugins.ordinal.diagnosis.other_copulas import compare_copulas
from encompassing_plugins.ordinal.diagnosis.residuals import Residuals
from encompassing_plugins.ordinal.display.copula_sentences import (
    MARGINS_CAVEAT,
    describe_comparison,
)
from encompassing_plugins.ordinal.display.copula_table import HEADINGS, comparison_rows
from encompassing_plugins.ordinal.display.plots import plot_residuals
from encompassing_plugins.survey.columns import Columns, taken
from encompassing_plugins.survey.diagnosis.other_copulas import SurveyCopulas, fit_pairs
from encompassing_plugins.survey.display import wording
from encompassing_plugins.survey.display.plots import plot_pairs
from encompassing_plugins.survey.display.summary import Summary
from encompassing_plugins.survey.display.wording import Table
from encompassing_plugins.survey.result import SurveyResult

_PAIRS_LISTED = 10
_PAIRS_EXAMINED = 3
#: Enough to say whether a copula is rejected, at a fifth of the usual cost.
_COPULA_RESAMPLES = 199
_MOST_CORRELATIONS = 500
#: Names are cut to these lengths in a table of pairs, and where they have a line to themselves.
_SHORT_NAME, _LONG_NAME = 40, 80


def survey_report(result: SurveyResult, copulas: SurveyCopulas | None, *, n_jobs: int) -> str:
    """The page for a result. Without `copulas`, only the worst pairs are refitted."""
    survey = result.survey
    labels = wording.item_labels(survey, _SHORT_NAME)
    worst = result.pair_ranking[:_PAIRS_LISTED]
    pairs = taken(result.pair_columns, worst)
    if copulas:
        pairs |= taken(copulas.columns, worst)
    elif worst.size:
        pairs |= fit_pairs([cohort.pairs for cohort in result.cohorts], worst, n_jobs)
    resamples = min(result.n_resamples, _COPULA_RESAMPLES)
    failing = np.count_nonzero(pairs["pvalue_adjusted"] <= LEVEL)
    closer = worst[: np.clip(failing, 1, _PAIRS_EXAMINED)]
    examined = [_examined(result, at, resamples, n_jobs) for at in closer]

    answers = wording.size_and_kind(result)
    if result.pvalue is None:
        answers["Why"] = [result.conclusion()]
    if result.single_pair:
        answers["Does it matter"] = examined[0]["sentences"]
    elif copulas or worst.size:
        answers["Does it matter"] = copulas.sentences() if copulas else [_change(pairs)]
    if caveats := wording.caveats(result):
        answers["Take care"] = caveats
    untested = "These data cannot test latent normality."
    figures = ("Adjusted p", "RMSEA", "90% interval", "Kind", "n", "rho", "Best copula", "Its rho")
    return render(
        f"{__package__}/survey.html",
        title="Test of latent normality",
        source=survey.source.name if survey.source else "data from Python",
        conclusion=untested if result.pvalue is None else result.conclusion(),
        notes=survey.notes,
        seed=result.seed,
        result=result,
        warning=wording.design_warning(survey),
        scope=wording.scope(result),
        closing=Summary(result).closing(),
        answers=answers,
        groups=wording.group_table(result),
        items=wording.item_table(result, wording.item_labels(survey, _LONG_NAME)),
        pairs=wording.pair_table(pairs, labels, figures),
        examined=examined,
        resamples=resamples,
        margins_caveat=MARGINS_CAVEAT,
        left_out=[(why, counted(count, "pair")) for why, count in wording.left_out(result)],
        has_triples=result.tests_triples,
        pictures=_pictures(result),
        correlations=_correlations(result, labels),
        scales=wording.scales(survey),
        skipped=wording.skipped_by_reason(survey),
        counts=[
            (item.name, list(zip(item.categories, map("{:,}".format, item.counts), strict=True)))
            for item in survey.items
        ],
    )


def _change(pairs: Columns) -> str:
    changes = np.abs(pairs["rho_copula"] - pairs["rho"])
    return (
        f"In the worst {counted(len(changes), 'pair')}, listed below, the best-fitting copula "
        f"moves the correlation by a median of {np.median(changes):.3f}, and by at most "
        f"{changes.max():.3f}. The option --copulas does the same for every pair."
    )


def _examined(result: SurveyResult, at: Array, resamples: int, n_jobs: int) -> dict[str, Any]:
    """One pair as a table's report would show it."""
    fits = result.cohorts[0].pairs
    group, place = divmod(int(at), len(fits.rho))
    x, y = (int(side[place]) for side in fits.indices)
    table = result.crosstab(x, y, group)
    comparison = compare_copulas(table, n_resamples=resamples, rng=result.seed, n_jobs=n_jobs)
    diagnosis = "This pair does not fail after adjustment, so any pattern in it may be chance."
    if result.pair_columns["pvalue_adjusted"][at] <= LEVEL:
        diagnosis = diagnose(Residuals.of(table.counts[None]), True).of(0, table).sentence
    labels = wording.item_labels(result.survey)
    titles = wording.item_labels(result.survey, _LONG_NAME)

    def draw(ax: Any) -> None:
        plot_residuals(table, ax)
        ax.set_ylabel(labels[fits.names[x]], **LITERAL)
        ax.set_xlabel(labels[fits.names[y]], **LITERAL)

    width, height = map_size(table.row_labels, table.column_labels)
    return {
        "x": titles[fits.names[x]],
        "y": titles[fits.names[y]],
        "group": result.cohorts[group].pairs.group,
        "diagnosis": diagnosis,
        "picture": picture(draw, (0.85 * width + 0.3, 0.85 * height)),
        "copulas": Table(HEADINGS, comparison_rows(comparison)),
        "sentences": [text for text in describe_comparison(comparison) if text != MARGINS_CAVEAT],
    }


def _pictures(result: SurveyResult) -> dict[str, Picture]:
    labels = list(wording.item_labels(result.survey).values())
    width, height = map_size(labels, labels)
    pictures = {}
    if len(labels) > 2:
        kinds = ("misfit", "rho") if result.tests_pairs else ("rho",)
        for kind in kinds:
            pictures[kind] = picture(partial(plot_pairs, result, kind=kind), (width + 0.2, height))
    if result.pvalue is not None:
        pictures["null"] = picture(partial(plot_null_distribution, result))
    return pictures


def _correlations(result: SurveyResult, labels: dict[str, str]) -> Table:
    """Every pair in the input's order, or the strongest where they are very many."""
    pairs = result.pair_columns
    strongest = result.strongest_pairs(_MOST_CORRELATIONS)
    shown = ("rho", "n") + (() if result.survey.weights is not None else ("Standard error",))
    shown += ("RMSEA", "Adjusted p") if result.tests_pairs else ()
    return wording.pair_table(taken(pairs, np.sort(strongest)), labels, shown)
