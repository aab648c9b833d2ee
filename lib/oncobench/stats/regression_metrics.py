"""The formulas of the metrics for a continuous outcome."""

import numpy as np

from oncobench.stats.weighted import WeightedPredictions, divide_or_default, sum_by_code


def _normalize_weights(weights: np.ndarray) -> np.ndarray:
    return divide_or_default(weights, np.broadcast_to(weights.sum(axis=0), weights.shape), np.nan)


def _compute_mse(data: WeightedPredictions) -> np.ndarray:
    return (data.label - data.predicted) ** 2 @ _normalize_weights(data.weights)


def compute_rmse(data: WeightedPredictions) -> np.ndarray:
    return np.sqrt(_compute_mse(data))


def compute_r2(data: WeightedPredictions) -> np.ndarray:
    weights = _normalize_weights(data.weights)
    centered = data.label - data.label.mean()
    variance = centered**2 @ weights - (centered @ weights) ** 2
    return 1 - divide_or_default(_compute_mse(data), variance, np.nan)


def compute_spearman(data: WeightedPredictions) -> np.ndarray:
    weights = _normalize_weights(data.weights)
    observed = _compute_midranks(data.label, weights) - 0.5
    predicted = _compute_midranks(data.predicted, weights) - 0.5
    normalizer = np.sqrt((observed**2 * weights).sum(axis=0) * (predicted**2 * weights).sum(axis=0))
    covariance = (observed * predicted * weights).sum(axis=0)
    return divide_or_default(covariance, np.where(normalizer > 1e-12, normalizer, 0))


def _compute_midranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the midrank of each of ``values``, from 0 to 1, under each column of ``weights``."""
    levels, codes = np.unique(values, return_inverse=True)
    sizes = sum_by_code(codes, len(levels), weights)
    return (sizes.cumsum(axis=0) - sizes / 2)[codes]
