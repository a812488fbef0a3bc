"""A functional and a divergence as a user would write them."""

import attrs
import numpy as np

import encompassing as enc


@attrs.frozen
class Hellinger(enc.Functional):
    measures_misfit = True

    def __call__(self, psi, experiment):
        fitted = experiment.law(experiment.fit(psi).params).reshape(psi.shape)
        return 1 - np.sqrt(psi * fitted).reshape(*psi.shape[:2], -1).sum(axis=2)


@attrs.frozen
class MedianShift(enc.Divergence):
    def __call__(self, m0, m1):
        return np.median(m1, axis=1) - np.median(m0, axis=1)
