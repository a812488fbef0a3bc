"""Any parts, built in or a user's own, run together or are refused with a remedy that works."""

import inspect
import random
import re
from functools import cache

import attrs
import numpy as np
import pytest

import encompassing as enc
from tests.plugins.built_ins import SETTINGS, checks_in
from tests.plugins.own_parts import Hellinger, MedianShift


@attrs.frozen
class OwnAlternative(enc.AlternativeModel):
    def posterior(self, samples, experiment):
        return enc.DirichletLaw(samples + 0.5)


@attrs.frozen
class OwnBPTV(enc.BPTV):
    def given(self, params, experiment, alternative):
        return enc.DirichletLaw(experiment.n * experiment.law(params) + 0.5)


@attrs.frozen
class OwnNull(enc.NullModel):
    def prior(self, size, rng):
        return rng.normal(0, 1, (size, 1))

    def sample(self, theta, n, rng):
        return rng.logistic(theta, 1, (len(theta), n))


@attrs.frozen
class OwnMap(enc.ObservabilityMap):
    def observe(self, latent):
        return np.maximum(latent, -0.5)


ROLES = {
    "null": enc.NullModel,
    "alternative": enc.AlternativeModel,
    "bptv": enc.BPTV,
    "functional": enc.Functional,
    "divergence": enc.Divergence,
    "evaluation": enc.Evaluation,
    "calibration": enc.Calibration,
    "combination": enc.Combination,
}
PROCEDURE = (enc.Evaluation, enc.Calibration, enc.Combination)
OFFERED = [getattr(enc, name) for name in dir(enc) if name[0].isupper()]
BUILT_IN = {
    **{type(part).__name__: part for part, _ in SETTINGS},
    **{
        kind.__name__: kind()
        for kind in OFFERED
        if inspect.isclass(kind) and issubclass(kind, PROCEDURE) and not inspect.isabstract(kind)
    },
    "Simulation": enc.Simulation(4, 4),
}
OWN = [OwnNull(), OwnAlternative(), OwnBPTV(), Hellinger(), MedianShift()]
CHOICES = {
    role: [part for part in (*BUILT_IN.values(), *OWN) if isinstance(part, kind)]
    for role, kind in ROLES.items()
}
MODELS = {
    type(part).__name__: (part, setting)
    for part, setting in (*SETTINGS, (OwnMap(), {"null": OwnNull(), "n": 60}))
    if isinstance(part, enc.ObservabilityMap)
}


@cache
def model(name):
    setting = checks_in(*MODELS[name])[0].setting
    return attrs.evolve(setting.test, evaluation=shortened(setting.test.evaluation)), setting.data()


def shortened(evaluation):
    return BUILT_IN["Simulation"] if isinstance(evaluation, enc.Simulation) else evaluation


@cache
def bound(name, null):
    test, data = model(name)
    return test.observability.experiment(null, data)


def changes(chance):
    roles = [role for role in ROLES if chance.random() < (0.1 if role == "null" else 0.35)]
    return {role: chance.choice(CHOICES[role]) for role in roles}


def refusal(name, test):
    try:
        experiment = bound(name, test.null)
    except enc.EncompassingError:
        # The data are not of this null's kind. The model's own null is the remedy.
        return refusal(name, attrs.evolve(test, null=model(name)[0].null))
    try:
        test.run(experiment, n_resamples=2, rng=0, n_jobs=1)
    except enc.EncompassingError as refused:
        parts = attrs.astuple(test, recurse=False)
        if str(refused).startswith("The test failed") and not any(part in OWN for part in parts):
            raise
        return str(refused)
    return None


def remedies(test, message):
    """Each test that a refusal proposes after its first sentence, with one part changed."""
    for named in re.findall(r"\b([A-Z]\w+)\(\)", message.partition(". ")[2]):
        for role, kind in ROLES.items():
            if isinstance(part := BUILT_IN.get(named), kind):
                yield attrs.evolve(test, **{role: part})


def dead_end(name, changed):
    """A refusal from which following the remedies never leads to a run, if there is one."""
    tests = [attrs.evolve(model(name)[0], **changed)]
    for test in tests:
        if (message := refusal(name, test)) is None:
            return None
        tests += [each for each in remedies(test, message) if each not in tests]
    return message


@pytest.mark.usefixtures("rough_chances")
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", MODELS)
def test_every_refusal_leads_to_a_run(name):
    chance = random.Random(0)
    tried = [changes(chance) for _ in range(40)]
    assert [(each, end) for each in tried if (end := dead_end(name, each))] == []


def test_a_copula_is_not_blamed_on_the_table_tests_own_parts():
    @attrs.frozen
    class Half(enc.GaussianCopula):
        def sample(self, theta, n, rng):
            return rng.random((len(theta), n, 2))

    @attrs.frozen
    class Broken(Half):
        def cdf(self, points, theta):
            raise IndexError("mine")

    table = np.array([[30, 20, 9], [20, 30, 20], [9, 20, 30]])
    default, paper = (
        enc.polychoric_test(table, p, n_resamples=1).test for p in ("default", "paper")
    )
    with pytest.raises(enc.CompositionError, match=r"Override cdf too\.$"):
        attrs.evolve(paper, null=Half()).run(table)
    with pytest.raises(IndexError, match="mine"):
        attrs.evolve(default, null=Broken()).run(table)
