"""Gradient boosting and AdaBoost that grow scikit-learn's trees from presorted columns.

Rounding decides between mathematically tied splits, so residuals, leaf values and weights follow
scikit-learn's order of operations. An algebraically equivalent formula grows different trees.
"""

from abc import ABC, abstractmethod
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit, softmax
from scipy.stats import gmean
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import NotApplicableError, UserError
from oncobench.fast.gradient_trees import (
    compute_log_loss_residuals,
    compute_newton_steps,
    find_leaves,
    grow_trees,
)
from oncobench.fast.splits import EPSILON, find_best_splits, sort_columns

# Trees are stored complete, so each level doubles their size.
MAX_DEPTH = 10

type Seed = int | np.random.RandomState | None


class _Booster(ClassifierMixin, BaseEstimator, ABC):
    """Base class with the input validation and prediction of both ensembles."""

    n_estimators: int
    learning_rate: float
    random_state: Seed

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to a dense matrix without missing values. Rows of zero weight are left out."""
        self._validate_parameters()
        matrix, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = np.ones(len(codes))
        if sample_weight is not None:
            weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64)
            if weights.shape != codes.shape or weights.min() < 0 or not weights.any():
                raise UserError(
                    f"sample_weight must hold one weight for each of the {len(codes)} rows, "
                    "with none negative and not all zero."
                )
            matrix, codes, weights = (part[weights > 0] for part in (matrix, codes, weights))
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        self._fit_rounds(matrix, codes, weights, np.random.default_rng(seed))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each row's probabilities, in the order of ``classes_``."""
        return softmax(self._compute_scores(self._validate_input(X)), axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's most probable class."""
        class_indices = self._select_classes(self._compute_scores(self._validate_input(X)))
        return self.classes_[class_indices]

    def _select_classes(self, scores: np.ndarray) -> np.ndarray:
        return scores.argmax(axis=1)

    def _validate_input(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "thresholds_")
        return validate_data(self, X, dtype=np.float32, reset=False)

    def _validate_parameters(self) -> None:
        if not isinstance(self.n_estimators, Integral) or self.n_estimators < 1:
            raise UserError(
                f"n_estimators is {self.n_estimators!r}; it must be an integer above 0."
            )
        if not isinstance(self.learning_rate, Real) or not 0 < self.learning_rate < np.inf:
            raise UserError(
                f"learning_rate is {self.learning_rate!r}; it must be a number above 0."
            )

    @abstractmethod
    def _fit_rounds(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Fit the ensemble to the class indices ``y`` and the positive ``weights``."""

    @abstractmethod
    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        """Return log probabilities up to a constant, of shape (n_samples, n_classes)."""


class GradientBoosting(_Booster):
    """Gradient boosting of regression trees on the log loss [1]_.

    It grows the trees of scikit-learn's ``GradientBoostingClassifier``, whose parameters of the
    same names it takes. Both break ties between features at random, with different random streams.

    Attributes
    ----------
    baseline_
        The score before the first round, for each tree of a round: one tree for two classes,
        and otherwise one per class.
    features_, thresholds_
        Shape (n_estimators, n_trees, n_nodes). Node ``i`` sends a row to ``2 * i + 2`` if it is
        above the threshold, and otherwise to ``2 * i + 1``. Unsplit nodes store ``inf``.
    values_
        Shape (n_estimators, n_trees, n_leaves): the leaf values before shrinkage.

    References
    ----------
    .. [1] Friedman (2001). Greedy function approximation: a gradient boosting machine.
       Annals of Statistics 29, 1189–1232.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        max_depth: int = 3,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.random_state = random_state

    def _validate_parameters(self) -> None:
        super()._validate_parameters()
        if not isinstance(self.max_depth, Integral) or not 1 <= self.max_depth <= MAX_DEPTH:
            raise UserError(
                f"max_depth is {self.max_depth!r}; it must be an integer from 1 to {MAX_DEPTH}. "
                "For deeper trees, use scikit-learn's GradientBoostingClassifier."
            )

    def _fit_rounds(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, rng: np.random.Generator
    ) -> None:
        if y.min() == y.max():
            raise NotApplicableError(
                "Gradient boosting needs two classes; these rows have 1 class."
            )
        n_classes = len(self.classes_)
        class_weights = np.bincount(y, weights, n_classes)
        prior = np.clip(class_weights / class_weights.sum(), EPSILON, 1 - EPSILON)
        self.baseline_ = logit(prior[1:]) if n_classes == 2 else np.log(prior / gmean(prior))
        n_trees, n_leaves = len(self.baseline_), 2**self.max_depth
        self.features_ = np.zeros((self.n_estimators, n_trees, n_leaves - 1), dtype=np.intp)
        self.thresholds_ = np.full(self.features_.shape, np.inf)
        self.values_ = np.zeros((self.n_estimators, n_trees, n_leaves))

        columns = sort_columns(X)
        y_onehot = (y == np.arange(n_classes)[-n_trees:, None]).astype(np.float64)
        raw_scores = np.tile(self.baseline_[:, None], len(y))
        for features, thresholds, values in zip(
            self.features_, self.thresholds_, self.values_, strict=True
        ):
            residuals = compute_log_loss_residuals(raw_scores, y_onehot)
            leaves = grow_trees(X, columns, residuals, weights, features, thresholds, rng)
            values[:] = compute_newton_steps(leaves, n_leaves, residuals, y_onehot, weights)
            raw_scores += self.learning_rate * np.take_along_axis(values, leaves, axis=1)

    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        raw_scores = np.tile(self.baseline_[:, None], len(X))
        for features, thresholds, values in zip(
            self.features_, self.thresholds_, self.values_, strict=True
        ):
            leaves = find_leaves(X, features, thresholds)
            raw_scores += self.learning_rate * np.take_along_axis(values, leaves, axis=1)
        if len(raw_scores) == 1:
            return np.column_stack([np.zeros(len(X)), raw_scores[0]])
        return raw_scores.T

    def _select_classes(self, scores: np.ndarray) -> np.ndarray:
        # With two classes, scikit-learn resolves a tie in favour of the second.
        if scores.shape[1] == 2:
            return (scores[:, 1] >= 0).astype(np.intp)
        return super()._select_classes(scores)


class AdaBoost(_Booster):
    """Multi-class AdaBoost (SAMME) [1]_ of stumps that split on Gini impurity.

    It grows the stumps of scikit-learn's ``AdaBoostClassifier``, whose parameters of the same
    names it takes. Both break ties between features at random, with different random streams.
    Boosting stops early at a stump that is perfect, or no better than chance.

    Attributes
    ----------
    features_, thresholds_
        Each stump's split. The threshold is infinite if no split was possible.
    votes_
        The class index that each stump predicts for rows up to its threshold, and above it.
    estimator_weights_
        Each stump's weight in the vote.

    References
    ----------
    .. [1] Zhu, Zou, Rosset and Hastie (2009). Multi-class AdaBoost. Statistics and Its
       Interface 2, 349–360.
    """

    def __init__(
        self, n_estimators: int = 50, learning_rate: float = 1.0, random_state: Seed = None
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _fit_rounds(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, rng: np.random.Generator
    ) -> None:
        n_classes = len(self.classes_)
        columns = sort_columns(X)
        y_onehot = (y == np.arange(n_classes)[:, None]).astype(np.float64)
        stumps: list[tuple[int, float, np.ndarray, float]] = []
        while len(stumps) < self.n_estimators and np.isfinite(weights.sum()):
            weights = np.maximum(weights / weights.sum(), EPSILON)
            (feature,), (threshold,) = find_best_splits(columns, y_onehot[None], weights[None], rng)
            side = (X[:, feature] > threshold).astype(np.intp)
            class_weights = np.bincount(side * n_classes + y, weights, 2 * n_classes)
            votes = class_weights.reshape(2, n_classes).argmax(axis=1)
            misclassified = votes[side] != y
            error = np.average(misclassified, weights=weights)
            if error == 0:
                stumps.append((feature, threshold, votes, 1.0))
                break
            if error >= 1 - 1 / n_classes:
                break
            estimator_weight = self.learning_rate * (
                np.log((1 - error) / error) + np.log(n_classes - 1)
            )
            stumps.append((feature, threshold, votes, estimator_weight))
            weights = np.exp(np.log(weights) + estimator_weight * misclassified)
        if not stumps:
            raise NotApplicableError("AdaBoost found no stump that beats chance on these rows.")
        self.features_, self.thresholds_, self.votes_, self.estimator_weights_ = map(
            np.array, zip(*stumps, strict=True)
        )

    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        n_other_classes = max(len(self.classes_) - 1, 1)
        scores = np.zeros((len(X), len(self.classes_)))
        for feature, threshold, votes, estimator_weight in zip(
            self.features_, self.thresholds_, self.votes_, self.estimator_weights_, strict=True
        ):
            vote = np.where(X[:, [feature]] > threshold, votes[1], votes[0])
            scores += np.where(
                vote == np.arange(len(self.classes_)),
                estimator_weight,
                -estimator_weight / n_other_classes,
            )
        return scores / self.estimator_weights_.sum() / n_other_classes
