"""The components of this area, each with the parts and data that it is checked among."""

import numpy as np

import encompassing as enc


def questionnaire(rng):
    latent = rng.standard_normal((200, 3)) + rng.standard_normal((200, 1))
    return np.searchsorted([-1, 0, 1], latent)


SURVEY = {
    "null": enc.MultivariateGaussian(3),
    "observability": enc.Questionnaire(),
    "alternative": enc.BayesianBootstrap(),
    "functional": enc.QuestionnaireMisfit(),
    "evaluation": enc.LargeSample(),
    "calibration": enc.FittedOrPosterior(),
    "combination": enc.StepDown(),
    "data": questionnaire,
}
SETTINGS = [(SURVEY[role], SURVEY) for role in ("null", "observability", "functional")]
