"""The copula of any null that has a bivariate distribution function."""

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.base import lacking, overrides
from encompassing.components.null import NullModel
from encompassing.errors import CompositionError
from encompassing.execution.seeds import stream
from encompassing_plugins.ordinal.families.copula import Copula
from encompassing_plugins.ordinal.families.priors import ScaledBeta

_DRAWS = 2**16
#: Where the margins are tabulated, as ranks among the draws: closest together in the tails.
_RANKS = np.unique((_DRAWS - 1) * np.sin(np.linspace(0, np.pi / 2, 2001)) ** 2 // 1).astype(int)
#: Rank correlations of independent draws, and errors of an empirical CDF, stay far below this.
_CHANCE = 0.03


@attrs.frozen(eq=False)
class ImpliedCopula(Copula):
    """`null` on uniform margins. Each prior is the Beta law with its range, mean and variance."""

    null: NullModel
    matched: tuple[ScaledBeta, ...]
    #: Values of each latent coordinate, and its distribution function at them: (2, knots).
    knots: Array
    levels: Array

    @classmethod
    def of(cls, null: NullModel) -> "ImpliedCopula":
        if not overrides(null, NullModel, "cdf"):
            purpose = "Discretization needs for its cell probabilities"
            raise lacking(null, "cdf", purpose, "use GaussianCopula()")
        rng = stream(0)
        theta = null.prior(_DRAWS, rng)
        latent = null.sample(theta[:1], _DRAWS, rng)[0]
        if latent.shape != (_DRAWS, 2):
            raise _unsuited(null, "it does not draw pairs. Use GaussianCopula(), say")
        ranks = theta.argsort(axis=0).argsort(axis=0)
        if not theta.size or not np.ptp(theta, axis=0).all():
            raise _unsuited(null, "a parameter is fixed. Give theta only those that are unknown")
        if np.abs(np.corrcoef(ranks.T) - np.eye(theta.shape[1])).max() > _CHANCE:
            raise _unsuited(null, "its parameters' priors are not independent. Make them so")

        knots = np.sort(latent, axis=0)[_RANKS].T
        # A copula's distribution function is defined only inside the unit square.
        end = 1 - 1e-15 if latent.min() >= 0 and latent.max() <= 1 else np.inf
        points = np.full((2, len(_RANKS), 2), end)
        points[0, :, 0], points[1, :, 1] = knots
        levels = null.cdf(np.tile(points.reshape(1, -1, 2), (8, 1, 1)), theta[:8])
        levels = levels.reshape(8, *knots.shape)
        if not np.abs(levels[0] - _RANKS / _DRAWS).max() < _CHANCE:
            raise _unsuited(null, "the margins of cdf() are not those of sample(). Mend one")
        if not np.abs(levels - levels[0]).max() < 1e-6:
            raise _unsuited(null, "thresholds hide the latent margins. Keep theta out of them")
        return cls(null, tuple(map(_matched, theta.T)), knots, levels[0])

    @property
    def priors(self) -> tuple[ScaledBeta, ...]:
        return self.matched

    @property
    def label(self) -> str:
        return repr(self.null)

    def cdf(self, points: Array, theta: Array) -> Array:
        return self.null.cdf(_carried(points, self.levels, self.knots), theta)

    def sample(self, theta: Array, n: int, rng: Rng) -> Array:
        return _carried(self.null.sample(theta, n, rng), self.knots, self.levels)


def _carried(pairs: Array, source: Array, target: Array) -> Array:
    return np.stack([np.interp(pairs[..., k], source[k], target[k]) for k in range(2)], axis=-1)


def _matched(draws: Array) -> ScaledBeta:
    shares = (draws - draws.min()) / np.ptp(draws)
    mean = shares.mean()
    weight = mean * (1 - mean) / shares.var() - 1
    return ScaledBeta(draws.min(), draws.max(), mean * weight, (1 - mean) * weight)


def _unsuited(null: NullModel, cause: str) -> CompositionError:
    return CompositionError(f"Discretization cannot work with {null!r}: {cause}.")
