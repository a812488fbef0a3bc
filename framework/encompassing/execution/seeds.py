"""One printable seed a run, and an independent stream for each piece of work."""

import secrets
from typing import TypeAlias

import numpy as np

from encompassing.arrays import Rng
from encompassing.errors import ParameterError
from encompassing.validation import is_whole

RngLike: TypeAlias = int | np.integer | np.random.Generator | np.random.SeedSequence | None


def seed_from(rng: RngLike) -> int:
    """The seed that repeats a run: `rng` itself if it is a number, else one drawn from it."""
    if rng is None:
        return secrets.randbits(32)
    if isinstance(rng, np.random.Generator | np.random.SeedSequence):
        return int(np.random.default_rng(rng).integers(2**53))
    if not is_whole(rng, 0):
        raise ParameterError(
            f"rng must be None, a whole number from 0 or a NumPy Generator, got {rng!r}."
        )
    return int(rng)


def stream(seed: int, *key: int) -> Rng:
    """The child of `seed` that `key` names. It is the same on any worker."""
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key)))
