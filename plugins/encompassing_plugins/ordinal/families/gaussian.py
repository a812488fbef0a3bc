"""The Gaussian copula: the model behind a polychoric correlation."""

from functools import lru_cache, partial

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.experiments.experiment import Loss
from encompassing.validation import positive
from encompassing_plugins.ordinal.families import gaussian_grid as grid
from encompassing_plugins.ordinal.families.copula import Copula
from encompassing_plugins.ordinal.families.gaussian_fit import closest, least_divergence
from encompassing_plugins.ordinal.families.gaussian_norms import least_norm
from encompassing_plugins.ordinal.families.priors import ScaledBeta

#: The search for ρ ends about this far from ±1.
_NEAREST = 1e-10
#: A sampler asks for the prior at every step.
_prior = lru_cache(ScaledBeta)


@attrs.frozen
class GaussianCopula(Copula):
    """Latent normality, with the prior (41) of paper 2: (ρ + 1) / 2 ~ Beta(a, b)."""

    a: float = attrs.field(default=1.0, validator=positive)
    b: float = attrs.field(default=1.0, validator=positive)

    @property
    def priors(self) -> tuple[ScaledBeta, ...]:
        return (_prior(-1.0, 1.0, self.a, self.b),)

    @property
    def label(self) -> str:
        return "a bivariate normal (Gaussian copula)"

    def sample(self, theta: Array, n: int, rng: Rng) -> Array:
        from scipy.special import ndtr

        latent = rng.standard_normal((len(theta), n, 2))
        latent[..., 1] = theta * latent[..., 0] + np.sqrt(1 - theta**2) * latent[..., 1]
        return ndtr(latent)

    def cdf(self, points: Array, theta: Array) -> Array:
        u, v = (np.column_stack([side, 1 - side]) for side in points.reshape(-1, 2).T)
        quadrants = grid.cells(theta[:, 0].repeat(points.shape[1]), u, v)
        return quadrants[:, 0, 0].reshape(points.shape[:2])

    def correlations(self, theta: Array) -> tuple[Array, Array]:
        return theta[:, 0], 6 / np.pi * np.arcsin(theta[:, 0] / 2)

    def cells(self, theta: Array, rows: Array, columns: Array) -> Array:
        return grid.cells(theta[:, 0], rows, columns)

    def log_cells(self, theta: Array, rows: Array, columns: Array, occupied: Array) -> Array:
        return grid.cells(theta[:, 0], rows, columns, occupied)

    def slopes(self, theta: Array, rows: Array, columns: Array) -> Array:
        return grid.slopes(theta[:, 0], rows, columns)[:, None]

    def resolves(self, table: Array) -> bool:
        rho, least = self.closest(table[None], "kl", precise=True)
        return least.item() == 0 or 1 - abs(rho.item()) > _NEAREST

    def closest(self, tables: Array, loss: Loss, precise: bool = False) -> tuple[Array, Array]:
        if loss == "kl":
            search = partial(least_divergence, tolerance=1e-18 if precise else 1e-4)
        else:
            search = partial(least_norm, squared=loss == "l2")
        rho, least = closest(tables, search)
        return rho[:, None], least
