"""A copula fitted to tables of probabilities, each at its own margins."""

from functools import cached_property

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.experiments.experiment import Loss
from encompassing_plugins.ordinal.families.copula import Copula, margins


@attrs.frozen(eq=False, slots=False)
class TableFit:
    """The two-step fit of `tables`, (N, r, c). The fitted cells are computed on first use."""

    copula: Copula
    tables: Array
    theta: Array
    distance: Array

    @cached_property
    def margins(self) -> tuple[Array, Array]:
        return margins(self.tables)

    @property
    def params(self) -> Array:
        return np.concatenate([self.theta, *self.margins], axis=1)

    @cached_property
    def cells(self) -> Array:
        return self.copula.cells(self.theta, *self.margins)

    @cached_property
    def slopes(self) -> Array:
        return self.copula.slopes(self.theta, *self.margins)


def fit_tables(copula: Copula, psi: Array, loss: Loss = "kl", precise: bool = False) -> TableFit:
    """Fit every table of probabilities on the last two axes. The other axes become one."""
    tables = np.ascontiguousarray(psi, dtype=float).reshape(-1, *psi.shape[-2:])
    return TableFit(copula, tables, *copula.closest(tables, loss, precise))
