"""Normal latent variables with proper priors."""

import math
from typing import Any, ClassVar

import attrs
import numpy as np
from scipy.special import expit, ndtr

from encompassing.arrays import Array, Rng
from encompassing.components.stand_ins import stands_in_for
from encompassing.validation import Validator, as_tuple, finite, is_finite, positive, satisfies
from encompassing_plugins.binary.maps import BinaryChoice, Sign
from encompassing_plugins.binary.probit import ProbitNull


def _between(low: float, high: float) -> Validator:
    return satisfies(lambda x: is_finite(x) and low <= x <= high, f"between {low} and {high}")


def _is_pair(values: tuple[Any, ...]) -> bool:
    return len(values) == 2 and all(map(is_finite, values))


@attrs.frozen
class Normal(ProbitNull):
    """ξ ~ N(μ, σ²), with independent normal priors on μ and on log σ. θ is (μ, σ).

    By default σ = 1, so the prior of μ is a prior on μ/σ: N(1, 1), as in paper 1's Table 1.
    """

    seen_by: ClassVar[type | None] = Sign
    parameter_names: ClassVar[tuple[str, ...]] = ("μ", "σ")

    mu_mean: float = attrs.field(default=1.0, validator=finite)
    mu_sd: float = attrs.field(default=1.0, validator=positive)
    log_sigma_mean: float = attrs.field(default=0.0, validator=_between(-50, 50))
    log_sigma_sd: float = attrs.field(default=0.0, validator=_between(0, 2))

    @property
    def contrast_prior(self) -> tuple[float, float]:
        return self.mu_mean, self.mu_sd

    @property
    def nuisance_prior(self) -> tuple[float, float]:
        return self.log_sigma_mean, self.log_sigma_sd

    def scale(self, nuisance: Array) -> Array:
        return np.exp(nuisance)

    def assemble(self, contrast: Array, nuisance: Array, rng: Rng) -> Array:
        return np.stack([contrast, self.scale(nuisance)], axis=-1)

    def index(self, theta: Array) -> Array:
        return theta[..., 0] / theta[..., 1]

    @stands_in_for("index")
    def sample(self, theta: Array, n: int, rng: Rng) -> Array:
        return theta[:, :1] + theta[:, 1:] * rng.standard_normal((len(theta), n))

    def cdf(self, points: Array, theta: Array) -> Array:
        return ndtr((points - theta[:, :1]) / theta[:, 1:])


@attrs.frozen
class LatentUtilities(ProbitNull):
    """Two normal utilities with unit variances. θ is their means and correlation, (μ1, μ2, ρ).

    The priors are independent: each mean is normal about its entry of `mu_means`, and atanh ρ is
    normal about atanh `correlation`.
    """

    seen_by: ClassVar[type | None] = BinaryChoice

    mu_means: tuple[float, float] = attrs.field(
        default=(0.0, 0.0), converter=as_tuple, validator=satisfies(_is_pair, "two finite numbers")
    )
    mu_sd: float = attrs.field(default=1.0, validator=positive)
    correlation: float = attrs.field(default=0.0, validator=_between(-0.999, 0.999))
    atanh_correlation_sd: float = attrs.field(default=0.5, validator=_between(0, 1.5))

    @property
    def contrast_prior(self) -> tuple[float, float]:
        return self.mu_means[1] - self.mu_means[0], self.mu_sd * math.sqrt(2)

    @property
    def nuisance_prior(self) -> tuple[float, float]:
        return math.atanh(self.correlation), self.atanh_correlation_sd

    def scale(self, nuisance: Array) -> Array:
        # √(2 - 2ρ), the standard deviation of the utilities' difference.
        return 2 * np.sqrt(expit(-2 * nuisance))

    def assemble(self, contrast: Array, nuisance: Array, rng: Rng) -> Array:
        level = rng.normal(sum(self.mu_means) / 2, self.mu_sd / math.sqrt(2), contrast.shape)
        return np.stack([level - contrast / 2, level + contrast / 2, np.tanh(nuisance)], axis=-1)

    def index(self, theta: Array) -> Array:
        return (theta[..., 1] - theta[..., 0]) / np.sqrt(2 - 2 * theta[..., 2])

    @stands_in_for("index", "scale")
    def sample(self, theta: Array, n: int, rng: Rng) -> Array:
        first, noise = rng.standard_normal((2, len(theta), n))
        rho = theta[:, 2:]
        second = rho * first + np.sqrt(1 - rho**2) * noise
        return np.stack([first, second], axis=-1) + theta[:, None, :2]
