"""Level, power and speed of `normality_test`: python -m tests.benchmarks.normality [PART]..."""

import subprocess
import sys
from functools import partial

import attrs
import numpy as np
from scipy import stats

import encompassing as enc
from tests.benchmarks.floor import once, report, seconds

ALTERNATIVES = {
    "t(5)": stats.t(5).rvs,
    "skew-normal(4)": stats.skewnorm(4).rvs,
    "lognormal(0.4)": stats.lognorm(0.4).rvs,
    "N(±1.5, 1) mixture": lambda size, random_state: random_state.normal(
        random_state.choice([-1.5, 1.5], size)
    ),
}

#: How standard normal values, shifted at random against any grid, are recorded.
RECORDINGS = {
    "as they are": lambda z: z,
    "times 0.01, plus 10": lambda z: 0.01 * z + 10,
    "rounded to 0.1 sd": lambda z: np.round(z, 1),
    "rounded to 0.5 sd": lambda z: np.round(2 * z) / 2,
    "rounded to 1 sd": np.round,
    "rounded to 1.5 sd": lambda z: np.round(z / 1.5),
    "whole inches (sd 3), in cm as float32": lambda z: np.float32(2.54 * np.round(67 + 3 * z)),
    "whole inches, rounded again to 1 cm": lambda z: np.round(2.54 * np.round(67 + 3 * z)),
    "log of a rounded lognormal": lambda z: np.log(np.round(np.exp(3 + 0.2 * z))),
    "half to 0.1 sd, half to 0.5 sd": lambda z: np.r_[
        np.round(z[::2], 1), np.round(2 * z[1::2]) / 2
    ],
}


def rejection_rate(pvalue, samples, seed):
    """The share of p-values at most 0.05. `pvalue(rng)` draws a sample and tests it."""
    rng = np.random.default_rng(seed)
    pvalues = [pvalue(rng) for _ in range(samples)]
    return np.mean([p is not None and p <= 0.05 for p in pvalues])


def row(*cells):
    text = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(text), "|", flush=True)


def peak_megabytes(code):
    """The peak resident memory of a fresh Python that runs `code`, with `r` a generator."""
    script = (
        f"import numpy, encompassing as enc; r = numpy.random.default_rng(0); {code}; "
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    return int(subprocess.check_output([sys.executable, "-c", script])) // 1000


def by_simulation(result, divergence):
    """The same test with both posteriors simulated."""
    return attrs.evolve(result.test, evaluation=enc.Simulation(50, 50), divergence=divergence)


def evaluations_agree(name, result, draw, samples=600):
    """Power of both evaluations on the same samples, each at its own exact 5% point."""
    experiment, rng = result.experiment, np.random.default_rng(0)
    theta = np.tile(experiment.estimate(), (2 * samples, 1))
    null, other = (
        experiment.simulate(theta, rng),
        np.concatenate([draw(rng) for _ in range(samples)]),
    )
    powers = []
    for test in (result.test, by_simulation(result, enc.Shift())):
        under_null, under_other = (
            np.concatenate([test.statistics(experiment, part, rng).values for part in parts])
            for parts in (np.array_split(null, 20), np.array_split(other, 10))
        )
        powers.append(np.mean(under_other > np.quantile(under_null, 0.95)))
    row(name, *powers)


def main(parts):
    for part in parts:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"\n{part.__doc__}")
            part()


def level():
    """False rejections in 2,000 samples, 39 resamples: n = 20, 200 and 2,000."""

    def pvalue(record, n, rng):
        x = record(rng.normal(rng.random(), 1, n))
        return enc.normality_test(x, n_resamples=39, rng=rng, n_jobs=1).pvalue

    for seed, (name, record) in enumerate(RECORDINGS.items()):
        tests = {n: partial(pvalue, record, n) for n in (20, 200, 2000)}
        row(name, *(rejection_rate(test, 2000, [seed, n]) for n, test in tests.items()))


def power():
    """Power in 1,000 samples: ours and Shapiro-Wilk's, and ours after rounding to 0.25 sd."""
    for name, draw in ALTERNATIVES.items():
        for n in (50, 200):
            samples = draw(size=(1000, n), random_state=np.random.default_rng(n))
            ours, rounded = (
                np.mean([enc.normality_test(x, rng=i, n_jobs=1).rejects for i, x in enumerate(xs)])
                for xs in (samples, np.round(4 * samples / samples.std()))
            )
            row(name, n, ours, np.mean(stats.shapiro(samples, axis=1).pvalue <= 0.05), rounded)


def evaluations():
    """Power at n = 50 in 600 samples: LargeSample(), and Simulation(50, 50)."""
    result = enc.normality_test(np.random.default_rng(0).normal(size=50), rng=0)
    for name, draw in ALTERNATIVES.items():
        evaluations_agree(
            name, result, lambda rng, draw=draw: stats.zscore(draw(size=50, random_state=rng))[None]
        )


def speed():
    """Seconds and floors on one core, with 999 resamples."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    for name, data in {"n = 200": x, "n = 200, rounded": np.round(x, 1)}.items():
        report(name, seconds(partial(enc.normality_test, data, n_jobs=1), 20))
    for statistic in ("ks", "filliben", "ad"):
        peer = partial(stats.goodness_of_fit, stats.norm, x, statistic=statistic, n_mc_samples=999)
        report(f"SciPy goodness_of_fit, {statistic}", seconds(peer, 20))
    peer = partial(
        stats.monte_carlo_test,
        x,
        rng.standard_normal,
        lambda x, axis: stats.shapiro(x, axis=axis).statistic,
        n_resamples=999,
    )
    report("SciPy monte_carlo_test, Shapiro-Wilk", seconds(peer))
    for n in (1000, 10_000, 100_000):
        report(f"n = {n:,}", once(partial(enc.normality_test, rng.normal(size=n), n_jobs=1)))


def memory():
    """Peak MB at n = 100,000, on every core, with `posteriors` drawn."""
    row(peak_megabytes("enc.normality_test(r.normal(size=100_000)).posteriors"))


if __name__ == "__main__":
    main([level, power, evaluations, speed, memory])
