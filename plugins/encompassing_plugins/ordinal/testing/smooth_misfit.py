"""Misfit along the few smooth directions in which real tables leave a copula."""

import math
from typing import ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.components.functional import Functional
from encompassing.components.stand_ins import is_written_for
from encompassing.errors import CompositionError
from encompassing.execution.compiled import kernel
from encompassing.experiments.experiment import Experiment
from encompassing.validation import as_tuple, instance_of, is_finite, satisfies
from encompassing_plugins.ordinal.estimation.table_fit import TableFit
from encompassing_plugins.ordinal.families.gaussian_kernels import hermite_scores

DIRECTIONS = 5


def smooth_components(fit: TableFit) -> Array:
    """The residuals' coordinates z along five directions: (N, 5). Under the null, √n z ~ N(0, I).

    With normal scores x and y, the latter signed by the correlation, the directions are
    x²y + xy² and x²y - xy² (asymmetry), then (x² - 2|ρ|xy + y²)², x³y + xy³ and x³y - xy³ (tails).
    The third is Mardia's kurtosis, positive where the joint tails are heavy. They are made
    orthonormal under the fitted table, after the margins and the scores of θ. One that a small
    table has no room for gets 0.
    """
    x, y = (hermite_scores(margin) for margin in fit.margins)
    components = _project(fit.tables, fit.cells, np.ascontiguousarray(fit.slopes), x, y)
    # At the boundary the fit is exact, and the directions are not defined.
    components[fit.distance == 0] = 0
    return components


@attrs.frozen
class SmoothMisfit(Functional):
    """λ = Σ w z², over the five `smooth_components` of a two-way table's residuals."""

    measures_misfit: ClassVar[bool] = True

    weights: tuple[float, ...] = attrs.field(
        default=(1.0, 0.7, 0.8, 0.5, 0.1),
        converter=as_tuple,
        validator=satisfies(
            lambda w: len(w) == DIRECTIONS and all(is_finite(each) and each >= 0 for each in w),
            "five numbers that are not negative",
        ),
    )

    def of(self, fit: TableFit) -> Array:
        return np.einsum("nk,k->n", smooth_components(fit) ** 2, self.weights)

    def __call__(self, psi: Array, experiment: Experiment) -> Array:
        return self.of(_table_fit(self, psi, experiment)).reshape(psi.shape[:2])


@attrs.frozen
class CombinedMisfit(Functional):
    """Two outputs from one fit: the smooth misfit, and 2λ0, which has no blind spot."""

    measures_misfit: ClassVar[bool] = True

    smooth: SmoothMisfit = attrs.field(default=SmoothMisfit(), validator=instance_of(SmoothMisfit))

    def of(self, fit: TableFit) -> Array:
        return np.column_stack([self.smooth.of(fit), 2 * fit.distance])

    def __call__(self, psi: Array, experiment: Experiment) -> Array:
        fit = _table_fit(self, psi, experiment)
        # One fit serves both outputs, unless the smooth misfit has its own way to its value.
        if is_written_for(self.smooth, SmoothMisfit, "__call__"):
            smooth = self.smooth.of(fit)
        else:
            smooth = self.smooth(psi, experiment).reshape(len(fit.distance))
        return np.column_stack([smooth, 2 * fit.distance]).reshape(*psi.shape[:2], 2)


def _table_fit(owner: Functional, psi: Array, experiment: Experiment) -> TableFit:
    fit = experiment.fit(psi)
    if not isinstance(fit, TableFit):
        raise CompositionError(
            f"{type(owner).__name__} needs two ordinal answers, which "
            f"{experiment.observability!r} does not give. Use Lambda0()."
        )
    return fit


@kernel
def _project(tables: Array, fitted: Array, slopes: Array, x: Array, y: Array) -> Array:
    """Gram-Schmidt by Cholesky's method, on functions from which the row means are removed."""
    count, q, r, c = slopes.shape
    extra = q + DIRECTIONS
    size = c + extra
    components = np.zeros((count, DIRECTIONS))
    # The last row of `gram` holds the inner products with the residuals.
    gram, own = np.empty((size + 1, size)), np.empty(size)
    values, means = np.empty((extra, r * c)), np.empty(extra)
    weights, residuals = np.empty(r * c), np.empty(r * c)
    for t in range(count):
        covariance, x_variance, y_variance = 0.0, 1e-100, 1e-100
        for i in range(r):
            for j in range(c):
                weights[i * c + j] = fitted[t, i, j]
                residuals[i * c + j] = tables[t, i, j] - fitted[t, i, j]
                covariance += fitted[t, i, j] * x[t, i, 0] * y[t, j, 0]
                x_variance += fitted[t, i, j] * x[t, i, 0] ** 2
                y_variance += fitted[t, i, j] * y[t, j, 0] ** 2
        rho = covariance / math.sqrt(x_variance * y_variance)
        sign = math.copysign(1.0, rho)
        gram.fill(0.0)
        for i in range(r):
            row = 1e-100
            for j in range(c):
                at, p = i * c + j, fitted[t, i, j]
                for k in range(q):
                    values[k, at] = slopes[t, k, i, j] / p if p > 1e-12 else 0.0
                left, right = sign * x[t, i, 1] * y[t, j, 0], x[t, i, 0] * y[t, j, 1]
                values[q, at], values[q + 1, at] = left + right, left - right
                left, right = x[t, i, 2] * y[t, j, 0], x[t, i, 0] * y[t, j, 2]
                squares = x[t, i, 1] * y[t, j, 1]
                values[q + 2, at] = (1 + 2 * rho**2) * squares - 2 * rho * (left + right)
                values[q + 3, at], values[q + 4, at] = sign * (left + right), left - right
                row += p
            for k in range(extra):
                means[k] = 0.0
                for j in range(c):
                    means[k] += fitted[t, i, j] * values[k, i * c + j]
                means[k] /= row
            for j in range(c):
                p = fitted[t, i, j]
                share = p / row
                gram[j, j] += p
                for other in range(j + 1):
                    gram[j, other] -= share * fitted[t, i, other]
                for k in range(extra):
                    values[k, i * c + j] -= means[k]
                    gram[c + k, j] += p * values[k, i * c + j]
        for k in range(extra):
            for other in range(k + 1):
                total = 0.0
                for at in range(r * c):
                    total += weights[at] * values[k, at] * values[other, at]
                gram[c + k, c + other] = total
            total = 0.0
            for at in range(r * c):
                total += residuals[at] * values[k, at]
            gram[size, c + k] = total

        for k in range(size):
            own[k] = gram[k, k]
        for k in range(size):
            # What is left of a function that the earlier ones span is rounding error.
            pivot = gram[k, k]
            scale = 1 / math.sqrt(pivot) if pivot > 1e-8 * own[k] + 1e-14 else 0.0
            for below in range(k + 1, size + 1):
                gram[below, k] *= scale
                for other in range(k + 1, min(below + 1, size)):
                    gram[below, other] -= gram[below, k] * gram[other, k]
        for k in range(DIRECTIONS):
            components[t, k] = gram[size, c + q + k]
        # With no correlation to sign y by, the two asymmetries trade places on reversal.
        if abs(rho) < 1e-9:
            first, second = components[t, 0], components[t, 1]
            components[t, 0] = components[t, 1] = math.sqrt((first**2 + second**2) / 2)
    return components
