"""A null and an alternative with finitely many parameters, on the latent points 0, 1, 2, ..."""

import attrs
import numpy as np

import encompassing as enc
from encompassing.laws.discrete import DiscreteLaw, choices


@attrs.frozen(eq=False)
class FiniteNull(enc.NullModel):
    """θ is the number of a row of `likelihood`."""

    likelihood: np.ndarray
    weights: np.ndarray

    def prior(self, size, rng):
        return rng.choice(self.prior_masses()[0], size, p=self.weights)

    def sample(self, theta, n, rng):
        return choices(self.likelihood, theta.astype(int).repeat(n, axis=1), rng)

    def prior_masses(self):
        return np.arange(len(self.weights))[:, None], self.weights

    def latent_masses(self, theta):
        return np.arange(self.likelihood.shape[1]), self.likelihood[theta[:, 0].astype(int)]


def certain(row):
    """The null with one θ, under which M0 is the pseudo-true value itself."""
    return FiniteNull(np.array([row]), np.ones(1))


@attrs.frozen(eq=False)
class FiniteAlternative(enc.AlternativeModel):
    """ψ is a row of `likelihood`. A posterior's weights are over ψ, and its values are ψ_X."""

    likelihood: np.ndarray
    weights: np.ndarray

    def posterior(self, samples, experiment):
        cells = self._cells(experiment)
        return self._updated((cells ** samples[:, None]).prod(axis=2), cells)

    def latent_posterior(self, latent, params, experiment):
        return self._updated(self.likelihood.T[latent].prod(axis=1), self._cells(experiment))

    def _cells(self, experiment):
        seen = experiment.observability.observe(np.arange(self.likelihood.shape[1]))
        return self.likelihood @ np.eye(2)[seen]

    def _updated(self, likelihoods, cells):
        joint = likelihoods * self.weights
        return DiscreteLaw(cells, joint / joint.sum(axis=1, keepdims=True))
