"""Select a node's feature and threshold with scikit-learn's tie-breaking.

Mathematically tied splits are common in the first round and in small nodes. scikit-learn selects
the one whose score rounds highest, under any seed, and draws at random only among bitwise equal
scores. So the tied candidates are rescored with its formulas and its order of summation.
"""

import numpy as np
from numba import njit

# scikit-learn never separates values this close.
RESOLUTION = np.float32(1e-7)
# If more features than this tie, as all do in a node of two rows, a random sample is rescored.
MAX_CANDIDATES = 128


@njit(cache=True)
def _shuffle_range(
    items: np.ndarray, start: int, stop: int, end: int, rng: np.random.Generator
) -> None:
    """Fill ``items[start:stop]`` with a random draw from ``items[start:end]``."""
    for i in range(start, min(stop, end - 1)):
        j = i + int(rng.random() * (end - i))
        items[i], items[j] = items[j], items[i]


@njit(cache=True)
def _sum_node_terms(terms: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sum ``terms`` over a node: in row order for the root, and otherwise in random order."""
    rows = np.empty(len(terms), dtype=np.intp)
    n = 0
    for row in range(len(terms)):
        rows[n] = row
        n += terms[row, -1] > 0
    if n < len(terms):
        _shuffle_range(rows, 0, n, n, rng)
    totals = np.zeros(terms.shape[1])
    for i in range(n):
        for k in range(len(totals)):
            totals[k] += terms[rows[i], k]
    return totals


@njit(cache=True, error_model="numpy")
def _find_best_threshold(
    values: np.ndarray,
    order: np.ndarray,
    terms: np.ndarray,
    totals: np.ndarray,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """Return a column's best score and threshold; minus infinity if it cannot split the node."""
    rows = np.empty(len(order), dtype=np.intp)
    n = 0
    for entry in order:
        rows[n] = entry >> 1
        n += terms[entry >> 1, -1] > 0
    left = np.zeros(len(totals))
    best_score, threshold = -np.inf, np.inf
    start = 0
    for stop in range(1, n):
        below, above = values[rows[stop - 1]], values[rows[stop]]
        if above <= below + RESOLUTION:
            continue
        # Equal values are summed in random order. After a long run of them, it is faster to
        # subtract the remaining rows from the total.
        if stop - start <= n - stop:
            if stop - start > 1:
                _shuffle_range(rows, start, stop, stop, rng)
            for i in range(start, stop):
                for k in range(len(left)):
                    left[k] += terms[rows[i], k]
        else:
            for k in range(len(left)):
                left[k] = totals[k]
                for i in range(n - 1, stop - 1, -1):
                    left[k] -= terms[rows[i], k]
        start = stop
        w_left, w_right = left[-1], totals[-1] - left[-1]
        sq_left = sq_right = 0.0
        for k in range(len(left) - 1):
            sq_left += left[k] * left[k]
            sq_right += (totals[k] - left[k]) * (totals[k] - left[k])
        if len(left) == 2:
            score = sq_left / w_left + sq_right / w_right
        else:
            gini_left = 1 - sq_left / (w_left * w_left)
            gini_right = 1 - sq_right / (w_right * w_right)
            score = -w_right * gini_right - w_left * gini_left
        if score > best_score and w_left > 0 and w_right > 0:
            best_score, threshold = score, below / 2.0 + above / 2.0
    return best_score, threshold


@njit(cache=True)
def choose_split(
    values: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    gains: np.ndarray,
    terms: np.ndarray,
    impurity: float,
    tolerance: float,
    rng: np.random.Generator,
) -> tuple[int, float]:
    """Select the split of one node.

    Parameters
    ----------
    values, order, starts
        As in `oncobench.fast.splits.SortedColumns`.
    gains
        The maximum impurity decrease of each column, then the largest of these. Overwritten.
    terms
        By row: each weighted target, then the weight, which is zero outside the node.
        Several targets are one-hot labels.
    tolerance
        Gains this close may tie.

    Returns
    -------
    position, threshold
        An index in ``SortedColumns.features``, or -1 if nothing splits the node.
    """
    totals = _sum_node_terms(terms, rng)
    # A score becomes a gain when divided by the node's weight and shifted by this.
    shift = -((totals[0] / totals[1]) ** 2) if len(totals) == 2 else impurity
    column_of = np.empty(starts[-1], dtype=np.intp)
    tied = np.empty(starts[-1], dtype=np.intp)
    target_gain = gains[-1]
    verified = False
    while True:
        n = 0
        for column in range(len(values)):
            if gains[column] >= target_gain - tolerance:
                for position in range(starts[column], starts[column + 1]):
                    tied[n], column_of[position] = position, column
                    n += 1
        _shuffle_range(tied, 0, MAX_CANDIDATES, n, rng)
        best_score, best_position, threshold = -np.inf, -1, np.inf
        for position in tied[: min(n, MAX_CANDIDATES)]:
            column = column_of[position]
            score, candidate_threshold = _find_best_threshold(
                values[column], order[column], terms, totals, rng
            )
            if score > best_score:
                best_score, best_position, threshold = score, position, candidate_threshold
        achieved_gain = best_score / totals[-1] + shift
        if verified or achieved_gain >= target_gain - 4 * tolerance:
            return best_position, threshold
        # The target gain lay between values closer than RESOLUTION, or the candidates are constant
        # in this node. Rescore every column that might have a higher gain.
        target_gain = max(achieved_gain, 0.0)
        verified = True
        for column in range(len(values)):
            if gains[column] >= target_gain - tolerance:
                score = _find_best_threshold(values[column], order[column], terms, totals, rng)[0]
                gains[column] = score / totals[-1] + shift
                target_gain = max(target_gain, gains[column])
