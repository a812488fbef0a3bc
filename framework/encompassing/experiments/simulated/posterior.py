"""The null's posterior inside the emulated box."""

import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.experiments.simulated.surface import Surface

_NEWTON_STEPS = 8
_PROPOSAL_FREEDOM = 10
#: The precision of a normal law that stands in for the walls of the box.
_WALLS = 2.5
_BURN_IN = 10


def _log_density(surface: Surface, u: Array, counts: Array) -> Array:
    """Up to a constant, for `u` of (samples, draws, size) and `counts` of (samples, cells)."""
    samples, draws, size = u.shape
    logs = surface.log_cells(u.reshape(samples * draws, size)).reshape(samples, draws, -1)
    points = surface.box.points(u)
    return np.einsum("sdk,sk->sd", logs, counts) - np.einsum("sdj,sdj->sd", points, points) / 2


def peak(surface: Surface, counts: Array, walls: Array | float = 0.0) -> tuple[Array, Array]:
    """The mode for each row of `counts`, and the precision there, by Fisher scoring.

    `walls` adds that much precision about the middle of each axis.
    """
    box = surface.box

    def height(u: Array) -> Array:
        return _log_density(surface, u[:, None], counts)[:, 0] - (walls * u**2).sum(axis=1) / 2

    u = np.zeros((len(counts), len(box.centre)))
    reached, stride = height(u), np.ones(len(u))
    for _ in range(_NEWTON_STEPS):
        score, precision = surface.score_and_information(u, counts)
        score -= box.points(u) @ box.axes + walls * u
        precision += np.diag(box.widths**2 + walls)
        # A coordinate that presses on a wall stays there, and the others move without it.
        stuck = (np.abs(u) >= 1) & (score * u > 0)
        stiffened = precision + 1e12 * stuck[:, None] * np.eye(u.shape[1])
        step = np.linalg.solve(stiffened, score[..., None])[..., 0]
        tried = (u + stride[:, None] * step).clip(-1, 1)
        heights = height(tried)
        better = heights >= reached
        u[better], reached[better] = tried[better], heights[better]
        stride = np.where(better, np.minimum(2 * stride, 1), stride / 4)
    # Against a wall the density falls at the rate of its slope, not of its curvature.
    return u, precision + (stuck * score**2)[:, None] * np.eye(u.shape[1])


def posterior_draws(surface: Surface, counts: Array, draws: int, rng: Rng) -> tuple[Array, Array]:
    """Independence Metropolis chains, (samples, draws, size), and the share each accepted."""
    samples, size, steps = len(counts), len(surface.box.centre), draws + _BURN_IN
    _, at_centre = peak(surface, counts[:1])
    mode, precision = peak(surface, counts, _WALLS * (np.diag(at_centre[0]) < 4 * _WALLS))
    stretch = np.sqrt(_PROPOSAL_FREEDOM / rng.chisquare(_PROPOSAL_FREEDOM, (samples, steps, 1)))
    noise = stretch * rng.standard_normal((samples, steps, size))
    noise[:, 0] = 0
    proposals = mode[:, None] + noise @ np.linalg.inv(np.linalg.cholesky(precision))
    inside = (np.abs(proposals) <= 1).all(axis=2)
    weights = np.where(inside, _log_density(surface, proposals, counts), -np.inf)
    radii = np.einsum("sdj,sdj->sd", noise, noise)
    weights += (_PROPOSAL_FREEDOM + size) / 2 * np.log1p(radii / _PROPOSAL_FREEDOM)

    weights, luck = weights.T.copy(), rng.standard_exponential((steps, samples))
    moved, current = np.ones((steps, samples), dtype=bool), weights[0].copy()
    for step, offer in enumerate(weights[1:] + luck[1:], start=1):
        np.greater(offer, current, out=moved[step])
        np.copyto(current, weights[step], where=moved[step])
    held = np.maximum.accumulate(moved * np.arange(steps)[:, None])[_BURN_IN:].T
    return np.take_along_axis(proposals, held[..., None], axis=1), moved[1:].mean(axis=0)
