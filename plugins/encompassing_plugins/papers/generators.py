"""The laws from which section 6 of paper 2 draws its tables."""

from abc import ABC, abstractmethod
from typing import ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.errors import ParameterError
from encompassing.limits import MAX_CATEGORIES, MAX_OBSERVATIONS, require_at_most
from encompassing.validation import is_whole, satisfies
from encompassing_plugins.ordinal.gaussian import GaussianCopula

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
    """The alternative (78): a mixture of 1 + Poisson(2) bivariate normals."""

    reading: ClassVar[str] = (
        "The paper does not say where a threshold on [0, 1] cuts the mixture (B). "
        "We cut at its standard normal quantile."
    )

    def cells(self, size: int, rng: Rng) -> Array:
        from scipy.special import ndtr, ndtri

        components = 1 + rng.poisson(2, size)
        total, copula = components.sum(), GaussianCopula()
        cuts = ndtri(self._margins(size, rng).cumsum(axis=2)[..., :-1])
        centred = cuts.repeat(components, axis=1) - rng.standard_normal((2, total, 1))
        margins = np.diff(ndtr(centred), prepend=0, append=1)
        weights = rng.standard_exponential((total, 1, 1))
        weighted = weights * copula.cells(copula.prior(total, rng), *margins)
        mixed = np.add.reduceat(weighted, components.cumsum() - components)
        return mixed / mixed.sum(axis=(1, 2), keepdims=True)
