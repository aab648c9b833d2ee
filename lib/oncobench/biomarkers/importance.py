"""Feature importance of ``auto``, measured on held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from oncobench.biomarkers.recorded import restore_fitted_arrays
from oncobench.errors import UserError
from oncobench.evaluation.results import Run
from oncobench.models.auto import Auto

#: The class, the fold, and each feature's importance and weight.
type FoldImportance = tuple[str, int, np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class FittedFold:
    """One fold's model, its classes in the order of its outputs, and its test rows."""

    model: Auto
    classes: np.ndarray
    rows: np.ndarray
    X: np.ndarray
    labels: np.ndarray


def iter_fitted_folds(run: Run) -> Iterator[FittedFold]:
    """Yield each fold of ``run``, a run of the classifier ``auto``."""
    run_name = f"{run.model.name} on {run.cohort.name}"
    if failed := run.failure:
        raise UserError(f"{run_name} was not fitted ({failed.status}: {failed.reason}).")
    X, y = run.cohort.X.to_numpy(), run.cohort.y.to_numpy(str)
    for number, fold in enumerate(run.folds):
        fit = run.fit_results[number]
        if not fit.fitted:
            raise UserError(f"{run_name} kept no weights. Evaluate the model auto.")
        if not len(fold.test):
            continue
        model = restore_fitted_arrays(fit, Auto())
        classes = np.unique(y[fold.train])
        stored = fit.proba[len(fold.validation) :, np.searchsorted(run.cohort.classes, classes)]
        # Weights that were fitted after a step belong to other columns or values than these.
        if (
            fit.report["features"] != X.shape[1]
            or abs(model.predict_proba(X[fold.test]) - stored).max() > 1e-3
        ):
            raise UserError(f"{run_name} was fitted on changed rows. Evaluate it without steps.")
        yield FittedFold(model, classes, fold.test, X[fold.test], y[fold.test])


def _measure_class_margins(run: Run) -> Iterator[FoldImportance]:
    """Yield each feature's term in each class's held-out margin over the other classes."""
    for number, fold in enumerate(iter_fitted_folds(run)):
        is_member = fold.classes[:, None] == fold.labels
        test_classes = np.flatnonzero(is_member.any(axis=1))
        if len(test_classes) < 2:
            continue
        class_weights = is_member[test_classes] / is_member[test_classes].sum(axis=1, keepdims=True)
        effects = fold.model.compute_effects()
        for weights, index in zip(class_weights, test_classes, strict=True):
            other_weights = (class_weights.sum(axis=0) - weights) / (len(test_classes) - 1)
            margins = (weights - other_weights) @ fold.model.compute_contributions(fold.X, index)
            yield str(fold.classes[index]), number, margins, effects[index]


def _measure_covariances(run: Run) -> Iterator[FoldImportance]:
    """Yield the covariance of each feature's term in a single score with the held-out outcome."""
    X, y, task = run.cohort.X.to_numpy(), run.cohort.targets, run.cohort.task
    for number, fold in enumerate(run.folds):
        fit = run.fit_results[number]
        if fit.report["features"] != X.shape[1]:
            raise UserError(
                f"{run.model.name} was fitted on changed rows. Evaluate it without steps."
            )
        model = restore_fitted_arrays(fit, run.model.create_estimator())
        residuals = task.compute_null_residuals(y[fold.test])[0][:, 0]
        covariances = residuals @ model.compute_contributions(X[fold.test]) / len(residuals)
        yield task.high_prediction_label, number, covariances, model.coef_


@dataclass(frozen=True, eq=False)
class Importance:
    """Each feature's term in the held-out margin of a class over the others.

    The margin is the class's mean log score among its own held-out samples, minus that among the
    other classes, each of which has equal weight. The model is linear, so the terms sum to the
    margin, and each equals the expected loss from permuting that feature over the held-out rows.
    A feature that only fitted noise has an expectation of zero.

    Attributes
    ----------
    by_fold : DataFrame
        A row for each class and each fold that tested it, and a column for each feature.
    effects : DataFrame
        The mean weights, as classes by features. A positive weight favours the class.

    References
    ----------
    Fisher, Rudin and Dominici (2019). All models are wrong, but many are useful.
    """

    by_fold: pd.DataFrame
    effects: pd.DataFrame

    @classmethod
    def of(cls, run: Run) -> Self:
        """Measure the importance of the features in a run.

        Parameters
        ----------
        run : Run
            A run of ``auto`` without steps. Classes that a fold's model never saw are left out.

        Returns
        -------
        Importance
        """
        measure = _measure_class_margins if run.cohort.classes else _measure_covariances
        rows = list(measure(run))
        if not rows:
            raise UserError(f"No fold of {run.cohort.name} tests two classes. Use fewer folds.")
        classes, folds, importances, weights = zip(*rows, strict=True)
        index = pd.MultiIndex.from_arrays([classes, folds], names=["class", "fold"])
        features = run.cohort.X.columns.rename("feature")
        by_fold = pd.DataFrame(np.array(importances), index, features).sort_index()
        effects = pd.DataFrame(np.array(weights), index, features).sort_index()
        return cls(by_fold, effects.groupby("class").mean())

    @cached_property
    def mean(self) -> pd.DataFrame:
        """The importance averaged over the folds, as classes by features."""
        return self.by_fold.groupby("class").mean()

    def _mark_top_features(self, top: int) -> pd.DataFrame:
        """Mark each fold's first ``top`` features, if their importance is positive."""
        if top < 1:
            raise UserError(f"top must be at least 1, not {top}.")
        ranks = _round_rows(self.by_fold).rank(axis=1, ascending=False, method="first")
        return (ranks <= top) & (self.by_fold > 0)

    def rank_features(self, top: int = 10) -> pd.DataFrame:
        """List each class's features, best first.

        Identical features share the best of their ranks. ``importance_low`` and ``_high`` are the
        range over the folds, ``share`` is the fraction of the class's positive importance, and
        ``folds_in_top`` counts the folds that rank the feature among their first ``top``.
        """
        folds, mean = self.by_fold.groupby("class"), self.mean
        columns = {
            "rank": _round_rows(mean).rank(axis=1, ascending=False, method="min").astype(int),
            "direction": np.where(self.effects > 0, "higher", "lower"),
            "importance": mean,
            "importance_low": folds.min(),
            "importance_high": folds.max(),
            "share": mean.div(mean.clip(lower=0).sum(axis=1), axis=0),
            "folds_in_top": self._mark_top_features(top).groupby("class").sum(),
        }
        index = pd.MultiIndex.from_product([mean.index, mean.columns])
        table = pd.DataFrame({name: np.ravel(values) for name, values in columns.items()}, index)
        return table.reset_index().sort_values(["class", "rank"], ignore_index=True)

    def leaders(self, top: int = 10) -> pd.DataFrame:
        """List each class's most important features.

        Parameters
        ----------
        top : int, default=10
            The maximum number for a class. Only features of positive importance are listed.

        Returns
        -------
        DataFrame
            A row for each class and feature, with its rank, direction and importance.
        """
        return self.rank_features(top).query("importance > 0").groupby("class").head(top)

    def stability(self, top: int = 10) -> pd.Series:
        """Measure the agreement between the folds' most important features.

        Folds share most of their training rows, so they agree even on noise. Compare the result
        with that under shuffled labels, and not with random lists.

        Parameters
        ----------
        top : int, default=10
            The length of each fold's list.

        Returns
        -------
        Series
            For each class, the mean fraction of the list that two folds have in common.
        """
        size = min(top, self.by_fold.shape[1])
        overlaps = {}
        for name, marks in self._mark_top_features(top).groupby("class"):
            counts = [(first & second).sum() for first, second in combinations(marks.to_numpy(), 2)]
            overlaps[name] = np.mean(counts) / size if counts else np.nan
        return pd.Series(overlaps, name="stability").rename_axis("class")


def _round_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Scale and round each row, so that identical columns tie under any order of summation."""
    return table.div(table.abs().max(axis=1).replace(0, 1), axis=0).round(6)


def reasons(run: Run, sample: str) -> tuple[str, str, pd.Series, float]:
    """Explain a sample's held-out prediction against the most probable other class.

    Parameters
    ----------
    run : Run
        A run of the classifier ``auto`` without steps.
    sample : str
        The sample's id.

    Returns
    -------
    predicted : str
        The predicted class.
    runner_up : str
        The most probable other class.
    terms : Series
        Each feature's term in the log ratio of their probabilities, largest in magnitude first.
    intercept : float
        The rest of that log ratio.
    """
    row = run.cohort.X.index.get_indexer([sample])[0]
    fold = next((fold for fold in iter_fitted_folds(run) if row in fold.rows), None)
    if fold is None:
        raise UserError(f"{sample} is not a held-out sample of {run.cohort.name}.")
    model, X = fold.model, fold.X[fold.rows == row]
    predicted, proba = model.predict(X)[0], model.predict_proba(X)[0]
    runner_up = next(index for index in np.argsort(-proba) if index != predicted)
    terms = (model.compute_contributions(X, predicted) - model.compute_contributions(X, runner_up))[
        0
    ]
    intercept = np.log(proba[predicted] / proba[runner_up]) - terms.sum()
    ordered = pd.Series(terms, run.cohort.X.columns).sort_values(key=abs, ascending=False)
    return str(fold.classes[predicted]), str(fold.classes[runner_up]), ordered, float(intercept)
