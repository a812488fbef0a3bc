"""No override is ever ignored: each public method of each built-in, overridden in turn."""

import inspect
from contextlib import suppress

import attrs
import pytest

import encompassing as enc
from encompassing.conformance import ConformanceError, checks
from encompassing.conformance.overrides import is_honoured
from tests.plugins.built_ins import AREAS, SETTINGS, checks_in

pytestmark = pytest.mark.usefixtures("rough_chances")

RUN = {"n_resamples": 3, "rng": 0, "n_jobs": 1}
SIGN, TABLE = AREAS["binary"].SIGN, AREAS["ordinal"].TABLE
EXACT = {"evaluation": enc.Exact(), "calibration": enc.Enumerated()}
#: Changes to a component's own setting that bring its other methods into play.
CHANGES = [
    {},
    {"calibration": enc.PriorPredictive()},
    {"calibration": enc.FittedNull()},
    {"evaluation": enc.Simulation(4, 4), "calibration": enc.PosteriorPredictive()},
    {"bptv": enc.LatentExpectation(), "evaluation": enc.Simulation(4, 4)},
    {"functional": enc.SmoothMisfit()},
]
#: Methods that only a function outside the test calls: {(class, name): use(part, test, data)}.
OTHER_USES = {
    key: use for area in AREAS.values() for key, use in getattr(area, "OTHER_USES", {}).items()
}
#: Optional methods that a built-in may lack, so that it has nothing to override.
NOT_OFFERED = [enc.NullModel.cdf, enc.NullModel.experiment, enc.ObservabilityMap.reveals]


def public_members(kind):
    return [
        name
        for name, member in inspect.getmembers_static(kind)
        if (name == "__call__" or not name.startswith("_"))
        and (inspect.isfunction(member) or isinstance(member, property))
        and member not in NOT_OFFERED
    ]


def composed(component, setting):
    made = checks_in(component, setting)[0].setting
    return made.test, made.data()


def uses(role, name, kind, test, data):
    """Functions of the overriding part, of which at least one needs the method."""

    def running(test, data, changes):
        def use(part):
            result = attrs.evolve(test, **changes | {role: part}).run(data, **RUN)
            return result.conclusion(), result.experiment.describe()

        return use

    for (owner, method), use in OTHER_USES.items():
        if issubclass(kind, owner) and method == name:
            yield lambda part, use=use: use(part, test, data)
    if name == "exact":
        yield running(*composed(enc.Sign(), SIGN), EXACT)
    for changes in CHANGES:
        yield running(test, data, changes)


def cases():
    for component, setting in SETTINGS:
        for name in public_members(type(component)):
            yield pytest.param(component, setting, name, id=f"{type(component).__name__}.{name}")


@pytest.mark.parametrize(("component", "setting", "name"), list(cases()))
def test_an_override_is_called_or_refused_by_name(component, setting, name):
    test, data = composed(component, setting)
    role = next(r for r, part in attrs.asdict(test, recurse=False).items() if part is component)
    for use in uses(role, name, type(component), test, data):
        with suppress(enc.LimitError):
            if is_honoured(component, name, use):
                return
    pytest.fail("No use called the override, or refused it.")


@pytest.mark.parametrize(
    ("role", "part", "setting"),
    [
        ("evaluation", enc.Simulation(4, 4), TABLE),
        ("evaluation", enc.LargeSample(), TABLE),
        ("evaluation", enc.Exact(), SIGN),
        ("calibration", enc.PriorPredictive(), TABLE),
        ("calibration", enc.PosteriorPredictive(), TABLE),
        ("calibration", enc.FittedNull(), TABLE),
        ("calibration", enc.Enumerated(), SIGN | EXACT),
        ("combination", enc.Largest(), TABLE),
        ("combination", enc.StepDown(), AREAS["survey"].SURVEY),
    ],
    ids=lambda value: type(value).__name__,
)
def test_so_is_one_of_the_procedure(role, part, setting):
    test, data = composed(setting["null"], setting)

    def run(overriding):
        attrs.evolve(test, **{role: overriding}).run(data, **RUN)

    assert [name for name in public_members(type(part)) if not is_honoured(part, name, run)] == []


@pytest.mark.parametrize("sampler", [enc.IndependenceMetropolis(), enc.AcceleratedGibbs(3)])
def test_so_is_a_samplers(sampler):
    test, data = composed(TABLE["null"], TABLE)

    def run(part):
        attrs.evolve(test, observability=enc.Discretization(sampler=part)).run(data, **RUN)

    assert is_honoured(sampler, "__call__", run)


@pytest.mark.parametrize("name", public_members(enc.ScaledBeta))
def test_so_is_a_priors(name):
    test, data = composed(TABLE["null"], TABLE)

    def run(prior):
        null = type("Own", (enc.GaussianCopula,), {"priors": (prior,)})()
        attrs.evolve(test, null=null).run(data, **RUN)

    assert is_honoured(enc.ScaledBeta(-1, 1), name, run)


@attrs.frozen
class Deaf(enc.ObservabilityMap):
    def observe(self, latent):
        raise NotImplementedError

    def experiment(self, null, data):
        return enc.Discretization().experiment(null, data)


def test_conformance_catches_an_observe_that_is_ignored():
    found = checks(Deaf(), null=TABLE["null"], data=TABLE["data"])
    (check,) = (each for each in found if "override" in each.name)
    with pytest.raises(ConformanceError, match=r"observe\(\) was never called"):
        check()
