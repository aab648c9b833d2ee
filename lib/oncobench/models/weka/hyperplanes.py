"""WEKA's binary linear classifiers, and their multiclass extensions."""

from itertools import combinations

import numpy as np
from numba import njit
from scipy.special import expit
from sklearn.svm import SVC

from oncobench.models.weka.estimator import (
    SeededClassifier,
    WekaClassifier,
    compute_min_max_scaling,
)
from oncobench.models.weka.sampling import create_random_state, shuffle_rows

_N_EPOCHS = 500
_LEARNING_RATE = 0.01
_PENALTY = 1e-4
_MAX_MISTAKES = 10_000
# Up to this many rows, one matrix product is cheaper than libsvm's own dot products.
_MAX_GRAM_ROWS = 4000


class SMO(WekaClassifier):
    """A linear support vector machine (C = 1) on features scaled to [0, 1], solved by libsvm.

    Classes are compared one-vs-one, and the probabilities are the fractions of the votes.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    pairs_ : ndarray of shape (n_pairs, 2)
        The class codes of each binary problem.
    coef_ : ndarray of shape (n_pairs, n_features)
        The coefficients of the scaled features.
    intercept_ : ndarray of shape (n_pairs,)
        The intercepts.

    References
    ----------
    Platt (1998), Fast training of support vector machines using sequential minimal optimization.
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        self.low_, self.scale_ = compute_min_max_scaling(X)
        Z = (X - self.low_) * self.scale_
        self.pairs_ = np.array(list(combinations(range(n_classes), 2)))
        self.coef_ = np.empty((len(self.pairs_), X.shape[1]))
        self.intercept_ = np.empty(len(self.pairs_))
        for i, (first, second) in enumerate(self.pairs_):
            rows = (y == first) | (y == second)
            Z_pair = Z[rows]
            use_gram = len(Z_pair) <= _MAX_GRAM_ROWS
            svm = SVC(kernel="precomputed" if use_gram else "linear")
            svm.fit(Z_pair @ Z_pair.T if use_gram else Z_pair, y[rows], sample_weight=w[rows])
            self.coef_[i] = svm.dual_coef_[0] @ Z_pair[svm.support_]
            self.intercept_[i] = svm.intercept_[0]

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        margins = (X - self.low_) * self.scale_ @ self.coef_.T + self.intercept_
        predicted = np.where(margins > 0, self.pairs_[:, 1], self.pairs_[:, 0])
        return np.eye(len(self.learned_))[predicted].sum(axis=1)


class SGD(SeededClassifier):
    """A linear support vector machine by stochastic gradient descent, on features in [0, 1].

    It makes 500 passes over one shuffle of the rows, at a learning rate of 0.01 with a penalty of
    1e-4. Probabilities are 0 or 1. Multiclass problems are solved one-vs-rest.

    Parameters
    ----------
    random_state : int or None, default=1
        The seed of the shuffle, and of the bootstrap that emulates unequal sample weights.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The coefficients of the scaled features.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The intercepts.

    References
    ----------
    Bottou (2010), Large-scale machine learning with stochastic gradient descent. COMPSTAT.
    """

    supports_weights = False

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        self.low_, self.scale_ = compute_min_max_scaling(X)
        order = shuffle_rows(create_random_state(self.random_state), np.arange(len(y)))
        Z = (X[order] - self.low_) * self.scale_
        signs = _encode_one_vs_rest(y[order], n_classes)
        self.coef_ = np.zeros((len(signs), X.shape[1]))
        self.intercept_ = np.array(
            [_fit_hinge_sgd(Z, sign, coef) for sign, coef in zip(signs, self.coef_, strict=True)]
        )
        self.prior_ = np.bincount(y) + 1.0

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        margins = (X - self.low_) * self.scale_ @ self.coef_.T + self.intercept_
        return _combine_one_vs_rest((margins > 0).astype(float), self.prior_)


class VotedPerceptron(SeededClassifier):
    """One epoch of the perceptron, whose weight vectors vote by their survival time.

    Features are not rescaled. Multiclass problems are solved one-vs-rest.

    Parameters
    ----------
    random_state : int or None, default=1
        The seed of the shuffle, and of the bootstrap that emulates unequal sample weights.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    planes_ : list of ndarray of shape (n_updates + 1, n_features + 1)
        The successive weight vectors of each binary problem, with the intercept last.
    votes_ : list of ndarray of shape (n_updates + 1,)
        The number of rows for which each weight vector was current.

    References
    ----------
    Freund and Schapire (1999), Large margin classification using the perceptron algorithm.
    Machine Learning 37.
    """

    supports_weights = False

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        order = shuffle_rows(create_random_state(self.random_state), np.arange(len(y)))
        Z = np.column_stack([X[order], np.ones(len(y))])
        self.planes_, self.votes_ = [], []
        for signs in _encode_one_vs_rest(y[order], n_classes):
            planes, votes = [np.zeros(Z.shape[1])], [0]
            for row, sign in zip(Z, signs.tolist(), strict=True):
                if (row.dot(planes[-1]) >= 0) != (sign > 0):
                    planes.append(planes[-1] + sign * row)
                    votes.append(0)
                votes[-1] += 1
                if len(planes) > _MAX_MISTAKES:
                    break
            self.planes_.append(np.array(planes))
            self.votes_.append(np.array(votes))
        self.prior_ = np.bincount(y) + 1.0

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        Z = np.column_stack([X, np.ones(len(X))])
        vote_sums = [
            np.where(Z @ planes.T >= 0, 1.0, -1.0) @ votes
            for planes, votes in zip(self.planes_, self.votes_, strict=True)
        ]
        return _combine_one_vs_rest(expit(np.column_stack(vote_sums)), self.prior_)


def _encode_one_vs_rest(y: np.ndarray, n_classes: int) -> np.ndarray:
    """Return ``y`` as +1 and -1 for each one-vs-rest problem; two classes give one problem."""
    positives = np.arange(n_classes) if n_classes > 2 else np.array([1])
    return np.where(y == positives[:, None], 1.0, -1.0)


def _combine_one_vs_rest(positive: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Combine outputs as WEKA's ``MultiClassClassifier`` does: all-zero rows get ``prior``."""
    if positive.shape[1] == 1:
        return np.column_stack([1 - positive, positive])
    return np.where(positive.sum(axis=1, keepdims=True) > 1e-6, positive, prior)


@njit(cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _fit_hinge_sgd(Z: np.ndarray, signs: np.ndarray, coef: np.ndarray) -> float:
    """Fit ``coef`` in place and return the intercept."""
    n, n_features = Z.shape
    decay = 1 - _LEARNING_RATE * _PENALTY / n
    # The penalty scales all coefficients equally, so it is accumulated in one factor.
    shrinkage, intercept = 1.0, 0.0
    for _ in range(_N_EPOCHS):
        for i in range(n):
            product = 0.0
            for j in range(n_features):
                product += Z[i, j] * coef[j]
            margin = signs[i] * (shrinkage * product + intercept)
            shrinkage *= decay
            if margin < 1:
                step = _LEARNING_RATE * signs[i]
                intercept += step
                step /= shrinkage
                for j in range(n_features):
                    coef[j] += step * Z[i, j]
    for j in range(n_features):
        coef[j] *= shrinkage
    return intercept
