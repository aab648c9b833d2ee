"""Running fits on a Dask cluster, which needs no shared file system.

Dask schedules the fits, and reschedules them if a worker is lost. Each of its threads drives one
supervised process, so limits apply as they do locally. A worker that lacks a fit's matrix returns
its address, and is then sent the matrix once.
"""

import contextlib
import multiprocessing
import shutil
import socket
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from oncobench import installation
from oncobench.errors import UserError
from oncobench.evaluation.engine.devices import probe_device
from oncobench.evaluation.engine.fit_requests import FitRequest
from oncobench.evaluation.engine.workers import Limits, Worker
from oncobench.evaluation.fit_result import FitResult
from oncobench.rendering import Option

try:
    import distributed
except ImportError:
    raise UserError(
        "A cluster needs Dask, which is not installed.\n"
        "Install the cluster extra. In a checkout: make .venv/extra-cluster"
    ) from None

_CHUNK_BYTES = 2**26
_thread = threading.local()
_stop_events: dict[str, threading.Event] = defaultdict(threading.Event)


def _acquire_worker_index(directory: Path) -> tuple[int, FileLock]:
    """Lock and return the lowest index that no other thread or process of this host holds."""
    indices = count()
    while True:
        index = next(indices)
        # Several hosts may share the directory.
        lock = FileLock(directory / f"oncobench-{socket.gethostname()}-{index}.lock")
        with contextlib.suppress(Timeout):
            lock.acquire(timeout=0)
            return index, lock


def _get_thread_worker() -> Worker:
    """On a Dask worker: return this thread's supervised process."""
    if not hasattr(_thread, "worker"):
        # Dask's workers are daemons, which may not have children. Ours exit with their parent.
        multiprocessing.current_process().daemon = False
        scratch_directory = Path(distributed.get_worker().local_directory).parent
        index, _thread.index_lock = _acquire_worker_index(scratch_directory)
        _thread.worker = Worker(index)
    return _thread.worker


def _probe_device_type(run_id: str) -> str:
    return _get_thread_worker().run(probe_device, Limits(), _stop_events[run_id]).device


def _run_request(request: FitRequest, limits: Limits, run_id: str) -> FitResult | str:
    """On a Dask worker: return the fit's result, or the worker's address if it lacks the matrix."""
    dask_worker = distributed.get_worker()
    directory = Path(dask_worker.local_directory, run_id)
    matrix_path = directory / request.selection.matrix_path.name
    if not matrix_path.exists():
        return dask_worker.address
    stage_directory = directory / request.stage_directory.name
    stage_directory.mkdir(exist_ok=True)
    selection = replace(request.selection, matrix_path=matrix_path)
    local_request = replace(request, selection=selection, stage_directory=stage_directory)
    memory_limit = dask_worker.memory_manager.memory_limit
    limits = limits.resolve_memory(dask_worker.state.nthreads, memory_limit)
    return _get_thread_worker().run(local_request, limits, _stop_events[run_id])


def _inspect_worker(run_id: str, name: str, dask_worker: Any) -> tuple[bool, dict[str, str]]:
    return Path(dask_worker.local_directory, run_id, name).exists(), installation.get_identity()


def _receive_chunk(run_id: str, name: str, chunk: bytes, dask_worker: Any) -> None:
    """On a Dask worker: append ``chunk`` to the matrix ``name``. An empty chunk completes it."""
    partial_path = Path(dask_worker.local_directory, run_id, f"{name}.partial")
    partial_path.parent.mkdir(exist_ok=True)
    with partial_path.open("ab") as file:
        file.write(chunk)
    if not chunk:
        partial_path.replace(partial_path.with_suffix(""))


def _delete_worker_files(run_id: str, name: str, dask_worker: Any) -> None:
    """On a Dask worker: delete the files ``name``, or stop and delete the run if it is empty."""
    if not name:
        _stop_events[run_id].set()
    path = Path(dask_worker.local_directory, run_id, name)
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


class DaskExecutor:
    """Runs one grid's requests through a connection to a Dask scheduler."""

    def __init__(self, address: str) -> None:
        try:
            self.client = distributed.Client(address, timeout=20, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                t"No Dask scheduler answers at {address}: {error}\n"
                t"Give the address that `dask scheduler` prints, or leave out "
                t"{Option('scheduler')}."
            ) from None
        self.run_id = f"oncobench-{uuid.uuid4().hex}"

    @property
    def thread_count(self) -> int:
        """The number of fits that the connected workers can run concurrently."""
        return sum(self.client.nthreads().values())

    def get_device_types(self) -> set[str]:
        """Return the device types that ``device="auto"`` selects on the workers that have joined.

        With no worker, this waits for the first.
        """
        restrictions = [
            {"workers": [address], "allow_other_workers": True}
            for address in self.client.nthreads()
        ]
        futures = [
            self.client.submit(_probe_device_type, self.run_id, pure=False, **restriction)
            for restriction in restrictions or [{}]
        ]
        # A failed probe can only cause a cached fit to be repeated.
        return set(self.client.gather(futures, errors="skip"))

    def delete_files(self, name: str) -> None:
        self.client.run(_delete_worker_files, self.run_id, name, on_error="ignore")

    def close(self) -> None:
        with contextlib.suppress(OSError, RuntimeError):  # The scheduler may be gone.
            self.delete_files("")
        self.client.close()

    def _send_matrix(self, matrix_path: Path, address: str) -> None:
        def call_on_worker(function: Any, *arguments: Any) -> Any:
            replies = self.client.run(
                function, self.run_id, matrix_path.name, *arguments, workers=[address]
            )
            return replies[address]

        try:
            has_matrix, worker_identity = call_on_worker(_inspect_worker)
            # Fits are cached under this machine's code digest, so the worker must have the same.
            differences = worker_identity.items() ^ installation.get_identity().items()
            differing = sorted({name for name, _ in differences})
            if differing:
                raise UserError(
                    f"The worker at {address} differs from this machine in: "
                    f"{', '.join(differing)}.\nStart the workers from the same installation."
                )
            if not has_matrix:
                with matrix_path.open("rb") as file:
                    while chunk := file.read(_CHUNK_BYTES):
                        call_on_worker(_receive_chunk, chunk)
                call_on_worker(_receive_chunk, b"")
                self.client.log_event("oncobench-matrices", [address, matrix_path.name])
        except (distributed.comm.CommClosedError, OSError, KeyError) as error:
            # A lost worker's fits are rescheduled. A full disk on a live worker stops the run.
            if getattr(error, "errno", None) and not isinstance(error, ConnectionError):
                raise

    def run_requests(
        self, requests: Iterable[FitRequest], limits: Limits
    ) -> Iterator[tuple[int, FitResult]]:
        """Start ``requests`` in order, and yield each one's index and result on completion."""
        pending = enumerate(requests)
        in_flight: dict[Any, tuple[int, FitRequest]] = {}
        finished = distributed.as_completed(loop=self.client.loop)

        def submit_request(index: int, request: FitRequest) -> None:
            future = self.client.submit(
                _run_request, request, limits, self.run_id, pure=False, priority=-index
            )
            in_flight[future] = index, request
            finished.add(future)

        def fill_queue() -> None:
            for index, request in islice(
                pending, max(0, 3 * self.thread_count + 1 - len(in_flight))
            ):
                submit_request(index, request)

        fill_queue()
        for future in finished:
            index, request = in_flight.pop(future)
            try:
                reply = future.result()
            except distributed.KilledWorker:
                reply = FitResult("failed", "every worker that ran this fit was lost")
            except distributed.client.FutureCancelledError:
                raise UserError(
                    "The scheduler was lost. Finished fits are kept: run the same command again."
                ) from None
            if isinstance(reply, str):
                self._send_matrix(request.selection.matrix_path, reply)
                submit_request(index, request)
            else:
                yield index, reply
                fill_queue()
