"""How far three binary items are from a trivariate normal. Any two of them fit exactly."""

import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.ordinal.estimation.standard_errors import thresholds
from encompassing_plugins.ordinal.estimation.table_fit import fit_tables
from encompassing_plugins.ordinal.families.gaussian import GaussianCopula

#: The three pairs of a triple, each followed by the item left out.
_ORDERS = ((0, 1, 2), (0, 2, 1), (1, 2, 0))
_SIGNS = np.einsum("i,j,k->ijk", *[np.array([1, -1])] * 3)


def fitted_cubes(cubes: Array) -> Array:
    """The normal table that has the two-way margins of each 2x2x2 table of counts."""
    n = np.einsum("nijk->n", cubes).clip(min=1)
    faces = [cubes.take(0, axis=1 + k) + cubes.take(1, axis=1 + k) for _, _, k in _ORDERS]
    rho = [fit_tables(GaussianCopula(), face / n[:, None, None]).theta[:, 0] for face in faces]
    sides = [np.einsum(f"nijk->n{axis}", cubes) / n[:, None] for axis in "ijk"]
    expected = np.prod([side[:, 0] - side[:, 1] for side in sides], axis=0)
    expected += _dependence([thresholds(side)[:, 0] for side in sides], rho)

    # The margins leave one free direction: the cells move by ±excess, and none may go negative.
    cells = cubes.reshape(-1, 8).T
    signs = _SIGNS.ravel()
    excess = (signs @ cells - n * expected) / 8
    excess = excess.clip(-cells[signs < 0].min(axis=0), cells[signs > 0].min(axis=0))
    return cubes - excess[:, None, None, None] * _SIGNS


def _dependence(h: list[Array], rho: list[Array]) -> Array:
    """What the correlations add to E[Π sign(h - ξ)], by Plackett's identity along t ρ."""
    from scipy.special import erf

    total = np.zeros_like(h[0])
    nodes, weights = np.polynomial.legendre.leggauss(6)
    # t = 1 - u² crowds the nodes where a high correlation makes the integrand steep.
    for u, weight in zip((nodes + 1) / 2, weights, strict=True):
        a, b, c = ((1 - u**2) * each for each in rho)
        determinant = (1 - a * a - b * b - c * c + 2 * a * b * c).clip(min=1e-6)
        for (i, j, k), full, (r, ik, jk) in zip(
            _ORDERS, rho, ((a, b, c), (b, a, c), (c, a, b)), strict=True
        ):
            rest = 1 - r * r
            density = np.exp((r * h[i] * h[j] - (h[i] ** 2 + h[j] ** 2) / 2) / rest) / np.sqrt(rest)
            gap = h[k] * rest - (ik - r * jk) * h[i] - (jk - r * ik) * h[j]
            total += weight * u * full * density * erf(gap / np.sqrt(2 * rest * determinant))
    return total * 2 / np.pi
