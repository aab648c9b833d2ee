"""Principal components and outlying samples of each matrix. No model uses either."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd

from oncobench.checks.batch_effects import get_batches
from oncobench.checks.context import CheckContext
from oncobench.own.result import ModelSelection
from oncobench.own.sites import list_batch_columns
from oncobench.tasks import CLINICAL

MAX_FEATURE_COUNT = 2000
#: An outlier's distance exceeds the median by this ratio, and by this many robust standard
#: deviations of the log distances.
MIN_OUTLIER_RATIO = 1.5
MIN_OUTLIER_Z_SCORE = 4
_MAD_TO_STANDARD_DEVIATION = 1.4826
_MIN_SAMPLE_COUNT = 4
_COMPONENTS = ["pc1", "pc2"]


@dataclass(frozen=True, eq=False)
class MatrixOverview:
    """The samples of one matrix, in its most variable features.

    Attributes
    ----------
    samples
        For each sample in the matrix: ``pc1``, ``pc2``, ``distance`` and ``is_outlier``. The
        distance is from the median profile, as a multiple of the median distance.
    variance_ratios
        The fraction of the variance in each of the two components, without the outliers.
    """

    name: str
    feature_count: int
    samples: pd.DataFrame
    variance_ratios: np.ndarray

    def compute_explained_fractions(self, levels: pd.Series) -> pd.Series:
        """Return the adjusted R² of each component on the categories ``levels``, from 0 to 1."""
        inliers = self.samples.assign(level=levels).query("not is_outlier").dropna()
        groups = inliers.groupby("level")[_COMPONENTS]
        residuals = inliers[_COMPONENTS] - groups.transform("mean")
        residual_variances = (residuals**2).sum() / (len(inliers) - groups.ngroups or np.nan)
        return (1 - residual_variances / inliers[_COMPONENTS].var()).clip(0).fillna(0)


def iter_matrix_overviews(selection: ModelSelection) -> Iterator[MatrixOverview]:
    """Yield the overview of each matrix of two or more features, except the covariates."""
    cohort = selection.cohort
    for name, values in cohort.iter_modalities():
        is_measured = ~np.isnan(np.fmax.reduce(values, axis=1))
        if name == CLINICAL or values.shape[1] < 2 or is_measured.sum() < _MIN_SAMPLE_COUNT:
            continue
        z_scores = _standardize_variable_features(values, is_measured)[is_measured]
        distances, is_outlier = _detect_outliers(z_scores)
        # Outliers are only projected, or a single one would set the scales and take a component.
        if is_outlier.any():
            is_inlier = is_measured.copy()
            is_inlier[is_measured] = ~is_outlier
            z_scores = _standardize_variable_features(values, is_inlier)[is_measured]
        imputed = np.nan_to_num(z_scores)
        imputed -= imputed[~is_outlier].mean(axis=0)
        inliers = imputed[~is_outlier]
        _, singular_values, components = randomized_svd(inliers, 2, random_state=0)
        samples = pd.DataFrame(imputed @ components.T, cohort.X.index[is_measured], _COMPONENTS)
        samples = samples.assign(distance=distances, is_outlier=is_outlier)
        ratios = singular_values**2 / np.square(inliers).sum(dtype=float)
        yield MatrixOverview(name, z_scores.shape[1], samples, ratios)


def _standardize_variable_features(values: np.ndarray, is_reference: np.ndarray) -> np.ndarray:
    """Return z-scores of the most variable features, by the rows that ``is_reference`` marks."""
    batches = gen_batches(values.shape[1], 2048)
    with warnings.catch_warnings(action="ignore"):  # A feature may have values only in outliers.
        variances = np.concatenate([np.nanvar(values[is_reference, b], axis=0) for b in batches])
    columns = np.argsort(-variances, kind="stable")[:MAX_FEATURE_COUNT]
    columns = columns[~np.isnan(variances[columns])]
    selected = values[:, columns]
    deviations = np.sqrt(variances[columns])
    means = np.nanmean(selected[is_reference], axis=0)
    return (selected - means) / np.where(deviations > 0, deviations, 1)


def _detect_outliers(z_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's relative distance from the median profile, and a mask of the outliers."""
    residuals = pd.DataFrame(z_scores - np.nanmedian(z_scores, axis=0))
    # The offset keeps the logarithm finite in a sparse matrix, where many rows equal the median.
    distances = np.sqrt((residuals**2).mean(axis=1).fillna(0).to_numpy()) + 0.01
    log_ratios = np.log(distances / np.median(distances))
    spread = _MAD_TO_STANDARD_DEVIATION * np.median(abs(log_ratios))
    threshold = max(MIN_OUTLIER_Z_SCORE * spread, np.log(MIN_OUTLIER_RATIO))
    # Without any spread, most rows are identical, and every other row would be an outlier.
    return np.exp(log_ratios), (log_ratios > threshold) & (spread > 0)


def get_batch_levels(selection: ModelSelection) -> dict[str, pd.Series]:
    """Return each column of batches or sites, grouped as the checks group it."""
    reading, cohort = selection.reading, selection.cohort
    context = CheckContext(
        cohort.X,
        pd.DataFrame(),
        cohort.groups,
        cohort.task,
        annotations=reading.annotations,
        batch_columns=list_batch_columns(reading, selection.config),
    )
    return get_batches(context)
