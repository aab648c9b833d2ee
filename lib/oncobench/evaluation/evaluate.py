"""``evaluate``: plan the fit jobs of a grid on cohorts, and run those that are not cached."""

from collections.abc import Iterable, Iterator
from typing import Literal

from sklearn.model_selection import BaseCrossValidator

from oncobench.data.cohort import Cohort
from oncobench.errors import UserError
from oncobench.evaluation.before_split import prepare_before_split
from oncobench.evaluation.engine.devices import uses_auto_device
from oncobench.evaluation.engine.dispatch import FitJob, complete_jobs
from oncobench.evaluation.engine.fingerprints import compute_digest
from oncobench.evaluation.engine.workers import Limits, resolve_job_count
from oncobench.evaluation.external_splitters import convert_splitter
from oncobench.evaluation.fitting import Learner, Stage
from oncobench.evaluation.folds import Folds, KFold, Splitter, list_cohorts, to_fold_data
from oncobench.evaluation.grid import Grid, Models, takes_frame
from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE, Results, Run
from oncobench.models.registry import Model
from oncobench.run_context import get_run_context
from oncobench.settings import get_settings


def evaluate(
    cohorts: Cohort | Iterable[Cohort],
    grid: Grid | Models,
    split: Splitter | BaseCrossValidator | int | Folds | None = None,
    *,
    prepare: Literal["in_fold", "before_split"] = "in_fold",
    protocol: str | None = None,
    jobs: int | None = None,
    limits: Limits | None = None,
    scheduler: str | None = None,
) -> Results:
    """Fit every model and resampler of a grid on every fold, and return the predictions.

    Each fit is cached, so an interrupted call resumes and a repeated call fits nothing.

    Parameters
    ----------
    cohorts : Cohort or iterable of Cohort
        The data to evaluate on.
    grid : Grid, or its ``models``
        The models, resamplers and preparation steps.
    split : Holdout, KFold, scikit-learn splitter, int or dict, default=KFold()
        A splitter, a number of folds, or the folds that ``Holdout`` or ``KFold`` returned. A
        scikit-learn splitter gets the patients as ``groups``, and is refused if it splits one.
    prepare : {"in_fold", "before_split"}, default="in_fold"
        ``"before_split"`` applies the steps and the resampler to all rows first. That leaks, and
        the results are labelled "as published".
    protocol : str, optional
        Another label for the results, where a paper leaks in some other way.
    jobs : int, optional
        The number of workers, on which results do not depend. By default the ``jobs`` setting
        (``ONCOBENCH_JOBS``), or one per core.
    limits : Limits, optional
        A fit that exceeds them is killed and recorded, and the others continue.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then replace ``jobs``.

    Returns
    -------
    Results
        The held-out predictions and the status of every fit.

    Examples
    --------
    >>> from oncobench.data import load_cohort
    >>> grid = Grid(["gnb"], baselines=False)
    >>> results = evaluate(load_cohort("starter/SRBCT/array"), grid, KFold(2), jobs=1)
    >>> results.cells["status"].tolist()
    ['ok', 'ok']
    """
    cohorts = list_cohorts(cohorts)
    if not isinstance(grid, Grid):
        grid = Grid(grid, task=cohorts[0].task.name)
    if not isinstance(split, dict):
        split = convert_splitter(KFold() if split is None else split, "split", grid.seed)
    runs: list[Run] = []
    fit_jobs: list[FitJob] = []
    if prepare == "in_fold":
        is_ungrouped = isinstance(split, Splitter) and not split.grouped
        label = protocol or (AS_PUBLISHED if is_ungrouped else LEAK_FREE)
        folds = split.split(cohorts) if isinstance(split, Splitter) else split
        fit_jobs += _plan_jobs(cohorts, folds, grid, label, runs)
    elif prepare == "before_split" and isinstance(split, Splitter):
        label = protocol or AS_PUBLISHED
        for cohort in cohorts:
            for prepared, folds_or_failure, remaining_grid in prepare_before_split(
                cohort, grid, split
            ):
                if isinstance(folds_or_failure, dict):
                    fit_jobs += _plan_jobs(
                        [prepared], folds_or_failure, remaining_grid, label, runs
                    )
                else:
                    resampler = remaining_grid.get_resamplers()[0].name
                    runs += [
                        Run(label, cohort, resampler, model, [], {0: folds_or_failure})
                        for model in remaining_grid.get_models()
                        if remaining_grid.should_run(model, cohort.name)
                    ]
    else:
        raise UserError('prepare is "in_fold", or "before_split" with a Holdout or a KFold.')

    scheduler = scheduler or get_settings().scheduler
    complete_jobs(fit_jobs, resolve_job_count(jobs), limits or Limits.from_settings(), scheduler)
    results = Results(runs)
    if runs and get_run_context().strict:
        _raise_for_failed_fits(results)
    _report_to_runner(runs)
    return results


def _raise_for_failed_fits(results: Results) -> None:
    failed = results.cells.query("status == 'failed'")
    if len(failed):
        columns = ["cohort", "resampler", "model", "fold", "reason"]
        raise RuntimeError(f"{len(failed)} fits failed:\n{failed[columns].head(10).to_string()}")


def _report_to_runner(runs: list[Run]) -> None:
    """Write the run context's ``unfinished_marker`` and ``device_log``, if it has them."""
    context = get_run_context()
    fit_results = [result for run in runs for result in run.fit_results.values()]
    exceeded_limit = any(result.status in ("timeout", "out_of_memory") for result in fit_results)
    if context.unfinished_marker and exceeded_limit:
        context.unfinished_marker.touch()
    if context.device_log:
        device_types = {result.device for result in fit_results}
        with context.device_log.open("a", encoding="utf-8") as file:
            file.writelines(f"{device_type}\n" for device_type in device_types)


def _build_pipelines(
    grid: Grid, columns: list[str]
) -> Iterator[tuple[str, Model, Learner, list[Stage], str]]:
    """Yield the resampler's name, the model, its learner and stages, and their joint cache key."""
    for model in grid.get_models():
        learner = grid.build_learner(model, columns)
        learner_key = compute_digest(vars(learner))
        for resampler in grid.get_resamplers():
            stages = grid.build_stages(model, resampler)
            yield resampler.name, model, learner, stages, stages[-1].key + learner_key


def _plan_jobs(
    cohorts: list[Cohort], folds: Folds, grid: Grid, protocol: str, runs: list[Run]
) -> Iterator[FitJob]:
    """Append a run to ``runs`` for each cohort, resampler and model, and yield its jobs."""
    needs_columns = any(map(takes_frame, grid.get_models()))
    pipelines = [] if needs_columns else list(_build_pipelines(grid, []))
    for cohort in cohorts:
        if needs_columns:
            pipelines = list(_build_pipelines(grid, cohort.X.columns.tolist()))
        rows = to_fold_data(cohort)
        matrix_key = compute_digest(rows.X, rows.y, rows.groups, rows.blocks, cohort.task)
        fold_keys = [
            compute_digest(matrix_key, f.train, f.validation, f.test) for f in folds[cohort.name]
        ]
        for resampler_name, model, learner, stages, pipeline_key in pipelines:
            if not grid.should_run(model, cohort.name):
                continue
            if model.task != cohort.task.name:
                raise UserError(
                    f"{model.name} predicts {model.task}, and {cohort.name} has {cohort.task.name}."
                )
            run = Run(protocol, cohort, resampler_name, model, folds[cohort.name], {})
            runs.append(run)
            is_auto = uses_auto_device(learner.estimator)
            for fold_index, fold_key in enumerate(fold_keys):
                yield FitJob(
                    compute_digest(fold_key, pipeline_key),
                    run,
                    fold_index,
                    matrix_key,
                    fold_key,
                    stages,
                    learner,
                    is_auto,
                )
