"""Maps and nulls as a stranger would write them. The framework knows none of them."""

import attrs
import numpy as np

import encompassing as enc

#: Wide enough that no fixed bank of prior draws would hold one that fits 200 observations.
WIDE_NORMAL = enc.Normal(mu_mean=0, mu_sd=100, log_sigma_sd=2)


@attrs.frozen
class Rounded(enc.ObservabilityMap):
    step: float = 0.5

    def observe(self, latent):
        return self.step * np.round(latent / self.step)


@attrs.frozen
class Larger(enc.ObservabilityMap):
    def observe(self, latent):
        return latent.max(axis=1)


@attrs.frozen
class TopCoded(enc.ObservabilityMap):
    cap: float = 1.0

    def observe(self, latent):
        return np.minimum(latent, self.cap)


@attrs.frozen
class Whole(enc.ObservabilityMap):
    def observe(self, latent):
        return latent


@attrs.frozen
class Thresholds(enc.ObservabilityMap):
    cuts: tuple[float, ...] = (-1.5, -0.5, 0.0, 0.5, 1.5)

    def observe(self, latent):
        return np.searchsorted(self.cuts, latent)


@attrs.frozen
class Misclassified(enc.ObservabilityMap):
    """An unknown share of the answers is drawn at random."""

    def alpha_prior(self, size, rng):
        return rng.beta(2, 18, size)

    def observe(self, latent, alpha, rng):
        answers = np.searchsorted(np.linspace(-1.8, 1.8, 7), latent)
        return np.where(rng.random(len(latent)) < alpha, rng.integers(8, size=len(latent)), answers)


@attrs.frozen
class Gain(enc.ObservabilityMap):
    """An unknown gain, which the data cannot tell from the latent scale."""

    def alpha_prior(self, size, rng):
        return rng.lognormal(0, 1, size)

    def observe(self, latent, alpha):
        return np.round(2 * alpha * latent)


@attrs.frozen
class UnknownCap(enc.ObservabilityMap):
    def alpha_prior(self, size, rng):
        return rng.normal(1, 1, size)

    def observe(self, latent, alpha):
        return np.minimum(latent, alpha)


@attrs.frozen(eq=False)
class OwnLimits(enc.ObservabilityMap):
    """Each observation has a known detection limit."""

    limits: np.ndarray

    def observe(self, latent):
        return np.maximum(latent, self.limits)


@attrs.frozen
class Censored(enc.ObservabilityMap):
    def alpha_prior(self, size, rng):
        return rng.lognormal(0, 2, size)

    def observe(self, latent, alpha, rng):
        censoring = rng.exponential(alpha, len(latent))
        return np.column_stack([np.minimum(latent, censoring), latent <= censoring])


@attrs.frozen
class NormalPair(enc.NullModel):
    """Two independent values from one normal law."""

    def prior(self, size, rng):
        return WIDE_NORMAL.prior(size, rng)

    def sample(self, theta, n, rng):
        return WIDE_NORMAL.sample(theta, 2 * n, rng).reshape(-1, 2, n).transpose(0, 2, 1)


def composed(observability, null=WIDE_NORMAL, **parts):
    """The usual test of a new map. `parts` replace any of its components."""
    usual = {
        "alternative": enc.DirichletProcess(),
        "bptv": enc.ManifestExpectation(),
        "functional": enc.Lambda0(),
        "divergence": enc.Shift(),
        "evaluation": enc.LargeSample(),
    }
    return enc.EncompassingTest(null=null, observability=observability, **usual | parts)
