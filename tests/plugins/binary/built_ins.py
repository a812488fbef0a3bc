"""The components of this area, each with the parts and data that it is checked among."""

import numpy as np

import encompassing as enc


def is_large(latent):
    return np.abs(latent) > 1


SIGN = {"null": enc.Normal(), "observability": enc.Sign(), "functional": enc.Identity(), "n": 30}
CHOICE = SIGN | {"null": enc.LatentUtilities(), "observability": enc.BinaryChoice()}
SETTINGS = [
    *[(setting[role], setting) for setting in (SIGN, CHOICE) for role in ("null", "observability")],
    (enc.BinaryReduction(is_large), SIGN | {"level_sets": 4}),
]
