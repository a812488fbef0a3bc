"""Discrete distributions: the values of ψ_X where X is not finite."""

import attrs

from encompassing.arrays import Array


@attrs.frozen(eq=False)
class Atoms:
    """Distributions that put `weights` on `points`, in no particular order.

    `weights` is (replicates, draws, atoms) and sums to one over atoms. `points` has the same
    axes, and one more where X is a vector.
    """

    points: Array
    weights: Array
