"""``validate``: a saved model or a published signature on an independent, labelled cohort."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oncobench.checks.context import CheckContext
from oncobench.checks.registry import Stage, run_checks
from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.objects import Vector, check_path, convert_inputs
from oncobench.io.options import SampleAxis
from oncobench.io.signatures import Signature, read_signatures
from oncobench.own.added_value import assess_added_value
from oncobench.own.config import ValidationConfig
from oncobench.own.results_directory import stage_validation
from oncobench.own.signature_result import Validation
from oncobench.own.signature_validation import score_signatures
from oncobench.own.storage import ESTIMATORS_FILE
from oncobench.own.trained import DESCRIPTION_FILE, TrainedModel, load_model
from oncobench.own.validation_cohort import (
    ValidationCohort,
    read_model_cohort,
    read_signature_cohort,
)
from oncobench.own.validation_result import ValidationResult, get_positive_class
from oncobench.rendering import Option
from oncobench.stats.cross_validation import Criterion
from oncobench.stats.permutation import compute_score_p_value
from oncobench.tasks.registry import get_task


def validate(
    model: str | Path | TrainedModel | Signature,
    matrices: Any,
    labels: Any = None,
    *,
    target: str | None = None,
    time: Sequence[str] = (),
    event: str | None = None,
    covariates: Sequence[str] = (),
    task: str | None = None,
    positive: str | None = None,
    values: Sequence[str] = (),
    ignore: Sequence[str] = (),
    standardise: bool = False,
    group: str | Vector | None = None,
    batch: str | Vector | None = None,
    exclude_labels: Sequence[str] = (),
    keep: Sequence[str] = (),
    filter: Mapping[str, Any] | None = None,
    id_column: str | None = None,
    samples_in: SampleAxis | None = None,
    sheet: Sequence[str] = (),
    feature_column: str | None = None,
    specificity: float = 0.9,
    prevalence: float | None = None,
    force: bool = False,
    out: str | Path | None = None,
    no_report: bool = False,
) -> Validation:
    """Score a saved model or published signatures on an independent cohort, without refitting.

    The keywords are the options of ``oncobench validate``. For a saved model, a column that is not
    named is looked for under the name that it had in training.

    Parameters
    ----------
    model : str, Path, TrainedModel or Signature
        The model, or the directory that ``compare`` or ``TrainedModel.save`` wrote; or a signature,
        or a file that ``read_signatures`` reads.
    matrices, labels, target, time, event, group, batch, exclude_labels, keep, filter
        The cohort and its outcome, as in ``compare``.
    id_column, samples_in, sheet, feature_column
        The layout of the files, as in ``compare``.
    covariates : list of str, optional
        Clinical variables that the score should add to, besides a saved model's own.
    task, values, ignore
        For a signature, as in ``compare``. A saved model keeps those of its training.
    positive : str, optional
        For a signature, the class that a high score should predict.
    standardise : bool, default=False
        For another platform: give each feature its training mean and standard deviation, or for a
        weighted signature unit variance. No label is used.
    specificity : float, default=0.9
        The specificity at which the sensitivity is reported.
    prevalence : float, optional
        The prevalence at which the predictive values are reported.
    force : bool, default=False
        Also score the samples that ``predict`` would leave blank, and signatures and samples that
        lack over half of their genes.
    out : str or Path, optional
        The output directory, which is checked before the work starts.
    no_report : bool, default=False
        Write ``out`` without the report.

    Returns
    -------
    ValidationResult, SignatureResult or SignatureCollectionResult
        For a model, one signature or several. Each has a ``summary``, and prints its conclusion.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from oncobench import compare
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> X, y = X.add_prefix("S", axis=0), y.add_prefix("S")
    >>> model = compare(X[::2], y, models=["gnb"], folds=2, jobs=1).model
    >>> validate(model, X[1::2], y).beats_chance
    True
    """
    options = locals()
    del options["model"], options["matrices"], options["labels"]
    subject, subject_path = _load_subject(model)
    if isinstance(subject, TrainedModel):
        features = subject.features
    else:
        features = [gene for signature in subject for gene in signature.genes]
    matrices, labels, options = convert_inputs(matrices, labels, options, features)
    if isinstance(subject, TrainedModel):
        config = _build_model_config(subject, options)
    else:
        config = ValidationConfig(**options)
    notebook_parameters = config.build_notebook_parameters(subject_path, matrices, labels)

    def run_validation() -> Validation:
        if isinstance(subject, TrainedModel):
            cohort = read_model_cohort(subject, matrices, labels, config)
            return _score_model(subject, cohort, notebook_parameters)
        cohort = read_signature_cohort(subject, matrices, labels, config)
        return score_signatures(subject, cohort, config, notebook_parameters)

    if out is None:
        return run_validation()
    with stage_validation(out, include_report=not no_report) as write_result:
        result = run_validation()
        write_result(result)
    return result


def _load_subject(
    model: str | Path | TrainedModel | Signature,
) -> tuple[TrainedModel | list[Signature], str | Path]:
    """Return the model or the signatures, and the path at which a rerun expects them."""
    if isinstance(model, TrainedModel):
        return model, "model"
    if isinstance(model, Signature):
        return [model], "signature.csv"
    if not isinstance(model, str | PathLike):
        raise UserError(
            "model must be the .model of a comparison, a Signature or a path, not "
            f"{type(model).__name__}."
        )
    check_path(
        model, "Give the directory that `oncobench compare --out` wrote, or a signature file."
    )
    path = Path(model).expanduser()
    if path.is_dir():
        return load_model(path), path.absolute()
    if path.name in (DESCRIPTION_FILE, ESTIMATORS_FILE):
        raise UserError(f"{path} is one file of a saved model. Give its directory, {path.parent}.")
    return read_signatures(path), path.absolute()


def _build_model_config(model: TrainedModel, options: dict[str, Any]) -> ValidationConfig:
    """Return ``options`` for the task of ``model``, by default with its time and event columns."""
    saved_options = {"task": model.task, "positive": model.positive, "values": None, "ignore": None}
    for name, saved_value in saved_options.items():
        if options[name] and options[name] != saved_value:
            raise UserError(
                f"--{name} is for a signature. A saved model keeps that of its training. Omit it."
            )
    if model.roles.time and not (options["time"] or options["event"] or options["target"]):
        options = options | {"time": model.roles.time, "event": model.target}
    needs_event_column = get_task(model.task).needs_event_column
    if needs_event_column != bool(options["event"]):
        expected = (
            t"{Option('time')} and {Option('event')}"
            if needs_event_column
            else t"{Option('target')}"
        )
        raise UserError(t"The model predicts '{model.target}' ({model.task}). Give {expected}.")
    options = options | {"task": model.task}
    return ValidationConfig(**options)


def _score_model(
    model: TrainedModel, loaded: ValidationCohort, notebook_parameters: dict[str, Any]
) -> ValidationResult:
    """Check the samples and the features, score the remaining samples, and check that score."""
    unseen = _predict_unseen_classes(model, loaded.context)
    loaded = loaded.apply_diagnostics(run_checks(loaded.context, Stage.SAMPLES)[1])
    loaded.check_size()
    loaded = loaded.apply_diagnostics(run_checks(loaded.context, Stage.FEATURES)[1])

    cohort = loaded.build_cohort()
    task = cohort.bound_task.use_classes(model.classes)
    predicted, proba = model.predict_array(loaded.context.X.to_numpy(), task)
    test = task.build_predictions(
        predicted=predicted, proba=proba, **loaded.get_sample_columns(task)
    )
    criterion = Criterion(model.metric, model.positive)
    scores = task.extract_scores(test, get_positive_class(model, test))
    added_value = assess_added_value(loaded.build_covariate_cohort(), test, scores, criterion)
    responses = task.compute_null_residuals(test.label)[0]
    result = ValidationResult(
        criterion=criterion,
        test=test,
        score=criterion.estimate(test),
        p_value=compute_score_p_value(test.decision_scores, responses, test.group),
        diagnostics=loaded.diagnostics,
        notebook_parameters=notebook_parameters,
        model=model,
        cohort=cohort,
        left_out=loaded.left_out,
        unseen=unseen,
        note_log=NoteLog(loaded.notes, loaded.diagnostics, added_value.note_log),
        roles=loaded.roles,
        added_value=added_value,
        target=loaded.target,
        time_unit=loaded.time_unit,
    )
    return result.add_diagnostics(loaded.check_scores(test, result.beats_chance))


def _predict_unseen_classes(model: TrainedModel, context: CheckContext) -> pd.DataFrame:
    """Count the predicted classes (columns) of each class that is absent from training (rows)."""
    y = context.outcome[~context.outcome.isin(model.classes)]
    if not model.classes or y.empty:
        return pd.DataFrame()
    X = context.X.loc[y.index].to_numpy()
    predicted = model.predict_array(X, model.build_task())[0]
    table = pd.crosstab(y.to_numpy(), np.array(model.classes)[predicted])
    return table.rename_axis(index="class", columns=None)
