"""Held-out predictions of the time to an event."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from oncobench.stats.held_out import HeldOut
from oncobench.stats.metrics import Metric, scale
from oncobench.stats.survival_metrics import compute_time_auc, get_horizon
from oncobench.stats.weighted import WeightedPredictions


@dataclass(frozen=True, eq=False)
class SurvivalPredictions(HeldOut):
    """``label`` has ``(event, time)`` records, and ``predicted`` risk scores.

    ``proba`` is the predicted survival at each of ``times``.
    """

    times: np.ndarray
    sample: np.ndarray
    group: np.ndarray
    fold: np.ndarray
    label: np.ndarray
    predicted: np.ndarray
    proba: np.ndarray
    other_repeats: tuple[Self, ...] = ()

    prediction_type = "survival"
    metrics = ("c_index", "uno_c", "time_auc", "integrated_brier")

    @property
    def strata_codes(self) -> np.ndarray:
        return self.label["event"]

    @property
    def horizon(self) -> float:
        """The time at which the AUC and the calibration are evaluated."""
        return get_horizon(self.times)

    def attach_weights(
        self, metric: Metric, weights: np.ndarray | None = None, positive: str | None = None
    ) -> WeightedPredictions:
        return replace(super().attach_weights(metric, weights), times=self.times)

    def compute_auc_at(self, time: float, weights: np.ndarray) -> np.ndarray:
        """Return the cumulative/dynamic AUC at ``time``, under each column of ``weights``."""
        inputs = (repeat.attach_weights(scale("time_auc"), weights) for repeat in self.repeats)
        return np.mean([compute_time_auc(data, time) for data in inputs], axis=0)

    def to_frame(self) -> pd.DataFrame:
        """Return ``sample``, ``fold``, ``time``, ``event`` and ``risk``."""
        return pd.DataFrame(
            {
                "sample": self.sample,
                "fold": self.fold,
                "time": self.label["time"].round(10),
                "event": self.label["event"].astype(int),
                "risk": self.predicted,
            }
        )
