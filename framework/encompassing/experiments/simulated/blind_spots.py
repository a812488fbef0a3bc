"""What counts in cells cannot see."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from encompassing.errors import CompositionError
from encompassing.execution.seeds import stream
from encompassing.experiments.simulated.process import Process

if TYPE_CHECKING:
    from encompassing.experiments.simulated.experiment import PartitionExperiment

_VALUES = 200_000
#: The share of a change in the cells that may be left once the free parameters have followed it.
_LEFT = 0.05


def has_covariate(process: Process, n: int) -> bool:
    """Whether the null or the map holds a field with one entry for each observation."""
    parts: tuple[Any, ...] = (process.null, process.observability)
    held = [attrs.asdict(p, recurse=False) if attrs.has(type(p)) else vars(p) for p in parts]
    return any(getattr(field, "shape", ())[:1] == (n,) for each in held for field in each.values())


def is_normalisation(experiment: PartitionExperiment, column: int) -> bool:
    """Whether the free parameters make up for another value of a fixed one, as for a probit's σ."""
    n, fitted = experiment.n, experiment.estimate()
    moved = fitted.copy()
    moved[column] -= min(0.2, 4 / n**0.5) * (fitted[column] or 1)
    repeats = max(_VALUES // n, 2)
    try:
        # One seed for both, so that their difference has little noise.
        before, after = (
            experiment.drawn(np.tile(params, (repeats, 1)), stream(0)).mean(axis=0) / n
            for params in (fitted, moved)
        )
    except CompositionError:
        return False
    law = experiment.law(fitted)
    changed = (law + after - before).clip(1e-12)
    changed /= changed.sum()
    change = (changed * np.log(changed / law.clip(1e-12))).sum()
    return bool(experiment.fit(changed).distance[0] <= _LEFT * change + 1e-10)
