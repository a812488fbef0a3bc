"""What is asked of a functional and of a divergence: each is one method on arrays."""

from unittest import SkipTest

import numpy as np

from encompassing.arrays import Array, Psi
from encompassing.conformance.setting import Setting
from encompassing.execution.seeds import stream
from encompassing.laws.atoms import Atoms
from encompassing.procedure.large_sample import LargeSample

_ALONE = (
    " gave a replicate another value in a batch than alone. The data and their replicates must "
    "be treated alike: never reduce over the first axis."
)


def has_a_value_for_each_draw(setting: Setting) -> None:
    psi = _psi(setting)
    wanted = (psi.weights if isinstance(psi, Atoms) else psi).shape[:2]
    values = _functional(setting, psi)
    setting.require(
        values.ndim in (2, 3) and values.shape[:2] == wanted,
        f" returned shape {values.shape} for (replicates, draws) of {wanted}. "
        "Return (replicates, draws), or (replicates, draws, outputs).",
    )
    setting.require(not np.isnan(values).any(), " gave NaN. Allow for cells that are empty.")


def psi_is_untouched(setting: Setting) -> None:
    setting.require_untouched("__call__", lambda psi: _functional(setting, psi), _psi(setting))


def each_replicate_stands_alone(setting: Setting) -> None:
    psi = _psi(setting)
    last = Atoms(psi.points[2:], psi.weights[2:]) if isinstance(psi, Atoms) else psi[2:]
    alone, together = _functional(setting, last), _functional(setting, _psi(setting))
    # A functional that searches may start from a point that the batch shares.
    setting.require(np.allclose(alone, together[2:], rtol=0.02, atol=1e-9), _ALONE)


def a_misfit_is_least_on_the_null(setting: Setting) -> None:
    if not setting.component.measures_misfit:
        raise SkipTest("the functional does not declare measures_misfit")
    on_null = _functional(setting, setting.finite.law(setting.params(1)[None]))
    setting.require(
        (on_null <= _functional(setting, _psi(setting)) + 1e-9).all(),
        " declares measures_misfit, but is larger at the null's own law than away from it. "
        "Check its sign, or drop the declaration.",
    )


def has_a_value_for_each_replicate(setting: Setting) -> None:
    for outputs in (1, 2):
        values = np.asarray(setting.component(*_draws(outputs)))
        setting.require(
            values.ndim in (1, 2) and len(values) == 3,
            f" returned shape {values.shape} for draws of (3, 200, {outputs}) and "
            f"(3, 300, {outputs}). Return (replicates,), or (replicates, outputs).",
        )
        setting.require(not np.isnan(values).any(), " gave NaN for two normal samples.")


def draws_are_untouched(setting: Setting) -> None:
    setting.require_untouched("__call__", setting.component, *_draws())


def each_pair_stands_alone(setting: Setting) -> None:
    alone = setting.component(*(m[2:] for m in _draws()))
    setting.require(np.allclose(alone, setting.component(*_draws())[2:]), _ALONE)


def the_order_of_draws_does_not_matter(setting: Setting) -> None:
    m0, m1 = _draws()
    setting.require(
        np.allclose(setting.component(m0[:, ::-1].copy(), m1), setting.component(*_draws())),
        " depends on the order of the draws, which is random. Sort them, or summarise each side.",
    )


def grows_as_the_posteriors_part(setting: Setting) -> None:
    m0, m1 = _draws()
    setting.require(
        np.all(setting.component(m0.copy(), 2 * m1 + 3) > setting.component(m0, m1)),
        " does not grow when M1 moves above M0 and spreads. Large values reject the null, so "
        "check its sign.",
    )


def compares_means_if_it_says_so(setting: Setting) -> None:
    if not setting.component.compares_means:
        raise SkipTest("the divergence does not declare compares_means")
    m0, m1 = _draws()
    shift = (m1.mean(axis=1) - m0.mean(axis=1)).ravel()
    setting.require(
        np.allclose(np.ravel(setting.component(m0, m1)), shift),
        " declares compares_means, but is not E1[λ] - E0[λ]. Drop the declaration.",
    )


def _psi(setting: Setting) -> Psi:
    law = setting.test.alternative.posterior(setting.samples(3), setting.experiment)
    large = isinstance(setting.test.evaluation, LargeSample)
    return law.mean() if large else law.draw(5, stream(1))


def _functional(setting: Setting, psi: Psi) -> Array:
    return np.asarray(setting.component(psi, setting.experiment))


def _draws(outputs: int = 1) -> tuple[Array, Array]:
    """M0 and M1 alike, in three replicates of different centres and spreads."""
    rng, place = stream(1), np.arange(1.0, 4.0)[:, None, None]
    m0, m1 = (rng.normal(place, place, (3, draws, outputs)) for draws in (200, 300))
    return m0, m1


FUNCTIONAL_CHECKS = (
    has_a_value_for_each_draw,
    psi_is_untouched,
    each_replicate_stands_alone,
    a_misfit_is_least_on_the_null,
)
DIVERGENCE_CHECKS = (
    has_a_value_for_each_replicate,
    draws_are_untouched,
    each_pair_stands_alone,
    the_order_of_draws_does_not_matter,
    grows_as_the_posteriors_part,
    compares_means_if_it_says_so,
)
