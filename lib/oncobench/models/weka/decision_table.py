"""WEKA's decision table."""

import numpy as np
from numba import njit

from oncobench.models.weka.cuts import TIE_TOLERANCE, TOLERANCE
from oncobench.models.weka.discretize import assign_bins, compute_mdl_edges
from oncobench.models.weka.estimator import WekaClassifier, sum_cell_weights

# The search stops after this many expansions without improvement. It also bounds the frontier.
_MAX_STALE_EXPANSIONS = 5
_MIN_IMPROVEMENT = 1e-5


class DecisionTable(WekaClassifier):
    """A look-up table on the discretised features that a best-first search selects.

    Subsets are scored by leave-one-out accuracy. A row that matches no cell gets the prior.
    As in WEKA, a cell's counts start at one, except that of the class of its first row.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    features_ : ndarray of shape (n_selected,)
        The indices of the selected features.
    keys_ : ndarray of shape (n_selected, n_cells)
        The bin indices that identify each cell.
    counts_ : ndarray of shape (n_cells, n_classes)
        The smoothed class weights of each cell.

    References
    ----------
    Kohavi (1995), The power of decision tables. ECML.
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        edges = compute_mdl_edges(X, y, w, n_classes, count_ties=False)
        bins = np.ascontiguousarray(assign_bins(X, edges).T)
        self.features_ = np.array(_search_best_first(bins, y, w), dtype=int)
        self.edges_ = edges[self.features_]
        cells = _assign_cells(bins[self.features_])
        _, first_rows = np.unique(cells, return_index=True)
        self.keys_ = bins[self.features_][:, first_rows]
        self.counts_ = sum_cell_weights(cells, len(first_rows), y, w, n_classes) + 1
        self.counts_[cells[first_rows], y[first_rows]] -= 1
        self.prior_ = np.bincount(y, w) + 1

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        bins = assign_bins(X[:, self.features_], self.edges_).T
        training_cells, query_cells = np.split(
            _assign_cells(np.hstack([self.keys_, bins])), [len(self.counts_)]
        )
        table = np.tile(self.prior_, (len(training_cells) + len(query_cells), 1))
        table[training_cells] = self.counts_
        return table[query_cells]


def _assign_cells(bins: np.ndarray) -> np.ndarray:
    """Return an index for each column of ``bins``, such that equal columns share an index."""
    cells = np.zeros(bins.shape[1], dtype=np.int64)
    for feature in bins:
        cells = cells * (feature.max() + 1) + feature
        cells = (np.cumsum(np.bincount(cells) > 0) - 1)[cells]
    return cells


def _search_best_first(bins: np.ndarray, y: np.ndarray, w: np.ndarray) -> list[int]:
    """Return the feature subset that forward best-first search selects."""
    prior = np.bincount(y, w)
    # If a row is the only evidence in its cell, it is predicted as the majority of all other rows.
    fallback_correct = (prior - np.eye(len(prior))[y] * w[:, None]).argmax(axis=1) == y
    n_bins = bins.max(axis=1) + 1
    varying = np.flatnonzero(n_bins > 1)
    # Features with one bin leave the table unchanged, so they share one constant candidate.
    candidates = np.vstack([bins[varying], np.zeros_like(y)])
    candidate_index = np.full(len(bins), len(varying))
    candidate_index[varying] = np.arange(len(varying))

    def score_extensions(subset: list[int]) -> np.ndarray:
        cells = _assign_cells(bins[subset])
        table = np.zeros(((cells.max() + 1) * n_bins.max(), len(prior)))
        correct_weight = np.zeros(len(candidates))
        _score_leave_one_out(
            cells * n_bins.max(), candidates, y, w, fallback_correct, table, correct_weight
        )
        # Summed in row order, so that rounding breaks ties between weighted scores as in WEKA.
        return 100 * correct_weight / np.cumsum(w)[-1]

    best_subset: list[int] = []
    best_score = score_extensions(best_subset)[-1]
    frontier = [(best_score, best_subset)]
    n_stale = 0
    while frontier and n_stale < _MAX_STALE_EXPANSIONS:
        _, subset = frontier.pop(0)
        features = np.delete(np.arange(len(bins)), subset)
        scores = score_extensions(subset)[candidate_index[features]]
        n_stale += 1
        for i in np.flatnonzero(scores > best_score):
            if scores[i] > best_score + _MIN_IMPROVEMENT:
                best_score = scores[i]
                best_subset = [*subset, features[i]]
                n_stale = 0
        for i in np.argsort(-scores, kind="stable")[:_MAX_STALE_EXPANSIONS]:
            frontier.append((scores[i], [*subset, features[i]]))
        frontier = sorted(frontier, key=lambda entry: -entry[0])[:_MAX_STALE_EXPANSIONS]
    return sorted(best_subset)


@njit(cache=True)
def _score_leave_one_out(
    offsets: np.ndarray,
    candidates: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    fallback_correct: np.ndarray,
    table: np.ndarray,
    correct_weight: np.ndarray,
) -> None:
    """Add to ``correct_weight`` the leave-one-out score with each candidate feature added.

    ``table`` is a buffer of shape (n_cells, n_classes); -1 in column 0 marks an empty cell.
    """
    n_classes = table.shape[1]
    for candidate in range(len(candidates)):
        for cell in range(len(table)):
            table[cell, 0] = -1.0
        for i in range(len(y)):
            cell = offsets[i] + candidates[candidate, i]
            if table[cell, 0] < 0:
                for label in range(n_classes):
                    table[cell, label] = 0.0 if label == y[i] else 1.0
            table[cell, y[i]] += w[i]
        for i in range(len(y)):
            cell = offsets[i] + candidates[candidate, i]
            predicted, max_weight = -1, 1 + TOLERANCE
            for label in range(n_classes):
                weight = table[cell, label] - (w[i] if label == y[i] else 0.0)
                if weight > max_weight + TIE_TOLERANCE:
                    predicted, max_weight = label, weight
            is_correct = fallback_correct[i] if predicted < 0 else predicted == y[i]
            if is_correct:
                correct_weight[candidate] += w[i]
