"""Bins and trees for histogram boosting, with the arithmetic of scikit-learn's.

scikit-learn stores a histogram of every feature for every open leaf. With hundreds of rows it is
quicker to build those of a few features at a time, search them while they are in the L1 cache,
and discard them.
"""

import numpy as np
from numba import njit

from oncobench.fast.lanes import fill_lanes, load_lanes, store_lanes

# Histograms of this many features are interleaved, to avoid store-to-load stalls on equal values.
BLOCK_SIZE = 8
# scikit-learn's minimum sum of hessians in a leaf, and its guard against division by zero.
MIN_HESSIAN = 1e-3
DIVISION_EPSILON = 1e-15
_EPSILON = np.finfo(np.float64).eps


@njit(cache=True)
def compute_bin_edges(column: np.ndarray, weights: np.ndarray, max_bins: int) -> np.ndarray:
    """Return a sorted column's midpoints, or quantiles if it has over ``max_bins`` values."""
    edges = np.full(max_bins - 1, np.inf)
    boundaries = np.flatnonzero(column[1:] > column[:-1])
    if len(boundaries) < max_bins:
        for k, rank in enumerate(boundaries):
            edges[k] = (column[rank] + column[rank + 1]) / 2
        return edges
    cumulative_weight = np.cumsum(weights)
    rank = 0  # type: ignore[assignment]
    for k in range(max_bins - 1):
        target = (k + 1) * (100 / max_bins) / 100 * cumulative_weight[-1]
        while cumulative_weight[rank] < target:
            rank += 1
        on_boundary = cumulative_weight[rank] - target <= _EPSILON and rank + 1 < len(column)
        edges[k] = (column[rank] + column[rank + on_boundary]) / 2
    return edges


def bin_columns(X: np.ndarray, weights: np.ndarray, max_bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the edges (n_features, max_bins - 1) and bins (n_blocks, n_samples, BLOCK_SIZE)."""
    edges = np.empty((X.shape[1], max_bins - 1))
    codes = np.zeros((-(-X.shape[1] // BLOCK_SIZE), len(X), BLOCK_SIZE), dtype=np.uint8)
    for block in range(len(codes)):
        block_features = slice(block * BLOCK_SIZE, (block + 1) * BLOCK_SIZE)
        columns = np.ascontiguousarray(X[:, block_features].T, dtype=np.float64)
        _bin_block(columns, columns.argsort(axis=1), weights, edges[block_features], codes[block])
    return edges, codes


@njit(cache=True)
def _bin_block(
    columns: np.ndarray,
    orders: np.ndarray,
    weights: np.ndarray,
    edges: np.ndarray,
    codes: np.ndarray,
) -> None:
    for j in range(len(columns)):
        weighted_rows = orders[j][weights[orders[j]] > 0]
        column_edges = compute_bin_edges(
            columns[j][weighted_rows], weights[weighted_rows], edges.shape[1] + 1
        )
        code = 0
        for row in orders[j]:
            while code < len(column_edges) and column_edges[code] < columns[j, row]:
                code += 1
            codes[row, j] = code
        for k in range(len(column_edges)):
            edges[j, k] = column_edges[k]


@njit(cache=True, error_model="numpy")
def find_best_split(
    codes: np.ndarray,
    n_bins: np.ndarray,
    terms: np.ndarray,
    rows: np.ndarray,
    value: float,
    min_rows: int,
    l2: float,
) -> tuple[float, int, int, float, float]:
    """Find the best split of ``rows``. Ties go to the first feature and the first bin.

    Parameters
    ----------
    n_bins
        The maximum number of bins among the features of each block.
    terms
        By row: the gradient, the hessian, 1 and 0.
    value
        The node's value as a leaf.

    Returns
    -------
    gain, feature, bin, left value, right value
        Rows above the bin go right. The gain is zero if no split is allowed.
    """
    G = H = 0.0
    for row in rows:
        G += terms[row, 0]
        H += terms[row, 1]
    best = (0.0, 0, 0, 0.0, 0.0)
    gain_bound = -G * value
    zero = fill_lanes(0.0, (0, 0, 0, 0))
    histograms = np.zeros((n_bins.max(), BLOCK_SIZE, 4))
    for block in range(len(codes)):
        for cell in range(n_bins[block] * BLOCK_SIZE):
            store_lanes(histograms, cell, zero)
        for row in rows:
            term = load_lanes(terms, row, zero)
            for j in range(BLOCK_SIZE):
                cell = codes[block, np.uintp(row), j] * BLOCK_SIZE + j
                store_lanes(histograms, cell, load_lanes(histograms, cell, zero) + term)
        for j in range(BLOCK_SIZE):
            g = h = n = 0.0
            for code in range(n_bins[block] - 1):
                g += histograms[code, j, 0]
                h += histograms[code, j, 1]
                n += histograms[code, j, 2]
                if n > len(rows) - min_rows:
                    break
                g_right = G - g
                h_left_regularised = h + l2 + DIVISION_EPSILON
                h_right_regularised = H - h + l2 + DIVISION_EPSILON
                # This bound rejects nearly every split without a division.
                if (
                    g * g * h_right_regularised + g_right * g_right * h_left_regularised
                    < gain_bound * h_left_regularised * h_right_regularised
                ):
                    continue
                if n < min_rows or min(h, H - h) < MIN_HESSIAN:
                    continue
                left, right = -g / h_left_regularised, -g_right / h_right_regularised
                gain = G * value - g * left - g_right * right
                if gain > best[0]:
                    best = (gain, block * BLOCK_SIZE + j, code, left, right)
                    gain_bound = (gain - G * value) * (1 - 1e-9)
    return best
