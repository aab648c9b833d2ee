import io
import time
from types import SimpleNamespace

import pytest

from oncobench.runner import progress
from oncobench.runner.progress import ProgressDisplay

COSTS = {"long": 600.0, "medium": 300.0, "short": 100.0}


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def render_lines(self):
        """Return the lines on screen, where text after a carriage return overwrites its line."""
        lines = []
        for line in self.getvalue().split("\n"):
            visible = ""
            for segment in line.split("\r"):
                visible = segment + visible[len(segment) :]
            lines.append(visible.rstrip())
        return lines


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    return clock


def wait_until(condition, timeout=20):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_terminal_has_one_status_line_below_the_messages(clock, monkeypatch):
    terminal = Terminal()
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setattr("sys.stderr", terminal)
    with ProgressDisplay(COSTS, 1, 1, terminal, lambda: 1200) as display:
        display.start_notebook("long")
        clock.seconds = 600
        display.finish_notebook("long", succeeded=True)
        display.start_notebook("medium")
        display.print_warning("a warning\n")
        messages = ["long: done in 10 min", "a warning"]
        status = "1 of 3 notebooks done, about 7 min left; 1,200 fits; running medium"
        assert terminal.render_lines() == [*messages, status[:59]]
    assert terminal.render_lines() == [*messages, ""]


@pytest.mark.parametrize(("interval", "min_count", "max_count"), [(3600, 1, 1), (0.01, 3, 10**6)])
def test_log_gets_plain_status_lines_at_intervals(
    clock, monkeypatch, interval, min_count, max_count
):
    log = io.StringIO()
    monkeypatch.setattr(progress, "LOG_INTERVAL_SECONDS", interval)
    with ProgressDisplay(COSTS, 2, 2, log, lambda: 0) as display:
        wait_until(lambda: log.getvalue().count("notebooks done") >= min_count)
        display.start_notebook("short")
        display.finish_notebook("short", succeeded=False)
    lines = log.getvalue().split("\n")
    assert lines[0] == "0 of 3 notebooks done, about 8 min left"
    assert "short: stopped" in lines
    assert log.getvalue().count("notebooks done") <= max_count
    assert "\r" not in log.getvalue()


@pytest.mark.parametrize("slowdown", [0.25, 1, 4])
def test_estimate_adapts_to_measured_speed(clock, slowdown):
    display = ProgressDisplay(COSTS, 1, 1, io.StringIO(), lambda: 0)
    display.start_notebook("long")
    clock.seconds = 600 * slowdown
    display.finish_notebook("long", succeeded=True)
    assert display.estimate_remaining_seconds() == pytest.approx(400 * slowdown, rel=0.45)


def test_estimate_counts_down_and_stays_positive(clock):
    display = ProgressDisplay({"only": 100.0}, 1, 1, io.StringIO(), lambda: 0)
    display.start_notebook("only")
    clock.seconds = 30
    assert display.estimate_remaining_seconds() == pytest.approx(70)
    clock.seconds = 500
    assert display.estimate_remaining_seconds() > 0
