"""Lifetime distributions, their priors, and their posteriors given censored samples."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, TypeAlias

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.null import NullModel
from encompassing.components.stand_ins import follows_from
from encompassing.errors import CompositionError
from encompassing.validation import as_tuple, is_positive, satisfies

#: The shape and the rate of a gamma prior, or None for the improper prior 1/x.
GammaPrior: TypeAlias = tuple[float, float] | None
#: Draws θ a given number of times for each sample: (samples, draws, parameters).
Sampler: TypeAlias = Callable[[int, Rng], Array]

#: The Weibull shapes that are ever fitted or drawn.
SHAPES = (0.05, 1e6)
_NODES = 49
_MOST_ZOOMS = 12
#: The posterior of the shape is cut where its log density has fallen this far.
_NEGLIGIBLE = 16


def _as_pair(prior: Any) -> Any:
    return None if prior is None else as_tuple(prior)


_is_prior = attrs.validators.optional(
    satisfies(
        lambda prior: isinstance(prior, tuple) and len(prior) == 2 and all(map(is_positive, prior)),
        "the positive (shape, rate) of a gamma prior, or None",
    )
)


class LifetimeModel(NullModel):
    """A family whose cumulative hazard is (t / scale)^shape. The scale is θ's last entry.

    Censored samples are (batch, n, 2): each time, and 1 for an event or 0.
    """

    name: ClassVar[str]
    #: Whether the shape is unknown. Otherwise it is 1.
    free_shape: ClassVar[bool]

    @follows_from("prior", "sample")
    @abstractmethod
    def posterior(self, samples: Array) -> Sampler:
        """The posterior of θ given each censored sample."""

    def sample(self, theta: Array, n: int, rng: Rng) -> Array:
        return self.time_at(rng.standard_exponential((len(theta), n)), theta)

    def cdf(self, points: Array, theta: Array) -> Array:
        with np.errstate(over="ignore"):
            hazard = (np.maximum(points, 0) / theta[:, -1:]) ** self.shape(theta)[:, None]
        return -np.expm1(-hazard)

    def shape(self, theta: Array) -> Array:
        return theta[..., 0] if self.free_shape else np.ones(theta.shape[:-1])

    def time_at(self, hazard: Array, theta: Array) -> Array:
        """The times at which the cumulative hazard is `hazard`, for each row of `theta`."""
        return (hazard ** (1 / theta[..., :1]) if self.free_shape else hazard) * theta[..., -1:]

    def _prior_draws(self, prior: GammaPrior, size: int, rng: Rng) -> Array:
        if prior is None:
            raise CompositionError(
                f"{self!r} has an improper prior, and this test needs draws from the prior. "
                "Give each prior as the (shape, rate) of a gamma law: rate_prior=(2, 2), say."
            )
        return _gamma(prior[0], size, rng) / prior[1]


@attrs.frozen(kw_only=True)
class Exponential(LifetimeModel):
    """P(T > t) = exp(-rate t), with θ = (scale,) and scale = 1 / rate.

    `rate_prior` is the (shape, rate) of a gamma prior. The default is the improper 1 / rate.
    """

    name: ClassVar[str] = "an exponential"
    free_shape: ClassVar[bool] = False

    rate_prior: GammaPrior = attrs.field(default=None, converter=_as_pair, validator=_is_prior)

    def prior(self, size: int, rng: Rng) -> Array:
        return 1 / self._prior_draws(self.rate_prior, size, rng)[:, None]

    def posterior(self, samples: Array) -> Sampler:
        events, exposure = self.rate_prior or (0, 0)
        totals = np.einsum("bnk->kb", samples)[..., None]
        return partial(_exponential_draws, np.maximum(totals[1], 1) + events, totals[0] + exposure)


def _exponential_draws(events: Array, exposure: Array, draws: int, rng: Rng) -> Array:
    return (exposure / _gamma(events, (len(events), draws), rng))[..., None]


@attrs.frozen(kw_only=True)
class Weibull(LifetimeModel):
    """P(T > t) = exp(-rate t^shape), with θ = (shape, scale) and scale^-shape = rate.

    Each prior is the (shape, rate) of a gamma law. The default is the improper 1 / (shape rate).
    """

    name: ClassVar[str] = "a Weibull"
    free_shape: ClassVar[bool] = True

    shape_prior: GammaPrior = attrs.field(default=None, converter=_as_pair, validator=_is_prior)
    rate_prior: GammaPrior = attrs.field(default=None, converter=_as_pair, validator=_is_prior)

    def prior(self, size: int, rng: Rng) -> Array:
        shape = np.clip(self._prior_draws(self.shape_prior, size, rng), *SHAPES)
        return _weibull(shape, -np.log(self._prior_draws(self.rate_prior, size, rng)) / shape)

    def posterior(self, samples: Array) -> Sampler:
        """The rate integrates out, which leaves one dimension: tabulate it, zooming in."""
        from encompassing_plugins.lifetimes.fitting import TINY, log_power_sums

        logs = np.log(np.maximum(samples[..., 0], TINY))
        log_unit = logs.max(axis=1, keepdims=True)
        logs -= log_unit
        events = samples[..., 1].sum(axis=1, keepdims=True)
        event_logs = (logs * samples[..., 1]).sum(axis=1, keepdims=True)
        (a, b), (c, d) = self.shape_prior or (0, 0), self.rate_prior or (0, 0)
        rate_events = np.maximum(events, 1) + c
        low, high = np.full((2, len(samples)), np.log(SHAPES)[:, None])
        for _ in range(_MOST_ZOOMS):
            nodes = np.ascontiguousarray(np.linspace(low, high, _NODES, axis=1))
            shapes = np.exp(nodes)
            # The exposure is in units of the longest time, so that no power overflows.
            exposure = log_power_sums(logs, shapes)
            if d > 0:
                exposure = np.logaddexp(exposure, np.log(d) - shapes * log_unit)
            density = (events + a) * nodes + (event_logs - b - c * log_unit) * shapes
            density -= rate_events * exposure
            density -= density.max(axis=1, keepdims=True)
            matters = density > -_NEGLIGIBLE
            if matters.sum(axis=1).min() > _NODES // 2:
                break
            width = nodes[:, 1] - nodes[:, 0]
            low = np.maximum(np.where(matters, nodes, np.inf).min(axis=1) - width, low)
            high = np.minimum(np.where(matters, nodes, -np.inf).max(axis=1) + width, high)
        return _WeibullTable(nodes, np.exp(density), exposure, rate_events, log_unit).draw


@attrs.frozen(eq=False)
class _WeibullTable:
    """For each sample, the posterior density and the log exposure at values of log shape."""

    nodes: Array
    density: Array
    log_exposure: Array
    events: Array
    log_unit: Array

    def draw(self, draws: int, rng: Rng) -> Array:
        cumulative = np.cumsum(self.density[:, 1:] + self.density[:, :-1], axis=1)
        shares = np.pad(cumulative / cumulative[:, -1:], ((0, 0), (1, 0)))
        uniform = rng.random((len(shares), draws))
        log_shape = np.array(list(map(np.interp, uniform, shares, self.nodes)))
        log_exposure = np.array(list(map(np.interp, log_shape, self.nodes, self.log_exposure)))
        log_rate = np.log(_gamma(self.events, uniform.shape, rng)) - log_exposure
        shape = np.exp(log_shape)
        return _weibull(shape, self.log_unit - log_rate / shape)


def _weibull(shape: Array, log_scale: Array) -> Array:
    # A tiny shape can take the scale, and the lifetimes drawn with it, past what a double holds.
    return np.stack([shape, np.exp(np.clip(log_scale, -500, 500))], axis=-1)


def _gamma(shape: Array | float, size: int | tuple[int, ...], rng: Rng) -> Array:
    """Draws of small shape underflow to 0, which has no logarithm or reciprocal."""
    return np.maximum(rng.standard_gamma(shape, size), 1e-100)
