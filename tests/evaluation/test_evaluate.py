from dataclasses import replace

import numpy as np
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn import ensemble, metrics, naive_bayes
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.covariance import OAS
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from oncobench import Grid, Holdout, KFold, Model, evaluate, winners
from oncobench.errors import UserError
from oncobench.models.registry import get_model_families
from oncobench.models.resamplers import Resampler
from oncobench.models.steps import TopFeatures
from oncobench.run_context import RunContext, use_run_context

SEED = {"random_state": 0}
REFERENCE_PIPELINES = {
    "gnb": [naive_bayes.GaussianNB()],
    "bnb": [naive_bayes.BernoulliNB()],
    "cnb": [naive_bayes.ComplementNB()],
    "dt": [DecisionTreeClassifier(**SEED)],
    "rf": [ensemble.RandomForestClassifier(**SEED)],
    "gb": [ensemble.GradientBoostingClassifier(n_estimators=5, **SEED)],
    "xgb": [XGBClassifier(n_estimators=5, n_jobs=1, **SEED)],
    "hgb": [ensemble.HistGradientBoostingClassifier(max_iter=5, **SEED)],
    "ada": [ensemble.AdaBoostClassifier(n_estimators=5, **SEED)],
    "lgbm": [LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1, **SEED)],
    "catboost": [CatBoostClassifier(5, verbose=0, allow_writing_files=False, **SEED)],
    "knn": [StandardScaler(), KNeighborsClassifier()],
    "svm": [StandardScaler(), SVC()],
    "qda": [
        StandardScaler(),
        QuadraticDiscriminantAnalysis(solver="eigen", covariance_estimator=OAS()),
    ],
    "lr": [StandardScaler(), LogisticRegression()],
}


def test_model_families_have_published_sizes():
    assert get_model_families()["ml"] == list(REFERENCE_PIPELINES)
    assert (len(get_model_families()["dl"]), len(get_model_families()["weka"])) == (20, 18)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", REFERENCE_PIPELINES)
def test_evaluate_matches_sklearn_pipeline_on_same_folds(simulate, name):
    cohort = simulate(n=150, signal=0.6, per_patient=2, missing=0.05)
    cohort = replace(cohort, X=(cohort.X + 1).clip(lower=0))
    folds = KFold(3).split(cohort)
    grid = Grid([name], steps=[TopFeatures(8, "anova")], rounds=5, baselines=False, fast=False)
    results = evaluate(cohort, grid, folds)

    X, y = cohort.X.to_numpy(), cohort.y.factorize(sort=True)[0]
    pipeline = make_pipeline(
        SimpleImputer(strategy="median"), SelectKBest(k=8), *REFERENCE_PIPELINES[name]
    )
    splits = [(fold.train, fold.test) for fold in folds[cohort.name]]
    expected = cross_val_predict(pipeline, X, y, cv=splits).ravel()
    np.testing.assert_array_equal(results.one().predicted, expected)
    scores = results.scores().iloc[0]
    assert scores["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(y, expected)
    )
    if name != "svm":
        proba = cross_val_predict(pipeline, X, y, cv=splits, method="predict_proba")
        np.testing.assert_allclose(results.one().proba, proba, atol=1e-4)


def test_evaluate_scores_noise_at_chance_unless_prepared_before_split(simulate):
    noise = [simulate(60, 2000, 2, signal=0, seed=seed, name=f"noise{seed}") for seed in range(6)]
    grid = Grid(["lr", "gnb"], steps=[TopFeatures(20, "anova")], baselines=False)
    leak_free = evaluate(noise, grid).scores()
    leaky = evaluate(noise, grid, prepare="before_split").scores()
    assert leak_free["balanced_accuracy"].mean() == pytest.approx(0.5, abs=0.07)
    assert leaky["balanced_accuracy"].min() > 0.75
    assert (set(leak_free["protocol"]), set(leaky["protocol"])) == ({"leak-free"}, {"as published"})


def test_evaluate_never_fits_on_test_rows(simulate):
    class SpyTransformer(TransformerMixin, BaseEstimator):
        def fit(self, X, y):
            self.report_ = {"step": X[:, 0].tolist()}
            return self

        def transform(self, X):
            return X

    class DuplicatingSampler(BaseEstimator):
        def fit_resample(self, X, y):
            return np.vstack([X, X]), np.concatenate([y, y])

    class SpyClassifier(ClassifierMixin, BaseEstimator):
        patience = 1

        def fit(self, X, y, X_val=None, y_val=None):
            self.report_ = {"model": X[:, 0].tolist(), "stopping": X_val[:, 0].tolist()}
            return self

        def predict(self, X):
            return np.zeros(len(X))

    cohort = simulate(per_patient=3)
    cohort.X["f0"] = np.arange(90, dtype=np.float32)
    folds = KFold(3, validation=0.2).split(cohort)
    grid = Grid(
        [Model("spy", SpyClassifier())],
        [Resampler("twice", "", DuplicatingSampler())],
        [SpyTransformer()],
        baselines=False,
    )
    reports = evaluate(cohort, grid, folds).cells["report"]
    for fold, report in zip(folds[cohort.name], reports, strict=True):
        assert report["step"] == fold.train.tolist()
        assert report["model"] == fold.train.tolist() * 2
        assert report["stopping"] == fold.validation.tolist()


def test_evaluate_predicts_test_rows_independently(simulate):
    """This also covers the imputer and the scaler, which cannot be replaced with spies."""
    cohort = simulate(missing=0.2)
    folds = Holdout().split(cohort)
    changed = replace(cohort, X=cohort.X.copy())
    changed.X.iloc[folds[cohort.name][0].test[3:]] = 1000
    grid = Grid(["lr"], steps=[TopFeatures(6)], baselines=False)
    before, after = (evaluate(c, grid, folds).one().proba for c in (cohort, changed))
    np.testing.assert_array_equal(before[:3], after[:3])
    assert not np.allclose(before[3:], after[3:])


def test_evaluate_records_failed_fit_without_score(simulate):
    broken = Model("broken", LogisticRegression(C=-1))
    grid = Grid(["cnb", broken, "gnb"])
    scores = evaluate(simulate(), grid, KFold(2)).scores().set_index("model")
    assert scores["status"].tolist() == ["not_applicable", "failed", "ok", "ok", "ok"]
    assert "non-negative" in scores.loc["cnb", "reason"]
    assert "'C' parameter" in scores.loc["broken", "reason"]
    assert scores.loc[["cnb", "broken"], "balanced_accuracy"].isna().all()
    assert scores.loc["majority", "balanced_accuracy"] == pytest.approx(1 / 3)
    with (
        use_run_context(RunContext(strict=True)),
        pytest.raises(RuntimeError, match="2 fits failed"),
    ):
        evaluate(simulate(), grid, KFold(2))


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"models": ["xgbost"]}, "Did you mean 'catboost'|Did you mean 'xgb'"),
        ({"models": ["lr"], "resamplers": ["non"]}, "Did you mean 'none'"),
        ({"models": ["xgb"], "settings": {"xgb": {"max_dept": 2}}}, "Did you mean 'max_depth'"),
        ({"models": ["lr"], "only": {"ddl": []}}, "Did you mean 'dl'"),
    ],
)
def test_grid_rejects_misspelled_name(simulate, grid, message):
    with pytest.raises(UserError, match=message):
        evaluate(simulate(), Grid(**grid))


def test_grid_only_restricts_model_to_listed_cohorts(simulate):
    cohorts = [simulate(name=name, cancer="X") for name in ("a", "b")]
    grid = Grid(["lr", "gnb"], only={"lr": ["a"]}, baselines=False)
    results = evaluate(cohorts, grid, Holdout())

    def get_run_names(selection):
        return {run.model.name + " " + run.cohort.name for run in selection}

    assert get_run_names(results) == {"lr a", "gnb a", "gnb b"}
    assert get_run_names(results.keep_shared_models(["cancer"])) == {"gnb a", "gnb b"}
    assert get_run_names(results.keep_complete_cohorts()) == {"lr a", "gnb a"}


@pytest.mark.parametrize("split", [Holdout(), KFold(2)])
def test_winners_exceed_chance_on_noise_only_under_published_protocol(simulate, split):
    class SignClassifier(ClassifierMixin, BaseEstimator):
        def __init__(self, column=0):
            self.column = column

        def fit(self, X, y):
            return self

        def predict(self, X):
            return X[:, self.column] > 0

    noise = [simulate(60, 12, 2, signal=0, seed=seed, name=f"noise{seed}") for seed in range(20)]
    grid = Grid([Model(f"guess{j}", SignClassifier(j)) for j in range(12)])
    best = winners(evaluate(noise, grid, split))
    mean = best["score"].map(float).groupby(best["protocol"]).mean()
    assert mean["as published"] > 0.58
    assert mean["leak-free"] == pytest.approx(0.5, abs=0.06)
