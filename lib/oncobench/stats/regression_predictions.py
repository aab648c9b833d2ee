"""Held-out predictions of a continuous outcome."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from oncobench.stats.held_out import HeldOut


@dataclass(frozen=True, eq=False)
class RegressionPredictions(HeldOut):
    """``label`` and ``predicted`` are in the outcome's unit, and ``proba`` has no columns."""

    sample: np.ndarray
    group: np.ndarray
    fold: np.ndarray
    label: np.ndarray
    predicted: np.ndarray
    proba: np.ndarray
    other_repeats: tuple[Self, ...] = ()

    prediction_type = "continuous"
    metrics = ("r2", "spearman", "rmse")

    def to_frame(self) -> pd.DataFrame:
        """Return ``sample``, ``fold``, ``label`` and ``predicted``."""
        columns = ("sample", "fold", "label", "predicted")
        return pd.DataFrame({name: getattr(self, name) for name in columns})
