"""The time of each reproduction, and what workers add to a small job.

Name studies, `small` or `backends` to time only those: python -m tests.benchmarks.reproduce power
"""

import subprocess
import sys
from functools import partial

import encompassing as enc
from encompassing_plugins.papers.migraine import MIGRAINE
from tests.benchmarks.floor import once, report, seconds


def reproduce(study, *options):
    command = [sys.executable, "-m", "encompassing", "reproduce", study, "--seed", "1", *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def small_jobs():
    def coin(data, rng):
        return rng.random()

    jobs = {
        "4x4 table, 999 resamples": partial(enc.polychoric_test, MIGRAINE),
        "4x4 table, 2,999 resamples": partial(enc.polychoric_test, MIGRAINE, n_resamples=2999),
        "4x4 table, 19,999 resamples": partial(enc.polychoric_test, MIGRAINE, n_resamples=19999),
        "200 data sets of a trivial test": partial(
            enc.power_study, coin, enc.PossibilityA(), 50, n_datasets=200
        ),
        "200 data sets of the table test": partial(
            enc.power_study,
            enc.polychoric_test,
            enc.PossibilityA(),
            200,
            n_datasets=200,
            n_resamples=199,
        ),
    }
    for name, job in jobs.items():
        for n_jobs in (1, -1):
            report(f"{name}, n_jobs={n_jobs}", seconds(partial(job, rng=1, n_jobs=n_jobs)))


def backends():
    import joblib
    from distributed import LocalCluster

    tables = enc.PossibilityA()
    study = partial(enc.power_study, enc.polychoric_test, tables, 200, n_resamples=199, rng=1)
    study(n_datasets=10)
    report("1,000 data sets, one worker", once(partial(study, n_jobs=1)))
    report("1,000 data sets, threads", once(study))
    with joblib.parallel_config(backend="loky"):
        report("1,000 data sets, processes, with their start", once(study))
        report("1,000 data sets, processes, again", once(study))
    with (
        LocalCluster(threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        enc.on_cluster(cluster.scheduler_address),
    ):
        study(n_datasets=50)
        report("1,000 data sets, local Dask cluster, again", once(study))


if __name__ == "__main__":
    for name in sys.argv[1:] or ["small", "backends", "sign", "variances", "power", "migraine"]:
        if name == "small":
            small_jobs()
        elif name == "backends":
            backends()
        else:
            # A short run compiles the kernels.
            reproduce("power", "--resamples", "20")
            report(f"reproduce {name}", once(partial(reproduce, name)))
