import json
import os
import socket
import sys
import threading
import time
from pathlib import Path

import attrs
import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import encompassing as enc
from encompassing.cli.main import main
from encompassing.execution.blocks import run_pieces
from encompassing.execution.seeds import stream
from tests.benchmarks.styled_surveys import Design

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

MIGRAINE = Path(__file__).parents[2] / "docs" / "examples" / "migraine.csv"
TABLE = [[30, 12, 4], [14, 40, 16], [3, 15, 28]]


def local_cluster(n_workers):
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def address():
    with local_cluster(2) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def closed_port():
    """Bound, so that nothing else takes it, but not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{held.getsockname()[1]}"


def run(job, count, n_jobs=-1):
    return list(run_pieces(job, count, n_jobs, "Pieces"))


def table_command(*options):
    return CliRunner().invoke(main, ["table", str(MIGRAINE), "--seed", "5", "--json", *options])


def signing(log):
    """A maker of data that add the process's id to `log` whenever they are unpickled."""

    class Signing:
        def __init__(self, values):
            self.values = values

        def __setstate__(self, state):
            vars(self).update(state)
            with log.open("a") as file:
                print(os.getpid(), file=file)

    return Signing


def test_a_test_has_the_same_bits_on_one_worker_on_many_and_on_the_cluster(address):
    def null_distribution(n_jobs):
        result = enc.polychoric_test(TABLE, n_resamples=4999, rng=3, n_jobs=n_jobs)
        return result.null_distribution.tobytes()

    expected = null_distribution(1)
    assert null_distribution(3) == expected
    with distributed.Client(address) as client, enc.on_cluster(client):
        with distributed.get_task_stream(client) as tasks:
            assert null_distribution(-1) == expected
        assert sum("piece" in task["key"] for task in tasks.data) == 5
    with distributed.Client(address), joblib.parallel_config(backend="dask"):
        assert null_distribution(-1) == expected


def test_a_power_study_has_the_same_bits_on_the_cluster(address):
    def study(**options):
        tests = {"default": enc.polychoric_test, "coin": lambda data, rng: rng.random()}
        settings = {"n_datasets": 8, "n_resamples": 39, "rng": 1}
        return enc.power_study(tests, enc.PossibilityB(3), [40, 200], **settings, **options)

    with enc.on_cluster(address):
        remote = study()
    np.testing.assert_array_equal(remote.values, study(n_jobs=1).values)


def test_a_questionnaire_has_the_same_bits_on_the_cluster(address):
    rng = np.random.default_rng(0)
    answers = np.digitize(rng.standard_normal((300, 5)) + rng.standard_normal((300, 1)), [-1, 0, 1])
    local = enc.survey_test(answers, n_resamples=499, rng=2, n_jobs=1)
    with enc.on_cluster(address):
        remote = enc.survey_test(answers, n_resamples=499, rng=2)
    assert remote.null_distribution.tobytes() == local.null_distribution.tobytes()
    assert remote.pairs.equals(local.pairs)


def test_designs_styles_and_regressions_have_the_same_bits_on_the_cluster(address):
    rng = np.random.default_rng(0)
    answers = Design(n=900, items=8, sigma=0.35, random=0.1)(rng).answers
    answers[answers[:, 0] < 3, -1] = np.nan
    design = {"weights": rng.lognormal(0, 0.4, 900), "cluster": np.arange(900) // 15}
    frame = pd.DataFrame({"x": rng.normal(size=5_000), "noise": rng.normal(size=5_000)})
    frame["y"] = (frame.x + frame.noise).clip(lower=0)

    def outcomes(n_jobs):
        run = {"n_resamples": 299, "rng": 0, "n_jobs": n_jobs}
        survey = enc.survey_test(answers, **design, **run)
        regression = enc.regression_test("y ~ x", frame, model="tobit", **run)
        assert survey.styles.entered
        return [(repr(r.to_dict()), r.null_distribution.tobytes()) for r in (survey, regression)]

    one, two = outcomes(1), outcomes(2)
    with enc.on_cluster(address):
        assert one == two == outcomes(-1)


def test_a_command_runs_on_the_cluster(address):
    with distributed.Client(address) as client, distributed.get_task_stream(client) as tasks:
        remote = table_command("--scheduler", address)
    assert json.loads(remote.stdout) == json.loads(table_command().stdout)
    assert any("piece" in task["key"] for task in tasks.data)


def test_data_reach_each_worker_once_and_do_not_stay(address, tmp_path):
    data = signing(tmp_path / "log")(np.arange(1_500_000))

    def job(index):
        time.sleep(0.02)
        return data.values[index], os.getpid()

    with enc.on_cluster(address) as client:
        # On a busy machine a worker can fall idle, and this manager would then evict its copy.
        client.amm.stop()
        values, workers = zip(*run(job, 60), strict=True)
        deadline = time.monotonic() + 10
        while any(client.has_what().values()) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not any(client.has_what().values())
    assert values == tuple(range(60))
    assert len(set(workers)) == 2
    assert sorted(map(int, (tmp_path / "log").read_text().split())) == sorted(set(workers))


def test_a_run_inside_the_users_own_task_stays_there(address):
    def stays():
        with enc.on_cluster(distributed.get_client()):
            return set(run_pieces(lambda _: os.getpid(), 4, -1, "Pieces")) == {os.getpid()}

    with enc.on_cluster(address) as client:
        assert all(client.submit(stays, pure=False).result(timeout=60) for _ in range(4))


def test_n_jobs_caps_the_pieces_that_run_at_once(address):
    def span(_):
        started = time.time()
        time.sleep(0.05)
        return started, time.time()

    with enc.on_cluster(address):
        assert np.all(np.diff(np.ravel(run(span, 4, n_jobs=1))) >= 0)


def test_a_refusal_on_a_worker_keeps_its_type(address):
    def job(_):
        raise enc.DataError("No good.")

    with enc.on_cluster(address), pytest.raises(enc.DataError, match="No good"):
        run(job, 5)


def test_a_job_that_cannot_travel_is_refused(address):
    @attrs.frozen
    class NeedsModule:
        def __reduce__(self):
            return __import__, ("a_module_that_workers_lack",)

    lock = threading.Lock()
    with enc.on_cluster(address):
        with pytest.raises(enc.ClusterError, match="cannot be sent"):
            run(lambda _: lock.locked(), 2)
        with pytest.raises(enc.ClusterError, match=r"a_module_that_workers_lack.*same packages"):
            run(NeedsModule(), 2)


def test_a_killed_worker_changes_no_bit(address, tmp_path):
    caller, killed = os.getpid(), tmp_path / "killed"

    def job(index):
        if index == 10 and os.getpid() != caller and not killed.exists():
            killed.touch()
            os._exit(1)
        return stream(7, index).random()

    with enc.on_cluster(address):
        remote = run(job, 30)
    assert killed.exists()
    assert remote == run(job, 30, n_jobs=1)


def test_a_piece_that_ends_every_worker_is_reported():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        local_cluster(1) as cluster,
        enc.on_cluster(cluster.scheduler_address),
        pytest.raises(enc.ClusterError, match="ended every worker"),
    ):
        run(os._exit, 1)


def test_a_scheduler_with_no_worker_or_that_stops_is_reported():
    with local_cluster(0) as cluster:
        address = cluster.scheduler_address
        with (
            enc.on_cluster(address, worker_timeout=0.2),
            pytest.raises(enc.ClusterError, match="no worker"),
        ):
            run(abs, 2)
        with enc.on_cluster(address, timeout=1):
            threading.Timer(0.3, cluster.close).start()
            with pytest.raises(enc.ClusterError, match="went away"):
                run(abs, 2)


def test_an_unreachable_scheduler_is_a_refusal(closed_port):
    result = table_command("--scheduler", closed_port)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"No Dask scheduler answers at '{closed_port}'" in result.stderr


@pytest.mark.parametrize("address", ["", " ", "tcp://127.0.0.1:port", "nonsense://127.0.0.1:1"])
def test_a_malformed_address_is_a_refusal(address):
    result = table_command("--scheduler", address)
    assert result.exit_code == 2
    assert "tcp://HOST:8786" in result.stderr


def test_a_missing_package_is_named(monkeypatch, closed_port):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = table_command("--scheduler", closed_port)
    assert result.exit_code == 2
    assert "encompassing[dask]" in result.stderr
