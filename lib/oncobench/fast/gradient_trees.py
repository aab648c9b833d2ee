"""One round of gradient boosting: residuals, a regression tree for each class, and leaf values.

Trees are stored complete, as `oncobench.fast.boosting.GradientBoosting` describes.
"""

import numpy as np
from numba import njit

from oncobench.fast.splits import SortedColumns, find_best_splits


@njit(cache=True)
def compute_log_loss_residuals(raw_scores: np.ndarray, y_onehot: np.ndarray) -> np.ndarray:
    """Return the negative gradient of the log loss, of shape (n_trees, n_samples).

    Compiled for the C library's ``exp``, because NumPy's own differs in the last bit.
    """
    residuals = np.empty(raw_scores.shape)
    for row in range(raw_scores.shape[1]):
        if len(raw_scores) == 1:
            score, label = raw_scores[0, row], y_onehot[0, row]
            if score > -37:
                odds = np.exp(-score)
                residuals[0, row] = (label * odds - (1 - label)) / (1 + odds)
            else:
                residuals[0, row] = label - np.exp(score)
            continue
        max_score = -np.inf
        total = 0.0
        for k in range(len(raw_scores)):
            max_score = max(max_score, raw_scores[k, row])
        for k in range(len(raw_scores)):
            residuals[k, row] = np.exp(raw_scores[k, row] - max_score)
            total += residuals[k, row]
        for k in range(len(raw_scores)):
            residuals[k, row] = y_onehot[k, row] - residuals[k, row] / total
    return residuals


def compute_newton_steps(
    leaves: np.ndarray,
    n_leaves: int,
    residuals: np.ndarray,
    y_onehot: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Return the leaf values, of shape (n_trees, n_leaves); 0 where the hessian vanishes."""
    n_trees = len(leaves)
    p = y_onehot - residuals
    terms = (np.stack([np.ones_like(p), residuals, p * (1 - p)]) * weights).reshape(3, -1)
    cells = (leaves + n_leaves * np.arange(n_trees)[:, None]).ravel()
    terms = terms.take(np.argsort(cells, kind="stable"), axis=1)
    steps = np.zeros(n_trees * n_leaves)
    start = 0
    shrinkage = (n_trees - 1) / n_trees if n_trees > 1 else 1.0
    for cell, stop in enumerate(np.bincount(cells).cumsum().tolist()):
        if stop > start:
            weight_sum, gradient_sum, hessian_sum = terms[:, start:stop].sum(axis=1)
            if hessian_sum / weight_sum >= 1e-150:
                steps[cell] = gradient_sum / weight_sum * shrinkage / (hessian_sum / weight_sum)
        start = stop
    return steps.reshape(n_trees, n_leaves)


def grow_trees(
    X: np.ndarray,
    columns: SortedColumns,
    residuals: np.ndarray,
    weights: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Fill ``features`` and ``thresholds`` level by level, and return each row's leaves."""
    position = np.zeros(residuals.shape, dtype=np.intp)
    trees = np.arange(len(residuals))
    nodes = np.zeros_like(trees)
    for _ in range(features.shape[1].bit_length()):
        in_node = position[trees] == nodes[:, None]
        features[trees, nodes], thresholds[trees, nodes] = find_best_splits(
            columns, residuals[trees, None], in_node * weights, rng
        )
        position = _advance_one_level(X, features, thresholds, position)
        is_split = np.isfinite(thresholds[trees, nodes])
        trees = trees[is_split].repeat(2)
        nodes = (2 * nodes[is_split, None] + np.arange(1, 3)).ravel()
    return position - features.shape[1]


def find_leaves(X: np.ndarray, features: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Return each row's leaf in each tree of a round, of shape (n_trees, n_samples)."""
    position = np.zeros((len(features), len(X)), dtype=np.intp)
    for _ in range(features.shape[1].bit_length()):
        position = _advance_one_level(X, features, thresholds, position)
    return position - features.shape[1]


def _advance_one_level(
    X: np.ndarray, features: np.ndarray, thresholds: np.ndarray, position: np.ndarray
) -> np.ndarray:
    """Move every row one level down each tree of a round."""
    trees = np.arange(len(position))[:, None]
    above = X[np.arange(len(X)), features[trees, position]] > thresholds[trees, position]
    return 2 * position + 1 + above
