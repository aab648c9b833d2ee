"""The progress display of ``oncobench reproduce``: the notebooks done, and the time left."""

import shutil
import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import Self, TextIO

TERMINAL_INTERVAL_SECONDS = 1.0
LOG_INTERVAL_SECONDS = 60.0
# In a log, the interval grows to this fraction of the elapsed time, so a long run stays short.
_LOG_INTERVAL_FRACTION = 0.1
# The initial speed counts as much as finished notebooks with this fraction of the total cost.
_PRIOR_FRACTION = 0.1
# A running notebook always has at least this fraction of its elapsed time left.
_MIN_REMAINING_FRACTION = 0.3


def format_duration(seconds: float) -> str:
    """Round ``seconds`` for display.

    Examples
    --------
    >>> [format_duration(seconds) for seconds in (42.4, 200, 7500)]
    ['42 s', '3 min', '2 h 5 min']
    """
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


class ProgressDisplay:
    """One status line: redrawn in a terminal, and otherwise printed at intervals.

    It is a context manager, and its methods may be called from any thread.

    Parameters
    ----------
    costs
        The estimated CPU seconds of each notebook to run.
    concurrency
        The number of notebooks that run at a time.
    jobs
        The number of workers.
    stream
        The output stream.
    get_fit_count
        Returns the number of completed fits, which shows activity during a long notebook.
    """

    def __init__(
        self,
        costs: Mapping[str, float],
        concurrency: int,
        jobs: int,
        stream: TextIO,
        get_fit_count: Callable[[], int],
    ) -> None:
        self._costs = costs
        self._concurrency = concurrency
        self._jobs = jobs
        self._stream = stream
        self._get_fit_count = get_fit_count
        self._is_terminal = stream.isatty()
        self._start_time = time.monotonic()
        self._start_times: dict[str, float] = {}
        self._durations: dict[str, float] = {}
        self._line_width = 0
        self._lock = threading.RLock()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._refresh_until_stopped, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._thread.join()
        self._erase_line()

    def start_notebook(self, name: str) -> None:
        with self._lock:
            self._start_times[name] = time.monotonic()

    def finish_notebook(self, name: str, succeeded: bool) -> None:
        """Print the outcome of the notebook ``name``, and correct the estimate by its duration."""
        with self._lock:
            seconds = self._durations[name] = time.monotonic() - self._start_times.pop(name)
            outcome = f"done in {format_duration(seconds)}" if succeeded else "stopped"
            self._print_message(f"{name}: {outcome}", self._stream)

    def print_warning(self, text: str) -> None:
        """Print ``text`` to ``sys.stderr``, above the status line."""
        self._print_message(text, sys.stderr)

    def _print_message(self, text: str, stream: TextIO) -> None:
        with self._lock:
            self._erase_line()
            print(text.rstrip("\n"), file=stream, flush=True)
            if self._is_terminal:
                self._show_status()

    def estimate_remaining_seconds(self) -> float:
        """Scale the unfinished notebooks' costs by the speed of the finished ones."""
        prior_cost = _PRIOR_FRACTION * sum(self._costs.values())
        prior_seconds = prior_cost * self._concurrency / self._jobs
        finished_cost = sum(self._costs[name] for name in self._durations)
        now = time.monotonic()
        remaining_seconds = 0.0
        for name in self._costs.keys() - self._durations.keys():
            scale = (prior_seconds + sum(self._durations.values())) / (prior_cost + finished_cost)
            elapsed = now - self._start_times.get(name, now)
            remaining_seconds += max(
                scale * self._costs[name] - elapsed, _MIN_REMAINING_FRACTION * elapsed
            )
        return remaining_seconds / self._concurrency

    def _format_status(self) -> str:
        if len(self._durations) == len(self._costs):
            return "Building the pages"
        status = f"{len(self._durations)} of {len(self._costs)} notebooks done"
        status += f", about {format_duration(self.estimate_remaining_seconds())} left"
        if fit_count := self._get_fit_count():
            status += f"; {fit_count:,} fits"
        if self._start_times:
            status += f"; running {', '.join(self._start_times)}"
        return status

    def _show_status(self) -> None:
        with self._lock:
            status = self._format_status()
            if self._is_terminal:
                # A carriage return cannot return to the start of a line that has wrapped.
                status = status[: shutil.get_terminal_size().columns - 1]
                self._stream.write(f"\r{status.ljust(self._line_width)}")
                self._line_width = len(status)
            else:
                self._stream.write(f"{status}\n")
            self._stream.flush()

    def _erase_line(self) -> None:
        if self._line_width:
            self._stream.write(f"\r{' ' * self._line_width}\r")
            self._stream.flush()
            self._line_width = 0

    def _get_interval(self) -> float:
        if self._is_terminal:
            return TERMINAL_INTERVAL_SECONDS
        elapsed = time.monotonic() - self._start_time
        return max(LOG_INTERVAL_SECONDS, _LOG_INTERVAL_FRACTION * elapsed)

    def _refresh_until_stopped(self) -> None:
        self._show_status()
        while not self._stop.wait(self._get_interval()):
            self._show_status()
