"""One group of respondents: what can be tested in it, and what its replicates are drawn from."""

from functools import cached_property

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.execution.compiled import kernel
from encompassing_plugins.survey.estimation.missingness import dependent_missingness, filtered_items
from encompassing_plugins.survey.estimation.pairs import Pairs
from encompassing_plugins.survey.model.gaussian import nearby_root
from encompassing_plugins.survey.testing.triples import Triples


@attrs.frozen(eq=False, slots=False)
class Cohort:
    pairs: Pairs

    @property
    def n(self) -> int:
        frequencies = self.pairs.frequencies
        return int(self.pairs.answers.codes.shape[2] if frequencies is None else frequencies.sum())

    @cached_property
    def codes(self) -> Array:
        """(items, respondents), with each row repeated as often as its frequency says."""
        codes, frequencies = self.pairs.answers.codes[0], self.pairs.frequencies
        return codes if frequencies is None else np.repeat(codes, frequencies, axis=1)

    @cached_property
    def selective(self) -> dict[int, str]:
        """The items whose missing answers depend on other answers, each with the cause's name."""
        if self.pairs.is_weighted:
            return {}
        return dict(
            sorted((filtered_items(self.pairs) | dependent_missingness(self.pairs)).items())
        )

    @cached_property
    def usable(self) -> Array:
        """Which pairs have an estimate that neither selection nor weighting distorts."""
        selected = np.isin(self.pairs.indices, list(self.selective)).any(axis=0)
        return ~np.isnan(self.pairs.rho) & ~selected & (not self.pairs.is_weighted)

    @cached_property
    def tested(self) -> Array:
        """The positions of the pairs that are tested on their own."""
        return np.flatnonzero(self.usable & (self.pairs.df > 0))

    @property
    def tests_anything(self) -> bool:
        return bool(self.tested.size or self.triples.items.size)

    @cached_property
    def triples(self) -> Triples:
        return Triples.among(self.pairs, self.usable)

    @cached_property
    def root(self) -> Array:
        """A square root of the correlation matrix of the replicates."""
        return nearby_root(self.pairs.square(self.pairs.rho, 1.0))

    @property
    def adjustment(self) -> float:
        """The most by which the replicates' correlations differ from the estimates."""
        change = (self.root @ self.root.T)[self.pairs.indices] - self.pairs.rho
        return float(np.nan_to_num(np.abs(change)).max())

    def reasons(self) -> Array:
        """Why each pair is not tested, or None where it is."""
        names, (x, y) = self.pairs.names, self.pairs.indices
        reasons = self.pairs.reasons()
        estimated = ~np.isnan(self.pairs.rho)
        reasons[estimated & (self.pairs.df == 0)] = "a 2x2 table is saturated"
        for item, cause in self.selective.items():
            why = f"whether {names[item]} is answered depends on {cause}"
            reasons[estimated & ((x == item) | (y == item))] = why
        if self.pairs.is_weighted:
            reasons[estimated] = "sampling weights"
        return reasons

    def cut(self, latent: Array, out: Array) -> None:
        """Code latent values, (samples, items, respondents), with the data's own missing answers.

        Each item is cut at its order statistics, so that it keeps its counts. Margins that
        varied would lose rare categories, and that bias adds up over many pairs.
        """
        for item, (answers, counts) in enumerate(
            zip(self.codes, self.pairs.item_counts, strict=True)
        ):
            values = latent[:, item]
            values[:, answers < 0] = np.inf
            # The least value of each category but the first. Past the last answer there is none.
            ranks = np.cumsum(counts[:-1]).astype(np.intp)
            cuts = np.sort(values, axis=1)[:, ranks[ranks < len(answers)]]
            out[:, item] = _code(np.ascontiguousarray(values), np.ascontiguousarray(cuts), answers)


@kernel
def _code(values: Array, cuts: Array, answers: Array) -> Array:
    codes = np.zeros(values.shape, np.int8)
    for sample in range(len(values)):
        for k in range(cuts.shape[1]):
            cut = cuts[sample, k]
            for row in range(len(answers)):
                codes[sample, row] += np.int8(values[sample, row] >= cut)
        for row in range(len(answers)):
            codes[sample, row] = codes[sample, row] if answers[row] >= 0 else -1
    return codes
