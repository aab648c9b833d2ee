"""The expert of one modality: a stacked ensemble of ridge discriminants."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from oncobench.models.auto.stacking import fit_stacking_weights

FEATURE_COUNTS = (8, 32, 128, None)  # Top-ranked features per discriminant; None uses all.
PENALTIES = (0.5, 5.0)


@dataclass(frozen=True, eq=False)
class Expert:
    """A linear model of class scores, with the training samples' out-of-fold scores."""

    coef: np.ndarray
    intercept: np.ndarray
    oof_scores: np.ndarray


class _CachedMatrix:
    """The feature matrix, with the products that all inner folds share."""

    def __init__(self, Z: np.ndarray) -> None:
        self.Z = Z
        self.squares = Z**2

    @cached_property
    def gram(self) -> np.ndarray:
        return self.Z @ self.Z.T


def _fit_discriminants(
    matrix: _CachedMatrix, train: np.ndarray, y: np.ndarray, weight: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients and intercepts for each feature count and penalty."""
    Z = matrix.Z
    train_weight = weight * train / weight[train].sum()
    n_train = train.sum()
    class_weights = np.eye(n_classes)[y].T * train_weight
    class_totals = class_weights.sum(axis=1)
    is_observed = class_totals > 0
    # Means and contrasts are weighted sums of rows, so a wide matrix is never copied.
    class_averager = (class_weights / np.where(is_observed, class_totals, 1)[:, None]).astype(
        Z.dtype
    )
    contrast = (class_averager - class_averager[is_observed].mean(axis=0)) * is_observed[:, None]
    class_means = class_averager @ Z
    grand_mean = class_means[is_observed].mean(axis=0)
    centred_means = (class_means - grand_mean) * is_observed[:, None]
    variances = train_weight.astype(Z.dtype) @ matrix.squares - class_totals @ class_means**2
    ranking = np.argsort(-(np.sqrt(class_totals) @ centred_means**2) / (variances + 0.05))
    class_counts = np.maximum(np.bincount(y[train], minlength=n_classes), 1)
    sqrt_weight = np.sqrt(train_weight[train]).astype(Z.dtype)[:, None]

    def compute_within_class_residuals(V: np.ndarray) -> np.ndarray:
        return (V[train] - (class_averager @ V)[y[train]]) * sqrt_weight

    coefs, intercepts = [], []
    for feature_count in FEATURE_COUNTS:
        columns = ranking[:feature_count] if feature_count else slice(None)
        V, M = Z[:, columns], centred_means[:, columns]
        # One decomposition, in the smaller of the two spaces, serves every penalty.
        is_wide = V.shape[1] > n_train
        if is_wide:
            cross_products = compute_within_class_residuals(
                V @ V.T if feature_count else matrix.gram
            ).T
            scatter = compute_within_class_residuals(cross_products)
            deviations = compute_within_class_residuals(np.eye(len(Z), dtype=Z.dtype))
        else:
            deviations = compute_within_class_residuals(V)
            scatter = deviations.T @ deviations
        eigenvalues, eigenvectors = linalg.eigh(scatter.astype(float), driver="evd")
        eigenvalues = np.maximum(eigenvalues, 0)
        for penalty in PENALTIES:
            ridge = penalty * max(1, V.shape[1] / n_train) ** 0.5
            right_hand_side = contrast @ cross_products if is_wide else M
            W = (right_hand_side @ eigenvectors / (eigenvalues + ridge)) @ eigenvectors.T
            if is_wide:
                W = (contrast - W @ deviations).astype(Z.dtype) @ V / ridge
            # Sampling noise inflates the squared distance of a small class's mean.
            degrees_of_freedom = (eigenvalues / (eigenvalues + ridge)).sum()
            bias_correction = (
                degrees_of_freedom / (1 - degrees_of_freedom / n_train) / class_counts * is_observed
            )
            coef = np.zeros(centred_means.shape, Z.dtype)
            coef[:, columns] = W
            coefs.append(coef)
            intercepts.append((bias_correction - (W * M).sum(axis=1)) / 2 - coef @ grand_mean)
    return np.array(coefs), np.array(intercepts)


def fit_expert(Z: np.ndarray, y: np.ndarray, weight: np.ndarray, fold: np.ndarray) -> Expert:
    """Cross-validate every discriminant over ``fold``, stack them, and average over folds."""
    n_classes = y.max() + 1
    folds = np.unique(fold)
    matrix = _CachedMatrix(Z)
    coefs, intercepts = np.zeros(()), np.zeros(())
    scores = np.zeros((len(FEATURE_COUNTS) * len(PENALTIES), len(y), n_classes))
    for fold_id in folds:
        is_test = fold == fold_id
        train = ~is_test if len(folds) > 1 else is_test
        coef, intercept = _fit_discriminants(matrix, train, y, weight, n_classes)
        test_scores = (coef.reshape(-1, Z.shape[1]) @ Z[is_test].T).reshape(
            len(coef), n_classes, -1
        )
        scores[:, is_test] = test_scores.transpose(0, 2, 1) + intercept[:, None]
        coefs = coefs + coef / len(folds)
        intercepts = intercepts + intercept / len(folds)
    score_scales = np.maximum(scores.std(axis=2).mean(axis=1), 1e-9)
    uniform_weights = np.full(len(scores), 1 / len(scores))
    weights, offsets = fit_stacking_weights(
        scores / score_scales[:, None, None], y, weight, uniform_weights, prior_strength=5
    )
    coef, intercept, oof_scores = (
        np.tensordot(weights / score_scales, part, 1) for part in (coefs, intercepts, scores)
    )
    return Expert(coef, intercept + offsets, oof_scores + offsets)
