"""Known maps from a latent value to 0 or 1."""

import inspect
from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Any, ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.components.null import NullModel
from encompassing.components.observability import ObservabilityMap
from encompassing.components.stand_ins import follows_from
from encompassing.errors import CompositionError
from encompassing.experiments.experiment import Experiment
from encompassing.validation import satisfies
from encompassing_plugins.binary.atomic import atomic_experiment
from encompassing_plugins.binary.data import counted, tally
from encompassing_plugins.binary.probit import ProbitExperiment, ProbitNull

_BASE_DRAWS = 2**20


class BinaryMap(ObservabilityMap):
    """A known g with two values. The data are one 0 or 1 an observation."""

    @property
    @follows_from("observe", "observe_batch")
    def threshold(self) -> float | None:
        """The least ξ that gives 1, where g is a threshold on the line."""
        return None

    @abstractmethod
    def observe(self, latent: Array) -> Array: ...

    def experiment(self, null: NullModel, data: Any) -> Experiment:
        if own := null.experiment(self, data):
            return own
        is_noisy = "rng" in inspect.signature(self.observe).parameters
        if is_noisy or hasattr(self, "alpha_prior") or hasattr(self, "reduce"):
            return super().experiment(null, data)
        observed = counted(data)
        n = int(observed.sum())
        if isinstance(null, ProbitNull) and null.is_probit_under(self):
            return ProbitExperiment(null=null, observability=self, observed=observed, n=n)
        return atomic_experiment(null, self, observed, n)

    def observe_batch(self, latent: Array) -> Array:
        """Apply g to (samples, n) or (samples, n, dimensions), and check what it gives."""
        values = latent.reshape(-1, *latent.shape[2:])
        bits = np.asarray(self.observe(values))
        if bits.shape != (len(values),) or (bits != bits.astype(bool)).any():
            raise CompositionError(
                f"{self!r} must give one 0 or 1 for each latent value, but for latent values of "
                f"shape {values.shape} it gave {bits.dtype} of shape {bits.shape}. Check that it "
                "suits the dimension of the null and of the base measure."
            )
        return bits.reshape(latent.shape[:2])

    def pushed_forward(self, base: Any) -> Array:
        """The chances of 0 and of 1 where ξ follows `base`, a frozen SciPy distribution."""
        cut = self.threshold
        if cut is None or not hasattr(base, "sf"):
            return _simulated_chances(self, base)
        atom = base.pmf(cut) if hasattr(base, "pmf") else 0
        return np.array([base.cdf(cut) - atom, base.sf(cut) + atom])


@lru_cache(maxsize=8)
def _simulated_chances(observability: BinaryMap, base: Any) -> Array:
    latent = base.rvs(size=_BASE_DRAWS, random_state=np.random.default_rng(0))
    return tally(observability.observe_batch(latent[None]))[0] / _BASE_DRAWS


@attrs.frozen
class Sign(BinaryMap):
    """Observe only whether ξ ≥ 0: (36) of paper 1."""

    cut: ClassVar[float] = 0.0

    @property
    def threshold(self) -> float:
        return self.cut

    def observe(self, latent: Array) -> Array:
        return (np.asarray(latent) >= self.cut).astype(int)

    def reveals(self, outcomes: Array) -> tuple[Array, Array]:
        return np.where(outcomes, self.cut, -np.inf), np.where(outcomes, np.inf, self.cut)


@attrs.frozen
class BinaryChoice(BinaryMap):
    """Observe only whether the second of two utilities is the larger: (54) of paper 1."""

    def observe(self, latent: Array) -> Array:
        latent = np.asarray(latent)
        if latent.shape[1:] != (2,):
            raise CompositionError(
                f"BinaryChoice() needs two utilities an observation, got shape {latent.shape}. "
                "Use a null such as LatentUtilities(), and a base measure on the plane."
            )
        return (latent[:, 0] < latent[:, 1]).astype(int)


@attrs.frozen
class BinaryReduction(BinaryMap):
    """Observe only `rule(latent)`: true or false for each row of (n,) or (n, dimensions)."""

    rule: Callable[[Array], Array] = attrs.field(validator=satisfies(callable, "a function"))

    def observe(self, latent: Array) -> Array:
        return 1 * np.asarray(self.rule(latent))
