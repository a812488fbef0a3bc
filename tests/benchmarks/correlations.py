"""The polychoric matrix: its intervals' coverage, its bias and spread, and its speed.

python -m tests.benchmarks.correlations coverage [SURVEYS] [PART OF A DESIGN'S NAME]
python -m tests.benchmarks.correlations continuous [SURVEYS]
python -m tests.benchmarks.correlations alarms [SURVEYS]
python -m tests.benchmarks.correlations reference NHANES.csv NHANES.json
python -m tests.benchmarks.correlations speed BFI.csv
"""

import json
import sys
import warnings
from functools import cache
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
from scipy import optimize, stats
from scipy.special import expit, ndtr, ndtri

import encompassing as enc
from tests.benchmarks.floor import report, seconds

FIVE = (-1.2, -0.4, 0.4, 1.2)
FLOOR = (0.3, 0.9, 1.5)


def drop_off(answers, rng):
    """After each page of two items, those who answered it low are likelier to leave."""
    for page in range(2, answers.shape[1], 2):
        last = answers[:, page - 2 : page].mean(axis=1)
        stays = rng.random(len(answers)) < expit(1.2 + 1.2 * (last - 2))
        answers[~stays, page:] = np.nan


def skip_logic(answers, rng):
    """Two items are asked only after a high answer to the first."""
    answers[answers[:, 0] < 3, 1:3] = np.nan


def any_symptom(answers, rng):
    """The last item is asked only of those who gave some answer above the lowest."""
    answers[answers[:, :-1].sum(axis=1) == 0, -1] = np.nan


@attrs.frozen
class Design:
    """Six items with one factor, so that every latent correlation is the loading squared."""

    n: int
    loading: float = 0.75
    cuts: tuple[float, ...] = FIVE
    tails: float | None = None
    clusters: int = 0
    strata: int = 1
    uneven: bool = False
    gaps: object = None
    method: str = "auto"

    def __call__(self, rng):
        def normals(n):
            own = np.sqrt(1 - self.loading**2) * rng.standard_normal((n, 6))
            return self.loading * rng.standard_normal((n, 1)) + own

        latent, coding = normals(self.n), {}
        if self.clusters:
            sizes = rng.gamma(4, size=self.clusters) if self.uneven else np.ones(self.clusters)
            cluster = rng.choice(self.clusters, self.n, p=sizes / sizes.sum())
            latent = np.sqrt(0.8) * latent + np.sqrt(0.2) * normals(self.clusters)[cluster]
            weights = rng.lognormal(0, 0.5, self.n)
            coding = {"cluster": cluster, "strata": cluster % self.strata, "weights": weights}
        if self.tails:
            latent /= np.sqrt(rng.chisquare(self.tails, (self.n, 1)) / self.tails)
        answers = np.searchsorted(self.cuts, latent).astype(float)
        if self.gaps:
            self.gaps(answers, rng)
        return answers, coding

    def matrix(self, rng):
        answers, coding = self(rng)
        return enc.polychoric_matrix(answers, method=self.method, **coding)


@cache
def target(design):
    """What the estimate tends to: under a t law, the polychoric correlation of its population."""
    if not design.tails:
        return design.loading**2
    large = attrs.evolve(design, n=10**6, clusters=0, gaps=None, method="pairwise")
    return large.matrix(np.random.default_rng(1)).estimate.rho.mean()


DESIGNS = {
    "complete: normal, n 100": Design(100),
    "complete: normal, n 100, ρ 0.09": Design(100, loading=0.3),
    "complete: normal, n 100, binary": Design(100, cuts=(0.3,)),
    "complete: normal, n 100, floor effects": Design(100, cuts=FLOOR),
    "complete: normal, n 1,000": Design(1000),
    "complete: t(5), n 100": Design(100, tails=5),
    "complete: t(5), n 1,000": Design(1000, tails=5),
    "complete: 30 clusters, weights, n 900": Design(900, clusters=30),
    "complete: 30 clusters in 15 strata, n 900": Design(900, clusters=30, strata=15),
    "complete: 30 uneven clusters, n 900": Design(900, clusters=30, uneven=True),
    "drop-off, n 2,000": Design(2000, gaps=drop_off),
    "drop-off, n 500": Design(500, gaps=drop_off),
    "drop-off, 30 clusters, n 1,500": Design(1500, clusters=30, gaps=drop_off),
    "drop-off, t(5), n 1,000": Design(1000, tails=5, gaps=drop_off),
    "posterior: filter, n 2,000": Design(2000, gaps=skip_logic, method="posterior"),
    "posterior: any symptom, n 1,000": Design(
        1000, cuts=FLOOR, gaps=any_symptom, method="posterior"
    ),
    "posterior: n 100": Design(100, method="posterior"),
    "posterior: n 100, binary": Design(100, cuts=(0.3,), method="posterior"),
}


def coverage(surveys=1000, part=""):
    """Over the pairs of items with gaps, or all pairs. A pair with no interval is not covered."""
    print("| design | 95% intervals cover | bias | pairwise bias | SE / SD |")
    for name, design in DESIGNS.items():
        if part not in name:
            continue
        rng, truth, found = np.random.default_rng(0), target(design), []
        for _ in range(int(surveys)):
            estimate = design.matrix(rng).estimate
            (low, high), pairs = estimate.interval(), estimate.pairs
            chosen = pairs.n < design.n if design.gaps else slice(None)
            columns = [(low < truth) & (truth < high), estimate.rho, pairs.rho, estimate.se]
            found.append(np.stack(columns)[:, chosen])
        covered, rho, pairwise, se = np.stack(found, axis=1)
        print(
            f"| {name} | {_mean(covered)} | {_mean(rho - truth)} | {_mean(pairwise - truth)} "
            f"| {np.sqrt(np.nanmean(se**2) / rho.var(axis=0, ddof=1).mean()):.2f} |",
            flush=True,
        )


def _mean(values):
    """With its standard error over the surveys."""
    means = values.mean(axis=1)
    return f"{means.mean():.3f} ± {stats.sem(means):.3f}"


def polyserial(x, codes):
    """The two-step estimate of Olsson, Drasgow and Dorans, which takes x to be normal."""
    z = stats.zscore(x)
    cuts = ndtri(np.r_[0, np.cumsum(np.bincount(codes))] / len(codes))

    def loss(rho):
        high, low = (ndtr((cuts[codes + k] - rho * z) / np.sqrt(1 - rho**2)) for k in (1, 0))
        return -np.log(np.maximum(high - low, 1e-300)).sum()

    return optimize.minimize_scalar(loss, bounds=(-0.99, 0.99)).x


def continuous(surveys=500):
    print("| n | ρ | bias, lognormal | polyserial's | spread over the polyserial's, normal |")
    for n, rho in [(200, 0.5), (1000, 0.5), (1000, 0.8)]:
        rng, found = np.random.default_rng(0), []
        for _ in range(int(surveys)):
            x, y = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], n).T
            codes = np.searchsorted(FIVE, y)
            # Ours uses only ranks, so one estimate serves both margins.
            data = pd.DataFrame({"x": np.exp(x), "y": codes})
            ours = enc.polychoric_matrix(data, continuous="x").estimate.rho[0]
            found.append([ours, polyserial(np.exp(x), codes), polyserial(x, codes)])
        ours, skewed, normal = np.array(found).T - rho
        spread = ours.std() / normal.std()
        print(f"| {n} | {rho} | {ours.mean():.4f} | {skewed.mean():.3f} | {spread:.3f} |")


def alarms(surveys=300):
    """How often gaps that have nothing to do with the answers are called selective."""
    for name, by_cluster in [("haphazard gaps", False), ("whole clusters skip", True)]:
        rng, design, flagged = np.random.default_rng(0), Design(3000, clusters=30), 0
        for _ in range(int(surveys)):
            answers, coding = design(rng)
            chance = rng.random((30, 6))[coding["cluster"]] if by_cluster else rng.random((3000, 6))
            answers[chance < 0.3] = np.nan
            matrix = enc.polychoric_matrix(answers, method="pairwise", **coding)
            flagged += bool(matrix.pairs.missingness.selective)
        print(f"| 30 clusters, weights, {name} | {flagged / int(surveys):.3f} |")


def reference(data, values):
    design = {"weights": "WTMEC2YR", "strata": "SDMVSTRA", "cluster": "SDMVPSU"}
    matrix = enc.polychoric_matrix(pd.read_csv(data), items="DPQ0*", missing=[7, 9], **design)
    pairs = json.loads(Path(values).read_text())["pairs"]
    rho = [abs(matrix.rho.loc[pair["x"], pair["y"]] - pair["rho"]) for pair in pairs]
    se = [abs(matrix.se.loc[pair["x"], pair["y"]] / pair["se"] - 1) for pair in pairs]
    print(
        f"ρ within {max(rho):.1g}; standard errors within {np.median(se):.2%} (most {max(se):.2%})"
    )


def speed(data):
    bfi = pd.read_csv(data).drop(columns="gender")
    for name in ("rho", "se", "covariance"):
        report(
            f"bfi, `.{name}`", seconds(lambda name=name: getattr(enc.polychoric_matrix(bfi), name))
        )
    report(
        "bfi, the posterior", seconds(lambda: enc.polychoric_matrix(bfi, method="posterior").se, 1)
    )
    answers, _ = DESIGNS["drop-off, n 2,000"](np.random.default_rng(0))
    report("2,000 x 6 with drop-off, `.se`", seconds(lambda: enc.polychoric_matrix(answers).se))


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    commands = (coverage, continuous, alarms, reference, speed)
    {command.__name__: command for command in commands}[sys.argv[1]](*sys.argv[2:])
