"""Samplers of the null's posterior, given tables of counts."""

from abc import ABC, abstractmethod

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.experiments.experiment import Posterior
from encompassing.experiments.health import SamplerHealth
from encompassing.numerics.metropolis import accept, propose
from encompassing.validation import whole
from encompassing_plugins.dirichlet.finite import dirichlet_draws
from encompassing_plugins.ordinal.estimation.table_density import TableDensity, find_mode
from encompassing_plugins.ordinal.families.copula import margins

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
        k, q, covariance = mode.shape[1], density.q, np.linalg.inv(curvature)
        roots = np.exp(mode[:, q:] / 3)
        variance = np.einsum("bjj->bj", covariance)[:, q:]
        centre = np.concatenate([mode[:, :q], roots * (1 - variance.clip(max=4) / 9)], axis=1)
        slopes = np.concatenate([np.ones((len(mode), q)), roots / 3], axis=1)
        covariance *= slopes[:, None] * slopes[..., None]

        # θ's posterior can have long tails. The margins' given θ is nearly normal in any dimension.
        blocks = [(q, 4), (k - q, 4 * k)]
        points, log_proposal = propose(centre, covariance, draws + self.burn_in, blocks, rng)
        free, roots = points[..., :q].copy(), points[..., q:].copy()
        # A proposal outside the space is refused. Mirrored, it can be evaluated with the rest.
        outside = np.flatnonzero(roots <= 0) // (k - q)
        roots = np.abs(roots, out=roots)
        log_roots, masses = np.log(roots), roots * roots * roots
        parameters = density.parameters(free, masses)
        log_target = density.log_likelihood(density.log_cells(*parameters))
        log_target += density.log_prior(free, 3 * log_roots, masses)
        log_weights = log_target - np.einsum("bmk->bm", log_roots) - log_proposal
        log_weights.flat[outside] = -np.inf
        return accept(np.concatenate(parameters, axis=2), log_weights, self.burn_in, rng)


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

        def log_likelihood(rows: Array, columns: Array, theta: Array) -> Array:
            return density.log_likelihood(density.log_cells(theta, rows, columns))[:, 0]

        def less_proposal(side: int, margin: Array) -> Array:
            return -np.einsum("bk,b...k->b...", totals[side], np.log(margin.clip(min=1e-300)))

        free = mode[:, :q].copy()
        theta, *sides = density.parameters(free, np.exp(mode[:, q:]))
        state, chain, accepted = [*sides, theta], [], np.zeros((3, len(mode)))
        # Each part's own term in the log of the target over the law of the margins' proposals.
        own = [*map(less_proposal, range(2), sides), copula.log_prior(free)]
        offered = list(map(less_proposal, range(2), proposals))
        current = log_likelihood(*state)
        for step in range(steps):
            for part in range(3):
                trial = state.copy()
                if part < 2:
                    trial[part], term = proposals[part][:, step], offered[part][:, step]
                else:
                    jumped = free + jumps[:, step]
                    trial[part], term = copula.from_free(jumped), copula.log_prior(jumped)
                value = log_likelihood(*trial)
                moves = current + own[part] - value - term < rng.standard_exponential(len(mode))
                state[part] = np.where(moves[:, None], trial[part], state[part])
                current, own[part] = np.where(moves, [value, term], [current, own[part]])
                accepted[part] += moves
            free[moves] = jumped[moves]
            chain.append(np.concatenate([state[2], *state[:2]], axis=1))
        health = SamplerHealth("accelerated Gibbs", accepted.min(axis=0) / steps)
        return Posterior(np.stack(chain[self.burn_in :], axis=1), health)
