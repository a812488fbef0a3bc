"""The posterior of jointly normal items: where a chain starts, and how long it runs."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.execution.progress import tracked
from encompassing.experiments.health import SamplerHealth
from encompassing_plugins.survey.model.gaussian_sweeps import OUTERMOST, Chain, advance
from encompassing_plugins.survey.model.null import QuestionnaireDraws
from encompassing_plugins.survey.model.rows import single_rows

if TYPE_CHECKING:
    from encompassing_plugins.survey.estimation.counting import Answers

#: The answers that a kernel visits before Python can see a Ctrl-C.
_ANSWERS_A_CALL = 2**23
#: Sweeps in which the latent values settle before the correlations may move.
_SETTLING = 4
_LONGEST_MEMORY = 40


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
    burn_in, spacing = _schedule(chain, draws)
    advance(chain, _SETTLING, True, roots[:1], cuts[:1], rng)

    # Draws are numbered from 0, and the burn-in by the negative numbers before them.
    step = max(_ANSWERS_A_CALL // (codes.size * spacing), 1)
    completed = np.empty((completions, len(codes), len(firsts)), np.int8)
    taken = -(-np.arange(1, completions + 1) * draws // max(completions, 1))
    stops = sorted({*range(-burn_in, draws, step), 0, *taken.tolist(), draws})
    calls: Iterable[tuple[int, int]] = pairwise(stops)
    if burn_in + draws > 4 * step:
        calls = tracked(calls, len(stops) - 1, "Sampling the posterior")
    for first, last in calls:
        if first < 0:
            advance(chain, (last - first) * spacing, False, roots[:1], cuts[:1], rng)
        else:
            advance(chain, spacing, False, roots[first:last], cuts[first:last], rng)
        if (due := taken == last).any():
            completed[due] = chain.filled[:, firsts]

    sweeps = _SETTLING + (burn_in + draws) * spacing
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
        cuts[item, 1:size] = ndtri(np.cumsum(shares)[:-1])
        density = np.exp(-(cuts[item, : size + 1] ** 2) / 2) / np.sqrt(2 * np.pi)
        latent[item, :rows] = np.append(-np.diff(density) / shares, 0)[codes[item]]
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


def _schedule(chain: Chain, draws: int) -> tuple[int, int]:
    """How many draws to discard first, and the sweeps between two.

    A chain remembers for longer the less an item's answers reveal of its latent values, as with
    rare answers and many gaps. In a larger sample its start is more standard errors away.
    """
    total = chain.weights.sum()
    # The latent values start at their categories' means, whose variance is what is revealed.
    revealed = np.array([chain.weights @ values**2 for values in chain.latent]) / max(total, 1)
    least = revealed[revealed > 0].min(initial=1)
    memory = min(1.5 / least**2, _LONGEST_MEMORY)
    spacing = max(int(min(memory / 2, 2 * memory / draws)), 1)
    return int((10 + memory * np.log(max(total / 50, 1))) / spacing), spacing
