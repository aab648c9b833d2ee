"""The metrics and resampler titles that notebook 05's tables and verdicts share."""

from functools import lru_cache

import numpy as np

from oncobench.models.resamplers import RESAMPLERS
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.estimates import Estimate

RESAMPLER_TITLES = {name: resampler.title for name, resampler in RESAMPLERS.items()}
PAPER_METRICS = {
    "accuracy": "Accuracy",
    "auc": "AUC",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F-measure",
}


@lru_cache(maxsize=4096)
def estimate_score(predictions: ClassPredictions, metric: str, positive: str | None) -> Estimate:
    """Return ``predictions.estimate(metric, positive)``, cached since several tables use it."""
    return predictions.estimate(metric, positive)


def count_top_scores(scores: np.ndarray) -> np.ndarray:
    """Count the metrics on which each classifier has the highest score, ties included.

    The paper's best classifier is the one with the highest count. ``scores`` has the shape
    (n_classifiers, n_metrics, ...), and the result (n_classifiers, ...).
    """
    return (scores >= scores.max(axis=0) - 1e-12).sum(axis=1)
