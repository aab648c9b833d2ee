"""The order of steps that leaks: transform and resample all rows, and then split them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from oncobench.data.cohort import Cohort
from oncobench.errors import UserError
from oncobench.evaluation.engine.cache import FitCache
from oncobench.evaluation.engine.fingerprints import compute_digest
from oncobench.evaluation.engine.fit_requests import capture_failure
from oncobench.evaluation.fit_result import FitResult
from oncobench.evaluation.fitting import Stage
from oncobench.evaluation.folds import Folds, Splitter, to_fold_data
from oncobench.evaluation.grid import Grid
from oncobench.models.resamplers import Resampler

SYNTHETIC = "synthetic:"


def prepare_before_split(
    cohort: Cohort, grid: Grid, split: Splitter
) -> Iterator[tuple[Cohort, Folds | FitResult, Grid]]:
    """For each resampler, yield the resampled cohort, its folds, and the rest of ``grid``.

    If the resampler fails or leaves too few rows, the failure takes the place of the folds.
    """
    original_folds = split.split(cohort)  # An error here is not a resampler's, so it is raised.
    data = to_fold_data(cohort)
    data_key = compute_digest(data.X, data.y, data.groups, data.blocks)
    transform_stage = grid.build_shared_stages(Resampler("none", ""))[0]
    get_transformed = cache(lambda: transform_stage.apply(data))
    store = FitCache()

    def run_stages(stages: list[Stage]) -> dict[str, np.ndarray]:
        key = compute_digest(data_key, stages[-1].key)
        arrays = store.read_arrays(key)
        if arrays is None:
            with threadpool_limits(1):  # The order of summation must not depend on the core count.
                prepared = get_transformed()
                for stage in stages[1:]:
                    prepared = stage.apply(prepared)
            arrays = {"X": prepared.X, "y": prepared.y, "sources": prepared.source_index}
            store.write_arrays(key, **arrays)
        return arrays

    for resampler in grid.get_resamplers():
        if hasattr(resampler.estimator, "fit_resample"):
            stages = grid.build_shared_stages(resampler)
            remaining = replace(grid, steps=(), resamplers=[replace(resampler, estimator=None)])
        else:  # Sample weights change no rows, so they are still computed inside each fold.
            stages = [transform_stage]
            remaining = replace(grid, steps=(), resamplers=[resampler])
        arrays = capture_failure(partial(run_stages, stages))
        if isinstance(arrays, FitResult):
            yield cohort, arrays, remaining
            continue
        resampled = _build_cohort(cohort, **arrays)
        if not grid.steps:  # A model may select columns by name.
            resampled = replace(resampled, X=resampled.X.set_axis(cohort.X.columns, axis=1))
        if resampled.X.index.equals(cohort.X.index):
            yield resampled, original_folds, remaining
        else:
            yield resampled, _try_split(resampled, split), remaining


def _try_split(resampled: Cohort, split: Splitter) -> Folds | FitResult:
    try:
        return split.split(resampled)
    except UserError:
        return FitResult("not_applicable", "resampling leaves too few samples to split")


def _build_cohort(cohort: Cohort, X: np.ndarray, y: np.ndarray, sources: np.ndarray) -> Cohort:
    """Return ``cohort`` with new rows. ``sources`` has each row's index in it, or -1."""
    synthetic_ids = [f"{SYNTHETIC}{number}" for number in range(len(sources))]
    index = pd.Index(np.where(sources >= 0, cohort.X.index.to_numpy()[sources], synthetic_ids))
    groups = np.where(sources >= 0, cohort.groups.to_numpy()[sources], synthetic_ids)
    return replace(
        cohort,
        X=pd.DataFrame(X, index),
        y=pd.Series(cohort.bound_task.decode_targets(y), index),
        groups=pd.Series(groups, index),
        blocks=cohort.blocks if X.shape[1] == cohort.X.shape[1] else {},
    )
