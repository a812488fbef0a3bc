"""The law of the censoring times, with no model for it."""

from typing import Self

import attrs
import numpy as np

from encompassing.arrays import Array, Rng


@attrs.frozen(eq=False)
class CensoringLaw:
    """The Bayesian bootstrap of the reverse Kaplan-Meier estimate."""

    #: The censored times in order, and last infinity, for those who are never censored.
    times: Array
    #: How many subjects outlast each censored one. At a tie, events come first.
    outlasting: Array

    @classmethod
    def of(cls, sample: Array) -> Self:
        time, event = sample.T
        times = np.sort(time[event == 0])
        events_later = event.sum() - np.searchsorted(np.sort(time[event == 1]), times, "right")
        return cls(np.append(times, np.inf), events_later + np.arange(len(times))[::-1])

    def survival(self, size: int, rng: Rng) -> Array:
        """Draw P(C > t) at `times`: (size, times). Each hazard is Beta(1, outlasting)."""
        with np.errstate(divide="ignore"):
            rates = -1 / np.append(self.outlasting, 0.0)
        return np.exp(np.cumsum(rng.standard_exponential((size, len(rates))) * rates, axis=1))

    def censor(self, lifetimes: Array, rng: Rng) -> Array:
        """Censor each row by its own draw of the law: (rows, n, 2), with the events first."""
        from encompassing_plugins.lifetimes.sampling import censor

        samples = np.empty((*lifetimes.shape, 2))
        survival = self.survival(len(lifetimes), rng)
        censor(lifetimes, self.times, survival, rng.random(lifetimes.shape), samples)
        return samples

    def draw(self, shape: tuple[int, ...], rng: Rng, least: Array | float = -np.inf) -> Array:
        """Independent times from the estimate itself, each given that it reaches `least`."""
        estimate = np.cumprod(np.append(1, self.outlasting / (self.outlasting + 1)))
        uniform = rng.random(shape) * estimate[np.searchsorted(self.times, least)]
        return self.times[np.searchsorted(-estimate[1:], -uniform)]
