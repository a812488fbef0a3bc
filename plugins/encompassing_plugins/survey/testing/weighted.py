"""Samples of one cohort, with all that each row weighs."""

from typing import Self

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.errors import CompositionError
from encompassing_plugins.survey.estimation.counting import Answers
from encompassing_plugins.survey.testing.cohort import Cohort
from encompassing_plugins.survey.testing.roster import Roster


@attrs.frozen(eq=False)
class Weighted:
    answers: Answers
    roster: Roster
    #: The sampling weights alone, if they differ.
    sampling: Array | None

    @classmethod
    def of(cls, cohort: Cohort, codes: Array, roster: Roster, masses: Array | None = None) -> Self:
        """`codes` are (samples, items, rows). `masses`, of mean one, are an alternative's."""
        if roster.frequencies is not None and masses is not None:
            raise CompositionError(
                "An alternative weighs rows, and each of these rows counts many respondents. Use "
                "BayesianBootstrap() with LargeSample(), or test a sample of the respondents."
            )
        sampling, weights = cohort.sampling_weights(codes, roster), None
        for factor in (roster.frequencies, sampling, masses):
            if factor is not None:
                weights = factor if weights is None else weights * factor
        return cls(Answers(codes, cohort.pairs.answers.sizes, weights), roster, sampling)

    @property
    def squared(self) -> Answers:
        """With each respondent's sampling weight squared."""
        return attrs.evolve(self.answers, weights=np.multiply(self.answers.weights, self.sampling))  # type: ignore[arg-type]

    def cubes(self, triples: Array, splits: Array) -> Array:
        """The triples' tables, each at its effective size."""
        cubes = self.answers.cubes(triples, splits)
        if self.sampling is None:
            return cubes
        answered = self.answers.codes.max(axis=1) >= 0
        first, second = (
            np.sum(answered * each.weights, axis=1) for each in (self.answers, self.squared)
        )
        return cubes * (first / second).reshape(-1, 1, 1, 1, 1)
