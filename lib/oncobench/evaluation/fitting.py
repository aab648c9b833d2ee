"""The work of one fold: transform, resample, fit and predict.

Everything is fitted on ``FoldData.X`` alone. ``FoldData.X_held_out`` is only transformed and
predicted, and test labels never reach this module.
"""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

from oncobench.errors import NotApplicableError
from oncobench.models.inner_folds import make_inner_folds
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.decision_rule import predict_with_priors
from oncobench.stats.thresholds import tune_class_priors
from oncobench.tasks import Task


@dataclass(frozen=True, eq=False)
class FoldData:
    """The training data of one fold, and the rows to predict.

    Attributes
    ----------
    X, y, groups
        The training rows, their targets, and their groups as integers.
    source_index
        Each training row's index in its cohort; -1 for a synthetic row.
    X_held_out
        The validation rows, whose targets are ``y_validation``, and then the test rows.
    blocks
        The number of columns of each modality, while the columns are still the cohort's.
    fitted_steps
        The transformers applied so far, which a saved model repeats on new samples.
    """

    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    source_index: np.ndarray
    X_held_out: np.ndarray
    y_validation: np.ndarray
    blocks: dict[str, int] = field(default_factory=dict)
    weight: np.ndarray | None = None
    fitted_steps: tuple[Any, ...] = ()


@dataclass(frozen=True, eq=False)
class Stage:
    """One transformation of a fold's data. ``key`` identifies it with all earlier stages."""

    key: str
    apply: Callable[[FoldData], FoldData]


def _get_fit_params(estimator: Any, data: FoldData) -> dict[str, Any]:
    """Return ``groups`` and ``blocks`` if ``estimator`` takes them, so inner splits do not leak."""
    params = {"groups": data.groups, "blocks": data.blocks or None}
    return {name: value for name, value in params.items() if has_fit_parameter(estimator, name)}


def apply_steps(data: FoldData, steps: Sequence[Any]) -> FoldData:
    """Fit a clone of each of ``steps`` on the training rows, and transform all rows."""
    for step in map(clone, steps):
        X = np.asarray(step.fit_transform(data.X, data.y, **_get_fit_params(step, data)))
        X_test = np.asarray(step.transform(data.X_held_out)) if len(data.X_held_out) else X[:0]
        blocks = getattr(step, "blocks_", data.blocks if X.shape == data.X.shape else {})
        data = replace(
            data, X=X, X_held_out=X_test, blocks=blocks, fitted_steps=(*data.fitted_steps, step)
        )
    return data


def apply_resampler(data: FoldData, resampler: Any) -> FoldData:
    """Add, remove or weight training rows with ``resampler``."""
    if not hasattr(resampler, "fit_resample"):
        return replace(data, weight=resampler.sample_weight(data.y))
    X, y = clone(resampler).fit_resample(data.X, data.y)
    # Samplers that both add and remove rows do not report which remain, so match rows by value.
    unmatched: dict[tuple[int, bytes], list[int]] = {}
    for index, (row, label) in enumerate(zip(data.X, data.y, strict=True)):
        unmatched.setdefault((label, row.tobytes()), []).append(index)
    X = np.asarray(X, dtype=data.X.dtype)
    matches = (unmatched.get((label, row.tobytes())) for row, label in zip(X, y, strict=True))
    indices = np.array([match.pop(0) if match else -1 for match in matches])
    is_real = indices >= 0
    groups = np.where(is_real, data.groups[indices], data.groups.max() + np.cumsum(~is_real))
    sources = np.where(is_real, data.source_index[indices], -1)
    return replace(data, X=X, y=y, groups=groups, source_index=sources)


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A fitted estimator, with what converts its output into a task's predictions.

    Attributes
    ----------
    training_summary
        The first result of ``Task.prepare_fit``: for classes, those that were present.
    class_priors
        The divisors of the probabilities in the decision rule, or None for the estimator's rule.
    """

    estimator: Any
    task: Task
    training_summary: np.ndarray
    class_priors: np.ndarray | None = None

    def predict(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        predicted, proba = self.task.predict(self.estimator, self.training_summary, X)
        if not (np.isfinite(proba).all() and np.isfinite(predicted).all()):
            raise NotApplicableError("the model's probabilities are undefined on these rows")
        if self.class_priors is not None:
            predicted = predict_with_priors(proba, self.class_priors, predicted)
        return predicted, proba


@dataclass(frozen=True, eq=False)
class Learner:
    """An unfitted estimator, with the flags of its ``Model`` and its ``Grid``."""

    estimator: Any
    nonnegative: bool = False
    recorded: bool = False
    balanced: bool = False
    metric: str | None = None
    positive: str | None = None

    def fit(self, data: FoldData, task: Task) -> FittedModel:
        """Fit a clone of the estimator on the training rows of ``data``."""
        summary, y = task.prepare_fit(data.y)
        if self.nonnegative and data.X.min() < 0:
            raise NotApplicableError("the model needs non-negative values")
        estimator = clone(self.estimator)
        fit_params = _get_fit_params(estimator, data)
        if data.weight is not None:
            if not has_fit_parameter(estimator, "sample_weight"):
                raise NotApplicableError("the model takes no sample weights")
            fit_params["sample_weight"] = data.weight
        # Histogram boosting takes X_val too, but only if it is told to stop early.
        if has_fit_parameter(estimator, "X_val") and hasattr(estimator, "patience"):
            usable = np.flatnonzero(np.isin(data.y_validation, summary))
            if len(usable):
                fit_params["X_val"] = data.X_held_out[usable]
                fit_params["y_val"] = np.searchsorted(summary, data.y_validation[usable])
        estimator.fit(data.X, y, **fit_params)
        if not (self.balanced and task.classes):
            return FittedModel(estimator, task, summary)
        priors = _compute_training_priors(data, estimator, len(task.classes))
        if self.metric:
            with contextlib.suppress(NotApplicableError):  # Too few patients to tune on.
                inner = self._predict_inner_folds(data, task)
                priors = tune_class_priors(inner, priors, self.metric, self.positive)
        return FittedModel(estimator, task, summary, priors)

    def _predict_inner_folds(self, data: FoldData, task: Task) -> ClassPredictions:
        """Return out-of-fold predictions of the real training rows."""
        untuned = Learner(self.estimator, self.nonnegative)
        proba = np.zeros((len(data.y), len(task.classes)))
        for train, test in make_inner_folds(3, data.y, data.groups, 0):
            weight = None if data.weight is None else data.weight[train]
            inner_data = replace(
                data, X=data.X[train], y=data.y[train], groups=data.groups[train], weight=weight
            )
            proba[test] = untuned.fit(inner_data, task).predict(data.X[test])[1]
        predictions = task.build_predictions(
            sample=data.groups,
            group=data.groups,
            fold=np.zeros_like(data.groups),
            label=data.y,
            predicted=proba.argmax(axis=1),
            proba=proba,
        )
        return predictions.select_samples(data.source_index >= 0)


def _compute_training_priors(data: FoldData, estimator: Any, n_classes: int) -> np.ndarray:
    """Return each class's fraction of the training weight, after resampling and class weights."""
    final_step = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    class_weight = getattr(final_step, "class_weight", None)
    if isinstance(class_weight, str):
        class_weight = "balanced"
    weight = compute_sample_weight(class_weight, data.y)
    if data.weight is not None:
        weight = weight * data.weight
    totals = np.bincount(data.y, weight, n_classes)
    return totals / totals.sum()


def collect_reports(estimators: Sequence[Any]) -> dict[str, Any]:
    """Merge the ``report_`` of each of ``estimators`` that has one, also inside pipelines."""
    merged: dict[str, Any] = {}
    for estimator in estimators:
        if isinstance(estimator, Pipeline):
            merged |= collect_reports([step for _, step in estimator.steps])
        merged |= getattr(estimator, "report_", {})
    return merged
