"""The input of every metric: predictions under many weightings of the samples at once.

A metric returns one value for each column of weights, so a bootstrap costs a few matrix products.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class WeightedPredictions:
    """Held-out predictions with sample weights.

    Attributes
    ----------
    label, predicted, proba, fold
        One entry for each sample, as in ``HeldOut``.
    weights
        Sample weights, of shape (n_samples, n_draws).
    positive
        The index of the positive class, or -1 if none was named.
    times
        For survival, the times of the columns of ``proba``.
    """

    label: np.ndarray
    predicted: np.ndarray
    proba: np.ndarray
    fold: np.ndarray
    weights: np.ndarray
    positive: int = -1
    times: np.ndarray = field(default_factory=lambda: np.empty(0))

    def average_samples(self, values: np.ndarray) -> np.ndarray:
        """Return the weighted mean of ``values``, which has one entry for each sample."""
        return divide_or_default(values @ self.weights, self.weights.sum(axis=0), np.nan)


def sum_by_code(codes: np.ndarray, code_count: int, weights: np.ndarray) -> np.ndarray:
    """Sum the rows of ``weights`` that have the same entry in ``codes``."""
    n_samples = len(codes)
    membership = sparse.csc_array(
        (np.ones(n_samples), codes, np.arange(n_samples + 1)), shape=(code_count, n_samples)
    )
    return membership @ weights


def divide_or_default(
    numerator: np.ndarray, denominator: np.ndarray, default: float = 0.0
) -> np.ndarray:
    """Divide elementwise, and return ``default`` where ``denominator`` is not positive."""
    quotient = np.full(np.shape(numerator), default)
    return np.divide(numerator, denominator, out=quotient, where=denominator > 0)
