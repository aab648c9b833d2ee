"""WEKA's trees that split on plain information gain: RandomTree, RandomForest and REPTree."""

import numpy as np
from numba import njit

from oncobench.models.weka.cuts import (
    ABOVE,
    BELOW,
    GAIN,
    LEFT_WEIGHT,
    TIE_TOLERANCE,
    TOLERANCE,
    SortedColumns,
    find_best_cuts,
    sort_columns,
)
from oncobench.models.weka.estimator import SeededClassifier, normalise_counts, sum_cell_weights
from oncobench.models.weka.sampling import (
    create_random_state,
    draw_bootstraps,
    draw_integer,
    make_stratified_folds,
    shuffle_rows,
)
from oncobench.models.weka.tree import LEAF, find_leaf, find_leaves

_N_TREES = 100


class RandomTree(SeededClassifier):
    """An unpruned tree that evaluates log2(n_features) + 1 random features at each node.

    It draws further features until one has a positive information gain.

    Parameters
    ----------
    random_state : int or None, default=1
        The seed of the feature sampling.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    tree_ : dict of str to ndarray
        Each node's ``feature``, ``threshold``, ``left`` child and ``value`` (class weights).

    References
    ----------
    Breiman (2001), Random forests. Machine Learning 45.
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        state = create_random_state(self.random_state)
        self.tree_ = _grow_tree(
            sort_columns(X), y, w, n_classes, X.shape[1].bit_length(), 1.0, state
        )

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        return self.tree_["value"][find_leaf(self.tree_, X)]


class RandomForest(SeededClassifier):
    """The mean of 100 random trees, each on a bootstrap drawn in proportion to the weights.

    Parameters
    ----------
    random_state : int or None, default=1
        The seed of the bootstraps and the feature sampling.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    trees_ : dict of str to ndarray
        The concatenated node arrays of all trees.
    roots_ : ndarray of shape (100,)
        The index of each tree's root in ``trees_``.

    References
    ----------
    Breiman (2001), Random forests. Machine Learning 45.
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        columns = sort_columns(X)
        state = create_random_state(self.random_state)
        max_features = X.shape[1].bit_length()
        trees = []
        for bag in draw_bootstraps(state, w, _N_TREES):
            bag_weights = np.bincount(bag, minlength=len(y)).astype(np.float64)
            trees.append(_grow_tree(columns, y, bag_weights, n_classes, max_features, 1.0, state))
        sizes = [len(tree["left"]) for tree in trees]
        self.roots_ = np.cumsum(sizes) - sizes
        self.trees_ = {key: np.concatenate([tree[key] for tree in trees]) for key in trees[0]}
        is_internal = self.trees_["left"] != LEAF
        self.trees_["left"][is_internal] += np.repeat(self.roots_, sizes)[is_internal]
        self.trees_["value"] = normalise_counts(self.trees_["value"])

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        return self.trees_["value"][find_leaves(self.trees_, X, self.roots_)].sum(axis=1)


class REPTree(SeededClassifier):
    """A decision tree with reduced-error pruning.

    It is grown on two thirds of the rows and pruned on the other third. The leaves' class weights
    then include all rows.

    Parameters
    ----------
    random_state : int or None, default=1
        The seed of the split into growing and pruning rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    tree_ : dict of str to ndarray
        Each node's ``feature``, ``threshold``, ``left`` child and ``value`` (class weights).

    References
    ----------
    Quinlan (1987), Simplifying decision trees. International Journal of Man-Machine Studies 27.
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        state = create_random_state(self.random_state)
        _, held_out = make_stratified_folds(shuffle_rows(state, np.arange(len(y))), y, 3)[0]
        growing_weights = w.copy()
        growing_weights[held_out] = 0
        tree = _grow_tree(sort_columns(X), y, growing_weights, n_classes, X.shape[1], 2.0, state)
        left = tree["left"]
        predicted = tree["value"].argmax(axis=1)
        held_out_counts = sum_cell_weights(
            find_leaf(tree, X[held_out]), len(left), y[held_out], w[held_out], n_classes
        )
        errors = np.zeros(len(left))
        for node in reversed(range(len(left))):
            subtree_errors = np.inf
            if left[node] != LEAF:
                children = slice(left[node], left[node] + 2)
                held_out_counts[node] = held_out_counts[children].sum(axis=0)
                subtree_errors = errors[children].sum()
            errors[node] = min(
                held_out_counts[node].sum() - held_out_counts[node, predicted[node]],
                subtree_errors + TIE_TOLERANCE,
            )
            if errors[node] < subtree_errors + TIE_TOLERANCE:
                left[node] = LEAF
        tree["value"] += held_out_counts
        self.tree_ = tree

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        return self.tree_["value"][find_leaf(self.tree_, X)]


def _grow_tree(
    columns: SortedColumns,
    y: np.ndarray,
    w: np.ndarray,
    n_classes: int,
    max_features: int,
    min_weight: float,
    state: np.ndarray,
) -> dict[str, np.ndarray]:
    """Grow a tree on the rows with non-zero ``w``, drawing ``max_features`` at each node."""
    rows = np.flatnonzero(w)
    max_nodes = 2 * len(rows)
    feature, left = np.full((2, max_nodes), LEAF)
    threshold = np.zeros(max_nodes)
    value = np.zeros((max_nodes, n_classes))
    feature_pool = np.arange(len(columns.rank))
    stack = np.empty((max_nodes, 3), dtype=np.int64)
    n_nodes = _split_nodes(
        columns,
        y,
        w,
        rows,
        feature_pool,
        max_features,
        min_weight,
        state,
        stack,
        feature,
        threshold,
        left,
        value,
    )
    return {
        "feature": feature[:n_nodes].copy(),
        # These trees send a value on the threshold to the right.
        "threshold": np.nextafter(threshold[:n_nodes], -np.inf),
        "left": left[:n_nodes].copy(),
        "value": value[:n_nodes].copy(),
    }


@njit(cache=True)
def _split_nodes(
    columns: SortedColumns,
    y: np.ndarray,
    w: np.ndarray,
    rows: np.ndarray,
    feature_pool: np.ndarray,
    max_features: int,
    min_weight: float,
    state: np.ndarray,
    stack: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    left: np.ndarray,
    value: np.ndarray,
) -> int:
    """Fill in the tree's arrays depth first, and return the number of nodes."""
    values, _, rank = columns
    stack[0, 0], stack[0, 1], stack[0, 2] = 0, 0, len(rows)
    n_nodes = stack_size = 1
    while stack_size:
        stack_size -= 1
        node, start, stop = stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2]
        counts = value[node]
        total = majority_weight = 0.0
        for i in range(start, stop):
            counts[y[rows[i]]] += w[rows[i]]
            total += w[rows[i]]
        for count in counts:
            majority_weight = count if count > majority_weight else majority_weight
        if total < 2 * min_weight or total - majority_weight < TOLERANCE:
            continue

        best_gain = cut = left_weight = 0.0
        best_feature = -1
        n_undrawn = len(feature_pool)
        batch_size = max_features
        while n_undrawn and best_gain <= TOLERANCE:
            for last in range(n_undrawn - 1, n_undrawn - 1 - batch_size, -1):
                drawn = draw_integer(state, last + 1)
                feature_pool[drawn], feature_pool[last] = feature_pool[last], feature_pool[drawn]
            candidates = feature_pool[n_undrawn - batch_size : n_undrawn]
            cuts = find_best_cuts(columns, y, w, counts, rows[start:stop], candidates, 0.0, 0.0)
            for i in range(batch_size):
                gain = cuts[GAIN, i]
                if gain > best_gain + TIE_TOLERANCE or (
                    gain > best_gain - TIE_TOLERANCE and candidates[i] < best_feature
                ):
                    best_gain = gain
                    best_feature = candidates[i]
                    left_weight = cuts[LEFT_WEIGHT, i]
                    cut = (cuts[BELOW, i] + cuts[ABOVE, i]) / 2
                    cut = cut if cut > cuts[BELOW, i] else cuts[ABOVE, i]
            n_undrawn -= batch_size
            batch_size = 1
        # Only REPTree makes a leaf when its best cut leaves a side below ``min_weight``.
        below_min_weight = left_weight < min_weight or total - left_weight < min_weight
        if best_gain <= TOLERANCE or (min_weight > 1 and below_min_weight):
            continue

        middle = start
        for i in range(start, stop):
            if values[best_feature, rank[best_feature, rows[i]]] < cut:
                rows[i], rows[middle] = rows[middle], rows[i]
                middle += 1
        feature[node], threshold[node], left[node] = best_feature, cut, n_nodes
        stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2] = n_nodes + 1, middle, stop
        stack[stack_size + 1, 0], stack[stack_size + 1, 1], stack[stack_size + 1, 2] = (
            n_nodes,
            start,
            middle,
        )
        n_nodes += 2
        stack_size += 2
    return n_nodes
