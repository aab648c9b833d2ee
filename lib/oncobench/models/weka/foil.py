"""The search for a rule's next condition, by FOIL's information gain."""

import math

import numpy as np
from numba import njit

from oncobench.models.weka.cuts import TIE_TOLERANCE, SortedColumns, sort_rows


@njit(cache=True, error_model="numpy")
def find_best_condition(
    columns: SortedColumns, positive: np.ndarray, w: np.ndarray, rows: np.ndarray
) -> tuple[int, float, bool, float]:
    """Find the condition with the highest FOIL gain on ``rows``.

    Quinlan (1990), Learning logical definitions from relations. Machine Learning 5.

    Returns
    -------
    tuple
        The feature, the bound (a value that the condition includes), whether that is a lower
        bound, and the positive weight covered, which is zero if no condition has a gain.
    """
    n = len(rows)
    bitset = np.zeros(len(w) // 64 + 1, np.int64)
    sorted_rows = np.zeros(n, np.int64)
    values = np.zeros(n, np.float64)
    total_positive = total_weight = 0.0
    for row in rows:
        total_positive += positive[row]
        total_weight += w[row]
    baseline = (total_positive + 1) / (total_weight + 1)
    best_gain = 0.0
    best_feature = 0
    bound = 0.0
    above = False
    covered = 0.0
    for feature in range(len(columns.rank)):
        sort_rows(columns, feature, rows, bitset, sorted_rows, values)
        left_positive = left_weight = 0.0
        for i in range(n - 1):
            left_positive += positive[np.uint64(sorted_rows[i])]
            left_weight += w[np.uint64(sorted_rows[i])]
            if values[i] == values[i + 1]:
                continue
            for keep_above in (True, False):
                side_positive = total_positive - left_positive if keep_above else left_positive
                side_weight = total_weight - left_weight if keep_above else left_weight
                expected = baseline * (side_weight + 1)
                # ln r <= r - 1 rules out nearly every condition without a logarithm.
                if side_positive * (side_positive + 1 - expected) > best_gain * expected:
                    gain = side_positive * math.log((side_positive + 1) / expected)
                    if gain > best_gain + TIE_TOLERANCE:
                        best_gain = gain
                        best_feature = feature
                        above = keep_above
                        covered = side_positive
                        bound = values[i + 1] if keep_above else values[i]
    return best_feature, bound, above, covered
