"""Properties of all 18 classifiers, and cases with an oracle other than WEKA."""

import pickle

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import DecisionTreeClassifier

from oncobench.errors import UserError
from oncobench.models import weka
from oncobench.models.weka import cuts, sampling
from oncobench.models.weka.c45 import estimate_errors

X, y = make_classification(150, 6, n_informative=4, n_classes=3, flip_y=0.1, random_state=0)


@pytest.fixture(params=weka.__all__)
def model(request):
    return getattr(weka, request.param)()


def test_classifier_is_invariant_to_string_labels_float32_and_pickling(model):
    X_float32 = X.astype(np.float32)
    expected = model.fit(X_float32.astype(float), y).predict_proba(X_float32.astype(float))
    model.fit(X_float32, np.array(["Basal", "Her2", "LumA"])[y])
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(X_float32), expected
    )


def test_classifier_predicts_rows_independently(model):
    model.fit(X, y)
    after_outliers = model.predict_proba(np.vstack([X[:5] * [50, 1, 1, 50, 1, 1], X + 0.3]))[5:]
    np.testing.assert_allclose(after_outliers, model.predict_proba(X + 0.3), atol=1e-9)


def test_classifier_never_predicts_zero_weight_class(model):
    proba = model.fit(X, y, sample_weight=y != 1).predict_proba(X)
    assert proba.shape == (150, 3)
    assert not proba[:, 1].any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_classifier_returns_probabilities_on_degenerate_data(model, seed):
    rng = np.random.default_rng(seed)
    n = [2, 3, 7, 40][seed % 4]
    rows = rng.integers(1 + seed % 3, size=(n, 3)).astype(float)
    weights = rng.uniform(0.01, 3, n) if seed >= 6 else None
    proba = model.fit(rows, np.arange(n) % 3, weights).predict_proba(rng.normal(size=(9, 3)))
    assert proba.min() >= 0
    np.testing.assert_allclose(proba.sum(axis=1), 1)


@pytest.mark.parametrize("weights", [np.ones(3), -np.ones(150), np.zeros(150)])
def test_fit_rejects_invalid_weights(weights):
    with pytest.raises(UserError, match="one weight for each of the 150 rows"):
        weka.J48().fit(X, y, weights)


@pytest.mark.parametrize("seed", range(20))
def test_find_best_cuts_matches_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(200, 1)).round(seed % 3)
    labels, w = rng.choice(3, 200, p=[0.8, 0.1, 0.1]), rng.choice([0.5, 1, 2.3], 200)
    rows, min_weight = rng.permutation(200)[:90], float(seed % 4 * 8)
    counts = np.bincount(labels[rows], w[rows], 3)
    gains = []
    for threshold in np.unique(values[rows])[:-1]:
        side = rows[values[rows, 0] <= threshold]
        left = np.bincount(labels[side], w[side], 3)
        sides = [left, np.maximum(counts - left, 0)]
        if min(map(sum, sides)) >= min_weight - 1e-9:
            child_entropy = sum(s.sum() * entropy(s, base=2) for s in sides) / counts.sum()
            gains.append(entropy(counts, base=2) - child_entropy)
    columns = cuts.sort_columns(values)
    best_cuts = cuts.find_best_cuts(columns, labels, w, counts, rows, np.arange(1), min_weight, 0.0)
    assert best_cuts[cuts.GAIN, 0] == pytest.approx(max(gains, default=-1))
    assert best_cuts[cuts.CANDIDATE_COUNT, 0] == len(gains)


def test_decision_stump_matches_sklearn_entropy_tree():
    w = np.random.default_rng(0).uniform(0.5, 2, len(y))
    tree = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(X, y, w)
    model = weka.DecisionStump().fit(X, y, w)
    np.testing.assert_allclose(model.predict_proba(X), tree.predict_proba(X))


def test_logistic_matches_maximum_likelihood_estimate():
    unpenalised = LogisticRegression(C=np.inf, tol=1e-10, max_iter=1000).fit(X, y)
    model = weka.Logistic().fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), unpenalised.predict_proba(X), atol=1e-4)


def test_ibk_matches_nearest_neighbour_within_training_range():
    queries = (X[:-1] + 2 * X[1:]) / 3
    nearest = make_pipeline(MinMaxScaler(), KNeighborsClassifier(1)).fit(X, y)
    np.testing.assert_array_equal(weka.IBk().fit(X, y).predict(queries), nearest.predict(queries))


@pytest.mark.parametrize(("rows", "limit"), [(6, 0.206), (9, 0.143), (1, 0.750)])
def test_estimate_errors_matches_quinlan_for_pure_leaf(rows, limit):
    assert estimate_errors(np.array([rows, 0.0])) / rows == pytest.approx(limit, abs=5e-4)


def test_j48_uses_training_value_as_threshold():
    rows = np.array([1, 2, 3, 4, 11, 12, 13, 14.0])[:, None]
    tree = weka.J48().fit(rows, [0, 0, 0, 0, 1, 1, 1, 1])
    assert tree.predict([[4], [4.1]]).tolist() == [0, 1]


def test_oner_requires_six_rows_per_interval():
    rows = np.arange(20.0)[:, None]
    assert weka.OneR().fit(rows, rows[:, 0] >= 6).predict([[0]]).tolist() == [False]
    assert weka.OneR().fit(rows, rows[:, 0] >= 5).predict([[0]]).tolist() == [True]


def test_draw_bootstraps_samples_in_proportion_to_weights():
    weights = np.array([0, 1, 2, 5, 0.5, 1.5])
    draws = sampling.draw_bootstraps(sampling.create_random_state(0), weights, 10_000)
    np.testing.assert_allclose(np.bincount(draws.ravel()) / draws.size, weights / 10, atol=0.006)
