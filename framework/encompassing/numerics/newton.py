"""Newton's method for a batch of small problems."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from encompassing.arrays import Array

#: From the points of some problems, (m, k), and those problems' numbers, (m,): each one's value,
#: gradient, and positive definite curvature (minus the Hessian, or Fisher's information).
Expansion = Callable[[Array, Array], tuple[Array, Array, Array]]


class Peaks(NamedTuple):
    """Where each search ended. The value and curvature are from just before its last step."""

    point: Array
    value: Array
    curvature: Array
    #: False where the steps ran out, as they do when the maximum is at infinity.
    settled: Array


def maximise(
    expand: Expansion,
    start: Array,
    tolerance: float,
    *,
    longest: float = np.inf,
    wall: float = np.inf,
    most_steps: int = 100,
) -> Peaks:
    """Climb from each row of `start` until a step promises to gain less than `tolerance`.

    A step that loses, or whose value is NaN, is halved. No coordinate moves more than `longest`
    at a time, nor beyond ±`wall`. Problems that have settled are no longer evaluated.
    """
    count, k = start.shape
    trial, point, best = start.astype(float), start.astype(float), np.full(count, -np.inf)
    curvatures = np.tile(np.eye(k), (count, 1, 1))
    damping, last_step = np.ones(count), np.zeros((count, k))
    active = np.arange(count)
    for _ in range(most_steps):
        value, gradient, curvature = expand(trial[active], active)
        better = np.isfinite(value) & (value >= best[active] - 1e-13 * np.abs(value))
        worse, kept = active[~better], active[better]
        trial[worse] = (trial[worse] + point[worse]) / 2

        here, gradient, curvature = trial[kept], gradient[better], curvature[better]
        point[kept], best[kept], curvatures[kept] = here, value[better], curvature
        # A coordinate that presses on a wall stays there, and the others move without it.
        stuck = (np.abs(here) >= wall) & (gradient * here > 0)
        stiffened = curvature + np.where(stuck, 1e30, 1e-100)[:, None] * np.eye(k)
        stiffened *= 1 + 1e-13 * np.eye(k)
        step = np.linalg.solve(stiffened, gradient[..., None])[..., 0]
        gain = np.einsum("bk,bk->b", gradient, step) / 2
        # Where the curvature is far too small, full steps swing to and fro.
        swings = np.einsum("bk,bk->b", gradient, last_step[kept]) < -gain / 2
        swings &= np.abs(step).sum(axis=1) > np.abs(last_step[kept]).sum(axis=1) / 2
        damping[kept] = (damping[kept] * np.where(swings, 0.7, 1.2)).clip(0.01, 1)
        length = (np.abs(step).max(axis=1, initial=0) / longest).clip(min=1) / damping[kept]
        last_step[kept] = step
        trial[kept] = (here + step / length[:, None]).clip(-wall, wall)
        active = np.sort(np.concatenate([worse, kept[~(gain <= tolerance)]]))
        if not active.size:
            break
    settled = np.ones(count, dtype=bool)
    settled[active] = False
    trial[active] = point[active]
    return Peaks(trial, best, curvatures, settled)
