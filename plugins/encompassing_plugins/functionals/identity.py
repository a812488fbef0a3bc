"""The functional that summarises nothing."""

import attrs

from encompassing.arrays import Array, Psi
from encompassing.components.functional import Functional
from encompassing.errors import CompositionError
from encompassing.experiments.experiment import Experiment, FiniteExperiment
from encompassing.laws.law import Law
from encompassing.laws.univariate import UnivariateLaw


@attrs.frozen
class Identity(Functional):
    """ψ_X itself: every cell's probability but the first, which the rest determine.

    For a binary X that is one output, P(X = 1).
    """

    def __call__(self, psi: Psi, experiment: Experiment) -> Array:
        if not isinstance(experiment, FiniteExperiment):
            raise CompositionError(
                f"Identity() needs finitely many values of X, which {experiment.observability!r} "
                "does not give. Choose a functional that summarises ψ_X."
            )
        return psi.reshape(*psi.shape[:2], -1)[..., 1:]

    def exact(self, law: Law, experiment: Experiment) -> UnivariateLaw:
        return law.univariate()
