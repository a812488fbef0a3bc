"""The sign test's accuracy and speed, and the kernels under it: python -m tests.benchmarks.sign"""

from functools import partial

import numpy as np

import encompassing as enc
from encompassing_plugins.dirichlet.finite import dirichlet_draws
from tests.benchmarks.floor import once, report, seconds
from tests.plugins.binary.reference import SUMMARIES
from tests.plugins.binary.sign import DIVERGENCES, PAPER, bits, run, statistic, summary


def accuracy():
    errors = [
        np.subtract(summary(run(bits(0, n), divergence=DIVERGENCES[name])), expected)
        for (n, name), expected in SUMMARIES.items()
    ]
    print(f"Largest error against the reference values: {np.abs(errors).max():.1e}\n")


def agreement(ones=6, n=20, runs=400):
    print(f"| {ones} ones of {n} | exact | simulated: mean | sd of one run |")
    experiment = enc.Sign().experiment(PAPER.null, bits(ones, n))
    samples = experiment.observed.repeat(runs, axis=0)
    draws = enc.Simulation().posteriors(PAPER, experiment, samples, np.random.default_rng(0))
    for divergence in DIVERGENCES.values():
        values, exact = divergence(draws.m0, draws.m1), statistic(ones, n, divergence=divergence)
        print(f"| {divergence} | {exact:.4f} | {values.mean():.4f} | {values.std():.4f} |")


def in_blocks(job, blocks):
    for _ in range(blocks):
        job()


def speed():
    print("\n| job | time | floors |")
    for n in (100, 1_000, 10_000):
        report(f"exact sign test, n = {n:,}", once(partial(run, bits(n // 2, n))))
    rng = np.random.default_rng(0)
    m0, m1 = rng.normal(size=(50, 400, 1)), rng.normal(size=(50, 1_000, 1))
    for divergence in (enc.Wasserstein(), enc.L1(), enc.KullbackLeibler()):
        job = partial(in_blocks, partial(divergence, m0, m1), 40)
        report(f"{divergence}, 2,000 × (400 + 1,000) draws", seconds(job))
    tables = 1.0 + rng.multinomial(1_000, rng.dirichlet(np.ones(16), 20_000))

    def both_posteriors():
        dirichlet_draws(tables, 1, rng)
        dirichlet_draws(tables[:50], 1_000, rng)

    report("2.8 million Dirichlets of 16 cells", seconds(partial(in_blocks, both_posteriors, 40)))


if __name__ == "__main__":
    accuracy()
    agreement()
    speed()
