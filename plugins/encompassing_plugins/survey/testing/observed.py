"""One group's sample, as the test sees it: with its weights, and the gaps of skip logic filled."""

from functools import cached_property

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.execution.seeds import stream
from encompassing_plugins.survey.estimation.counting import Answers
from encompassing_plugins.survey.estimation.pairs import Pairs
from encompassing_plugins.survey.testing.roster import Roster, renumbered
from encompassing_plugins.survey.testing.scope import Scope
from encompassing_plugins.survey.testing.selection import Selection

#: How many times the gaps are filled. The statistic is the mean over them.
COMPLETIONS = 8
#: Counts of up to this many respondents are spelt out, one row each, as in the replicates.
_MOST_SPELT_OUT = 8_000


@attrs.frozen(eq=False, slots=False)
class Observed(Scope):
    @cached_property
    def _rows(self) -> Array | slice:
        """The sample's rows, among the pairs'."""
        frequencies = self.pairs.frequencies
        if frequencies is None or (self.n > _MOST_SPELT_OUT and not self.filled):
            return slice(None)
        return np.repeat(np.arange(len(frequencies)), frequencies)

    @cached_property
    def _given(self) -> Roster:
        rows, design, frequencies = self._rows, self.pairs.design, self.pairs.frequencies
        gaps = self.pairs.answers.codes[0][:, rows] < 0
        gaps[list(self.filled)] = False
        weights = None if design is None or design.weights is None else design.weights[rows]
        clusters = renumbered(design.clusters[rows]) if design and design.is_clustered else None
        return Roster(
            gaps,
            frequencies if isinstance(rows, slice) else None,
            weights / weights.mean() if weights is not None and np.ptp(weights) else None,
            clusters,
        )

    @cached_property
    def codes(self) -> Array:
        """The sample, or its completions where gaps are filled: (completions, items, rows)."""
        codes = self.pairs.answers.codes[..., self._rows]
        if not self.filled:
            return codes
        answers = self._effective(codes[0], self._given, self._given.weights)
        start = self.null.fit(self.pairs)
        draws = self.null.posterior(answers, start, 5 * COMPLETIONS, stream(0), COMPLETIONS)
        return np.where(self._given.gaps, np.int8(-1), draws.completed.astype(np.int8))

    @cached_property
    def population(self) -> Pairs:
        """The sample's pairs, with its gaps filled and all its weights."""
        return self._pairs(self._given.weights) if self.filled else self.pairs

    @cached_property
    def basis(self) -> Pairs:
        """The pairs that replicates are to resemble. A weight counts as far as answers decide it:
        the rest is noise, which the replicates add again."""
        if self._given.weights is None:
            return self.population
        return self._pairs(self.selection.rarity(self.codes[0]) if self.selection else None)

    def _pairs(self, weights: Array | None) -> Pairs:
        frequencies = self._given.frequencies
        whole = frequencies if weights is None else weights * self._given.counts
        answers = Answers(self.codes[:1], self.pairs.answers.sizes, whole)
        return attrs.evolve(self.pairs, answers=answers, design=None, frequencies=frequencies)

    @cached_property
    def selection(self) -> Selection | None:
        weights = self._given.weights
        if weights is None:
            return None
        return Selection.of(self.codes[0], self.population.item_counts, weights)

    @cached_property
    def roster(self) -> Roster:
        """The sample's rows. Their weights leave out the part that the answers decide."""
        if self.selection is None or self._given.weights is None:
            return self._given
        own_part = self._given.weights / self.selection.rarity(self.codes[0])
        return attrs.evolve(self._given, weights=own_part)

    def sampling_weights(self, codes: Array, roster: Roster) -> Array | None:
        """Of a respondent on each row of these samples: (rows,), or (samples, rows)."""
        if self.selection is None:
            return roster.weights
        return roster.weights * self.selection.rarity(codes)

    def _effective(self, codes: Array, roster: Roster, weights: Array | None) -> Answers:
        """One sample, (items, rows), with its weights scaled to its effective size."""
        counts, whole = roster.counts, roster.frequencies
        if weights is not None:
            whole = counts * weights * (counts @ weights) / (counts @ weights**2)
        return Answers(codes[None], self.pairs.answers.sizes, whole)
