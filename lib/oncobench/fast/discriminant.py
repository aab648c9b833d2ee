"""Cross-validated scores of linear discriminant analysis on many subsets of the features.

A fold's class means and pooled covariance determine its model on any subset. Adding or removing
one feature changes each discriminant by one term, in the part of that feature which the others do
not explain (a Schur complement). So a whole step of a search is a few matrix products, not a fit
for each candidate.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils import gen_batches

# Below this eigenvalue the result depends on the solver's truncation, so the model must be fitted.
_COLLINEARITY_TOLERANCE = 1e-6


def _score_accuracy(discriminants: np.ndarray, y_onehot: np.ndarray) -> np.ndarray:
    return (discriminants.argmax(axis=0) == y_onehot.argmax(axis=0)).mean(axis=0)


def _score_balanced_accuracy(discriminants: np.ndarray, y_onehot: np.ndarray) -> np.ndarray:
    correct = discriminants.argmax(axis=0) == y_onehot.argmax(axis=0)
    return np.mean(
        [correct[class_mask].mean(axis=0) for class_mask in y_onehot[..., 0] if class_mask.any()],
        axis=0,
    )


def _score_negative_brier(discriminants: np.ndarray, y_onehot: np.ndarray) -> np.ndarray:
    errors = ((softmax(discriminants, axis=0) - y_onehot) ** 2).sum(axis=0).mean(axis=0)
    return -errors / 2 if len(y_onehot) == 2 else -errors


SCORERS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "accuracy": _score_accuracy,
    "balanced_accuracy": _score_balanced_accuracy,
    "neg_brier_score": _score_negative_brier,
}
"""scikit-learn's scorers of the same names, on (n_classes, n_samples, n_candidates) arrays."""


def supports_estimator(estimator: Any, scoring: Any) -> bool:
    """Return whether ``DiscriminantFold`` reproduces ``estimator`` with ``scoring``."""
    supported_params = [
        LinearDiscriminantAnalysis(solver=solver).get_params() for solver in ("svd", "lsqr")
    ]
    return (
        type(estimator) is LinearDiscriminantAnalysis
        and estimator.priors is None
        and estimator.get_params() in supported_params
        and scoring in SCORERS
    )


class DiscriminantFold:
    """One fold's sufficient statistics. Covariances are formed only with chosen features.

    Parameters
    ----------
    X, y
        All rows, in float64 and centred, and their class indices.
    """

    def __init__(
        self, X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, scoring: str
    ) -> None:
        self.X, self.y = X, y
        self.train, self.test = train, test
        self.scorer = SCORERS[scoring]
        class_masks = y == np.arange(y.max() + 1)[:, None]
        self.y_onehot = class_masks[:, test, None]
        counts = class_masks[:, train].sum(axis=1, keepdims=True)
        self.has_all_classes = bool(counts.all())
        if self.has_all_classes:
            self.log_priors = np.log(counts / len(train))
            self.means = class_masks[:, train] @ X[train] / counts
            self.variances = ((X[train] - self.means[y[train]]) ** 2).mean(axis=0)
            # Of a feature that is constant within each class, only rounding error is left.
            self.variances[self.variances < 1e-20 * (self.means**2).max(axis=0)] = 0

    def score_changes(self, selected: Sequence[int], changes: np.ndarray) -> np.ndarray:
        """Score ``selected`` with each of ``changes`` added, or removed if all are in it.

        A score is NaN where the model is degenerate, and has to be fitted.
        """
        subset = np.array(selected, dtype=int)
        if not (self.has_all_classes and self.variances[subset].all()):
            return np.full(len(changes), np.nan)
        residuals = self.X[np.ix_(self.train, subset)] - self.means[:, subset][self.y[self.train]]
        deviations = np.sqrt(self.variances[subset])
        scale = np.outer(deviations, deviations)
        correlation = residuals.T @ residuals / len(self.train) / scale
        if (np.linalg.eigvalsh(correlation) < _COLLINEARITY_TOLERANCE).any():
            return np.full(len(changes), np.nan)
        precision = np.linalg.inv(correlation) / scale
        rows, means = self.X[np.ix_(self.test, subset)], self.means[:, subset]
        weights = means @ precision
        base_discriminants = weights @ rows.T - (weights * means).sum(axis=1, keepdims=True) / 2
        base_discriminants += self.log_priors

        def score_update(values: np.ndarray, centres: np.ndarray, gain: np.ndarray) -> np.ndarray:
            term = (centres * gain)[:, None] * (values - centres[:, None] / 2)
            return self.scorer(base_discriminants[..., None] + term, self.y_onehot)

        if changes[0] in subset:
            positions = [list(selected).index(feature) for feature in changes]
            return score_update(
                rows @ precision[:, positions],
                weights[:, positions],
                -1 / precision[positions, positions],
            )

        scores = np.empty(len(changes))
        for batch in gen_batches(len(changes), 256):  # Bounds the memory on a wide matrix.
            added = changes[batch]
            columns, variances = self.X[:, added], self.variances[added]
            covariance = residuals.T @ columns[self.train] / len(self.train)
            coefficients = precision @ covariance
            residual_variance = variances - (covariance * coefficients).sum(axis=0)
            well_conditioned = (variances > 0) & (
                residual_variance > _COLLINEARITY_TOLERANCE * variances
            )
            batch_scores = score_update(
                columns[self.test] - rows @ coefficients,
                self.means[:, added] - means @ coefficients,
                1 / np.where(well_conditioned, residual_variance, np.inf),
            )
            scores[batch] = np.where(well_conditioned, batch_scores, np.nan)
        return scores
