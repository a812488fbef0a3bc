"""Standard errors of polychoric correlations that allow for estimated thresholds."""

import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.ordinal.estimation.table_density import TableDensity
from encompassing_plugins.ordinal.estimation.table_fit import TableFit

_STEP = 1e-3


def thresholds(margins: Array) -> Array:
    """The cuts of a standard normal that give these margins, accurate in both tails."""
    from scipy.special import ndtri

    below = np.cumsum(margins, axis=-1)[..., :-1]
    above = np.cumsum(margins[..., ::-1], axis=-1)[..., -2::-1]
    return np.copysign(ndtri(np.minimum(below, above).clip(min=1e-100)), below - above)


def two_step_variances(fit: TableFit) -> Array:
    """n Var(ρ) of each two-step estimate under the model, by the delta method. NaN at ρ = ±1."""
    from scipy.special import ndtr

    rho = np.where(np.abs(fit.theta) < 1, fit.theta, np.nan)[:, :, None]
    cells, slopes = fit.cells, fit.slopes[:, 0] * 2 / (1 - rho**2)
    score = np.where(cells > 1e-13, slopes / cells, 0)
    h, k = map(thresholds, fit.margins)

    def influence(score: Array, own: Array, other: Array) -> Array:
        """How one answer in each category moves the mean score, through the thresholds."""
        given_cut = ndtr((other[:, None] - rho * own[:, :, None]) / np.sqrt(1 - rho**2))
        jump = np.diff(score, axis=1)
        by_cut = jump[:, :, -1] - np.einsum("nij,nij->ni", np.diff(jump, axis=2), given_cut)
        return np.concatenate([np.zeros((len(own), 1)), np.cumsum(by_cut, axis=1)], axis=1)

    shift = influence(score, h, k)[:, :, None] + influence(score.transpose(0, 2, 1), k, h)[:, None]
    shift -= np.einsum("nij,nij->n", cells, shift)[:, None, None]
    information = np.einsum("nij,nij->n", score, slopes)
    information[information < 1e-100] = np.nan
    return 1 / information + np.einsum("nij,nij,nij->n", cells, shift, shift) / information**2


def sandwich_variance(density: TableDensity, point: Array) -> float:
    """Var of the two-step estimate on the free scale, without assuming the model."""
    counts, r = density.counts[0], density.counts.shape[1]
    nudge = _STEP / 10 * np.eye(len(point))[0]
    ahead, behind = density.at(np.stack([point + nudge, point - nudge])[None])[1][0]
    score = ((ahead - behind) / (2 * nudge[0])).reshape(counts.shape)
    hessian = _hessian_row(density, point, 0)
    by_category = hessian[1:] / np.exp(point[1:])
    influence = (score + by_category[:r, None] + by_category[r:]) / hessian[0]
    return float(np.sum(counts * influence**2))


def expected_variance(density: TableDensity, point: Array) -> float:
    """Var of the maximum likelihood estimate on the free scale, from Fisher's information."""
    return float(np.linalg.inv(density.expand(point[None])[2][0])[0, 0])


def observed_variance(density: TableDensity, point: Array) -> float:
    """The same from the observed information."""
    hessian = np.stack([_hessian_row(density, point, row) for row in range(len(point))])
    return float(np.linalg.inv(-hessian)[0, 0])


def _hessian_row(density: TableDensity, point: Array, row: int) -> Array:
    nudges = _STEP * np.eye(len(point))
    corners = [point + a * nudges[row] + b * nudges for a in (1, -1) for b in (1, -1)]
    values = density.at(np.concatenate(corners)[None])[0].reshape(4, -1)
    return (values[0] - values[1] - values[2] + values[3]) / (4 * _STEP**2)
