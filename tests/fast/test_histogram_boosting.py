import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

from oncobench.data import load_cohort
from oncobench.errors import UserError
from oncobench.fast.columns import DistinctColumns
from oncobench.fast.histogram_boosting import HistogramBoosting


def compute_max_difference(X, y, weight=None, **params):
    """Return the largest difference from scikit-learn's probabilities, on rows not trained on."""
    n_train = 3 * len(y) // 4
    actual, expected = (
        model(max_iter=15, **params)
        .fit(X[:n_train], y[:n_train], sample_weight=None if weight is None else weight[:n_train])
        .predict_proba(X[n_train:])
        for model in (HistogramBoosting, HistGradientBoostingClassifier)
    )
    return np.abs(actual - expected).max()


@pytest.mark.parametrize("max_bins", [32, 255])
def test_histogram_boosting_matches_sklearn_on_real_data(max_bins):
    cohort = load_cohort("starter/BRCA/mirna")
    assert (
        compute_max_difference(
            cohort.X.to_numpy()[:, :60], cohort.y.to_numpy(str), max_bins=max_bins
        )
        < 1e-6
    )


@pytest.mark.parametrize("seed", range(8))
def test_histogram_boosting_matches_sklearn_on_random_data(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.integers(80, 400), rng.integers(3, 20)))
    X[:, 1::3] = X[:, 1::3].round()
    n_classes = 2 + seed % 3
    y = (X[:, :3] @ rng.normal(size=(3, n_classes)) + rng.normal(size=(len(X), n_classes))).argmax(
        1
    )
    params = {"max_bins": [16, 32, 255][seed % 3], "l2_regularization": seed % 2}
    assert (
        compute_max_difference(X, y, rng.uniform(0.2, 3, len(y)) if seed > 3 else None, **params)
        < 1e-6
    )


def test_histogram_boosting_rejects_invalid_max_bins():
    with pytest.raises(UserError, match="max_bins is 300"):
        HistogramBoosting(max_bins=300).fit(np.eye(4), [0, 0, 1, 1])


@pytest.mark.parametrize("model", [XGBClassifier(n_estimators=10), HistogramBoosting(10)])
def test_distinct_columns_preserves_predictions(model):
    rng = np.random.default_rng(0)
    copy_numbers = rng.integers(-2, 3, (200, 6)).astype(float)
    X, y = (
        np.c_[np.ones(200), copy_numbers.repeat(3, axis=1)],
        copy_numbers[:, 0] + copy_numbers[:, 3] > 0,
    )
    X_test = rng.integers(-2, 3, (50, X.shape[1]))
    expected = model.fit(X, y).predict_proba(X_test)
    pipeline = make_pipeline(DistinctColumns(), model).fit(X, y)
    assert pipeline[0].kept_.tolist() == [1, 4, 7, 10, 13, 16]
    np.testing.assert_allclose(pipeline.predict_proba(X_test), expected, atol=1e-6)
