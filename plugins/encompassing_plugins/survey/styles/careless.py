"""Respondents who answer without regard to content: at random, or in a straight line.

Random answers may be spread evenly, or be *middling*, with a bell around the scale's middle.
Items with the same number of answers form a *block*. The block that says most about a respondent
leads: a straight line is named by its answer there, and may have any answer in the other blocks.
"""

import math
from functools import cached_property

import attrs
import numpy as np

from encompassing.arrays import Array

RANDOM, MIDDLING, STRAIGHT = "random", "middling", "straight-lining"

#: One who answers at random has chances of their own: Dirichlet, with this mean weight an answer.
EVENNESS = 8.0
#: The Beta law of the share of a straight-liner's answers that leave the line.
SLIPS = (0.15, 3.0)
#: Fewer equal answers than this are no line.
_SHORTEST_LINE = 4
#: Keying is judged without the lines, but without no more rows than this: leaving out honest
#: people with the lowest answer throughout would set unrelated items against each other.
_MOST_LEFT_OUT = 0.15
_MOST_ZIGZAGS = 500


@attrs.frozen(eq=False, slots=False)
class Careless:
    """The careless classes' likelihoods of some rows, and what those rows say of the keying."""

    #: (items, rows)
    codes: Array
    sizes: Array
    #: The items that the file holds mirrored, so that a straight line zigzags.
    turned: Array
    #: Whether a line at an end contradicts itself. If not, an honest respondent could give it.
    has_ends: bool = False

    @cached_property
    def blocks(self) -> list[Array]:
        """The items of each block, the leading one first."""
        blocks = [np.flatnonzero(self.sizes == size) for size in np.unique(self.sizes)]
        return sorted(blocks, key=lambda block: -len(block) * np.log(self.sizes[block[0]]))

    @property
    def favourites(self) -> Array:
        """The leading block's answers in which a line counts as careless."""
        lead = self.blocks[0]
        answers = np.arange(self.sizes[lead[0]] if len(lead) >= _SHORTEST_LINE else 0)
        return answers if self.has_ends else answers[1:-1]

    @property
    def kinds(self) -> list[str]:
        return [RANDOM, MIDDLING] + [STRAIGHT] * len(self.favourites)

    @cached_property
    def log_likelihoods(self) -> Array:
        """(classes, rows): for each of the `kinds`, with a line at each of the `favourites`."""
        from scipy.special import logsumexp

        lead, *others = self.counts
        lines = _in_line(lead)[self.favourites]
        for counts in others:
            lines += logsumexp(_in_line(counts), axis=0) - np.log(len(counts))
        random = [sum(_at_random(each, kind) for each in self.counts) for kind in self.kinds[:2]]
        logs = np.vstack([*random, lines])
        return np.where(self.undecidable, -np.inf, logs)

    @cached_property
    def undecidable(self) -> Array:
        """The rows that have one end of the scale throughout, where that may be honest."""
        counts = self.counts[0]
        constant = np.maximum(counts[0], counts[-1]) == counts.sum(axis=0).clip(min=1)
        return constant & (not self.has_ends)

    def keyed(self, weights: Array) -> "Careless":
        """With `has_ends` decided: whether some related items point in opposite directions."""
        lead, counts = self.blocks[0], self.counts[0]
        if len(lead) < _SHORTEST_LINE:
            return self
        lines = counts.max(axis=0) >= 0.9 * counts.sum(axis=0)
        left_out = min(_MOST_LEFT_OUT * weights.sum() / max(weights @ lines, 1e-100), 1)
        weights = weights * (1 - left_out * lines)
        codes = self._as_answered(lead)
        answered = (codes >= 0) * np.sqrt(weights)
        means = (codes * answered**2).sum(axis=1) / np.sum(answered**2, axis=1).clip(min=1e-100)
        centred = (codes - means[:, None]) * answered
        squares = centred**2 @ (codes >= 0).T
        r = centred @ centred.T / np.sqrt(squares * squares.T).clip(min=1e-100)
        np.fill_diagonal(r, 0)
        n = (answered @ answered.T) ** 2 / (answered**2 @ answered.T**2).clip(min=1e-100)
        noise = (2 * np.sqrt(np.log(len(lead))) + 0.5) / np.sqrt(n.clip(min=1))
        clear = max(0.15, np.median(np.abs(r).max(axis=0)) / 2)
        return attrs.evolve(self, has_ends=bool(np.any(r < -np.maximum(clear, noise))))

    def zigzag(self, surprise: Array) -> "Careless | None":
        """The turning of items that would make lines of the most rows, weighted by `surprise`."""
        lead = self.blocks[0]
        if len(lead) < _SHORTEST_LINE:
            return None
        counts, size = self.counts[0], self.sizes[lead[0]]
        folded = (counts + counts[::-1])[: size // 2].max(axis=0, initial=0)
        total = counts.sum(axis=0)
        rows = (folded >= 0.9 * total) & (counts.max(axis=0) < 0.9 * total)
        rows &= 2 * total > len(lead)
        at = np.flatnonzero(rows)[np.argsort(-surprise[rows], kind="stable")[:_MOST_ZIGZAGS]]
        if len(at) < 3:
            return None
        codes = self.codes[:, at].astype(float)
        signs = np.sign(2 * codes - (self.sizes[:, None] - 1)) * (codes >= 0)
        agreement = signs[lead].T @ signs[lead]
        alike = np.abs(agreement) >= 0.8 * (np.abs(signs[lead]).T @ np.abs(signs[lead]))
        best = np.argmax(alike @ surprise[at].clip(min=1))
        turned = signs @ (alike[best] * np.sign(agreement[best])) < 0
        return Careless(self.codes, self.sizes, turned ^ (turned[lead].mean() > 0.5))

    def _as_answered(self, block: Array) -> Array:
        codes, last = self.codes[block], np.int8(self.sizes[block[0]] - 1)
        return np.where(self.turned[block, None] & (codes >= 0), last - codes, codes)

    @cached_property
    def counts(self) -> list[Array]:
        """How often each row gave each answer, in each block: (answers, rows)."""
        found = []
        for block in self.blocks:
            codes = self._as_answered(block)
            found.append(np.stack([(codes == k).sum(axis=0) for k in range(self.sizes[block[0]])]))
        return found


def _rising(start: float, steps: Array) -> Array:
    """log of start (start + 1) ... (start + steps - 1)."""
    return np.cumsum(np.log(np.append(1, start + np.arange(steps.max(initial=0)))))[steps]


def random_chances(size: int, kind: str) -> Array:
    """Of each answer: even, or for the middling as many heads as `size` - 1 coins would show."""
    weights = np.array([float(math.comb(size - 1, k)) for k in range(size)]) ** (kind == MIDDLING)
    return weights / weights.sum()


def _at_random(counts: Array, kind: str) -> Array:
    total = EVENNESS * len(counts)
    weights = total * random_chances(len(counts), kind)
    return sum(map(_rising, weights, counts)) - _rising(total, counts.sum(axis=0))


def _in_line(counts: Array) -> Array:
    """For a line at each answer. A slip goes to any of the others."""
    total = counts.sum(axis=0)
    slips = total - counts
    logs = _rising(SLIPS[0], slips) + _rising(SLIPS[1], counts) - _rising(sum(SLIPS), total)
    return logs - slips * np.log(max(len(counts) - 1, 1))
