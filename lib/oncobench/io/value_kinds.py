"""Infer whether a matrix holds read counts, intensities, or values that need no transform."""

from typing import Literal

import numpy as np
from scipy import stats

ValueKind = Literal["counts", "intensities", "as-is"]

_MIN_FEATURE_COUNT, _MIN_WIDE_FEATURE_COUNT = 20, 200
_MAX_STAIN_SCORE = 300


def has_excess_integers(values: np.ndarray) -> bool:
    """Return whether integers are more frequent in ``values`` than rounding would explain.

    Salmon, kallisto and RSEM split reads between genes, so as few as a fifth may be integers.
    """
    fraction = values[values > 0] % 1
    integer_count = (fraction == 0).sum()
    return bool(
        integer_count >= 0.05 * len(fraction) and integer_count >= 3 * (fraction == 0.5).sum()
    )


def infer_value_kind(values: np.ndarray) -> tuple[ValueKind, str]:
    """Return the kind of ``values`` (samples by features), and the reason unless it is obvious."""
    positive = values[values > 0]
    if values.shape[1] < _MIN_FEATURE_COUNT or not len(positive) or (values < 0).any():
        return "as-is", ""
    low_quantile, median = np.quantile(positive, [0.01, 0.5])
    if (low_quantile >= 1000 and median >= 1e5) or (
        low_quantile >= 100 and (values == 0).mean() >= 0.02
    ):
        return "intensities", "nearly all non-zero values are 100 or more"
    if not has_excess_integers(values):
        return "as-is", ""
    is_wide = values.shape[1] >= _MIN_WIDE_FEATURE_COUNT
    if positive.max() <= (100 if is_wide else _MAX_STAIN_SCORE):
        reason = "they are small, like stain scores or copy numbers" if positive.max() > 2 else ""
        return "as-is", reason
    # A Poisson count's variance equals its mean. Flags, copy numbers and heights vary less.
    filled = np.where(np.isnan(values), np.fmax.reduce(values, axis=0), values).astype(float)
    filled = filled[:, filled.sum(axis=0) > 0]
    dispersion = filled.var(axis=0, ddof=1) / filled.mean(axis=0)
    degrees_of_freedom = len(filled) - 1
    if (stats.chi2.cdf(dispersion * degrees_of_freedom, degrees_of_freedom) < 0.01).mean() > 0.2:
        return "as-is", "many features vary less than read counts would"
    logs = np.log1p(filled) - np.log1p(filled).mean(axis=0)
    depth_variance_ratio = (
        logs.mean(axis=1).var() * logs.shape[1] / logs.var()
    )  # 1 without a common depth.
    if is_wide or depth_variance_ratio > 3 or np.median(dispersion) < 2:
        return "counts", ""
    return "as-is", "its features show no shared effect of sequencing depth"


def compute_depth(values: np.ndarray, kind: ValueKind) -> np.ndarray | None:
    """Return each sample's technical depth: its log total count or its median log intensity.

    Counts and intensities have a depth, also after a log transform. For proportions, calls, stain
    scores and centred values, the result is None.
    """
    if kind == "counts":
        return np.log1p(np.nansum(values, axis=1, dtype=float))
    max_value = np.fmax.reduce(values, axis=None) if values.size else 0
    if kind == "as-is":
        is_stain_score = (
            max_value <= _MAX_STAIN_SCORE and has_excess_integers(values) and max_value > 30
        )
        is_discrete = max_value <= 30 and not (values % 1 > 0).any()
        if (
            values.shape[1] < _MIN_FEATURE_COUNT
            or not max_value > 1
            or (values < 0).any()
            or is_stain_score
            or is_discrete
        ):
            return None
    logs = np.ma.masked_invalid(np.where(values > 0, values, np.nan) if kind != "as-is" else values)
    if max_value > 30:
        logs = np.ma.log(logs + 1)
    means = logs.mean(axis=0)
    if kind == "as-is" and not means.std() > np.ma.median(logs.std(axis=0)):
        return None  # In an assay of abundance, features differ more than samples do.
    return np.ma.median(logs - means, axis=1).filled(np.nan)
