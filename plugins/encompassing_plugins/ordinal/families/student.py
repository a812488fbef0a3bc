"""The Student t copula.

With w = (1 + ρ) / (1 - ρ), the shortfall at thresholds (h, k) is the integral from w to infinity of

    (1 + 2 q / ν)^(-ν/2) / (2π √w (1 + w)),   q = a (1 + w) + b (1 + 1/w),

where a = (h - k)² / 8 and b = (h + k)² / 8. This holds for any real ν.
"""

import math
from typing import ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.stand_ins import stands_in_for
from encompassing.execution.compiled import inlined, kernel
from encompassing.experiments.experiment import Loss
from encompassing_plugins.ordinal.families.closest_member import closest_by_search
from encompassing_plugins.ordinal.families.gaussian import GaussianCopula
from encompassing_plugins.ordinal.families.priors import ScaledBeta
from encompassing_plugins.ordinal.families.quadrants import QUADRANTS, Cuts, QuadrantCopula
from encompassing_plugins.ordinal.families.vector_math import exp, log

# The trapezoidal rule in t for an integral over x = exp(t - exp(-t)), from 0 to infinity.
_FIRST, _SPACING = -3.0, 0.4
_T = _FIRST + _SPACING * np.arange(256)
_NODES = np.exp(_T - np.exp(-_T))
_WEIGHTS = _SPACING * _NODES * (1 + np.exp(-_T)) / (2 * np.pi)
#: The rule stops where the integrand has fallen by this many powers of e.
_DEPTH = 27.0


@attrs.frozen
class StudentCopula(QuadrantCopula):
    """A normal pair times a scale that differs among respondents, as under extreme response style.

    θ is ρ, which is uniform, and 1 / ν, which is Beta(1, 3). So the degrees of freedom ν run
    from 1 to infinity, where the copula is Gaussian.
    """

    contains: ClassVar = stands_in_for(*QUADRANTS)((GaussianCopula,))

    @property
    def priors(self) -> tuple[ScaledBeta, ...]:
        return ScaledBeta(-1.0, 1.0), ScaledBeta(0.0, 1.0, 1.0, 3.0)

    @property
    @stands_in_for(*QUADRANTS)
    def label(self) -> str:
        return "a Student t copula"

    @property
    def family(self) -> str:
        return "t" if type(self) is StudentCopula else super().family

    @property
    def title(self) -> str:
        return "Student t" if type(self) is StudentCopula else super().title

    @stands_in_for(*QUADRANTS)
    def remark(self, theta: Array) -> str:
        nu = _freedom(theta[None])[0]
        return f"{nu:.1f} degrees of freedom" if nu < 100 else ""

    def named_parameters(self, theta: Array) -> dict[str, Array]:
        """ν is given up to 1,000, which stands for a fit that is as good as Gaussian."""
        return {"theta": theta[:, 0], "nu": _freedom(theta).clip(max=1000)}

    def shortfall(self, theta: Array, u: Cuts, v: Cuts) -> Array:
        from scipy.special import stdtrit

        nu, rho = _freedom(theta), np.abs(theta[:, 0])
        h, k = (
            np.copysign(stdtrit(nu, np.minimum(*cuts).clip(min=1e-30)), cuts.below - cuts.above)
            for cuts in (u, v)
        )
        gaps, sums = (np.ascontiguousarray(x).reshape(-1, len(theta)) for x in (h - k, h + k))
        values = _integrate(gaps, sums, (1 + rho) / (1 - rho + 1e-30), nu)
        return values.reshape(np.broadcast_shapes(h.shape, k.shape))

    def sample_rising(self, theta: Array, n: int, rng: Rng) -> Array:
        from scipy.special import stdtr

        nu, rho = _freedom(theta)[:, None, None], np.abs(theta[:, :1])
        latent = rng.standard_normal((len(theta), n, 2))
        latent[..., 1] = rho * latent[..., 0] + np.sqrt(1 - rho**2) * latent[..., 1]
        return stdtr(nu, latent * np.sqrt(nu / rng.chisquare(nu, (len(theta), n, 1))))

    @stands_in_for(*QUADRANTS)
    def closest(self, tables: Array, loss: Loss, precise: bool = False) -> tuple[Array, Array]:
        if loss != "kl":
            return super().closest(tables, loss, precise)
        # The Gaussian fit is far cheaper than a scan, and ρ hardly moves with ν.
        rho, _ = GaussianCopula().closest(tables, loss)
        guess = np.column_stack([rho.clip(-0.9999, 0.9999), np.full(len(rho), 0.15)])
        return closest_by_search(self, tables, loss, precise, guess)


def _freedom(theta: Array) -> Array:
    return 1 / theta[:, 1].clip(min=1e-12)


@inlined
def _log1p(x: float) -> float:
    rounded = 1 + x
    return log(rounded) + (x - (rounded - 1) if x < 1e-3 else 0.0)


@kernel
def _integrate(gaps: Array, sums: Array, start: Array, nu: Array) -> Array:
    """The shortfall for h - k and h + k of (corners, N), from each of the N `start`s of w."""
    out = np.empty(gaps.shape)
    for at in range(len(nu)):
        w0, power = start[at], nu[at] / 2
        growth = math.expm1(_DEPTH / (power + 0.5)) * (power + 0.5) / power
        for corner in range(len(gaps)):
            a, b = gaps[corner, at] ** 2 / (8 * power), sums[corner, at] ** 2 / (8 * power)
            base = 1 + a * (1 + w0) + b * (1 + 1 / w0)
            scale = 1 / (1 / w0 + a * (power + 0.5) / base)
            end = min(growth * base / (a + 1e-200), w0 * math.exp(2 * _DEPTH))
            nodes = 4 * int((log(end / scale) - _FIRST) / (4 * _SPACING)) + 4
            total = 0.0
            for node in range(min(nodes, len(_NODES))):
                w = w0 + scale * _NODES[node]
                inverse = 1 / (w * (1 + w))
                q = (1 + w) * (a + b * (1 + w) * inverse)
                total += _WEIGHTS[node] * exp(-power * _log1p(q)) * math.sqrt(w) * inverse
            out[corner, at] = total * scale
    return out
