"""The Dirichlet law of cell probabilities."""

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.law import Law


def dirichlet_draws(concentration: Array, size: int, rng: Rng) -> Array:
    """(batch, size, cells) draws, for `concentration` of (batch, cells)."""
    shape = (len(concentration), size, concentration.shape[1])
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
