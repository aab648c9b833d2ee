"""Per-sample explanations, by replacing one feature at a time with its training mean."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

REPORTED_FEATURE_COUNT = 5
MAX_CANDIDATE_COUNT = 200
_MIN_EFFECT = 1e-6


def get_selected_indices(steps: list[Any], feature_count: int) -> np.ndarray:
    """Return the indices of the features that pass every selector in ``steps``."""
    indices = np.arange(feature_count)
    for step in steps:
        if hasattr(step, "get_support"):
            indices = indices[step.get_support()]
    return indices


def explain_predictions(
    X: pd.DataFrame,
    means: np.ndarray,
    sensitivities: np.ndarray,
    score_rows: Callable[[np.ndarray], np.ndarray],
) -> pd.DataFrame:
    """Return the features whose replacement by ``means`` changes each prediction most.

    Parameters
    ----------
    sensitivities
        The approximate effect of one unit of each feature, which selects the candidates.
    score_rows
        Takes a sample followed by its modified copies, and scores each for the sample's prediction.
    """
    rows = []
    for sample in X.to_numpy():
        expected_effects = np.nan_to_num(abs(sample - means) * sensitivities)
        candidate_count = min(MAX_CANDIDATE_COUNT, np.count_nonzero(expected_effects))
        candidates = np.argsort(-expected_effects, kind="stable")[:candidate_count]
        copies = np.tile(sample, (len(candidates) + 1, 1))
        copies[np.arange(len(candidates)) + 1, candidates] = means[candidates]
        scores = score_rows(copies)
        effects = scores[0] - scores[1:]
        row: dict[str, Any] = {}
        largest = np.argsort(-abs(effects), kind="stable")[:REPORTED_FEATURE_COUNT]
        for rank, (index, effect) in enumerate(
            zip(candidates[largest], effects[largest], strict=True), 1
        ):
            if abs(effect) > _MIN_EFFECT:
                row[f"feature_{rank}"] = X.columns[index]
                row[f"value_{rank}"] = "high" if sample[index] > means[index] else "low"
                row[f"effect_{rank}"] = effect
        rows.append(row)
    ranks = range(1, REPORTED_FEATURE_COUNT + 1)
    columns = [f"{field}_{rank}" for rank in ranks for field in ("feature", "value", "effect")]
    return pd.DataFrame(rows, columns=columns)
