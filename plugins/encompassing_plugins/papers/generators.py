"""The laws from which section 6 of paper 2 draws its tables."""

from abc import ABC, abstractmethod
from typing import Self

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.errors import ParameterError
from encompassing.limits import MAX_CATEGORIES, MAX_OBSERVATIONS, require_at_most
from encompassing.validation import instance_of, is_whole, one_of, satisfies
from encompassing_plugins.ordinal.families.gaussian import GaussianCopula

_categories = satisfies(
    lambda k: is_whole(k, 2) and k <= MAX_CATEGORIES, f"a whole number from 2 to {MAX_CATEGORIES}"
)


@attrs.frozen
class TableGenerator(ABC):
    """Draws k x k tables, each from cell probabilities of its own. Empty categories are kept."""

    k: int = attrs.field(default=4, validator=_categories)

    @abstractmethod
    def cells(self, size: int, rng: Rng) -> Array:
        """Draw cell probabilities from the prior: (size, k, k)."""

    def tables(self, n: int, size: int, rng: Rng) -> Array:
        """Draw tables of n observations: (size, k, k)."""
        if not is_whole(n):
            raise ParameterError(f"{self!r} needs n to be a whole number from 1, got {n!r}.")
        require_at_most(n, MAX_OBSERVATIONS, "observations", "Use a smaller n.")
        cells = self.cells(size, rng).reshape(size, -1)
        counts = rng.multinomial(n, cells / cells.sum(axis=1, keepdims=True))
        return counts.reshape(size, self.k, self.k)

    def __call__(self, n: int, rng: Rng) -> Array:
        """One table, as `power_study` asks for it."""
        return self.tables(n, 1, np.random.default_rng(rng))[0]

    def _margins(self, size: int, rng: Rng) -> Array:
        """Row and column margins from (76): (2, size, k)."""
        return rng.dirichlet(np.full(self.k, self.k), (2, size))


@attrs.frozen
class NullTables(TableGenerator):
    """The null (75): a bivariate normal whose correlation is uniform on (-1, 1)."""

    def cells(self, size: int, rng: Rng) -> Array:
        copula = GaussianCopula()
        return copula.cells(copula.prior(size, rng), *self._margins(size, rng))


@attrs.frozen
class PossibilityA(TableGenerator):
    """The alternative (77): cell probabilities that are uniform on the simplex."""

    def cells(self, size: int, rng: Rng) -> Array:
        return rng.dirichlet(np.ones(self.k**2), size).reshape(size, self.k, self.k)


@attrs.frozen
class PossibilityB(TableGenerator):
    """The alternative (78): a mixture of 1 + Poisson(2) bivariate normals.

    The paper does not say where a threshold on [0, 1] cuts the mixture: at a quantile of the
    standard `"normal"`, or of the `"mixture"` itself. The thresholds follow (76), as it says,
    unless they are `uniform`, as its Table 3 suggests.
    """

    quantiles: str = attrs.field(
        default="normal", kw_only=True, validator=one_of("normal", "mixture")
    )
    uniform: bool = attrs.field(default=False, kw_only=True, validator=instance_of(bool))

    def cells(self, size: int, rng: Rng) -> Array:
        from scipy.special import ndtri

        mixtures, copula = _Mixtures.draw(size, rng), GaussianCopula()
        margins = (
            rng.dirichlet(np.ones(self.k), (2, size)) if self.uniform else self._margins(size, rng)
        )
        thresholds = margins.cumsum(axis=2)[..., :-1]
        cuts = ndtri(thresholds) if self.quantiles == "normal" else mixtures.quantiles(thresholds)
        within = np.diff(mixtures.below(cuts), prepend=0, append=1)
        cells = copula.cells(copula.prior(len(mixtures.weights), rng), *within)
        return mixtures.mixed(cells.reshape(len(cells), -1)).reshape(size, self.k, self.k)


@attrs.frozen(eq=False)
class _Mixtures:
    """The margins of a batch of mixtures, whose components lie end to end on one axis."""

    components: Array
    weights: Array
    means: Array

    @classmethod
    def draw(cls, size: int, rng: Rng) -> Self:
        components = 1 + rng.poisson(2, size)
        total = components.sum()
        weights = rng.standard_exponential((total, 1))
        return cls(components, weights, rng.standard_normal((2, total, 1)))

    def mixed(self, values: Array) -> Array:
        """Average (..., components, columns) over the components of each mixture."""
        starts = self.components.cumsum() - self.components
        totals = np.add.reduceat(self.weights, starts)
        return np.add.reduceat(self.weights * values, starts, axis=-2) / totals

    def below(self, cuts: Array) -> Array:
        """Each component's mass under its mixture's `cuts`, which are (2, mixtures, cuts)."""
        from scipy.special import ndtr

        return ndtr(cuts.repeat(self.components, axis=1) - self.means)

    def quantiles(self, levels: Array) -> Array:
        """By bisection of (-16, 16), to 2e-6."""
        cuts = np.zeros_like(levels)
        for step in 8 / 2 ** np.arange(23):
            cuts -= step * np.sign(self.mixed(self.below(cuts)) - levels)
        return cuts
