"""One component of each of the four kinds that plugins most often add."""

import attrs
import numpy as np

import encompassing as enc
from encompassing.validation import positive


@attrs.frozen
class DetectionLimit(enc.ObservabilityMap):
    """A concentration below the limit is reported as the limit."""

    limit: float = attrs.field(validator=positive)

    def observe(self, latent):
        return np.maximum(latent, self.limit)


@attrs.frozen
class LogNormal(enc.NullModel):
    """log ξ ~ N(μ, σ²), with a prior wide enough for any unit of concentration."""

    parameter_names = ("μ", "σ")

    def prior(self, size, rng):
        return np.column_stack([rng.normal(0, 10, size), rng.lognormal(0, 1, size)])

    def sample(self, theta, n, rng):
        return rng.lognormal(theta[:, :1], theta[:, 1:], (len(theta), n))


@attrs.frozen
class Hellinger(enc.Functional):
    """The squared Hellinger distance from the cell probabilities to the fitted null's."""

    measures_misfit = True

    def __call__(self, psi, experiment):
        fitted = experiment.law(experiment.fit(psi).params).reshape(psi.shape)
        return 1 - np.sqrt(psi * fitted).reshape(*psi.shape[:2], -1).sum(axis=2)


@attrs.frozen
class MedianShift(enc.Divergence):
    """How far the alternative's posterior median lies above the null's."""

    def __call__(self, m0, m1):
        return np.median(m1, axis=1) - np.median(m0, axis=1)
