"""The components of this area, each with the parts and data that it is checked among."""

import numpy as np
from scipy import stats

import encompassing as enc

X = np.random.default_rng(0).standard_normal((80, 2))
CUTS = (-0.5, 0.3, 1.0, 2.0)


def latent(rng):
    return 0.3 + X @ [0.8, 0.5] + rng.standard_normal(len(X))


TOBIT = {
    "null": enc.LatentRegression(X),
    "observability": enc.Censoring(left=0),
    "alternative": enc.BayesianBootstrap(),
    "functional": enc.IntervalMisfit(),
    "evaluation": enc.LargeSample(),
    "data": lambda rng: np.maximum(latent(rng), 0),
}
BRACKETS = TOBIT | {"data": lambda rng: np.searchsorted(CUTS, latent(rng))}
COUNTS = TOBIT | {
    "null": enc.SciPyNull(stats.norm),
    "observability": enc.Brackets(CUTS, counted=True),
    "data": lambda rng: rng.multinomial(500, np.diff(stats.norm.cdf(CUTS), prepend=0, append=1)),
}
SETTINGS = [
    *[(TOBIT[role], TOBIT) for role in ("null", "observability", "functional")],
    (enc.Thresholds(), BRACKETS),
    (enc.Brackets(CUTS), BRACKETS),
    (COUNTS["null"], COUNTS),
]
