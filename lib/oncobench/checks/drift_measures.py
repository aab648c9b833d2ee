"""Distances of new samples from the training distribution, computed from summary statistics."""

import hashlib
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from oncobench.stats.subsampling import select_evenly_spaced

type Limits = dict[str, list[float]]

_UNBOUNDED = 1e9  # JSON has no infinity.
# The minimum margins below and above the training range of each measure, in its units.
_MIN_MARGINS = {
    "size": (0.3, 0.3),
    "shift": (0.7, 0.7),
    "distance": (_UNBOUNDED, 0.6),
    "agreement": (0.15, _UNBOUNDED),
    "zeros": (_UNBOUNDED, 0.08),
    "structure": (0.5, _UNBOUNDED),
}


def round_significant(numbers: np.ndarray, digits: int) -> list[float]:
    """Round ``numbers`` to ``digits`` significant digits."""
    return [float(f"{number:.{digits}g}") for number in numbers]


@dataclass(frozen=True)
class FeatureProfile:
    """Summary statistics of the training features. JSON-serializable.

    Attributes
    ----------
    mean, deviation, max_deviation
        Each feature's mean, standard deviation and largest absolute difference from the mean.
    nonzero_indices
        The indices of the features that are 0 in under 5% of the samples.
    axes
        The leading principal axes of the standardised features.
    """

    mean: list[float]
    deviation: list[float]
    max_deviation: list[float]
    nonzero_indices: list[int] = field(default_factory=list)
    axes: list[list[float]] = field(default_factory=list)

    @classmethod
    def fit(cls, values: pd.DataFrame) -> Self:
        """Summarize the training ``values`` (samples by features)."""
        mean, std = values.mean(), values.std()
        summaries = (mean, std, (values - mean).abs().max())
        nonzero_indices = np.flatnonzero((values == 0).mean() < 0.05).tolist()
        axes = []
        axis_count = min(5, len(values) // 10)
        if values.shape[1] >= 50 and axis_count:
            rows = _normalize_rows((values - mean) / std)
            singular_vectors = randomized_svd(rows, axis_count)[2]
            # An axis that is aligned with one sample would disclose its measurements.
            axes = [
                round_significant(axis, 3)
                for axis in singular_vectors[abs(rows @ singular_vectors.T).max(axis=0) < 0.85]
            ]
        means, stds, max_deviations = (
            round_significant(numbers.to_numpy(), 6) for numbers in summaries
        )
        return cls(means, stds, max_deviations, nonzero_indices, axes)

    def compute_measures(self, values: pd.DataFrame) -> pd.DataFrame:
        """Return the drift measures of each row of ``values``, over its non-missing features.

        - ``size``: log2 of the ratio of its root mean square to the expected one. It detects a
          log transform or a change of units.
        - ``shift``: its mean z-score. It detects centring.
        - ``distance``: log2 of its mean absolute z-score.
        - ``structure``: log2 of the fraction of its squared norm that ``axes`` explain.
        - ``agreement``: its correlation with ``mean``.
        - ``zeros``: its fraction of zeros among ``nonzero_indices``.

        ``distance``, ``structure`` and ``agreement`` detect values under the wrong feature names.
        """
        mean, std = pd.Series(self.mean), pd.Series(self.deviation)
        expected = values.notna().astype(float) @ (mean**2 + std.fillna(0) ** 2).fillna(0)
        z = (values - mean) / std.where(std > 0)
        nonzero = values[self.nonzero_indices if len(self.nonzero_indices) >= 10 else []]
        squared_projections = (_normalize_rows(z) @ np.reshape(self.axes, (-1, len(mean))).T) ** 2
        measures = {
            "size": np.log2(((values**2).sum(axis=1) / expected) ** 0.5 + 0.05),
            "shift": z.clip(-5, 5).mean(axis=1),
            "distance": np.log2(z.abs().clip(upper=10).mean(axis=1) + 0.05),
            "agreement": _compute_correlations(values, mean) if len(mean) >= 20 else np.nan,
            "zeros": (nonzero == 0).sum(axis=1) / nonzero.count(axis=1),
            "structure": np.log2(squared_projections.sum(axis=1) + 0.01) if self.axes else np.nan,
        }
        return pd.DataFrame(measures, values.index, dtype=float).where(values.notna().any(axis=1))


def _compute_correlations(values: pd.DataFrame, mean: pd.Series) -> pd.Series:
    """Return the Pearson correlation of each row with ``mean``, over its non-missing features."""
    means = values * 0 + mean  # It has NaN where ``values`` has.
    centered_values = values.sub(values.mean(axis=1), axis=0)
    centered_means = means.sub(means.mean(axis=1), axis=0)
    return (centered_values * centered_means).sum(axis=1) / (
        (centered_values**2).sum(axis=1) * (centered_means**2).sum(axis=1)
    ) ** 0.5


def _normalize_rows(z: pd.DataFrame) -> np.ndarray:
    rows = z.clip(-3, 3).fillna(0).to_numpy()
    # A shift of all features is invariant to a permutation of their names, so it is removed.
    rows = rows - rows.mean(axis=1, keepdims=True)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def compute_limits(values: pd.DataFrame, y: np.ndarray) -> tuple[Limits, Limits]:
    """Return the limits of each measure for one sample, and for the median of several.

    The measures are cross-validated on the training ``values``. The limits of the median include
    the median of each stratum of ``y``, since a new cohort may have only one.
    """
    fold = np.arange(len(values)) % 5
    parts = (
        FeatureProfile.fit(values[fold != k]).compute_measures(values[fold == k]) for k in set(fold)
    )
    measures = pd.concat(parts).loc[values.index]
    sample_limits: Limits = {}
    median_limits: Limits = {}
    # The means of z-scores are specific to the cohort, so new samples need not agree with them.
    is_centred = (values.mean().abs() < 0.6).mean() > 0.8 and (values % 1 > 0).any(axis=None)
    is_standardised = is_centred and values.std().between(0.6, 1.5).mean() > 0.8
    if is_standardised:
        measures["agreement"] = np.nan
    for name, (below, above) in _MIN_MARGINS.items():
        column = measures[name]
        if column.count() < 5:
            continue
        # Extreme quantiles of few samples underestimate the range, so the margin grows.
        margin = column.std() * (1 + 30 / column.count())
        low, high = column.quantile([0.005, 0.995])
        sample_limits[name] = [low - max(below, margin), high + max(above, margin)]
        central_values = [*column.quantile([0.1, 0.9]), *column.groupby(y).median().dropna()]
        median_limits[name] = [
            min(central_values) - max(below, margin) / 2,
            max(central_values) + max(above, margin) / 2,
        ]
    agreements = [
        compute_cohort_agreement(values[y == stratum][:8], values[y != stratum].mean())
        for stratum in set(y)
    ]
    if (
        values.shape[1] >= 50
        and len(agreements) > 1
        and min(agreements) > 0.15
        and not is_standardised
    ):
        median_limits["cohort_agreement"] = [min(agreements) / 3, _UNBOUNDED]
    return sample_limits, median_limits


def compute_cohort_agreement(values: pd.DataFrame, mean: pd.Series) -> float:
    """Return the correlation of the column means of ``values`` with the training ``mean``."""
    return float(_compute_correlations(values.mean().to_frame().T, mean).iloc[0])


def compute_fingerprints(X: np.ndarray) -> list[str]:
    """Return a digest of each row, or "" if it has too few distinct values to be identifiable."""
    rows = np.arcsinh(X[:, select_evenly_spaced(X.shape[1], 200)]).astype(np.float16)
    rows[np.isnan(rows)] = 0
    return [
        hashlib.sha256(row.tobytes()).hexdigest()[:12] if len(set(row)) >= 8 else "" for row in rows
    ]
