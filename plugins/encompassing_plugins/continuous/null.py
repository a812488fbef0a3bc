"""The normal null with an unknown mean and standard deviation."""

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.null import NullModel
from encompassing.components.stand_ins import stands_in_for
from encompassing.errors import CompositionError, ParameterError
from encompassing.validation import finite, is_finite, positive, satisfies

_not_negative = satisfies(lambda value: is_finite(value) and value >= 0, "a number from 0")


@attrs.frozen(kw_only=True)
class NormalLocationScale(NullModel):
    """ξ ~ N(μ, σ²), with θ = (μ, σ) and the conjugate prior.

    μ given σ is N(`mean`, σ² / `weight`), and σ² is `df` `sd`² over a χ² with `df` degrees of
    freedom. The default, with `weight` and `df` both 0, is the improper prior 1/σ².
    """

    mean: float = attrs.field(default=0.0, validator=finite)
    sd: float = attrs.field(default=1.0, validator=positive)
    weight: float = attrs.field(default=0.0, validator=_not_negative)
    df: float = attrs.field(default=0.0, validator=_not_negative)

    def __attrs_post_init__(self) -> None:
        centred = (self.weight, self.mean, self.sd) != (0, 0, 1)
        if (self.weight > 0) != self.proper or (centred and not self.proper):
            raise ParameterError(
                f"{self!r} is only part of a prior. Give a positive weight and a positive df, "
                "or no arguments for the prior 1/σ²."
            )

    @property
    def proper(self) -> bool:
        return self.df > 0

    def prior(self, size: int, rng: Rng) -> Array:
        if not self.proper:
            raise CompositionError(
                "NormalLocationScale() has the improper prior 1/σ², and this test needs draws "
                "from the prior. Give it a proper one: NormalLocationScale(weight=1, df=4), say."
            )
        return _conjugate_draws(self.mean, self.weight, self.df * self.sd**2, self.df, size, rng)

    @stands_in_for("prior", "sample")
    def posterior(self, mean: Array, variance: Array, n: int, draws: int, rng: Rng) -> Array:
        """Draw θ given the means and variances of samples of size n: (samples, draws, 2)."""
        weight = self.weight + n
        offset = mean[:, None] - self.mean
        squares = self.df * self.sd**2 + n * (variance[:, None] + self.weight / weight * offset**2)
        df = self.df + n if self.proper else n - 1
        centre = self.mean + n / weight * offset
        return _conjugate_draws(centre, weight, squares, df, (len(mean), draws), rng)

    def sample(self, theta: Array, n: int, rng: Rng) -> Array:
        latent = rng.standard_normal((len(theta), n))
        latent *= theta[:, 1:]
        latent += theta[:, :1]
        return latent

    def cdf(self, points: Array, theta: Array) -> Array:
        from scipy.special import ndtr

        return ndtr((points - theta[:, :1]) / theta[:, 1:])


def _conjugate_draws(
    centre: Array | float,
    weight: float,
    squares: Array | float,
    df: float,
    shape: int | tuple[int, int],
    rng: Rng,
) -> Array:
    # A χ² with very few degrees of freedom underflows to 0.
    sd = np.sqrt(squares / np.maximum(rng.chisquare(df, shape), 1e-100))
    return np.stack([centre + sd * rng.standard_normal(shape) / weight**0.5, sd], axis=-1)
