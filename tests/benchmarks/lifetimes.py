"""Level, power and speed of `lifetime_test`: python -m tests.benchmarks.lifetimes [PART]..."""

from functools import partial

import numpy as np
from scipy import stats

import encompassing as enc
from tests.benchmarks.floor import once, report, seconds
from tests.benchmarks.normality import evaluations_agree, main, peak_megabytes, rejection_rate, row

#: Censoring times, up to a scale.
CENSORING = {
    "exponential": lambda n, rng: rng.exponential(size=n),
    "uniform": lambda n, rng: rng.random(n),
    "fixed": lambda n, rng: np.ones(n),
}
NULLS = [("exponential", 1.0), ("weibull", 0.7), ("weibull", 2.0)]


def seen(lifetime, censoring):
    return np.minimum(lifetime, censoring), lifetime <= censoring


def recorded(rounding):
    return lambda lifetime, censoring: (
        rounding(np.minimum(lifetime, censoring)),
        lifetime <= censoring,
    )


#: n, the share censored, the censoring law, and how times of scale 1 are recorded.
SETTINGS = {
    "30% censored": (100, 0.3, "exponential", seen),
    "none censored": (100, 0.0, "fixed", seen),
    "80% censored": (100, 0.8, "exponential", seen),
    "n = 20": (20, 0.3, "exponential", seen),
    "uniform censoring, times 1e6": (100, 0.3, "uniform", recorded(lambda t: 1e6 * t)),
    "50% censored at a fixed time": (100, 0.5, "fixed", seen),
    "rounded off to 0.1": (100, 0.3, "exponential", recorded(lambda t: np.round(t, 1))),
    "rounded off to 0.1, never to 0": (
        100,
        0.3,
        "exponential",
        recorded(lambda t: np.maximum(np.round(t, 1), 0.1)),
    ),
    "rounded up to 0.1": (100, 0.3, "exponential", recorded(lambda t: np.ceil(10 * t))),
    "rounded up to 0.25, none censored": (100, 0.0, "fixed", recorded(lambda t: np.ceil(4 * t))),
    "rounded down to 0.25, fixed time": (200, 0.3, "fixed", recorded(lambda t: np.floor(4 * t))),
    "months (0.1) as whole days": (
        200,
        0.3,
        "uniform",
        recorded(lambda t: np.round(30.44 * np.ceil(10 * t))),
    ),
    "rounded up to 0.2, events win ties": (
        1000,
        0.3,
        "uniform",
        lambda lifetime, censoring: seen(np.ceil(5 * lifetime), np.ceil(5 * censoring)),
    ),
    "rounded off to 0.2": (1000, 0.3, "uniform", recorded(lambda t: np.round(5 * t))),
    "n = 10": (10, 0.3, "exponential", seen),
}


def study(law, n, censored, censoring, record):
    """A function that draws one study's (time, event)."""
    rng, draw = np.random.default_rng(0), CENSORING[censoring]
    ratios = law.rvs(100_000, random_state=rng) / draw(100_000, rng)
    scale = np.quantile(ratios, 1 - censored) if censored else np.inf
    return lambda rng: record(law.rvs(n, random_state=rng), scale * draw(n, rng))


def pvalue(draw, family, n_resamples, rng):
    return enc.lifetime_test(*draw(rng), family, n_resamples=n_resamples, rng=rng, n_jobs=1).pvalue


def level():
    """False rejections in 1,500 samples, 39 resamples: exponential, Weibull(0.7), Weibull(2)."""
    for seed, (name, setting) in enumerate(SETTINGS.items()):
        draws = ((study(stats.weibull_min(shape), *setting), family) for family, shape in NULLS)
        rates = (rejection_rate(partial(pvalue, *each, 39), 1500, seed) for each in draws)
        row(name, setting[0], *rates)


ALTERNATIVES = {
    "exponential against Weibull(1.4)": ("exponential", stats.weibull_min(1.4)),
    "exponential against Weibull(0.7)": ("exponential", stats.weibull_min(0.7)),
    "Weibull against lognormal(1)": ("weibull", stats.lognorm(1)),
}


def power():
    """Power at n = 100, 30% censored, in 1,500 samples: exponential and uniform censoring."""
    settings = [(100, 0.3, censoring, seen) for censoring in ("exponential", "uniform")]
    for name, (family, law) in ALTERNATIVES.items():
        tests = (partial(pvalue, study(law, *setting), family, 499) for setting in settings)
        row(name, *(rejection_rate(test, 1500, 0) for test in tests))


def evaluations():
    """Power at n = 100 in 600 samples: LargeSample(), and Simulation(50, 50)."""
    for name, (family, law) in ALTERNATIVES.items():
        draw = study(law, *SETTINGS["30% censored"])
        result = enc.lifetime_test(*draw(np.random.default_rng(0)), family, rng=0)
        evaluations_agree(name, result, lambda rng, draw=draw: np.column_stack(draw(rng))[None])


def speed():
    """Seconds and floors on one core, with 999 resamples and 30% censored."""
    rng = np.random.default_rng(0)
    draw = partial(study, stats.expon(), censored=0.3, censoring="exponential", record=seen)
    time, event = draw(n=200)(rng)
    for family in ("exponential", "weibull"):
        test = partial(enc.lifetime_test, family=family, n_jobs=1)
        report(f"{family}, n = 200", seconds(partial(test, time, event), 20))
        report(f"{family}, rounded", seconds(partial(test, np.round(time, 1), event), 20))
        for n in (1000, 10_000, 100_000):
            report(f"{family}, n = {n:,}", once(partial(test, *draw(n=n)(rng))))
    # SciPy's test takes no censored data.
    peer = partial(
        stats.goodness_of_fit,
        data=rng.exponential(size=200),
        known_params={"loc": 0},
        n_mc_samples=999,
    )
    for statistic in ("ks", "cvm"):
        report(
            f"SciPy, expon, {statistic}",
            seconds(partial(peer, stats.expon, statistic=statistic), 20),
        )
    report("SciPy, weibull_min", once(partial(peer, stats.weibull_min, statistic="cvm")))


def memory():
    """Peak MB at n = 100,000, on every core, with `posteriors` drawn."""
    data = "r.exponential(size=100_000), r.random(100_000) < 0.7"
    row(peak_megabytes(f"enc.lifetime_test({data}, 'weibull').posteriors"))


if __name__ == "__main__":
    main([level, power, evaluations, speed, memory])
