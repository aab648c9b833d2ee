"""Evaluation under signals, concurrent use of the cache, and a full disk."""

import errno
import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from oncobench import Grid, KFold, evaluate
from oncobench.evaluation.engine.cache import FitCache
from oncobench.runner import cache_usage

SCRIPT = """
import hashlib, signal
from oncobench import Grid, KFold, evaluate
from oncobench.data import load_cohort
from oncobench.models.steps import TopFeatures

# A background job inherits an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The stock forest is slow enough for a signal to arrive between fits.
grid = Grid(["gnb", "rf"], steps=[TopFeatures(20)], baselines=False, fast=False)
results = evaluate(load_cohort("starter/SRBCT/array"), grid, KFold(8), jobs=2)
print(hashlib.sha256(b"".join(run.test.proba.tobytes() for run in results)).hexdigest())
"""


def start_evaluation(cache_directory):
    env = os.environ | {"ONCOBENCH_CACHE": str(cache_directory)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", SCRIPT], env=env, text=True, **pipes)


def get_cached_fit_mtimes(cache_directory):
    paths = [path for path in cache_directory.glob("cells/*/*.npz") if "partial" not in path.name]
    return {path: path.stat().st_mtime_ns for path in paths}


@pytest.mark.xdist_group("interrupted_runs")
@pytest.mark.slow
def test_evaluate_gives_same_results_when_interrupted_or_concurrent(tmp_path):
    concurrent_processes = [start_evaluation(tmp_path / "shared") for _ in range(2)]
    first, second = (process.communicate()[0] for process in concurrent_processes)
    assert len(first.strip()) == 64
    assert first == second

    cache_directory = tmp_path / "interrupted"
    cached_fits = {}
    for signal_number in (signal.SIGINT, signal.SIGKILL):
        with start_evaluation(cache_directory) as process:
            while len(get_cached_fit_mtimes(cache_directory)) <= len(cached_fits):
                assert process.poll() is None
                time.sleep(0.01)
            children = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal_number)
            process.communicate()
        remaining_children = psutil.wait_procs(children, timeout=2)[1]
        assert all(child.status() == psutil.STATUS_ZOMBIE for child in remaining_children)
        cached_fits = get_cached_fit_mtimes(cache_directory)
    assert 2 <= len(cached_fits) < 16
    assert start_evaluation(cache_directory).communicate()[0] == first
    assert cached_fits.items() <= get_cached_fit_mtimes(cache_directory).items()
    assert list(cache_directory.glob("scratch/*/*")) == []


def test_evaluate_stops_on_full_disk_and_keeps_cached_fits(simulate, tmp_path, monkeypatch):
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path))
    cohort = simulate()
    grid = Grid(["gnb", "lr"], baselines=False)
    original_savez = np.savez

    def save_until_disk_full(path, **arrays):
        if len(get_cached_fit_mtimes(tmp_path)) == 3:
            path.write_bytes(b"PK half a file")
            raise OSError(errno.ENOSPC, "No space left on device")
        original_savez(path, **arrays)

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", save_until_disk_full)
        with pytest.raises(OSError, match="no room left"):
            evaluate(cohort, grid, KFold(3))
    cached_fits = get_cached_fit_mtimes(tmp_path)
    assert len(cached_fits) == len(list(tmp_path.glob("cells/*/*"))) == 3
    assert evaluate(cohort, grid, KFold(3)).cells["status"].eq("ok").all()
    assert cached_fits.items() < get_cached_fit_mtimes(tmp_path).items()


def test_clearing_cache_keeps_unrelated_files(tmp_path, monkeypatch):
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path))
    FitCache().write_arrays("abc", values=np.zeros(250_000))
    (tmp_path / "notes.txt").write_text("mine")
    cache_usage.clear_cache("data")
    assert "fits: 2.0 MB in 1 files" in cache_usage.describe_cache()
    cache_usage.clear_cache("all")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
