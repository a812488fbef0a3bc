"""One group of respondents: what can be tested in it, and what its replicates are drawn from."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.base import overrides
from encompassing.execution.seeds import stream
from encompassing_plugins.survey.estimation.counting import Answers
from encompassing_plugins.survey.estimation.pairs import Pairs, fit_counts
from encompassing_plugins.survey.model.null import QuestionnaireDraws, QuestionnaireNull
from encompassing_plugins.survey.testing.clustering import between_clusters
from encompassing_plugins.survey.testing.rank_cuts import RankCuts
from encompassing_plugins.survey.testing.roster import Roster, renumbered
from encompassing_plugins.survey.testing.selection import Selection
from encompassing_plugins.survey.testing.triples import Triples

#: How many times the gaps of skip logic are filled. The statistic is the mean over them.
COMPLETIONS = 8
#: The null law of n times a misfit has settled in replicates of this size, if their rarest answer
#: and their smallest pair have the two counts that follow.
_SETTLED, _RAREST, _SMALLEST_PAIR = 4_000, 40, 500
_LARGEST_REPLICATE = 50_000
#: With fewer clusters than this, a smaller sample would be another design.
_FEWEST_CLUSTERS = 200
#: The posterior's draws that replicates choose among, and how many numbers they may take.
_DRAWS, _DRAW_NUMBERS = 200, 2**23


@attrs.frozen(eq=False, slots=False)
class Cohort:
    """A map with another g subclasses this, and overrides `answers_to`."""

    pairs: Pairs
    null: QuestionnaireNull
    #: What functionals have worked out about this cohort, each beside its functional.
    memo: list[tuple[object, Any]] = attrs.field(factory=list, init=False)

    @property
    def n(self) -> int:
        frequencies = self.pairs.frequencies
        return int(self.pairs.answers.codes.shape[2] if frequencies is None else frequencies.sum())

    @property
    def has_posterior(self) -> bool:
        return overrides(self.null, QuestionnaireNull, "posterior")

    # What is tested.

    @cached_property
    def filled(self) -> dict[int, str]:
        """The items whose gaps other items explain, so that the posterior can fill them."""
        can_fill = self.has_posterior and self.n <= self._most_filled
        return self.pairs.missingness.ignorable if can_fill else {}

    @property
    def _most_filled(self) -> int:
        """A row that stands for many respondents must be filled for each of them."""
        return max(self.pairs.answers.codes.shape[2], 4 * _LARGEST_REPLICATE)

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

    # The observed sample.

    @cached_property
    def _rows(self) -> Array | slice:
        """The sample's rows, among the pairs'. Counts are spelt out where replicates are."""
        frequencies = self.pairs.frequencies
        if frequencies is None or (self.n > 2 * _SETTLED and not self.filled):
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
        draws = self.posterior(codes[0], self._given, COMPLETIONS, stream(0), COMPLETIONS)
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

    # The null's parameters.

    @cached_property
    def theta(self) -> Array:
        return self.null.fit(self.basis)

    def posterior(
        self, codes: Array, roster: Roster, draws: int, rng: Rng, completions: int = 0
    ) -> QuestionnaireDraws:
        """Given one sample, (items, rows), whose weights are scaled to its effective size."""
        counts = roster.counts
        weights = roster.weights if completions else self.sampling_weights(codes, roster)
        if weights is not None:
            weights = counts * weights * (counts @ weights) / (counts @ weights**2)
        answers = Answers(
            codes[None],
            self.pairs.answers.sizes,
            roster.frequencies if weights is None else weights,
        )
        start = self.null.fit(self.pairs) if completions else self.theta
        return self.null.posterior(answers, start, draws, rng, completions)

    @cached_property
    def needs_posterior(self) -> bool:
        """Whether the fitted null is unsafe. A correlation on the boundary, as where a 2x2 table
        has an empty cell, gives replicates with far less freedom than the data had."""
        on_boundary = np.abs(self.basis.rho[self.usable]) >= 1 - 1e-9
        return self.has_posterior and bool(on_boundary.any()) and self.n <= _LARGEST_REPLICATE

    @cached_property
    def draws(self) -> QuestionnaireDraws:
        """One chain for all the replicates. It is the same in every run."""
        count = int(np.clip(_DRAW_NUMBERS // len(self.theta), 10, _DRAWS))
        return self.posterior(self.codes[0], self.roster, count, stream(0))

    # Replicates.

    @cached_property
    def rarest(self) -> Array:
        """How many gave each item's rarest answer."""
        counts = [own[own > 0] for own in self.basis.item_counts if own.any()]
        return self.n * np.array([own.min() / own.sum() for own in counts] or [1.0])

    @property
    def settled_size(self) -> int:
        """How many respondents a replicate needs, however many the sample has."""
        overlap = self.pairs.n[self.tested].min(initial=self.n) / self.n
        needed = max(_RAREST * self.n / self.rarest.min(), _SMALLEST_PAIR / overlap)
        return int(np.clip(needed, _SETTLED, _LARGEST_REPLICATE))

    @cached_property
    def replicate_share(self) -> float:
        """The share of the respondents that a replicate has."""
        share, clusters = self.settled_size / self.n, self.roster.clusters
        if clusters is not None:
            share = max(share, _FEWEST_CLUSTERS / (clusters.max() + 1))
        return share if share < 0.5 else 1.0

    @cached_property
    def replicate_roster(self) -> Roster:
        """With room for the rows that selection will blank."""
        roster = (
            self.roster if self.replicate_share == 1 else self.roster.resized(self.replicate_share)
        )
        if self.selection is None:
            return roster.resized(1)
        rarity = self.selection.rarity(self.codes[0])
        return roster.resized(float(np.average(rarity, weights=self.roster.counts)))

    @cached_property
    def _between(self) -> Array | None:
        roster, design = self.roster, self.pairs.design
        if design is None or roster.clusters is None or roster.clusters.max() + 1 == roster.n:
            return None
        strata = np.empty(roster.clusters.max() + 1, np.intp)
        strata[roster.clusters] = design.strata[design.clusters[self._rows]]
        margins = self.basis.counted.item_counts
        return between_clusters(self.codes[0], margins, roster.counts, roster.clusters, strata)

    def draw(self, theta: Array, rng: Rng) -> Array:
        """A replicate for each row of `theta`: (samples, items, rows)."""
        roster = self.replicate_roster
        if self._between is None or roster.clusters is None:
            latent = self.null.sample(theta, roster.rows, rng)
        else:
            latent = self.null.sample_clustered(theta, self._between, roster.clusters, rng)
        codes = self.answers_to(latent.transpose(0, 2, 1), rng)
        if self.selection:
            self.selection.thin(codes, rng)
        return codes

    def effective_tables(self) -> Iterator[tuple[Array, Array]]:
        """The tested pairs' tables, shrunk to the size at which they vary as counts would."""
        effect = self._design_effect
        for at, tables in self.population.tables(self.tested):
            if self.pairs.design is not None:
                size = self._respondents[at] / effect
                tables = tables * (size / tables.sum(axis=(1, 2)))[:, None, None]
            yield at, tables

    @cached_property
    def _respondents(self) -> Array:
        return self.population.n[self.tested]

    @cached_property
    def _design_effect(self) -> float:
        """G² in a few replicates under the design, over that in simple random samples."""
        if self.pairs.design is None or not self.tested.size:
            return 1.0
        roster, rng, totals = self.replicate_roster, stream(0), np.zeros(2)
        count = int(np.clip(2_000 // len(self.tested), 4, 100))
        for _ in range(count):
            latent = self.null.sample(self.theta[None], roster.rows, rng).transpose(0, 2, 1)
            designed = self.draw(self.theta[None], rng)
            weights = self.sampling_weights(designed[0], roster)
            for k, sample in enumerate([(designed, weights), (self.answers_to(latent, rng), None)]):
                answers = Answers(sample[0], self.pairs.answers.sizes, sample[1])
                for _, tables in answers.tables(*self.tested_items):
                    totals[k] += fit_counts(self.pairs.copula, tables)[0].distance.sum()
        size = self.replicate_share * self.n / roster.rows
        return float(size * totals[0] / totals[1]) if totals.all() else 1.0

    def answers_to(self, latent: Array, rng: Rng) -> Array:
        """g of latent values, (samples, items, rows), with the replicates' gaps as -1."""
        return self._cuts(latent)

    @cached_property
    def _cuts(self) -> RankCuts:
        return RankCuts.of(self.replicate_roster.gaps, self.basis.item_counts)
