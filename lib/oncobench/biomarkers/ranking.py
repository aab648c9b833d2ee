"""A signed univariate statistic for every feature, as pre-ranked GSEA takes it."""

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from oncobench.data.cohort import Cohort

_BATCH_SIZE = 2048
# Keeps the statistic finite for a feature that equals the response.
_MIN_UNEXPLAINED_FRACTION = 1e-12


def compute_t_statistics(cohort: Cohort) -> pd.DataFrame:
    """Return the t statistic of each feature's correlation with the outcome, for each class.

    For a class against the rest, it equals Student's two-sample t. For survival, the correlation is
    with the martingale residuals. An outcome without classes has one column, named after its high
    values. A feature's missing values are omitted, and an undefined statistic is 0.
    """
    responses = cohort.task.compute_null_residuals(cohort.targets)[0]
    responses = responses - responses.mean(axis=0)
    X = cohort.X.to_numpy()
    batches = gen_batches(X.shape[1], _BATCH_SIZE)
    statistics = np.vstack([_compute_batch_statistics(X[:, batch], responses) for batch in batches])
    names = cohort.classes or [cohort.task.high_prediction_label]
    return pd.DataFrame(statistics, cohort.X.columns, names)


def _compute_batch_statistics(X: np.ndarray, responses: np.ndarray) -> np.ndarray:
    is_observed = ~np.isnan(X.T)
    counts = is_observed.sum(axis=1, keepdims=True)
    values = np.where(is_observed, X.T, 0).astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = (values - values.sum(axis=1, keepdims=True) / counts) * is_observed
        response_squares = is_observed @ responses**2 - (is_observed @ responses) ** 2 / counts
        is_variable = response_squares > 1e-9 * (responses**2).sum(axis=0)
        value_squares = (values**2).sum(axis=1, keepdims=True)
        correlations = values @ responses / np.sqrt(value_squares * response_squares)
        unexplained = np.maximum(1 - correlations**2, _MIN_UNEXPLAINED_FRACTION)
        statistics = correlations * np.sqrt((counts - 2) / unexplained)
    return np.where(is_variable & np.isfinite(statistics), statistics, 0)
