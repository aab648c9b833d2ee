"""Tests, on values alone, of whether a column repeats, rescales, bounds or bins an outcome."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import special, stats

MIN_ROWS = 12


def is_label_copy(column: pd.Series, y: pd.Series) -> bool:
    """Return whether ``column`` is a finer, equal or coarser copy of ``y``, up to a few errors."""
    table = pd.crosstab(column.to_numpy(), y.to_numpy()).to_numpy()
    recurring = table[table.sum(axis=1) > 1]
    if 2 * recurring.sum() < len(y) or len(recurring) < 2:
        return False
    return _compute_agreement(recurring) >= 0.9 or _compute_agreement(recurring.T) >= 0.95


def _compute_agreement(table: np.ndarray) -> float:
    """Return the leave-one-out balanced accuracy of predicting the column from the row."""
    table = table[:, table.sum(axis=0) > 0]
    sorted_counts = np.sort(table, axis=1)
    if table.shape[1] < 2:
        return 0.0
    correct_counts = table * (
        (table == sorted_counts[:, -1:]) & (table - 1 > sorted_counts[:, -2:-1])
    )
    return float((correct_counts.sum(axis=0) / table.sum(axis=0)).mean())


def compute_missingness_p_values(missing: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return each column's Fisher p-value for an association of missingness with a class of ``y``.

    It is 1 unless a class's missing fraction differs from that of the rest by at least 0.5, and
    NaN for a column without missing values.
    """
    membership = np.eye(y.max() + 1, dtype=np.float32)[y].T
    counts = membership @ missing
    sizes = membership.sum(axis=1, keepdims=True)
    totals = missing.sum(axis=0)
    p_values = np.where(totals > 0, 1.0, np.nan)
    k, i = np.nonzero(abs(counts / sizes - (totals - counts) / (len(y) - sizes)) >= 0.5)
    null = stats.hypergeom(len(y), totals[i], sizes[k, 0].astype(int))
    tails = np.minimum(null.cdf(counts[k, i]), null.sf(counts[k, i] - 1))
    np.minimum.at(p_values, i, tails * len(sizes))
    return p_values


def measure_separation(
    block: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return, per column: the variance explained, whether classes are disjoint, and a p-value."""
    if y.max() == 0:
        return np.zeros(block.shape[1]), np.zeros(block.shape[1], bool), np.ones(block.shape[1])
    is_missing = np.isnan(block)
    masks = [y == code for code in range(y.max() + 1)]
    classes = [block[mask] for mask in masks]
    sizes = np.array([mask.sum() - is_missing[mask].sum(axis=0) for mask in masks])
    n, k = sizes.sum(axis=0), (sizes > 0).sum(axis=0)
    # ``nansum`` copies its argument.
    compute_sum = np.nansum if is_missing.any() else np.sum
    centre = compute_sum(block, axis=0) / n
    means = np.array([compute_sum(rows, axis=0) for rows in classes]) / sizes
    between = np.nansum(sizes * (means - centre) ** 2, axis=0)
    squares = block - centre
    squares *= squares
    squares[is_missing] = 0
    explained = np.minimum(between / squares.sum(axis=0), 1)

    lows = np.sort([np.fmin.reduce(rows) for rows in classes], axis=0)
    highs = np.sort([np.fmax.reduce(rows) for rows in classes], axis=0)
    is_disjoint = (lows[1:] > highs[:-1]).min(axis=0)
    # Of the n! orders of the samples, k! times the product of the classes' n! keep them apart.
    orders = special.gammaln(k + 1) + special.gammaln(sizes + 1).sum(axis=0)
    p_disjoint = np.exp(orders - special.gammaln(n + 1))
    # Few tied values can agree with the labels by chance, whatever the F-test's p-value.
    is_close = explained >= 0.9
    p_explained = stats.beta.sf(explained[is_close], (k[is_close] - 1) / 2, (n - k)[is_close] / 2)
    p_close = np.ones(len(explained))
    p_close[is_close] = np.maximum(p_explained, p_disjoint[is_close])
    return explained, is_disjoint, np.where(is_disjoint, p_disjoint, p_close)


def is_cut_at_threshold(values: pd.Series, y: np.ndarray) -> bool:
    """Return whether ``y`` is ``values`` thresholded: its classes are disjoint, with no margin."""
    classes = sorted(
        (np.sort(class_values) for _, class_values in values.groupby(y)),
        key=lambda class_values: class_values[0],
    )
    expected_crossings = 0.0
    widths = []
    for low, high in pairwise(classes):
        distance = (high.mean() - low.mean()) / max(low.std() + high.std(), 1e-12)
        expected_crossings += (len(low) + len(high)) * special.ndtr(-distance)
        step = min(6, len(low) // 3, len(high) // 3)
        if step < 2:
            return False
        adjacent_spacing = (low[-step] - low[-3 * step + 1]) * (high[3 * step - 2] - high[step - 1])
        widths.append((high[step - 1] - low[-step]) / max(np.sqrt(adjacent_spacing), 1e-12))
    return bool(expected_crossings > 1.5 and np.mean(widths) < 1.8)


def compute_rank_correlation(x: np.ndarray, magnitude: np.ndarray) -> tuple[float, float]:
    """Return Spearman's correlation and its p-value over the rows where ``x`` has a value."""
    x, magnitude = x[~np.isnan(x)], magnitude[~np.isnan(x)]
    if len(x) < MIN_ROWS or np.ptp(x) == 0 or np.ptp(magnitude) == 0:
        return 0.0, 1.0
    result = stats.spearmanr(x, magnitude)
    return float(result.statistic), float(result.pvalue)


def is_binning(levels: np.ndarray, magnitude: np.ndarray, alpha: float) -> bool:
    """Return whether ``levels`` hardly change along the sorted ``magnitude``: a runs test."""
    levels, magnitude = levels[~np.isnan(levels)], magnitude[~np.isnan(levels)]
    counts = np.unique(levels, return_counts=True)[1]
    if len(counts) < 2:
        return False
    order = np.lexsort([np.random.default_rng(0).random(len(levels)), magnitude])
    change_count = np.count_nonzero(np.diff(levels[order]))
    expected = len(levels) - (counts**2).sum() / len(levels)
    p_value = special.ndtr((change_count - expected) / np.sqrt(expected / 2))
    return bool(change_count - (len(counts) - 1) <= 0.15 * expected and p_value < alpha)


def find_bound(
    lower: np.ndarray, upper: np.ndarray, tolerance: float, alpha: float, min_span: float = 2
) -> tuple[float, np.ndarray] | None:
    """Test whether ``lower`` is at most a multiple of ``upper``, and reaches that bound.

    The bound must hold far more often than for shuffled pairs, and be reached to within
    ``tolerance`` by 15% of the rows, over a ``min_span``-fold range of values.

    Returns
    -------
    The multiple, and each row's ratio as a fraction of it; or None if there is no such bound.
    """
    is_usable = (lower >= 0) & (upper > 1e-9)
    if is_usable.sum() < max(MIN_ROWS, 0.9 * np.isfinite(lower + upper).sum()):
        return None
    ratios = np.divide(lower, upper, out=np.full(len(lower), np.nan), where=is_usable)
    # Rounding moves the ratio of two small numbers, so the larger half sets the bound.
    multiple = np.nanquantile(ratios[upper >= np.median(upper[is_usable])], 0.98)
    reached = upper[(ratios >= (1 - tolerance) * multiple) & (lower > 0)]
    if len(reached) < 0.15 * is_usable.sum():
        return None
    low, high = np.quantile(reached, [0.05, 0.95])
    limits = 1.02 * multiple * upper[is_usable]
    violation_count = (lower[is_usable] > limits).sum()
    counts_within_limits = np.searchsorted(np.sort(lower[is_usable]), limits, "right")
    shuffled_rate = 1 - counts_within_limits.mean() / len(limits)
    p_value = stats.binom.cdf(violation_count, len(limits), shuffled_rate)
    is_bound = violation_count <= 0.2 * shuffled_rate * len(limits) and high >= min_span * low
    return (float(multiple), ratios / multiple) if is_bound and p_value < alpha else None


def has_pure_level(levels: np.ndarray, mask: np.ndarray, alpha: float, purity: float) -> bool:
    """Return whether a level has a fraction ``purity`` inside ``mask``, and covers half of it."""
    levels, mask = levels[~np.isnan(levels)], mask[~np.isnan(levels)]
    for level in np.unique(levels):
        size, masked_count = (levels == level).sum(), mask[levels == level].sum()
        p_value = stats.hypergeom.sf(masked_count - 1, len(mask), mask.sum(), size)
        if masked_count >= max(purity * size, mask.sum() / 2) and p_value < alpha:
            return True
    return False
