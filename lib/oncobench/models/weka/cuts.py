"""The search for the most informative threshold on each feature, shared by trees and rules."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

# Row indices of the array that ``find_best_cuts`` returns.
GAIN, BELOW, ABOVE, LEFT_WEIGHT, CANDIDATE_COUNT = range(5)
# Gains within this tolerance tie. The first cut or feature is then chosen, regardless of rounding.
TIE_TOLERANCE = 1e-10
# The tolerance of the comparisons in WEKA's stopping and pruning rules.
TOLERANCE = 1e-6

_X_LOG_X = np.arange(2048) * np.log2(np.maximum(np.arange(2048), 1))
# Multiplying a power of two by a de Bruijn sequence leaves a unique pattern in the top six bits.
_DE_BRUIJN = 0x03F79D71B4CB0A89
_BIT_INDEX = np.argsort([(_DE_BRUIJN << bit >> 58) & 63 for bit in range(64)])


class SortedColumns(NamedTuple):
    """The presorted features, as arrays of shape (n_features, n_samples).

    Attributes
    ----------
    values, order
        Each feature's ascending values, and the row that each came from.
    rank
        The inverse of ``order``: each row's position in ``values``.
    """

    values: np.ndarray
    order: np.ndarray
    rank: np.ndarray


def sort_columns(X: np.ndarray) -> SortedColumns:
    """Sort each column of ``X``."""
    features = np.ascontiguousarray(X.T)
    order = features.argsort(axis=1).astype(np.uint32)
    columns = SortedColumns(np.empty_like(features), order, np.empty_like(order))
    _fill_columns(features, columns)
    return columns


@njit(cache=True)
def _fill_columns(features: np.ndarray, columns: SortedColumns) -> None:
    values, order, rank = columns
    for feature in range(features.shape[0]):
        for position in range(features.shape[1]):
            values[feature, position] = features[feature, order[feature, position]]
            rank[feature, order[feature, position]] = position


@njit(cache=True)
def sort_rows(
    columns: SortedColumns,
    feature: int,
    rows: np.ndarray,
    bitset: np.ndarray,
    sorted_rows: np.ndarray,
    sorted_values: np.ndarray,
) -> None:
    """Sort distinct ``rows`` by ``feature``: set their ranks in ``bitset``, then scan it.

    ``bitset`` holds one bit for each row of the matrix, and is all zeros before and after.
    """
    values, order, rank = columns
    for i in range(len(rows)):
        position = rank[feature, np.uint64(rows[i])]
        bitset[np.uint64(position >> 6)] |= 1 << (position & 63)
    n_sorted = 0
    for word in range(len(bitset)):
        bits = bitset[word]
        bitset[word] = 0
        while bits:
            position = np.uint64(64 * word + _BIT_INDEX[((bits & -bits) * _DE_BRUIJN >> 58) & 63])
            sorted_rows[np.uint64(n_sorted)] = order[feature, position]
            sorted_values[np.uint64(n_sorted)] = values[feature, position]
            n_sorted += 1
            bits &= bits - 1


@njit(cache=True)
def compute_x_log_x(x: float) -> float:
    """Return ``x * log2(x)``, from a lookup table if ``x`` is a small integer."""
    integer = int(x)
    if integer == x and 0 <= integer < len(_X_LOG_X):
        return _X_LOG_X[integer]
    return x * math.log2(x) if x > 0 else 0.0


@njit(cache=True, error_model="numpy")
def find_best_cuts(
    columns: SortedColumns,
    y: np.ndarray,
    w: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
    features: np.ndarray,
    min_weight: float,
    min_separation: float,
) -> np.ndarray:
    """Find the cut of highest information gain on ``rows``, for each of ``features``.

    Parameters
    ----------
    counts
        The weight of each class among ``rows``.
    min_weight
        The minimum weight on each side of a cut.
    min_separation
        The values on the two sides of a cut must differ by more than this.

    Returns
    -------
    numpy.ndarray
        For each feature a column: the gain in bits (-1 without a cut), the values on both sides
        of the cut, the weight on its left, and the number of valid cuts.
    """
    n = len(rows)
    cuts = np.zeros((5, len(features)))
    bitset = np.zeros(len(y) // 64 + 1, np.int64)
    sorted_rows = np.zeros(n, np.int64)
    values = np.zeros(n, np.float64)
    left_counts = np.zeros(len(counts), np.float64)
    total = parent_entropy = 0.0
    for count in counts:
        total += count
        parent_entropy -= compute_x_log_x(count)
    parent_entropy += compute_x_log_x(total)
    min_left_weight, max_left_weight = min_weight - TOLERANCE, total - min_weight + TOLERANCE

    for feature_index in range(len(features)):
        sort_rows(columns, features[feature_index], rows, bitset, sorted_rows, values)
        for label in range(len(left_counts)):
            left_counts[label] = 0.0
        best_gain = -1.0
        left_weight = 0.0
        n_candidates = 0
        previous_cut = -2
        for i in range(n - 1):
            row, next_row = np.uint64(sorted_rows[i]), np.uint64(sorted_rows[i + 1])
            left_counts[np.uint64(y[row])] += w[row]
            left_weight += w[row]
            if not (
                min_left_weight <= left_weight <= max_left_weight
                and values[i] + min_separation < values[i + 1]
            ):
                continue
            n_candidates += 1
            follows_cut = previous_cut == i - 1
            previous_cut = i
            # Entropy is concave along a run of one class, so only the run's ends can be optimal.
            if (
                y[row] == y[next_row]
                and follows_cut
                and i + 2 < n
                and left_weight + w[next_row] <= max_left_weight
                and values[i + 1] + min_separation < values[i + 2]
            ):
                continue
            child_entropy = compute_x_log_x(left_weight) + compute_x_log_x(total - left_weight)
            for label in range(len(left_counts)):
                child_entropy -= compute_x_log_x(left_counts[label]) + compute_x_log_x(
                    counts[label] - left_counts[label]
                )
            gain = (parent_entropy - child_entropy) / total
            if gain > best_gain + TIE_TOLERANCE:
                best_gain = gain
                cuts[BELOW, feature_index], cuts[ABOVE, feature_index] = values[i], values[i + 1]
                cuts[LEFT_WEIGHT, feature_index] = left_weight
        cuts[GAIN, feature_index] = best_gain
        cuts[CANDIDATE_COUNT, feature_index] = n_candidates
    return cuts


def compute_midpoints(cuts: np.ndarray) -> np.ndarray:
    """Return the midpoints of ``cuts``, such that ``x <= threshold`` is the left side."""
    middle = (cuts[BELOW] + cuts[ABOVE]) / 2
    return np.where(middle < cuts[ABOVE], middle, cuts[BELOW])


def compute_entropy(counts: np.ndarray) -> np.ndarray:
    """Return the entropy in bits of ``counts`` along the last axis."""
    proportions = counts / counts.sum(axis=-1, keepdims=True)
    return -(proportions * np.log2(np.where(proportions > 0, proportions, 1))).sum(axis=-1)
