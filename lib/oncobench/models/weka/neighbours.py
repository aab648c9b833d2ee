"""WEKA's nearest-neighbour classifier."""

import numpy as np
from sklearn.utils import gen_batches

from oncobench.models.weka.estimator import WekaClassifier, build_class_weights


class IBk(WekaClassifier):
    """One nearest neighbour, by Euclidean distance on features scaled to their range.

    All rows at the minimum distance vote. A query outside a feature's range extends that range.

    Parameters
    ----------
    running_ranges : bool, default=False
        Keep an extended range for the later rows of the same call, as WEKA does. A prediction then
        depends on the preceding test rows. By default, rows are predicted independently.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    low_ : ndarray of shape (n_features,)
        The minimum of each feature.
    rows_ : ndarray of shape (n_samples, n_features)
        The training rows minus ``low_``.

    References
    ----------
    Aha, Kibler and Albert (1991), Instance-based learning algorithms. Machine Learning 6.
    """

    def __init__(self, running_ranges: bool = False) -> None:
        self.running_ranges = running_ranges

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        self.low_ = X.min(axis=0)
        self.rows_ = X - self.low_
        self.votes_ = build_class_weights(y, w, n_classes)

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        scores = np.full((len(X), self.votes_.shape[1]), 1 / len(self.rows_))
        queries = X - self.low_
        squares = self.rows_**2
        low, high = np.minimum(queries, 0), np.maximum(queries, self.rows_.max(axis=0))
        if self.running_ranges:
            low, high = np.minimum.accumulate(low), np.maximum.accumulate(high)
        scales = 1 / np.where(high > low, high - low, np.inf) ** 2
        for batch in gen_batches(len(X), 256):
            scale = scales[batch]
            # Squared distances minus the query's squared norm, which is the same for every row.
            distance = scale @ squares.T - 2 * (scale * queries[batch]) @ self.rows_.T
            tolerance = 1e-13 * X.shape[1]
            scores[batch] += (distance <= distance.min(axis=1)[:, None] + tolerance) @ self.votes_
        return scores
