"""Ranks within the rows of a matrix, from NumPy's vectorised unstable sort."""

from typing import Literal

import numpy as np


def rank_rows(values: np.ndarray, ties: Literal["min", "average"]) -> np.ndarray:
    """Return each value's rank in its row, from 1. NaN ranks after every number.

    Without NaN, it equals ``scipy.stats.rankdata(values, ties, axis=1)``.
    """
    values = np.ascontiguousarray(values)
    order = np.argsort(values, axis=1)
    order += np.arange(len(values))[:, None] * values.shape[1]
    ordered = values.ravel()[order]
    is_run_start = np.ones(values.shape, bool)
    is_run_start[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    run_starts = np.flatnonzero(is_run_start)
    run_lengths = np.diff(run_starts, append=values.size)
    run_ranks = run_starts % values.shape[1] + 1.0
    if ties == "average":
        run_ranks += (run_lengths - 1) / 2
    ranks = np.empty(values.size)
    ranks[order.ravel()] = np.repeat(run_ranks, run_lengths)
    return ranks.reshape(values.shape)
