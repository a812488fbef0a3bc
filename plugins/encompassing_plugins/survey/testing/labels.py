"""What each output of a questionnaire's functional is about."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from encompassing.arrays import Array

SMOOTH, ROUGH, TRIPLES = "smooth misfit", "G²", "triples"


@attrs.frozen(eq=False)
class Labels:
    """One entry an output in each array. An output about one item has -1 for `pair` and `y`."""

    kind: Array
    group: Array
    #: The position among the tested pairs, which count group after group.
    pair: Array
    #: The positions of the items.
    x: Array
    y: Array

    @classmethod
    def alike(cls, kind: str, *positions: Array | int) -> Self:
        return cls(*np.broadcast_arrays(np.array(kind, object), *positions))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        fields = (attrs.astuple(part, recurse=False) for part in parts)
        return cls(*map(np.concatenate, zip(*fields, strict=True)))
