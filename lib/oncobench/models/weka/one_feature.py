"""WEKA's two classifiers that use a single feature."""

import numpy as np
from numba import njit
from sklearn.utils import Tags

from oncobench.models.weka.cuts import (
    GAIN,
    TIE_TOLERANCE,
    compute_midpoints,
    find_best_cuts,
    sort_columns,
)
from oncobench.models.weka.estimator import SeededClassifier, WekaClassifier, sum_cell_weights

_MIN_BUCKET_SIZE = 6


class _OneFeature(WekaClassifier):
    """Base class that sets scikit-learn's ``poor_score`` tag."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


class DecisionStump(_OneFeature):
    """A single split, at the threshold of highest information gain.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    feature_ : int
        The index of the selected feature.
    threshold_ : float
        The threshold of the split.
    counts_ : ndarray of shape (2, n_classes)
        The class weights up to the threshold, and above it.

    References
    ----------
    Iba and Langley (1992), Induction of one-level decision trees. ICML.
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        counts = np.bincount(y, w)
        rows, features = np.arange(len(y)), np.arange(X.shape[1])
        cuts = find_best_cuts(sort_columns(X), y, w, counts, rows, features, 0.0, 0.0)
        self.feature_ = int(np.argmax(cuts[GAIN] >= cuts[GAIN].max() - TIE_TOLERANCE))
        self.threshold_ = float(compute_midpoints(cuts)[self.feature_])
        side_counts = sum_cell_weights(X[:, self.feature_] > self.threshold_, 2, y, w, n_classes)
        self.counts_ = np.where(side_counts.any(axis=1, keepdims=True), side_counts, counts)

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        return self.counts_[(X[:, self.feature_] > self.threshold_).astype(int)]


class OneR(_OneFeature, SeededClassifier):
    """A rule on the one feature whose intervals make the fewest training errors.

    An interval is closed once it has six rows of its majority class. Probabilities are 0 or 1.

    Parameters
    ----------
    random_state : int or None, default=1
        The seed of the bootstrap that emulates unequal sample weights.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    feature_ : int
        The index of the selected feature.
    edges_ : ndarray of shape (n_intervals - 1,)
        The boundaries between intervals.
    labels_ : ndarray of shape (n_intervals,)
        The class code that each interval predicts.

    References
    ----------
    Holte (1993), Very simple classification rules perform well on most commonly used datasets.
    Machine Learning 11.
    """

    supports_weights = False

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        values, order, _ = sort_columns(X)
        max_correct = -1
        ends, labels = np.empty_like(y), np.empty_like(y)
        scratch = np.empty((2, n_classes), dtype=np.int64)
        for feature, sorted_y in enumerate(y[order]):
            n_correct, n_buckets = _build_buckets(values[feature], sorted_y, scratch, ends, labels)
            if n_correct > max_correct:
                max_correct = n_correct
                self.feature_ = feature
                changes = np.flatnonzero(np.diff(labels[:n_buckets]))
                self.labels_ = labels[np.append(changes, n_buckets - 1)]
                self.edges_ = (
                    values[feature, ends[changes] - 1] + values[feature, ends[changes]]
                ) / 2

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        intervals = np.searchsorted(self.edges_, X[:, self.feature_], side="right")
        return np.eye(len(self.learned_))[self.labels_[intervals]]


@njit(cache=True)
def _build_buckets(
    values: np.ndarray, y: np.ndarray, counts: np.ndarray, ends: np.ndarray, labels: np.ndarray
) -> tuple[int, int]:
    """Write each bucket to ``ends`` and ``labels``; return the correct and bucket counts."""
    # Row indices of ``counts``: the current bucket, and the current run of equal values.
    bucket, tied = 0, 1
    n, n_classes = len(y), counts.shape[1]
    for label in range(n_classes):
        counts[bucket, label] = counts[tied, label] = 0
    n_correct = n_buckets = bucket_majority = 0
    for i in range(n):
        counts[tied, y[i]] += 1
        if i + 1 < n and values[i] == values[i + 1]:
            continue
        tied_majority = 0
        for label in range(n_classes):
            if counts[tied, label] > counts[tied, tied_majority]:
                tied_majority = label
        closes_bucket = (
            tied_majority != bucket_majority and counts[bucket, bucket_majority] >= _MIN_BUCKET_SIZE
        )
        if closes_bucket:
            n_correct += counts[bucket, bucket_majority]
            n_buckets += 1
        bucket_majority = 0
        for label in range(n_classes):
            if closes_bucket:
                counts[bucket, label] = 0
            counts[bucket, label] += counts[tied, label]
            counts[tied, label] = 0
            if counts[bucket, label] > counts[bucket, bucket_majority]:
                bucket_majority = label
        ends[n_buckets], labels[n_buckets] = i + 1, bucket_majority
    return n_correct + counts[bucket, bucket_majority], n_buckets + 1
