"""What is asked of an alternative model and of a pseudo-true value: each gives laws of ψ_X."""

from unittest import SkipTest

import numpy as np

from encompassing.components.bptv import BPTV
from encompassing.conformance.setting import Setting, means_agree, optional
from encompassing.execution.seeds import stream
from encompassing.laws.atoms import Atoms
from encompassing.laws.law import Law

_DRAWS = 1000


def draws_are_distributions(setting: Setting) -> None:
    psi = _law(setting, 3).draw(5, stream(1))
    weights = psi.weights if isinstance(psi, Atoms) else np.asarray(psi)
    setting.require(
        weights.shape[:2] == (3, 5),
        f" gave draws of shape {weights.shape} for a batch of 3 and size 5. "
        "Put the batch on the first axis and the draws on the second.",
    )
    setting.require(
        weights.min() >= 0 and np.allclose(weights.reshape(3, 5, -1).sum(axis=2), 1, atol=1e-5),
        " drew a ψ_X that is not a distribution. Its weights must be from 0 and sum to one.",
    )


def draws_are_seeded(setting: Setting) -> None:
    setting.require_seeded("draw", lambda rng: _law(setting, 3).draw(5, rng))


def samples_are_untouched(setting: Setting) -> None:
    def draw(samples: object) -> None:
        setting.component.posterior(samples, setting.experiment).draw(2, stream(1))

    setting.require_untouched("posterior", draw, setting.samples(3))


def mean_is_the_mean_of_the_draws(setting: Setting) -> None:
    law = setting.component.posterior(setting.finite.observed, setting.finite)
    setting.require(
        means_agree(law.draw(_DRAWS, stream(1))[0], optional(law.mean)[0, 0]),
        " has a posterior whose mean() is not the mean of its draws. Mend one of the two.",
    )


def posterior_follows_the_data(setting: Setting) -> None:
    experiment = setting.finite
    counts = np.zeros_like(experiment.observed)
    counts.flat[:2] = experiment.n // 4, experiment.n - experiment.n // 4
    drawn = setting.component.posterior(counts * 10**4, experiment).draw(50, stream(1))
    setting.require(
        np.abs(drawn - counts[:, None] / experiment.n).max() < 0.02,
        " has a posterior that stays away from the frequencies of a very large sample. "
        "An alternative must be able to reach any law of X.",
    )


def the_two_strategies_agree(setting: Setting) -> None:
    """Theorem 3.2 of paper 1, for an alternative that declares its condition."""
    if not setting.component.manifest_suffices:
        raise SkipTest("the alternative does not declare manifest_suffices")
    alternative, experiment, params = setting.component, setting.finite, setting.params(1)
    latent = experiment.simulate_latent(params, stream(1))
    laws = (
        optional(lambda: alternative.latent_posterior(latent, params, experiment)),
        alternative.posterior(experiment.manifest(latent, params), experiment),
    )
    of_latent, of_manifest = (law.draw(_DRAWS, stream(k))[0] for k, law in enumerate(laws))
    setting.require(
        means_agree(of_latent - of_manifest, np.zeros(())),
        " declares manifest_suffices, but its posteriors of ψ_X given ξ and given g(ξ) differ. "
        "Mend latent_posterior(), or drop the declaration.",
    )


def params_are_untouched(setting: Setting) -> None:
    def draw(params: object) -> None:
        law = setting.component.given(params, setting.experiment, setting.test.alternative)
        law.draw(2, stream(1))

    setting.require_untouched("given", draw, setting.params(3))


def is_centred_on_the_null_if_it_says_so(setting: Setting) -> None:
    if not setting.component.centred_on_null:
        raise SkipTest("the pseudo-true value does not declare centred_on_null")
    experiment = setting.finite
    drawn = _law(setting, 1).draw(_DRAWS, stream(1))[0]
    # The alternative's prior may pull by a few observations' worth.
    setting.require(
        means_agree(drawn, experiment.law(setting.params(1))[0], slack=5 / experiment.n),
        " declares centred_on_null, but its draws do not centre on the null's law of X. "
        "Mend given(), or drop the declaration.",
    )


def _law(setting: Setting, rows: int) -> Law:
    part, experiment = setting.component, setting.experiment
    if isinstance(part, BPTV):
        return part.given(setting.params(rows), experiment, setting.test.alternative)
    law: Law = part.posterior(setting.samples(rows), experiment)
    return law


_SHARED = (draws_are_distributions, draws_are_seeded)
ALTERNATIVE_CHECKS = (
    *_SHARED,
    samples_are_untouched,
    mean_is_the_mean_of_the_draws,
    posterior_follows_the_data,
    the_two_strategies_agree,
)
BPTV_CHECKS = (*_SHARED, params_are_untouched, is_centred_on_the_null_if_it_says_so)
