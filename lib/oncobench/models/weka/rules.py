"""The representation of rules, and their coverage of rows."""

import numpy as np

# Every condition must hold: (feature, threshold, whether the value must exceed the threshold).
type Rule = list[tuple[int, float, bool]]


def compute_coverage_mask(rule: Rule, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return a mask of the ``rows`` that ``rule`` covers. An empty rule covers all."""
    covered = np.ones(len(rows), dtype=bool)
    for feature, threshold, above in rule:
        covered &= (X[rows, feature] > threshold) == above
    return covered


def find_first_matches(rules: list[Rule], X: np.ndarray) -> np.ndarray:
    """Return the index of the first rule that covers each row; ``rules[-1]`` must be empty."""
    rows = np.arange(len(X))
    return np.argmax([compute_coverage_mask(rule, X, rows) for rule in rules], axis=0)
