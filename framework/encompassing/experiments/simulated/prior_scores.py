"""Coordinates in which a prior known only by its draws is about standard normal."""

import math

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.experiments.simulated.process import Process, own_experiment

MAX_PARAMETERS = 10

_DRAWS = 2**16
#: Normal scores, out to where the draws end.
_GRID = np.linspace(-4.5, 4.5, 3001)
_LEVELS = np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in _GRID])
_SMOOTHING = np.exp(-0.5 * np.linspace(-4, 4, 401) ** 2)
#: Past this score a parameter is out in the last ten-thousandth of its prior.
_EDGE = 3.7


@attrs.frozen(eq=False)
class _Margin:
    """The smoothed quantile function of one parameter, or of its lead over the one before."""

    column: int
    follows: bool
    logged: bool
    quantiles: Array

    @classmethod
    def of(cls, draws: Array, column: int) -> "_Margin":
        values, before = draws[:, column], draws[:, column - 1]
        follows = bool(column and (values >= before).all() and values.min() < before.max())
        values = np.sort(values - before if follows else values)
        logged = bool(values[0] >= 0)
        values = np.log(values.clip(1e-300)) if logged else values
        rough = np.interp(_LEVELS * len(values) - 0.5, np.arange(len(values)), values)
        padded = np.pad(rough, len(_SMOOTHING) // 2, mode="edge")
        smooth = np.convolve(padded, _SMOOTHING / _SMOOTHING.sum(), mode="valid")
        return cls(column, follows, logged, np.maximum.accumulate(smooth))

    def value(self, score: Array, params: Array) -> Array:
        value = np.interp(score, _GRID, self.quantiles)
        value = np.exp(value) if self.logged else value
        return value + params[..., self.column - 1] if self.follows else value

    def score(self, params: Array) -> Array:
        value = params[..., self.column]
        value = value - params[..., self.column - 1] if self.follows else value
        value = np.log(value.clip(1e-300)) if self.logged else value
        return np.interp(value, self.quantiles, _GRID)

    def has_tail(self, side: float) -> bool:
        """Whether the prior thins out on that side, and does not stop at a bound."""
        far, near, high, low = np.interp(
            [4.2 * side, 3.3 * side, 0.67, -0.67], _GRID, self.quantiles
        )
        return bool(abs(far - near) > 0.02 * (high - low))


@attrs.frozen(eq=False)
class NormalScores:
    """Each parameter's normal score under its prior, with their correlation taken out.

    Every point maps into the prior's range. The order of increasing parameters is kept, as is
    the total of a run that has a fixed one.
    """

    margins: tuple[_Margin, ...]
    #: For each parameter that others determine: where its run starts, and the run's total.
    totals: dict[int, tuple[int, float]]
    #: The Cholesky factor of the scores' correlation.
    root: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, process: Process, rng: Rng) -> "NormalScores":
        with np.errstate(all="ignore"):
            draws = process.prior(_DRAWS, rng)
        draws = draws[np.isfinite(draws).all(axis=1)]
        if len(draws) < _DRAWS / 4:
            cause = "the prior's draws are not finite. Give it a smaller scale"
            raise own_experiment(process.observability, cause)
        totals = _fixed_totals(draws)
        free = [column for column in range(draws.shape[1]) if column not in totals]
        if len(free) > MAX_PARAMETERS:
            cause = f"it has {len(free)} unknown parameters. Fix all but {MAX_PARAMETERS}"
            raise own_experiment(process.observability, cause)
        for column in free:
            if len(np.unique(draws[:2000, column])) < 500:
                name = process.name_of(column)
                cause = f"{name} has a discrete prior. Fix it, or make it continuous"
                raise own_experiment(process.observability, cause)
        margins = tuple(_Margin.of(draws, column) for column in free)
        scores = np.reshape([m.score(draws[:8192]) for m in margins], (len(free), 8192))
        correlation = np.corrcoef(scores).reshape(len(free), len(free)) if free else np.eye(0)
        root = np.linalg.cholesky(0.999 * correlation + 0.001 * np.eye(len(free)))
        return cls(margins, totals, root, draws.min(axis=0), draws.max(axis=0))

    @property
    def size(self) -> int:
        return len(self.margins)

    @property
    def fixed(self) -> dict[int, float]:
        """The value of each parameter that the prior does not let vary, by column."""
        return {column: total for column, (start, total) in self.totals.items() if start == column}

    @property
    def middle(self) -> Array:
        """Parameters at the heart of the prior."""
        return self.params(np.zeros((1, self.size)))[0]

    def params(self, points: Array) -> Array:
        """(..., parameters), for `points` of (..., size)."""
        scores = points @ self.root.T
        params = self._assembled(scores)
        if self.totals or any(margin.follows for margin in self.margins):
            # Sums of parameters can leave the prior's range. Draw those points toward its middle.
            slack = 1e-9 * np.abs(params)
            for _ in range(40):
                outside = ((params < self.low - slack) | (params > self.high + slack)).any(axis=-1)
                if not outside.any():
                    break
                scores[outside] *= 0.9
                params[outside] = self._assembled(scores[outside])
        return params

    def points(self, params: Array) -> Array:
        """The inverse of `params`."""
        scores = np.empty((*params.shape[:-1], self.size))
        for k, margin in enumerate(self.margins):
            scores[..., k] = margin.score(params)
        return scores @ np.linalg.inv(self.root).T

    def out_in_a_tail(self, point: Array) -> int | None:
        """The first parameter, if any, that `point` puts where the prior's draws give out."""
        for margin, score in zip(self.margins, self.root @ point, strict=True):
            if abs(score) > _EDGE and margin.has_tail(np.sign(score)):
                return margin.column
        return None

    def _assembled(self, scores: Array) -> Array:
        params = np.empty((*scores.shape[:-1], len(self.low)))
        free = iter(enumerate(self.margins))
        for column in range(len(self.low)):
            if column in self.totals:
                start, total = self.totals[column]
                params[..., column] = total - params[..., start:column].sum(axis=-1)
            else:
                k, margin = next(free)
                params[..., column] = margin.value(scores[..., k], params)
        return params


def _fixed_totals(draws: Array) -> dict[int, tuple[int, float]]:
    """Find constants, and runs of parameters with a constant sum, such as probabilities."""
    totals = {}
    for column in range(draws.shape[1]):
        for start in range(column, -1, -1):
            sums = draws[:2000, start : column + 1].sum(axis=1)
            if np.ptp(sums) <= 1e-13 * abs(sums[0]):
                totals[column] = (start, float(sums[0]))
                break
    return totals
