import pickle

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from oncobench.errors import NotApplicableError, UserError
from oncobench.fast.boosting import AdaBoost, GradientBoosting
from oncobench.fast.splits import find_best_splits, sort_columns

ESTIMATOR_PAIRS = [(GradientBoosting, GradientBoostingClassifier), (AdaBoost, AdaBoostClassifier)]
ESTIMATORS = [GradientBoosting, AdaBoost]
FEATURE_TRANSFORMS = {
    "expression": lambda z: z,
    "dropout": lambda z: np.maximum(z, 0).round(1),
    "copy_number": lambda z: np.clip(z.round(), -2, 2),
    "mutation": lambda z: z > 0.9,
    # Some neighbours are too close to separate, and which ones depends on the node.
    "minute": lambda z: z * 4e-6,
}


def simulate_data(kind="expression", n_classes=3, n_rows=300, n_features=12, seed=0):
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(n_rows, n_features))
    y = (latent[:, :n_classes] + rng.normal(size=(n_rows, n_classes))).argmax(axis=1)
    return FEATURE_TRANSFORMS[kind](latent).astype(np.float32), y, rng.uniform(0.5, 2, n_rows)


@pytest.mark.parametrize("kind", FEATURE_TRANSFORMS)
@pytest.mark.parametrize("n_classes", [2, 5, 11])
@pytest.mark.parametrize(("model_class", "reference_class"), ESTIMATOR_PAIRS)
def test_boosting_matches_sklearn_probabilities(model_class, reference_class, n_classes, kind):
    # Under unequal weights, only splits that divide these rows alike can tie.
    X, y, weights = simulate_data(kind, n_classes)
    model = model_class(n_estimators=8, learning_rate=0.3, random_state=0).fit(X, y, weights)
    reference = reference_class(n_estimators=8, learning_rate=0.3, random_state=0).fit(
        X, y, weights
    )
    np.testing.assert_allclose(model.predict_proba(X), reference.predict_proba(X), atol=1e-11)
    np.testing.assert_array_equal(model.predict(X), reference.predict(X))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_gradient_boosting_matches_sklearn_splits_and_leaves(n_classes):
    X, y, weights = simulate_data(n_classes=n_classes)
    model = GradientBoosting(5, max_depth=2, random_state=0).fit(X, y, weights)
    reference = GradientBoostingClassifier(n_estimators=5, max_depth=2, random_state=0)
    for index, tree in np.ndenumerate(reference.fit(X, y, weights).estimators_):
        is_internal = tree.tree_.feature >= 0
        np.testing.assert_array_equal(model.features_[index], tree.tree_.feature[is_internal])
        np.testing.assert_array_equal(model.thresholds_[index], tree.tree_.threshold[is_internal])
        np.testing.assert_allclose(
            model.values_[index], tree.tree_.value[~is_internal, 0, 0], rtol=1e-12
        )


@pytest.mark.parametrize("n_classes", [2, 4])
def test_gradient_boosting_breaks_rounding_ties_like_sklearn(n_classes):
    # Twenty features separate the classes perfectly, and differ only on unseen rows.
    rng = np.random.default_rng(1)
    y = np.arange(61) % n_classes
    X = rng.uniform(size=(61, 20)) + 2 * (y[:, None] == 0)
    params = {"n_estimators": 1, "max_depth": 1}
    for weights in rng.uniform(0.5, 2, (5, 61)):
        selected, expected = set(), set()
        for seed in range(25):
            model = GradientBoosting(**params, random_state=seed).fit(X, y, weights)
            selected.add(model.features_[0, 0, 0])
            reference = GradientBoostingClassifier(**params, random_state=seed).fit(X, y, weights)
            expected.add(reference.estimators_[0, 0].tree_.feature[0])
        assert selected == expected


@pytest.mark.parametrize("kind", FEATURE_TRANSFORMS)
def test_adaboost_matches_sklearn_stumps(kind):
    X, y, _ = simulate_data(kind)
    model, reference = (
        AdaBoost(random_state=0).fit(X, y),
        AdaBoostClassifier(random_state=0).fit(X, y),
    )
    trees = [stump.tree_ for stump in reference.estimators_]
    assert model.features_.tolist() == [tree.feature[0] for tree in trees]
    assert model.thresholds_.tolist() == [tree.threshold[0] for tree in trees]
    np.testing.assert_allclose(model.estimator_weights_, reference.estimator_weights_[: len(trees)])


@pytest.mark.parametrize("n_outputs", [1, 3])
@pytest.mark.parametrize("kind", FEATURE_TRANSFORMS)
def test_find_best_splits_matches_sklearn_error(kind, n_outputs):
    X, y, _ = simulate_data(kind, n_rows=60)
    rng = np.random.default_rng(0)
    # More nodes than lanes, from one row to all, with weights over twelve orders of magnitude.
    weights = 10 ** rng.uniform(-12, 0, (20, 60)) * (np.arange(60) <= 3 * np.arange(20)[:, None])
    tree = DecisionTreeRegressor if n_outputs == 1 else DecisionTreeClassifier
    target = y[None] if n_outputs == 1 else y == np.arange(3)[:, None]
    targets = np.tile(target.astype(float), (20, 1, 1))

    def compute_squared_error(right, w):
        sides = [side for side in (right, ~right) if w[side].any()]
        means = [np.average(target[:, side], axis=1, weights=w[side]) for side in sides]
        squares = [(target[:, s].T - m) ** 2 for s, m in zip(sides, means, strict=True)]
        return sum(w[s] @ q.sum(axis=1) for s, q in zip(sides, squares, strict=True)) / w.sum()

    splits = find_best_splits(sort_columns(X), targets, weights, rng)
    for feature, threshold, w in zip(*splits, weights, strict=True):
        expected = tree(max_depth=1, random_state=0).fit(X, y, w).apply(X) == 2
        assert compute_squared_error(X[:, feature] > threshold, w) == pytest.approx(
            compute_squared_error(expected, w), abs=1e-14
        )


@pytest.mark.parametrize("model_class", ESTIMATORS)
def test_boosting_selects_tied_features_uniformly(model_class):
    # Three identical columns, a rescaled one and a constant: the four have probability 1/4 each.
    X, y, weights = simulate_data("mutation", n_classes=2, n_rows=80)
    X = X[:, :1] * [0, 1, 1, 5, 1]
    models = [model_class(1, random_state=seed).fit(X, y, weights) for seed in range(300)]
    counts = np.bincount([model.features_.flat[0] for model in models], minlength=5)
    assert counts[0] == 0
    assert np.abs(counts[1:] - 75).max() < 25


@pytest.mark.parametrize("model_class", ESTIMATORS)
def test_boosting_is_deterministic_given_seed(model_class):
    X, y, _ = simulate_data(n_rows=30)
    X = np.tile(X, 20)
    first, repeated, other = (model_class(5, random_state=seed).fit(X, y) for seed in (0, 0, 1))
    assert pickle.dumps(first) == pickle.dumps(repeated)
    assert not np.array_equal(first.features_, other.features_)


XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 3)
EDGE_CASES = {
    "constant": (np.ones((9, 3)), np.arange(9) % 4 == 0, None),
    "separable": (np.arange(8.0)[:, None], np.arange(8) > 2, None),
    "same rows, other labels": (np.array([[0.0]] * 3 + [[1.0]] * 3), [0, 0, 1, 1, 1, 2], None),
    "zero-weight class": (np.arange(9.0)[:, None], np.arange(9) // 3, np.arange(9) < 6),
    "zero-weight row": (np.arange(6.0)[:, None] ** 2, list("aaabbb"), [1, 1, 0, 1, 1, 1]),
}


@pytest.mark.parametrize("case", EDGE_CASES)
@pytest.mark.parametrize(("model_class", "reference_class"), ESTIMATOR_PAIRS)
def test_boosting_matches_sklearn_on_edge_cases(model_class, reference_class, case):
    X, y, weights = EDGE_CASES[case]
    model, reference = (
        estimator(n_estimators=3).fit(X, y, weights) for estimator in (model_class, reference_class)
    )
    np.testing.assert_allclose(model.predict_proba(X), reference.predict_proba(X), atol=1e-12)


@pytest.mark.parametrize(("X", "learning_rate"), [(XOR, 0.1), (XOR, 30.0), (np.ones((12, 2)), 0.1)])
def test_gradient_boosting_matches_sklearn_on_zero_gain_saturation_and_ties(X, learning_rate):
    y = XOR.sum(axis=1) % 2
    model = GradientBoosting(10, learning_rate).fit(X, y)
    reference = GradientBoostingClassifier(n_estimators=10, learning_rate=learning_rate).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), reference.predict_proba(X), atol=1e-12)
    np.testing.assert_array_equal(model.predict(X), reference.predict(X))


def test_boosting_rejects_chance_level_stumps_and_single_class():
    with pytest.raises(NotApplicableError, match="beats chance"):
        AdaBoost().fit(XOR[:4], [0, 1, 1, 0])
    with pytest.raises(NotApplicableError, match="two classes"):
        GradientBoosting().fit(XOR, np.zeros(12))


@pytest.mark.parametrize(
    "params", [{"n_estimators": 0}, {"learning_rate": -1}, {"max_depth": None}, {"max_depth": 30}]
)
def test_gradient_boosting_rejects_invalid_parameters(params):
    with pytest.raises(UserError, match=next(iter(params))):
        GradientBoosting(**params).fit(XOR, np.arange(12) % 2)


@pytest.mark.parametrize("model_class", ESTIMATORS)
def test_boosting_rejects_negative_weights(model_class):
    with pytest.raises(UserError, match="none negative"):
        model_class().fit(XOR, np.arange(12) % 2, np.arange(12) - 1)
