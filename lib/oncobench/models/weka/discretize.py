"""Supervised discretisation by minimum description length.

Fayyad and Irani (1993), Multi-interval discretization of continuous-valued attributes for
classification learning. IJCAI.
"""

import numpy as np

from oncobench.models.weka.cuts import (
    CANDIDATE_COUNT,
    GAIN,
    compute_entropy,
    compute_midpoints,
    find_best_cuts,
    sort_columns,
)
from oncobench.models.weka.estimator import build_class_weights


def compute_mdl_edges(
    X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int, *, count_ties: bool
) -> np.ndarray:
    """Return each feature's ascending bin edges as a row, padded with infinity.

    The cost of encoding a cut counts all boundaries between rows if ``count_ties``, as in the
    paper, and otherwise only those between distinct values.
    """
    columns = sort_columns(X)
    weights = build_class_weights(y, w, n_classes)
    edges: list[list[float]] = [[] for _ in range(X.shape[1])]
    pending = [(np.arange(len(y)), np.arange(X.shape[1]))]
    while pending:
        rows, features = pending.pop()
        counts = weights[rows].sum(axis=0)
        if np.count_nonzero(counts) < 2:
            continue
        cuts = find_best_cuts(columns, y, w, counts, rows, features, 0.0, 0.0)
        # Encoding the cut is a lower bound on the cost, which excludes most features cheaply.
        n_candidates = len(rows) - 1 if count_ties else np.maximum(cuts[CANDIDATE_COUNT], 1)
        saving = cuts[GAIN] * counts.sum() - np.log2(n_candidates)
        shortlist = np.flatnonzero(saving > 0)
        if not len(shortlist):
            continue
        features, thresholds = features[shortlist], compute_midpoints(cuts[:, shortlist])
        goes_left = (X[rows[:, None], features] <= thresholds).T
        cost = np.log2(3.0 ** np.count_nonzero(counts) - 2) - _compute_class_code_length(counts)
        for side in (goes_left, ~goes_left):
            cost = cost + _compute_class_code_length(side @ weights[rows])
        for i in np.flatnonzero(saving[shortlist] > cost):
            edges[features[i]].append(thresholds[i])
            pending += [(rows[side], features[i : i + 1]) for side in (goes_left[i], ~goes_left[i])]
    padded = np.full((len(edges), max(map(len, edges))), np.inf)
    for feature, feature_edges in enumerate(edges):
        padded[feature, : len(feature_edges)] = sorted(feature_edges)
    return padded


def _compute_class_code_length(counts: np.ndarray) -> np.ndarray:
    return (counts > 0).sum(axis=-1) * compute_entropy(counts)


def assign_bins(X: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return the bin index of each value of ``X``; a value on an edge is in the lower bin."""
    bins = np.zeros(X.shape, dtype=np.int64)
    for edge in edges.T:
        bins += edge < X
    return bins
