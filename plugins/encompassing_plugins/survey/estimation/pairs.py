"""Every pair of items of one group of respondents, fitted on those who answered both."""

from collections.abc import Callable, Iterator
from functools import cached_property

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.data.survey import Survey
from encompassing_plugins.ordinal.estimation.table_fit import TableFit, fit_tables, margins
from encompassing_plugins.ordinal.families.gaussian import GaussianCopula
from encompassing_plugins.survey.estimation.counting import Answers


def fit_counts(counts: Array, precise: bool = False) -> tuple[TableFit, Array]:
    """The Gaussian fit of tables of counts, some of which may be empty, and their sizes."""
    n = np.einsum("...ij->...", counts)
    shares = counts / np.where(n > 0, n, 1)[..., None, None]
    return fit_tables(GaussianCopula(), shares, precise=precise), n.ravel()


@attrs.frozen(eq=False, slots=False)
class Pairs:
    """The pairs x < y, in the order of the input's columns."""

    names: tuple[str, ...]
    #: One sample. Its weights are frequencies, unless `sampling_weights`.
    answers: Answers
    sampling_weights: bool = False
    group: str | None = None
    #: Each row's answers to the questions that are not items.
    filters: dict[str, Array] = attrs.Factory(dict)
    #: How many respondents each row stands for, even where the answers' weights say more.
    frequencies: Array | None = None

    @cached_property
    def indices(self) -> tuple[Array, Array]:
        x, y = np.triu_indices(len(self.names), 1)
        return x, y

    def tables(self, which: Array | slice = slice(None)) -> Iterator[tuple[Array, Array]]:
        """Positions among the chosen pairs, and the tables there: (pairs, r, c)."""
        x, y = self.indices
        for at, counts in self.answers.tables(x[which], y[which]):
            yield at, counts[0]

    def each(self, measure: Callable[[Array], Array], outputs: int) -> Array:
        """(outputs, pairs), from a function that gives the same for a batch of tables."""
        values = np.empty((outputs, len(self.indices[0])))
        for at, counts in self.tables():
            values[:, at] = measure(counts)
        return values

    @cached_property
    def _fits(self) -> Array:
        def measure(counts: Array) -> Array:
            fit, n = fit_counts(counts, precise=True)
            r, c = (np.count_nonzero(side, axis=1) for side in margins(counts))
            rho = np.where((r > 1) & (c > 1), fit.theta[:, 0], np.nan)
            return np.stack([rho, n, 2 * n * fit.distance, ((r - 1) * (c - 1) - 1).clip(min=0)])

        return self.each(measure, 4)

    @property
    def rho(self) -> Array:
        """Two-step estimates, NaN where an item does not vary among those who answered both."""
        return self._fits[0]

    @cached_property
    def n(self) -> Array:
        if self.sampling_weights:
            counted = attrs.evolve(self.answers, weights=self.frequencies)
            return Pairs(self.names, counted).n
        return self._fits[1].round().astype(np.int64)

    @property
    def g2(self) -> Array:
        return np.where(np.isnan(self.rho) | self.sampling_weights, np.nan, self._fits[2])

    @property
    def df(self) -> Array:
        return self._fits[3].astype(np.int64)

    def respondents(self, chosen: Array) -> Array:
        """How many people the `chosen` rows stand for, along the last axis."""
        if self.frequencies is None:
            return np.asarray(np.count_nonzero(chosen, axis=-1))
        return np.asarray(chosen @ self.frequencies)

    @cached_property
    def se(self) -> Array:
        """NaN at the boundary, and under sampling weights, where it depends on the design."""
        from encompassing_plugins.ordinal.estimation.standard_errors import two_step_variances

        def measure(counts: Array) -> Array:
            fit, n = fit_counts(counts, precise=True)
            return np.sqrt(two_step_variances(fit) / n.clip(min=1))

        unknown = np.isnan(self.rho) | self.sampling_weights
        return np.where(unknown, np.nan, self.each(measure, 1)[0])

    @cached_property
    def item_counts(self) -> list[Array]:
        """How many gave each answer to each item."""
        answers = self.answers
        return [
            np.bincount(codes + 1, answers.weights, size + 1)[1:]
            for codes, size in zip(answers.codes[0], answers.sizes, strict=True)
        ]

    def square(self, values: Array, diagonal: Array | float) -> Array:
        """One value a pair, as a symmetric matrix."""
        matrix = np.zeros((len(self.names),) * 2, values.dtype)
        matrix[self.indices] = matrix[self.indices[::-1]] = values
        np.fill_diagonal(matrix, diagonal)
        return matrix

    def reasons(self) -> Array:
        """Why each pair has no estimate, or None where it has one."""
        reasons = np.full(len(self.rho), None, dtype=object)
        missing = np.flatnonzero(np.isnan(self.rho))
        for at, counts in self.tables(missing):
            x, y = (side[missing[at]] for side in self.indices)
            flat = np.where(np.count_nonzero(counts.sum(axis=2), axis=1) < 2, x, y)
            reasons[missing[at]] = [f"{self.names[item]} does not vary" for item in flat]
        reasons[self.n == 0] = "nobody answered both"
        return reasons


def pairs_by_group(survey: Survey) -> list[Pairs]:
    """One set of pairs for each group, or one for the whole survey."""
    names = tuple(item.name for item in survey.items)
    sizes = np.array([max(len(item.categories), 1) for item in survey.items])
    weights: Array | None = survey.frequencies
    if survey.weights is not None:
        weights = survey.weights if weights is None else survey.weights * weights

    def of(rows: Array | slice, group: str | None) -> Pairs:
        answers = Answers(
            survey.codes[rows].T[None], sizes, None if weights is None else weights[rows]
        )
        filters = {name: codes[rows] for name, codes in survey.filters.items()}
        frequencies = None if survey.frequencies is None else survey.frequencies[rows]
        return Pairs(names, answers, survey.weights is not None, group, filters, frequencies)

    if survey.groups is None:
        return [of(slice(None), None)]
    return [of(survey.groups == k, label) for k, label in enumerate(survey.group_labels)]
