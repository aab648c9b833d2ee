"""C4.5's splits and pessimistic pruning, as a tree (J48) and as a list of rules (PART)."""

import math

import numpy as np
from scipy.special import ndtri

from oncobench.models.weka.cuts import (
    CANDIDATE_COUNT,
    GAIN,
    LEFT_WEIGHT,
    TOLERANCE,
    compute_entropy,
    compute_midpoints,
    find_best_cuts,
    sort_columns,
)
from oncobench.models.weka.estimator import WekaClassifier
from oncobench.models.weka.rules import Rule, compute_coverage_mask, find_first_matches
from oncobench.models.weka.tree import Node, find_leaf, flatten_tree

_CONFIDENCE = 0.25
_MIN_WEIGHT = 2.0
_Z = float(ndtri(1 - _CONFIDENCE))
# The smaller tree is preferred unless its estimated errors are higher by more than this.
_PRUNING_MARGIN = 0.1 + TOLERANCE


class Splitter:
    """Select C4.5's split (release 8) for any subset of a training set.

    References
    ----------
    Quinlan (1996), Improved use of continuous attributes in C4.5. JAIR 4.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, w: np.ndarray) -> None:
        self.X, self.y, self.w = X, y, w
        self.columns = sort_columns(X)
        self.n_classes = int(y.max()) + 1

    def make_leaf(self, rows: np.ndarray) -> Node:
        """Return a leaf that holds the class weights of ``rows``."""
        return Node(np.bincount(self.y[rows], self.w[rows], self.n_classes))

    def partition_rows(self, node: Node, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the ``rows`` that go to the left child of ``node``, and those that go right."""
        left = self.X[rows, node.feature] <= node.threshold
        return rows[left], rows[~left]

    def find_split(self, rows: np.ndarray) -> tuple[int, float] | None:
        """Return the feature and threshold of the best split of ``rows``, or None.

        It has the highest gain ratio among the splits with at least average information gain.
        """
        counts = self.make_leaf(rows).value
        total = counts.sum()
        if min(total, len(rows)) < 2 * _MIN_WEIGHT - TOLERANCE or total - counts.max() < TOLERANCE:
            return None
        min_side_weight = min(max(0.1 * total / self.n_classes, _MIN_WEIGHT), 25.0)
        if len(rows) < 2 * min_side_weight - TOLERANCE:
            return None
        features = np.arange(self.X.shape[1])
        cuts = find_best_cuts(
            self.columns, self.y, self.w, counts, rows, features, min_side_weight, 1e-5
        )
        gains = cuts[GAIN] - np.log2(np.maximum(cuts[CANDIDATE_COUNT], 1)) / total
        informative = gains > TOLERANCE
        if not informative.any():
            return None
        features = features[informative & (gains >= gains[informative].mean() - 1e-3)]
        left = cuts[LEFT_WEIGHT, features]
        ratios = gains[features] / compute_entropy(np.column_stack([left, total - left]))
        feature = int(features[np.argmax(ratios >= ratios.max() - TOLERANCE)])
        # C4.5's thresholds are values that occur in the training set.
        values = self.columns.values[feature]
        return feature, values[
            values.searchsorted(compute_midpoints(cuts[:, feature]), "right") - 1
        ]


def estimate_errors(counts: np.ndarray) -> float:
    """Return the upper confidence limit on the errors of a leaf with class weights ``counts``."""
    weights = counts.tolist()
    total = sum(weights)
    return _compute_error_limit(total, total - max(weights)) if total > TOLERANCE else 0.0


def _compute_error_limit(total: float, errors: float) -> float:
    if errors < 1:
        # The normal approximation is invalid here, so interpolate from the exact limit at 0 errors.
        zero_error_limit = total * (1 - _CONFIDENCE ** (1 / total))
        return zero_error_limit + errors * (_compute_error_limit(total, 1) - zero_error_limit)
    if errors + 0.5 >= total:
        return max(total, errors)
    rate = (errors + 0.5) / total
    margin = _Z * math.sqrt(rate * (1 - rate) / total + (_Z / (2 * total)) ** 2)
    return total * (rate + _Z**2 / (2 * total) + margin) / (1 + _Z**2 / total)


class J48(WekaClassifier):
    """C4.5 decision tree, with gain-ratio splits and pessimistic pruning.

    A leaf has a weight of at least 2. Pruning uses a confidence of 0.25 and subtree raising.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    tree_ : dict of str to ndarray
        Each node's ``feature``, ``threshold``, ``left`` child and ``value`` (class weights).

    References
    ----------
    Quinlan (1993), C4.5: Programs for Machine Learning. Morgan Kaufmann.

    Examples
    --------
    All the classifiers in ``oncobench.models.weka`` are used in the same way.

    >>> from oncobench.models.weka import J48
    >>> X = [[1], [2], [3], [11], [12], [13]]
    >>> y = ["normal", "normal", "normal", "tumour", "tumour", "tumour"]
    >>> J48().fit(X, y).predict([[2], [12]]).tolist()
    ['normal', 'tumour']
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        splitter = Splitter(X, y, w)
        rows = np.arange(len(y))
        root, _ = _grow_tree(splitter, rows)
        _prune_tree(splitter, root, rows)
        self.tree_ = flatten_tree(root)

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        return self.tree_["value"][find_leaf(self.tree_, X)]


def _grow_tree(splitter: Splitter, rows: np.ndarray) -> tuple[Node, float]:
    """Return a subtree and its training errors, collapsing splits that do not reduce them."""
    node = splitter.make_leaf(rows)
    errors = node.value.sum() - node.value.max()
    if split := splitter.find_split(rows):
        node.feature, node.threshold = split
        left_rows, right_rows = splitter.partition_rows(node, rows)
        left, left_errors = _grow_tree(splitter, left_rows)
        right, right_errors = _grow_tree(splitter, right_rows)
        if left_errors + right_errors < errors - 1e-3:
            node.children = (left, right)
            errors = left_errors + right_errors
    return node, errors


def _prune_tree(splitter: Splitter, node: Node, rows: np.ndarray) -> float:
    """Prune ``node`` by subtree replacement or raising, and return its estimated errors."""
    node.value = splitter.make_leaf(rows).value
    leaf_errors = estimate_errors(node.value)
    if not node.children:
        return leaf_errors
    left, right = node.children
    left_rows, right_rows = splitter.partition_rows(node, rows)
    tree_errors = _prune_tree(splitter, left, left_rows) + _prune_tree(splitter, right, right_rows)
    larger_child = right if right.value.sum() >= left.value.sum() - TOLERANCE else left
    branch_errors = _estimate_subtree_errors(splitter, larger_child, rows)
    if leaf_errors <= min(tree_errors, branch_errors) + _PRUNING_MARGIN:
        node.children = ()
        return leaf_errors
    if branch_errors <= tree_errors + _PRUNING_MARGIN:
        node.feature, node.threshold = larger_child.feature, larger_child.threshold
        node.children = larger_child.children
        return _prune_tree(splitter, node, rows)
    return tree_errors


def _estimate_subtree_errors(splitter: Splitter, subtree: Node, rows: np.ndarray) -> float:
    """Return the estimated errors of ``subtree`` when it is evaluated on ``rows``."""
    errors = 0.0
    pending = [(subtree, rows)]
    while pending:
        node, node_rows = pending.pop()
        if node.children:
            pending += zip(node.children, splitter.partition_rows(node, node_rows), strict=True)
        else:
            errors += estimate_errors(splitter.make_leaf(node_rows).value)
    return errors


class PART(WekaClassifier):
    """A list of rules, each the largest leaf of a partial C4.5 tree on the rows still uncovered.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    rules_ : list of Rule
        The rules, in the order in which they are tried. The last is empty.
    counts_ : ndarray of shape (n_rules, n_classes)
        The class weights of the training rows that each rule classifies.

    References
    ----------
    Frank and Witten (1998), Generating accurate rule sets without global optimization. ICML.
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        splitter = Splitter(X, y, w)
        rows = np.arange(len(y))
        self.rules_ = []
        counts = []
        while len(rows):
            rule, covered = _find_best_leaf(splitter, rows)
            self.rules_.append(rule)
            counts.append(covered)
            rows = rows[~compute_coverage_mask(rule, X, rows)]
        self.counts_ = np.array(counts)

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        return self.counts_[find_first_matches(self.rules_, X)]


def _find_best_leaf(splitter: Splitter, rows: np.ndarray) -> tuple[Rule, np.ndarray]:
    """Grow a partial tree, purer side first; return its largest leaf's path and class weights."""
    node = splitter.make_leaf(rows)
    split = splitter.find_split(rows)
    if split is None:
        return [], node.value
    node.feature, node.threshold = split
    sides = splitter.partition_rows(node, rows)
    impurity = compute_entropy(np.array([splitter.make_leaf(side).value for side in sides]))
    purer = int(impurity[1] < impurity[0] - TOLERANCE)
    explored = {purer: _find_best_leaf(splitter, sides[purer])}
    # The other side is explored only if the purer one was pruned back to a leaf.
    if not explored[purer][0]:
        explored[1 - purer] = _find_best_leaf(splitter, sides[1 - purer])
    if not any(path for path, _ in explored.values()):
        tree_errors = sum(estimate_errors(counts) for _, counts in explored.values())
        if estimate_errors(node.value) <= tree_errors + _PRUNING_MARGIN:
            return [], node.value
    side = max(sorted(explored), key=lambda side: round(explored[side][1].sum(), 6))
    path, counts = explored[side]
    return [(node.feature, node.threshold, bool(side)), *path], counts
