"""What is asked of a null model."""

import numpy as np

from encompassing.arrays import Array
from encompassing.conformance.setting import Setting, optional
from encompassing.execution.seeds import stream

_VALUES = 4000
#: Two distribution functions from that many values all but never differ by this much.
_GAP = 0.06


def prior_has_one_row_a_draw(setting: Setting) -> None:
    theta = np.asarray(_theta(setting, 7))
    setting.require(
        theta.ndim == 2 and len(theta) == 7,
        f".prior(7, rng) returned shape {theta.shape}. Return (size, parameters), even for one.",
    )
    setting.require(np.isfinite(theta).all(), ".prior() drew NaN or infinity. Narrow the prior.")


def sample_has_one_row_a_parameter(setting: Setting) -> None:
    latent = np.asarray(setting.component.sample(_theta(setting, 7), 11, stream(1)))
    setting.require(
        latent.ndim in (2, 3) and latent.shape[:2] == (7, 11),
        f".sample() returned shape {latent.shape} for 7 rows of theta and n = 11. "
        "Return (rows, n), or (rows, n, dimensions).",
    )
    setting.require(
        not np.isnan(latent).any(),
        ".sample() gave NaN. Keep the prior within the parameters that it can take.",
    )


def draws_are_seeded(setting: Setting) -> None:
    null, theta = setting.component, _theta(setting, 3)
    setting.require_seeded("prior", lambda rng: null.prior(3, rng))
    setting.require_seeded("sample", lambda rng: null.sample(theta, 5, rng))


def theta_is_untouched(setting: Setting) -> None:
    sample = setting.component.sample
    setting.require_untouched("sample", lambda t: sample(t, 5, stream(1)), _theta(setting, 3))


def each_row_follows_its_own_theta(setting: Setting) -> None:
    null, theta = setting.component, _theta(setting, 6)
    together = null.sample(theta, _VALUES, stream(1))
    for row, sample in enumerate(together):
        alone = null.sample(theta[row : row + 1], _VALUES, stream(2))[0]
        setting.require(
            np.abs(_below(sample, alone[:40]) - _below(alone, alone[:40])).max() < _GAP,
            f".sample() draws row {row} of a batch from another law than that row alone. "
            "Take each parameter as a column, theta[:, k : k + 1].",
        )


def cdf_is_the_law_of_sample(setting: Setting) -> None:
    null, theta = setting.component, _theta(setting, 6)
    latent = null.sample(theta, _VALUES, stream(1))
    points = np.ascontiguousarray(latent[:, :40])
    claimed = np.asarray(optional(lambda: null.cdf(points, theta)))
    setting.require(
        claimed.shape == (6, 40),
        f".cdf() returned shape {claimed.shape} for points of {points.shape}. Return (rows, q).",
    )
    gap = np.abs(claimed - list(map(_below, latent, points))).max()
    setting.require(
        gap < _GAP,
        f".cdf() is up to {gap:.2f} away from the distribution of sample(). "
        "Give both the same parameters, in the same order and on the same scale.",
    )


def _theta(setting: Setting, size: int) -> Array:
    return optional(lambda: setting.component.prior(size, stream(0)))


def _below(sample: Array, points: Array) -> Array:
    """The empirical distribution function at each point."""
    under = sample[None] <= points[:, None]
    return under.reshape(len(points), len(sample), -1).all(axis=2).mean(axis=1)


CHECKS = (
    prior_has_one_row_a_draw,
    sample_has_one_row_a_parameter,
    draws_are_seeded,
    theta_is_untouched,
    each_row_follows_its_own_theta,
    cdf_is_the_law_of_sample,
)
