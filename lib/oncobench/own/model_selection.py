"""Cross-validation of the candidates and the baselines on shared folds, and the winner's checks."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from oncobench.biomarkers.panels import Panel
from oncobench.checks.context import CheckContext, Scores
from oncobench.checks.registry import Stage, run_checks
from oncobench.column_names import STANDARD_CLINICAL
from oncobench.data.cohort import Cohort
from oncobench.data.own_cohort import LoadedCohort
from oncobench.diagnostics import Diagnostic
from oncobench.errors import UserError
from oncobench.evaluation.evaluate import evaluate
from oncobench.evaluation.external_splitters import split_in_order
from oncobench.evaluation.folds import Fold, split_by_site
from oncobench.evaluation.grid import Grid
from oncobench.evaluation.results import Results
from oncobench.io.covariates import make_clinical_matrix, parse_capped_values
from oncobench.io.preprocessing import apply_preprocessing, fit_preprocessing
from oncobench.messages import make_unknown_name_error
from oncobench.models.registry import get_task_models
from oncobench.models.steps import TopFeatures
from oncobench.own.ablations import select_blocks
from oncobench.own.config import ComparisonConfig
from oncobench.own.control_fits import cross_validate_controls, split_patients
from oncobench.own.evaluation_context import EvaluationContext
from oncobench.own.refitting import get_count_matrix_ids
from oncobench.own.result import ModelSelection, describe_unfinished_runs, list_candidates
from oncobench.own.sites import (
    compute_permutation_p_value,
    find_site_column,
    get_sites,
    list_batch_columns,
)
from oncobench.rendering import Option
from oncobench.stats.cross_validation import Criterion
from oncobench.stats.estimates import Estimate
from oncobench.stats.held_out import HeldOut
from oncobench.stats.metrics import make_sensitivity_metric
from oncobench.stats.permutation import combine_p_values
from oncobench.tasks import CLINICAL
from oncobench.tasks.classification import resolve_positive
from oncobench.value_parsing import normalize_name

# The shortcuts of the default models. Models that the user names take none.
FILTERED_MODELS = ("rf", "xgb", "nn")
FILTERED_FEATURE_COUNT = 500
MAX_TRAINING_ROWS = 4000
SUBSAMPLING_NOTE = (
    f"The SVM, and each tree of the forest, learned from {MAX_TRAINING_ROWS:,} samples at most."
)

# Up to this many patients, the choice of folds adds much to a score's variance.
MAX_PATIENTS_FOR_REPEATS = 150
SMALL_COHORT_REPEATS = 5

SHUFFLE_COUNT = 10
SHUFFLED_FEATURE_COUNT = 100


def build_evaluation_context(reading: LoadedCohort, config: ComparisonConfig) -> EvaluationContext:
    """Return the criterion, the folds and the executor that ``config`` specifies."""
    criterion = _build_criterion(reading.cohort, config)
    grid = replace(config.build_grid(), metric=criterion.metric, positive=criterion.positive)
    evaluate_on_workers = partial(
        evaluate, jobs=config.jobs, limits=config.build_limits(), scheduler=config.scheduler
    )
    return EvaluationContext(_build_folds(reading, config), grid, evaluate_on_workers, criterion)


def select_model(
    reading: LoadedCohort,
    config: ComparisonConfig,
    context: EvaluationContext,
    notebook_parameters: dict[str, Any],
) -> ModelSelection:
    """Cross-validate every model, select the best, and run the checks on its score."""
    cohort, criterion = reading.cohort, context.criterion
    evaluations = [(cohort, grid) for grid in _split_grid(reading, context.grid, config)]
    if clinical_evaluation := _plan_clinical_model(reading, context.grid):
        evaluations.append(clinical_evaluation)
    runs = [run for inputs, grid in evaluations for run in context.evaluate_grid(inputs, grid)]
    model_order = [*(model.name for model in context.grid.get_models()), CLINICAL]
    results = Results(sorted(runs, key=lambda run: model_order.index(run.model.name)))

    candidates = list_candidates(results)
    if not candidates:
        reasons = describe_unfinished_runs(results)
        raise UserError("\n  ".join(["No model could be fitted.", *reasons]))
    winner = max(candidates, key=lambda run: criterion.get_signed_score(run.test))
    score = criterion.estimate_bias_corrected_score([run.test for run in candidates])
    shuffled_grid = _build_shuffled_grid(context.grid)
    first_repeat = [fold for fold in context.folds if fold.repeat == 0]
    selection = ModelSelection(
        criterion=criterion,
        test=winner.test,
        score=score,
        p_value=_compute_p_value(reading, config, criterion, score, winner.test),
        diagnostics=reading.diagnostics,
        notebook_parameters=notebook_parameters,
        config=config,
        reading=reading,
        results=results,
        shuffles=context.evaluate_grid(cohort, shuffled_grid, first_repeat),
        grids={model.name: grid for _, grid in evaluations for model in grid.get_models()},
        winner=winner,
    )
    return replace(selection, diagnostics=reading.diagnostics + _check_scores(selection, context))


def _compute_p_value(
    reading: LoadedCohort,
    config: ComparisonConfig,
    criterion: Criterion,
    score: Estimate,
    test: HeldOut,
) -> float:
    """Return the p-value of the hypothesis that no feature is associated with the outcome."""
    permutation_p_value = compute_permutation_p_value(reading, config)
    if config.site:
        # The hypothesis is about patients of one site, and a pooled score cannot test that.
        return permutation_p_value
    interval_p_value = criterion.compute_interval_p_value(score, criterion.get_chance_score(test))
    return combine_p_values(permutation_p_value, interval_p_value)


def _check_scores(selection: ModelSelection, context: EvaluationContext) -> list[Diagnostic]:
    """Run the checks that need the winner's predictions."""
    reading, cohort, config = selection.reading, selection.cohort, selection.config
    cross_validate = partial(
        cross_validate_controls,
        cohort=cohort,
        evaluate=context.evaluate,
        fold_count=config.folds,
        seed=config.seed,
    )
    test = selection.test
    uses_default_metric = selection.criterion.metric == test.metrics[0]
    score = selection.score.value if uses_default_metric else test.score()
    site_column = find_site_column(reading, config)
    check_context = CheckContext(
        cohort.X,
        reading.features,
        cohort.groups,
        cohort.task,
        cohort.y,
        scores=Scores(test, score, selection.beats_chance, cross_validate, site_column),
        annotations=reading.annotations,
        batch_columns=list_batch_columns(reading, config),
        depths=reading.depths,
    )
    return run_checks(check_context, Stage.SCORES)[1]


def _build_criterion(cohort: Cohort, config: ComparisonConfig) -> Criterion:
    metrics = {metric.name: metric for metric in cohort.task.list_selectable_metrics()}
    name = (config.metric or cohort.task.predictions_class.metrics[0]).lower()
    if name not in metrics:
        raise make_unknown_name_error("metric", name, metrics)
    metric = metrics[name]
    positive = resolve_positive(config.positive, cohort.classes)
    if metric.needs_positive and not positive:
        raise UserError(t"{name} is about one class. Name it with {Option('positive')}.")
    if metric.specificity is not None:
        metric = make_sensitivity_metric(config.specificity)
    return Criterion(metric.name, positive, bool(config.site))


def _build_folds(reading: LoadedCohort, config: ComparisonConfig) -> list[Fold]:
    cohort, sites = reading.cohort, get_sites(reading, config)
    if sites is not None:
        return split_by_site(cohort, sites)
    if config.splitter:
        return split_in_order(cohort, config.splitter, reading.input_samples)
    folds = split_patients(cohort, config.folds, config.seed)
    if len(folds) < config.folds:
        reading.note_log.add(
            "folds.reduced",
            t"Used {len(folds)} folds, since the patients are too few for {config.folds}.",
        )
    is_small = cohort.groups.nunique() <= MAX_PATIENTS_FOR_REPEATS
    repeat_count = config.repeats or (SMALL_COHORT_REPEATS if is_small else 1)
    seeds = np.random.SeedSequence(config.seed).generate_state(repeat_count)
    for repeat in range(1, repeat_count):
        partition = split_patients(cohort, config.folds, int(seeds[repeat]))
        folds += [replace(fold, repeat=repeat) for fold in partition]
    return folds


def _split_grid(reading: LoadedCohort, grid: Grid, config: ComparisonConfig) -> list[Grid]:
    """Return a grid of the models that use every feature, and one of those that use a selection."""
    cohort = reading.cohort
    models = [model for model in grid.get_models() if model.name not in ("shuffled", CLINICAL)]
    if config.models is None and len(cohort.y) > MAX_TRAINING_ROWS and "svm" in grid.models:
        settings: dict[str, dict[str, float]] = {
            "svm": {"max_rows": MAX_TRAINING_ROWS},
            "rf": {"max_samples": MAX_TRAINING_ROWS / len(cohort.y)},
        }
        grid = replace(grid, settings=settings)
        reading.note_log.add(
            "models.subsampled", t"{SUBSAMPLING_NOTE} Named in {Option('models')}, they use all."
        )
    filtered_models = [
        model
        for model in models
        if model.family != "baseline" and (config.panel or model.name in FILTERED_MODELS)
    ]
    unfiltered_models = [model for model in models if model not in filtered_models]
    grid = replace(grid, baselines=False)
    return [
        replace(grid, models=unfiltered_models),
        replace(grid, models=filtered_models, steps=_build_selection_steps(reading, config)),
    ]


def _build_selection_steps(reading: LoadedCohort, config: ComparisonConfig) -> list[Any]:
    cohort = reading.cohort
    if config.panel:
        if config.panel >= cohort.X.shape[1] - cohort.blocks.get(CLINICAL, 0):
            raise UserError(
                t"{cohort.name} has no more features than the panel. Leave out {Option('panel')}."
            )
        matrix_ids = get_count_matrix_ids(cohort, reading.recipes)
        return [Panel(config.panel, cohort.task.name, matrix_ids)]
    if config.models is None and cohort.X.shape[1] > FILTERED_FEATURE_COUNT:
        return [TopFeatures(FILTERED_FEATURE_COUNT, cohort.task.name)]
    return []


def _plan_clinical_model(reading: LoadedCohort, grid: Grid) -> tuple[Cohort, Grid] | None:
    """Return the clinical model's cohort and grid, or None if there are no clinical variables.

    Without ``--covariates``, a task that ``has_clinical_baseline`` still gets one of age, sex,
    stage and grade. That model is a baseline, and cannot win.
    """
    model = get_task_models(grid.task)[CLINICAL]
    if CLINICAL in reading.cohort.blocks:
        cohort = _select_clinical_features(reading)
    elif reading.cohort.task.has_clinical_baseline:
        cohort = _read_standard_clinical_variables(reading)
        model = replace(model, family="baseline")
    else:
        cohort = None
    if cohort is None:
        return None
    return cohort, replace(grid, models=[model], resamplers=["none"], baselines=False)


def _select_clinical_features(reading: LoadedCohort) -> Cohort | None:
    is_omics = reading.features["is_omics"]
    if not is_omics.any():
        return select_blocks(reading.cohort, [CLINICAL])
    # Every non-omics feature joins the clinical model, or its gain would count as that of omics.
    cohort = reading.cohort.select_subset(features=reading.cohort.X.columns[~is_omics])
    return replace(cohort, blocks={CLINICAL: cohort.X.shape[1]})


def _read_standard_clinical_variables(reading: LoadedCohort) -> Cohort | None:
    columns = [
        name for name in reading.annotations if STANDARD_CLINICAL.fullmatch(normalize_name(name))
    ]
    if not columns:
        return None
    matrix = parse_capped_values(make_clinical_matrix(reading.annotations[columns]), columns)
    # A few non-numeric cells must not stop a comparison that did not request these columns.
    text_cells = {
        index: cells
        for index, cells in matrix.text_cells.items()
        if len(cells) >= len(matrix.samples) / 5
    }
    X = apply_preprocessing(*fit_preprocessing(replace(matrix, text_cells=text_cells), (), "as-is"))
    if X.empty:
        return None
    X = X.reindex(reading.cohort.X.index).add_prefix(f"{CLINICAL}:")
    return replace(reading.cohort, X=X, blocks={})


def _build_shuffled_grid(grid: Grid) -> Grid:
    shuffled = get_task_models(grid.task)["shuffled"]
    models = [
        replace(shuffled, name=f"shuffle{index}", params={"random_state": grid.seed + index})
        for index in range(SHUFFLE_COUNT)
    ]
    steps = [TopFeatures(SHUFFLED_FEATURE_COUNT)]
    return replace(grid, models=models, steps=steps, baselines=False)
