"""The advice in words: a few lines for a terminal, and a paragraph for a paper."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from encompassing_plugins.survey.advice.changes import LEAST_MOVE, Change, phrases, subjects

if TYPE_CHECKING:
    from encompassing_plugins.survey.styles.result import Styles

NORMALITY = "Latent normality"

_CAVEAT = "Report the correlations as approximate."
_USUAL = "Report the usual analysis."

_SENTENCES = {
    "untested": "Say that the correlations rest on an assumption that these data cannot test.",
    "unmeasured": (
        f"{_CAVEAT} Binary items cannot show how large the misfit is, nor whether a skewed trait "
        "lies behind it, for which there is no correction."
    ),
    "skewed": (
        f"{_CAVEAT} The misfit is consistent with a skewed trait, for which there is no correction."
    ),
    "unexplained": f"{_CAVEAT} Response styles do not account for the misfit.",
    "changed": (
        "Report the corrected analysis beside the usual one. The misfit is consistent with "
        "{styles}, and allowing for that changes {subjects}."
    ),
    "unchanged": (
        f"{_USUAL} The misfit is consistent with {{styles}}, and allowing for that changes no "
        "conclusion."
    ),
    "slight": f"{_USUAL} The misfit is detectable, but too small to be material.",
    "fits": f"{_USUAL} There is no evidence of misfit, nor of extreme or careless responding.",
}

_APPROXIMATE = (
    "The polychoric correlations, and the loadings and reliabilities that rest on them, should be "
    "read as approximate: they may be too high or too low."
)
_CLOSINGS = {
    "untested": "The polychoric correlations therefore rest on an untested assumption.",
    "unmeasured": (
        "With binary items the size of the misfit cannot be measured, and a skewed trait, for "
        f"which no correction is identified, cannot be ruled out. {_APPROXIMATE}"
    ),
    "skewed": (
        "The misfit{left} is consistent with a skewed trait (skewness about {skewness:.1f} in "
        f"size), for which no correction is identified. {_APPROXIMATE}"
    ),
    "unexplained": (
        "The misfit{left} (RMSEA {rmsea:.3f}) is unexplained, and may be material. " + _APPROXIMATE
    ),
    "changed": "We therefore report the corrected analysis beside the usual one.",
    "unchanged": "We therefore report the usual analysis.",
    "slight": "The misfit{left} is small (RMSEA {rmsea:.3f}), so we report the usual analysis.",
    "fits": "We therefore report the usual analysis.",
}


def sentence(reason: str, styles: Styles, changes: Sequence[Change]) -> str:
    found = {"styles": _styles(styles), "subjects": _joined(subjects(changes))}
    text = _SENTENCES[reason].format(**found)
    if reason in ("changed", "unchanged", "slight") or not styles.entered:
        return text
    if changes:
        return f"{text} Allowing for response styles changes {found['subjects']}."
    return f"{text} Allowing for response styles changes little, but that is no comfort."


def outcome(hypothesis: str, rejects: bool | None, facts: str) -> str:
    """The first sentence of the paragraph."""
    subject = hypothesis + ", which polychoric correlations assume," * (hypothesis == NORMALITY)
    if rejects is None:
        return f"{subject} could not be tested" + (f" ({facts})." if facts else ".")
    cited = "; ".join(filter(None, ["Almeida & Mouchart, 2007", facts]))
    return f"{subject} was {'not ' * (not rejects)}rejected by an encompassing test ({cited})."


def findings(reason: str, styles: Styles, changes: Sequence[Change]) -> str:
    """The rest of it."""
    if styles.entered:
        middle = [*styles.sentences(), _comparison(changes)]
    else:
        middle = ["There was no evidence of extreme or careless responding."]
    sizes: dict[str, object] = {"left": " that remains" * bool(styles.entered)}
    if "{rmsea" in _CLOSINGS[reason] or reason == "skewed":
        assert styles.remainder
        sizes |= {
            "rmsea": styles.remainder.overall.estimate,
            "skewness": styles.remainder.asymmetry.estimate,
        }
    return " ".join([*middle, _CLOSINGS[reason].format(**sizes)])


def _comparison(changes: Sequence[Change]) -> str:
    start = "Re-estimating the correlations under a model of these response styles"
    if changes:
        return f"{start} moved, beyond sampling error, {_joined(list(phrases(changes)))}."
    return (
        f"{start} did not, beyond sampling error, change the number of factors, move a loading, "
        f"α or ω by {LEAST_MOVE['loading']}, or move the median |ρ| by {LEAST_MOVE['median']}."
    )


def _styles(styles: Styles) -> str:
    found = {"extreme": styles.extremity, "careless": styles.careless}
    return " and ".join(name for name, size in found.items() if size) + " responding"


def _joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
