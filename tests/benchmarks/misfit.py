"""The misfit interval's coverage and width, the share of right kinds, and the time they take."""

import sys

import numpy as np

from encompassing_plugins.ordinal.diagnosis.kind import diagnose
from encompassing_plugins.ordinal.diagnosis.residuals import Residuals
from encompassing_plugins.ordinal.diagnosis.size import Misfits, noncentrality
from encompassing_plugins.ordinal.families.gaussian import GaussianCopula
from encompassing_plugins.ordinal.testing.smooth_misfit import SmoothMisfit
from tests.benchmarks import alternatives
from tests.benchmarks.floor import report, seconds

TABLES = 1_000
MARGINS = ("symmetric", "skewed", "piled")


def gaussian(rho, margins, k):
    margin = alternatives.margin(margins, k)[None]
    return GaussianCopula().cells(np.array([[rho]]), margin, margin)[0]


def student(rho, margins, k, df):
    """The t copula's cells, as a scale mixture of normals."""
    from scipy import stats

    scales = np.sqrt(stats.chi2.ppf((np.arange(400) + 0.5) / 400, df) / df)
    cuts = stats.t.ppf(np.cumsum(alternatives.margin(margins, k))[:-1], df)
    sides = np.diff(stats.norm.cdf(scales[:, None] * cuts), prepend=0, append=1)
    return GaussianCopula().cells(np.full((400, 1), rho), sides, sides).mean(axis=0)


def careless(rho, margins, k):
    return 0.9 * gaussian(rho, margins, k) + 0.1 * gaussian(0.0, margins, k)


def one_cell(margins, k):
    """A Gaussian table with 3% of respondents added to one inner cell."""
    cells = 0.97 * gaussian(0.5, margins, k)
    cells[1, k - 2] += 0.03
    return cells


def drawn(cells, n, rng, tables=TABLES):
    counts = rng.multinomial(n, cells.ravel() / cells.sum(), tables)
    return Residuals.of(counts.reshape(-1, *cells.shape))


def measures(cells, n, rng):
    """Coverage, the textbook's, width over the estimate's own 90% spread, and errors.

    A category that nobody chose is not in a user's table, so the truth is on each sample's df.
    The last figure is the coverage when it is on the df of all the population's categories.
    """
    population = Residuals.of(cells[None] * 1e12)
    residuals = drawn(cells, n, rng)
    sizes, df = Misfits(residuals), residuals.df.clip(min=1)
    truth, full = (np.sqrt(population.g2[0] / 1e12 / k).round(6) for k in (df, population.df[0]))
    low, high = (np.sqrt(noncentrality(residuals.g2, df, p) / (n * df)) for p in (0.95, 0.05))
    spread = np.ptp(np.nanquantile(sizes.estimate, [0.05, 0.95]))
    share = Misfits(population).misplaced_in_sample[0]
    return (
        np.mean((sizes.low <= truth) & (truth <= sizes.high)),
        np.mean((low <= truth) & (truth <= high)),
        np.nanmean(sizes.high - sizes.low) / spread,
        np.nanmean(sizes.estimate - truth),
        np.mean(np.sqrt(residuals.g2 / (n * df)) - truth),
        np.nanmean(sizes.misplaced) - share,
        np.nanmean(sizes.misplaced_in_sample) - share,
        np.mean((sizes.low <= full) & (full <= sizes.high)),
    )


def coverage(rng):
    laws = {
        "Gaussian": gaussian,
        "t(20)": lambda *design: student(*design, 20),
        "t(4)": lambda *design: student(*design, 4),
        "10% careless": careless,
    }
    designs = {
        "up to 7x7": [(rho, k) for rho in (0.3, 0.8) for k in (3, 5, 7)],
        "beyond": [(0.9, 7), (0.5, 11), (0.9, 11)],
    }
    print("| tables | law | margins | least coverage | mean | textbook's least | width | ", end="")
    print("RMSEA bias | plug-in | share bias | plug-in | least coverage on the full df |")
    for group, shapes in designs.items():
        for name, law in laws.items():
            for margins in (MARGINS[:2], MARGINS[2:]):
                found = np.array(
                    [
                        measures(law(rho, margin, k), n, rng)
                        for rho, k in shapes
                        for margin in margins
                        for n in (500, 2_000, 20_000)
                    ]
                )
                least, mean = found.min(axis=0), found.mean(axis=0)
                figures = [f"{x:.3f}" for x in (least[0], mean[0], least[1])]
                figures += [f"{np.median(found[:, 2]):.2f}", *(f"{x:+.4f}" for x in mean[3:7])]
                figures.append(f"{least[7]:.3f}")
                print("|", " | ".join([group, name, ", ".join(margins), *figures]), "|", flush=True)


def rejected(residuals, rng):
    """The default test's decisions, with critical values from the mean table's Gaussian fit."""
    n = int(residuals.n[0])
    null = drawn(Residuals.of(residuals.counts.sum(axis=0)[None]).fit.cells[0], n, rng)
    observed, replicates = (
        np.column_stack([SmoothMisfit().of(fit), 2 * fit.distance])
        for fit in (residuals.fit, null.fit)
    )
    critical = [np.quantile(x, q) for x, q in zip(replicates.T, (0.955, 0.99), strict=True)]
    return (observed > critical).any(axis=1)


def kinds(rng):
    def cut(law):
        return lambda margins, k: alternatives.population(law, margins, k)

    laws = [
        ("t(4)", cut(alternatives.student), "tails"),
        ("Clayton", cut(alternatives.clayton), "asymmetry"),
        ("Gumbel", cut(alternatives.gumbel), "asymmetry"),
        ("one cell", one_cell, "cells"),
    ]
    print("| law | margins | table | rejected | right | singled out | singled out wrongly |")
    for name, law, right in laws:
        for margins in MARGINS:
            for k in (3, 5, 7):
                residuals = drawn(law(margins, k), 1_000, rng, 2 * TABLES)
                among = rejected(residuals, rng)
                found = diagnose(residuals, among)
                shares = [found.kind == right, found.clear, found.clear & (found.kind != right)]
                figures = [f"{x:.3f}" for x in (among.mean(), *(s[among].mean() for s in shares))]
                print("|", " | ".join([name, margins, f"{k}x{k}", *figures]), "|", flush=True)


def timing(rng):
    def everything(counts):
        residuals = Residuals.of(counts)
        return Misfits(residuals)[0], diagnose(residuals, True)

    for tables in (300, 20_000):
        counts = drawn(student(0.3, "skewed", 6, 8), 2_800, rng, tables).counts
        taken = seconds(lambda counts=counts: everything(counts))
        report(f"fit, size and kind of {tables:,} 6x6 tables", taken)


if __name__ == "__main__":
    for study in (coverage, kinds, timing):
        if study.__name__ in sys.argv or len(sys.argv) == 1:
            study(np.random.default_rng(1))
