"""How likely each whole row of answers is for an attentive respondent.

The correlations are approximated by a few factors. At each node of extremity, a row's answers are
taken in turn, and a normal law of its factors is updated by matching moments (assumed density
filtering). The product of the steps' probabilities is the row's likelihood. Gaps are skipped.

That normal law is a working model, whatever the null is. Its extremity takes up heavier tails.
"""

from typing import NamedTuple

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.execution.blocks import run_pieces
from encompassing_plugins.ordinal.families.gaussian import GaussianCopula
from encompassing_plugins.survey.styles.extremity import NODES, WEIGHTS, node_thresholds

WORKING_COPULA = GaussianCopula()

_MOST_FACTORS = 12
#: No item is taken to follow from the others more closely than this share of its variance allows.
_LEAST_UNIQUENESS = 0.08
_ROWS_AT_ONCE = 2**10
#: Single precision holds the normal law's tail this far out.
_FAR = 9.0


class Scores(NamedTuple):
    log_likelihood: Array
    #: The posterior mean of u.
    extremity: Array


def count_factors(matrix: Array, n: float) -> int:
    """How many eigenvalues stand out from the later ones by more than sampling would make them."""
    values = np.linalg.eigvalsh(np.nan_to_num(matrix))
    later = np.cumsum(values) / np.arange(1, len(values) + 1)
    edge = (1 + np.sqrt(len(values) / max(n, 1))) ** 2
    stands_out = (values > edge * later) & (values > 0.9)
    return int(np.clip(np.argmin(stands_out[::-1]), 1, _MOST_FACTORS))


def principal_axes(matrix: Array, factors: int) -> Array:
    """Loadings, (items, factors), that reproduce the known correlations. NaN is unknown."""
    unknown = np.isnan(matrix) | np.eye(len(matrix), dtype=bool)
    common = 0.5 * np.eye(len(matrix))
    for _ in range(8):
        values, vectors = np.linalg.eigh(np.where(unknown, common, matrix))
        loadings = vectors[:, -factors:] * np.sqrt(values[-factors:].clip(min=0))
        shares = np.sum(loadings**2, axis=1, keepdims=True) / (1 - _LEAST_UNIQUENESS)
        loadings /= np.sqrt(shares.clip(min=1))
        common = loadings @ loadings.T
    return loadings


@attrs.frozen(eq=False)
class Attentive:
    """The attentive respondents of one group."""

    loadings: Array
    #: Each item's answers' bounds, (2, nodes, answers + 1). The last is for no answer.
    bounds: list[Array]

    @classmethod
    def of(cls, matrix: Array, factors: int, counts: list[Array], sigma: float) -> "Attentive":
        """`counts` has each item's numbers of answers. Half an answer more keeps each possible."""
        bounds: dict[int, Array] = {}
        for size in {len(each) for each in counts}:
            alike = [item for item, each in enumerate(counts) if len(each) == size]
            padded = np.array([counts[item] for item in alike]) + 0.5
            cuts = np.zeros((len(alike), len(NODES), 0))
            if size > 1:
                cuts = node_thresholds(padded / padded.sum(axis=1, keepdims=True), sigma)
            edges = np.pad(cuts, ((0, 0), (0, 0), (1, 1)), constant_values=(-1e3, 1e3))
            sides = np.array([[*range(size), 0], [*range(1, size + 1), size]])
            both = edges[..., sides].swapaxes(1, 2)
            bounds |= dict(zip(alike, both[:, :, : None if sigma else 1].astype("f4"), strict=True))
        loadings = principal_axes(matrix, factors).astype("f4")
        return cls(loadings, [bounds[item] for item in range(len(counts))])

    def huddled(self, codes: Array, weights: Array, least_offset: float) -> "Attentive":
        """The law of respondents who all have the same traits: the mean ones of these rows."""
        from scipy.special import ndtr

        means = []
        for bounds, answers in zip(self.bounds, codes, strict=True):
            low, high = bounds[:, bounds.shape[1] // 2].astype(float)
            mass = (np.exp(-(low**2) / 2) - np.exp(-(high**2) / 2)) / np.sqrt(2 * np.pi)
            total = (mass / (ndtr(high) - ndtr(low) + 1e-12))[answers] @ weights
            means.append(total / ((answers >= 0) @ weights + 1e-100))
        common = self.loadings @ np.linalg.lstsq(self.loadings, means)[0].astype("f4")
        common *= max(
            least_offset * np.linalg.norm(self.loadings) / np.linalg.norm(common + 1e-9), 1
        )
        own = np.sqrt(1 - np.sum(self.loadings**2, axis=1))
        moved = [(b - mean) / sd for b, mean, sd in zip(self.bounds, common, own, strict=True)]
        return Attentive(np.zeros((len(moved), 1), "f4"), moved)

    def score(self, codes: Array, n_jobs: int = 1) -> Scores:
        """For `codes` of (items, rows)."""
        pieces = max(-(-codes.shape[1] // _ROWS_AT_ONCE), 1)
        job = _Piece(self, codes)
        logs = np.concatenate(list(run_pieces(job, pieces, n_jobs, "Response styles")), axis=1)
        if len(logs) == 1:
            return Scores(logs[0], np.zeros(logs.shape[1]))
        top = logs.max(axis=0)
        relative = np.exp(logs - top)
        total = WEIGHTS @ relative
        return Scores(top + np.log(total), WEIGHTS * NODES @ relative / total)

    def filter(self, codes: Array) -> Array:
        """The rows' log-likelihoods at each node: (nodes, rows)."""
        from scipy.special import ndtr

        nodes, k = self.bounds[0].shape[1], self.loadings.shape[1]
        lanes = nodes * codes.shape[1]
        mean, total = np.zeros((k, lanes), "f4"), np.zeros(lanes)
        covariance = np.eye(k, dtype="f4")[..., None].repeat(lanes, axis=2)
        for loading, bounds, answers in zip(self.loadings, self.bounds, codes, strict=True):
            shared = (loading @ covariance.reshape(k, -1)).reshape(k, lanes)
            scale = 1 / np.sqrt(loading @ shared + (1 - loading @ loading))
            ends = (bounds.take(answers, axis=2).reshape(2, lanes) - loading @ mean) * scale
            # The lower tail is the accurate one, so an interval above zero is mirrored.
            side = np.copysign(np.float32(1), -(ends[0] + ends[1]))
            ends *= side
            high = ends.max(axis=0).clip(-_FAR, _FAR)
            low = np.minimum(ends.min(axis=0), high - 1e-3).clip(min=-_FAR - 2)
            chance = ndtr(high) - ndtr(low)
            enters, leaves = (np.exp(-x * x / 2) * 0.39894228 / chance for x in (low, high))
            shift = enters - leaves
            narrowing = (shift * shift - low * enters + high * leaves).clip(0, 1)
            shared *= scale
            mean += shared * (side * shift)
            for row, part in zip(covariance, shared * narrowing, strict=True):
                row -= part * shared
            total += np.log(chance)
        return total.reshape(nodes, -1)


@attrs.frozen(eq=False)
class _Piece:
    model: Attentive
    codes: Array

    def __call__(self, index: int) -> Array:
        return self.model.filter(self.codes[:, index * _ROWS_AT_ONCE :][:, :_ROWS_AT_ONCE])
