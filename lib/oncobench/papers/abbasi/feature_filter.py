"""A variance filter for matrices whose most variable features are highly correlated."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.models.steps import TopFeatures


class DiverseFeatures(TopFeatures):
    """Select the ``k`` most variable features, skipping those correlated with a selected one.

    Neighbouring genes share their copy number, so the 500 most variable may cover only a few
    chromosome arms. If fewer than ``k`` features are uncorrelated, the remainder is taken at
    evenly spaced indices. Labels are not used.

    Parameters
    ----------
    k : int or None, default=500
        The number of features to select. ``None`` selects all.
    alike : float, default=0.9
        The absolute correlation with a selected feature above which a feature is skipped.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        The variance of each feature.
    kept_ : ndarray of shape (n_features,)
        The mask of the selected features.

    Examples
    --------
    >>> X = [[0, 0, 0], [4, 3, 1], [8, 6, 1], [12, 9, 0]]
    >>> DiverseFeatures(k=2).fit(X).get_support(indices=True).tolist()
    [0, 2]
    """

    def __init__(self, k: int | None = 500, alike: float = 0.9) -> None:
        super().__init__(k)
        self.alike = alike

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        super().fit(X)
        data = validate_data(self, X)
        self.kept_ = np.ones(data.shape[1], dtype=bool)
        if self.k is not None and self.k < data.shape[1]:
            self.kept_[:] = False
            self.kept_[self._select_uncorrelated(data, self.k)] = True
            remaining = np.flatnonzero(~self.kept_)
            missing_count = self.k - self.kept_.sum()
            spaced = np.linspace(0, len(remaining) - 1, missing_count).round().astype(int)
            self.kept_[remaining[spaced]] = True
        return self

    def _select_uncorrelated(self, X: np.ndarray, k: int) -> list[int]:
        ranking = np.argsort(-self.scores_.astype(np.float32), kind="stable")
        ranking = ranking[np.ptp(X, axis=0)[ranking] > 0]
        selected: list[int] = []
        selected_vectors = np.empty((len(X), 0))
        for batch in gen_batches(max(len(ranking), 1), 512):
            block = X[:, ranking[batch]].astype(float)
            block -= block.mean(axis=0)
            block /= np.linalg.norm(block, axis=0)
            is_uncorrelated = (abs(selected_vectors.T @ block) <= self.alike).all(axis=0)
            columns, block = ranking[batch][is_uncorrelated], block[:, is_uncorrelated]
            is_correlated = abs(block.T @ block) > self.alike
            is_selected = np.zeros(len(columns), dtype=bool)
            for index in range(len(columns)):
                is_selected[index] = not is_correlated[index, is_selected].any()
            selected += columns[is_selected].tolist()
            if len(selected) >= k:
                break
            selected_vectors = np.hstack([selected_vectors, block[:, is_selected]])
        return selected[:k]

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.kept_
