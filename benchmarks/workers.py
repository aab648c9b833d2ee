"""Measure the speed-up from a second worker, and the grid's overhead per fit."""

import tempfile
import time

from sklearn.dummy import DummyClassifier

from oncobench import Grid, KFold, Model, evaluate
from oncobench.data import load_cohort
from oncobench.paths import get_cache_directory
from oncobench.settings import override_settings


def time_grid(grid: Grid, fold_count: int, jobs: int) -> tuple[float, float, int]:
    """Return the wall seconds from an empty cache, the fits' CPU seconds, and the fit count."""
    cohort = load_cohort("starter/BRCA/mirna")
    with (
        tempfile.TemporaryDirectory(dir=get_cache_directory()) as cache,
        override_settings(cache=cache),
    ):
        start_time = time.perf_counter()
        cells = evaluate(cohort, grid, KFold(fold_count), jobs=jobs).cells
        wall_seconds = time.perf_counter() - start_time
    return wall_seconds, cells["seconds"].sum(), len(cells)


if __name__ == "__main__":
    time_grid(Grid(["ml"], rounds=1), 2, 2)  # Both workers start, and load their libraries.
    serial_seconds, parallel_seconds = (
        time_grid(Grid(["ml"], rounds=40), 6, jobs)[0] for jobs in (1, 2)
    )
    speedup = serial_seconds / parallel_seconds
    print(f"One worker {serial_seconds:.1f} s, two {parallel_seconds:.1f} s: {speedup:.2f}x")
    dummy_models = [Model(f"idle{seed}", DummyClassifier(random_state=seed)) for seed in range(200)]
    wall_seconds, fit_seconds, fit_count = time_grid(Grid(dummy_models, baselines=False), 5, 1)
    overhead_ms = 1000 * (wall_seconds - fit_seconds) / fit_count
    print(f"Overhead: {overhead_ms:.1f} ms per fit, over {fit_count:,} fits")
