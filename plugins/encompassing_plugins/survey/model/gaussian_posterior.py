"""The posterior of jointly normal items: where a chain starts, and how long it runs."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.experiments.health import SamplerHealth
from encompassing_plugins.survey.model.gaussian_sweeps import OUTERMOST, Chain, advance
from encompassing_plugins.survey.model.null import QuestionnaireDraws
from encompassing_plugins.survey.model.rows import single_rows

if TYPE_CHECKING:
    from encompassing_plugins.survey.estimation.counting import Answers

#: The answers that a kernel visits before Python can see a Ctrl-C.
_ANSWERS_A_CALL = 2**23
_SETTLING = 4


def draw_posterior(
    answers: Answers, start: Array, draws: int, rng: Rng, completions: int
) -> QuestionnaireDraws:
    """One chain from the root `start`, (items, items)."""
    from scipy.special import ndtr

    answers, firsts = single_rows(answers)
    codes = answers.codes[0].astype(np.int8)
    # A row with no answer says nothing, and its latent values would only slow the chain.
    weights = (codes.max(axis=0) >= 0) * answers.weights
    chain = _started(codes, weights, answers.sizes, start)
    roots, cuts = np.empty((draws, *chain.root.shape)), np.empty((draws, *chain.cuts.shape))
    burn_in, spacing = _schedule(codes)

    advance(chain, _SETTLING, True, roots[:1], cuts[:1], rng)
    step = max(_ANSWERS_A_CALL // codes.size, 1)
    for done in range(0, burn_in, step):
        advance(chain, min(step, burn_in - done), False, roots[:1], cuts[:1], rng)

    completed = np.empty((completions, len(codes), len(firsts)), np.int8)
    taken = -(-np.arange(1, completions + 1) * draws // max(completions, 1))
    stops = sorted({*range(0, draws, max(step // spacing, 1)), *taken.tolist(), draws})
    for first, last in pairwise(stops):
        advance(chain, spacing, False, roots[first:last], cuts[first:last], rng)
        if (due := taken == last).any():
            completed[due] = chain.filled[:, firsts]

    sweeps = _SETTLING + burn_in + draws * spacing
    health = SamplerHealth("Metropolis within Gibbs", chain.moves.min(keepdims=True) / sweeps)
    return QuestionnaireDraws(roots.reshape(draws, -1), np.diff(ndtr(cuts)), completed, health)


def _started(codes: Array, weights: Array, sizes: Array, start: Array) -> Chain:
    from scipy.special import ndtri

    items, rows = codes.shape
    cuts = np.full((items, sizes.max() + 1), OUTERMOST)
    cuts[:, 0] = -OUTERMOST
    latent = np.zeros((items, rows + (sizes - 1).sum()), np.float32)
    for item, size in enumerate(sizes):
        shares = np.bincount(codes[item] + 1, weights, size + 1)[1:] + 1
        shares = shares / shares.sum()
        below = np.cumsum(shares)
        cuts[item, 1:size] = ndtri(below[:-1])
        latent[item, :rows] = np.append(ndtri(below - shares / 2), 0)[codes[item]]
    # A chain leaves a nearly singular matrix very slowly, and pairwise estimates often give one.
    ridge = items / (items + weights.sum())
    root = np.linalg.cholesky((1 - ridge) * start @ start.T + ridge * np.eye(items))
    return Chain(
        codes=codes,
        filled=codes.clip(min=0),
        sizes=sizes.astype(np.intp),
        weights=np.concatenate([weights, np.ones(latent.shape[1] - rows)]),
        latent=latent,
        cuts=cuts,
        root=root,
        inverse=np.tril(np.linalg.inv(root)),
        moves=np.zeros(items),
    )


def _schedule(codes: Array) -> tuple[int, int]:
    """The sweeps before the first draw, and between two."""
    answered = max(np.count_nonzero(codes >= 0, axis=1).min() / codes.shape[1], 0.2)
    return round(40 / answered), 1
