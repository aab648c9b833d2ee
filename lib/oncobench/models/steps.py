"""Preparation steps that stay fast and use little memory on hundreds of thousands of features."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.tasks.classification import Classification
from oncobench.tasks.registry import get_task

_FLOATS = (np.float32, np.float64)


def _apply_by_batch(
    statistic: Callable, X: np.ndarray, dtype: DTypeLike = np.float64
) -> np.ndarray:
    """Apply ``statistic`` to batches of the columns of ``X``, to avoid copying all of it."""
    blocks = gen_batches(X.shape[1], 2048)
    return np.concatenate([statistic(X[:, block].astype(dtype, copy=False)) for block in blocks])


def _compute_medians(block: np.ndarray) -> np.ndarray:
    ordered = np.sort(block.T.copy(), axis=1)  # Missing values sort last.
    observed_count = len(block) - np.isnan(block).sum(axis=0)
    columns = np.arange(block.shape[1])
    middle = ordered[columns, [(observed_count - 1) // 2, observed_count // 2]].mean(
        axis=0, dtype=float
    )
    return np.nan_to_num(middle)


class MedianImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill missing values with the training median, or with 0 where training has no value.

    It equals ``SimpleImputer(strategy="median", keep_empty_features=True)``, without that
    estimator's slow masked sort.

    Attributes
    ----------
    medians_ : ndarray of shape (n_features,)
        The value that fills each column.

    Examples
    --------
    >>> MedianImputer().fit_transform([[1.0], [np.nan], [3.0]]).ravel().tolist()
    [1.0, 2.0, 3.0]
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        data = validate_data(self, X, dtype=_FLOATS, ensure_all_finite="allow-nan")
        self.medians_ = _apply_by_batch(_compute_medians, data, data.dtype)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        data = validate_data(self, X, dtype=_FLOATS, ensure_all_finite="allow-nan", reset=False)
        missing = np.isnan(data)
        return np.where(missing, self.medians_.astype(data.dtype), data) if missing.any() else data


def compute_association(X: np.ndarray, y: np.ndarray, task: str) -> np.ndarray:
    """Return each column's F statistic against the targets ``y`` of ``task``; 0 if constant."""

    def score_batch(batch: np.ndarray) -> np.ndarray:
        statistics = get_task(task).compute_f_statistics(batch, y)
        return np.where(np.ptp(batch, axis=0) > 0, statistics, 0)

    with np.errstate(divide="ignore", invalid="ignore"):
        return _apply_by_batch(score_batch, X)


class TopFeatures(SelectorMixin, BaseEstimator):
    """Keep the ``k`` best features, in their original order.

    Parameters
    ----------
    k : int or None, default=500
        The number to keep. None, or more than there are, keeps all.
    by : str, default="variance"
        ``"variance"`` ignores the labels, and ``"anova"`` ranks by the F statistic between
        classes. The name of a task, such as ``"survival"``, ranks by that task's F statistic.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        The statistic of each feature.

    Examples
    --------
    >>> TopFeatures(1).fit([[0, 5], [1, 9], [0, 1]]).get_support().tolist()
    [False, True]
    """

    def __init__(self, k: int | None = 500, by: str = "variance") -> None:
        self.k = k
        self.by = by

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        if self.k is not None and self.k < 1:
            raise ValueError(f"k must be at least 1, not {self.k}.")
        data = validate_data(self, X)
        if self.by == "variance":
            self.scores_ = _apply_by_batch(lambda block: block.var(axis=0), data)
        else:
            task = Classification.name if self.by == "anova" else self.by
            self.scores_ = compute_association(data, np.asarray(y), task)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        # Equal scores must tie whatever order the rows were summed in, hence the rounding.
        ranking = np.argsort(-self.scores_.astype(np.float32), kind="stable")
        mask = np.zeros(len(ranking), dtype=bool)
        mask[ranking[: self.k]] = True
        return mask
