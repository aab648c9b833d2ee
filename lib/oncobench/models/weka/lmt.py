"""Logistic model trees."""

from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from oncobench.models.weka.c45 import Splitter
from oncobench.models.weka.estimator import SeededClassifier
from oncobench.models.weka.logitboost import N_FOLDS, LogitBooster
from oncobench.models.weka.sampling import make_stratified_folds
from oncobench.models.weka.tree import Node, find_leaf, flatten_tree

_MIN_ROWS = 15
_MAX_ROUNDS = 200


@dataclass(eq=False)
class _ModelNode(Node):
    """A node with its model's error counts on the training rows and on held-out rows."""

    errors: int = 0
    held_out_errors: int = 0


class LMT(SeededClassifier):
    """Logistic model tree: C4.5 splits, LogitBoost models and CART pruning.

    Each node continues to boost its parent's model. The number of rounds is cross-validated at the
    root, and again at every node only if the root selects 0.

    Parameters
    ----------
    random_state : int or None, default=1
        The seed of the bootstrap that emulates unequal sample weights.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    tree_ : dict of str to ndarray
        Each node's ``feature``, ``threshold``, ``left`` child and ``value`` (coefficients).
    mean_ : ndarray of shape (n_features,)
        The feature means, which are subtracted before a leaf's model is applied.

    References
    ----------
    Landwehr, Hall and Frank (2005), Logistic model trees. Machine Learning 59.
    """

    supports_weights = False

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        splitter = Splitter(X, y, w)
        booster = LogitBooster(X, y, w)
        all_rows = np.arange(len(y))
        zero_model = booster.create_zero_model()
        root_rounds = booster.select_n_rounds(zero_model, all_rows, _MAX_ROUNDS)

        def grow_subtree(model: np.ndarray, rows: np.ndarray, held_out: np.ndarray) -> _ModelNode:
            is_root = model is zero_model
            n_rounds = 0
            if len(rows) >= N_FOLDS:
                n_rounds = root_rounds or booster.select_n_rounds(model, rows, _MAX_ROUNDS)
            model, misclassified = booster.boost_model(model, rows, held_out, n_rounds)
            node = _ModelNode(model)
            node.errors = int(misclassified[: len(rows)].sum())
            node.held_out_errors = int(misclassified[len(rows) :].sum())
            # Any subtree of a root with no training errors would be pruned.
            can_improve = node.errors or not is_root
            if can_improve and len(rows) > _MIN_ROWS and (split := splitter.find_split(rows)):
                node.feature, node.threshold = split
                # WEKA's inner folds follow the order in which its search leaves the rows.
                rows = rows[splitter.columns.rank[-1, rows].argsort()]
                sides = zip(
                    splitter.partition_rows(node, rows),
                    splitter.partition_rows(node, held_out),
                    strict=True,
                )
                node.children = tuple(grow_subtree(model, *side) for side in sides)
            return node

        root = grow_subtree(zero_model, all_rows, all_rows[:0])
        breakpoints = np.array(
            [0.0, *(link.penalty for link in _find_weakest_links(root, len(y))), 1.0]
        )
        if root.children:
            penalties = np.sqrt(breakpoints[:-1] * breakpoints[1:])[::-1]
            errors = np.zeros(len(penalties))
            for rows, held_out in make_stratified_folds(all_rows, y, N_FOLDS):
                tree = grow_subtree(zero_model, rows, held_out)
                links = _find_weakest_links(tree, len(rows))
                for i, penalty in enumerate(penalties):
                    errors[i] += _count_held_out_errors(
                        tree, _select_pruned_nodes(links, penalty)
                    ) / len(held_out)
            for node in _select_pruned_nodes(
                _find_weakest_links(root, len(y)), penalties[errors.argmin()]
            ):
                node.children = ()
        self.tree_ = flatten_tree(root)
        self.mean_ = booster.mean

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        leaves = find_leaf(self.tree_, X)
        scores = np.empty((len(X), len(self.learned_)))
        for leaf in np.unique(leaves):
            model = self.tree_["value"][leaf]
            rows = leaves == leaf
            scores[rows] = (X[rows] - self.mean_) @ model[:, :-1].T + model[:, -1]
        return softmax(scores, axis=1)


class _PruningStep(NamedTuple):
    """An internal node, and the penalty per leaf at which it is pruned."""

    penalty: float
    node: _ModelNode


def _find_weakest_links(root: _ModelNode, n_rows: int) -> list[_PruningStep]:
    """Return the steps of cost-complexity pruning.

    Subtrees that do not reduce the training errors are removed from ``root`` in place.
    """
    steps: list[_PruningStep] = []
    pruned: set[_ModelNode] = set()

    def collect_links(node: _ModelNode) -> tuple[int, int, list[_PruningStep]]:
        if not node.children or node in pruned:
            return node.errors, 1, []
        left, right = node.children
        left_errors, n_left_leaves, left_links = collect_links(left)
        right_errors, n_right_leaves, right_links = collect_links(right)
        errors = left_errors + right_errors
        n_leaves = n_left_leaves + n_right_leaves
        if errors >= node.errors:
            # As in WEKA, the ancestors' totals reflect this pruning only at the next step.
            node.children = ()
            return errors, n_leaves, []
        link = _PruningStep((node.errors - errors) / n_rows / (n_leaves - 1), node)
        return errors, n_leaves, [link, *left_links, *right_links]

    while links := collect_links(root)[2]:
        steps.append(min(links, key=lambda link: link.penalty))
        pruned.add(steps[-1].node)
    return steps


def _select_pruned_nodes(links: list[_PruningStep], penalty: float) -> set[_ModelNode]:
    return {link.node for link in takewhile(lambda link: link.penalty <= penalty, links)}


def _count_held_out_errors(node: _ModelNode, pruned: set[_ModelNode]) -> int:
    if not node.children or node in pruned:
        return node.held_out_errors
    return sum(_count_held_out_errors(child, pruned) for child in node.children)
