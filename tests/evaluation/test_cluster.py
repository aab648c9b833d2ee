"""A real ``dask scheduler`` and two ``dask worker`` processes, on loopback."""

import json
import os
import subprocess
import sys
import time

import distributed
import numpy as np
import psutil
import pytest
from sklearn.naive_bayes import GaussianNB

from oncobench import Grid, Holdout, KFold, Limits, Model, evaluate, installation
from oncobench.errors import UserError

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dask")
    processes = []
    address = directory / "scheduler.json"

    def start_dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", str(address)]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        env = os.environ | {
            "ONCOBENCH_CACHE": str(directory / "worker_cache"),
            "TMPDIR": str(directory),
        }
        processes.append(subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL))

    try:
        start_dask("scheduler", "--port", "0")
        for _ in range(2):
            start_dask("worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0")
        with distributed.Client(scheduler_file=address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield json.loads(address.read_text())["address"], client, processes[1:], directory
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_cluster_results_equal_local_results(cluster, simulate, tmp_path, monkeypatch):
    address, client, _, directory = cluster
    cohorts = [simulate(seed=41, name="a"), simulate(seed=42, name="b")]
    grid = Grid(["lr", "gnb", "dt"], ["none", "smote"])
    cluster_results = evaluate(cohorts, grid, KFold(3), scheduler=address)
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path))
    for actual, expected in zip(cluster_results, evaluate(cohorts, grid, KFold(3)), strict=True):
        np.testing.assert_array_equal(actual.test.proba, expected.test.proba)
    transfers = [tuple(event) for _, event in client.get_events("oncobench-matrices")]
    assert 2 <= len(transfers) == len(set(transfers)) <= 4
    assert list(directory.rglob("*.npy")) == []


@pytest.mark.slow
def test_cluster_enforces_timeout(cluster, simulate):
    class HangingClassifier(GaussianNB):
        def fit(self, X, y):
            time.sleep(600)

    grid = Grid([Model("hung", HangingClassifier())], baselines=False)
    results = evaluate(simulate(), grid, Holdout(), scheduler=cluster[0], limits=Limits(1))
    assert results.cells["status"].tolist() == ["timeout"]


def test_cluster_rejects_workers_with_other_versions(cluster, simulate):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(installation.get_versions(), "numpy", "0.1")
        with pytest.raises(UserError, match="differs from this machine in: numpy"):
            evaluate(simulate(seed=43), Grid(["gnb"]), Holdout(), scheduler=cluster[0])


@pytest.mark.slow
def test_cluster_reschedules_fit_of_killed_worker(cluster, simulate, tmp_path):
    address, _, workers, _ = cluster
    worker_pid = workers[0].pid
    pid_file = tmp_path / "fit_pid"

    class WorkerKillingClassifier(GaussianNB):
        def fit(self, X, y):
            if os.getppid() == worker_pid:
                pid_file.write_text(str(os.getpid()))
                os.kill(worker_pid, 9)
                time.sleep(600)
            while not pid_file.exists():  # Blocks this worker, so that the other gets a fit.
                time.sleep(0.1)
            return super().fit(X, y)

    cohort = simulate(seed=44)
    grid = Grid([Model("fatal", WorkerKillingClassifier()), "gnb"], baselines=False)
    results = evaluate(cohort, grid, KFold(5), scheduler=address, limits=Limits(120))
    assert workers[0].wait(10) == -9
    assert results.cells["status"].eq("ok").all()
    np.testing.assert_array_equal(results.one(model="fatal").proba, results.one(model="gnb").proba)
    orphans = [p for p in psutil.process_iter() if p.pid == int(pid_file.read_text())]
    assert all(p.status() == psutil.STATUS_ZOMBIE for p in psutil.wait_procs(orphans, 5)[1])
