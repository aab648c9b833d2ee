"""The device type in cache keys and records, GPU assignment, and allocation failures.

No test needs a GPU: CUDA's availability is mocked.
"""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import distributed
import pandas as pd
import pytest
import torch
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from oncobench import Grid, KFold, Limits, Model, evaluate
from oncobench.evaluation.engine.dispatch import probe_device_types
from oncobench.evaluation.engine.fit_requests import capture_failure
from oncobench.evaluation.engine.workers import Worker
from oncobench.evaluation.fit_result import FitResult
from oncobench.models.deep import DenseClassifier
from oncobench.run_context import use_run_context
from oncobench.runner import reproduce

pytestmark = pytest.mark.xdist_group("devices")

# Stands in for PyTorch in the processes of a Dask worker.
TORCH_STUB = """
import os
from types import SimpleNamespace

gpu_count = int(os.environ["MOCK_GPU_COUNT"])
cuda = SimpleNamespace(
    is_available=lambda: gpu_count > 0, device_count=lambda: gpu_count, empty_cache=lambda: None
)

def device(type, index=None):
    return SimpleNamespace(type=type, index=index)
"""


def make_network(device="auto"):
    """Return a network that selects and reports its device, and trains nothing on it."""

    def wait_at_barrier(path):
        """Delete this worker's file, and block until the other workers have deleted theirs."""
        path.unlink(missing_ok=True)
        deadline = time.monotonic() + 60
        while pending_files := list(path.parent.iterdir()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"These workers started no fit: {pending_files}")
            time.sleep(0.02)

    class MockNetwork(DenseClassifier):
        deferred_imports = ()

        def fit(self, X, y):
            if "MOCK_BARRIER_FILE" in os.environ:
                wait_at_barrier(Path(os.environ["MOCK_BARRIER_FILE"]))
            self.classifier_ = GaussianNB().fit(X, y)
            self.classes_ = self.classifier_.classes_
            device = self._resolve_device()
            self.report_ = {"type": device.type, "index": device.index}
            self.report_["fit_id"] = os.urandom(8).hex()
            return self

        def predict_proba(self, X):
            return self.classifier_.predict_proba(X)

    return MockNetwork(device=device)


def get_reported(cells, name):
    return [report[name] for report in cells["report"]]


@pytest.fixture
def set_gpu_count(monkeypatch, tmp_path):
    """Run workers' tasks in this process, with an empty cache and a mocked number of GPUs."""
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(Worker, "run", lambda self, request, limits, stop: request())

    def set_count(count):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: count > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: count)

    return set_count


@pytest.mark.parametrize("wrap", [lambda network: network, make_pipeline], ids=["bare", "nested"])
def test_each_device_type_has_its_own_cached_fits(simulate, set_gpu_count, wrap):
    grid = Grid([Model("network", wrap(make_network()))], baselines=False)
    fit_ids = []
    for gpu_count, expected in [(0, "cpu"), (1, "cuda"), (0, "cpu"), (2, "cuda")]:
        set_gpu_count(gpu_count)
        cells = evaluate(simulate(), grid, KFold(2)).cells
        assert cells["device"].tolist() == get_reported(cells, "type") == [expected] * 2
        fit_ids.append(get_reported(cells, "fit_id"))
    assert fit_ids[2:] == fit_ids[:2]


def test_cpu_fits_stay_cached_when_gpu_appears(simulate, set_gpu_count, monkeypatch):
    grid = Grid([Model("network", make_network("cpu")), "gnb"], baselines=False)
    set_gpu_count(0)
    evaluate(simulate(), grid, KFold(2))
    set_gpu_count(1)
    monkeypatch.setattr(Worker, "run", lambda *_: pytest.fail("a worker was used"))
    assert evaluate(simulate(), grid, KFold(2)).cells["device"].tolist() == ["cpu", "cpu", "", ""]


@pytest.mark.parametrize(("gpu_count", "expected_call_count"), [(0, 0), (1, 2)])
def test_gpu_memory_is_released_after_each_fit(
    simulate, set_gpu_count, monkeypatch, gpu_count, expected_call_count
):
    calls = []
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: calls.append(None))
    set_gpu_count(gpu_count)
    evaluate(simulate(), Grid([Model("network", make_network())]), KFold(2))
    assert len(calls) == expected_call_count


def test_notebook_reruns_when_device_type_changes(simulate, set_gpu_count, monkeypatch, tmp_path):
    grid = Grid([Model("network", make_network())])
    executions = []

    def execute_stub(name, values, target, context, write_stderr):
        executions.append(name)
        with use_run_context(replace(context, worker_pool=None)):
            evaluate(simulate(), grid, KFold(2))
        target.write_text("{}")

    def write_pages_stub(results_directory, output_directory):
        (output_directory / "claims.csv").write_text("verdict,part_of")
        return pd.read_csv(output_directory / "claims.csv")

    plan = {"your_cohort": {}}
    monkeypatch.setattr(reproduce.parameters, "read_profile", lambda profile: plan)
    monkeypatch.setattr("oncobench.site.building.write_pages", write_pages_stub)
    monkeypatch.setattr(reproduce, reproduce.execute_notebook.__name__, execute_stub)
    for gpu_count, expected, execution_count in [(0, "cpu", 1), (0, "cpu", 1), (1, "cuda", 2)]:
        set_gpu_count(gpu_count)
        reproduce.reproduce("smoke", out=tmp_path)
        assert len(executions) == execution_count
        record = json.loads((tmp_path / "smoke" / "your_cohort" / "run.json").read_bytes())
        assert record["devices"] == [expected]


@pytest.mark.slow
def test_dask_workers_take_different_gpus_and_keep_device_types_apart(
    simulate, tmp_path, monkeypatch
):
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path / "cache"))
    (tmp_path / "stubs").mkdir()
    (tmp_path / "stubs" / "torch.py").write_text(TORCH_STUB)
    barrier_directory = tmp_path / "barrier"
    barrier_directory.mkdir()
    scheduler_file = tmp_path / "scheduler.json"
    grid = Grid([Model("network", make_network())], baselines=False)

    with ExitStack() as stack:

        def start_dask(*arguments, **variables):
            command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", scheduler_file]
            command += ["--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0"]
            environment = os.environ | {"TMPDIR": str(tmp_path)} | variables
            process = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)

        def start_worker(name, gpu_count):
            options = ["--nthreads", "1", "--no-nanny", "--memory-limit", "0", "--name", name]
            python_path = os.pathsep.join([str(tmp_path / "stubs"), *sys.path])
            start_dask(
                "worker",
                *options,
                MOCK_GPU_COUNT=str(gpu_count),
                MOCK_BARRIER_FILE=str(barrier_directory / name),
                PYTHONPATH=python_path,
            )

        def evaluate_cells(seed, required_workers=()):
            # Without the barrier, the first workers to be ready could finish every fit.
            for name in required_workers:
                (barrier_directory / name).touch()
            address = client.scheduler.address
            return evaluate(simulate(seed=seed), grid, KFold(12), scheduler=address).cells

        start_dask("scheduler", "--port", "0")
        start_worker("gpu_a", gpu_count=2)
        start_worker("gpu_b", gpu_count=2)
        client = stack.enter_context(distributed.Client(scheduler_file=scheduler_file, timeout=120))
        client.wait_for_workers(2, timeout=120)
        assert probe_device_types(client.scheduler.address) == {"cuda"}
        gpu_only = evaluate_cells(seed=1, required_workers=["gpu_a", "gpu_b"])
        assert set(get_reported(gpu_only, "index")) == {0, 1}

        start_worker("cpu", gpu_count=0)
        client.wait_for_workers(3, timeout=120)
        assert probe_device_types(client.scheduler.address) == {"cpu", "cuda"}
        mixed = evaluate_cells(seed=2, required_workers=["gpu_a", "cpu"])
        assert mixed["device"].tolist() == get_reported(mixed, "type")
        assert set(mixed["device"]) == {"cpu", "cuda"}
        assert evaluate_cells(seed=2)["report"].tolist() == mixed["report"].tolist()

        client.retire_workers(names=["gpu_a", "gpu_b"])
        cpu_only = evaluate_cells(seed=2)
        assert get_reported(cpu_only, "type") == ["cpu"] * 12
        is_reused = cpu_only["report"] == mixed["report"]
        assert is_reused.tolist() == mixed["device"].eq("cpu").tolist()


def test_failed_cpu_allocation_is_out_of_memory():
    result = capture_failure(lambda: torch.empty(2**58))
    assert (result.status, result.reason) == ("out_of_memory", "a memory allocation failed")


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (torch.AcceleratorError("CUDA error: out of memory"), "out_of_memory"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling"), "out_of_memory"),
        (RuntimeError("cuDNN error: CUDNN_STATUS_ALLOC_FAILED"), "out_of_memory"),
        (RuntimeError("CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"), "out_of_memory"),
        (torch.AcceleratorError("CUDA error: an illegal memory access was encountered"), "failed"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_EXECUTION_FAILED"), "failed"),
    ],
)
def test_only_gpu_allocation_failures_are_out_of_memory(error, expected):
    def raise_error():
        raise error

    assert capture_failure(raise_error).status == expected


def test_worker_restarts_after_allocation_failure():
    worker = Worker()

    def get_process_id(status):
        result = worker.run(
            lambda: FitResult(status, str(os.getpid())), Limits(), threading.Event()
        )
        return result.reason

    process_ids = [get_process_id(status) for status in ("failed", "out_of_memory", "ok")]
    worker.close()
    assert process_ids[0] == process_ids[1] != process_ids[2]
