"""Executing a notebook with Papermill, in this interpreter, with temporary files in the cache."""

import contextlib
import logging
import pickle
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import nbformat
import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec
from nbclient.exceptions import DeadKernelError

from oncobench.errors import NotebookError, UserError
from oncobench.paths import NOTEBOOKS, get_cache_directory
from oncobench.report.parameter_cells import strip_parameter_values
from oncobench.run_context import RunContext
from oncobench.runner.kernel import CONTEXT_FILE
from oncobench.settings import get_settings
from oncobench.temporary import create_temporary_directory

# Papermill cannot parse `int | None`, and warns about such parameters, which are already validated.
logging.getLogger("papermill").setLevel(logging.ERROR)
_thread = threading.local()
_KERNEL_STARTUP_CODE = "from oncobench.runner.kernel import main; main()"


def _make_kernel_manager_class(
    scratch: Path, env: Mapping[str, str], context: RunContext
) -> type[AsyncKernelManager]:
    """Return a manager for a kernel in this interpreter, which the user's "python3" may not be."""
    (scratch / CONTEXT_FILE).write_bytes(pickle.dumps(context))
    argv = [sys.executable, "-P", "-c", _KERNEL_STARTUP_CODE]
    argv += ["--HistoryManager.enabled=False", "--IPKernelApp.log_level=CRITICAL"]
    argv += ["-f", "{connection_file}"]
    # Jupyter would read a $ in a path as the start of a variable.
    spec = KernelSpec(argv=argv, env={k: value.replace("$", "$$") for k, value in env.items()})

    class KernelManager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            super().__init__(connection_file=str(scratch / "connection.json"), **options)
            getattr(_thread, "kernels", []).append(self)

        @property
        def kernel_spec(self) -> KernelSpec:
            return spec

    return KernelManager


@contextlib.contextmanager
def create_notebook_executor(thread_count: int = 1) -> Iterator[ThreadPoolExecutor]:
    """Yield a thread pool for notebooks. On exit, kill any remaining kernels and their workers."""
    kernels: list[AsyncKernelManager] = []
    executor = ThreadPoolExecutor(
        thread_count, initializer=lambda: setattr(_thread, "kernels", kernels)
    )
    try:
        yield executor
    finally:
        shutdown_thread = threading.Thread(
            target=executor.shutdown, kwargs={"cancel_futures": True}
        )
        shutdown_thread.start()
        while shutdown_thread.is_alive():  # A kernel may be just about to start.
            for kernel in kernels:
                process = getattr(kernel.provisioner, "process", None)
                if process:
                    process.kill()
            shutdown_thread.join(0.05)


def _escape_braces(path: Path) -> str:
    """Return ``path`` for Papermill, which treats it as a format string."""
    return str(path).replace("{", "{{").replace("}", "}}")


def execute_notebook(
    notebook: str,
    parameters: dict[str, Any],
    target: Path,
    *,
    context: RunContext | None = None,
    write_stderr: Callable[[str], object] | None = None,
) -> None:
    """Execute ``notebook`` with ``parameters``, and write the result to ``target``.

    The kernel gets the current settings, and ``context`` with the parent of ``target`` as its
    output directory. It shows no progress bars. Its warnings go to ``write_stderr``, or by default
    to ``sys.stderr``.
    """
    context = replace(context or RunContext(), output_directory=target.absolute().parent)
    stderr_file = SimpleNamespace(write=write_stderr or sys.stderr.write, flush=sys.stderr.flush)
    with create_temporary_directory() as scratch:
        variables = get_settings().to_environment() | {
            "IPYTHONDIR": str(scratch),
            "MPLCONFIGDIR": str(get_cache_directory("matplotlib")),
            "TQDM_DISABLE": "1",
        }
        try:
            executed = papermill.execute_notebook(
                _escape_braces(NOTEBOOKS / f"{notebook}.ipynb"),
                _escape_braces(scratch / "executed.ipynb"),
                parameters,
                kernel_name="python3",
                kernel_manager_class=_make_kernel_manager_class(scratch, variables, context),
                progress_bar=False,
                request_save_on_cell_execute=False,
                autosave_cell_every=0,
                log_output=False,
                stderr_file=stderr_file,
                start_timeout=300,
            )
        except DeadKernelError:
            raise NotebookError(
                "The notebook's process was killed, most likely for lack of memory.\n"
                "Finished fits are kept. Try again with fewer --jobs."
            ) from None
        except papermill.PapermillExecutionError as error:
            if error.ename == UserError.__name__:
                raise UserError(error.evalue) from None
            failed_path = (scratch / "executed.ipynb").replace(
                get_cache_directory("failed") / f"{notebook}.ipynb"
            )
            cause = f"{error.ename}: {error.evalue}"
            raise NotebookError(f"{cause}\nThe traceback is in {failed_path}") from None
    nbformat.write(_clean_notebook(executed, parameters), target)


def _clean_notebook(
    notebook: nbformat.NotebookNode, parameter_names: Collection[str]
) -> nbformat.NotebookNode:
    """Remove Papermill's paths and timings, and overridden parameter values."""
    notebook.metadata.pop("papermill", None)
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if "parameters" in cell.metadata.get("tags", []):
            cell.source = strip_parameter_values(cell.source, parameter_names)
    return notebook
