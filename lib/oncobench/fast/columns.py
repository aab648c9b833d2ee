"""Remove constant and duplicate columns, which add no candidate splits."""

import hashlib
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data


class DistinctColumns(SelectorMixin, BaseEstimator):
    """Keep the first of each set of equal columns, and no constant one, unless all are constant.

    Neighbouring genes share their copy number, and most genes are mutated in few patients or none.
    """

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        data = validate_data(self, X)
        first_index_by_hash: dict[bytes, int] = {}
        for block in gen_batches(data.shape[1], 2048):
            columns = np.ascontiguousarray(data[:, block].T)
            for k in np.flatnonzero(columns.max(axis=1) > columns.min(axis=1)):
                first_index_by_hash.setdefault(hashlib.sha256(columns[k]).digest(), block.start + k)
        self.kept_ = np.array(list(first_index_by_hash.values()) or [0])
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, dtype=bool)
        mask[self.kept_] = True
        return mask
