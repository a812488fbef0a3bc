"""Dirichlet draws from one random word a cell.

A gamma is Marsaglia and Tsang's d (1 + c x)³ for a normal x, which comes from a ziggurat. Both are
rejection samplers, and nearly every word passes both by a comparison with no logarithm. Where a
word is rejected, the generator supplies a fresh gamma, so the law is exact.
"""

import math

import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.execution.compiled import kernel

_LAYERS = 1024
#: Where the normal's tail starts, for that many layers of equal area to end at its mode.
_TAIL = 4.038849846109505


def layer_widths() -> Array:
    """The ziggurat over exp(-x²/2), from the bottom. The first layer includes the tail's area."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    widths = [area / height, _TAIL]
    for _ in range(_LAYERS - 2):
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0])


_WIDTHS = layer_widths()


def compiled_draws(concentration: Array, size: int, rng: Rng) -> Array:
    """As `dirichlet_draws`, where each row has a parameter too large to underflow."""
    shape = (len(concentration), size, concentration.shape[1])
    # SFC64 is NumPy's quickest source of bits, and gives 64 a word whatever `rng` is built on.
    words = np.random.SFC64(rng.integers(2**63, size=2)).random_raw(shape).view(np.int64)
    draws = words.view(float)
    _fill(np.ascontiguousarray(concentration, float), words, draws, _WIDTHS, rng)
    return draws


@kernel
def _fill(concentration: Array, words: Array, draws: Array, widths: Array, rng: Rng) -> None:
    """Overwrite each word with its draw. A word is 30 bits of x, 24 of u and 10 of the layer."""
    batch, size, cells = words.shape
    d, c, squeeze = np.empty(cells), np.empty(cells), np.empty(cells)
    for row in range(batch):
        for cell in range(cells):
            d[cell] = max(concentration[row, cell], 1.0) - 1 / 3
            c[cell] = 1 / math.sqrt(9 * d[cell])
            squeeze[cell] = c[cell] ** 2 / 12 if concentration[row, cell] >= 1 else np.inf
        for draw in range(size):
            total = 0.0
            for cell in range(cells):
                word = words[row, draw, cell]
                layer = word & (_LAYERS - 1)
                x = ((word >> 34) + 0.5) * 2.0**-29 * widths[layer]
                u = (((word >> 10) & 0xFFFFFF) + 0.5) * 2.0**-24
                root = 1 + c[cell] * x
                # The chance of rejection is at most x⁴ / (108 d min(root, 1)).
                if abs(x) < widths[layer + 1] and x**4 * squeeze[cell] < u * min(root, 1.0):
                    gamma = d[cell] * root**3
                else:
                    edges = widths[layer], widths[layer + 1]
                    gamma = _doubtful(concentration[row, cell], x, u, edges, rng)
                draws[row, draw, cell] = gamma
                total += gamma
            share = 1 / total
            for cell in range(cells):
                draws[row, draw, cell] *= share


@kernel
def _doubtful(shape: float, x: float, u: float, edges: tuple[float, float], rng: Rng) -> float:
    """The full tests, for a word that failed a quick one."""
    outer, inner = edges
    normal = shape >= 1
    if normal and abs(x) >= inner:
        if inner == _TAIL:
            x = math.copysign(_beyond_tail(rng), x)
        else:
            low, high = math.exp(-(outer**2) / 2), math.exp(-(inner**2) / 2)
            normal = low + rng.random() * (high - low) < math.exp(-(x**2) / 2)
    if normal:
        d = shape - 1 / 3
        t = x / math.sqrt(9 * d)
        if t > -1 and math.log1p(-u) < 3 * d * (math.log1p(t) - t + t**2 / 2 - t**3 / 3):
            return d * (1 + t) ** 3
    return rng.standard_gamma(shape)


@kernel
def _beyond_tail(rng: Rng) -> float:
    while True:
        x = math.sqrt(_TAIL**2 - 2 * math.log1p(-rng.random()))
        if rng.random() * x < _TAIL:
            return x
