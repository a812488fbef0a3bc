"""What is asked of an observability map, and of the experiment that it builds."""

from typing import Any
from unittest import SkipTest

import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.base import overrides
from encompassing.components.null import NullModel
from encompassing.components.observability import ObservabilityMap
from encompassing.conformance.setting import Setting, means_agree, optional
from encompassing.execution.seeds import stream

_SAMPLES = 400


def observe_gives_one_value_an_observation(setting: Setting) -> None:
    x = _observed(setting, _latent(setting), stream(1))
    sizes = {np.shape(part)[:1] for part in (x if isinstance(x, tuple) else (x,))}
    setting.require(
        sizes == {(setting.n,)},
        f".observe() did not return one value or row for each of {setting.n} latent ones. "
        "Keep them all, with NaN for any that is not seen.",
    )


def observe_is_seeded(setting: Setting) -> None:
    latent = _latent(setting)
    setting.require_seeded("observe", lambda rng: _observed(setting, latent.copy(), rng))
    setting.require_seeded("alpha_prior", lambda rng: setting.process.prior(3, rng))


def data_are_untouched(setting: Setting) -> None:
    null, bind = setting.test.null, setting.component.experiment
    setting.require_untouched("experiment", lambda data: bind(null, data), setting.data())


def latent_is_untouched(setting: Setting) -> None:
    latent = _latent(setting)
    setting.require_untouched("observe", lambda x: _observed(setting, x, stream(1)), latent)


def posterior_has_draws_for_each_sample(setting: Setting) -> None:
    experiment, samples = setting.experiment, setting.samples(3)
    params = optional(lambda: experiment.posterior(samples, 5, stream(1))).params
    setting.require(
        params.ndim == 3 and params.shape[:2] == (3, 5) and np.isfinite(params).all(),
        f"'s experiment gave a posterior of shape {params.shape} for 3 samples and 5 draws. "
        "Return finite values of (samples, draws, parameters).",
    )


def simulate_follows_law(setting: Setting) -> None:
    experiment = setting.finite
    law = experiment.law(setting.params(1))[0]
    setting.require(
        law.shape == experiment.shape and law.min() >= 0 and abs(law.sum() - 1) < 1e-6,
        "'s experiment has a law() that is not a probability for each cell. Make it sum to one.",
    )
    setting.require(
        means_agree(setting.samples(_SAMPLES), experiment.n * law),
        "'s experiment has a simulate() whose mean counts are not n times law(). Mend one.",
    )


def g_carries_the_latent_law_to_the_manifest_one(setting: Setting) -> None:
    """The null's law of X is the image under g of its law of ξ."""
    experiment, params, rng = setting.finite, setting.params(_SAMPLES), stream(1)
    counts = optional(lambda: experiment.manifest(experiment.simulate_latent(params, rng), params))
    setting.require(
        means_agree(counts, experiment.n * experiment.law(params[:1])[0]),
        "'s experiment has a law() that is not the law of g(ξ). Check it against observe().",
    )


def the_nulls_own_law_fits_exactly(setting: Setting) -> None:
    experiment = setting.finite
    law = experiment.law(setting.params(1)[None])
    distance = optional(lambda: experiment.fit(law)).distance
    setting.require(
        np.abs(distance).max() < 0.01 / experiment.n,
        f"'s experiment has a fit() that puts the null's own law {np.max(distance):.2g} away from "
        "the null. Search the same family that law() describes.",
    )


def _latent(setting: Setting) -> Array:
    owners = (setting.component, ObservabilityMap), (setting.test.null, NullModel)
    if setting.generator and any(overrides(part, base, "experiment") for part, base in owners):
        raise SkipTest("the map's or the null's own experiment decides what observe() is given")
    return setting.process.latent(setting.typical[None], setting.n, stream(0))[0]


def _observed(setting: Setting, latent: Array, rng: Rng) -> Any:
    return setting.process.observe(latent, setting.typical, rng)


CHECKS = (
    observe_gives_one_value_an_observation,
    observe_is_seeded,
    latent_is_untouched,
    data_are_untouched,
    posterior_has_draws_for_each_sample,
    simulate_follows_law,
    g_carries_the_latent_law_to_the_manifest_one,
    the_nulls_own_law_fits_exactly,
)
