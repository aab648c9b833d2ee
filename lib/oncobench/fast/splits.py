"""The exact search for a tree's best splits, on columns that are sorted once per fit.

With a node's weights summing to one and its targets centred, a split lowers the squared error
by ``s**2 / (w * (1 - w))``, where ``s`` and ``w`` are the sums of weighted targets and of
weights on either side. Gini impurity is the squared error of one-hot labels, so one search
serves both. A scan of a column adds one vector per row, whose lanes are either eight nodes
(a row has weight 0 outside its node) or the classes of one node.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit

from oncobench.fast.lanes import (
    compute_lane_maximum,
    fill_lanes,
    load_lanes,
    store_lanes,
    sum_lanes,
)
from oncobench.fast.thresholds import RESOLUTION, choose_split

N_LANES = 8
EPSILON = np.finfo(np.float64).eps


class SortedColumns(NamedTuple):
    """The distinct, non-constant columns of a matrix, each in ascending order.

    Attributes
    ----------
    values
        Shape (n_columns, n_samples), in the original row order.
    order
        At each rank: twice the row's index, plus one if its value exceeds the one before.
    mode
        The first and past-the-last rank of each column's most frequent value.
    features, starts
        Column ``c`` represents the matrix's ``features[starts[c]:starts[c + 1]]``.
    """

    values: np.ndarray
    order: np.ndarray
    mode: np.ndarray
    features: np.ndarray
    starts: np.ndarray


def sort_columns(X: np.ndarray) -> SortedColumns:
    """Prepare a finite float32 matrix for any number of calls to `find_best_splits`."""
    minima, maxima = X.min(axis=0), X.max(axis=0)
    varying = np.flatnonzero(maxima > minima + RESOLUTION)
    # Mutation and copy-number calls fit in a byte, where NumPy's stable sort is a radix sort.
    fits_int8 = (
        minima.min() >= -128 and maxima.max() <= 127 and np.array_equal(X, X.astype(np.int8))
    )
    keys = np.ascontiguousarray((X.astype(np.int8) if fits_int8 else X).T[varying])
    column_ids = pd.factorize(np.array([row.tobytes() for row in keys], dtype=object))[0]
    duplicates = np.argsort(column_ids, kind="stable")
    starts = np.concatenate([[0], np.bincount(column_ids).cumsum()])
    keys = keys[duplicates[starts[:-1]]]
    order = np.argsort(keys, axis=1, stable=bool(fits_int8)).astype(np.int32)
    values = keys.astype(np.float32, copy=False)
    mode = np.zeros((len(values), 2), dtype=np.int32)
    _mark_runs(values, order, mode)
    return SortedColumns(values, order, mode, varying[duplicates], starts)


def find_best_splits(
    columns: SortedColumns, targets: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Find the split of each node that lowers its weighted squared error most.

    Parameters
    ----------
    targets
        Shape (n_nodes, n_outputs, n_samples).
    weights
        Shape (n_nodes, n_samples): zero outside the node. No node is empty.
    rng
        Breaks ties between features.

    Returns
    -------
    features, thresholds
        Rows above the threshold go right. It is infinite for a node that is not split.
    """
    n_nodes, n_outputs, n_rows = targets.shape
    normalised_weights = weights / weights.sum(axis=1, keepdims=True)
    means = targets @ normalised_weights[:, :, None]
    centred = targets - means
    weighted = centred * normalised_weights[:, None]
    impurity = np.einsum("nor,nor->n", weighted, centred)
    # The rounding error here grows with the impurity, and scikit-learn's with the mean.
    tolerance = 1e-12 * impurity + 1e-14 * (means**2).sum(axis=(1, 2))
    # No valid split has a smaller w * (1 - w), so a split with an empty side has no gain.
    min_denominator = max(
        normalised_weights.min(where=normalised_weights > 0, initial=1) / 2, EPSILON
    )
    terms = np.empty((n_nodes, n_rows, n_outputs + 1))
    terms[:, :, :-1] = (targets * weights[:, None]).mT
    terms[:, :, -1] = weights

    multi_output = n_outputs > 1
    width = max(N_LANES, 1 << (n_outputs - 1).bit_length())
    table = _allocate_aligned_zeros(n_rows * 2 * width).reshape(n_rows, 2, width)
    gains = np.empty((len(columns.values) + 1, width))
    features, thresholds = np.zeros(n_nodes, dtype=np.intp), np.full(n_nodes, np.inf)
    impure = np.flatnonzero((impurity > EPSILON) & (len(columns.values) > 0))
    nodes_per_scan = 1 if multi_output else N_LANES
    for first in range(0, len(impure), nodes_per_scan):
        nodes = impure[first : first + nodes_per_scan]
        n_used_lanes = len(nodes) * n_outputs
        table[:, 0, :n_used_lanes] = weighted[nodes].reshape(n_used_lanes, n_rows).T
        table[:, 1, : width if multi_output else n_used_lanes] = normalised_weights[nodes].T
        _score_columns(
            columns.order, columns.mode, table, min_denominator, multi_output, (0,) * width, gains
        )
        for lane, node in enumerate(nodes):
            position, thresholds[node] = choose_split(
                columns.values,
                columns.order,
                columns.starts,
                gains[:, lane],
                terms[node],
                impurity[node],
                tolerance[node],
                rng,
            )
            if position >= 0:
                features[node] = columns.features[position]
    return features, thresholds


def _allocate_aligned_zeros(size: int) -> np.ndarray:
    """Return zeros aligned to a cache line, since a vector across two lines takes two loads."""
    buffer = np.zeros(size + 8)
    offset = -buffer.ctypes.data % 64 // 8
    return buffer[offset : offset + size]


@njit(cache=True)
def _mark_runs(values: np.ndarray, order: np.ndarray, mode: np.ndarray) -> None:
    for column in range(len(order)):
        previous = -np.inf
        start = longest_run = 0
        for rank in range(order.shape[1]):
            row = order[column, rank]
            is_new_value = values[column, row] > previous
            previous = values[column, row]
            order[column, rank] = 2 * row + is_new_value
            if is_new_value:
                start = rank
            # Of equally long runs, take the last: ascending memory access is faster.
            if rank + 1 - start >= longest_run:
                longest_run = rank + 1 - start
                mode[column, 0], mode[column, 1] = start, rank + 1


@njit(cache=True)
def _score_columns(
    order: np.ndarray,
    mode: np.ndarray,
    table: np.ndarray,
    min_denominator: float,
    multi_output: bool,
    shape: tuple[int, ...],
    gains: np.ndarray,
) -> None:
    """Write each column's best gain in each lane, and the best of all in the last row.

    The scans start at both ends and stop at the most frequent value, which in mutation calls and
    thresholded copy number is most of the column.
    """
    zero = fill_lanes(0.0, shape)
    ones = fill_lanes(1.0, shape)
    min_lanes = fill_lanes(min_denominator, shape)
    overall_best = zero
    for column in range(len(order)):
        best = zero
        for rank, stop, step in (
            (0, np.intp(mode[column, 0]), 1),
            (order.shape[1] - 1, mode[column, 1] - 1, -1),
        ):
            s = w = zero
            ascending = step > 0
            while rank != stop:
                slot = order[column, np.uintp(rank)] & ~1
                s = s + load_lanes(table, slot, zero)
                w = w + load_lanes(table, slot + 1, zero)
                # A branch here would be mispredicted wherever values repeat irregularly.
                can_split = fill_lanes(order[column, np.uintp(rank + ascending)] & 1, shape)
                square = (sum_lanes(s * s) if multi_output else s * s) * can_split
                best = compute_lane_maximum(
                    square / compute_lane_maximum(w * (ones - w), min_lanes), best
                )
                rank += step
        store_lanes(gains, column, best)
        overall_best = compute_lane_maximum(best, overall_best)
    store_lanes(gains, len(order), overall_best)
