"""Broken components fail the check that concerns them, with a message that says what to mend."""

import subprocess
import sys
from typing import ClassVar
from unittest import SkipTest

import attrs
import numpy as np
import pytest
from scipy.special import ndtr

import encompassing as enc
from encompassing.conformance import ConformanceError, checks
from encompassing_plugins.dirichlet.finite import DirichletLaw
from encompassing_plugins.ordinal.testing.discretization import TableExperiment
from tests.framework.simulated import maps
from tests.plugins.ordinal.built_ins import TABLE


@attrs.frozen
class Shifted(enc.NullModel):
    def prior(self, size, rng):
        return rng.standard_normal((size, 1))

    def sample(self, theta, n, rng):
        return theta + rng.standard_normal((len(theta), n))

    def cdf(self, points, theta):
        return ndtr(points - theta)


def broken(base, **members):
    return attrs.frozen(type("Broken", (base,), members))()


def run(name, component, **options):
    (check,) = (check for check in checks(component, **options) if check.name == name)
    check()


def doubling(_, values, *others):
    values *= 2
    return values


def of_table(experiment_members):
    """A discretization whose experiment has these members replaced."""
    kind = type("Faulty", (TableExperiment,), experiment_members)

    def experiment(self, null, data):
        sound = enc.Discretization().experiment(null, data)
        return kind(null, self, sound.table, sound.margin_prior)

    return broken(enc.Discretization, experiment=experiment)


def uniform_law(rows):
    return DirichletLaw(np.full((rows, 4, 4), 50.0))


class Unfrozen(Shifted):
    pass


@attrs.frozen(repr=False)
class Unprintable(Shifted):
    def __repr__(self):
        return "a shifted normal"


@attrs.frozen
class Boastful(enc.ManifestExpectation):
    def given(self, params, experiment, alternative):
        return uniform_law(len(params))


@attrs.frozen
class Upturned(enc.Functional):
    measures_misfit: ClassVar[bool] = True

    def __call__(self, psi, experiment):
        return -enc.Lambda0()(psi, experiment)


ANY = np.random.default_rng()
TABLE_OF_MAP = {"null": TABLE["null"], "data": TABLE["data"]}

NULLS = [
    ("is_frozen", Unfrozen(), "@attrs.frozen"),
    ("repr_rebuilds_it", Unprintable(), "Let attrs write"),
    ("pickles", broken(Shifted), "top of a module"),
    (
        "prior_has_one_row_a_draw",
        broken(Shifted, prior=lambda _, size, rng: rng.random(size)),
        "(size, parameters)",
    ),
    (
        "sample_has_one_row_a_parameter",
        broken(Shifted, sample=lambda _, theta, n, rng: rng.random((n, len(theta)))),
        "(rows, n)",
    ),
    (
        "draws_are_seeded",
        broken(Shifted, sample=lambda _, theta, n, rng: theta + ANY.random((len(theta), n))),
        "only from the rng",
    ),
    ("theta_is_untouched", broken(Shifted, sample=doubling), "Work on a copy"),
    (
        "each_row_follows_its_own_theta",
        broken(Shifted, sample=lambda _, theta, n, rng: rng.normal(theta[0], 1, (len(theta), n))),
        "as a column",
    ),
    (
        "cdf_is_the_law_of_sample",
        broken(Shifted, cdf=lambda _, points, theta: ndtr(points + theta)),
        "same parameters",
    ),
]
MAPS = [
    (
        "observe_gives_one_value_an_observation",
        broken(maps.Whole, observe=lambda _, latent: latent[latent > 0]),
        "with NaN",
    ),
    (
        "observe_is_seeded",
        broken(maps.Whole, observe=lambda _, latent: latent + ANY.random(len(latent))),
        "take an `rng` parameter",
    ),
    ("latent_is_untouched", broken(maps.Whole, observe=doubling), "Work on a copy"),
    ("gives_a_pvalue", maps.Thresholds((0.0,)), "saturated"),
]
EXPERIMENTS = [
    (
        "simulate_follows_law",
        of_table({"simulate": lambda self, params, rng: self.observed.repeat(len(params), 0)}),
        "not n times law()",
    ),
    (
        "g_carries_the_latent_law_to_the_manifest_one",
        of_table({"simulate_latent": lambda _, p, rng: rng.random((len(p), 300, 2)) ** 2}),
        "against observe()",
    ),
    (
        "holds_its_level",
        of_table({"replicate": lambda self, params, rng: np.rint(self.n * self.law(params))}),
        "must have the law of the data",
    ),
]
OTHERS = [
    (
        "posterior_follows_the_data",
        broken(enc.AlternativeModel, posterior=lambda _, samples, e: uniform_law(len(samples))),
        "reach any law",
    ),
    (
        "the_two_strategies_agree",
        broken(enc.DirichletProcess, latent_posterior=lambda *_: uniform_law(1)),
        "Mend latent_posterior()",
    ),
    ("is_centred_on_the_null_if_it_says_so", Boastful(), "drop the declaration"),
    (
        "draws_are_distributions",
        broken(enc.BPTV, given=lambda *_: uniform_law(1)),
        "batch on the first axis",
    ),
    (
        "has_a_value_for_each_draw",
        broken(enc.Functional, __call__=lambda _, psi, e: psi[..., 0, 0].ravel()),
        "Return (replicates, draws)",
    ),
    (
        "each_replicate_stands_alone",
        broken(enc.Functional, __call__=lambda _, psi, e: (psi - psi.mean(axis=0))[..., 0]),
        "first axis",
    ),
    ("a_misfit_is_least_on_the_null", Upturned(), "Check its sign"),
    (
        "has_a_value_for_each_replicate",
        broken(enc.Divergence, __call__=lambda _, m0, m1: m1.mean() - m0.mean()),
        "Return (replicates,)",
    ),
    (
        "draws_are_untouched",
        broken(enc.Divergence, __call__=lambda _, m0, m1: m0.sort(axis=1)),
        "Work on a copy",
    ),
    (
        "grows_as_the_posteriors_part",
        broken(enc.Divergence, __call__=lambda _, m0, m1: -enc.Wasserstein()(m0, m1)),
        "check its sign",
    ),
    (
        "compares_means_if_it_says_so",
        broken(enc.Wasserstein, compares_means=True),
        "Drop the declaration",
    ),
    (
        "one_seed_gives_one_result",
        broken(enc.Divergence, __call__=lambda _, m0, m1: ANY.random(len(m0))),
        "keep no state",
    ),
]
FAULTS = [
    pytest.param(*fault, options, id=fault[0])
    for faults, options in ((NULLS + MAPS, {}), (EXPERIMENTS, TABLE_OF_MAP), (OTHERS, TABLE))
    for fault in faults
]


@pytest.mark.parametrize(("name", "component", "remedy", "options"), FAULTS)
def test_a_broken_component_is_told_what_to_mend(name, component, remedy, options):
    with pytest.raises(ConformanceError) as failure:
        run(name, component, **options)
    assert str(failure.value).startswith(type(component).__name__)
    assert remedy in str(failure.value)


@pytest.mark.parametrize(
    "check",
    [*checks(Shifted(), level_sets=5), *checks(maps.Misclassified(), level_sets=2)],
    ids=str,
)
def test_a_sound_component_needs_no_options(check):
    check()


def test_a_check_of_an_optional_method_is_skipped_without_it():
    with pytest.raises(SkipTest, match="no cdf"):
        run("cdf_is_the_law_of_sample", maps.NormalPair())


@pytest.mark.parametrize(
    ("component", "options", "cause"),
    [
        (Shifted, {}, "an instance"),
        (Shifted(), {"map": maps.Whole()}, "not map"),
        (Shifted(), {"data": [1.0]}, "a function"),
        (enc.Exponential(), {}, "data="),
    ],
)
def test_misuse_is_refused(component, options, cause):
    with pytest.raises(enc.ParameterError, match=cause):
        run("gives_a_pvalue", component, **options)


def test_the_suite_does_not_need_pytest():
    code = "import sys, encompassing.conformance; assert 'pytest' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
