"""The unit of time: a floor is what NumPy takes for 44.8 million gamma draws, in the same run."""

import time
from functools import cache

import numpy as np


def seconds(job, repeats=3):
    """The best of several wall-clock times, after one call that loads the kernels."""
    job()
    return min(once(job) for _ in range(repeats))


def once(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


@cache
def floor():
    rng = np.random.default_rng(0)
    return 10 * seconds(lambda: rng.standard_gamma(50, 4_480_000))


def report(name, taken):
    print(f"| {name} | {taken:.3g} s | {taken / floor():.3g} |", flush=True)
