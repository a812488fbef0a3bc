"""The Clayton, Gumbel and Frank copulas.

Their usual parameters are unbounded, so θ here is Kendall's τ, with a uniform prior.
"""

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.stand_ins import stands_in_for
from encompassing.validation import one_of
from encompassing_plugins.ordinal.families.priors import ScaledBeta
from encompassing_plugins.ordinal.families.quadrants import QUADRANTS, Cuts, QuadrantCopula

#: The formulas are 0 / 0 at independence and at perfect dependence, so τ stops this short.
_MARGIN = 1e-14
_ROTATIONS = (0, 90, 180, 270)


def _strength(theta: Array) -> Array:
    return np.abs(theta[:, 0]).clip(_MARGIN, 1 - _MARGIN)


@attrs.frozen
class _Rotated(QuadrantCopula):
    rotation: int = attrs.field(default=0, validator=one_of(*_ROTATIONS))

    @property
    def priors(self) -> tuple[ScaledBeta, ...]:
        return (ScaledBeta(0.0, 1.0),)

    def reverses(self, theta: Array) -> tuple[Array, Array]:
        first, second = self.rotation in (90, 180), self.rotation in (180, 270)
        return np.full(len(theta), first), np.full(len(theta), second)

    @classmethod
    def variants(cls) -> tuple["_Rotated", ...]:
        return tuple(map(cls, _ROTATIONS))

    @property
    def title(self) -> str:
        return super().title + (f" {self.rotation}°" if self.rotation else "")

    def _named(self, family: str) -> str:
        return f"a {family} copula" + (f" rotated by {self.rotation}°" if self.rotation else "")


@attrs.frozen
class ClaytonCopula(_Rotated):
    """Dependence that is strongest where both answers are low.

    A `rotation` of 90 reverses the first variable, 270 the second, and 180 both.
    """

    @property
    @stands_in_for(*QUADRANTS)
    def label(self) -> str:
        return self._named("Clayton")

    def named_parameters(self, theta: Array) -> dict[str, Array]:
        return {"theta": 2 * _strength(theta) / (1 - _strength(theta))}

    def shortfall(self, theta: Array, u: Cuts, v: Cuts) -> Array:
        power, x, y = self.named_parameters(theta)["theta"], u.log, v.log
        odds = np.exp(-power * np.abs(x - y)) * -np.maximum(*map(np.expm1, (power * x, power * y)))
        return -np.minimum(u.below, v.below) * np.expm1(-np.log1p(odds) / power)

    def sample_rising(self, theta: Array, n: int, rng: Rng) -> Array:
        """Invert the law of the second variable given the first."""
        power = self.named_parameters(theta)["theta"][:, None]
        x, level = rng.standard_exponential((2, len(theta), n))
        y = np.logaddexp(0, power * x + np.log(np.expm1(level * power / (1 + power)))) / power
        return np.exp(-np.stack([x, y], axis=-1))


@attrs.frozen
class GumbelCopula(_Rotated):
    """Dependence that is strongest where both answers are high.

    A `rotation` of 90 reverses the first variable, 270 the second, and 180 both.
    """

    @property
    @stands_in_for(*QUADRANTS)
    def label(self) -> str:
        return self._named("Gumbel")

    def named_parameters(self, theta: Array) -> dict[str, Array]:
        return {"theta": 1 / (1 - _strength(theta))}

    def shortfall(self, theta: Array, u: Cuts, v: Cuts) -> Array:
        power, x, y = self.named_parameters(theta)["theta"], -u.log, -v.log
        odds = np.exp(-power * np.abs(np.log(x) - np.log(y)))
        excess = np.maximum(x, y) * np.expm1(np.log1p(odds) / power)
        return -np.minimum(u.below, v.below) * np.expm1(-excess)

    def sample_rising(self, theta: Array, n: int, rng: Rng) -> Array:
        """Split a radius, which is a mixture of Gamma(1) and Gamma(2), at a uniform point."""
        inverse, shape = 1 - _strength(theta)[:, None], (len(theta), n)
        radius, split = rng.standard_gamma(1 + (rng.random(shape) < inverse)), rng.random(shape)
        return np.exp(-np.stack([radius * part**inverse for part in (split, 1 - split)], axis=-1))


@attrs.frozen
class FrankCopula(QuadrantCopula):
    """Dependence of either sign that is weaker in both tails than the Gaussian's.

    Kendall's τ has no closed form here. θ is within 0.01 of it, and the usual parameter is
    θ (9 - θ²) / (1 - θ²).
    """

    @property
    def priors(self) -> tuple[ScaledBeta, ...]:
        return (ScaledBeta(-1.0, 1.0),)

    @property
    @stands_in_for(*QUADRANTS)
    def label(self) -> str:
        return "a Frank copula"

    def named_parameters(self, theta: Array) -> dict[str, Array]:
        return {"theta": np.copysign(self._rate(theta), theta[:, 0])}

    def _rate(self, theta: Array) -> Array:
        tau = _strength(theta)
        return tau * (9 - tau**2) / (1 - tau**2)

    def shortfall(self, theta: Array, u: Cuts, v: Cuts) -> Array:
        rate = self._rate(theta)
        low = np.maximum(np.expm1(-rate * u.below), np.expm1(-rate * v.below))
        high = np.maximum(np.expm1(-rate * u.above), np.expm1(-rate * v.above))
        odds = np.exp(-rate * np.abs(u.below - v.below)) * low * high / -np.expm1(-rate)
        return np.log1p(odds) / rate

    def sample_rising(self, theta: Array, n: int, rng: Rng) -> Array:
        """Invert the law of the second variable given the first."""
        rate = self._rate(theta)[:, None].clip(min=1e-7)
        u, log_odds = rng.random((len(theta), n)), rng.logistic(size=(len(theta), n))
        v = np.logaddexp(log_odds, -rate * u) - np.logaddexp(log_odds - rate, -rate * u)
        return np.stack([u, (v / rate).clip(0, 1)], axis=-1)
