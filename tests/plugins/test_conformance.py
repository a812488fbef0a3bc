"""Every built-in component keeps the contract that outsiders' components are held to."""

import inspect

import numpy as np
import pytest

import encompassing as enc
from encompassing.conformance import checks
from encompassing.conformance.suite import KINDS
from encompassing.discovery.registry import registry


def answers(latent, cuts):
    return np.searchsorted(cuts, latent)


def table_from(copula):
    theta = np.median(copula.prior(101, np.random.default_rng(0)), axis=0)

    def table(rng):
        rows, columns = answers(copula.sample(theta[None], 300, rng)[0], [0.25, 0.5, 0.8]).T
        return np.bincount(4 * rows + columns, minlength=16).reshape(4, 4)

    return table


def lifetimes(rng):
    time, censoring = rng.exponential(1, 60), rng.exponential(3, 60)
    return np.minimum(time, censoring), time <= censoring


def questionnaire(rng):
    return answers(rng.standard_normal((200, 3)) + rng.standard_normal((200, 1)), [-1, 0, 1])


def is_large(latent):
    return np.abs(latent) > 1


TABLE = {
    "null": enc.GaussianCopula(),
    "observability": enc.Discretization(),
    "data": table_from(enc.GaussianCopula()),
}
SIGN = {"null": enc.Normal(), "observability": enc.Sign(), "functional": enc.Identity(), "n": 30}
CHOICE = SIGN | {"null": enc.LatentUtilities(), "observability": enc.BinaryChoice()}
NORMALITY = {
    "null": enc.NormalLocationScale(weight=1, df=4),
    "observability": enc.TotalObservability(),
    "functional": enc.DistanceToNormal(),
    "n": 40,
}
LIFETIMES = {
    "null": enc.Exponential(),
    "observability": enc.RightCensoring(),
    "functional": enc.TotalTimeOnTest(),
    "data": lifetimes,
}
SURVEY = {
    "null": enc.MultivariateGaussian(3),
    "observability": enc.Questionnaire(),
    "alternative": enc.BayesianBootstrap(),
    "functional": enc.QuestionnaireMisfit(),
    "evaluation": enc.LargeSample(),
    "calibration": enc.FittedNull(),
    "combination": enc.StepDown(),
    "data": questionnaire,
}
COPULAS = [
    enc.GaussianCopula(),
    enc.StudentCopula(),
    enc.ClaytonCopula(),
    enc.GumbelCopula(),
    enc.FrankCopula(),
    enc.CarelessCopula(),
]

SETTINGS = [
    *[
        (copula, TABLE | {"data": table_from(copula), "evaluation": enc.LargeSample()})
        for copula in COPULAS
    ],
    *[(setting[role], setting) for setting in (SIGN, CHOICE) for role in ("null", "observability")],
    *[
        (setting[role], setting)
        for setting in (NORMALITY, SURVEY)
        for role in ("null", "observability", "functional")
    ],
    (enc.BinaryReduction(is_large), SIGN | {"level_sets": 4}),
    (enc.Moments(), NORMALITY),
    (enc.Exponential(rate_prior=(2, 2)), LIFETIMES),
    (enc.Weibull(shape_prior=(4, 4), rate_prior=(2, 2)), LIFETIMES),
    (enc.RightCensoring(), LIFETIMES),
    (enc.TotalTimeOnTest(), LIFETIMES),
    (enc.Degenerate(), TABLE | {"functional": enc.Identity()}),
    *[
        (kind(), TABLE)
        for kind in (
            enc.Discretization,
            enc.DirichletProcess,
            enc.BayesianBootstrap,
            enc.ManifestExpectation,
            enc.LatentExpectation,
            enc.Identity,
            enc.Lambda0,
            enc.Lambda1,
            enc.Lambda2,
            enc.SmoothMisfit,
            enc.CombinedMisfit,
            enc.Shift,
            enc.Wasserstein,
            enc.L1,
            enc.KullbackLeibler,
        )
    ],
]


def checks_in(component, setting):
    companions = {
        role: part
        for role, part in setting.items()
        if not any(isinstance(component, kind) and role == KINDS[kind][0] for kind in KINDS)
    }
    return checks(component, **{"level_sets": 20} | companions)


@pytest.mark.parametrize("check", [c for pair in SETTINGS for c in checks_in(*pair)], ids=str)
def test_built_in_conforms(check):
    check()


def test_no_built_in_is_left_out():
    offered = [
        entry.load()
        for entry in registry().entries.values()
        if entry.kind == "component" and entry.plugin.startswith("encompassing-")
    ]
    concrete = {
        each for each in offered if issubclass(each, tuple(KINDS)) and not inspect.isabstract(each)
    }
    assert concrete == {type(component) for component, _ in SETTINGS}
