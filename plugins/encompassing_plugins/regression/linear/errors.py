"""Laws of the latent error."""

import math
from typing import Any, Protocol, runtime_checkable

import attrs
import numpy as np

from encompassing.arrays import Array, Rng


@runtime_checkable
class ErrorLaw(Protocol):
    """A law with a smooth density on the whole line. Frozen SciPy distributions have this form."""

    def logpdf(self, x: Array) -> Array: ...

    def logcdf(self, x: Array) -> Array: ...

    def logsf(self, x: Array) -> Array: ...

    def rvs(self, size: Any, random_state: Rng) -> Array: ...


# The usual laws are written out because importing scipy.stats takes longer than most tests.
@attrs.frozen
class _Normal:
    def logpdf(self, x: Array) -> Array:
        return -(x**2 + math.log(2 * math.pi)) / 2

    def logcdf(self, x: Array) -> Array:
        from scipy.special import log_ndtr

        return log_ndtr(x)

    def logsf(self, x: Array) -> Array:
        return self.logcdf(-x)

    def rvs(self, size: Any, random_state: Rng) -> Array:
        return random_state.standard_normal(size)


@attrs.frozen
class _Logistic:
    def logpdf(self, x: Array) -> Array:
        return self.logcdf(x) + self.logsf(x)

    def logcdf(self, x: Array) -> Array:
        return -np.logaddexp(0, -x)

    def logsf(self, x: Array) -> Array:
        return self.logcdf(-x)

    def rvs(self, size: Any, random_state: Rng) -> Array:
        return random_state.logistic(size=size)


@attrs.frozen
class _ExtremeValue:
    """The law of the smallest extreme: that of the logarithm of a Weibull lifetime."""

    def logpdf(self, x: Array) -> Array:
        return x - np.exp(x)

    def logcdf(self, x: Array) -> Array:
        return np.log(-np.expm1(-np.exp(x)))

    def logsf(self, x: Array) -> Array:
        return -np.exp(x)

    def rvs(self, size: Any, random_state: Rng) -> Array:
        return -random_state.gumbel(size=size)


ERRORS: dict[str, ErrorLaw] = {
    "normal": _Normal(),
    "logistic": _Logistic(),
    "extreme-value": _ExtremeValue(),
}
