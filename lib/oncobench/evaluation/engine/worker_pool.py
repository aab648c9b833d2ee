"""Workers that one process owns and other processes use, so that they start only once.

The runner shares its workers with every notebook's kernel. They keep their imports and compiled
code between notebooks, and concurrent notebooks together run at most one fit per worker.
"""

import contextlib
import pickle
import secrets
import socket
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import cloudpickle

from oncobench.evaluation.engine.workers import POLL_SECONDS, Limits, LocalExecutor, Worker
from oncobench.evaluation.fit_result import FitResult
from oncobench.run_context import PoolAddress

_HOST = "127.0.0.1"


def _open_connection(stream: socket.socket) -> Connection:
    # Nagle's algorithm would delay a message's body, which is sent after its header.
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    stream.setblocking(True)
    return Connection(stream.detach())


def _load_request(payload: bytes, search_path: list[str]) -> Any:
    """In a worker: unpickle ``payload``, whose modules may be on the client's ``search_path``."""
    sys.path += [directory for directory in search_path if directory not in sys.path]
    return pickle.loads(payload)


@dataclass(frozen=True)
class _SerializedRequest:
    """A request that only the worker unpickles, so that the pool imports no model's library."""

    payload: bytes
    search_path: list[str]

    def __reduce__(self) -> tuple[Callable, tuple]:
        return _load_request, (self.payload, self.search_path)


class _DisconnectEvent(threading.Event):
    """An event that is set when ``parent`` is, or the client has closed ``connection``."""

    def __init__(self, connection: Connection, parent: threading.Event) -> None:
        super().__init__()
        self._connection = connection
        self._parent = parent

    def is_set(self) -> bool:
        # A client sends nothing during its request, so the only possible input is end of file.
        return self._parent.is_set() or self._connection.poll()


class WorkerPool:
    """Runs the requests of authenticated local clients on ``worker_count`` workers.

    Attributes
    ----------
    address
        The argument of ``PoolExecutor``.
    fit_count
        The number of requests that have returned predictions.
    """

    def __init__(self, worker_count: int) -> None:
        self._workers = [Worker(index) for index in range(worker_count)]
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._stop = threading.Event()
        self._listener = socket.create_server((_HOST, 0), backlog=socket.SOMAXCONN)
        self._listener.settimeout(POLL_SECONDS)
        self.address = PoolAddress(self._listener.getsockname()[1], secrets.token_bytes(32))
        self.fit_count = 0
        self._accept_thread = threading.Thread(target=self._accept_clients, daemon=True)
        self._accept_thread.start()

    def close(self) -> None:
        """Interrupt the running requests, and kill the workers."""
        self._stop.set()
        self._accept_thread.join()
        self._listener.close()
        for worker in [self._idle.get() for _ in self._workers]:
            worker.close()
            self._idle.put(worker)  # Unblocks the threads of any queued requests.

    def _accept_clients(self) -> None:
        while not self._stop.is_set():
            with contextlib.suppress(TimeoutError, ConnectionError):
                connection = _open_connection(self._listener.accept()[0])
                threading.Thread(target=self._serve_client, args=(connection,), daemon=True).start()

    def _serve_client(self, connection: Connection) -> None:
        with connection, contextlib.suppress(EOFError, OSError, AuthenticationError):
            deliver_challenge(connection, self.address.key)
            answer_challenge(connection, self.address.key)
            stop = _DisconnectEvent(connection, self._stop)
            while True:
                payload, search_path, limits = connection.recv()
                request = _SerializedRequest(payload, search_path)
                connection.send(self._run_request(request, limits, stop))

    def _run_request(
        self, request: Any, limits: Limits, stop: threading.Event
    ) -> FitResult | Exception:
        worker = self._idle.get()
        try:
            if stop.is_set():
                return FitResult("failed", "interrupted")
            result = worker.run(request, limits, stop)
            self.fit_count += len(result.predicted) > 0
            return result
        except Exception as error:
            return error
        finally:
            self._idle.put(worker)


class _PoolClient:
    """A substitute for a ``Worker`` that runs each request on an idle worker of a pool."""

    def __init__(self, address: PoolAddress) -> None:
        self._connection = _open_connection(socket.create_connection((_HOST, address.port)))
        answer_challenge(self._connection, address.key)
        deliver_challenge(self._connection, address.key)
        self._search_path = [str(Path(directory).absolute()) for directory in sys.path]

    def run(
        self, request: Callable[[], FitResult], limits: Limits, stop: threading.Event
    ) -> FitResult:
        """Run ``request``. ``limits`` exclude the time that it waits for a worker.

        If ``stop`` is set, this returns at once, and ``close`` then interrupts the request.
        """
        if not stop.is_set():
            self._connection.send((cloudpickle.dumps(request), self._search_path, limits))
        while not stop.is_set():
            if self._connection.poll(POLL_SECONDS):
                reply = self._connection.recv()
                if isinstance(reply, Exception):
                    raise reply
                return reply
        return FitResult("failed", "interrupted")

    def close(self) -> None:
        self._connection.close()


class PoolExecutor(LocalExecutor):
    """Runs one grid's requests, ``jobs`` at a time, on the workers of the pool at ``address``."""

    def __init__(self, jobs: int, address: PoolAddress) -> None:
        self._clients = [_PoolClient(address) for _ in range(jobs)]
        super().__init__(jobs)

    def _acquire_runners(self) -> list[_PoolClient]:
        return self._clients

    def close(self) -> None:
        super().close()
        for client in self._clients:
            client.close()
