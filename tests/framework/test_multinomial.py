import numpy as np
import pytest
from scipy import stats

from encompassing.laws.multinomial import multinomial


@pytest.mark.parametrize("n", [1, 7, 60, 801, 5_000, 10**6, 10**12])
def test_every_cell_is_binomial(n):
    cells = np.array([0.6, 0.0, 0.017, 0.25, 1e-4, 0.1329, 0.0])
    counts = multinomial(n, np.tile(cells, (200_000, 1)), np.random.default_rng(n))
    assert (counts.sum(axis=1) == n).all()
    assert not counts[:, cells == 0].any()
    for p, drawn in zip(cells[cells > 0], counts.T[cells > 0], strict=True):
        law = stats.binom(n, p)
        levels = np.r_[1e-3, np.linspace(0.02, 0.98, 30), 1 - 1e-3]
        cuts = np.unique(np.floor(stats.norm.ppf(levels, law.mean(), law.std())).clip(0, n - 1))
        expected = np.diff(np.r_[0, law.cdf(cuts), 1]) * len(drawn)
        seen = np.bincount(np.searchsorted(cuts, drawn), minlength=len(expected))
        assert stats.chisquare(seen, expected).pvalue > 1e-4


def test_each_row_has_its_own_probabilities():
    assert multinomial(9, np.eye(3), np.random.default_rng(0)).tolist() == (9 * np.eye(3)).tolist()
