"""False rejections of the default test on exactly Gaussian tables.

python -m tests.benchmarks.table_level [TABLES] [CELL]...

Cells named by their number, from 0, are run alone and on fresh seeds.
"""

import itertools
import sys

import numpy as np

import encompassing as enc
from tests.benchmarks.alternatives import margin

SHAPES = [(2, 3), (3, 3), (3, 5), (5, 5), (4, 9), (7, 7), (11, 11)]
SIZES = [30, 100, 200, 500, 2_000, 100_000]
RHOS = [0.0, 0.5, -0.5, 0.85, 0.95, -0.95]
MARGINS = ["symmetric", "skewed", "piled", "opposed"]


def design():
    """Every shape with every size, twice, cycling through correlations and margins."""
    for (a, shape), (b, n) in itertools.product(enumerate(SHAPES), enumerate(SIZES)):
        for turn in (0, 1):
            yield shape, n, RHOS[(a + b + 3 * turn) % 6], MARGINS[(3 * a + 2 * b + turn) % 4]
    for rho in (0.1, 0.5, 0.85):
        yield (7, 7), 2_000, rho, "piled"


def gaussian_cells(shape, rho, kind):
    """Opposed margins are skewed in opposite directions."""
    rows, columns = (margin("skewed" if kind == "opposed" else kind, k) for k in shape)
    columns = columns[::-1] if kind == "opposed" else columns
    return enc.GaussianCopula().cells(np.array([[rho]]), rows[None], columns[None])[0]


def pvalues(cells, n, tables, n_resamples, seed):
    """The default test's p-values on tables drawn from `cells`, NaN where there is none."""
    rng = np.random.default_rng(seed)
    found = np.full(tables, np.nan)
    for index, counts in enumerate(rng.multinomial(n, cells.ravel() / cells.sum(), tables)):
        counts = counts.reshape(cells.shape)
        if min(counts.any(axis=0).sum(), counts.any(axis=1).sum()) > 1:
            result = enc.polychoric_test(counts, n_resamples=n_resamples, rng=rng, n_jobs=1)
            found[index] = result.pvalue or np.nan
    return found


if __name__ == "__main__":
    tables = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000
    chosen = set(map(int, sys.argv[2:]))
    print("| table | n | ρ | margins | at 5% | at 1% | fitted exactly |\n" + "|---" * 7 + "|")
    for seed, (shape, n, rho, kind) in enumerate(design()):
        if chosen and seed not in chosen:
            continue
        p = pvalues(gaussian_cells(shape, rho, kind), n, tables, 199, seed + 1_000 * bool(chosen))
        rates = (np.mean(p <= 0.05), np.mean(p <= 0.01), np.mean(~(p < 1)))
        figures = " | ".join(f"{rate:.3f}" for rate in rates)
        print(f"| {shape[0]}x{shape[1]} | {n:,} | {rho} | {kind} | {figures} |", flush=True)
