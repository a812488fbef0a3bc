"""The Dirichlet law of cell probabilities."""

from __future__ import annotations

from typing import TYPE_CHECKING

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.laws.discrete import require_binary
from encompassing.laws.law import Law

if TYPE_CHECKING:
    from encompassing_plugins.dirichlet.beta import BetaMixture, Betas

#: Fewer numbers than this do not repay loading the compiled kernel.
_WORTH_COMPILING = 50_000


def dirichlet_draws(concentration: Array, size: int, rng: Rng) -> Array:
    """(batch, size, cells) draws, for `concentration` of (batch, cells)."""
    shape = (len(concentration), size, concentration.shape[1])
    if concentration.max(axis=1).min() < 0.5:
        # A whole row could underflow, so take Gamma(a) = Gamma(a + 1) U^(1/a) in logarithms.
        logs = np.log(rng.standard_gamma(concentration[:, None] + 1, shape))
        logs -= rng.standard_exponential(shape) / np.maximum(concentration[:, None], 1e-300)
        gammas = np.exp(logs - logs.max(axis=2, keepdims=True))
    elif concentration.size * size >= _WORTH_COMPILING:
        from encompassing_plugins.dirichlet.kernels import compiled_draws

        return compiled_draws(concentration, size, rng)
    else:
        gammas = rng.standard_gamma(concentration[:, None], shape)
    gammas /= np.einsum("bmk->bm", gammas)[..., None]
    return gammas


@attrs.frozen(eq=False)
class DirichletLaw(Law):
    """Dirichlet laws whose parameters are (batch, *cells)."""

    concentration: Array

    def draw(self, size: int, rng: Rng) -> Array:
        batch, *cells = self.concentration.shape
        draws = dirichlet_draws(self.concentration.reshape(batch, -1), size, rng)
        return draws.reshape(batch, size, *cells)

    def mean(self) -> Array:
        cells = tuple(range(1, self.concentration.ndim))
        return (self.concentration / self.concentration.sum(cells, keepdims=True))[:, None]

    def mixed(self, log_weights: Array) -> BetaMixture:
        return self.univariate().mixed(log_weights)

    def univariate(self) -> Betas:
        from encompassing_plugins.dirichlet.beta import Betas

        require_binary(self.concentration.shape[1:])
        return Betas(self.concentration[:, 1], self.concentration[:, 0])
