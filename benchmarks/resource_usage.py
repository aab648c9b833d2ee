"""The time and memory used by a command and its descendant processes."""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil


class ResourceUsage(NamedTuple):
    """Times in seconds and memory in GiB. The peak counts shared pages once per process."""

    wall_seconds: float
    cpu_seconds: float
    peak_gib: float
    stdout: str


def measure_command(command: Sequence[object], cache: Path) -> ResourceUsage:
    """Run ``command`` with the cache directory ``cache``, and exit with its stderr if it fails."""
    env = os.environ | {"ONCOBENCH_CACHE": str(cache)}
    start_time = time.perf_counter()
    peak_bytes = 0
    cpu_seconds_by_pid: dict[int, float] = {}
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        process = psutil.Popen(list(map(str, command)), env=env, stdout=stdout, stderr=stderr)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                process_tree = [process, *process.children(recursive=True)]
                cpu_seconds_by_pid |= {
                    member.pid: sum(member.cpu_times()[:2]) for member in process_tree
                }
                peak_bytes = max(
                    peak_bytes, sum(member.memory_info().rss for member in process_tree)
                )
            time.sleep(0.1)
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            sys.exit(stderr.read())
        return ResourceUsage(
            time.perf_counter() - start_time,
            sum(cpu_seconds_by_pid.values()),
            peak_bytes / 2**30,
            stdout.read(),
        )
