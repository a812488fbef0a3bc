"""A Gaussian copula for most respondents, and independent answers from the rest."""

from typing import ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing_plugins.ordinal.families.copula import Copula
from encompassing_plugins.ordinal.families.gaussian import GaussianCopula
from encompassing_plugins.ordinal.families.priors import ScaledBeta

_ATTENTIVE = GaussianCopula()


@attrs.frozen
class CarelessCopula(Copula):
    """Latent normality, but for a share of respondents whose two answers are independent.

    θ is the ρ of the others, and that share, which is at most a half. Both groups have the same
    margins. The priors are uniform.
    """

    contains: ClassVar = (GaussianCopula,)

    @property
    def priors(self) -> tuple[ScaledBeta, ...]:
        return ScaledBeta(-1.0, 1.0), ScaledBeta(0.0, 0.5)

    @property
    def label(self) -> str:
        return "a bivariate normal with a share of careless respondents"

    def remark(self, theta: Array) -> str:
        return f"among attentive respondents; {theta[1]:.1%} careless"

    def reported_correlations(self, theta: Array) -> tuple[Array, Array]:
        return _ATTENTIVE.correlations(theta[:, :1])

    def named_parameters(self, theta: Array) -> dict[str, Array]:
        return {"theta": theta[:, 0], "share": theta[:, 1]}

    def sample(self, theta: Array, n: int, rng: Rng) -> Array:
        careless = rng.random((len(theta), n, 1)) < theta[:, 1, None, None]
        attentive = _ATTENTIVE.sample(theta[:, :1], n, rng)
        return np.where(careless, rng.random(attentive.shape), attentive)

    def cdf(self, points: Array, theta: Array) -> Array:
        share = theta[:, 1:]
        return (1 - share) * _ATTENTIVE.cdf(points, theta[:, :1]) + share * points.prod(axis=2)

    def cells(self, theta: Array, rows: Array, columns: Array) -> Array:
        share = theta[:, 1:]
        cells = (1 - share[:, None]) * _ATTENTIVE.cells(theta[:, :1], rows, columns)
        return cells + np.einsum("ni,nj->nij", share * rows, columns)

    def correlations(self, theta: Array) -> tuple[Array, Array]:
        rho, kept = theta[:, 0], 1 - theta[:, 1]
        return kept * rho, kept * 6 / np.pi * np.arcsin(rho / 2)
