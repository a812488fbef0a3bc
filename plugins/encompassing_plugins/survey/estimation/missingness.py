"""Find items whose missing answers depend on other answers enough to pass for non-normality.

Those who skipped an item are compared with those who answered it, on every other item. An item is
flagged when a difference is both significant and large enough to move a test of this size.
"""

import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.ordinal.estimation.table_fit import margins
from encompassing_plugins.ordinal.families.gaussian_kernels import hermite_scores
from encompassing_plugins.survey.estimation.pairs import Pairs

#: The chance of flagging any item by each check, when answers are missing completely at random.
_FALSE_ALARM = 0.01
# Bounds on n times the χ² distance between those who answered and everyone. Margins and ρ absorb
# all but about 0.4% of a shift and 3% of a change of spread, so each bound leaves a pair's test
# a noncentrality of 0.3 or less.
_SHIFT_THAT_MATTERS = 30
_SPREAD_THAT_MATTERS = 10
# The shares of variance that a filter explains: of who answers an item, and of what they answer.
_DECIDES = 0.25
_RELATED = 0.05
_FILTER_ROWS = 20_000


def dependent_missingness(pairs: Pairs) -> dict[int, str]:
    """Each flagged item, and the item whose answers its missing ones depend on most."""
    totals = np.array([counts.sum() for counts in pairs.item_counts])
    x, y = pairs.indices
    if np.array_equal(pairs.n, totals[x]) and np.array_equal(pairs.n, totals[y]):
        return {}

    from scipy.special import chdtrc

    # Entry [skipped, other] compares those who skipped one item on their answers to another.
    measures = np.zeros((6, len(totals), len(totals)))
    for at, counts in pairs.tables():
        rows, columns = margins(counts)
        for skipped, other, stayed in ((y[at], x[at], rows), (x[at], y[at], columns)):
            everyone = np.array([pairs.item_counts[item] for item in other], dtype=float)
            measures[:, skipped, other] = _compare(stayed, everyone)
    chi2, df, shift, spread, spread_error, stayed = measures

    compared = df > 0
    surprise = np.where(compared, chdtrc(df.clip(min=1), chi2), 1)
    shifted = (surprise * compared.sum() < _FALSE_ALARM) & (shift > _SHIFT_THAT_MATTERS)

    # Those in the middle who say "don't know" show only as a change of spread, ρ² as large on
    # each other item. The items' changes are pooled, and are correlated by at most ρ².
    shared = np.nan_to_num(pairs.square(pairs.rho, 1.0)) ** 2
    weights = shared * (spread_error > 0)
    errors = weights * spread_error
    pooled, variance = (
        (weights * spread).sum(axis=1),
        np.einsum("ij,ij->i", errors @ shared, errors),
    )
    surprise = chdtrc(1, pooled**2 / (variance + 1e-300))
    # Items that are all but unrelated to it say nothing of an item's own spread.
    own_spread = pooled / (weights**2).sum(axis=1).clip(min=0.3**4)
    hollowed = surprise * np.count_nonzero(variance) < _FALSE_ALARM
    hollowed &= stayed.max(axis=1) * own_spread**2 / 2 > _SPREAD_THAT_MATTERS

    # Where many items offer "don't know", each may pass alone while their pairs' misfits add up.
    z, known = pooled / np.sqrt(variance + 1e-300), (variance > 0) & ~hollowed
    if (count := known.sum()) > 1:
        together = _combined(z, known, pairs, totals)
        typical = np.mean((np.sqrt(stayed.max(axis=1) / 2) * own_spread)[known]) ** 2
        matters = typical * np.sqrt(count * (count - 1) / 2) > _SPREAD_THAT_MATTERS
        if matters and chdtrc(1, together**2) < _FALSE_ALARM:
            hollowed |= z * np.sign(together) > 1

    evidence = np.where(shifted.any(axis=1)[:, None], shift * shifted, weights * np.abs(spread))
    flagged = np.flatnonzero(shifted.any(axis=1) | hollowed)
    return {int(item): pairs.names[evidence[item].argmax()] for item in flagged}


def _combined(z: Array, known: Array, pairs: Pairs, totals: Array) -> float:
    """The items' z-scores as one. They are correlated as far as the same people skip them."""
    everyone = pairs.respondents(pairs.answers.codes[0].max(axis=0) >= 0)
    shares = totals[known] / everyone
    both = pairs.square(pairs.n, totals)[np.ix_(known, known)] / everyone
    deviations = np.sqrt(shares * (1 - shares))
    overlap = (both - np.outer(shares, shares)) / np.outer(deviations, deviations)
    return float(z[known].sum() / np.sqrt(max(overlap.clip(min=0).sum(), 1)))


def filtered_items(pairs: Pairs) -> dict[int, str]:
    """The items that a question outside the test both gates and predicts, each with its name."""
    if not pairs.filters:
        return {}

    from scipy.special import chdtrc

    rows = slice(None, None, -(-pairs.answers.codes.shape[2] // _FILTER_ROWS))
    codes = pairs.answers.codes[0, :, rows]
    gappy = np.flatnonzero((codes < 0).any(axis=1))
    counts = 1.0 if pairs.frequencies is None else pairs.frequencies[rows]
    answered, values = (codes[gappy] >= 0) * counts, codes[gappy].astype(float)
    sums = np.stack([answered, answered * values, answered * values**2])
    found: dict[int, str] = {}
    for name, levels in pairs.filters.items():
        members = (levels[rows, None] == np.arange(levels.max() + 1)).astype(float)
        asked = (members.T * counts).sum(axis=1)
        n, first, second = sums @ members
        decides, related = _explained(asked, n, n), _explained(n, first, second)
        df, size = np.count_nonzero(n, axis=1) - 1, n.sum(axis=1)
        surprise = chdtrc(df.clip(min=1), size * related) * len(gappy) * len(pairs.filters)
        # n times the χ² distance, on the filter, between those who answered and everyone.
        shift = decides * (asked.sum() - size) * rows.step
        flagged = (decides > _DECIDES) & (shift > _SHIFT_THAT_MATTERS)
        flagged &= (related > _RELATED) & (surprise < _FALSE_ALARM)
        found = dict.fromkeys(gappy[flagged].tolist(), name) | found
    return found


def _explained(n: Array, first: Array, second: Array) -> Array:
    """The share of variance between levels, from each one's count, sum and sum of squares."""
    grand = first.sum(axis=-1) ** 2 / n.sum(axis=-1).clip(min=1)
    between = np.sum(first**2 / n.clip(min=1), axis=-1) - grand
    return between / (second.sum(axis=-1) - grand).clip(min=1e-6)


def _compare(stayed: Array, everyone: Array) -> list[Array]:
    """Compare an item's counts among those who answered another with its counts over all."""
    total, kept = everyone.sum(axis=1).clip(min=1), stayed.sum(axis=1)
    left = total - kept
    shares, own = everyone / total[:, None], stayed / kept.clip(min=1)[:, None]
    # The sampling variance of a mean over those who stayed, as a multiple of one answer's.
    sampling = np.where((kept >= 10) & (left >= 10), left / (total * kept.clip(min=1)), np.nan)
    distance = np.sum((own - shares) ** 2 / np.where(shares > 0, shares, 1), axis=1)
    df = np.where(np.isnan(sampling), 0, np.count_nonzero(everyone, axis=1) - 1)

    scores = hermite_scores(shares)[..., 0]
    squares = scores**2 / np.sum(shares * scores**2, axis=1, keepdims=True).clip(min=1e-12)
    spread = np.sum((own - shares) * squares, axis=1)
    error = np.sqrt(sampling * np.sum(shares * (squares - 1) ** 2, axis=1))
    # A binary item's spread is fixed by its mean.
    error[df < 2] = 0
    measures = [distance / sampling, df, kept * (distance - df * sampling), spread, error, kept]
    return list(np.nan_to_num(measures))
