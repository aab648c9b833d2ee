"""Completing fit jobs: from the cache where possible, and otherwise on workers."""

import contextlib
import shutil
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache as memoize
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from filelock import FileLock
from tqdm import tqdm

from oncobench.data.cohort import Cohort
from oncobench.evaluation.engine.cache import FitCache
from oncobench.evaluation.engine.devices import DEVICE_TYPES, probe_device
from oncobench.evaluation.engine.fingerprints import compute_digest
from oncobench.evaluation.engine.fit_requests import FitRequest, FoldSelection
from oncobench.evaluation.engine.worker_pool import PoolExecutor
from oncobench.evaluation.engine.workers import Limits, LocalExecutor, Worker
from oncobench.evaluation.fit_result import FitResult
from oncobench.evaluation.fitting import Learner, Stage
from oncobench.evaluation.folds import Fold, to_fold_data
from oncobench.evaluation.results import Run
from oncobench.run_context import get_run_context
from oncobench.temporary import create_temporary_directory, write_atomically

if TYPE_CHECKING:
    from oncobench.evaluation.engine.cluster import DaskExecutor


@dataclass(frozen=True, eq=False)
class FitJob:
    """One fold of a run. ``matrix_key`` and ``fold_key`` name the files shared with other jobs."""

    key: str
    run: Run
    fold_index: int
    matrix_key: str
    fold_key: str
    stages: list[Stage]
    learner: Learner
    uses_auto_device: bool = False

    def get_cache_key(self, device_type: str) -> str:
        """Return the key of this job's result when it is fitted on ``device_type``."""
        return compute_digest(self.key, device_type) if self.uses_auto_device else self.key

    @property
    def file_names(self) -> tuple[str, str]:
        return f"{self.matrix_key}.npy", self.fold_key


def complete_jobs(
    fit_jobs: list[FitJob], worker_count: int, limits: Limits, scheduler: str | None
) -> None:
    """Store the result of each of ``fit_jobs`` in its run, fitting those that are not cached."""
    cache = FitCache()

    @memoize
    def get_device_types() -> set[str]:
        with contextlib.closing(_create_executor(worker_count, scheduler)) as executor:
            return executor.get_device_types()

    with contextlib.ExitStack() as stack:
        if lock_directory := get_run_context().lock_directory:
            # A second notebook with the same jobs waits here, and then finds them in the cache.
            lock_name = compute_digest(sorted({job.key for job in fit_jobs}))
            stack.enter_context(FileLock(lock_directory / lock_name))
        fit_jobs = _fill_cached_results(fit_jobs, cache, get_device_types)
        if not fit_jobs:
            return
        scratch = stack.enter_context(create_temporary_directory())
        executor = _create_executor(worker_count, scheduler)
        stack.callback(executor.close)
        jobs_by_key: dict[str, list[FitJob]] = {}
        for job in fit_jobs:
            jobs_by_key.setdefault(job.key, []).append(job)
        unique_jobs = [duplicates[0] for duplicates in jobs_by_key.values()]
        queue = _interleave_folds(unique_jobs, max(executor.thread_count, 1))
        reference_counts = Counter(name for job in queue for name in job.file_names)
        results = executor.run_requests(_iter_requests(queue, scratch), limits)
        # In a log, only a long wait gets a progress line.
        interval = 0.1 if sys.stderr.isatty() or "ipykernel" in sys.modules else 30
        timing = {"mininterval": interval, "maxinterval": 60, "delay": interval}
        for index, result in tqdm(
            results, "Fitting", len(queue), unit=" fits", smoothing=0, **timing
        ):
            job = queue[index]
            cache.store_result(job.get_cache_key(result.device), result)
            for duplicate in jobs_by_key[job.key]:
                duplicate.run.fit_results[duplicate.fold_index] = result
            reference_counts.subtract(job.file_names)
            for name in job.file_names:
                if not reference_counts[name]:
                    executor.delete_files(name)
                    shutil.rmtree(scratch / name, ignore_errors=True)
                    with contextlib.suppress(OSError):
                        (scratch / name).unlink()


def _create_executor(worker_count: int, scheduler: str | None) -> LocalExecutor | DaskExecutor:
    if not scheduler:
        address = get_run_context().worker_pool
        return PoolExecutor(worker_count, address) if address else LocalExecutor(worker_count)
    from oncobench.evaluation.engine.cluster import DaskExecutor

    return DaskExecutor(scheduler)


def probe_device_types(scheduler: str | None) -> set[str]:
    """Return the device types that ``device="auto"`` selects, and leave no local worker running."""
    if scheduler:
        with contextlib.closing(_create_executor(1, scheduler)) as cluster:
            return cluster.get_device_types()
    with contextlib.closing(Worker()) as worker:
        return {worker.run(probe_device, Limits(), threading.Event()).device}


def _load_cached_result(
    job: FitJob, cache: FitCache, get_device_types: Callable[[], set[str]]
) -> FitResult | None:
    """Return the cached result of ``job``, unless no worker has its device type."""
    if not job.uses_auto_device:
        return cache.load_result(job.key)
    for device_type in DEVICE_TYPES:
        result = cache.load_result(job.get_cache_key(device_type))
        if result is not None and device_type in get_device_types():
            return result
    return None


def _fill_cached_results(
    fit_jobs: list[FitJob], cache: FitCache, get_device_types: Callable[[], set[str]]
) -> list[FitJob]:
    """Store the cached results of ``fit_jobs`` in their runs, and return the remaining jobs."""
    for job in fit_jobs:
        result = _load_cached_result(job, cache, get_device_types)
        if result is not None:
            job.run.fit_results[job.fold_index] = result
    return [job for job in fit_jobs if job.fold_index not in job.run.fit_results]


def _interleave_folds(fit_jobs: list[FitJob], worker_count: int) -> list[FitJob]:
    """Interleave ``worker_count`` folds at a time: each worker prepares one, few are on disk."""
    frame = pd.DataFrame({"fold": pd.factorize(np.array([job.fold_key for job in fit_jobs]))[0]})
    order = np.lexsort(
        [frame["fold"], frame.groupby("fold").cumcount(), frame["fold"] // worker_count]
    )
    return [fit_jobs[index] for index in order]


def _iter_requests(fit_jobs: list[FitJob], scratch: Path) -> Iterator[FitRequest]:
    """Yield each job's request, writing a matrix to disk only when its first job is submitted."""
    selections: dict[str, FoldSelection] = {}
    for job in fit_jobs:
        cohort = job.run.cohort
        matrix_path, stage_directory = (scratch / name for name in job.file_names)
        if job.fold_key not in selections:
            stage_directory.mkdir()
            selections[job.fold_key] = _select_fold(
                cohort, job.run.folds[job.fold_index], matrix_path
            )
        yield FitRequest(
            selections[job.fold_key],
            job.stages,
            stage_directory,
            job.learner,
            cohort.bound_task,
        )


def _select_fold(cohort: Cohort, fold: Fold, matrix_path: Path) -> FoldSelection:
    rows = to_fold_data(cohort)
    if not matrix_path.exists():
        with write_atomically(matrix_path) as partial_path:
            # Row-major, since workers select rows. They memory-map it, so it is in memory once.
            np.save(partial_path, np.ascontiguousarray(rows.X))
    return FoldSelection(
        matrix_path,
        fold.train,
        np.concatenate([fold.validation, fold.test]),
        rows.y[fold.train],
        rows.y[fold.validation],
        rows.groups[fold.train],
        rows.blocks,
    )
