"""What a reader of a questionnaire's p-value should know about how it was got."""

from collections.abc import Iterable, Iterator, Sequence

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
        yield from map(cohort.pairs.about, _gaps(cohort))


def _gaps(cohort: Cohort) -> Iterator[str]:
    def who(items: Iterable[int]) -> str:
        return f"Who answered {listing((cohort.pairs.names[item] for item in items), 3)} depends on"

    untested = "That can pass for misfit, so those pairs are not tested."
    ignorable = cohort.pairs.missingness.ignorable
    if cohort.filled:
        yield f"{who(cohort.filled)} other answers. The test allows for that."
    elif ignorable:
        yield f"{who(ignorable)} other answers. {untested} {cohort.why_unfilled}"
    if unexplained := [item for item in cohort.left_out if item not in ignorable]:
        yield f"{who(unexplained)} more than the other items show. {untested}"
