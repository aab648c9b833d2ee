"""``--dry-run``: a profile's data sets and fits, and an estimate of their CPU time."""

import math
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd

from oncobench.data import catalogue
from oncobench.data.catalogue import conversion
from oncobench.data.catalogue.loading import MIN_SAMPLES, load_cohort_or_count
from oncobench.evaluation.grid import Grid
from oncobench.models import registry
from oncobench.models.registry import Model
from oncobench.paths import PARAMS
from oncobench.runner import parameters

COSTS = PARAMS / "costs.csv"
# The parameters of notebooks 01 to 04. Notebooks with equal values share their fits.
_GRID_PARAMETERS = ("models", "rounds", "bins", "settings", "only", "seed")
_BENCHMARK_PARAMETERS = (*_GRID_PARAMETERS, "cohorts", "features", "folds", "all_folds")
# The other notebooks' work grows with these parameters, or with their lengths.
_REPETITION_PARAMETERS = (
    "folds",
    "seeds",
    "epochs",
    "models",
    "learners",
    "resamplers",
    "targets",
    "inputs",
)
# On the open matrices, early stopping ends training about `patience` epochs after this one.
_MEAN_BEST_EPOCH = 9
_TEXTBOOK_PATIENCE = 10
RENDERING_SECONDS = 10.0  # To start a notebook, plot its figures and write its page.


@cache
def _load_costs() -> dict[tuple[str, str], dict[str, float]]:
    return pd.read_csv(COSTS, comment="#", index_col=["model", "size"]).to_dict("index")


def _estimate_seconds(name: str, size: str, row_count: float, value_count: float) -> float:
    cost = _load_costs().get((name, size))
    return cost["per_row"] * row_count + cost["per_value"] * value_count if cost else math.nan


def count_fit_work(
    grid: Grid, model: Model, row_count: float, feature_count: int, class_count: int
) -> tuple[str, float, float]:
    """Return a model's size class in ``costs.csv``, and the rows and values that a fit reads."""
    estimator = grid.build_estimator(model)
    settings = estimator.get_params()
    if model.family == "dl":
        size = "full" if settings["width"] > 0.35 else "small"
        epochs = settings["epochs"]
        if settings["patience"]:
            epochs = min(epochs, _MEAN_BEST_EPOCH + settings["patience"])
        processed_rows = epochs * max(row_count, 8 * settings["batch_size"])
        value_count = processed_rows * feature_count
        if settings["max_weights"]:  # Otherwise the width is unchanged, and PyTorch is not needed.
            value_count *= estimator.compute_effective_width(feature_count) / settings["width"]
        return size, processed_rows, value_count
    trees_per_round = 1 if class_count == 2 or model.name == "ada" else class_count
    if model.name == "catboost":  # With few rows, scoring its histograms is nearly all of its time.
        row_count = max(row_count, 256)
    processed_rows = row_count
    if model.rounds:
        processed_rows = row_count * ((settings[model.rounds] or 100) * trees_per_round)
    size = "small" if model.bins and grid.bins else "full"
    return size, processed_rows, processed_rows * feature_count


def _get_shape(name: str) -> tuple[int, int, int] | None:
    """Return the labelled sample, feature and class counts, or None if they need a download."""
    entry = catalogue.get_entry(name)
    if entry.samples:
        return (
            min(entry.samples, entry.labelled or entry.samples),
            entry.features,
            entry.classes or 4,
        )
    if any(
        entry.convert or not file.is_local
        for entry, file in conversion.list_unprepared_files([name])
    ):
        return None
    return _read_shape(name)


@cache
def _read_shape(name: str) -> tuple[int, int, int]:
    cohort = load_cohort_or_count(catalogue.get_entry(name))
    if isinstance(cohort, int):
        return cohort, 0, 0
    return len(cohort.y), cohort.X.shape[1], len(cohort.classes)


def list_benchmark_fits(values: dict[str, Any]) -> pd.DataFrame:
    """List the fits of one grid by matrix and model, with NaN where their cost is unknown."""
    grid = Grid(**{name: values[name] for name in _GRID_PARAMETERS})
    if not values.get("adapted"):
        network_settings = {"patience": _TEXTBOOK_PATIENCE, **grid.settings.get("dl", {})}
        grid = replace(grid, settings={**grid.settings, "dl": network_settings})
    training_fraction = 0.64 * values.get("subsample", 1)
    rows = []
    cross_validated = Grid([], only=values["all_folds"])
    for name in catalogue.match_names(values["cohorts"]):
        shape = _get_shape(name)
        if shape and shape[0] < MIN_SAMPLES:
            continue
        for model in grid.get_models():
            if not grid.should_run(model, name):
                continue
            fold_count = 1
            if cross_validated.should_run(model, name) and values["folds"]:
                fold_count = values["folds"]
            seconds = math.nan
            if shape:
                feature_count = min(shape[1], values["features"] or shape[1])
                row_count = training_fraction * shape[0]
                class_count = values.get("class_count", shape[2])
                units = count_fit_work(grid, model, row_count, feature_count, class_count)
                seconds = fold_count * _estimate_seconds(model.name, *units)
            rows.append((name, model.family, model.name, fold_count, seconds))
    return pd.DataFrame(rows, columns=["cohort", "family", "model", "fits", "seconds"])


def _list_extra_grids(values: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the grids for the adapted networks, and for each size of notebook 04's matrices."""
    main_grid: dict[str, Any] = {name: values[name] for name in _BENCHMARK_PARAMETERS}
    families = {model.name: model.family for model in registry.resolve_models(values["models"])}
    networks = [name for name, family in families.items() if family == "dl"]
    adapted = {"models": networks, "cohorts": values.get("textbook_cohorts"), "adapted": True}
    grids = [main_grid | adapted | {"folds": None}]
    if "wide_cohorts" in values:
        credited = [name for name in values["credited_models"] if name in families]
        size_grid = main_grid | {"models": credited, "cohorts": values["wide_cohorts"]}
        grids.append(size_grid | {"subsample": values["training_fraction"]})
        grids.append(size_grid | {"class_count": 2})
        grids += [
            size_grid | {"features": width, "folds": None}
            for width in values["widths"]
            if width != values["features"]
        ]
    return [grid for grid in grids if grid["cohorts"]]


def count_notebook_work(values: dict[str, Any]) -> tuple[float, float]:
    """Return a notebook's row and value counts, multiplied by its repetition parameters."""
    counts = [
        values[name] for name in _REPETITION_PARAMETERS if values.get(name) and name != "models"
    ]
    if "models" in values:
        counts.append(registry.resolve_models(values["models"]))
    repeats = math.prod(len(count) if isinstance(count, list) else count for count in counts)
    if "scaled_seeds" in values:  # Only some of the seeds run twice.
        repeats *= (1 + min(values["scaled_seeds"] / values["seeds"], 1)) / 2
    # The first notebook only lists its other cohorts.
    names = parameters.list_datasets(
        values | {"cohorts": []} if "example_cohort" in values else values
    )
    shapes = [_get_shape(name) or (math.nan, math.nan) for name in names]
    rows = [min(shape[0], values.get("max_variants") or math.inf) for shape in shapes]
    sizes = (n * shape[1] for n, shape in zip(rows, shapes, strict=True))
    return repeats * sum(rows), repeats * sum(sizes)


def estimate_projection_seconds(values: dict[str, Any]) -> float:
    """Return the CPU seconds that notebook 05 needs to filter, scale and project its folds."""
    if "shuffled_folds" not in values:
        return 0
    # Twice for each fold, once for each shuffled fold, and three times on all the rows.
    repeat_count = 2 * values["folds"] + values["shuffled_folds"] + 3
    seconds = 0.0
    for name in parameters.list_datasets(values):
        row_count, feature_count = (_get_shape(name) or (math.nan, math.nan))[:2]
        selected_count = min(feature_count, values["features"] or math.inf)
        seconds += _estimate_seconds("filtering", "full", 0, row_count * feature_count)
        seconds += _estimate_seconds("projecting", "full", 0, row_count * selected_count)
    return repeat_count * seconds


def estimate_cpu_seconds(plan: dict[str, dict[str, Any]]) -> pd.Series:
    """Return the CPU seconds to read the data and to run each notebook, or NaN if unknown."""
    names = {name for values in plan.values() for name in parameters.list_datasets(values)}
    value_counts = (entry.samples * entry.features for entry in map(catalogue.get_entry, names))
    seconds = {"reading": _estimate_seconds("reading", "full", 0, sum(value_counts))}
    grids: list[dict[str, Any]] = []
    for notebook, values in plan.items():
        if not values.keys() >= {*_BENCHMARK_PARAMETERS}:
            compute_seconds = _estimate_seconds(notebook, "full", *count_notebook_work(values))
            seconds[notebook] = (
                RENDERING_SECONDS + compute_seconds + estimate_projection_seconds(values)
            )
            continue
        requested_grids = [
            {name: values[name] for name in _BENCHMARK_PARAMETERS},
            *_list_extra_grids(values),
        ]
        new_grids = [grid for grid in requested_grids if grid not in grids and not values["saved"]]
        grids += new_grids
        seconds[notebook] = RENDERING_SECONDS + sum(
            list_benchmark_fits(g)["seconds"].sum(skipna=False) for g in new_grids
        )
    return pd.Series(seconds)


def describe_plan(plan: dict[str, dict[str, Any]], jobs: int) -> str:
    """Describe the downloads and CPU time of ``plan`` from an empty cache, fetching nothing."""
    names = sorted({name for values in plan.values() for name in parameters.list_datasets(values)})
    files = {file for entry in conversion.list_required_entries(names) for file in entry.files}
    files_to_download = {
        file for _, file in conversion.list_unprepared_files(names) if not file.is_local
    }
    hours = estimate_cpu_seconds(plan) / 3600
    counts = {notebook: len(parameters.list_datasets(values)) for notebook, values in plan.items()}
    table = pd.DataFrame({"data sets": {"reading": len(names)} | counts, "core-hours": hours})
    lines = [
        table.to_string(float_format="{:,.2f}".format, na_rep="unknown"),
        f"\nThe publishers' {len(files)} files hold about {sum(f.size for f in files) / 1e6:,.0f} "
        f"MB; {sum(file.size for file in files_to_download) / 1e6:,.0f} MB are still to download.",
    ]
    if benchmark_notebooks := [
        values for values in plan.values() if values.keys() >= {*_BENCHMARK_PARAMETERS}
    ]:
        fits = list_benchmark_fits(benchmark_notebooks[0])
        lines.append(
            f"Notebooks 01 to 04 share up to {fits['fits'].sum():,} fits on "
            f"{fits['cohort'].nunique()} matrices."
        )
    total = (
        f"Roughly {hours.sum():,.2f} core-hours, or {hours.sum() / jobs:,.2f} hours on {jobs} cores"
    )
    if hours.hasnans:
        total += ", plus the rows marked unknown, whose cost depends on data that has not been read"
    lines.append(f"{total}. Nothing was run.")
    return "\n".join(lines)
