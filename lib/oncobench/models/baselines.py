"""Baselines: what a model scores when there is nothing to learn."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from oncobench.stats.survival import check_survival_target, to_signed_times


class ShuffledLabels(ClassifierMixin, BaseEstimator):
    """Logistic regression that is fitted to permuted labels."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        data, labels = validate_data(self, X, y)
        order = np.random.default_rng(self.random_state).permutation(len(labels))
        if sample_weight is not None:
            check_consistent_length(labels, sample_weight)
            sample_weight = np.asarray(sample_weight)[order]
        self.model_ = LogisticRegression().fit(data, labels[order], sample_weight=sample_weight)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, X, reset=False))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict_proba(validate_data(self, X, reset=False))


class ShuffledValues(RegressorMixin, BaseEstimator):
    """Ridge regression that is fitted to permuted targets."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        data, targets = validate_data(self, X, y, y_numeric=True)
        permuted = np.random.default_rng(self.random_state).permutation(targets)
        self.model_ = Ridge(10 * data.shape[1]).fit(data, permuted)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, X, reset=False))


class ShuffledSurvival(ShuffledValues):
    """A risk score that is fitted to permuted survival records."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return super().fit(X, to_signed_times(check_survival_target(y)))


class KaplanMeier(BaseEstimator):
    """Equal risk for everyone, so that the predicted survival is the training rows' curve."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        validate_data(self, X)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return np.zeros(len(validate_data(self, X, reset=False)))
