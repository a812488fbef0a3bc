"""The Gaussian copula: the model behind a polychoric correlation."""

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.experiments.experiment import Loss
from encompassing.validation import positive
from encompassing_plugins.ordinal.families import gaussian_kernels as kernels
from encompassing_plugins.ordinal.families.copula import Copula
from encompassing_plugins.ordinal.families.priors import ScaledBeta

_NO_CELLS = np.zeros((1, 1, 1), dtype=bool)
#: The search for ρ ends about this far from ±1.
_NEAREST = 1e-10


@attrs.frozen
class GaussianCopula(Copula):
    """Latent normality, with the prior (41) of paper 2: (ρ + 1) / 2 ~ Beta(a, b)."""

    a: float = attrs.field(default=1.0, validator=positive)
    b: float = attrs.field(default=1.0, validator=positive)

    @property
    def priors(self) -> tuple[ScaledBeta, ...]:
        return (ScaledBeta(-1.0, 1.0, self.a, self.b),)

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
        quadrants = _tabulate(kernels.CELLS, np.repeat(theta, points.shape[1], axis=0), u, v)
        return quadrants[:, 0, 0].reshape(points.shape[:2])

    def correlations(self, theta: Array) -> tuple[Array, Array]:
        return theta[:, 0], 6 / np.pi * np.arcsin(theta[:, 0] / 2)

    def cells(self, theta: Array, rows: Array, columns: Array) -> Array:
        return _tabulate(kernels.CELLS, theta, rows, columns)

    def log_cells(self, theta: Array, rows: Array, columns: Array, occupied: Array) -> Array:
        return _tabulate(kernels.LOG_CELLS, theta, rows, columns, occupied)

    def slopes(self, theta: Array, rows: Array, columns: Array) -> Array:
        return _tabulate(kernels.SLOPES, theta, rows, columns)[:, None]

    def resolves(self, table: Array) -> bool:
        rho, least = self.closest(table[None], "kl", precise=True)
        return least.item() == 0 or 1 - abs(rho.item()) > _NEAREST

    def closest(self, tables: Array, loss: Loss, precise: bool = False) -> tuple[Array, Array]:
        if loss == "kl":
            rho, least = kernels.least_divergence(_dense(tables), 1e-18 if precise else 1e-4)
        else:
            rho, least = kernels.least_norm(_dense(tables), loss == "l2")
        return rho[:, None], least


def _dense(values: Array, dtype: type = float) -> Array:
    """One memory layout, so that each kernel is compiled once."""
    return np.require(values, dtype, ["C", "W"])


def _tabulate(
    what: int, theta: Array, rows: Array, columns: Array, occupied: Array = _NO_CELLS
) -> Array:
    return kernels.tabulate(
        what, _dense(theta[:, 0]), _dense(rows), _dense(columns), _dense(occupied, bool)
    )
