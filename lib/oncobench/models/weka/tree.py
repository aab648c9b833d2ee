"""A fitted binary tree as flat arrays, and its traversal."""

from dataclasses import dataclass
from typing import Self

import numpy as np

LEAF = -1


@dataclass(eq=False)
class Node:
    """A node while a tree is grown and pruned. ``x[feature] <= threshold`` takes the first child.

    Attributes
    ----------
    value
        The node's output as a leaf: class weights, or a model's coefficients.
    """

    value: np.ndarray
    feature: int = LEAF
    threshold: float = 0.0
    children: tuple[Self, ...] = ()


def flatten_tree(root: Node) -> dict[str, np.ndarray]:
    """Return a tree as arrays over its nodes. A node's right child follows its left one."""
    nodes, left = [root], []
    for node in nodes:
        left.append(len(nodes) if node.children else LEAF)
        nodes.extend(node.children)
    return {
        "feature": np.array([node.feature for node in nodes]),
        "threshold": np.array([node.threshold for node in nodes]),
        "left": np.array(left),
        "value": np.array([node.value for node in nodes]),
    }


def find_leaves(tree: dict[str, np.ndarray], X: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """Return the leaf that each row reaches from each root, of shape (n_samples, n_roots)."""
    current_nodes = np.tile(roots, len(X))
    active = np.flatnonzero(tree["left"][current_nodes] != LEAF)
    while len(active):
        nodes = current_nodes[active]
        goes_right = X[active // len(roots), tree["feature"][nodes]] > tree["threshold"][nodes]
        nodes = tree["left"][nodes] + goes_right
        current_nodes[active] = nodes
        active = active[tree["left"][nodes] != LEAF]
    return current_nodes.reshape(len(X), len(roots))


def find_leaf(tree: dict[str, np.ndarray], X: np.ndarray) -> np.ndarray:
    """Return the leaf that each row reaches in a single tree."""
    return find_leaves(tree, X, np.array([0]))[:, 0]
