"""Simulate wellbeing.csv. Run it from the project's root. Nobody gave these answers."""

import numpy as np
import pandas as pd

RESPONDENTS = 1_000
#: Each item's true loading on its own trait. The negative ones are worded the other way round.
LOADINGS = {
    "energy": [0.8, 0.75, -0.7, 0.7, -0.65, 0.6],
    "worry": [0.8, -0.75, 0.7, 0.7, -0.65, 0.6],
}
BETWEEN_TRAITS = -0.3
THRESHOLDS = np.array([-1.3, -0.5, 0.4, 1.2])
#: The spread of extreme responding, and the shares who answer at random or in a straight line.
SIGMA, AT_RANDOM, STRAIGHT = 0.3, 0.08, 0.04

rng = np.random.default_rng(1)
loadings = np.concatenate(list(LOADINGS.values()))
traits = rng.multivariate_normal([0, 0], [[1, BETWEEN_TRAITS], [BETWEEN_TRAITS, 1]], RESPONDENTS)
noise = np.sqrt(1 - loadings**2) * rng.normal(size=(RESPONDENTS, len(loadings)))
latent = traits.repeat(6, axis=1) * loadings + noise
extremity = np.exp(SIGMA * rng.normal(size=(RESPONDENTS, 1)))
answers = 1 + np.searchsorted(THRESHOLDS, latent * extremity)

lot = rng.random((RESPONDENTS, 1))
answers = np.where(lot < AT_RANDOM, rng.integers(1, 6, answers.shape), answers)
answers = np.where(lot > 1 - STRAIGHT, rng.integers(1, 6, lot.shape), answers)

data = pd.DataFrame(answers, columns=[f"{name}{k}" for name in LOADINGS for k in range(1, 7)])
data.insert(0, "id", np.arange(1001, 1001 + RESPONDENTS))
data.to_csv("docs/examples/wellbeing.csv", index=False, lineterminator="\n")
