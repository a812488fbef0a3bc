"""The components of this area, each with the parts and data that it is checked among."""

import numpy as np

import encompassing as enc


def lifetimes(rng):
    time, censoring = rng.exponential(1, 60), rng.exponential(3, 60)
    return np.minimum(time, censoring), time <= censoring


LIFETIMES = {
    "null": enc.Exponential(),
    "observability": enc.RightCensoring(),
    "functional": enc.TotalTimeOnTest(),
    "data": lifetimes,
}
SETTINGS = [
    (enc.Exponential(rate_prior=(2, 2)), LIFETIMES),
    (enc.Weibull(shape_prior=(4, 4), rate_prior=(2, 2)), LIFETIMES),
    (enc.RightCensoring(), LIFETIMES),
    (enc.TotalTimeOnTest(), LIFETIMES),
]
