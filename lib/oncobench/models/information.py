"""BC-VM: drop duplicate and nearly constant features, and rank the rest by mutual information."""

import hashlib
import time
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import NotApplicableError, UserError


def _compute_mutual_information(column: np.ndarray, y: np.ndarray, bins: int) -> float:
    """Return the mutual information, in nats, of a binned feature and the class codes."""
    sorted_values = np.sort(column)
    edges = np.unique(sorted_values)
    if len(edges) > bins:
        edges = sorted_values[np.arange(1, bins) * len(column) // bins - 1]
    n_classes = y.max() + 1
    cells = np.searchsorted(edges, column) * n_classes + y
    joint = np.bincount(cells, minlength=bins * n_classes).reshape(bins, n_classes) / len(y)
    return entr(joint.sum(axis=0)).sum() + entr(joint.sum(axis=1)).sum() - entr(joint).sum()


class InformationFilter(SelectorMixin, BaseEstimator):
    """Select the ``k`` features with the highest mutual information with the class.

    Duplicates of an earlier feature, and features of low variance, are dropped first. The
    selected features keep their order. Text must be label-encoded and missing values imputed
    beforehand.

    Parameters
    ----------
    k : int or None, default=50
        The maximum number of features. ``None`` selects all that are not dropped first.
    min_variance : float, default=0.01
        The minimum variance, in each feature's units. A binary feature has variance p(1 - p), so
        the default drops it if about 1% of the samples, or fewer, have the rarer value.
    bins : int, default=10
        A feature with more distinct values than this is discretised into equal-frequency bins.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Each feature's mutual information in nats; NaN if it was dropped before the ranking.
    report_ : dict
        ``ranked`` (the selected column indices, best first), ``repeated``, ``low_variance`` and
        ``filter_seconds``.

    References
    ----------
    Banupriya and Sethukarasi (2025), doi:10.1177/09287329241296438, Section 3.1.1.

    Examples
    --------
    >>> X = [[0, 0, 0], [1, 0, 0], [0, 1, 1], [1, 1, 1]]
    >>> selector = InformationFilter(k=1).fit(X, ["a", "a", "b", "b"])
    >>> selector.report_["ranked"], selector.report_["repeated"]
    ([1], 1)
    """

    def __init__(self, k: int | None = 50, min_variance: float = 0.01, bins: int = 10) -> None:
        self.k = k
        self.min_variance = min_variance
        self.bins = bins

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        start_time = time.process_time()
        if self.k is not None and self.k < 1:
            raise UserError(f"k is {self.k}. Keep at least 1 feature, or use None for all.")
        if self.bins < 2:
            raise UserError(f"bins is {self.bins}. Use at least 2.")
        data, labels = validate_data(self, X, y, dtype="numeric", ensure_min_samples=2)
        check_classification_targets(labels)
        codes = np.unique(labels, return_inverse=True)[1]

        self.scores_ = np.full(data.shape[1], np.nan)
        digests: set[bytes] = set()
        for index in range(data.shape[1]):
            column = data[:, index] + 0.0  # Adding zero turns -0.0 into 0.0.
            digest = hashlib.sha256(column.tobytes()).digest()
            if digest in digests:
                continue
            digests.add(digest)
            if np.ptp(column) and column.var(dtype=np.float64) >= self.min_variance:
                self.scores_[index] = _compute_mutual_information(column, codes, self.bins)
        scored_count = int(np.isfinite(self.scores_).sum())
        if scored_count == 0:
            raise NotApplicableError(
                f"no feature has a variance of {self.min_variance} or more; lower min_variance"
            )
        # Equal scores must tie whatever order the cells were summed in, hence the rounding.
        self.ranking_ = np.argsort(-self.scores_.round(12), kind="stable")[:scored_count][: self.k]
        self.report_ = {
            "ranked": self.ranking_.tolist(),
            "repeated": data.shape[1] - len(digests),
            "low_variance": len(digests) - scored_count,
            "filter_seconds": time.process_time() - start_time,
        }
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.ranking_)
