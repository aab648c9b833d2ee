"""The sentences of the methods paragraph on preprocessing, generated from the fitted pipelines."""

from collections.abc import Iterator
from functools import partial
from typing import Any, cast

import numpy as np
from sklearn.preprocessing import StandardScaler

from oncobench.biomarkers.panels import Panel
from oncobench.evaluation.grid import Grid
from oncobench.evaluation.results import Run
from oncobench.fast.columns import DistinctColumns
from oncobench.messages import format_enumeration
from oncobench.models.steps import MedianImputer, TopFeatures
from oncobench.own.result import ModelSelection
from oncobench.report.text import capitalize_first
from oncobench.tasks import CLINICAL


def describe_fitted_steps(selection: ModelSelection, runs: list[Run]) -> Iterator[str]:
    """Yield a sentence for each step that changed the data of any of ``runs``, naming the runs."""
    runs_by_step: dict[str, list[Run]] = {}
    has_missing_values: dict[int, bool] = {}
    for run in runs:
        if id(run.cohort) not in has_missing_values:
            has_missing_values[id(run.cohort)] = bool(np.isnan(run.cohort.X.to_numpy()).any())
        grid = selection.grids[run.model.name]
        for description in _describe_pipeline(run, grid, has_missing_values[id(run.cohort)]):
            runs_by_step.setdefault(description, []).append(run)
    for description, step_runs in runs_by_step.items():
        if len(step_runs) == len(runs):
            yield f"{capitalize_first(description)}."
        else:
            yield f"For {_format_runs(selection, step_runs, runs)}, {description}."


def _format_runs(selection: ModelSelection, runs: list[Run], all_runs: list[Run]) -> str:
    """Name ``runs`` by their models, with the resampler only where a model's runs differ."""
    titles = []
    for run in runs:
        title = run.labels["classifier"]
        if any(other.model.name == run.model.name and other not in runs for other in all_runs):
            is_resampled = run.resampler != "none"
            title = selection.title(run) if is_resampled else f"{title} (no resampler)"
        titles.append(title)
    return format_enumeration(titles)


def _describe_pipeline(run: Run, grid: Grid, has_missing_values: bool) -> Iterator[str]:
    resampler = next(item for item in grid.get_resamplers() if item.name == run.resampler)
    stages = [cast(partial, stage.apply) for stage in grid.build_stages(run.model, resampler)]
    steps = [step for stage in stages for step in stage.keywords.get("steps", ())]
    if has_missing_values:
        if any(isinstance(step, MedianImputer) for step in steps):
            yield "missing values were replaced by the training median"
        elif run.model.family == "ours":
            yield "missing values were given a standardised value of 0"
        else:
            yield "missing values were passed to the estimator"
    for step in steps:
        yield from _describe_step(step, run)


def _describe_step(step: Any, run: Run) -> Iterator[str]:
    match step:
        case MedianImputer():
            return
        case Panel():
            yield from _describe_panel(step, run)
        case TopFeatures():
            statistic = "variance" if step.by == "variance" else "univariate F statistic"
            yield f"the {step.k:,} features with the highest {statistic} were kept"
        case StandardScaler():
            yield "features were standardised"
        case DistinctColumns():
            yield "any constant or duplicate features were dropped"
        case _:
            yield f"features were transformed by {step!r}"


def _describe_panel(step: Panel, run: Run) -> Iterator[str]:
    panels = [fit.report["panel"] for fit in run.fit_results.values()]
    size = f"{step.k}" if min(map(len, panels)) == step.k else f"at most {step.k}"
    covariates = ", beside the clinical variables" if CLINICAL in run.cohort.blocks else ""
    yield f"a panel of {size} features was chosen by forward least-squares selection{covariates}"
    if step.counted and any(step.counted[index] for panel in panels for index in panel):
        yield (
            "counts in the panel were rescaled so that their counts per million summed to the "
            "training mean of that sum, and their logarithms were centred within each sample"
        )
