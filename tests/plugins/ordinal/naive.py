"""Slow, obvious versions of the Gaussian copula's kernels, and tables to try them on."""

import mpmath
import numpy as np
from hypothesis import strategies as st
from scipy import optimize, stats

MIGRAINE = np.array([[136, 13, 3, 2], [174, 49, 14, 2], [121, 80, 41, 3], [37, 40, 53, 33]])


def cuts(margin):
    return stats.norm.ppf(np.r_[0, np.cumsum(margin)[:-1], 1])


def cells(rho, rows, columns):
    """Integrate the conditional normal over each row."""
    nodes, weights = np.polynomial.legendre.leggauss(200)
    h, k = cuts(rows).clip(-9, 9), cuts(columns)
    x = h[:-1, None] + np.diff(h)[:, None] * (nodes + 1) / 2
    given = np.diff(stats.norm.cdf((k - rho * x[..., None]) / np.sqrt(1 - rho**2)))
    return np.einsum("in,n,inj->ij", stats.norm.pdf(x), weights, given) * np.diff(h)[:, None] / 2


def log_corner(rho, h, k):
    """log P(X < h, Y > k), in arbitrary precision."""

    def integrand(depth):
        x = h - depth
        return mpmath.npdf(x) * mpmath.ncdf((rho * x - k) / mpmath.sqrt(1 - mpmath.mpf(rho) ** 2))

    scaled = mpmath.quad(lambda d: integrand(d) / integrand(0), [0, *np.geomspace(1e-5, 10, 13)])
    return float(mpmath.log(scaled * integrand(0)))


def least_divergence(table):
    def divergence(rho):
        return stats.entropy(table.ravel(), cells(rho, table.sum(1), table.sum(0)).ravel())

    found = optimize.minimize_scalar(divergence, bounds=(-0.97, 0.97), options={"xatol": 1e-9})
    return found.x, found.fun


@st.composite
def tables(draw, least=2, most=6):
    """Counts with no empty category and at least one degree of freedom."""
    shape = draw(st.integers(least, most)), draw(st.integers(max(least, 3), most))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    return 1 + rng.multinomial(200, rng.dirichlet(np.ones(np.prod(shape)))).reshape(shape)
