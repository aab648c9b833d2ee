"""Baseline fusion methods. They use ``auto``'s experts, so only the fusion differs."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.metrics import recall_score

from oncobench.models.auto.classifier import Auto


class Concatenation(Auto):
    """Early fusion: one expert on all columns, with a missing modality filled by its means."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        blocks: Mapping[str, int] | None = None,
    ) -> Self:
        return super().fit(X, y, sample_weight, groups)


class Vote(Auto):
    """Late fusion: the unweighted mean of the experts' probabilities."""

    def _compute_fused_scores(self, data: np.ndarray) -> np.ndarray:
        return np.log(special.softmax(self._compute_expert_scores(data), axis=2).mean(axis=0))


class BestModality(Auto):
    """No fusion: the expert with the best out-of-fold balanced accuracy.

    A sample that lacks that modality is predicted from its best available one.
    """

    def _fit_fusion(
        self, oof_scores: np.ndarray, is_present: np.ndarray, y: np.ndarray, weight: np.ndarray
    ) -> None:
        self.modality_scores_ = np.zeros(len(oof_scores))
        for modality in np.flatnonzero(is_present.any(axis=0)):
            rows = is_present[:, modality]
            predicted = oof_scores[modality, rows].argmax(axis=1)
            self.modality_scores_[modality] = recall_score(
                y[rows], predicted, labels=np.unique(y), average="macro", zero_division=0
            )
        self.report_ = {"best_modality": str(self.modalities_[self.modality_scores_.argmax()])}

    def _compute_fused_scores(self, data: np.ndarray) -> np.ndarray:
        selected_modalities = np.where(
            self._compute_presence_mask(data), self.modality_scores_, -1
        ).argmax(axis=1)
        return self._compute_expert_scores(data)[selected_modalities, np.arange(len(data))]
