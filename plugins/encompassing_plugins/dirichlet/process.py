"""The Dirichlet process alternative."""

import math
from typing import Any, ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array, Samples
from encompassing.components.alternative import AlternativeModel
from encompassing.errors import CompositionError
from encompassing.experiments.experiment import Experiment, FiniteExperiment
from encompassing.laws.law import Law
from encompassing.validation import is_positive, positive, satisfies
from encompassing_plugins.dirichlet.finite import DirichletLaw


def _frozen(base: Any) -> Any:
    if isinstance(base, list | tuple | np.ndarray):
        return tuple(np.asarray(base, dtype=object).ravel().tolist())
    return base


def _is_base(base: Any) -> bool:
    if isinstance(base, tuple):
        return all(map(is_positive, base)) and math.isclose(sum(base), 1, abs_tol=1e-6)
    return base is None or hasattr(base, "rvs")


@attrs.frozen
class DirichletProcess(AlternativeModel):
    """ψ ~ DP(n0 F0), so that ψ_X ~ DP(n0 F0∘g⁻¹): a Dirichlet where X is finite.

    `concentration` is n0, the prior's weight in observations. `base` is F0, a frozen SciPy
    distribution of the latent variable; for a finite X it may instead be F0∘g⁻¹, the cells'
    probabilities. By default the weight is spread evenly over the cells of a finite X, and
    otherwise the experiment chooses F0.
    """

    manifest_suffices: ClassVar[bool] = True

    concentration: float = attrs.field(default=1.0, validator=positive)
    base: Any = attrs.field(
        default=None,
        converter=_frozen,
        validator=satisfies(
            _is_base, "a frozen SciPy distribution, or positive cell probabilities that sum to 1"
        ),
    )

    def posterior(self, samples: Samples, experiment: Experiment) -> Law:
        if isinstance(experiment, FiniteExperiment):
            return DirichletLaw(samples + self.concentration * self._pushed_forward(experiment))
        if isinstance(self.base, tuple):
            raise CompositionError(
                f"{self!r} gives cell probabilities, but {experiment.observability!r} has no "
                "cells. Give base as a frozen SciPy distribution."
            )

        from encompassing_plugins.dirichlet.sticks import ProcessLaw

        return ProcessLaw(samples, self.concentration, self.base, experiment)

    def latent_posterior(self, latent: Array, params: Array, experiment: Experiment) -> Law:
        # The posterior is DP(n0 F0 + Σ δ_ξ), and (22) moves each of its atoms to g(ξ).
        return self.posterior(experiment.manifest(latent, params), experiment)

    def _pushed_forward(self, experiment: FiniteExperiment) -> Array:
        """F0∘g⁻¹, by (22)."""
        cells = math.prod(experiment.shape)
        if self.base is None:
            return np.full(experiment.shape, 1 / cells)
        if isinstance(self.base, tuple):
            if len(self.base) != cells:
                raise CompositionError(
                    f"{self!r} has {len(self.base)} probabilities for {cells} cells. "
                    "Give one a cell."
                )
            return np.reshape(self.base, experiment.shape)
        probabilities = experiment.base_probabilities(self.base)
        if not (probabilities > 0).all():
            raise CompositionError(
                "DirichletProcess has a base that gives no mass to some value of X, so the "
                "alternative rules that value out. Choose a base that reaches every cell."
            )
        return probabilities
