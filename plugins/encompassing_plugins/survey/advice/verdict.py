"""What to report: the usual analysis, the corrected one beside it, or either with a caveat."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, Any

import attrs

from encompassing.results.text import page, wrapped
from encompassing_plugins.survey.advice import wording
from encompassing_plugins.survey.advice.changes import Change, phrases

if TYPE_CHECKING:
    from encompassing_plugins.survey.advice.summary import FactorSummary
    from encompassing_plugins.survey.styles.remainder import Size
    from encompassing_plugins.survey.styles.result import Styles

#: The misfit that is material: a trait's skewness, and an RMSEA.
MATERIAL_SKEWNESS = 0.5
MATERIAL_MISFIT = 0.03

_KINDS = {
    "untested": "caution",
    "unmeasured": "caution",
    "skewed": "caution",
    "unexplained": "caution",
    "changed": "correct",
    "unchanged": "keep",
    "slight": "keep",
    "fits": "keep",
}


@attrs.frozen(repr=False)
class Advice:
    """`kind` is "keep", "correct" or "caution", and `reason` says why in a word."""

    kind: str
    reason: str
    sentence: str
    #: For a paper.
    paragraph: str
    changes: tuple[Change, ...]

    @property
    def change_phrases(self) -> list[str]:
        """The largest change of each kind, in words."""
        return list(phrases(self.changes))

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self) | {"changes": [attrs.asdict(each) for each in self.changes]}

    def __str__(self) -> str:
        return page(wrapped([self.sentence]))

    def __repr__(self) -> str:
        return f"<Advice: {self.kind}>"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self.sentence)}</p>"


def advise(
    rejects: bool | None,
    styles: Styles,
    factors: FactorSummary,
    facts: str = "",
    hypothesis: str = wording.NORMALITY,
) -> Advice:
    """`rejects` is None if nothing could be tested. The paragraph cites the test by its `facts`."""
    reason = _doubt(rejects, styles) or _comfort(rejects, styles, factors)
    sentence = wording.sentence(reason, styles, factors.changes)
    opening = wording.outcome(hypothesis, rejects, facts)
    paragraph = f"{opening} {wording.findings(reason, styles, factors.changes)}"
    return Advice(_KINDS[reason], reason, sentence, paragraph, factors.changes)


def _doubt(rejects: bool | None, styles: Styles) -> str | None:
    """Why neither matrix can be relied on, if that is so."""
    if rejects is None:
        return "untested"
    # A style enters only on evidence, so it shows misfit even where the test does not.
    if not (rejects or styles.entered):
        return None
    if (remainder := styles.remainder) is None:
        return "unmeasured" if rejects else None
    if _exceeds(remainder.asymmetry, MATERIAL_SKEWNESS):
        return "skewed"
    if _exceeds(remainder.overall, MATERIAL_MISFIT):
        return "unexplained"
    # With nothing to account for a rejection, the misfit must be shown to be small.
    is_slight = _is_under(remainder.asymmetry, MATERIAL_SKEWNESS) and _is_under(
        remainder.overall, MATERIAL_MISFIT
    )
    return None if styles.entered or is_slight else "unexplained"


def _exceeds(size: Size, limit: float) -> bool:
    return size.estimate > limit and size.low > 0


def _is_under(size: Size, limit: float) -> bool:
    return size.estimate + 2 * size.se < limit


def _comfort(rejects: bool | None, styles: Styles, factors: FactorSummary) -> str:
    if styles.entered:
        return "changed" if factors.changes else "unchanged"
    return "slight" if rejects else "fits"
