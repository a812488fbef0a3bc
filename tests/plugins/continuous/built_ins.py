"""The components of this area, each with the parts and data that it is checked among."""

from scipy import stats

import encompassing as enc

NORMALITY = {
    "null": enc.NormalLocationScale(weight=1, df=4),
    "observability": enc.TotalObservability(),
    "functional": enc.DistanceToNormal(),
    "n": 40,
}
SETTINGS = [
    *[(NORMALITY[role], NORMALITY) for role in ("null", "observability", "functional")],
    (enc.Moments(), NORMALITY),
]
OTHER_USES = {
    (enc.TotalObservability, "reveals"): lambda part, test, data: part.experiment(
        enc.SciPyNull(stats.norm), data
    )
}
