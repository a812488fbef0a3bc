"""The posterior of a Dirichlet process where X is not finite, by stick-breaking."""

import math
from typing import Any

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.execution.seeds import stream
from encompassing.experiments.experiment import Experiment
from encompassing.laws.atoms import Atoms
from encompassing.laws.law import Law
from encompassing.limits import require_memory

#: The expected mass of a draw that lies beyond its last stick.
LEFTOVER = 1e-6

_MEAN_ATOMS = 16
_DRAWS_PER_MEAN_ATOM = 65
_BYTES_WORTH_CHECKING = 2e8


def stick_count(concentration: float, n: int) -> int:
    """How many sticks leave `LEFTOVER` of the posterior's mass, on average."""
    share_of_prior = concentration / (concentration + n)
    return max(math.ceil(math.log(share_of_prior / LEFTOVER) / math.log1p(1 / concentration)), 1)


@attrs.frozen(eq=False)
class ProcessLaw(Law):
    """DP(n0 F0 + n Fn) for each sample: (10) of paper 1, drawn by (11) and (12).

    `samples` is (batch, n), or (batch, n, dimensions). In each value of ψ_X the sample's points
    come first, and then the atoms from F0.
    """

    samples: Array
    concentration: float
    base: Any
    experiment: Experiment

    def draw(self, size: int, rng: Rng) -> Atoms:
        batch, n = self.samples.shape[:2]
        shape = (batch, size, stick_count(self.concentration, n))
        if (needed := 64.0 * math.prod(shape)) > _BYTES_WORTH_CHECKING:
            job = f"Drawing a Dirichlet process of concentration {self.concentration:g}"
            require_memory(needed, job, "Lower the concentration, or the number of draws.")
        # n exponentials and one Gamma(n0), normalised, give γ ~ Beta(n, n0) and a uniform β.
        prior_mass = rng.standard_gamma(self.concentration, (batch, size, 1))
        weights = np.concatenate(
            [rng.standard_exponential((batch, size, n)), prior_mass * self._sticks(shape, rng)], 2
        )
        weights /= weights.sum(axis=2, keepdims=True)
        return Atoms(self._points(self.experiment.base_sample(self.base, shape, rng)), weights)

    def mean(self) -> Atoms:
        """F* of (10), with F0 held as a few equally likely atoms, the same on every call."""
        batch, n = self.samples.shape[:2]
        count = _MEAN_ATOMS * min(math.ceil(self.concentration), 32)
        pool = self.experiment.base_sample(self.base, (count * _DRAWS_PER_MEAN_ATOM,), stream(0))
        order = np.argsort(pool.reshape(len(pool), -1)[:, 0])
        atoms = pool[order[_DRAWS_PER_MEAN_ATOM // 2 :: _DRAWS_PER_MEAN_ATOM]]
        weights = np.repeat([1, self.concentration / count], [n, count]) / (n + self.concentration)
        return Atoms(
            self._points(np.broadcast_to(atoms, (batch, 1, *atoms.shape))),
            np.broadcast_to(weights, (batch, 1, n + count)),
        )

    def _sticks(self, shape: tuple[int, int, int], rng: Rng) -> Array:
        """The α of (12). The last stick takes all that is left."""
        # Minus the log of 1 - v is exponential, for v ~ Beta(1, n0).
        breaks = rng.standard_exponential((*shape[:2], shape[2] - 1))
        left = np.exp(breaks.cumsum(axis=2) / -self.concentration)
        return -np.diff(left, prepend=1, append=0)

    def _points(self, from_base: Array) -> Array:
        shape = (*from_base.shape[:2], *self.samples.shape[1:])
        return np.concatenate([np.broadcast_to(self.samples[:, None], shape), from_base], axis=2)
