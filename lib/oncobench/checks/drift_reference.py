"""A summary of one training matrix, against which new samples are measured."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from oncobench.checks.drift_measures import (
    FeatureProfile,
    Limits,
    compute_cohort_agreement,
    compute_limits,
)
from oncobench.io.covariates import COVARIATES
from oncobench.stats.subsampling import select_evenly_spaced

#: The fraction of the features present in training that a new sample may lack.
MAX_EXTRA_MISSING = 0.25
MIN_JOINT_SAMPLES = 8
MEASURES = ("zeros", "size", "shift", "distance", "structure", "agreement", "cohort_agreement")


@dataclass(frozen=True)
class DriftReference:
    """The summary of one training matrix. JSON-serializable.

    Attributes
    ----------
    feature_indices
        The indices, among the model's features, of this matrix's inputs to the final estimator.
    missing_fraction
        The 90th percentile of the training samples' fractions of missing values.
    is_optional
        Whether some training samples lacked the entire matrix.
    is_binary, is_integer
        Whether its values were all 0 or 1, and whether they were all integers.
    profile
        The summary of up to 2,000 evenly spaced ``feature_indices``.
    training_ranges, sample_limits, median_limits
        For each drift measure: its range in training, its limits for one sample, and its limits
        for the median of several.
    """

    name: str
    feature_indices: list[int]
    missing_fraction: float
    is_optional: bool
    is_binary: bool
    profile: FeatureProfile
    training_ranges: Limits
    sample_limits: Limits
    median_limits: Limits = field(default_factory=dict)
    is_integer: bool = False

    @classmethod
    def fit(cls, name: str, X: np.ndarray, y: np.ndarray, feature_indices: np.ndarray) -> Self:
        """Summarize the columns ``feature_indices`` of the training ``X``, with strata ``y``."""
        missing = np.isnan(X)[:, feature_indices].mean(axis=1)
        values = pd.DataFrame(
            X[:, feature_indices[select_evenly_spaced(len(feature_indices))]], dtype=float
        )[missing < 1]
        profile = FeatureProfile.fit(values)
        measures = profile.compute_measures(values)[["size", "shift"]]
        return cls(
            name,
            feature_indices.tolist(),
            float(np.quantile(missing[missing < 1], 0.9)),
            bool((missing == 1).any()),
            bool(_is_binary(values).all()),
            profile,
            {str(name): [column.min(), column.max()] for name, column in measures.items()},
            *compute_limits(values, y[missing < 1]),
            values.shape[1] >= 50 and not (values % 1 > 0).any(axis=None),
        )

    @property
    def profile_indices(self) -> np.ndarray:
        """The indices of the features that ``profile`` describes."""
        return np.array(self.feature_indices)[select_evenly_spaced(len(self.feature_indices))]

    @property
    def max_missing_fraction(self) -> float:
        """The largest fraction of missing features that a new sample may have."""
        tolerance = MAX_EXTRA_MISSING * (1 - self.missing_fraction)
        if self.name == COVARIATES:
            # One of three clinical variables is often missing, and is imputed from training.
            tolerance *= 2
        return self.missing_fraction + tolerance

    def find_incomplete_samples(self, X: np.ndarray) -> np.ndarray:
        """Return a mask of the rows over ``max_missing_fraction``, unless absent and optional."""
        missing = np.isnan(X)[:, self.feature_indices].mean(axis=1)
        return (missing > self.max_missing_fraction) & ~((missing == 1) & self.is_optional)

    def detect_outliers(self, X: np.ndarray) -> tuple[pd.Series, bool]:
        """Compare the drift measures of the rows of ``X`` with their limits.

        Returns
        -------
        tuple
            The first of ``MEASURES`` that each row violates, or NaN; and whether most rows are
            outside ``training_ranges``.
        """
        values = pd.DataFrame(X[:, self.profile_indices], dtype=float)
        measures = self.profile.compute_measures(values)
        # Mutation counts vary by orders of magnitude, so binary rows are tested only on agreement.
        is_binary_row = _is_binary(values) & self.is_binary
        measures.loc[is_binary_row, measures.columns.drop("agreement")] = np.nan
        if values.shape[1] < 20:
            # With few features, one sample's size is noisy, so the cohort's median is tested.
            size = measures["size"]
            median_size = size.median() if size.count() >= 5 else np.nan
            measures["size"] = size.where(size.isna(), median_size)
        agreement = compute_cohort_agreement(values, pd.Series(self.profile.mean))
        measures["cohort_agreement"] = measures["agreement"] * 0 + agreement  # It keeps each NaN.

        violations = pd.DataFrame(False, values.index, list(MEASURES))
        for name, (low, high) in self.sample_limits.items():
            violations[name] = (measures[name] < low) | (measures[name] > high)
        for name, (low, high) in self.median_limits.items():
            column = measures[name]
            if column.count() >= MIN_JOINT_SAMPLES and not low <= column.median() <= high:
                violations[name] = column.notna()
        violations["size"] |= self.is_integer & (values % 1 > 0).any(axis=1)
        if values.shape[1] <= 100:  # In a clinical table, a single column may be in other units.
            deviations = (values - self.profile.mean).abs()
            is_extreme = deviations > 10 * np.array(self.profile.max_deviation)
            violations["size"] |= is_extreme.any(axis=1) & measures["shift"].notna()

        is_outside = [
            (measures[name] < low - 0.1) | (measures[name] > high + 0.1)
            for name, (low, high) in self.training_ranges.items()
        ]
        outside_fraction = float(np.any(is_outside, axis=0).mean())
        return violations.idxmax(axis=1).where(violations.any(axis=1)), outside_fraction > 0.5

    def describe_shift(self, X: np.ndarray, features: Sequence[str]) -> str:
        """Describe the new and the training means: overall, and of the most shifted feature."""
        new_mean = pd.DataFrame(X[:, self.profile_indices], dtype=float).mean()
        training_mean = pd.Series(self.profile.mean)
        shifts = (new_mean - training_mean).abs() / pd.Series(self.profile.deviation)
        index = int(shifts.fillna(0).argmax())
        feature = features[self.profile_indices[index]]
        return (
            f"The new values average {new_mean.mean():.3g}, and the training values "
            f"{training_mean[new_mean.notna()].mean():.3g}; {feature} averages "
            f"{new_mean[index]:.3g} against {training_mean[index]:.3g}."
        )


def _is_binary(values: pd.DataFrame) -> pd.Series:
    return ((values == 0) | (values == 1) | values.isna()).all(axis=1)
