"""Refitting a comparison's winner on all samples, with the preprocessing of its folds."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from oncobench.biomarkers.panels import Panel
from oncobench.checks.context import CheckContext
from oncobench.checks.drift_measures import round_significant
from oncobench.checks.drift_reference import DriftReference
from oncobench.checks.model_compatibility import get_outcome_range, measure_missing_fractions
from oncobench.checks.overlap import TrainingSketch
from oncobench.data.cohort import Cohort
from oncobench.data.own_cohort import LoadedCohort
from oncobench.errors import UserError
from oncobench.evaluation.fitting import FoldData
from oncobench.evaluation.folds import to_fold_data
from oncobench.evaluation.grid import Grid
from oncobench.evaluation.results import Run
from oncobench.io.preprocessing import PreprocessingSpec, describe_features
from oncobench.messages import format_list
from oncobench.models.steps import compute_association
from oncobench.own.explanations import get_selected_indices
from oncobench.own.result import find_minority_class
from oncobench.own.trained import TrainedModel
from oncobench.own.versions import get_versions
from oncobench.stats.estimates import Estimate


def get_count_matrix_ids(cohort: Cohort, specs: list[PreprocessingSpec]) -> list[int]:
    """Return, for each feature, the 1-based index of its count matrix, or 0 if it is no count."""
    matrix_ids = {
        spec["prefix"] + name: matrix_id
        for matrix_id, spec in enumerate(specs, 1)
        for name in spec["counts"]
    }
    return [matrix_ids.get(name, 0) for name in cohort.X.columns]


def refit_model(
    reading: LoadedCohort,
    grid: Grid,
    run: Run,
    score: Estimate,
    beats_chance: bool,
    quotable: bool = True,
) -> TrainedModel:
    """Return the model of ``run``, fitted on all samples."""
    cohort, specs, model = run.cohort, reading.recipes, run.model
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        if any(isinstance(step, Panel) for step in grid.steps):
            cohort, grid, specs = _restrict_to_panel(cohort, grid, specs)
        rows = _prepare_rows(cohort, grid, run)
        fitted = grid.build_learner(model, cohort.X.columns.tolist()).fit(rows, cohort.bound_task)
        X, names = cohort.X.to_numpy(), cohort.X.columns
        means = np.nanmean(X, axis=0, dtype=float)
        deviations = np.nanstd(X, axis=0, dtype=float)
        imputed = np.where(np.isnan(X), means, X)
        associations = compute_association(imputed, to_fold_data(cohort).y, cohort.task.name)
    classes = cohort.classes
    if classes and len(fitted.training_summary) < len(classes):
        absent_classes = format_list(np.delete(classes, fitted.training_summary))
        raise UserError(
            f"{run.resampler} leaves no sample of {absent_classes}. Use another resampler."
        )
    selected_indices = get_selected_indices(list(rows.fitted_steps), len(names))
    specs = [spec for spec in specs if names.str.startswith(spec["prefix"]).any()]
    context = CheckContext(cohort.X, describe_features(specs, names), cohort.groups, cohort.task)
    magnitude = cohort.task.get_magnitude(cohort.y)
    fit_summary = cohort.bound_task.summarize_fit(fitted.estimator, rows.X, rows.y)
    if minority := find_minority_class(cohort):
        fit_summary = fit_summary | {"minority_index": float(classes.index(minority))}
    trained = TrainedModel(
        model=model.name,
        resampler=run.resampler,
        task=cohort.task.name,
        target=reading.target,
        classes=classes,
        metric=grid.metric or cohort.task.predictions_class.metrics[0],
        positive=grid.positive,
        score=[score.value, score.low, score.high],
        beats_chance=beats_chance,
        quotable=quotable,
        class_priors=None if fitted.class_priors is None else fitted.class_priors.tolist(),
        fit_summary=fit_summary,
        holds_training_rows=model.keeps_rows or model.family == "custom",
        versions=get_versions([run]),
        features=names.tolist(),
        means=round_significant(means, 6),
        deviations=round_significant(deviations, 6),
        sensitivities=[],
        missing_fractions=round_significant(np.nan_to_num(measure_missing_fractions(context)), 3),
        sample_digests=[],
        sketch=TrainingSketch.fit(cohort.X, cohort.groups),
        roles=reading.saved_roles,
        outcome_range=[] if magnitude is None else get_outcome_range(magnitude),
        time_unit=reading.time_unit,
        preprocessing=specs,
        references=_fit_drift_references(cohort, specs, selected_indices),
        steps=list(rows.fitted_steps),
        classifier=fitted.estimator,
    )
    coefficients = trained.coefficients
    if len(coefficients):
        coefficients = coefficients.set_index("feature").reindex(names)
        largest_coefficients = coefficients.filter(like="coefficient").abs().max(axis=1)
        sensitivities = (largest_coefficients / coefficients["scale"]).to_numpy()
    else:
        is_selected = np.isin(range(len(names)), selected_indices)
        sensitivities = is_selected * np.sqrt(associations) / np.maximum(deviations, 1e-9)
    return replace(
        trained, sensitivities=round_significant(np.nan_to_num(sensitivities, posinf=0), 3)
    )


def _prepare_rows(cohort: Cohort, grid: Grid, run: Run) -> FoldData:
    """Apply the steps and the resampler of ``run`` to all rows."""
    resampler = next(item for item in grid.get_resamplers() if item.name == run.resampler)
    rows = to_fold_data(cohort)
    for stage in grid.build_stages(run.model, resampler):
        rows = stage.apply(rows)
    return rows


def _restrict_to_panel(
    cohort: Cohort, grid: Grid, specs: list[PreprocessingSpec]
) -> tuple[Cohort, Grid, list[PreprocessingSpec]]:
    """Select the panel on all samples, and restrict ``cohort`` and ``specs`` to its features."""
    selector = (
        grid.build_shared_stages(grid.get_resamplers()[0])[0]
        .apply(to_fold_data(cohort))
        .fitted_steps[-1]
    )
    cohort = cohort.select_subset(features=cohort.X.columns[selector.get_support()])
    fractions = dict(zip(cohort.X.columns, (selector.reference_cpm_ / 1e6).tolist(), strict=True))
    specs = [spec.copy() for spec in specs]
    for spec in specs:
        prefix = spec["prefix"]
        spec["counts"] = {
            name: fractions[prefix + name] for name in spec["counts"] if prefix + name in fractions
        }
    X = selector.rescale_counts(cohort.X.to_numpy())  # Equals what these specs read from a file.
    cohort = replace(cohort, X=pd.DataFrame(X, cohort.X.index, cohort.X.columns))
    panel = Panel(X.shape[1], selector.task, get_count_matrix_ids(cohort, specs), rescale=False)
    return cohort, replace(grid, steps=[panel]), specs


def _fit_drift_references(
    cohort: Cohort, specs: list[PreprocessingSpec], selected_indices: np.ndarray
) -> list[DriftReference]:
    """Summarise each matrix's selected features, for the drift checks on new samples."""
    X, strata = cohort.X.to_numpy(), cohort.strata.to_numpy()
    references = []
    for spec in specs:
        in_matrix = cohort.X.columns[selected_indices].str.startswith(spec["prefix"])
        if in_matrix.any():
            with threadpool_limits(1):
                reference = DriftReference.fit(spec["name"], X, strata, selected_indices[in_matrix])
            references.append(reference)
    return references
