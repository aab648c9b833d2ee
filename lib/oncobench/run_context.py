"""The state that a parent process passes to a notebook's kernel or to a worker at start-up."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class PoolAddress:
    """The loopback port of a ``WorkerPool``, and the key that authenticates its clients."""

    port: int
    key: bytes = field(repr=False)


@dataclass(frozen=True)
class RunContext:
    """The role of this process in a run. The defaults describe an interactive session.

    Attributes
    ----------
    output_directory
        Where ``Output`` saves tables and figures. It is not a notebook parameter, so that executed
        notebooks contain no machine paths.
    strict
        Whether ``evaluate`` raises if a fit has the status ``"failed"``.
    worker_pool
        The runner's workers, which ``evaluate`` uses instead of starting its own.
    lock_directory
        Where ``evaluate`` locks its set of fits, so that two notebooks do not both run the set.
    unfinished_marker
        A file that ``evaluate`` creates if a fit exceeds a limit, so that the notebook runs again.
    device_log
        A file to which ``evaluate`` appends the device types of its networks, one per line.
    worker_index
        The index of this worker on its host, which selects its GPU.
    """

    output_directory: Path | None = None
    strict: bool = False
    worker_pool: PoolAddress | None = None
    lock_directory: Path | None = None
    unfinished_marker: Path | None = None
    device_log: Path | None = None
    worker_index: int = 0


# Process-wide, because a kernel may run cells in other threads and asyncio contexts.
_current = RunContext()


def get_run_context() -> RunContext:
    """Return the run context of this process."""
    return _current


@contextlib.contextmanager
def use_run_context(context: RunContext) -> Iterator[None]:
    """Make ``context`` the run context of this process, for the duration of a ``with`` block."""
    global _current
    previous = _current
    _current = context
    try:
        yield
    finally:
        _current = previous
