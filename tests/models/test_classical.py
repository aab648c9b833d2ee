import numpy as np
import pytest
from sklearn.covariance import OAS
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss
from sklearn.svm import SVC

from oncobench.errors import NotApplicableError
from oncobench.models import svm
from oncobench.models.catboost import CatBoost
from oncobench.models.qda import ShrunkQDA
from oncobench.models.steps import MedianImputer, TopFeatures


def to_arrays(cohort):
    return cohort.X.to_numpy(float), cohort.y.to_numpy(str)


@pytest.mark.parametrize("seed", range(3))
def test_median_imputer_matches_simple_imputer(simulate, seed):
    X, _ = to_arrays(simulate(n=10 + seed, p=2100, missing=0.7, seed=seed))
    reference = SimpleImputer(strategy="median", keep_empty_features=True).fit(X[:7])
    np.testing.assert_allclose(MedianImputer().fit(X[:7]).transform(X), reference.transform(X))


def test_top_features_matches_select_k_best(simulate):
    X, y = to_arrays(simulate(p=2100))
    expected = SelectKBest(k=30).fit(X, y).get_support()
    np.testing.assert_array_equal(TopFeatures(30, "anova").fit(X, y).get_support(), expected)
    assert set(TopFeatures(30).fit(X).get_support(True)) == set(np.argsort(X.var(axis=0))[-30:])
    assert TopFeatures(None).fit_transform(X).shape == X.shape


def test_shrunk_qda_matches_scikit_learn_on_wide_data(simulate):
    X, y = to_arrays(simulate(n=60, p=80))
    reference = QuadraticDiscriminantAnalysis(solver="eigen", covariance_estimator=OAS())
    expected = reference.fit(X[:40], y[:40]).predict_proba(X[40:])
    np.testing.assert_allclose(ShrunkQDA().fit(X[:40], y[:40]).predict_proba(X[40:]), expected)
    with pytest.raises(NotApplicableError):
        ShrunkQDA().fit(X[:5], y[:5])


@pytest.mark.parametrize("gram_rows", [6000, 10])
@pytest.mark.parametrize("classes", [2, 4])
def test_svm_matches_svc_and_calibrates_probabilities(simulate, classes, gram_rows, monkeypatch):
    monkeypatch.setattr(svm, "_MAX_GRAM_ROWS", gram_rows)
    X, y = to_arrays(simulate(n=400, classes=classes))
    weight = np.where(y[:200] == "class0", 2.0, 1.0)
    model = svm.SupportVectorMachine().fit(X[:200], y[:200], weight)
    expected = SVC().fit(X[:200], y[:200], weight).predict(X[200:])
    np.testing.assert_array_equal(model.predict(X[200:]), expected)
    assert log_loss(y[200:], model.predict_proba(X[200:])) < 0.7 * np.log(classes)


def test_catboost_disables_histogram_cache_on_wide_data(simulate):
    for p, expected in [(20, "PerTree"), (1400, "PerTreeLevel")]:
        X, y = to_arrays(simulate(n=30, p=p))
        assert CatBoost(1).fit(X, y).booster_.get_all_params()["sampling_frequency"] == expected
