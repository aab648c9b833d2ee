"""CatBoost with bounded memory use on wide matrices."""

from typing import Self

import numpy as np
from catboost import CatBoostClassifier
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import NotApplicableError
from oncobench.models.sample_weight import validate_sample_weight

# Features × classes above which CatBoost's stored histograms would pass about 1 GiB.
_MAX_FEATURE_CLASS_PAIRS = 4000


class CatBoost(ClassifierMixin, BaseEstimator):
    """``CatBoostClassifier`` on one core, silent, and writing no files.

    By default CatBoost keeps a histogram for every feature, class, bin and leaf while it grows a
    tree, which is over 24 GiB at 20,000 features. On wide matrices
    ``sampling_frequency="PerTreeLevel"`` is set, with which it caches no histograms.
    """

    def __init__(
        self,
        iterations: int = 100,
        border_count: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.iterations = iterations
        self.border_count = border_count
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        data, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        if sample_weight is not None:
            sample_weight = validate_sample_weight(sample_weight, len(labels))
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise NotApplicableError("the training rows hold only one class")
        if not np.ptp(data, axis=0).any():
            raise NotApplicableError("every feature is constant in the training rows")
        is_wide = data.shape[1] * len(self.classes_) > _MAX_FEATURE_CLASS_PAIRS
        self.booster_ = CatBoostClassifier(
            iterations=self.iterations,
            random_seed=self.random_state,
            border_count=self.border_count,
            sampling_frequency="PerTreeLevel" if is_wide else None,
            thread_count=1,
            verbose=False,
            allow_writing_files=False,
        ).fit(data, codes, sample_weight=sample_weight)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.booster_.predict_proba(validate_data(self, X, reset=False), thread_count=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]
