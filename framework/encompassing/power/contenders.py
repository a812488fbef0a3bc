"""Anything that gives a p-value, behind one way of calling it."""

import inspect
import math
from collections.abc import Callable
from numbers import Real
from typing import Any, Self

import attrs

from encompassing.arrays import Rng
from encompassing.errors import ParameterError
from encompassing.runner import EncompassingTest


@attrs.frozen(eq=False)
class Contender:
    """One test of a power study."""

    name: str
    call: Callable[..., Any]
    options: dict[str, int]
    takes_rng: bool

    @classmethod
    def of(cls, name: str, test: Any, n_resamples: int | None) -> Self:
        """Offer the test `rng`, one worker and `n_resamples`, each only if it names them."""
        call = test.run if isinstance(test, EncompassingTest) else test
        try:
            named = set(inspect.signature(call).parameters)
        except ValueError:
            named = set()
        offered = {"n_jobs": 1, "n_resamples": n_resamples}
        options = {key: value for key, value in offered.items() if key in named and value}
        return cls(name, call, options, "rng" in named)

    def __call__(self, data: Any, stream: Callable[[], Rng]) -> tuple[float, str | None]:
        """The p-value, or NaN and the reason why the test refused the data."""
        seeded = {"rng": stream()} if self.takes_rng else {}
        try:
            result = self.call(data, **self.options, **seeded)
        except ParameterError:
            # A bad option is no property of the data, and would fail on every data set.
            raise
        except ValueError as refusal:
            return math.nan, str(refusal) or type(refusal).__name__
        pvalue = getattr(result, "pvalue", result)
        if getattr(pvalue, "size", None) == 1:
            pvalue = pvalue.item()
        is_number = isinstance(pvalue, Real) and not isinstance(pvalue, bool)
        if pvalue is None or (is_number and math.isnan(pvalue)):
            return math.nan, getattr(result, "reason", None) or "The test gave no p-value."
        # A sum of probabilities can pass 1 by rounding.
        if not is_number or not 0 <= pvalue <= 1 + 1e-9:
            raise ParameterError(
                f"The test {self.name!r} returned {pvalue!r:.200}. A test returns one p-value "
                "from 0 to 1, or a result with .pvalue."
            )
        return min(float(pvalue), 1.0), None
