import numpy as np
import pytest

from oncobench.models.deep.fitting import draw_validation_mask
from oncobench.models.inner_folds import make_inner_folds
from oncobench.models.svm import SupportVectorMachine


@pytest.mark.parametrize("seed", range(10))
def test_inner_folds_are_grouped_and_stratified(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat([0, 1, 2], rng.integers(5, 30, 3)))
    groups = rng.permutation(np.repeat(range(len(labels)), rng.integers(1, 5, len(labels))))
    y = labels[groups]
    folds = make_inner_folds(5, y, groups, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(y)))
    assert all(set(groups[train]).isdisjoint(groups[test]) for train, test in folds)
    test_class_counts = [np.bincount(labels[np.unique(groups[test])]) for _, test in folds]
    assert np.ptp(test_class_counts, axis=0).max() <= 1
    is_validation = draw_validation_mask(y, groups, np.random.RandomState(seed))
    assert is_validation.any()
    assert set(groups[is_validation]).isdisjoint(groups[~is_validation])


def test_svm_with_groups_is_not_overconfident_on_noise():
    rng = np.random.default_rng(0)
    groups = np.arange(200) // 5
    X = rng.normal(size=(40, 30))[groups]
    X_new = rng.normal(size=(100, 30))
    confidences = [
        SupportVectorMachine().fit(X, groups % 2, groups=g).predict_proba(X_new).max(axis=1).mean()
        for g in (groups, None)
    ]
    assert confidences[0] < 0.6 < 0.7 < confidences[1]
