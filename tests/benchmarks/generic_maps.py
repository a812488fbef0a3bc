"""Level, power and time of the generic route, on maps that give only g.

python -m tests.benchmarks.generic_maps rates [--sets 400] [--simulation] [--cases NAME ...]
python -m tests.benchmarks.generic_maps times
"""

import argparse
import time
from functools import partial
from itertools import product

import numpy as np

import encompassing as enc
from tests.benchmarks.floor import once, report
from tests.framework.simulated import maps


def normal(shape, rng):
    return rng.standard_normal(shape)


def skewed(shape, rng):
    """A gamma law of shape 3, with mean 0 and variance 1."""
    return (rng.gamma(3, size=shape) - 3) / np.sqrt(3)


def exponential(shape, rng):
    return rng.exponential(size=shape)


def weibull(shape, rng):
    return rng.weibull(1.5, shape)


CASES = {
    "rounding": lambda n: (maps.Rounded(), maps.WIDE_NORMAL, n, ()),
    "larger": lambda n: (maps.Larger(), maps.NormalPair(), (n, 2), ()),
    "top-coding": lambda n: (maps.TopCoded(), maps.WIDE_NORMAL, n, ()),
    "misclassified": lambda n: (maps.Misclassified(), maps.WIDE_NORMAL, n, (0.1,)),
    "unidentified": lambda n: (maps.Gain(), maps.WIDE_NORMAL, n, (1.3,)),
    "unknown-cap": lambda n: (maps.UnknownCap(), maps.WIDE_NORMAL, n, (1.0,)),
    "own-limits": lambda n: (maps.OwnLimits(np.linspace(-2, 0.5, n)), maps.WIDE_NORMAL, n, ()),
    "censored": lambda n: (maps.Censored(), enc.Exponential(rate_prior=(1, 1)), n, (2.5,)),
}


def trial(case, n, wrong, rng, **parts):
    """A test and one data set for it."""
    observability, null, shape, alpha = CASES[case](n)
    laws = (exponential, weibull) if case == "censored" else (normal, skewed)
    noise = {"rng": rng} if case in ("misclassified", "censored") else {}
    data = observability.observe(laws[wrong](shape, rng), *alpha, **noise)
    return maps.composed(observability, null, **parts), data


def rates(cases, sizes, sets, parts):
    for case in cases:
        for n in sizes:
            started, line = time.process_time(), f"{case:14} n = {n:<6}"
            for wrong, count in ((False, sets), (True, max(sets // 6, 1))):
                pvalues, refusals = [], 0
                for seed in range(count):
                    rng = np.random.default_rng([seed, n, wrong])
                    test, data = trial(case, n, wrong, rng, **parts)
                    try:
                        pvalues.append(test.run(data, n_resamples=99, rng=rng, n_jobs=1).pvalue)
                    except enc.EncompassingError:
                        refusals += 1
                line += (
                    f"  {'power' if wrong else 'level'} {np.mean(np.array(pvalues) <= 0.05):.3f}"
                    f" (mean p {np.mean(pvalues):.2f}, {refusals} of {count} refused)"
                )
            print(f"{line}  {time.process_time() - started:.0f} s", flush=True)


def times(cases, sizes):
    for case, n, evaluation in product(cases, sizes, (enc.LargeSample(), enc.Simulation())):
        test, data = trial(case, n, False, np.random.default_rng(1), evaluation=evaluation)
        test.run(data, n_resamples=1, n_jobs=1)
        taken = once(partial(test.run, data, rng=1, n_jobs=1))
        report(f"{case}, n = {n}, {type(evaluation).__name__}", taken)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("study", choices=["rates", "times"])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--sizes", nargs="+", type=int, default=[200, 5000])
    parser.add_argument("--sets", type=int, default=400)
    parser.add_argument("--simulation", action="store_true", help="100 draws a posterior")
    options = parser.parse_args()
    if options.study == "times":
        times(options.cases, options.sizes)
    else:
        parts = {"evaluation": enc.Simulation(100, 100)} if options.simulation else {}
        rates(options.cases, options.sizes, options.sets, parts)
