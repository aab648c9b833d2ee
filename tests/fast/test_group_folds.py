import numpy as np
import pytest
from sklearn.model_selection import StratifiedGroupKFold

from oncobench.fast.group_folds import assign_group_folds


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("fold_count", [2, 5, 10, 20])
@pytest.mark.parametrize("stratum_count", [1, 2, 5, 30])
@pytest.mark.parametrize("has_repeated_groups", [False, True])
def test_folds_equal_scikit_learn(fold_count, stratum_count, has_repeated_groups):
    seed = fold_count * stratum_count
    rng = np.random.default_rng(seed)
    strata = np.minimum(rng.geometric(0.2, 150), stratum_count)
    groups = rng.integers(70, size=150) * 3 if has_repeated_groups else rng.permutation(150)
    splitter = StratifiedGroupKFold(fold_count, shuffle=True, random_state=seed)
    expected = np.empty(150, dtype=int)
    for fold, (_, test) in enumerate(splitter.split(strata, strata, groups)):
        expected[test] = fold
    np.testing.assert_array_equal(assign_group_folds(strata, groups, fold_count, seed), expected)
