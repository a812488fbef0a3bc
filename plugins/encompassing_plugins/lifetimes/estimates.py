"""Maximum likelihood for censored lifetimes."""

import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.lifetimes.nulls import SHAPES, LifetimeModel


def fitted_powers(
    null: LifetimeModel, points: Array, weights: Array, start: float
) -> tuple[Array, Array]:
    """The shape fitted to each row of weighted (time, event), and a multiple of time^shape."""
    from encompassing_plugins.lifetimes.fitting import fit_rows

    shapes, z = np.empty(len(points)), np.empty(points.shape[:2])
    fit_rows(points, weights, null.free_shape, start, SHAPES, shapes, z)
    return shapes, z


def maximum_likelihood(null: LifetimeModel, sample: Array) -> Array:
    """θ for one sample, (n, 2). One with no event counts as having one."""
    (shape,), (z,) = fitted_powers(null, sample[None], np.ones((1, len(sample))), 1.0)
    scale = sample[:, 0].max() * (z.sum() / z.max() / max(sample[:, 1].sum(), 1)) ** (1 / shape)
    return np.array([shape, scale] if null.free_shape else [scale])
