"""One fit as a worker runs it, sharing the prepared fold with the other fits of that fold."""

import errno
import re
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import joblib
import numpy as np
from filelock import FileLock

from oncobench.errors import NotApplicableError
from oncobench.evaluation import fitting
from oncobench.evaluation.engine.devices import get_device_type, release_gpu_memory
from oncobench.evaluation.engine.estimators import import_deferred_modules
from oncobench.evaluation.fit_result import FitResult
from oncobench.evaluation.fitting import Learner, Stage
from oncobench.tasks import Task
from oncobench.temporary import write_atomically

# PyTorch reports most allocation failures as a RuntimeError that only its message identifies.
_CPU_ALLOCATION_ERROR = re.compile(
    r"DefaultCPUAllocator: (can't allocate|not enough) memory|std::bad_alloc"
)
_GPU_ALLOCATION_ERROR = re.compile(
    r"CUDA (\w+ )?(error: )?out of memory|CU[A-Z]+_STATUS_\w*ALLOC(ATION)?_FAILED"
)


@dataclass(frozen=True, eq=False)
class FoldSelection:
    """The row indices of one fold in a stored matrix, and the labels that a model may use."""

    matrix_path: Path
    train: np.ndarray
    held_out: np.ndarray
    y: np.ndarray
    y_validation: np.ndarray
    groups: np.ndarray
    blocks: dict[str, int]

    def load_rows(self) -> fitting.FoldData:
        X = np.asarray(np.load(self.matrix_path, mmap_mode="r"))
        train, held_out = (
            np.ascontiguousarray(X[indices]) for indices in (self.train, self.held_out)
        )
        return fitting.FoldData(
            train, self.y, self.groups, self.train, held_out, self.y_validation, self.blocks
        )


def _prepare_fold(
    selection: FoldSelection, stages: Sequence[Stage], directory: Path
) -> fitting.FoldData:
    """Return the fold after ``stages``. Each stage is computed once and stored in ``directory``."""
    if not stages:
        return selection.load_rows()
    path = directory / stages[-1].key
    if not path.exists():
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                rows = stages[-1].apply(_prepare_fold(selection, stages[:-1], directory))
                # Fits need only the steps' reports, and a step from a notebook would not pickle.
                summary = SimpleNamespace(report_=fitting.collect_reports(rows.fitted_steps))
                with write_atomically(path) as partial_path:
                    joblib.dump(replace(rows, fitted_steps=(summary,)), partial_path)
    # Copy-on-write, so that a model that mutates its input cannot affect the next.
    return joblib.load(path, mmap_mode="c")


@dataclass(frozen=True, eq=False)
class FitRequest:
    """The inputs of one fit. Calling it fits the model and returns the result."""

    selection: FoldSelection
    stages: Sequence[Stage]
    stage_directory: Path
    learner: Learner
    target: Task

    def import_libraries(self) -> None:
        """Import the model's deferred modules, so that the fit's time and timeout exclude them."""
        import_deferred_modules(self.learner.estimator)

    def __call__(self) -> FitResult:
        device = capture_failure(lambda: get_device_type(self.learner.estimator))
        if isinstance(device, FitResult):
            return device
        result = capture_failure(self._fit_and_predict)
        if "cuda" in device:
            capture_failure(release_gpu_memory)
        return replace(result, device=device)

    def _fit_and_predict(self) -> FitResult:
        rows = _prepare_fold(self.selection, self.stages, self.stage_directory)
        start_time = time.process_time()
        fitted = self.learner.fit(rows, self.target)
        predicted, proba = fitted.predict(rows.X_held_out)
        seconds = time.process_time() - start_time
        report = {"rows": rows.X.shape[0], "features": rows.X.shape[1]}
        report |= fitting.collect_reports([*rows.fitted_steps, fitted.estimator])
        report |= self.target.summarize_fit(fitted.estimator, rows.X, rows.y)
        attributes = vars(fitted.estimator) if self.learner.recorded else {}
        fitted_arrays = {
            name: np.asarray(value)
            for name, value in attributes.items()
            if name.endswith("_") and name != "report_"
        }
        return FitResult("ok", "", seconds, report, predicted, proba, fitted_arrays)


def capture_failure(function: Callable[[], Any]) -> Any:
    """Return ``function()``, or a result with the status and reason of its exception."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return function()
    except NotApplicableError as error:
        return FitResult("not_applicable", str(error))
    except MemoryError as error:
        return FitResult("out_of_memory", str(error) or "a memory allocation failed")
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise  # A full disk stops the run, and is not recorded as this model's failure.
        if reason := _describe_allocation_failure(error):
            return FitResult("out_of_memory", reason)
        return FitResult("failed", f"{type(error).__name__}: {error}")


def _describe_allocation_failure(error: Exception) -> str:
    """Return the reason to record if ``error`` is a failed allocation in PyTorch, or ``""``."""
    if isinstance(error, RuntimeError) and _CPU_ALLOCATION_ERROR.search(str(error)):
        return "a memory allocation failed"
    is_gpu_error = isinstance(error, RuntimeError) and _GPU_ALLOCATION_ERROR.search(str(error))
    # The class is matched by name, so that this module does not import PyTorch.
    if is_gpu_error or type(error).__name__ == "OutOfMemoryError":
        return "the GPU's memory is full"
    return ""
