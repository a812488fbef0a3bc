"""Whom a matrix of correlations describes, in words."""

from collections.abc import Iterator

import numpy as np

from encompassing.results.text import counted, listing
from encompassing_plugins.survey.estimation.pairs import Pairs


def describe(pairs: Pairs, method: str) -> Iterator[str]:
    """What each kind of gap means for the estimates of one `Estimate.method`."""
    gaps = pairs.missingness

    def depends(causes: dict[int, str]) -> str:
        items = listing((pairs.names[item] for item in causes), 3)
        return f"Who answers {items} depends on {listing(dict.fromkeys(causes.values()), 3)}"

    used = {"pairwise": {}, "completed": gaps.dropped, "posterior": gaps.ignorable}[method]
    if method == "posterior":
        yield "These are posterior estimates, which rest on normality."
        if unseen := int(np.isnan(pairs.rho).sum()):
            yield (
                f"The answers give no estimate of {counted(unseen, 'pair')}, which the prior and "
                "the other pairs supply."
            )
    if dropped := {item: cause for item, cause in used.items() if item not in gaps.filtered}:
        yield (
            f"{depends(dropped)}, as with drop-off. The correlations use all the information, "
            "taking those answers to be missing at random."
        )
    if beyond := {item: cause for item, cause in used.items() if item in gaps.filtered}:
        yield (
            f"{depends(beyond)}, as behind a filter. Those correlations are extrapolated to "
            "respondents who were not asked, and rest on normality alone."
        )
    if asked := {item: cause for item, cause in gaps.filtered.items() if item not in used}:
        remedy = ' method="posterior" extrapolates to everyone, resting on normality.'
        yield (
            f"{depends(asked)}, as behind a filter. Those correlations describe only those who "
            f"were asked.{remedy if asked.keys() & gaps.ignorable.keys() else ''}"
        )
    if rest := {k: v for k, v in gaps.selective.items() if k not in used | gaps.filtered}:
        yield f"{depends(rest)}. Those correlations describe only those who answered."
