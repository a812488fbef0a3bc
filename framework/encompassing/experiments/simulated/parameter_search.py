"""Find parameters whose samples look like the data, however wide the prior."""

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.experiments.simulated.cells import Cells
from encompassing.experiments.simulated.prior_scores import NormalScores
from encompassing.experiments.simulated.process import Process, stacked

#: The search is rough, so its samples need not be longer than this.
_SHORT_SAMPLE = 256
_QUANTILES = (np.arange(24) + 0.5) / 24
_MOST_ROUNDS = 60
#: Rounds without progress before giving up: few once the survivors fit as well as chance allows.
_PATIENCE, _PATIENCE_WHEN_CLOSE = 8, 2


@attrs.frozen(eq=False)
class Search:
    """Differential evolution on the distance between a simulated sample and the data."""

    process: Process
    scores: NormalScores
    cells: Cells
    counts: Array
    #: The data as (columns, n), or None where they are not numbers.
    values: Array | None

    def survivors(self, effort: int, rng: Rng) -> Array:
        """Points that fit about as well as any, the best first."""
        size = self.scores.size
        if not size:
            return np.empty((2, 0))
        n, kept = self._sample_size(rng), effort * (16 + 4 * size)
        points = 1.3 * rng.standard_normal((8 * kept, size))
        distances = self._distances(points, n, rng)
        history, close = [], 1.3 * np.sqrt(len(self.counts) / n)
        for _ in range(_MOST_ROUNDS):
            best = np.argsort(distances)[:kept]
            points, distances = points[best], distances[best]
            history.append(distances[-1])
            patience = _PATIENCE_WHEN_CLOSE if history[-1] < close else _PATIENCE
            if len(history) > patience and history[-1] > 0.93 * history[-1 - patience]:
                break
            children = _children(points, 4 * kept, rng)
            points = np.concatenate([points, children])
            distances = np.concatenate([distances, self._distances(children, n, rng)])
        return points[:kept]

    def _sample_size(self, rng: Rng) -> int:
        """A map that holds a value for each observation takes only samples of the data's size."""
        n = int(self.counts.sum())
        middle = self.scores.middle[None]
        try:
            counts = self.cells.count(next(self.process.samples(middle, _SHORT_SAMPLE, rng)))
        except (ValueError, IndexError, AssertionError):
            return n
        return min(n, _SHORT_SAMPLE) if counts.sum() == _SHORT_SAMPLE else n

    def _distances(self, points: Array, n: int, rng: Rng) -> Array:
        """Cells see dependence, and quantiles show the way from afar, where one cell holds all."""
        target = np.sqrt(self.counts / self.counts.sum())
        counts, quantiles = [], []
        for samples in self.process.samples(self.scores.params(points), n, rng):
            counts.append(self.cells.count(samples))
            if self.values is not None:
                quantiles.append(_quantiles(stacked(samples)))
        distances = np.linalg.norm(np.sqrt(np.concatenate(counts) / n) - target, axis=1)
        if self.values is None:
            return distances
        wanted = _quantiles(self.values)
        spread = np.ptp(np.where(np.abs(wanted) < 1e100, wanted, wanted[:, :1]), axis=1)
        gaps = np.abs(np.concatenate(quantiles) - wanted) / np.where(spread, spread, 1)[:, None]
        return distances + np.log1p(gaps.clip(max=1e12)).mean(axis=(1, 2))


def _quantiles(values: Array) -> Array:
    positions = (_QUANTILES * values.shape[-1]).astype(int)
    return np.sort(values)[..., positions].clip(-1e100, 1e100)


def _children(points: Array, size: int, rng: Rng) -> Array:
    """Move survivors by differences of others, which follow the shape of the region that fits."""
    parents, a, b = points[rng.integers(len(points), size=(3, size))]
    children = parents + rng.uniform(0.2, 1.1, (size, 1)) * (a - b)
    children += 0.05 * points.std(axis=0) * rng.standard_normal(children.shape)
    # Thinning by the prior keeps a parameter that the data say nothing about from drifting off.
    rise = (children**2).sum(axis=1) - (parents**2).sum(axis=1)
    return children[rise < 2 * rng.standard_exponential(size) + (np.arange(size) == 0) * 1e9]
