"""The prior of one bounded parameter."""

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.stand_ins import Overridable, stands_in_for
from encompassing.errors import ParameterError
from encompassing.validation import finite, positive

#: The free scale stops here, where a double can still tell a value from its bound.
FREE_LIMIT = 24.0


@attrs.frozen
class ScaledBeta(Overridable):
    """A Beta(a, b) law stretched over (low, high). It is uniform by default.

    Samplers and searches work on its *free* scale, the logit of the position in the interval.
    """

    low: float = attrs.field(validator=finite)
    high: float = attrs.field(validator=finite)
    a: float = attrs.field(default=1.0, validator=positive)
    b: float = attrs.field(default=1.0, validator=positive)

    def __attrs_post_init__(self) -> None:
        if self.low >= self.high:
            raise ParameterError(f"ScaledBeta needs low below high, got {self!r}. Swap them.")

    @stands_in_for("log_density")
    def draw(self, size: int, rng: Rng) -> Array:
        return self.low + (self.high - self.low) * rng.beta(self.a, self.b, size)

    @stands_in_for("from_free")
    def to_free(self, value: Array) -> Array:
        with np.errstate(divide="ignore"):
            free = np.log(value - self.low) - np.log(self.high - value)
        return _bounded(free)

    @stands_in_for("to_free")
    def from_free(self, free: Array) -> Array:
        odds_against = np.exp(-_bounded(free))
        return self.low + (self.high - self.low) / (1 + odds_against)

    @stands_in_for("draw", "to_free", "from_free")
    def log_density(self, free: Array) -> Array:
        """On the free scale, up to a constant."""
        return self.a * free - (self.a + self.b) * np.logaddexp(0, free)


def _bounded(free: Array) -> Array:
    return np.minimum(np.maximum(free, -FREE_LIMIT), FREE_LIMIT)
