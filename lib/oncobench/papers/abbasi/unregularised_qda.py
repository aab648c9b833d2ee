"""QDA as in the paper's scikit-learn version. Current versions reject p > n."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import NotApplicableError


class UnregularisedQDA(ClassifierMixin, BaseEstimator):
    """QDA without shrinkage, on the principal axes of each class's training rows.

    With more features than rows, one axis of each class has near-zero variance, so rounding
    error determines the predictions.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        data, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(labels)
        self.classes_, counts = np.unique(labels, return_counts=True)
        if counts.min() < 2:
            raise NotApplicableError("QDA needs two training rows in every class")
        self.priors_ = counts / counts.sum()
        self.class_parameters_ = []
        for label in self.classes_:
            rows = data[labels == label]
            _, singular_values, axes = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
            deviations = np.maximum(singular_values, 1e-100) / np.sqrt(len(rows) - 1)
            self.class_parameters_.append((rows.mean(axis=0), axes, deviations))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        data = validate_data(self, X, dtype=np.float64, reset=False)
        negative_log_likelihoods = [
            0.5 * (((data - mean) @ axes.T / deviations) ** 2).sum(axis=1)
            + np.log(deviations).sum()
            for mean, axes, deviations in self.class_parameters_
        ]
        return self.classes_[
            (np.log(self.priors_) - np.column_stack(negative_log_likelihoods)).argmax(axis=1)
        ]
