"""Test binary items three at a time: a pair of them is saturated, but a triple is not."""

import itertools

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.ordinal.estimation.standard_errors import thresholds
from encompassing_plugins.ordinal.families.gaussian import GaussianCopula
from encompassing_plugins.survey.estimation.counting import Answers
from encompassing_plugins.survey.estimation.pairs import Pairs, fit_counts

#: Each binary item is tested with the pairs among this many of its closest items.
_PARTNERS = 9
#: The three pairs of a triple, each followed by the item left out.
_ORDERS = ((0, 1, 2), (0, 2, 1), (1, 2, 0))
_SIGNS = np.einsum("i,j,k->ijk", *[np.array([1, -1])] * 3)


@attrs.frozen(eq=False)
class Triples:
    """Chosen triples, and how their residuals add up to a score for each binary item.

    A skewed trait leaves the triple (i, j, k) a residual in proportion to the product of its
    loadings, which is i's loading times ρ_jk. So item i's score signs each residual by ρ_jk:
    reversed items do not cancel, and factors need not share a direction.
    """

    members: Array
    #: The code at which each item is split in two. Longer scales are split near their median.
    splits: Array
    #: The binary items that get a score.
    items: Array
    #: The weight of each triple in the score of each of its members: (triples, 3).
    weights: Array

    @classmethod
    def among(cls, pairs: Pairs, usable: Array) -> "Triples":
        """Choose triples in which every pair is `usable`."""
        rho = pairs.square(np.where(usable, pairs.rho, np.nan), np.nan)
        binary = np.flatnonzero([np.count_nonzero(counts) == 2 for counts in pairs.item_counts])
        closest = np.argsort(-np.abs(rho[binary]), axis=1)[:, :_PARTNERS]
        chosen = {
            tuple(sorted((item, *others)))
            for item, partners in zip(binary, closest, strict=True)
            for others in itertools.combinations(partners, 2)
        }
        members = np.array(sorted(chosen), dtype=np.intp).reshape(-1, 3)
        opposite = np.stack(
            [rho[members[:, i], members[:, j]] for i, j, _ in _ORDERS[::-1]], axis=1
        )
        complete = ~np.isnan(opposite).any(axis=1)
        members, opposite = members[complete], opposite[complete]
        weights = np.sign(opposite) * np.sqrt(np.abs(opposite.prod(axis=1, keepdims=True)))
        splits = [np.abs(2 * np.cumsum(c) - c.sum()).argmin() + 1 for c in pairs.item_counts]
        return cls(members, np.array(splits, np.int8), np.intersect1d(binary, members), weights)

    def scores(self, answers: Answers) -> Array:
        """(samples, items), centred near zero under the null."""
        if not self.items.size:
            return np.empty((len(answers.codes), 0))
        cubes = answers.cubes(self.members, self.splits)
        residuals = standardised_residuals(cubes.reshape(-1, 2, 2, 2)).reshape(len(cubes), -1, 1)
        terms = (residuals * self.weights).reshape(len(cubes), -1)
        sums = [np.bincount(self.members.ravel(), row, len(self.splits)) for row in terms]
        return np.array(sums)[:, self.items]


def standardised_residuals(cubes: Array) -> Array:
    """How far each 2x2x2 table of counts is from the normal one that has its two-way margins."""
    n = np.einsum("nijk->n", cubes).clip(min=1)
    faces = [cubes.take(0, axis=1 + k) + cubes.take(1, axis=1 + k) for _, _, k in _ORDERS]
    rho = [fit_counts(GaussianCopula(), face)[0].theta[:, 0] for face in faces]
    sides = [np.einsum(f"nijk->n{axis}", cubes) / n[:, None] for axis in "ijk"]
    expected = np.prod([side[:, 0] - side[:, 1] for side in sides], axis=0)
    expected += _dependence([thresholds(side)[:, 0] for side in sides], rho)

    # The margins leave one free direction: the cells move by ±excess, and none may go negative.
    cells = cubes.reshape(-1, 8).T
    signs = _SIGNS.ravel()
    excess = (signs @ cells - n * expected) / 8
    excess = excess.clip(-cells[signs < 0].min(axis=0), cells[signs > 0].min(axis=0))
    return excess * np.sqrt(np.sum(1 / (cells - np.outer(signs, excess) + 1), axis=0))


def _dependence(h: list[Array], rho: list[Array]) -> Array:
    """What the correlations add to E[Π sign(h - ξ)], by Plackett's identity along t ρ."""
    from scipy.special import erf

    total = np.zeros_like(h[0])
    nodes, weights = np.polynomial.legendre.leggauss(6)
    # t = 1 - u² crowds the nodes where a high correlation makes the integrand steep.
    for u, weight in zip((nodes + 1) / 2, weights, strict=True):
        a, b, c = ((1 - u**2) * each for each in rho)
        determinant = (1 - a * a - b * b - c * c + 2 * a * b * c).clip(min=1e-6)
        for (i, j, k), full, (r, ik, jk) in zip(
            _ORDERS, rho, ((a, b, c), (b, a, c), (c, a, b)), strict=True
        ):
            rest = 1 - r * r
            density = np.exp((r * h[i] * h[j] - (h[i] ** 2 + h[j] ** 2) / 2) / rest) / np.sqrt(rest)
            gap = h[k] * rest - (ik - r * jk) * h[i] - (jk - r * ik) * h[j]
            total += weight * u * full * density * erf(gap / np.sqrt(2 * rest * determinant))
    return total * 2 / np.pi
