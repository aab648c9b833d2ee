"""Held-out predictions of classes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from oncobench.errors import UserError
from oncobench.stats.classification_metrics import ConfusionCounts
from oncobench.stats.held_out import HeldOut
from oncobench.stats.metrics import Metric, scale
from oncobench.stats.weighted import WeightedPredictions


@dataclass(frozen=True, eq=False)
class ClassPredictions(HeldOut):
    """Held-out predictions of classes.

    Parameters
    ----------
    classes : list of str
        The names of the classes.
    sample, group, fold : ndarray
        Each sample's id, its patient, and the fold that held it out.
    label, predicted : ndarray of int
        The true and the predicted class, as indices into ``classes``.
    proba : ndarray of shape (n_samples, n_classes)
        The predicted probabilities.
    other_repeats : tuple of ClassPredictions
        The predictions under other partitions into folds.
    """

    classes: list[str]
    sample: np.ndarray
    group: np.ndarray
    fold: np.ndarray
    label: np.ndarray
    predicted: np.ndarray
    proba: np.ndarray
    other_repeats: tuple[Self, ...] = ()

    prediction_type = "classes"
    metrics = ("balanced_accuracy", "macro_precision", "macro_f1", "harmonic_f1", "mcc", "auc")

    @property
    def strata_codes(self) -> np.ndarray:
        return self.label

    @property
    def decision_scores(self) -> np.ndarray:
        return self.proba[:, np.unique(self.label)]

    def attach_weights(
        self, metric: Metric, weights: np.ndarray | None = None, positive: str | None = None
    ) -> WeightedPredictions:
        data = super().attach_weights(metric, weights)
        if not metric.needs_positive:
            return data
        if positive not in self.classes:
            raise UserError(
                f"{metric.name} is about one class: give positive= one of {self.classes}."
            )
        return replace(data, positive=self.classes.index(positive))

    def get_interval_sizes(self, metric: str, positive: str | None = None) -> tuple[float, float]:
        """Limit the sample size to the patients of ``positive``, if it is given."""
        sample_size, trials = super().get_interval_sizes(metric, positive)
        if not positive or self.get_class_index(positive) not in self.label:
            return sample_size, trials
        if metric == "precision":
            trials = len(set(self.group[self.predicted == self.get_class_index(positive)]))
        return min(sample_size, self.count_effective_trials("recall", positive)), trials

    def has_better_ranking(self, other: Self) -> bool:
        """Return whether the AUC is significantly higher than that of ``other``."""
        return (self.estimate("auc") - other.estimate("auc")).low > 0

    def get_class_index(self, name: str) -> int:
        """Return the index of the class ``name`` in ``classes``."""
        if name not in self.classes:
            raise UserError(f"There is no class '{name}'. The classes are {self.classes}.")
        return self.classes.index(name)

    def compute_log_odds(self, name: str) -> np.ndarray:
        """Return the log odds of the class ``name``, clipping probabilities 1e-6 from 0 and 1."""
        return special.logit(self.proba[:, self.get_class_index(name)].clip(1e-6, 1 - 1e-6))

    def to_one_vs_rest(self, positive: str) -> Self:
        """Return binary predictions, in which all classes other than ``positive`` are merged."""
        index = self.get_class_index(positive)

        def merge_classes(repeat: Self) -> Self:
            return replace(
                repeat,
                classes=[f"not {positive}", positive],
                label=(repeat.label == index).astype(int),
                predicted=(repeat.predicted == index).astype(int),
                proba=np.column_stack([1 - repeat.proba[:, index], repeat.proba[:, index]]),
            )

        return self.map_repeats(merge_classes)

    def compute_confusion_matrix(self) -> pd.DataFrame:
        """Count samples by label (rows) and prediction (columns)."""
        counts = ConfusionCounts(self.attach_weights(scale("accuracy"))).matrix[..., 0]
        return pd.DataFrame(
            counts.astype(int),
            index=pd.Index(self.classes, name="label"),
            columns=pd.Index(self.classes, name="predicted"),
        )

    def to_frame(self) -> pd.DataFrame:
        """Return ``sample``, ``fold``, ``label``, ``predicted`` and each ``p_<class>``."""
        names = np.array(self.classes)
        columns = {"sample": self.sample, "fold": self.fold}
        columns |= {"label": names[self.label], "predicted": names[self.predicted]}
        columns |= {f"p_{name}": self.proba[:, index] for index, name in enumerate(self.classes)}
        return pd.DataFrame(columns)
