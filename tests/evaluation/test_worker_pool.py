import contextlib
import importlib
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from multiprocessing import AuthenticationError

import numpy as np
import psutil
import pytest
from sklearn.naive_bayes import GaussianNB

from oncobench import Grid, KFold, Limits, Model, evaluate
from oncobench.evaluation.engine.worker_pool import PoolExecutor, WorkerPool
from oncobench.evaluation.fit_result import FitResult
from oncobench.run_context import RunContext, use_run_context

pytestmark = pytest.mark.xdist_group("worker_pool")


@pytest.fixture(scope="module")
def pool():
    with contextlib.closing(WorkerPool(1)) as pool:
        yield pool


def run_request(pool, request, limits=None):
    with contextlib.closing(PoolExecutor(1, pool.address)) as executor:
        ((_, result),) = executor.run_requests([request], limits or Limits())
    return result


def get_worker_pid(pool):
    return run_request(pool, lambda: FitResult("ok", report={"pid": os.getpid()})).report["pid"]


def test_clients_share_one_worker(pool):
    with ThreadPoolExecutor(3) as threads:
        pids = set(threads.map(get_worker_pid, [pool] * 3))
    assert len(pids) == 1
    assert os.getpid() not in pids


def test_concurrent_evaluations_fit_once_and_equal_local_results(
    pool, simulate, tmp_path, monkeypatch
):
    def predict_probabilities():
        return evaluate(simulate(), Grid(["rf"], baselines=False), KFold(3)).one().proba

    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path / "local"))
    expected = predict_probabilities()
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path / "shared"))
    initial_count = pool.fit_count
    context = RunContext(worker_pool=pool.address, lock_directory=tmp_path)
    with use_run_context(context), ThreadPoolExecutor(2) as threads:
        for future in [threads.submit(predict_probabilities) for _ in range(2)]:
            np.testing.assert_array_equal(future.result(), expected)
    assert pool.fit_count - initial_count == 3


def test_worker_imports_module_from_client_search_path(pool, simulate, tmp_path, monkeypatch):
    get_worker_pid(pool)  # The worker starts without the directory.
    source = f"from {GaussianNB.__module__} import GaussianNB\nclass Local(GaussianNB): pass"
    (tmp_path / "pool_client_model.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    model = Model("local", importlib.import_module("pool_client_model").Local())
    with use_run_context(RunContext(worker_pool=pool.address)):
        results = evaluate(simulate(), Grid([model], baselines=False), KFold(2))
    assert results.cells["status"].tolist() == ["ok", "ok"]


def test_request_error_is_raised_in_client(pool):
    with pytest.raises(ZeroDivisionError):
        run_request(pool, lambda: 1 / 0)


def test_client_with_wrong_key_is_refused(pool):
    with pytest.raises(AuthenticationError):
        PoolExecutor(1, replace(pool.address, key=b"wrong"))
    assert get_worker_pid(pool)


def test_timeout_applies_in_pool(pool):
    assert run_request(pool, lambda: time.sleep(600), Limits(seconds=0.1)).status == "timeout"


def test_closing_client_interrupts_request_and_closing_pool_kills_workers(tmp_path):
    marker = tmp_path / "started"
    with contextlib.closing(WorkerPool(1)) as pool:
        first_pid = get_worker_pid(pool)
        executor = PoolExecutor(1, pool.address)
        results = executor.run_requests([lambda: (marker.touch(), time.sleep(600))], Limits())
        thread = threading.Thread(target=list, args=(results,))
        thread.start()
        while not marker.exists():
            assert thread.is_alive()
            time.sleep(0.01)
        executor.close()
        thread.join()
        second_pid = get_worker_pid(pool)
        assert not psutil.pid_exists(first_pid)
    assert not psutil.pid_exists(second_pid)
