"""Exact cell probabilities, for a map that cuts the latent space and a null with a CDF."""

from functools import reduce
from typing import Any

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.base import overrides
from encompassing.components.null import NullModel
from encompassing.errors import CompositionError
from encompassing.experiments.simulated.cells import Cells
from encompassing.experiments.simulated.process import Process

_CHECKED_VALUES = 100_000


@attrs.frozen(eq=False)
class ExactCells:
    """Adds up the boxes between the map's `cuts`, on each of which g is constant."""

    process: Process
    cells: Cells
    #: The shape of one latent value: () or (dimensions,).
    latent_shape: tuple[int, ...]
    #: What stands for the ends of each coordinate. A copula's CDF is defined only inside (0, 1).
    ends: tuple[float, float]

    @classmethod
    def of(cls, process: Process, cells: Cells, params: Array, rng: Rng) -> "ExactCells | None":
        """None unless both components have their method, which is checked at `params`."""
        has_cuts = callable(getattr(process.observability, "cuts", None))
        if not has_cuts or process.noisy or not overrides(process.null, NullModel, "cdf"):
            return None
        latent = process.latent(params[None], _CHECKED_VALUES, rng)[0]
        unit = latent.ndim > 1 and latent.min() >= 0 and latent.max() <= 1
        exact = cls(process, cells, latent.shape[1:], (0, 1 - 1e-15) if unit else (-np.inf, np.inf))
        try:
            counts = cells.count([process.observe(latent, params, rng)])[0]
        except CompositionError:
            # A map with a covariate takes only samples of the data's size, and is simulated.
            return None
        expected = _CHECKED_VALUES * exact.probabilities(params[None], rng)[0]
        if not np.all(np.abs(counts - expected) <= 6 * np.sqrt(expected + 1)):
            raise CompositionError(
                f"{type(process.observability).__name__}.cuts() with "
                f"{type(process.null).__name__}.cdf() expects counts of {expected.round()}, but "
                f"sample() and observe() give {counts}. Return every latent value at which "
                "observe() changes from cuts(), and check that cdf() is the law of sample()."
            )
        return exact

    def probabilities(self, params: Array, rng: Rng) -> Array:
        """(rows, cells), for `params` of (rows, parameters)."""
        if self.process.alpha_shape is None:
            return self._sharing_alpha(params, rng)
        return np.concatenate([self._sharing_alpha(row[None], rng) for row in params])

    def _sharing_alpha(self, params: Array, rng: Rng) -> Array:
        cuts: Any = getattr(self.process.observability, "cuts")(*self.process.alpha(params[0]))  # noqa: B009
        axes = [np.sort(np.ravel(each)) for each in (cuts if self.latent_shape else [cuts])]
        inside = self._grid([_midpoints(axis, *self.ends) for axis in axes])
        seen = [self.process.observe(point[None], params[0], rng) for point in inside]
        return self._boxes(axes, params[:, : self.process.theta_size]) @ self.cells.count(seen)

    def _boxes(self, axes: list[Array], theta: Array) -> Array:
        if self.latent_shape:
            axes = [np.append(axis, self.ends[1]) for axis in axes]
        corners = self._grid(axes)
        below = self.process.null.cdf(np.repeat(corners[None], len(theta), axis=0), theta)
        if not self.latent_shape:
            return np.diff(below, prepend=0, append=1).clip(0)
        below = below.reshape(len(theta), *map(len, axes))
        boxes = reduce(lambda a, k: np.diff(a, axis=k, prepend=0), range(1, below.ndim), below)
        return boxes.reshape(len(theta), -1).clip(0)

    def _grid(self, axes: list[Array]) -> Array:
        points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        return points.reshape(-1, *self.latent_shape).astype(float)


def _midpoints(cuts: Array, low: float, high: float) -> Array:
    """A point inside each interval that the cuts make."""
    # The outer points stay near their cuts, where the null's support is likeliest to reach.
    margin = 1e-3 * (np.ptp(cuts) or abs(cuts[0]) or 1)
    edges = np.concatenate([[max(cuts[0] - margin, low)], cuts, [min(cuts[-1] + margin, high)]])
    return (edges[:-1] + edges[1:]) / 2
