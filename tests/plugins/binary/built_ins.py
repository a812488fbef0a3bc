"""The components of this area, each with the parts and data that it is checked among."""

import attrs
import numpy as np
from scipy import stats

import encompassing as enc
from encompassing_plugins.binary.maps import BinaryMap


def is_large(latent):
    return np.abs(latent) > 1


SIGN = {"null": enc.Normal(), "observability": enc.Sign(), "functional": enc.Identity(), "n": 30}
CHOICE = SIGN | {"null": enc.LatentUtilities(), "observability": enc.BinaryChoice()}
SETTINGS = [
    *[(setting[role], setting) for setting in (SIGN, CHOICE) for role in ("null", "observability")],
    (enc.BinaryReduction(is_large), SIGN | {"level_sets": 4}),
]


def with_a_latent_base(observability, test, data):
    base = stats.multivariate_normal([0, 0]) if test.null == CHOICE["null"] else stats.norm()
    parts = {"observability": observability, "alternative": enc.DirichletProcess(base=base)}
    attrs.evolve(test, **parts).run(data, n_resamples=3, rng=0, n_jobs=1)


OTHER_USES = {(BinaryMap, "pushed_forward"): with_a_latent_base}
