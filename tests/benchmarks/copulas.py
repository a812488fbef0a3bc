"""The copula families: python -m tests.benchmarks.copulas STUDY [QUESTIONNAIRE.csv]

The studies are ranking, level, health and search, and with a file, questionnaire and speed.
The file holds whole-number answers, and its columns with more than two codes are the items.
"""

import itertools
import sys

import attrs
import numpy as np
import pandas as pd

import encompassing as enc
from encompassing_plugins.ordinal.estimation.table_fit import fit_tables
from encompassing_plugins.ordinal.testing.presets import default_test
from tests.benchmarks.floor import report, seconds
from tests.plugins.ordinal.test_compare import FAMILIES
from tests.plugins.ordinal.test_families import sampled_table
from tests.plugins.ordinal.test_search import LOSSES, awkward_tables, least_on_grid

TRUTHS = {
    "gaussian": [0.5],
    "t": [0.5, 1 / 4],
    "clayton": [1 / 3],
    "gumbel": [1 / 3],
    "frank": [1 / 3],
    "careless": [0.7, 0.15],
}
OTHERS = list(TRUTHS)[1:]
SYMMETRIC, SKEWED = [0.12, 0.23, 0.3, 0.23, 0.12], [0.05, 0.1, 0.23, 0.37, 0.25]


def draw(family, rotation, n, count, rng):
    copula, theta = FAMILIES[family][rotation], TRUTHS[family]
    return [sampled_table(copula, theta, n, rng, SYMMETRIC, SKEWED) for _ in range(count)]


def ranking():
    """How often the true family and rotation come first, in 5x5 tables of 20,000."""
    rng = np.random.default_rng(1)
    for family, rotations in FAMILIES.items():
        hits = []
        for rotation in rotations:
            best = enc.best_copulas(draw(family, rotation, 20_000, 200 // len(rotations), rng))
            hits.extend((best.family == family) & (best.rotation == rotation))
        print(f"| {family} | {sum(hits)} of {len(hits)} |", flush=True)


def level():
    """False rejections by the default test, in 5x5 tables of 300."""
    rng = np.random.default_rng(2)
    for family in OTHERS:
        test = attrs.evolve(default_test(), null=FAMILIES[family][0])
        tables = draw(family, 0, 300, 1200, rng)
        results = [test.run(table, n_resamples=99, rng=rng, n_jobs=1) for table in tables]
        rejected = np.mean([result.rejects for result in results])
        healthy = np.mean([result.health.healthy for result in results])
        print(f"| {family} | {rejected:.3f} | {healthy:.3f} |", flush=True)


def health():
    """Acceptance over tables from the whole prior, and how often 90% intervals hold the true θ."""
    rng = np.random.default_rng(3)
    for family in OTHERS:
        experiment = enc.Discretization().experiment(FAMILIES[family][0], np.full((5, 5), 12))
        true = experiment.prior(400, rng)
        posterior = experiment.posterior(experiment.simulate(true, rng), 400, rng)
        low, high = np.quantile(posterior.params, (0.05, 0.95), axis=1)
        covered = ((low < true) & (true < high)).mean(axis=0)[: len(TRUTHS[family])]
        rates = np.quantile(posterior.health.acceptance, (0.5, 0.05))
        print(f"| {family} | {rates[0]:.2f} | {rates[1]:.2f} | {covered.round(2)} |", flush=True)


def search():
    """By how much, at worst, each loss exceeds its least value on a fine grid."""
    tables = awkward_tables(300, np.random.default_rng(4), (5, 4))
    for family in OTHERS:
        copula = FAMILIES[family][0]
        found = np.array([copula.closest(tables, loss)[1] for loss in LOSSES])
        excess = (found + 1e-6) / (least_on_grid(copula, tables) + 1e-6) - 1
        print(f"| {family} |", " | ".join(f"{each:.2%}" for each in excess.max(axis=1)), "|")


def pair_tables(path):
    answers = pd.read_csv(path)
    answers = answers.loc[:, answers.nunique() > 2].to_numpy(float)
    edges = np.arange(np.nanmin(answers) - 0.5, np.nanmax(answers) + 1)
    pairs = itertools.combinations(answers.T, 2)
    return np.array([np.histogram2d(x, y, (edges, edges))[0] for x, y in pairs]).astype(int)


def questionnaire(path):
    counts = pair_tables(path)
    n = counts.sum(axis=(1, 2))
    gaussian, t = (fit_tables(FAMILIES[f][0], counts / n[:, None, None]) for f in ("gaussian", "t"))
    best = enc.best_copulas(counts)
    print("median G², Gaussian and t:", *(np.median(2 * n * f.distance) for f in (gaussian, t)))
    print("median degrees of freedom:", np.median(1 / t.theta[:, 1]))
    for name, rho in (
        ("the t copula's parameter", t.theta[:, 0]),
        ("the t copula's correlation", t.copula.correlations(t.theta)[0]),
        ("the best copula's correlation", best.rho),
    ):
        change = np.abs(rho - gaussian.theta[:, 0])
        print(f"change to {name}: median {np.median(change):.4f}, largest {change.max():.4f}")
    print(pd.Series(best.family).value_counts())


def speed(path):
    counts = pair_tables(path)
    one = seconds(lambda: enc.compare_copulas(counts[0], rng=1, n_jobs=1), 2)
    report("`compare_copulas`, the first pair", one)
    report(f"`best_copulas`, {len(counts)} pairs", seconds(lambda: enc.best_copulas(counts), 2))


if __name__ == "__main__":
    studies = (ranking, level, health, search, questionnaire, speed)
    {study.__name__: study for study in studies}[sys.argv[1]](*sys.argv[2:])
