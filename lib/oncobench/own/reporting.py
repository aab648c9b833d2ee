"""Rendering a report from a finished result.

The notebook's cells are executed in this process, except the one tagged ``computation``, which
calls ``compare`` or ``validate``: its variables are supplied from the result. The saved notebook
keeps that cell, so Jupyter can run it from the input files.
"""

import contextlib
import io
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import nbformat
from IPython.core.formatters import DisplayFormatter
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_output

from oncobench.own.result import ComparisonResult
from oncobench.own.signature_result import Validation
from oncobench.paths import NOTEBOOKS
from oncobench.report.output import Output
from oncobench.report.pages import write_page
from oncobench.report.parameter_cells import strip_parameter_values
from oncobench.run_context import get_run_context, use_run_context

COMPUTATION_TAG = "computation"


def render_report(
    notebook_name: str,
    result_variable: str,
    result: ComparisonResult | Validation,
    staging_directory: Path,
    output_directory: Path,
) -> None:
    """Write ``report.ipynb``, ``report.html``, ``tables/`` and ``figures/`` for ``result``.

    Parameters
    ----------
    result_variable
        The name under which the notebook expects ``result``.
    staging_directory
        Where the files are written.
    output_directory
        Where they will be moved to. The notebook's input paths are relative to it.
    """
    notebook = nbformat.read(NOTEBOOKS / f"{notebook_name}.ipynb", 4)
    parameters = {
        name: _make_relative(value, output_directory)
        for name, value in result.notebook_parameters.items()
    }
    _inject_parameters(notebook, parameters)
    run_context = replace(get_run_context(), output_directory=staging_directory)
    # The caller's Matplotlib settings neither affect the figures nor change.
    with plt.style.context("default"), plt.ioff(), use_run_context(run_context):
        recorder = _CellRecorder()
        report_output = Output(
            notebook_name, "", result.cohort, display_hook=recorder.record_display
        )
        namespace = {result_variable: result, "out": report_output, "is_example": False}
        code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
        for count, cell in enumerate(code_cells, 1):
            cell.execution_count = count
            cell.outputs = []
            if not _has_tag(cell, COMPUTATION_TAG):
                recorder.execute_cell(cell, f"<{notebook_name}, cell {count}>", namespace)
    nbformat.write(notebook, staging_directory / "report.ipynb")
    write_page(notebook, staging_directory / "report.html")


def _has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def _make_relative(value: Any, directory: Path) -> Any:
    """Make the paths in ``value`` relative to ``directory``, where Jupyter runs the notebook."""
    if isinstance(value, list):
        return [_make_relative(item, directory) for item in value]
    if not isinstance(value, Path):
        return value
    with contextlib.suppress(ValueError):  # On Windows, another drive has no relative path.
        return os.path.relpath(value.parent.resolve() / value.name, directory.resolve())
    return str(value)


def _inject_parameters(notebook: NotebookNode, parameters: dict[str, Any]) -> None:
    """Assign ``parameters`` in a new cell after the declarations, as Papermill does."""
    index = next(i for i, cell in enumerate(notebook.cells) if _has_tag(cell, "parameters"))
    notebook.cells[index].source = strip_parameter_values(notebook.cells[index].source, parameters)
    assignments = [f"{name} = {_format_literal(value)}" for name, value in parameters.items()]
    cell = new_code_cell("\n".join(["# Parameters", *assignments]), id="injected-parameters")
    cell.metadata["tags"] = ["injected-parameters"]
    notebook.cells.insert(index + 1, cell)


def _format_literal(value: Any) -> str:
    """Return ``value`` as source code that needs no import, as a NumPy scalar's repr would."""
    return repr(value.item() if hasattr(value, "item") else value)


class _CellRecorder:
    """Executes notebook cells, and stores what each displays and prints as its outputs."""

    def __init__(self) -> None:
        self._formatter = DisplayFormatter()
        self._outputs: list[NotebookNode] = []

    def record_display(self, value: object, metadata: dict[str, Any] | None = None) -> None:
        """Append ``value`` to the outputs of the cell that is executing."""
        data, format_metadata = self._formatter.format(value)
        metadata = format_metadata | (metadata or {})
        self._outputs.append(new_output("display_data", data, metadata=metadata))

    def execute_cell(self, cell: NotebookNode, filename: str, namespace: dict[str, Any]) -> None:
        """Execute ``cell`` in ``namespace``, and replace its outputs."""
        self._outputs = []
        with contextlib.redirect_stdout(io.StringIO()) as stdout:
            exec(compile(cell.source, filename, "exec"), namespace)
        if stdout.getvalue():
            self._outputs.append(new_output("stream", name="stdout", text=stdout.getvalue()))
        cell.outputs = self._outputs
