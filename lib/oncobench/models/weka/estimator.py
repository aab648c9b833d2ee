"""Base classes of WEKA's classifiers: input validation, label encoding and instance weights."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from oncobench.errors import UserError
from oncobench.models.weka.sampling import create_random_state, draw_bootstraps


class WekaClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Base class of classifiers that fit float64 rows, class codes and positive weights."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the classifier.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense numeric data without missing values.
        y : array-like of shape (n_samples,)
            The class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            WEKA's instance weights. A row of weight 2 counts as two rows towards a minimum leaf
            size or a penalty, so their scale matters.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        rows, labels = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = np.ones(len(rows))
        if sample_weight is not None:
            weights = check_array(sample_weight, dtype=np.float64, ensure_2d=False)
            if weights.shape != codes.shape or weights.min() < 0 or not weights.any():
                raise UserError(
                    f"sample_weight needs one weight for each of the {len(rows)} rows, "
                    "none negative and not all zero."
                )
        selected, weights = self._select_training_rows(weights)
        # Subclasses are fitted on the classes that have rows; other classes get probability 0.
        self.learned_, codes = np.unique(codes[selected], return_inverse=True)
        if len(self.learned_) > 1:
            self._fit_encoded(rows[selected], codes, weights, len(self.learned_))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Predict class probabilities, as WEKA's ``distributionForInstance`` does.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense numeric data without missing values.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities, in the order of ``classes_``.
        """
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        scores = np.zeros((len(rows), len(self.classes_)))
        if len(self.learned_) > 1:
            scores[:, self.learned_] = self._predict_scores(rows)
        else:
            scores[:, self.learned_] = 1
        return normalise_counts(scores)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the most probable class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense numeric data without missing values.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels. Of tied classes, the first in ``classes_`` is predicted.
        """
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]

    def _select_training_rows(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        selected = np.flatnonzero(weights)
        return selected, weights[selected]

    @abstractmethod
    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        """Set the fitted attributes from ``X``, the class codes ``y`` and the weights ``w``."""

    @abstractmethod
    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        """Return unnormalised probabilities, of shape (n_samples, n_classes)."""


class SeededClassifier(WekaClassifier):
    """A classifier that draws random numbers.

    Where WEKA's learner takes no weights, unequal weights are emulated as its
    ``CostSensitiveClassifier`` does: by training on a bootstrap drawn in proportion to them.
    """

    supports_weights: ClassVar[bool] = True

    def __init__(self, random_state: int | None = 1) -> None:
        self.random_state = random_state

    def _select_training_rows(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.supports_weights:
            return super()._select_training_rows(weights)
        selected = np.arange(len(weights))
        if np.ptp(weights) > 0:
            selected = draw_bootstraps(create_random_state(self.random_state), weights, 1)[0]
        return selected, np.ones(len(selected))


def normalise_counts(counts: np.ndarray) -> np.ndarray:
    """Divide ``counts`` by their sum along the last axis."""
    return counts / counts.sum(axis=-1, keepdims=True)


def build_class_weights(y: np.ndarray, w: np.ndarray, n_classes: int) -> np.ndarray:
    """Return the one-hot encoding of ``y``, with each row multiplied by its weight in ``w``."""
    return np.eye(n_classes)[y] * w[:, None]


def sum_cell_weights(
    cells: np.ndarray, n_cells: int, y: np.ndarray, w: np.ndarray, n_classes: int
) -> np.ndarray:
    """Return the sum of ``w`` by cell and class, of shape (n_cells, n_classes)."""
    return np.bincount(cells * n_classes + y, w, n_cells * n_classes).reshape(n_cells, n_classes)


def compute_min_max_scaling(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's minimum and the reciprocal of its range (0 if it is constant)."""
    span = np.ptp(X, axis=0)
    return X.min(axis=0), 1 / np.where(span > 0, span, np.inf)
