"""Each answer as the mean of a standard normal within its category."""

import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.ordinal.families.gaussian_kernels import hermite_scores


def category_scores(counts: list[Array]) -> tuple[Array, Array]:
    """Each item's shares, (items, categories + 1), and its three Hermite means on a third axis.

    The last category, which the code -1 finds, stands for no answer and holds zeros.
    """
    shares = np.zeros((len(counts), max(map(len, counts)) + 1))
    for row, own in zip(shares, counts, strict=True):
        row[: len(own)] = own / max(own.sum(), 1e-300)
    return shares, hermite_scores(shares) * (shares > 0)[..., None]
