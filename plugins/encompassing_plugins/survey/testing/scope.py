"""What can be tested in one group of respondents."""

from functools import cached_property

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.components.base import overrides
from encompassing_plugins.survey.estimation.pairs import Pairs
from encompassing_plugins.survey.model.null import QuestionnaireNull
from encompassing_plugins.survey.testing.triples import Triples

#: A row that stands for many respondents is filled for each of them, up to this many in all.
_MOST_FILLED = 200_000


@attrs.frozen(eq=False, slots=False)
class Scope:
    pairs: Pairs
    null: QuestionnaireNull

    @property
    def n(self) -> int:
        frequencies = self.pairs.frequencies
        return int(self.pairs.answers.codes.shape[2] if frequencies is None else frequencies.sum())

    @property
    def has_posterior(self) -> bool:
        return overrides(self.null, QuestionnaireNull, "posterior")

    @property
    def why_unfilled(self) -> str | None:
        """What keeps the posterior from filling gaps, if anything does."""
        if not self.has_posterior:
            return "Testing them needs a posterior, which this model lacks."
        if self.pairs.frequencies is not None and self.n > _MOST_FILLED:
            return f"To test them, count a random sample of at most {_MOST_FILLED:,} respondents."
        return None

    @cached_property
    def filled(self) -> dict[int, str]:
        """The items whose gaps other items explain, so that the posterior can fill them."""
        return {} if self.why_unfilled else self.pairs.missingness.ignorable

    @cached_property
    def left_out(self) -> dict[int, str]:
        """The other items whose gaps could pass for misfit, each with the cause's name."""
        selective = self.pairs.missingness.selective
        return {item: cause for item, cause in selective.items() if item not in self.filled}

    @cached_property
    def usable(self) -> Array:
        """Which pairs have an estimate that selection does not distort."""
        selected = np.isin(self.pairs.indices, list(self.left_out)).any(axis=0)
        return ~np.isnan(self.pairs.rho) & ~selected

    @cached_property
    def tested(self) -> Array:
        """The positions of the pairs that are tested on their own."""
        return np.flatnonzero(self.usable & (self.pairs.df > 0))

    @cached_property
    def tested_items(self) -> tuple[Array, Array]:
        x, y = self.pairs.indices
        return x[self.tested], y[self.tested]

    @cached_property
    def triples(self) -> Triples:
        measured = overrides(self.null, QuestionnaireNull, "fitted_triples")
        return Triples.among(self.pairs, self.usable & measured)

    @property
    def tests_anything(self) -> bool:
        return bool(self.tested.size or self.triples.items.size)

    def reasons(self) -> Array:
        """Why each pair is not tested, or None where it is."""
        names, (x, y) = self.pairs.names, self.pairs.indices
        reasons = self.pairs.reasons()
        estimated = ~np.isnan(self.pairs.rho)
        reasons[estimated & (self.pairs.df == 0)] = "its table is saturated"
        for item, cause in self.left_out.items():
            why = f"whether {names[item]} is answered depends on {cause}"
            reasons[estimated & ((x == item) | (y == item))] = why
        return reasons
