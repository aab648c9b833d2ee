"""The folds of scikit-learn's shuffled ``StratifiedGroupKFold``, with vectorised scoring."""

import math

import numpy as np


def _select_fold(imbalances: list[float], sizes: list[float]) -> int:
    """Return the index of the lowest of ``imbalances``. A near tie goes to a smaller fold."""
    best_index, best_imbalance, best_size = 0, math.inf, math.inf
    for index, (imbalance, size) in enumerate(zip(imbalances, sizes, strict=True)):
        # The tolerances are those of np.isclose.
        is_close = abs(imbalance - best_imbalance) <= 1e-8 + 1e-5 * best_imbalance
        if imbalance < best_imbalance or (is_close and size < best_size):
            best_index, best_imbalance, best_size = index, imbalance, size
    return best_index


def assign_group_folds(
    strata: np.ndarray, groups: np.ndarray, fold_count: int, seed: int
) -> np.ndarray:
    """Return each row's fold, keeping each of ``groups`` whole and spreading each of ``strata``.

    The groups are assigned greedily, each to the fold that minimises the imbalance: the standard
    deviation between folds of their fraction of a stratum, averaged over the strata.
    """
    _, stratum_codes, stratum_sizes = np.unique(strata, return_inverse=True, return_counts=True)
    group_ids, group_codes = np.unique(groups, return_inverse=True)
    group_counts = np.zeros((len(group_ids), len(stratum_sizes)))
    np.add.at(group_counts, (group_codes, stratum_codes), 1)
    shuffled = np.random.RandomState(seed).permutation(len(group_ids))
    order = shuffled[np.argsort(-group_counts[shuffled].std(axis=1), kind="stable")]

    fold_counts = np.zeros((fold_count, len(stratum_sizes)))
    is_candidate = np.eye(fold_count)[:, :, None]
    group_folds = np.empty(len(group_ids), dtype=int)
    for group in order:
        # The axes are the candidate fold, the fold and the stratum.
        fractions = (fold_counts + is_candidate * group_counts[group]) / stratum_sizes
        imbalances = fractions.std(axis=1).mean(axis=1)
        fold = _select_fold(imbalances.tolist(), fold_counts.sum(axis=1).tolist())
        fold_counts[fold] += group_counts[group]
        group_folds[group] = fold
    return group_folds[group_codes]
