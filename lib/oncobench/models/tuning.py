"""Nested hyperparameter search with grouped inner folds."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from oncobench.models.inner_folds import make_inner_folds


class TunedClassifier(ClassifierMixin, BaseEstimator):
    """A grid search over ``candidates``, scored by balanced accuracy in grouped inner folds."""

    def __init__(
        self,
        estimator: Any,
        candidates: Mapping[str, Sequence[Any]],
        cv: int = 3,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.candidates = candidates
        self.cv = cv
        self.random_state = random_state

    @property
    def class_weight(self) -> Any:
        """The classifier's class weights. ``Grid(balanced=True)`` must not apply them twice."""
        is_pipeline = isinstance(self.estimator, Pipeline)
        return getattr(self.estimator[-1] if is_pipeline else self.estimator, "class_weight", None)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        # X is passed on unconverted, since `estimator` may select columns by name.
        validate_data(self, X, y, skip_check_array=True)
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        folds = make_inner_folds(self.cv, labels, groups, self.random_state)
        search = GridSearchCV(
            self.estimator, self.candidates, scoring="balanced_accuracy", cv=folds
        ).fit(X, labels)
        self.best_estimator_ = search.best_estimator_
        self.classes_ = search.classes_
        self.report_ = {"tuned": search.best_params_}
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.best_estimator_.predict(X)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.best_estimator_.predict_proba(X)
