"""Power of the default test: the respondents that it saves over G², and its blind spots.

python -m tests.benchmarks.table_power [design | further | held-out | rough | paper] [TABLES]
"""

import sys

import attrs
import numpy as np
from scipy.special import ndtri

import encompassing as enc
from encompassing_plugins.ordinal.estimation.table_fit import fit_tables
from encompassing_plugins.ordinal.testing.presets import default_test, paper_test
from tests.benchmarks.alternatives import DESIGN, FURTHER, HELD_OUT, population
from tests.benchmarks.table_level import gaussian_cells, pvalues

GAUSSIAN = enc.GaussianCopula()


def misfits(cells, n, tables, rng):
    """The smooth misfit and G² / n of tables drawn from `cells`."""
    counts = rng.multinomial(n, cells.ravel() / cells.sum(), tables).reshape(-1, *cells.shape)
    fit = fit_tables(GAUSSIAN, counts / n)
    return np.column_stack([enc.SmoothMisfit().of(fit), 2 * fit.distance])


def power_curves(cells, rng):
    """Probit power against √n of G² and of our statistic, each at its simulated critical value."""
    closest = fit_tables(GAUSSIAN, cells)
    sizes = (np.array([4, 7, 10, 14, 19, 25]) * len(cells) / (12 * closest.distance)).astype(int)
    rates = []
    for n in sizes:
        null, drawn = misfits(closest.cells[0], n, 10_000, rng), misfits(cells, n, 4_000, rng)
        scale = np.diag(np.quantile(null, default_test().combination.levels, axis=0))
        statistics = (lambda m: m[:, 1], lambda m, scale=scale: (m / scale).max(axis=1))
        rates.append([np.mean(s(drawn) > np.quantile(s(null), 0.95)) for s in statistics])
    probits = ndtri(np.clip(rates, 0.002, 0.998)).T
    return [np.polyfit(np.sqrt(sizes), z, 1, w=np.exp(-((z - ndtri(0.8)) ** 2))) for z in probits]


def respondents(laws, kinds, tables):
    print("| table | alternative | margins | G² needs | ours needs | ratio |\n" + "|---" * 6 + "|")
    for k in (5, 7):
        ratios = []
        for seed, (law, kind) in enumerate((law, kind) for law in laws for kind in kinds):
            cells = population(law, kind, k)
            curves = power_curves(cells, np.random.default_rng(seed))
            classical, guess = (((ndtri(0.8) - b) / a) ** 2 for a, b in curves)
            # The real test runs at the guessed size, and the curve's slope corrects the guess.
            power = np.mean(pvalues(cells, round(guess), tables, 999, seed) <= 0.05)
            ours = (np.sqrt(round(guess)) + (ndtri(0.8) - ndtri(power)) / curves[1][0]) ** 2
            ratios.append(classical / ours)
            figures = f"{classical:,.0f} | {ours:,.0f} | {ratios[-1]:.2f}"
            print(f"| {k}x{k} | {law.__name__} | {kind} | {figures} |", flush=True)
        print(f"| {k}x{k} | geometric mean | | | | {np.exp(np.mean(np.log(ratios))):.2f} |")


def rough(tables):
    """Paper 2's possibility (A): cell probabilities from a flat Dirichlet, n = 100."""
    rng = np.random.default_rng(0)
    for k in (4, 7):
        draws = enumerate(rng.dirichlet(np.ones(k * k), tables).reshape(-1, k, k))
        found = np.array([pvalues(cells, 100, 1, 999, seed) for seed, cells in draws])
        print(f"{k}x{k}: {np.mean(found <= 0.05):.3f}", flush=True)


def paper(tables):
    """The published test's false rejections at fixed parameters, with 100 draws a posterior."""
    rng = np.random.default_rng(0)
    for k, n, kind in ((5, 300, "symmetric"), (7, 300, "piled"), (7, 2_000, "piled")):
        test = attrs.evolve(paper_test(k, k), evaluation=enc.Simulation(100, 100))
        even = rng.multinomial(n, np.full(k * k, 1 / k**2)).reshape(k, k)
        run = test.run(even, n_resamples=tables, rng=rng, n_jobs=1)
        rates = []
        for rho in (0.1, 0.5, 0.85):
            cells = gaussian_cells((k, k), rho, kind).ravel()
            counts = rng.multinomial(n, cells / cells.sum(), tables).reshape(-1, k, k)
            values = test.statistics(run.experiment, counts, rng).values
            rates.append(np.mean(values > np.quantile(run.null_distribution, 0.95)))
        print(f"{k}x{k}, n = {n}, {kind}, ρ = 0.1, 0.5, 0.85:", np.round(rates, 3), flush=True)


if __name__ == "__main__":
    studies = {
        "design": lambda tables: respondents(DESIGN, ("symmetric", "skewed"), tables),
        "further": lambda tables: respondents(FURTHER, ("symmetric",), tables),
        "held-out": lambda tables: respondents(HELD_OUT, ("symmetric",), tables),
        "rough": rough,
        "paper": paper,
    }
    for name in sys.argv[1:2] or studies:
        studies[name](int(sys.argv[2]) if len(sys.argv) > 2 else 2_000)
