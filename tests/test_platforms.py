"""Behaviour that depends on the platform, the hardware or the installation."""

import errno
import os
import runpy
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import pytest
import torch

from oncobench import Limits
from oncobench.data.variants.columns import UNUSABLE, infer_role
from oncobench.evaluation.engine import memory
from oncobench.evaluation.engine.cache import FitCache
from oncobench.evaluation.engine.fit_requests import capture_failure
from oncobench.evaluation.engine.workers import Worker
from oncobench.evaluation.fit_result import FitResult
from oncobench.models.deep import DenseClassifier
from oncobench.paths import SCRIPTS
from oncobench.run_context import RunContext, use_run_context
from oncobench.temporary import write_atomically


@pytest.mark.parametrize(
    ("platform", "message"),
    [
        (((3, 10), "Linux", "x86_64", "", ""), "3.14, and this is 3.10"),
        (((3, 15), "Linux", "x86_64", "", ""), "this is 3.15"),
        (((3, 14), "Windows", "AMD64", "", ""), "WSL"),
        (((3, 14), "Darwin", "x86_64", "15.1", ""), "Intel Macs"),
        (((3, 14), "Darwin", "arm64", "13.6", ""), "macOS 14"),
        (((3, 14), "Linux", "aarch64", "", "convert"), "rds2py"),
        (((3, 14), "Linux", "aarch64", "", ""), ""),
        (((3, 14), "Darwin", "arm64", "14.0", "convert"), ""),
    ],
)
def test_check_platform_explains_unsupported_platform(platform, message):
    actual = runpy.run_path(str(SCRIPTS / "check_platform.py"))["check_platform"](*platform)
    assert message in actual
    assert bool(actual) == bool(message)


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/memory.limit_in_bytes")],
)
def test_memory_limit_follows_cgroup_and_slurm_limits(tmp_path, monkeypatch, line, file):
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text(f"{2**30}\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "cgroup").write_text(f"{line}\n")
    monkeypatch.setattr(memory, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(memory, "_PROCESS_CGROUPS", tmp_path / "cgroup")
    assert Limits().resolve_memory(2).memory_gib == 0.4
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "128")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "4")
    assert Limits().resolve_memory(2).memory_gib == 0.2


def test_import_time_does_not_count_against_timeout():
    class SlowToUnpickle:
        def __reduce__(self):
            return lambda: time.sleep(1) or partial(FitResult, "ok"), ()

    assert Worker().run(SlowToUnpickle(), Limits(seconds=0.5), threading.Event()).status == "ok"


def test_worker_index_selects_gpu_and_full_gpu_is_out_of_memory(monkeypatch):
    def raise_out_of_memory():
        raise torch.OutOfMemoryError("CUDA out of memory")

    assert capture_failure(raise_out_of_memory).status == "out_of_memory"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with use_run_context(RunContext(worker_index=3)):
        assert DenseClassifier(device="auto")._resolve_device() == torch.device("cuda:1")


def test_read_only_installation_puts_numba_cache_in_cache(tmp_path):
    code = "import os; os.access = lambda *_: False; import oncobench, numba; "
    code += "print(numba.config.CACHE_DIR)"
    env = os.environ | {"ONCOBENCH_CACHE": str(tmp_path)}
    stdout = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    assert stdout.strip() == str(tmp_path / "numba")


def test_corrupt_cache_file_is_a_miss():
    cache = FitCache()
    rng = np.random.default_rng(0)
    cache.store_result("ab", FitResult("ok", predicted=np.arange(5), proba=np.eye(5)))
    content = cache._get_path("ab").read_bytes()
    for offset in range(0, len(content), 3):
        corrupted = bytearray(content)
        corrupted[offset] ^= int(rng.integers(1, 256))
        cache._get_path("ab").write_bytes(corrupted)
        actual = cache.load_result("ab")
        assert actual is None or np.array_equal(actual.proba, np.eye(5))


def test_atomic_write_reports_full_disk(tmp_path):
    with pytest.raises(OSError, match="no room left") as error, write_atomically(tmp_path / "a"):
        raise OSError("12000 requested and 4968 written")
    assert error.value.errno == errno.ENOSPC


@pytest.mark.parametrize("column", ["Tumor_Sample_Barcode", "Mastermind_counts", "DisGeNET_PMID"])
def test_id_and_citation_columns_are_unusable(column):
    assert infer_role(column) in UNUSABLE
