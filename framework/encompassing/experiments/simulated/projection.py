"""The emulated family's closest member to each ψ_X."""

import math

import numpy as np

from encompassing.arrays import Array
from encompassing.execution.compiled import kernel
from encompassing.experiments.experiment import Loss
from encompassing.experiments.simulated.surface import Surface

LOSSES: tuple[Loss, ...] = ("kl", "l1", "l2")
_KL, _L1 = 0, 1
_MOST_STEPS = 40
#: Stop when a step promises less than this share of the loss.
_TOLERANCE = 1e-3


def project(surface: Surface, psi: Array, loss: Loss) -> tuple[Array, Array]:
    """The box coordinates that minimise the loss for each row of `psi`, and that loss."""
    terms = surface.terms
    u, distance = np.zeros((len(psi), terms.size)), np.empty(len(psi))
    polynomial = (terms.parents, terms.axes, surface.coefficients, surface.slopes)
    _project(psi, LOSSES.index(loss), *polynomial, u, distance)
    return u, distance


@kernel
def _project(
    psi: Array,
    loss: int,
    parents: Array,
    axes: Array,
    coefficients: Array,
    slopes: Array,
    found: Array,
    distance: Array,
) -> None:
    """Gauss-Newton steps on reweighted squares, shortened until they lower the loss."""
    size, lower, count = slopes.shape
    terms, cells, logs = np.ones(len(parents)), np.empty(count), np.empty(count)
    u, step = np.empty(size), np.empty(size)
    change, system = np.empty((size, count)), np.empty((size, size + 1))
    weight, pull = np.empty(count), np.empty(count)
    for row in range(len(psi)):
        entropy = 0.0
        if loss == _KL:
            for k in range(count):
                entropy += psi[row, k] * math.log(max(psi[row, k], 1e-300))
        best, stride = np.inf, 0.0
        for j in range(size):
            step[j] = 0.0
        for _ in range(_MOST_STEPS):
            for j in range(size):
                u[j] = min(max(found[row, j] + stride * step[j], -1.0), 1.0)
            for k in range(count):
                logs[k] = coefficients[0, k]
            for t in range(1, len(terms)):
                terms[t] = term = terms[parents[t]] * u[axes[t]]
                for k in range(count):
                    logs[k] += term * coefficients[t, k]
            top, total = -np.inf, 0.0
            for k in range(count):
                top = max(top, logs[k])
            for k in range(count):
                cells[k] = math.exp(logs[k] - top)
                total += cells[k]
            shift, value = top + math.log(total), entropy
            for k in range(count):
                cells[k] /= total
                gap = psi[row, k] - cells[k]
                if loss == _KL:
                    value -= psi[row, k] * (logs[k] - shift)
                else:
                    value += abs(gap) if loss == _L1 else gap * gap
            if not value < best:
                stride /= 3
                if stride < 0.01:
                    break
                continue
            best, stride = value, 1.5 if loss == _L1 else 1.0
            for j in range(size):
                found[row, j] = u[j]

            for k in range(count):
                gap = psi[row, k] - cells[k]
                scale = 1.0 if loss == _KL else 2 * cells[k]
                if loss == _L1:
                    scale = cells[k] / max(abs(gap), 1e-3 * value / count + 1e-15)
                weight[k], pull[k] = scale * cells[k], scale * gap
            for j in range(size):
                for k in range(count):
                    change[j, k] = slopes[j, 0, k]
                for t in range(1, lower):
                    for k in range(count):
                        change[j, k] += terms[t] * slopes[j, t, k]
                mean = 0.0
                for k in range(count):
                    mean += change[j, k] * cells[k]
                gradient = 0.0
                for k in range(count):
                    change[j, k] -= mean
                    gradient += change[j, k] * pull[k]
                system[j, size] = gradient
                for i in range(j + 1):
                    curvature = 0.0
                    for k in range(count):
                        curvature += weight[k] * change[i, k] * change[j, k]
                    system[i, j] = system[j, i] = curvature
                # No coordinate steps much past a wall, and one that presses on a wall stays.
                room = 1 - u[j] if gradient > 0 else 1 + u[j]
                system[j, j] = max(system[j, j], abs(gradient) / (room + 1e-12)) * 1.000001 + 1e-30
            if _solve(system, step) < _TOLERANCE * value:
                break
        distance[row] = max(best, 0.0)


@kernel
def _solve(system: Array, solution: Array) -> float:
    """Solve a positive definite system with its right side in the last column; return x'Ax."""
    size, gain = len(solution), 0.0
    for j in range(size):
        gain += system[j, size] ** 2 / system[j, j]
        for i in range(j + 1, size):
            ratio = system[i, j] / system[j, j]
            for k in range(j, size + 1):
                system[i, k] -= ratio * system[j, k]
    for j in range(size - 1, -1, -1):
        rest = system[j, size]
        for k in range(j + 1, size):
            rest -= system[j, k] * solution[k]
        solution[j] = rest / system[j, j]
    return gain
