"""Items whose respondents are a selected lot, so that their own margins misdescribe the rest."""

from typing import NamedTuple

import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.survey.estimation.influence import Estimate
from encompassing_plugins.survey.styles.scales import Scales


class Selective(NamedTuple):
    """How one group's rows are to be scored, given its usual estimate."""

    #: Which items count in a row's likelihood.
    scored: Array
    #: What the estimate adds to each pairwise correlation.
    offsets: Array
    #: For each item, the factor by which it raises the share of each answer on the scale.
    factors: list[Array]

    @classmethod
    def of(cls, usual: Estimate, scales: Scales) -> "Selective":
        """Where nothing corrects for selection, only those items are scored that were put to the
        same people: the selected items, or the others, whichever have more answers."""
        pairs, missingness = usual.pairs, usual.pairs.missingness
        selected = np.zeros(len(scales.sizes), dtype=bool)
        if usual.method != "posterior":
            selected[[*missingness.filtered]] = True
        if usual.method == "pairwise":
            selected[[*missingness.dropped]] = True
        answers = np.array([counts.sum() for counts in pairs.item_counts]) * scales.rated
        scored = selected if 2 * answers @ selected > answers.sum() else ~selected

        factors = [np.ones(size) for size in scales.sizes]
        for item, shares in enumerate(usual.margins or ()):
            places, own = scales.places[item], pairs.item_counts[item]
            ratios = shares / shares.sum().clip(min=1e-100) * own.sum() / np.where(own, own, np.inf)
            factors[item][places] = ratios[: len(places)]
        return cls(scored & scales.rated, np.nan_to_num(usual.rho - pairs.rho), factors)
