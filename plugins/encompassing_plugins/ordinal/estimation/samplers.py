"""Samplers of the null's posterior, given tables of counts."""

from abc import ABC, abstractmethod

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.execution.compiled import kernel
from encompassing.experiments.experiment import Posterior
from encompassing.experiments.health import SamplerHealth
from encompassing.validation import whole
from encompassing_plugins.dirichlet.finite import dirichlet_draws
from encompassing_plugins.ordinal.estimation.table_density import TableDensity, find_mode
from encompassing_plugins.ordinal.estimation.table_fit import margins

_MODE_TOLERANCE = 0.2


class TableSampler(ABC):
    """Draws θ and the two margins, with one chain a table."""

    @abstractmethod
    def __call__(self, density: TableDensity, draws: int, rng: Rng) -> Posterior: ...


@attrs.frozen
class IndependenceMetropolis(TableSampler):
    """Metropolis-Hastings with a Student t proposal at the mode.

    The proposal is made on the cube roots of the margins' masses, where even a category of one
    or two answers has a nearly normal posterior.
    """

    burn_in: int = attrs.field(default=15, validator=whole)

    def __call__(self, density: TableDensity, draws: int, rng: Rng) -> Posterior:
        mode, curvature = find_mode(density, _MODE_TOLERANCE)
        (tables, k), q, steps = mode.shape, density.q, draws + self.burn_in
        factor = np.linalg.cholesky(np.linalg.inv(curvature)).transpose(0, 2, 1)
        roots = np.exp(mode[:, q:] / 3)
        variance = np.einsum("bij,bij->bj", factor, factor)[:, q:]
        centre = np.concatenate([mode[:, :q], roots * (1 - variance.clip(max=4) / 9)], axis=1)
        factor[:, :, q:] *= roots[:, None] / 3

        # θ's posterior can have long tails. The margins' given θ is nearly normal in any dimension.
        own, log_own = _student((tables, steps, q), 4, rng)
        given, log_given = _student((tables, steps, k - q), 4 * k, rng)
        log_proposal = log_own + log_given
        noise = np.concatenate([own, given], axis=2)
        free, roots = noise @ factor[:, :, :q], noise @ factor[:, :, q:]
        free += centre[:, None, :q]
        roots += centre[:, None, q:]
        # A proposal outside the space is refused. Mirrored, it can be evaluated with the rest.
        outside = np.flatnonzero(roots <= 0) // (k - q)
        roots = np.abs(roots, out=roots)
        log_roots, masses = np.log(roots), roots * roots * roots
        parameters = density.parameters(free, masses)
        log_target = density.log_likelihood(density.log_cells(*parameters))
        log_target += density.log_prior(free, 3 * log_roots, masses)
        log_weights = log_target - np.einsum("bmk->bm", log_roots) - log_proposal
        log_weights.flat[outside] = -np.inf

        states = _walk(log_weights, rng.standard_exponential((tables, steps)))
        acceptance = (states[:, 1:] != states[:, :-1]).mean(axis=1)
        proposals = np.concatenate(parameters, axis=2).reshape(-1, k)
        params = proposals.take(states[:, self.burn_in :], axis=0)
        return Posterior(params, SamplerHealth("independence Metropolis", acceptance))


def _student(shape: tuple[int, int, int], df: int, rng: Rng) -> tuple[Array, Array]:
    """Spherical t draws on the last axis, and their log densities. Each chain's first is 0."""
    noise = rng.standard_normal(shape)
    noise *= np.sqrt(df / rng.chisquare(df, (*shape[:2], 1)))
    noise[:, 0] = 0
    return noise, -(df + shape[2]) / 2 * np.log1p(np.einsum("bmk,bmk->bm", noise, noise) / df)


@kernel
def _walk(log_weights: Array, allowances: Array) -> Array:
    """Which proposal each chain holds at each step, as an index into all of them."""
    tables, steps = log_weights.shape
    states = np.empty((tables, steps), np.int64)
    for table in range(tables):
        held = 0
        for step in range(steps):
            if log_weights[table, held] - log_weights[table, step] < allowances[table, step]:
                held = step
            states[table, step] = table * steps + held
    return states


@attrs.frozen
class AcceleratedGibbs(TableSampler):
    """The sampler (72)-(74) of paper 2, with a Metropolis step for each conditional law.

    Each margin is proposed from its posterior given its own totals. That ignores how a high |ρ|
    ties the two margins together, and there the chain moves slowly.
    """

    burn_in: int = attrs.field(default=100, validator=whole)

    def __call__(self, density: TableDensity, draws: int, rng: Rng) -> Posterior:
        mode, curvature = find_mode(density, _MODE_TOLERANCE)
        q, steps, copula = density.q, draws + self.burn_in, density.copula
        totals = margins(density.counts)
        assert density.prior is not None
        priors = np.split(density.prior, [totals[0].shape[1]])
        proposals = [
            dirichlet_draws(a + n, steps, rng) for a, n in zip(priors, totals, strict=True)
        ]
        scale = 2.4 / np.sqrt(q * np.einsum("bkk->bk", curvature)[:, None, :q])
        jumps = scale * rng.standard_normal((len(mode), steps, q))

        def log_ratio(rows: Array, columns: Array, free: Array) -> Array:
            """The target over the law that the margins are proposed from."""
            value = density.log_likelihood(density.log_cells(copula.from_free(free), rows, columns))
            for margin, total in zip((rows, columns), totals, strict=True):
                value[:, 0] -= np.einsum("bk,bk->b", total, np.log(margin.clip(min=1e-300)))
            return value[:, 0] + copula.log_prior(free)

        state = [*density.parameters(mode[:, :q], np.exp(mode[:, q:]))[1:], mode[:, :q]]
        current, accepted = log_ratio(*state), np.zeros((3, len(mode)))
        chain = []
        for step in range(steps):
            for part in range(3):
                trial = state.copy()
                trial[part] = proposals[part][:, step] if part < 2 else state[2] + jumps[:, step]
                value = log_ratio(*trial)
                accept = current - value < rng.standard_exponential(len(mode))
                state[part] = np.where(accept[:, None], trial[part], state[part])
                current = np.where(accept, value, current)
                accepted[part] += accept
            chain.append(np.concatenate([copula.from_free(state[2]), *state[:2]], axis=1))
        health = SamplerHealth("accelerated Gibbs", accepted.min(axis=0) / steps)
        return Posterior(np.stack(chain[self.burn_in :], axis=1), health)
