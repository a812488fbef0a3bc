"""Two ordinal answers, made by cutting a latent pair at unknown thresholds."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.null import NullModel
from encompassing.components.observability import ObservabilityMap
from encompassing.errors import CompositionError, UntestableError
from encompassing.experiment import FiniteExperiment, Loss, Posterior
from encompassing.validation import instance_of, is_positive, satisfies
from encompassing_plugins.dirichlet.finite import dirichlet_draws
from encompassing_plugins.ordinal.copula import Copula
from encompassing_plugins.ordinal.fit import TableFit, fit_tables
from encompassing_plugins.ordinal.likelihood import TableDensity
from encompassing_plugins.ordinal.samplers import IndependenceMetropolis, TableSampler
from encompassing_plugins.reading.crosstab import Crosstab, as_crosstab


def _frozen(prior: float | Sequence[float]) -> float | tuple[float, ...]:
    return tuple(np.ravel(prior).tolist()) if np.ndim(prior) else prior  # type: ignore[return-value]


_dirichlet = satisfies(
    lambda prior: all(map(is_positive, prior if isinstance(prior, tuple) else (prior,))),
    "a positive number, or one for each category",
)


@attrs.frozen
class Discretization(ObservabilityMap):
    """Observe the cell of a two-way table in which a copula's latent pair falls.

    The thresholds are the cumulative margins. Each margin has the Dirichlet prior (45) of paper 2,
    whose parameters are `row_prior` and `column_prior`: one number for every category, or one each.
    """

    row_prior: float | tuple[float, ...] = attrs.field(
        default=1.0, converter=_frozen, validator=_dirichlet
    )
    column_prior: float | tuple[float, ...] = attrs.field(
        default=1.0, converter=_frozen, validator=_dirichlet
    )
    sampler: TableSampler = attrs.field(
        default=IndependenceMetropolis(), validator=instance_of(TableSampler)
    )

    def observe(self, latent: Array, alpha: Sequence[Array]) -> Array:
        """Category numbers from 0. `alpha` holds the increasing thresholds of each coordinate."""
        return np.stack([np.searchsorted(a, latent[..., k]) for k, a in enumerate(alpha)], axis=-1)

    def experiment(self, null: NullModel, data: Any) -> "TableExperiment":
        if not isinstance(null, Copula):
            raise CompositionError(
                f"Discretization cannot work with {null!r}: latent margins are not identified, so "
                "the null must be a Copula. Use GaussianCopula(), or subclass Copula."
            )
        table = as_crosstab(data)
        priors = []
        for prior, size in zip(
            (self.row_prior, self.column_prior), table.counts.shape, strict=True
        ):
            if isinstance(prior, tuple) and len(prior) != size:
                raise CompositionError(
                    f"Discretization has the prior {prior} for a margin of {size} categories that "
                    "are not empty. Give one number, or one for each of them."
                )
            priors.append(np.full(size, prior, dtype=float))
        return TableExperiment(null, self, table, np.concatenate(priors))


@attrs.frozen(eq=False)
class TableExperiment(FiniteExperiment):
    """Multinomial sampling of a table. A row of `params` is θ, the row margin, the column margin."""

    null: Copula
    observability: Discretization
    table: Crosstab
    margin_prior: Array
    observed: Array = attrs.field(
        init=False, default=attrs.Factory(lambda self: self.table.counts[None], takes_self=True)
    )
    n: int = attrs.field(
        init=False, default=attrs.Factory(lambda self: int(self.observed.sum()), takes_self=True)
    )

    @property
    def degrees_of_freedom(self) -> int:
        r, c = self.shape
        return (r - 1) * (c - 1) - len(self.null.priors)

    def describe(self) -> str:
        r, c = self.shape
        return f"that the {r}x{c} table comes from {self.null.label} cut at thresholds"

    def review(self, test: Any, experiment: Any) -> tuple[str, ...]:
        if self.degrees_of_freedom <= 0:
            r, c = self.shape
            raise UntestableError(
                f"a {r}x{c} table is saturated. The model fits any such table, so the table cannot "
                "test latent normality or any other copula, and does not show that one holds."
            )
        return self.table.notes

    def split(self, params: Array) -> list[Array]:
        """θ and the two margins."""
        q = len(self.null.priors)
        return np.split(params, [q, q + self.shape[0]], axis=-1)

    def prior(self, size: int, rng: Rng) -> Array:
        sides = np.split(self.margin_prior[None], [self.shape[0]], axis=1)
        drawn = [dirichlet_draws(side, size, rng)[0] for side in sides]
        return np.concatenate([self.null.prior(size, rng), *drawn], axis=1)

    def posterior(self, samples: Array, draws: int, rng: Rng) -> Posterior:
        density = TableDensity(self.null, samples.astype(float), self.margin_prior)
        return self.observability.sampler(density, draws, rng)

    def estimate(self) -> Array:
        return fit_tables(self.null, self.observed / self.n, precise=True).params[0]

    def law(self, params: Array) -> Array:
        cells = self.null.cells(*self.split(params.reshape(-1, params.shape[-1])))
        return cells.reshape(*params.shape[:-1], *self.shape)

    def fit(self, psi: Array, loss: Loss = "kl") -> TableFit:
        return fit_tables(self.null, psi, loss)
