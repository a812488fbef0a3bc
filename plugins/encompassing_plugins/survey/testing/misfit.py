"""The misfit of every pair of items, and of every binary item's triples."""

from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.components.functional import Functional
from encompassing.experiments.experiment import Experiment
from encompassing.laws.atoms import Atoms
from encompassing.validation import instance_of
from encompassing_plugins.ordinal.testing.smooth_misfit import CombinedMisfit
from encompassing_plugins.survey.testing.cohort import Cohort
from encompassing_plugins.survey.testing.experiment import require_survey
from encompassing_plugins.survey.testing.labels import ROUGH, SMOOTH, TRIPLES, Labels
from encompassing_plugins.survey.testing.pair_misfits import PairMisfits
from encompassing_plugins.survey.testing.weighted import Weighted


@attrs.frozen
class QuestionnaireMisfit(Functional):
    """λ of a distribution of answers, over all groups. `labels` says what each output is.

    `pair` is any functional of a table. Each tested pair has n times its outputs, and each binary
    item has the score of its triples.
    """

    pair: Functional = attrs.field(default=CombinedMisfit(), validator=instance_of(Functional))

    @property
    def measures_misfit(self) -> bool:  # type: ignore[override]
        return self.pair.measures_misfit

    def review(self, test: Any, experiment: Experiment) -> Iterable[str]:
        require_survey(self, experiment)
        return ()

    def __call__(self, psi: Atoms, experiment: Experiment) -> Array:
        replicates, draws, rows = psi.weights.shape
        even = not psi.weights.strides[2] or not np.ptp(psi.weights)
        points, outputs = psi.points.reshape(replicates * draws, rows, -1), []
        for cohort, roster, span in require_survey(self, experiment).parts(rows):
            masses = None if even else rows * psi.weights.reshape(-1, rows)[:, span]
            samples = Weighted.of(cohort, points[:, span].transpose(0, 2, 1), roster, masses)
            if cohort.tested.size:
                values = PairMisfits.of(self.pair, cohort)(samples)
                outputs.append(values.reshape(len(points), -1))
            if (triples := cohort.triples).items.size:
                cubes = samples.cubes(triples.members, triples.splits)
                outputs.append(triples.scores(cubes, cohort.null))
        return np.concatenate(outputs, axis=1).reshape(replicates, draws, -1)

    def labels(self, experiment: Experiment) -> Labels:
        parts, before = [], 0
        for group, cohort in enumerate(require_survey(self, experiment).cohorts):
            pairs, (x, y) = before + np.arange(len(cohort.tested)), cohort.tested_items
            parts += [Labels.alike(kind, group, pairs, x, y) for kind in self._kinds(cohort)]
            parts.append(Labels.alike(TRIPLES, group, -1, cohort.triples.items, -1))
            before += len(pairs)
        return Labels.joined(parts)

    def _kinds(self, cohort: Cohort) -> list[str]:
        count = PairMisfits.of(self.pair, cohort).outputs if cohort.tested.size else 0
        if isinstance(self.pair, CombinedMisfit) and count == 2:
            return [SMOOTH, ROUGH]
        return [f"output {k}" for k in range(count)]
