"""Binary experiments for any null, whose prior is held as finitely many values of θ."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.base import overrides
from encompassing.components.null import NullModel
from encompassing.errors import CompositionError
from encompassing.experiments.experiment import LatentOutcomes
from encompassing.laws.discrete import DiscreteLaw
from encompassing_plugins.binary.experiment import MAX_ENUMERATED, BinaryExperiment, ChancePrior

if TYPE_CHECKING:
    from encompassing.runner import EncompassingTest
    from encompassing_plugins.binary.maps import BinaryMap

_BANK = 8_192
_LATENT_DRAWS = 2_048
_FEWEST_EFFECTIVE = 30
_TINY = 1e-300


@runtime_checkable
class FiniteNull(Protocol):
    """A null under which θ and ξ take finitely many values. Its binary experiments are exact."""

    def prior_masses(self) -> tuple[Array, Array]:
        """Every θ, (values, parameters), and its prior probability."""

    def latent_masses(self, theta: Array) -> tuple[Array, Array]:
        """Every value of ξ, and its probability at each row of `theta`: (rows, values)."""


@attrs.frozen(eq=False, slots=False)
class AtomicExperiment(BinaryExperiment):
    """A row of `params` is one of `atoms`: θ, then θ_X."""

    atoms: Array
    weights: Array

    @cached_property
    def nodes(self) -> ChancePrior:
        return ChancePrior(_log(self.law(self.atoms)), _log(self.weights))

    def prior(self, size: int, rng: Rng) -> Array:
        return rng.choice(self.atoms, size, p=self.weights)

    def params_at(self, nodes: Array, rng: Rng) -> Array:
        return self.atoms[nodes]

    def law(self, params: Array) -> Array:
        return np.stack([1 - params[..., -1], params[..., -1]], axis=-1)

    def simulate_latent(self, params: Array, rng: Rng) -> Array:
        return super().simulate_latent(params[:, :-1], rng)

    def posterior_law(self, samples: Array) -> DiscreteLaw:
        return DiscreteLaw(self.law(self.atoms), self.nodes.posterior(samples))

    def latent_outcomes(self, given: Array) -> LatentOutcomes | None:
        if not isinstance(self.null, FiniteNull):
            return None
        points, masses = self.null.latent_masses(self.atoms[:, :-1])
        if self.n * np.log(max(len(points), 2)) > np.log(MAX_ENUMERATED):
            return None
        sequences = np.array(list(itertools.product(range(len(points)), repeat=self.n)))
        weights = self.nodes.posterior(given) @ masses[:, sequences].prod(axis=2)
        # g is known, so any row of parameters serves.
        params = self.atoms[:1].repeat(len(sequences), axis=0)
        return LatentOutcomes(points[sequences], params, _log(weights))


class BankExperiment(AtomicExperiment):
    """The atoms are draws from a continuous prior, so enough of them must fit the data."""

    def review(self, test: EncompassingTest, experiment: object) -> Iterable[str]:
        effective = 1 / np.square(self.nodes.posterior(self.observed)).sum()
        if effective < _FEWEST_EFFECTIVE:
            raise CompositionError(
                f"Only about {effective:.0f} of {_BANK:,} draws from the prior of {self.null!r} "
                f"fit the data, and a p-value needs {_FEWEST_EFFECTIVE}. Use a prior with more "
                f"mass near P(X = 1) = {self.observed[0, 1] / self.n:.3g}."
            )
        return (
            *super().review(test, experiment),
            f"The null's prior is approximated by {_BANK:,} fixed draws, of which about "
            f"{effective:,.0f} fit the data. The Monte Carlo error leaves that out.",
        )

    def posterior_law(self, samples: Array) -> DiscreteLaw:
        raise CompositionError(
            f"{self.null!r} seen by {self.observability!r} has no exact posterior of P(X = 1). "
            "Use evaluation=Simulation(), or ManifestExpectation()."
        )


def atomic_experiment(
    null: NullModel, observability: BinaryMap, observed: Array, n: int
) -> AtomicExperiment:
    """Take a finite prior as it is, and any other as a bank of draws."""
    if isinstance(null, FiniteNull):
        theta, weights = null.prior_masses()
        points, masses = null.latent_masses(theta)
        chances = np.clip(masses @ observability.observe_batch(points[None])[0], 0, 1)
        atoms = np.column_stack([theta, chances])
        return AtomicExperiment(null, observability, observed, n, atoms, weights)
    # The seed is fixed so that the bank, which stands for the prior, is the same in every run.
    rng = np.random.default_rng(0)
    theta = null.prior(_BANK, rng)
    atoms = np.column_stack([theta, _chances(null, observability, theta, rng)])
    return BankExperiment(null, observability, observed, n, atoms, np.full(_BANK, 1 / _BANK))


def _chances(null: NullModel, observability: BinaryMap, theta: Array, rng: Rng) -> Array:
    """θ_X for each row of `theta`, by the null's distribution function or else by simulation."""
    observability.observe_batch(null.sample(theta[:1], 3, rng))
    if observability.threshold is not None and overrides(null, NullModel, "cdf"):
        just_below = np.full((len(theta), 1), np.nextafter(observability.threshold, -np.inf))
        return 1 - null.cdf(just_below, theta)[:, 0]
    ones = np.concatenate(
        [
            observability.observe_batch(null.sample(rows, _LATENT_DRAWS, rng)).sum(axis=1)
            for rows in np.array_split(theta, 64)
        ]
    )
    # A draw from the chance's own posterior leaves no ties, and no chance of exactly 0 or 1.
    return rng.beta(ones + 0.5, _LATENT_DRAWS - ones + 0.5)


def _log(probabilities: Array) -> Array:
    """Finite at zero, so that a count of zero can multiply it."""
    return np.log(np.maximum(probabilities, _TINY))
