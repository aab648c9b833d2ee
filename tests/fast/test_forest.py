"""The forests equal scikit-learn's, bit for bit."""

from unittest import mock

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import BaseDecisionTree

from oncobench.fast.forest import ForestClassifier, ForestRegressor

FORESTS = [(ForestClassifier, RandomForestClassifier), (ForestRegressor, RandomForestRegressor)]


def make_data(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.integers(20, 90), rng.integers(1, 40))).round(seed % 3)
    return X, 3 * np.digitize(X[:, 0] + rng.normal(size=len(X)), [-0.5, 0.5, 4])


@pytest.mark.parametrize(("forest_class", "stock_class"), FORESTS)
@pytest.mark.parametrize(
    ("seed", "params", "has_missing", "is_weighted"),
    [
        (0, {}, False, False),
        (1, {"max_features": 0.5}, False, False),
        (2, {"max_samples": 0.6, "max_features": "sqrt"}, False, False),
        (3, {"min_samples_leaf": 4}, False, False),
        (4, {}, True, False),
        (5, {}, False, True),
    ],
)
def test_forest_equals_stock(forest_class, stock_class, seed, params, has_missing, is_weighted):
    X, y = make_data(seed)
    if has_missing:
        X[::4, 0] = np.nan
    weights = np.arange(1, len(y) + 1) if is_weighted else None
    actual, expected = (
        estimator_class(12, random_state=seed, **params).fit(X, y, weights)
        for estimator_class in (forest_class, stock_class)
    )
    assert actual.get_params() == expected.get_params()
    assert np.array_equal(actual.feature_importances_, expected.feature_importances_)
    assert np.array_equal(actual.estimators_samples_, expected.estimators_samples_)
    for method in {"predict", "predict_proba"} & set(dir(expected)):
        assert np.array_equal(getattr(actual, method)(X + 0.3), getattr(expected, method)(X + 0.3))


@pytest.mark.parametrize("forest_class", [ForestClassifier, ForestRegressor])
def test_default_forest_validates_only_its_first_tree(forest_class):
    with mock.patch.object(
        BaseDecisionTree, "_fit", autospec=True, side_effect=BaseDecisionTree._fit
    ) as fit_tree:
        forest = forest_class(random_state=0).fit(*make_data(0))
    assert (fit_tree.call_count, len(forest.estimators_)) == (1, 100)
