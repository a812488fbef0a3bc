"""One group of respondents, and what its replicates are drawn from."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.execution.seeds import stream
from encompassing_plugins.survey.estimation.counting import Answers
from encompassing_plugins.survey.estimation.pairs import fit_counts
from encompassing_plugins.survey.model.null import QuestionnaireDraws
from encompassing_plugins.survey.testing.clustering import between_clusters
from encompassing_plugins.survey.testing.observed import Observed
from encompassing_plugins.survey.testing.rank_cuts import RankCuts
from encompassing_plugins.survey.testing.roster import Roster

#: The null law of n times a misfit has settled in replicates of this size, if their rarest answer
#: and their smallest pair have the two counts that follow.
_SETTLED, _RAREST, _SMALLEST_PAIR = 4_000, 40, 500
_LARGEST_REPLICATE = 50_000
#: With fewer clusters than this, a smaller sample would be another design.
_FEWEST_CLUSTERS = 200
#: The posterior's draws that replicates choose among, and how many numbers they may take.
_DRAWS, _DRAW_NUMBERS = 200, 2**23
#: Past this many answers, a correlation on the boundary is a fact and no accident.
_MOST_SPARSE = 10**6


@attrs.frozen(eq=False, slots=False)
class Cohort(Observed):
    """A map with another g subclasses this, and overrides `answers_to`."""

    #: What functionals have worked out about this cohort, each beside its functional.
    memo: list[tuple[object, Any]] = attrs.field(factory=list, init=False)

    @cached_property
    def theta(self) -> Array:
        return self.null.fit(self.basis)

    def posterior(self, codes: Array, roster: Roster, draws: int, rng: Rng) -> QuestionnaireDraws:
        """Given one sample, (items, rows)."""
        answers = self._effective(codes, roster, self.sampling_weights(codes, roster))
        return self.null.posterior(answers, self.theta, draws, rng)

    @cached_property
    def needs_posterior(self) -> bool:
        """Whether the fitted null is unsafe. A correlation on the boundary, as where a 2x2 table
        has an empty cell, gives replicates with far less freedom than the data had."""
        on_boundary = np.abs(self.basis.rho[self.usable]) >= 1 - 1e-9
        small = self.n * len(self.pairs.names) <= _MOST_SPARSE
        return self.has_posterior and small and bool(on_boundary.any())

    @cached_property
    def draws(self) -> QuestionnaireDraws:
        """One chain for all the replicates. It is the same in every run."""
        count = int(np.clip(_DRAW_NUMBERS // len(self.theta), 10, _DRAWS))
        return self.posterior(self.codes[0], self.roster, count, stream(0))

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
        for at, tables in self._evened(self.codes[0], self._given, self._given.weights):
            yield at, tables / self._design_effect

    def _evened(
        self, codes: Array, roster: Roster, weights: Array | None
    ) -> Iterator[tuple[Array, Array]]:
        """Each tested table, in units of the weight that is typical of its own cells."""

        def tables(row_weights: Array | None) -> Iterator[tuple[Array, Array]]:
            answers = Answers(codes[None], self.pairs.answers.sizes, row_weights)
            return ((at, found[0]) for at, found in answers.tables(*self.tested_items))

        if weights is None:
            yield from tables(roster.frequencies)
            return
        whole = roster.counts * weights
        both = zip(tables(whole), tables(whole * weights), strict=True)
        for (at, sums), (_, squares) in both:
            ratios = np.einsum("pij->p", squares / sums.clip(min=1e-300)).clip(min=1e-300)
            yield at, sums * (np.count_nonzero(sums, axis=(1, 2)) / ratios)[:, None, None]

    @cached_property
    def _design_effect(self) -> float:
        """G² of evened tables in a few replicates, over that in simple random samples."""
        if self.pairs.design is None:
            return 1.0
        roster, rng, totals = self.replicate_roster, stream(0), np.zeros(2)
        for _ in range(int(np.clip(2_000 // len(self.tested), 4, 100))):
            latent = self.null.sample(self.theta[None], roster.rows, rng).transpose(0, 2, 1)
            (designed,), (simple,) = self.draw(self.theta[None], rng), self.answers_to(latent, rng)
            weights = self.sampling_weights(designed, roster)
            for k, (codes, own) in enumerate([(designed, weights), (simple, None)]):
                for _, tables in self._evened(codes, roster, own):
                    fit, n = fit_counts(self.pairs.copula, tables)
                    totals[k] += n @ fit.distance.ravel()
        return float(totals[0] / totals[1]) if totals.all() else 1.0

    def answers_to(self, latent: Array, rng: Rng) -> Array:
        """g of latent values, (samples, items, rows), with the replicates' gaps as -1."""
        return self._cuts(latent)

    @cached_property
    def _cuts(self) -> RankCuts:
        return RankCuts.of(self.replicate_roster.gaps, self.basis.item_counts)
