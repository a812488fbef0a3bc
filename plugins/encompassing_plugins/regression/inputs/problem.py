"""A regression, ready to test."""

from typing import Any

import attrs

from encompassing.components.observability import ObservabilityMap
from encompassing_plugins.regression.null import LatentRegression


@attrs.frozen(eq=False)
class Outcome:
    """The data in the form that their map takes."""

    name: str
    observability: ObservabilityMap
    data: Any
    #: The labels of ordered categories.
    categories: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@attrs.frozen(eq=False)
class Problem:
    model: str
    null: LatentRegression
    outcome: Outcome
    #: How many rows were left out for a missing value.
    dropped: int = 0
