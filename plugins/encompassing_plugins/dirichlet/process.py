"""The Dirichlet process alternative."""

from typing import Any

import attrs

from encompassing.arrays import Samples
from encompassing.components.alternative import AlternativeModel
from encompassing.experiment import Experiment, FiniteExperiment
from encompassing.law import Law
from encompassing.validation import positive
from encompassing_plugins.dirichlet.finite import DirichletLaw


@attrs.frozen
class DirichletProcess(AlternativeModel):
    """ψ ~ DP(n0 F0), so that ψ_X ~ DP(n0 F0∘g⁻¹): a Dirichlet where X is finite.

    `concentration` is n0, the prior's weight in observations. `base` is F0, a frozen SciPy
    distribution of the latent variable. By default the weight is spread evenly over the cells of
    a finite X, and otherwise the experiment chooses F0.
    """

    concentration: float = attrs.field(default=1.0, validator=positive)
    base: Any = None

    def posterior(self, samples: Samples, experiment: Experiment) -> Law:
        if not isinstance(experiment, FiniteExperiment):
            from encompassing_plugins.dirichlet.sticks import ProcessLaw

            return ProcessLaw(samples, self.concentration, self.base, experiment)
        if self.base is None:
            return DirichletLaw(samples + self.concentration / samples[0].size)
        return DirichletLaw(samples + self.concentration * experiment.base_probabilities(self.base))
