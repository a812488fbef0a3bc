"""The best move within a box, by a local model of a loss. Each table has its own box."""

import numpy as np

from encompassing.arrays import Array
from encompassing.execution.compiled import kernel

_REWEIGHTINGS = 24


def absolute_step(residuals: Array, slopes: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """The move that minimises Σ |residual + slope · move|, and what it gains.

    Least squares is reweighted while a smoothing of the kinks fades, so no kink holds it back.
    """
    smoothing = np.einsum("nqk,nq->n", np.abs(slopes), high - low)[:, None] / residuals.shape[1]
    smoothing = np.minimum(smoothing, np.abs(residuals).mean(axis=1, keepdims=True)) + 1e-100
    left = residuals
    for _ in range(_REWEIGHTINGS):
        smoothing = smoothing * 0.7
        weights = 1 / np.maximum(np.abs(left), smoothing)
        terms = least_squares_terms(slopes, weights * residuals, weights)
        move, _ = quadratic_step(*terms, low, high)
        left = residuals + np.einsum("nqk,nq->nk", slopes, move)
    return move, np.einsum("nk->n", np.abs(residuals) - np.abs(left))


def least_squares_terms(slopes: Array, pulls: Array, weights: Array) -> tuple[Array, Array]:
    """The gradient Σ pull · slope and the curvature Σ weight · slope · slope, over the cells."""
    weighted = slopes * weights[:, None]
    return np.einsum("nqk,nk->nq", slopes, pulls), np.einsum("npk,nqk->npq", weighted, slopes)


def with_secant(curvature: Array, move: Array, change: Array) -> Array:
    """Make the curvature along the last move match the gradient's `change` over it (BFGS).

    Under gross misfit the expected curvature is far from the actual one.
    """
    pushed = np.einsum("npq,nq->np", curvature, move)
    expected, actual = (np.einsum("nq,nq->n", move, each)[:, None] for each in (pushed, change))
    usable = (actual > 0) & (expected > 0)
    added = change / np.sqrt(np.where(usable, actual, np.inf))
    removed = pushed / np.sqrt(np.where(usable, expected, np.inf))
    return curvature + added[:, None] * added[..., None] - removed[:, None] * removed[..., None]


@kernel
def quadratic_step(
    gradient: Array, curvature: Array, low: Array, high: Array
) -> tuple[Array, Array]:
    """The move that minimises a convex quadratic, and what it gains.

    Each parameter is free or on one of its two bounds. There are few, so every case is tried.
    """
    count, q = gradient.shape
    moves, gains = np.zeros((count, q)), np.zeros(count)
    system, move = np.empty((q, q + 1)), np.empty(q)
    for t in range(count):
        for case in range(3**q):
            digits = case
            for i in range(q):
                state, digits = digits % 3, digits // 3
                for j in range(q):
                    system[i, j] = 0.0 if state else curvature[t, i, j]
                system[i, i] = 1.0 if state else curvature[t, i, i] * (1 + 1e-12) + 1e-100
                system[i, q] = (-gradient[t, i], low[t, i], high[t, i])[state]
            for i in range(q):
                for other in range(q):
                    factor = 0.0 if other == i else system[other, i] / system[i, i]
                    for j in range(q + 1):
                        system[other, j] -= factor * system[i, j]
            inside, gain = True, 0.0
            for i in range(q):
                wanted = system[i, q] / system[i, i]
                move[i] = min(max(wanted, low[t, i]), high[t, i])
                inside = inside and move[i] == wanted
            for i in range(q):
                gain -= gradient[t, i] * move[i]
                for j in range(q):
                    gain -= move[i] * curvature[t, i, j] * move[j] / 2
            if gain > gains[t]:
                gains[t] = gain
                for i in range(q):
                    moves[t, i] = move[i]
            if inside and case == 0:
                break
    return moves, gains
