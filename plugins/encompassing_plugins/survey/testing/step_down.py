"""P-values for the whole questionnaire, its groups, items and pairs, from one set of replicates."""

import itertools
from collections.abc import Iterable, Iterator
from statistics import NormalDist
from typing import ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.experiments.experiment import Experiment
from encompassing.procedure.combinations import Combination, Largest, Verdict, reaches
from encompassing.procedure.evaluation import Statistics
from encompassing_plugins.ordinal.testing.presets import MISFIT_LEVELS
from encompassing_plugins.survey.testing.misfit import require_survey
from encompassing_plugins.survey.testing.questionnaire import SurveyExperiment

#: A pair shares its level between smooth misfit and G² as a table's test does.
_HANDICAPS = np.array([[NormalDist().inv_cdf(level)] for level in MISFIT_LEVELS])
#: The weights of the two in the sums over an item's or a group's pairs.
_BLEND = np.array([1.0, 0.4])[:, None]
#: The quantiles that scale the overall statistics: the sums of smooth misfit and of G², the worst
#: pair, the worst item, and the triples.
_LEVELS = np.array([0.97, 0.99, 0.985, 0.985, 0.97])


@attrs.frozen(eq=False)
class Findings:
    """What lies under the overall p-value. Pairs are the tested ones, group after group."""

    pair_pvalues: Array
    pair_adjusted: Array
    #: Each pair's misfit on a common scale, about normal under the null. It orders tied p-values.
    pair_scores: Array
    item_pvalues: Array
    item_shares: Array
    group_pvalues: Array


@attrs.frozen
class StepDown(Combination):
    """Westfall and Young's step-down over pairs, with sums for items, groups and the whole.

    It steps down on standardised statistics, not on p-values, so an adjusted p-value can reach
    1 / (resamples + 1) however many pairs there are. The scale comes from pilot replicates that
    are then set aside; the rest are counted block by block and dropped.
    """

    pilot: ClassVar[int] = 100

    def pvalues(
        self, observed: Array, blocks: Iterable[Statistics], experiment: Experiment
    ) -> Verdict:
        moments = np.zeros((4, len(observed)))
        replicates = _after_pilot(blocks, self.pilot, moments)
        first = next(replicates)
        scorer = _Scorer.of(require_survey(self, experiment), moments / self.pilot)
        own = scorer(observed[None])
        order = np.argsort(own.pairs[0])

        hits = [np.ones(part.shape[1]) for part in (own.pairs, own.pairs, own.items, own.groups)]
        overall = []
        for values in itertools.chain([first], replicates):
            scores = scorer(values)
            worst_so_far = np.maximum.accumulate(scores.pairs[:, order], axis=1)
            hits[0] += reaches(scores.pairs, own.pairs).sum(axis=0)
            hits[1] += reaches(worst_so_far, own.pairs[:, order]).sum(axis=0)
            hits[2] += reaches(scores.items, own.items).sum(axis=0)
            hits[3] += reaches(scores.groups, own.groups).sum(axis=0)
            overall.append(Statistics(scores.overall[:, scorer.present]))

        largest = Largest(_LEVELS[scorer.present].tolist())
        verdict = largest.pvalues(own.overall[0, scorer.present], overall, experiment)
        raw, stepped, items, groups = (each / (1 + len(verdict.null_distribution)) for each in hits)
        adjusted = np.empty_like(stepped)
        adjusted[order[::-1]] = np.maximum.accumulate(stepped[::-1])
        excess = own.item_excess[0].clip(min=0)
        findings = Findings(
            raw,
            adjusted,
            own.pairs[0],
            np.where(scorer.items.tested, items, np.nan),
            np.where(scorer.items.tested, excess / max(excess.sum(), 1e-300), np.nan),
            np.where(scorer.groups.tested, groups, np.nan),
        )
        return attrs.evolve(verdict, details=findings)


def _after_pilot(blocks: Iterable[Statistics], pilot: int, moments: Array) -> Iterator[Array]:
    """Add up the pilot's values, their cube roots and the squares of both. Yield the rest."""
    for block in blocks:
        head, rest = block.values[:pilot], block.values[pilot:]
        pilot -= len(head)
        if len(head):
            roots = np.cbrt(head)
            moments += np.sum([head, roots, roots**2, head**2], axis=1)
        if len(rest):
            yield rest


@attrs.frozen(eq=False)
class _Sums:
    """Adds up the pairs and the triple scores that belong to each item, or to each group."""

    of_pairs: tuple[Array, ...]
    of_triples: Array
    size: int

    def totals(self, pairs: Array, triples: Array) -> tuple[Array, Array]:
        by_pair = np.sum([self._add(pairs, labels) for labels in self.of_pairs], axis=0)
        return by_pair, self._add(triples, self.of_triples)

    def _add(self, values: Array, labels: Array) -> Array:
        return np.array([np.bincount(labels, row, self.size) for row in values], dtype=float)

    @property
    def counts(self) -> tuple[Array, Array]:
        labels = (np.concatenate(self.of_pairs), self.of_triples)
        pairs, triples = (np.bincount(each, minlength=self.size) for each in labels)
        return pairs, triples

    @property
    def tested(self) -> Array:
        return np.add(*self.counts) > 0

    def standardised(self, totals: tuple[Array, Array]) -> Array:
        parts = zip(totals, self.counts, strict=True)
        return np.sum([total / np.sqrt(count.clip(min=1)) for total, count in parts], axis=0)


@attrs.frozen(eq=False)
class _Scores:
    pairs: Array
    items: Array
    groups: Array
    overall: Array
    item_excess: Array


@attrs.frozen(eq=False)
class _Scorer:
    """Puts every output on a common scale, from its moments under the null."""

    items: _Sums
    groups: _Sums
    #: For the two misfits of each pair: their mean, and their cube roots' mean and deviation.
    pair_mean: Array
    root_mean: Array
    root_deviation: Array
    triple_mean: Array
    triple_variance: Array

    @classmethod
    def of(cls, experiment: SurveyExperiment, moments: Array) -> "_Scorer":
        cohorts = experiment.cohorts
        x, y = np.concatenate([np.take(c.pairs.indices, c.tested, axis=1) for c in cohorts], axis=1)
        binary = [cohort.triples.items for cohort in cohorts]
        pair_groups = np.repeat(np.arange(len(cohorts)), [len(c.tested) for c in cohorts])
        triple_groups = np.repeat(np.arange(len(cohorts)), list(map(len, binary)))
        mean, root_mean, root_square, _ = moments[:, : 2 * len(x)].reshape(4, 2, len(x))
        triple_mean, *_, triple_square = moments[:, 2 * len(x) :]
        # A pair that nearly always fits exactly would have no spread, and swamp the others when
        # it does not. The floor is 0.6 of the deviation under a χ² law of the same mean.
        floor = 0.08 / np.cbrt(mean + 1)
        return cls(
            _Sums((x, y), np.concatenate(binary), experiment.null.dimensions),
            _Sums((pair_groups,), triple_groups, len(cohorts)),
            mean,
            root_mean,
            np.sqrt(np.maximum(root_square - root_mean**2, floor)),
            triple_mean,
            np.maximum(triple_square - triple_mean**2, 1e-3),
        )

    @property
    def present(self) -> Array:
        """Which of the overall statistics this questionnaire has."""
        has_pairs = self.pair_mean.size > 0
        return np.array([has_pairs, has_pairs, has_pairs, True, self.triple_mean.size > 0])

    def __call__(self, values: Array) -> _Scores:
        misfits, triples = np.split(values, [self.pair_mean.size], axis=1)
        misfits = misfits.reshape(len(values), *self.pair_mean.shape)
        normal = (np.cbrt(misfits) - self.root_mean) / self.root_deviation
        pairs = (normal - _HANDICAPS).max(axis=1)
        excess = (misfits - self.pair_mean) / np.sqrt(2 * self.pair_mean + 1)
        triples = ((triples - self.triple_mean) ** 2 / self.triple_variance - 1) / np.sqrt(2)
        blended = (excess * _BLEND).sum(axis=1)
        by_item = self.items.totals(blended, triples)
        items = self.items.standardised(by_item)
        overall = np.column_stack(
            [
                excess.sum(axis=2),
                pairs.max(axis=1, initial=-np.inf),
                items[:, self.items.tested].max(axis=1),
                triples.sum(axis=1),
            ]
        )
        groups = self.groups.standardised(self.groups.totals(blended, triples))
        return _Scores(pairs, items, groups, overall, np.add(*by_item))
