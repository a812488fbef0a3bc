"""Thresholds, and the variance of a correlation that is estimated jointly with them."""

import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.ordinal.estimation.table_density import TableDensity

_STEP = 1e-3


def thresholds(margins: Array) -> Array:
    """The cuts of a standard normal that give these margins, accurate in both tails."""
    from scipy.special import ndtri

    below = np.cumsum(margins, axis=-1)[..., :-1]
    above = np.cumsum(margins[..., ::-1], axis=-1)[..., -2::-1]
    return np.copysign(ndtri(np.minimum(below, above).clip(min=1e-100)), below - above)


def expected_variance(density: TableDensity, point: Array) -> float:
    """Var of the maximum likelihood estimate on the free scale, from Fisher's information."""
    return float(np.linalg.inv(density.expand(point[None])[2][0])[0, 0])


def observed_variance(density: TableDensity, point: Array) -> float:
    """The same from the observed information."""
    hessian = np.stack([_hessian_row(density, point, row) for row in range(len(point))])
    try:
        return float(np.linalg.inv(-hessian)[0, 0])
    except np.linalg.LinAlgError:
        # Counts that are ten powers of ten apart leave a rare category's curvature to rounding.
        return np.nan


def _hessian_row(density: TableDensity, point: Array, row: int) -> Array:
    nudges = _STEP * np.eye(len(point))
    corners = [point + a * nudges[row] + b * nudges for a in (1, -1) for b in (1, -1)]
    values = density.at(np.concatenate(corners)[None])[0].reshape(4, -1)
    return (values[0] - values[1] - values[2] + values[3]) / (4 * _STEP**2)
