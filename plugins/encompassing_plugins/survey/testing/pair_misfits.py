"""A table's functional, applied to every tested pair of one cohort."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.components.functional import Functional
from encompassing.errors import CompositionError
from encompassing.execution.seeds import stream
from encompassing.experiments.experiment import Experiment
from encompassing_plugins.data.crosstab import Crosstab
from encompassing_plugins.ordinal.testing.discretization import Discretization, TableExperiment
from encompassing_plugins.survey.estimation.pairs import fit_counts
from encompassing_plugins.survey.testing.cohort import Cohort
from encompassing_plugins.survey.testing.weighted import Weighted

#: The pairs over which a design effect is pooled have about this many cells.
_GAUGED_CELLS = 1_000
#: Tables drawn at each size, to learn how a pair's null mean differs between the two.
_SETTLING_DRAWS = 100
_CELLS_AT_ONCE = 2**18


@attrs.frozen(eq=False, slots=False)
class PairMisfits:
    """n times λ of each pair, where n is the pair's effective number of respondents."""

    functional: Functional
    cohort: Cohort
    _experiments: dict[tuple[int, ...], Experiment] = attrs.field(factory=dict, init=False)

    @classmethod
    def of(cls, functional: Functional, cohort: Cohort) -> Self:
        """The same object each time, since it learns about the cohort."""
        if not any(known is functional for known, _ in cohort.memo):
            cohort.memo.append((functional, cls(functional, cohort)))
        return next(found for known, found in cohort.memo if known is functional)

    @cached_property
    def outputs(self) -> int:
        """How many values a pair has."""
        _, tables = next(self.cohort.pairs.tables(self.cohort.tested[:1]))
        return self._apply(tables[None] / tables.sum()).shape[2]

    def __call__(self, samples: Weighted) -> Array:
        """(samples, outputs, pairs)."""
        answers = samples.answers
        values = np.empty((len(answers.codes), self.outputs, len(self.cohort.tested)))
        for at, tables in answers.tables(*self.cohort.tested_items):
            totals = np.einsum("spij->sp", tables).clip(min=1e-300)[..., None]
            found = self._apply(tables / totals[..., None])
            if found.shape[2] != self.outputs:
                raise CompositionError(
                    f"{self.functional!r} has more outputs for some tables than for others. Give "
                    "QuestionnaireMisfit a misfit such as Lambda0() for its pairs."
                )
            values[:, :, at] = (totals * found).transpose(0, 2, 1)
        if samples.sampling is not None:
            values /= self.design_effects(samples)[..., None]
        if samples.roster is self.cohort.roster and self.cohort.replicate_share < 1:
            own, replicates = self._null_means
            values = replicates + (values - own) * np.sqrt(replicates / own)
        return values

    def design_effects(self, samples: Weighted) -> Array:
        """Rao and Scott's factor, pooled over pairs: (samples, outputs).

        It is the mean of what one respondent adds to λ, under the squared weights over that under
        the weights. Replicates get their own, so its noise is calibrated too.
        """
        items, gauges = self._gauges
        above, below = (
            sum(
                np.einsum("spij,pijk->sk", tables, np.concatenate([gauges[k] for k in at]))
                for at, tables in each.tables(*items)
            )
            for each in (samples.squared, samples.answers)
        )
        return np.asarray((above + 1e-300) / (below + 1e-300))

    @cached_property
    def _gauges(self) -> tuple[tuple[Array, Array], list[Array]]:
        """Some pairs, and for each λ at its fitted table with one more respondent in a cell.

        A fit that knew the rows' own weights would make the heavy ones look ordinary.
        """
        x, y = self.cohort.tested_items
        sizes = self.cohort.pairs.answers.sizes
        step = -(-int(sizes[x] @ sizes[y]) // _GAUGED_CELLS)
        items, gauges, n = (x[::step], y[::step]), [], self.cohort.replicate_roster.n
        for place in self.cohort.tested[::step]:
            ((_, table),) = self.cohort.basis.tables(place[None])
            fitted = fit_counts(self.cohort.pairs.copula, table)[0].cells
            one = np.eye(fitted.size).reshape(-1, *fitted.shape[1:])
            nudged = self._apply((n * fitted + one)[None] / (n + 1))[0]
            gauges.append(nudged.reshape(*fitted.shape, -1).clip(min=0))
        return items, gauges

    @cached_property
    def _null_means(self) -> Array:
        """At the sample's size and at the replicates': (2, outputs, pairs).

        Sparse cells move a pair's mean a little, and that would add up over thousands of pairs.
        """
        cohort, rng = self.cohort, stream(0)
        means = np.zeros((2, self.outputs, len(cohort.tested)))
        weights = cohort.sampling_weights(cohort.codes[0], cohort.roster)
        efficiency = 1 if weights is None else weights.mean() ** 2 / np.mean(weights**2)
        shares = efficiency * np.array([1, cohort.replicate_share])
        for at, tables in cohort.population.tables(cohort.tested):
            cells = fit_counts(cohort.pairs.copula, tables)[0].cells.reshape(len(at), -1)
            cells /= cells.sum(axis=1, keepdims=True)
            step = int(np.clip(_CELLS_AT_ONCE // cells.size, 1, _SETTLING_DRAWS))
            for mean, share in zip(means, shares, strict=True):
                n = np.ceil(share * cohort.basis.n[cohort.tested[at]]).astype(np.int64)
                found = [
                    self._apply(drawn.reshape(step, *tables.shape) / n[:, None, None])
                    for _ in range(0, _SETTLING_DRAWS, step)
                    for drawn in [rng.multinomial(n, cells, (step, len(at)))]
                ]
                mean[:, at] = n * np.concatenate(found).mean(axis=0).T
        return means.clip(min=1e-9)

    def _apply(self, tables: Array) -> Array:
        """λ of tables of probabilities: (samples, pairs, outputs)."""
        shape = tables.shape[2:]
        if shape not in self._experiments:
            counts = np.rint(tables[0, 0] * self.cohort.n).astype(np.int64)
            labels = (tuple(map(str, range(1, size + 1))) for size in shape)
            self._experiments[shape] = TableExperiment(
                self.cohort.pairs.copula,
                Discretization(),
                Crosstab(counts, *labels),
                np.ones(sum(shape)),
            )
        values = np.asarray(self.functional(tables, self._experiments[shape]), dtype=float)
        return values.reshape(*tables.shape[:2], -1)
