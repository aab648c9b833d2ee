"""One supervised process per core, so that a fit that exceeds a limit can be killed alone.

``Worker.run`` blocks its calling thread, so any thread pool can drive workers: that of
``LocalExecutor``, or the threads of a Dask worker.
"""

import contextlib
import importlib
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from itertools import islice
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Protocol, Self

import cloudpickle
import loky
import psutil
from loky.backend import get_context

from oncobench import speed_up_imports
from oncobench.errors import UserError
from oncobench.evaluation.engine import memory
from oncobench.evaluation.engine.devices import probe_device
from oncobench.evaluation.fit_result import FitResult
from oncobench.run_context import RunContext, use_run_context
from oncobench.settings import get_settings

# One thread per fit is faster overall, and makes results independent of the core count.
_SINGLE_THREAD_VARIABLES = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")
} | {"VECLIB_MAXIMUM_THREADS": "1"}
# glibc would return each freed array to the system, and page-fault it in again for the next.
_MALLOC_VARIABLES = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
POLL_SECONDS = 0.2
_GIB = 2**30
_LOADED = "loaded"
_IMPORT_TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Limits:
    """The time and memory that one fit may use.

    A fit that exceeds a limit is killed, and recorded as ``timeout`` or ``out_of_memory``.

    Parameters
    ----------
    seconds : float, default=14400
        The wall-clock timeout.
    memory_gib : float, optional
        The limit on the worker's private memory, in GiB. By default, an equal share of 80% of the
        memory of the machine, container or SLURM job.

    Examples
    --------
    >>> Limits(seconds=600)
    Limits(seconds=600, memory_gib=None)
    """

    seconds: float = 4 * 3600
    memory_gib: float | None = None

    @classmethod
    def from_settings(cls) -> Self:
        """Return the limits given by the ``time_limit`` and ``memory_limit`` settings."""
        settings = get_settings()
        return cls(settings.time_limit or cls.seconds, settings.memory_limit)

    def resolve_memory(self, worker_count: int, total_bytes: int | None = None) -> Self:
        """Return a copy whose ``memory_gib``, if unset, is a worker's share of ``total_bytes``."""
        share = 0.8 * (total_bytes or memory.get_available_bytes()) / _GIB / worker_count
        return replace(self, memory_gib=self.memory_gib or share)


def resolve_job_count(jobs: int | None = None) -> int:
    """Return the number of workers: ``jobs``, or else the ``jobs`` setting, or one per core."""
    if jobs is None:
        jobs = get_settings().jobs or loky.cpu_count()
    if jobs < 1:
        raise UserError(f"The number of jobs must be at least 1, not {jobs}.")
    return jobs


def _exit_with_parent(parent_pid: int) -> None:
    """Exit this process when its parent exits, even if the parent received SIGKILL."""
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(parent_pid)
        while process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


def _serve_requests(pipe: Connection, parent_pid: int, worker_index: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    speed_up_imports()
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()
    context = RunContext(worker_index=worker_index)
    with use_run_context(context), contextlib.suppress(EOFError, ConnectionError):
        # Every request needs scikit-learn, so import it while waiting for the first.
        importlib.import_module("sklearn.linear_model")
        while message := pipe.recv_bytes():
            try:
                request = pickle.loads(message)
                if hasattr(request, "import_libraries"):
                    request.import_libraries()
                pipe.send(_LOADED)
                reply = request()
            except Exception as error:
                reply = error
            pipe.send(reply)


class Worker:
    """A process that starts on first use and persists, with its imports, until it is killed.

    ``index`` distinguishes the workers of one host, and selects the worker's GPU.
    """

    def __init__(self, index: int = 0) -> None:
        self._process: Any = None
        self._index = index

    def start(self) -> None:
        """Start the process unless it is running, without waiting for it to be ready."""
        if self._process is not None and self._process.is_alive():
            return
        # Unlike multiprocessing's, loky's processes neither fork nor re-import the user's script.
        context = get_context("loky")
        self._pipe, child_pipe = context.Pipe()
        self._process = context.Process(
            target=_serve_requests,
            args=(child_pipe, os.getpid(), self._index),
            env=_SINGLE_THREAD_VARIABLES | _MALLOC_VARIABLES,
            daemon=True,
        )
        self._process.start()
        child_pipe.close()

    def run(
        self, request: Callable[[], FitResult], limits: Limits, stop: threading.Event
    ) -> FitResult:
        """Run ``request``, and kill the process if it exceeds ``limits`` or ``stop`` is set."""
        try:
            self.start()
            self._pipe.send_bytes(cloudpickle.dumps(request))
            # Loading a request imports its libraries, which the fit's timeout excludes.
            reply = self._wait_for_reply(
                replace(limits, seconds=limits.seconds + _IMPORT_TIMEOUT_SECONDS), stop
            )
            if reply == _LOADED:
                reply = self._wait_for_reply(limits, stop)
        except EOFError, ConnectionError, psutil.NoSuchProcess:
            return FitResult("failed", f"the worker died with exit code {self._kill_process()}")
        if isinstance(reply, Exception):
            raise reply
        if reply.status == "out_of_memory":
            self.close()  # A failed allocation can leave the process's CUDA context unusable.
        return reply

    def close(self) -> None:
        """Kill the process, if there is one. The next request starts another."""
        if self._process is not None:
            self._kill_process()

    def _wait_for_reply(self, limits: Limits, stop: threading.Event) -> Any:
        start_time = time.monotonic()
        while not self._pipe.poll(POLL_SECONDS):
            failure = self._check_limits(time.monotonic() - start_time, limits, stop)
            if failure:
                self._kill_process()
                return failure
        return self._pipe.recv()

    def _check_limits(
        self, seconds: float, limits: Limits, stop: threading.Event
    ) -> FitResult | None:
        used_gib = memory.measure_private_bytes(self._process.pid) / _GIB
        if limits.memory_gib is not None and used_gib > limits.memory_gib:
            return FitResult("out_of_memory", f"used more than {limits.memory_gib:.1f} GiB")
        if seconds > limits.seconds:
            return FitResult("timeout", f"ran longer than {limits.seconds:g} s")
        return FitResult("failed", "interrupted") if stop.is_set() else None

    def _kill_process(self) -> int:
        process = self._process
        self._process = None
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(process.pid).kill()
        process.join()
        self._pipe.close()
        return process.exitcode


_workers: list[Worker] = []


def _get_workers(jobs: int) -> list[Worker]:
    _workers.extend(Worker(index) for index in range(len(_workers), jobs))
    return _workers[:jobs]


def start_workers(jobs: int | None) -> None:
    """Start the workers early, so that their imports overlap this process's imports and I/O."""
    for worker in _get_workers(resolve_job_count(jobs)):
        worker.start()


class RequestRunner(Protocol):
    """The part of ``Worker`` that ``LocalExecutor`` uses."""

    def run(
        self, request: Callable[[], FitResult], limits: Limits, stop: threading.Event
    ) -> FitResult: ...


class LocalExecutor:
    """Runs one grid's requests on this machine's workers, which persist for the next grid."""

    def __init__(self, jobs: int) -> None:
        self.thread_count = jobs
        self._pool = ThreadPoolExecutor(jobs)
        self._stop = threading.Event()
        self._runners = self._acquire_runners()

    def _acquire_runners(self) -> Sequence[RequestRunner]:
        return _get_workers(self.thread_count)

    def run_requests(
        self, requests: Iterable[Callable[[], FitResult]], limits: Limits
    ) -> Iterator[tuple[int, FitResult]]:
        """Start ``requests`` in order, and yield each one's index and result on completion."""
        limits = limits.resolve_memory(self.thread_count)
        idle: SimpleQueue[RequestRunner] = SimpleQueue()
        for worker in self._runners:
            idle.put(worker)

        def run_request(index: int, request: Callable[[], FitResult]) -> tuple[int, FitResult]:
            worker = idle.get()
            try:
                return index, worker.run(request, limits, self._stop)
            finally:
                idle.put(worker)

        pending = enumerate(requests)
        futures = {
            self._pool.submit(run_request, *item) for item in islice(pending, 4 * self.thread_count)
        }
        while futures:
            done, futures = wait(futures, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
            futures |= {
                self._pool.submit(run_request, *item) for item in islice(pending, len(done))
            }

    def get_device_types(self) -> set[str]:
        """Return the device type that ``device="auto"`` selects in this machine's workers."""
        return {self._runners[0].run(probe_device, Limits(), self._stop).device}

    def delete_files(self, name: str) -> None:
        """Do nothing: local workers read the run's files directly, and have no copies."""

    def close(self) -> None:
        self._stop.set()
        self._pool.shutdown(cancel_futures=True)
