"""What lies under a questionnaire's overall p-value."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.survey.testing.cohort import Cohort


@attrs.frozen(eq=False, slots=False)
class Findings:
    """Pairs are the tested ones, group after group."""

    pair_pvalues: Array
    pair_adjusted: Array
    #: Each pair's misfit on a common scale, about normal under the null. It orders tied p-values.
    pair_scores: Array
    item_pvalues: Array
    item_shares: Array
    group_pvalues: Array
    measure_spread: Callable[[], float] = float

    @cached_property
    def spread(self) -> float:
        """How much the overall p-value varies with the seed, or 0 if that is not measured."""
        return self.measure_spread()

    @classmethod
    def undivided(cls, cohorts: Sequence[Cohort], pvalue: float | None) -> Self:
        """For a survey that has one pair to test, or none: each part has the whole's p-value."""
        each = np.nan if pvalue is None else pvalue
        tested = 0 if pvalue is None else sum(len(cohort.tested) for cohort in cohorts)
        pairs, items = np.full(tested, each), np.full(len(cohorts[0].pairs.names), each)
        shares = np.full(len(items), np.nan if pvalue is None else 0.5)
        return cls(pairs, pairs, -pairs, items, shares, np.full(len(cohorts), each))
