"""What a reader of a questionnaire's p-value should know about how it was got."""

from collections.abc import Iterator, Sequence

from encompassing.results.text import listing
from encompassing_plugins.survey.testing.cohort import Cohort

_MANY_SILENT = 0.05


def caveats(cohorts: Sequence[Cohort]) -> Iterator[str]:
    silent = sum(int(c.pairs.respondents(c.pairs.answers.codes[0].max(0) < 0)) for c in cohorts)
    if silent >= _MANY_SILENT * (everyone := sum(cohort.n for cohort in cohorts)):
        yield (
            f"{silent:,} of the {everyone:,} respondents answered no item. If a filter related to "
            "the items chose who was asked, that alone can cause a rejection."
        )
    for cohort in cohorts:
        where = "" if cohort.pairs.group is None else f"Group {cohort.pairs.group}: "
        if cohort.filled:
            yield (
                f"{where}Who answered {_items(cohort, cohort.filled)} depends on other answers. "
                "The test allows for that."
            )
        if cohort.left_out:
            yield (
                f"{where}Who answered {_items(cohort, cohort.left_out)} depends on more than the "
                "other items show. That can pass for misfit, so those pairs are not tested."
            )


def _items(cohort: Cohort, causes: dict[int, str]) -> str:
    return listing((cohort.pairs.names[item] for item in causes), 3)
