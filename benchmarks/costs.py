"""Measure CPU costs, and write them to ``params/costs.csv``, which ``--dry-run`` reads.

    python benchmarks/costs.py [MANIFEST ...]

Each classifier is fitted at two feature counts of a real matrix, and a linear fit gives its CPU
seconds per training row and per value. Given manifests, the script instead fits the other
notebooks' costs to their seconds, which must come from runs on two cores with an empty cache.
"""

import json
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy.optimize import nnls
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from oncobench import Grid
from oncobench.data import load_cohort
from oncobench.data.matrices import read_matrix
from oncobench.fast.pca import PrincipalComponents
from oncobench.models.steps import MedianImputer, TopFeatures
from oncobench.runner.plan import (
    COSTS,
    RENDERING_SECONDS,
    count_fit_work,
    count_notebook_work,
    estimate_projection_seconds,
)

ROW_COUNT = 256
FEATURE_COUNTS = (500, 5000)
type Costs = Iterator[tuple[tuple[str, str], np.ndarray]]


def measure_cpu_seconds(function: Callable[[], object]) -> float:
    start_time = time.process_time()
    function()
    return time.process_time() - start_time


def measure_model_costs(X: np.ndarray, y: np.ndarray) -> Costs:
    costs: dict[tuple[str, str], np.ndarray] = {}
    for bins, rounds, width, epochs in (32, 100, 0.125, 8), (None, 8, 1.0, 2):
        settings = {"dl": {"width": width, "epochs": epochs}}
        grid = Grid(["ml", "dl"], rounds=rounds, bins=bins, settings=settings)
        for model in grid.get_models():
            units = [
                count_fit_work(grid, model, ROW_COUNT, features, y.max() + 1)
                for features in FEATURE_COUNTS
            ]
            key = (model.name, units[0][0])
            if key in costs:
                continue
            fit = grid.build_estimator(model).fit
            if model.family != "dl" or model.name == "nn":
                fit(X[:, :50], y)  # Loads or compiles its family's code.
            narrow_seconds = measure_cpu_seconds(partial(fit, X[:, : FEATURE_COUNTS[0]], y))
            if "net" in model.name:  # Only the stem sees the features, and it is the CNN's.
                costs[key] = np.array([narrow_seconds / units[0][1], costs["cnn", key[1]][1]])
            else:
                seconds = narrow_seconds, measure_cpu_seconds(partial(fit, X, y))
                costs[key] = nnls([unit[1:] for unit in units], seconds)[0]
    yield from costs.items()


def measure_reading_cost(X: np.ndarray) -> Costs:
    with tempfile.TemporaryDirectory() as directory:
        table = pd.DataFrame(np.tile(X, 4).T.round(4)).add_prefix("S").add_prefix("G", axis=0)
        path = Path(directory, "matrix.tsv.gz")
        table.rename_axis("sample").to_csv(path, sep="\t")
        seconds = measure_cpu_seconds(partial(read_matrix, path, "columns"))
    yield ("reading", "full"), np.array([0, seconds / table.size])


def measure_projection_costs(X: np.ndarray) -> Costs:
    wide = np.tile(X, 10)
    wide[0, ::7] = np.nan
    for name, steps in {
        "filtering": [MedianImputer(), TopFeatures(None)],
        "projecting": [StandardScaler(), PrincipalComponents(0.95)],
    }.items():
        seconds = measure_cpu_seconds(partial(make_pipeline(*steps).fit_transform, wide))
        yield (name, "full"), np.array([0, seconds / wide.size])
        wide = np.nan_to_num(wide)


def fit_notebook_costs(manifests: list[str]) -> Costs:
    runs = [json.loads(Path(path).read_bytes())["notebooks"] for path in manifests]
    for notebook in runs[0]:
        notebook_runs = [run[notebook] for run in runs if notebook in run]
        if "saved" not in notebook_runs[0]["parameters"]:
            fixed_seconds = [
                RENDERING_SECONDS + estimate_projection_seconds(run["parameters"]) / 2
                for run in notebook_runs
            ]
            seconds = np.maximum(
                np.subtract([run["seconds"] for run in notebook_runs], fixed_seconds), 1
            )
            units = np.array([count_notebook_work(run["parameters"]) for run in notebook_runs])
            # Each run's error counts in proportion to its length.
            yield (notebook, "full"), nnls(units / seconds[:, None], np.ones(len(notebook_runs)))[0]


def main() -> None:
    torch.set_num_threads(1)
    names = ["mirna", "rnaseq_log", "methylation"]
    cohorts = [load_cohort(f"starter/BRCA/{name}") for name in names]
    values = pd.concat([cohort.X for cohort in cohorts], axis=1).to_numpy()[:ROW_COUNT]
    X = np.c_[values, values[::-1]][
        :, : FEATURE_COUNTS[1]
    ]  # Reversed rows give more real distributions.
    X = ((X - X.min(axis=0)) / (X.std(axis=0) + 1e-6)).astype(np.float32)
    y = cohorts[0].y.iloc[:ROW_COUNT].factorize()[0]
    table = pd.read_csv(COSTS, comment="#", index_col=["model", "size"]).sort_index()
    manifests = sys.argv[1:]
    measured: Costs
    if manifests:
        measured = fit_notebook_costs(manifests)
    else:
        measured = chain(
            measure_model_costs(X, y), measure_reading_cost(X), measure_projection_costs(X)
        )
    for key, costs in measured:
        table.loc[key, :] = costs
    note = (
        "# Processor seconds for each row and value gone over. benchmarks/costs.py writes this.\n"
    )
    COSTS.write_text(note + table.sort_index().to_csv(float_format="%.2e"), encoding="utf-8")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
