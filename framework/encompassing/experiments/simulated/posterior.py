"""The null's posterior inside the emulated box."""

import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.experiments.experiment import Posterior
from encompassing.experiments.simulated.surface import Surface
from encompassing.numerics.metropolis import independence_chains
from encompassing.numerics.newton import maximise

_MOST_STEPS = 12
_TOLERANCE = 1e-4
#: The precision of a normal law that stands in for the walls of the box.
_WALLS = 2.5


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

    def expand(u: Array, which: Array) -> tuple[Array, Array, Array]:
        height = _log_density(surface, u[:, None], counts[which])[:, 0]
        score, precision = surface.score_and_information(u, counts[which])
        score -= box.points(u) @ box.axes + walls * u
        precision += np.diag(box.widths**2 + walls)
        # Against a wall the density falls at the rate of its slope, not of its curvature.
        stuck = (np.abs(u) >= 1) & (score * u > 0)
        precision += (stuck * score**2)[:, None] * np.eye(u.shape[1])
        return height - (walls * u**2).sum(axis=1) / 2, score, precision

    start = np.zeros((len(counts), len(box.centre)))
    peaks = maximise(expand, start, _TOLERANCE, wall=1, most_steps=_MOST_STEPS)
    return peaks.point, peaks.curvature


def posterior_draws(surface: Surface, counts: Array, draws: int, rng: Rng) -> Posterior:
    """Draws of the box's coordinates, given each row of `counts`."""

    def log_density(u: Array) -> Array:
        return np.where((np.abs(u) <= 1).all(axis=2), _log_density(surface, u, counts), -np.inf)

    _, at_centre = peak(surface, counts[:1])
    mode, precision = peak(surface, counts, _WALLS * (np.diag(at_centre[0]) < 4 * _WALLS))
    return independence_chains(log_density, mode, precision, draws, rng)
