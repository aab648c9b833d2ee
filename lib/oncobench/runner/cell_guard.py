"""After an error in a notebook's set-up, keep its later cells from showing earlier results.

A kernel aborts only the cells that it has already received. When an error is immediate, as for a
wrong path, the rest of a Run All arrives later, and would run on the previous run's variables.
JupyterLab also scrolls to the last cell, away from the error.
"""

import ast
import contextlib
import re
import sys
from functools import cache
from typing import Any

from oncobench.errors import UserError
from oncobench.rendering import Interface, render_message

# Stages 0 and 1 are the parameters cell and the cell that applies them, which may not parse.
_SETUP_PATTERNS = (
    re.compile(r"^profile\s*[:=]", re.MULTILINE),
    re.compile(r"^apply_parameters\(", re.MULTILINE),
)
# The last stage is any other cell that uses one of these variables.
_RESULTS_STAGE = len(_SETUP_PATTERNS)
_RESULT_NAMES = ("out", "comparison", "validation")
# The later calls follow JupyterLab's own scrolling, and the removal of the earlier outputs.
_SCROLL_SCRIPT = """
for (const delay of [0, 400, 1200]) {
  setTimeout(() => element.closest(".jp-OutputArea")?.scrollIntoView({block: "center"}), delay);
}
"""


def _find_stage(source: str) -> int | None:
    for stage, pattern in enumerate(_SETUP_PATTERNS):
        if pattern.search(source):
            return stage
    with contextlib.suppress(SyntaxError):
        names = (node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name))
        if any(name in _RESULT_NAMES for name in names):
            return _RESULTS_STAGE
    return None


class CellGuard:
    """Blocks the cells of later stages until the set-up cell that failed has succeeded."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._messages: dict[int, str] = {}

    def _find_blocking_message(self, stage: int | None) -> str | None:
        earlier = (self._messages.get(index) for index in range(stage or 0))
        return next(filter(None, earlier), None)

    def transform_cell(self, lines: list[str]) -> list[str]:
        """Return ``lines``, or code that raises the earlier error if the cell is blocked."""
        if message := self._find_blocking_message(_find_stage("".join(lines))):
            text = f"This cell was not run, because an earlier one failed:\n{message}"
            return ["from oncobench.errors import UserError\n", f"raise UserError({text!r})\n"]
        return lines

    def record_result(self, result: Any) -> None:
        """Record whether a set-up cell failed, and scroll to the message of a user's mistake."""
        stage = _find_stage(result.info.raw_cell)
        error = result.error_before_exec or result.error_in_exec
        is_setup = stage is not None and stage < _RESULTS_STAGE
        if stage is not None and is_setup:
            self._messages[stage] = self._describe_error(error) if error else ""
        if error and (is_setup or isinstance(error, UserError)):
            self._shell.display_pub.publish(
                {"application/javascript": _SCROLL_SCRIPT, "text/plain": ""}
            )

    def _describe_error(self, error: BaseException) -> str:
        if isinstance(error, UserError):
            return render_message(error.message, Interface.NOTEBOOK, self._shell.user_ns)
        return f"{type(error).__name__}: {error}"


def install_cell_guard() -> None:
    """Guard this process's kernel, if it has one."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        _register_guard(shell)


@cache
def _register_guard(shell: Any) -> None:
    guard = CellGuard(shell)
    shell.input_transformers_post.append(guard.transform_cell)
    shell.events.register("post_run_cell", guard.record_result)
