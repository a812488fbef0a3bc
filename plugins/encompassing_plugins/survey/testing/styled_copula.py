"""A pair's table among all respondents: extreme or not, and careless or not."""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing_plugins.survey.styles.careless import MIDDLING, RANDOM, STRAIGHT, random_chances
from encompassing_plugins.survey.styles.extremity import ExtremeCopula, Tables
from encompassing_plugins.survey.styles.fitting import StyleFit

#: A careless respondent's favourite answer lies at one of these positions along a scale.
_POSITIONS = (np.arange(420) + 0.5) / 420
_WAYS = RANDOM, MIDDLING, STRAIGHT


class ItemKind(NamedTuple):
    """All that the styles need to know of an item."""

    #: Its categories' places on a scale of this size.
    places: tuple[int, ...]
    size: int
    rated: bool
    turned: bool


def kinds_by_length(kinds: Sequence[ItemKind]) -> dict[int, ItemKind]:
    """A copula sees only a table's shape, so each kind of item is padded to a length of its own."""
    lengths: dict[int, ItemKind] = {}
    for kind in sorted(set(kinds), key=lambda kind: (-kinds.count(kind), kind)):
        length = max(len(kind.places), 1)
        while length in lengths:
            length += 1
        lengths[length] = kind
    return lengths


@attrs.frozen(eq=False)
class CarelessAnswers:
    """Each answer is the respondent's favourite, or else is made at random.

    A respondent's *type* is their way of being careless, and their favourite's place on a scale.
    """

    #: Each type's share of all respondents, way after way.
    shares: Array
    #: The chance of keeping to the favourite, in each way.
    fidelities: Array

    @classmethod
    def of(cls, fit: StyleFit, group: int) -> "CarelessAnswers":
        """A way's fidelity is the one at which two answers agree as often as its rows' do."""
        counts = fit.careless.counts[0]
        size, answers = len(counts), counts.sum(axis=0)
        agreeing, compared = np.sum(counts * (counts - 1), axis=0), answers * (answers - 1)
        shares, fidelities = np.zeros((len(_WAYS), len(_POSITIONS))), np.zeros(len(_WAYS))
        for k, way in enumerate(_WAYS):
            if not (classes := 1 + np.flatnonzero(np.array(fit.kinds, str) == way)).size:
                continue
            own, by_favourite = fit.by_group[group].shares[classes], np.zeros(size)
            if way == STRAIGHT:
                by_favourite[fit.careless.favourites] = own
            else:
                by_favourite = random_chances(size, way)
            density = by_favourite[(_POSITIONS * size).astype(np.intp)] + 1e-100
            shares[k] = own.sum() * density / density.sum()
            weights = fit.mixture.chances[classes].sum(axis=0) * fit.rows.weights
            by_chance = np.sum(random_chances(size, way) ** 2)
            excess = weights @ agreeing / (weights @ compared + 1e-100) - by_chance
            fidelities[k] = np.sqrt(max(excess, 0) / (1 - by_chance + 1e-100))
        return cls(shares.ravel(), fidelities)

    def chances(self, kind: ItemKind) -> Array:
        """Of each answer on an item's scale: (types, answers)."""
        favourites = np.eye(kind.size)[(_POSITIONS * kind.size).astype(np.intp)]
        parts = [
            fidelity * favourites + (1 - fidelity) * random_chances(kind.size, way)
            for way, fidelity in zip(_WAYS, self.fidelities, strict=True)
        ]
        return np.concatenate(parts)[:, :: -1 if kind.turned else 1]

    def draw(self, types: Array, kind: ItemKind, rng: Rng) -> Array:
        """One answer from each of these types, as a place on the scale."""
        below = np.cumsum(self.chances(kind), axis=1)[types, :-1]
        return np.sum(below < rng.random((len(types), 1)), axis=1)


@attrs.frozen(eq=False, kw_only=True)
class StyledCopula(ExtremeCopula):
    """With σ and the careless held fixed, θ and the margins are all that a table has to fit."""

    careless: CarelessAnswers = attrs.field(repr=False)
    kinds: dict[int, ItemKind] = attrs.field(repr=False)

    def attentive_margins(self, margins: Array) -> Array:
        """What is left of an item's margins without the careless, on its whole scale."""
        kind = self.kinds[margins.shape[1]]
        left = margins @ self._placing(margins)
        if kind.rated:
            # By chance an answer can be rarer than the careless alone would make it.
            left = np.maximum(left - self.careless.shares @ self.careless.chances(kind), left / 20)
        return left / left.sum(axis=1, keepdims=True).clip(min=1e-100)

    def tables(self, rows: Array, columns: Array) -> Tables:
        attentive = super().tables(self.attentive_margins(rows), self.attentive_margins(columns))
        left, right = self._placing(rows), self._placing(columns)
        x, y = (self.kinds[side.shape[1]] for side in (rows, columns))
        shares = self.careless.shares * (x.rated or y.rated)
        # Nobody is careless with a continuous variable, which keeps its own margin.
        first, second = (
            (self.careless.chances(kind) @ placing.T)[None] if kind.rated else margins[:, None]
            for kind, placing, margins in ((x, left, rows), (y, right, columns))
        )
        careless = np.einsum("t,nti,ntj->nij", shares, first, second, optimize=True)
        careless = np.broadcast_to(careless, (len(rows), *careless.shape[1:]))

        def mixed(method: str, theta: Array, which: Array | slice) -> Array:
            values = (1 - shares.sum()) * left @ attentive(method, theta, which) @ right.T
            return values + careless[which] if method == "cells" else values

        return mixed

    def _placing(self, margins: Array) -> Array:
        """From a margin's padded categories to their places on the scale: (length, size)."""
        kind = self.kinds[margins.shape[1]]
        placing = np.zeros((margins.shape[1], kind.size))
        placing[np.arange(len(kind.places)), kind.places] = 1
        return placing
