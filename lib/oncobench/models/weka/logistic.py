"""WEKA's multinomial logistic regression."""

import numpy as np
from scipy.special import softmax

from oncobench.models.weka.bfgs import find_minimum
from oncobench.models.weka.estimator import WekaClassifier, build_class_weights

RIDGE = 1e-8


class Logistic(WekaClassifier):
    """Logistic regression on standardised features with a ridge of 1e-8.

    The last class is the reference. On separable rows, which omics data usually gives, the
    boundary depends on the optimiser's path, so scikit-learn's solvers give other results.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    coef_ : ndarray of shape (n_classes - 1, n_features)
        The coefficients of the log odds against the last class, in the units of ``X``.
    intercept_ : ndarray of shape (n_classes - 1,)
        The intercepts.

    References
    ----------
    le Cessie and van Houwelingen (1992), Ridge estimators in logistic regression. Applied
    Statistics 41.
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        mean = w @ X / w.sum()
        Z = X - mean
        degrees_of_freedom = w.sum() - 1 if w.sum() > 1 else w.sum()
        deviation = np.sqrt(w @ Z**2 / degrees_of_freedom)
        deviation[(np.ptp(X, axis=0) == 0) | (deviation == 0)] = np.inf
        Z /= deviation
        Z = np.column_stack([np.ones(len(Z)), Z])
        targets = np.ascontiguousarray(build_class_weights(y, w, n_classes).T)

        def compute_loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            coef = parameters.reshape(n_classes - 1, -1)
            scores = np.zeros_like(targets)
            scores[:-1] = coef @ Z.T
            scores -= scores.max(axis=0)
            odds = np.exp(scores)
            total = odds.sum(axis=0)
            gradient = (odds * (w / total) - targets)[:-1] @ Z
            gradient[:, 1:] += 2 * RIDGE * coef[:, 1:]
            penalty = RIDGE * np.vdot(coef[:, 1:], coef[:, 1:])
            return w @ np.log(total) - np.vdot(targets, scores) + penalty, gradient.ravel()

        initial_coef = np.zeros((n_classes - 1, Z.shape[1]))
        log_counts = np.log1p(np.bincount(y))
        initial_coef[:, 0] = log_counts[:-1] - log_counts[-1]
        solution = find_minimum(compute_loss_and_gradient, initial_coef.ravel()).reshape(
            initial_coef.shape
        )
        self.coef_ = solution[:, 1:] / deviation
        self.intercept_ = solution[:, 0] - self.coef_ @ mean

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        return softmax(np.column_stack([X @ self.coef_.T + self.intercept_, np.zeros(len(X))]), 1)
