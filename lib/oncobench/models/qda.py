"""Quadratic discriminant analysis for more features than samples."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import NotApplicableError


class ShrunkQDA(ClassifierMixin, BaseEstimator):
    """QDA with each class's covariance shrunk towards a multiple of the identity.

    It equals scikit-learn's ``QuadraticDiscriminantAnalysis(solver="eigen",
    covariance_estimator=OAS())``, but never forms a features × features matrix. The shrinkage
    tends to 0 as the ratio of samples to features grows.

    References
    ----------
    Chen, Wiesel, Eldar and Hero (2010). Shrinkage algorithms for MMSE covariance estimation.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        data, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(labels)
        self.classes_, counts = np.unique(labels, return_counts=True)
        self.priors_ = counts / counts.sum()
        self.means_, self.axes_, self.variances_, self.floors_ = [], [], [], []
        p = data.shape[1]
        for label, n in zip(self.classes_, counts, strict=True):
            class_data = data[labels == label]
            if not np.ptp(class_data, axis=0).any():
                raise NotApplicableError("QDA needs two different training rows in every class")
            mean = class_data.mean(axis=0)
            _, singular_values, axes = np.linalg.svd(class_data - mean, full_matrices=False)
            eigenvalues = singular_values**2 / n
            mean_variance = eigenvalues.sum() / p
            mean_square = (eigenvalues**2).sum() / p**2
            denominator = (n + 1) * (mean_square - mean_variance**2 / p)
            shrinkage = 1.0
            if denominator > 0:
                shrinkage = min((mean_square + mean_variance**2) / denominator, 1.0)
            self.means_.append(mean)
            self.axes_.append(axes)
            self.floors_.append(shrinkage * mean_variance)
            self.variances_.append((1 - shrinkage) * eigenvalues + shrinkage * mean_variance)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        data = validate_data(self, X, dtype=np.float64, reset=False)
        deviances = []
        for mean, axes, variances, floor in zip(
            self.means_, self.axes_, self.variances_, self.floors_, strict=True
        ):
            centred = data - mean
            squared_projections = (centred @ axes.T) ** 2
            # Directions outside the span of the class's samples all have variance `floor`.
            squared_residuals = (centred**2).sum(axis=1) - squared_projections.sum(axis=1)
            log_determinant = np.log(variances).sum() + (data.shape[1] - len(axes)) * np.log(floor)
            deviances.append(
                squared_projections @ (1 / variances) + squared_residuals / floor + log_determinant
            )
        return softmax(np.log(self.priors_) - 0.5 * np.column_stack(deviances), axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]
