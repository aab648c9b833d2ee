"""The memory available to this job, and the memory used by a process."""

import contextlib
import os
from pathlib import Path

import psutil

_CGROUP_ROOT = Path("/sys/fs/cgroup")
_PROCESS_CGROUPS = Path("/proc/self/cgroup")


def get_available_bytes() -> int:
    """Return the minimum of the machine's memory, the cgroup limits and the SLURM job's limit."""
    limits = [psutil.virtual_memory().total, *_read_cgroup_limits(), _read_slurm_limit()]
    return min(limit for limit in limits if limit)


def _read_cgroup_limits() -> list[int]:
    """Return the memory limits, in bytes, of this process's cgroups and their ancestors."""
    if not _PROCESS_CGROUPS.exists():
        return []
    limits = []
    for line in _PROCESS_CGROUPS.read_text().splitlines():
        _, controllers, group_path = line.split(":", 2)
        # Only cgroup v1 lists controllers.
        file_name = "memory.limit_in_bytes" if controllers else "memory.max"
        group = Path(group_path.lstrip("/"))
        for directory in (group, *group.parents):
            with contextlib.suppress(OSError, ValueError):
                limits.append(int((_CGROUP_ROOT / controllers / directory / file_name).read_text()))
    return limits


def _read_slurm_limit() -> int:
    """Return the SLURM job's memory on this node in bytes, or 0 outside SLURM."""

    def read_integer(name: str) -> int:
        value = os.environ.get(f"SLURM_{name}", "")
        return int(value) if value.isdigit() else 0

    mib = read_integer("MEM_PER_NODE") or read_integer("MEM_PER_CPU") * read_integer("CPUS_ON_NODE")
    return mib * 2**20


def measure_private_bytes(pid: int) -> int:
    """Return the private memory of process ``pid``, excluding mapped files, which are evictable."""
    process = psutil.Process(pid)
    usage = process.memory_info()
    # Only Linux reports shared pages. Elsewhere, the slower USS measurement excludes them.
    return usage.rss - usage.shared if hasattr(usage, "shared") else process.memory_full_info().uss
