"""How much of the latent covariance the members of a cluster share."""

import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.survey.testing.normal_scores import category_scores
from encompassing_plugins.survey.testing.roster import renumbered

_FACTORIALS = np.array([1.0, 2.0, 6.0])


def between_clusters(
    codes: Array, counts: list[Array], frequencies: Array, clusters: Array, strata: Array
) -> Array:
    """The latent covariance between two members of one cluster: (items, items).

    It is the analysis of variance of the normal scores within `strata`, which has one entry a
    cluster, with the attenuation of the scores undone.
    """
    shares, hermite = category_scores(counts)
    scores = np.take_along_axis(hermite[..., 0], codes.astype(np.intp), axis=1)
    sizes = np.bincount(clusters, frequencies)
    sums = np.array([np.bincount(clusters, frequencies * row) for row in scores])
    # Strata of one cluster have no spread of their own, and are pooled.
    strata = renumbered(np.where(np.bincount(strata)[strata] > 1, strata, -1))
    stratum_sizes = np.bincount(strata, sizes)
    stratum_sums = np.array([np.bincount(strata, row) for row in sums])

    of_clusters = (sums / sizes) @ sums.T
    within = ((scores * frequencies) @ scores.T - of_clusters) / max(sizes.sum() - len(sizes), 1)
    among = of_clusters - (stratum_sums / stratum_sizes) @ stratum_sums.T
    pairs = sizes.sum() - np.sum(sizes**2 / stratum_sizes[strata])
    observed = (among - (len(sizes) - len(stratum_sizes)) * within) / max(pairs, 1)

    answered = ((codes >= 0) @ frequencies / sizes.sum()).clip(min=0.01)
    slopes = np.einsum("ik,ik,ikd->id", shares, hermite[..., 0], hermite) * answered[:, None]
    # Mehler's series gives the scores' covariance from the latent one.
    terms = np.einsum("id,jd->dij", slopes, slopes / _FACTORIALS)
    latent = np.zeros_like(observed)
    for _ in range(8):
        rest = observed - latent**2 * (terms[1] + latent * terms[2])
        latent = (rest / terms[0].clip(min=1e-6)).clip(-1, 1)
    return latent
