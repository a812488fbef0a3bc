"""Probability laws of ψ_X."""

from abc import ABC, abstractmethod

from encompassing.arrays import Psi, Rng
from encompassing.components.base import lacking


class Law(ABC):
    """A batch of laws of ψ_X, one for each sample or parameter that it was built from."""

    @abstractmethod
    def draw(self, size: int, rng: Rng) -> Psi:
        """Independent draws, on the axes (batch, size)."""

    def mean(self) -> Psi:
        """The expectation, as a single draw: on the axes (batch, 1)."""
        raise lacking(self, "mean", "the large-sample evaluation needs")
