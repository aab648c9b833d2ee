import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from oncobench import Grid, KFold, Model
from oncobench.errors import UserError
from oncobench.evaluation.folds import subsample_training_folds, to_fold_data
from oncobench.models.auto import Auto, BestModality, Concatenation, Vote, expert
from oncobench.models.auto.numeric import AutoRegressor
from oncobench.models.auto.stacking import fit_stacking_weights
from oncobench.models.inner_folds import assign_folds
from oncobench.models.tuning import TunedClassifier


def simulate_classes(n, p, shift, class_priors=(0.5, 0.5), seed=0):
    """Class k has its k-th feature raised by ``shift``."""
    rng = np.random.default_rng(seed)
    y = rng.choice(len(class_priors), n, p=class_priors)
    return rng.normal(size=(n, p)) + shift * np.eye(len(class_priors), p)[y], y


def fit_and_score(model, X, y, train_size, **fit_params):
    return balanced_accuracy_score(
        y[train_size:],
        model.fit(X[:train_size], y[:train_size], **fit_params).predict(X[train_size:]),
    )


@pytest.mark.parametrize("features", [10, 200])
def test_discriminant_solves_ridge_regularised_covariance(features):
    X, y = simulate_classes(90, features, 2, (0.4, 0.3, 0.3))
    coef = expert._fit_discriminants(expert._CachedMatrix(X), y >= 0, y, np.ones(90), 3)[0][-1]
    ridge = expert.PENALTIES[-1] * max(1, features / 90) ** 0.5
    oracle = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    means, covariance = oracle.means_, oracle.covariance_ + ridge * np.eye(features)
    expected = np.linalg.solve(covariance, (means - means.mean(axis=0)).T).T
    np.testing.assert_allclose(coef, expected, atol=1e-8)


def test_stacking_without_prior_matches_balanced_logistic_regression():
    X, y = simulate_classes(20_000, 2, 1, (0.8, 0.2))
    X[:, 0] *= -1
    weights, offsets = fit_stacking_weights(
        X.T[:, :, None] * [0, 1], y, np.ones(len(y)), np.zeros(2), 0
    )
    oracle = LogisticRegression(C=1e6, class_weight="balanced").fit(X, y)
    np.testing.assert_allclose(weights, oracle.coef_[0], atol=0.005)
    assert offsets[1] - offsets[0] == pytest.approx(oracle.intercept_[0], abs=0.005)


def test_auto_beats_logistic_regression_on_rare_class_and_sparse_signal():
    X, y = simulate_classes(2200, 1000, 2.5, (0.6, 0.33, 0.07))
    baseline_score = fit_and_score(make_pipeline(StandardScaler(), LogisticRegression()), X, y, 200)
    assert fit_and_score(Auto(), X, y, 200) > baseline_score + 0.15


def test_auto_scores_at_chance_on_noise():
    assert fit_and_score(Auto(), *simulate_classes(2100, 300, 0), 100) == pytest.approx(
        0.5, abs=0.04
    )


def test_auto_probabilities_are_calibrated():
    X, y = simulate_classes(11_000, 30, 1, (0.8, 0.2))
    p = Auto().fit(X[:1000], y[:1000]).predict_proba(X[1000:])[:, 1]
    bins = pd.DataFrame({"p": p, "y": y[1000:]}).groupby(pd.qcut(p, 5)).mean()
    np.testing.assert_allclose(bins["p"], bins["y"], atol=0.05)


def simulate_modalities():
    (first, y), rng = simulate_classes(1200, 10, 1.3), np.random.default_rng(1)
    second = rng.normal(size=first.shape) + 1.3 * np.eye(2, 10)[y]
    X = np.c_[first, second, rng.normal(size=(len(y), 500))]
    return X, y, {"first": 10, "second": 10, "noise": 500}


def test_auto_combines_modalities_and_downweights_noise():
    X, y, blocks = simulate_modalities()
    fused, single = Auto(), BestModality()
    assert (
        fit_and_score(fused, X, y, 200, blocks=blocks)
        > fit_and_score(single, X, y, 200, blocks=blocks) + 0.04
    )
    assert single.report_["best_modality"] != "noise"
    effects = np.abs(fused.compute_effects())
    assert effects[:, 20:].max() < 0.2 * effects[:, :20].max()


@pytest.mark.parametrize("model", [Auto, BestModality, Concatenation, Vote])
def test_fusion_handles_missing_modality(model):
    X, y, blocks = simulate_modalities()
    X[::3, :10], X[1::3, 10:20] = np.nan, np.nan
    assert fit_and_score(model(), X, y, 300, blocks=blocks) > 0.75


def test_auto_fitted_state_is_arrays_independent_of_sample_count():
    small_state, large_state = (vars(Auto().fit(*simulate_classes(n, 15, 1))) for n in (40, 400))
    arrays = {name for name, value in small_state.items() if isinstance(value, np.ndarray)}
    assert small_state.keys() - arrays == {"random_state", "n_features_in_", "report_"}
    assert all(small_state[name].shape == large_state[name].shape for name in arrays)


def test_inner_fold_assignment_does_not_split_groups():
    groups = np.arange(120) // 3
    assert pd.Series(assign_folds(groups % 4, groups, 5, 0)).groupby(groups).nunique().eq(1).all()


def test_auto_rejects_invalid_weights_and_blocks():
    X, y = simulate_classes(30, 4, 1)
    with pytest.raises(UserError, match="positive numbers"):
        Auto().fit(X, y, np.zeros(30))
    with pytest.raises(UserError, match="do not add up"):
        Auto().fit(X, y, blocks={"a": 3})


def test_auto_excludes_samples_of_zero_weight():
    X, y = simulate_classes(60, 4, 1)
    groups = np.arange(60) // 2
    weighted = Auto().fit(X, y, np.arange(60) < 40, groups)
    expected = Auto().fit(X[:40], y[:40], groups=groups[:40])
    np.testing.assert_array_equal(weighted.predict_proba(X), expected.predict_proba(X))


def test_tuned_classifier_matches_grid_search():
    X, y = simulate_classes(120, 40, 1, (0.7, 0.3))
    candidates, folds = {"C": [1e-4, 0.1, 100]}, StratifiedKFold(3, shuffle=True, random_state=0)
    model = TunedClassifier(LogisticRegression(), candidates, random_state=0).fit(X, y)
    reference = GridSearchCV(
        LogisticRegression(), candidates, cv=folds, scoring="balanced_accuracy"
    )
    np.testing.assert_allclose(model.predict_proba(X), reference.fit(X, y).predict_proba(X))


@pytest.mark.parametrize("class_weight", ["balanced", None])
def test_balanced_rule_corrects_tuned_classifier_for_priors_once(class_weight, simulate):
    cohort = simulate(classes=2)
    cohort = cohort.select_subset(cohort.y.index[(cohort.y == "class0") | (np.arange(90) < 30)])
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(class_weight=class_weight))
    model = Model("tuned", TunedClassifier(pipeline, {"logisticregression__C": [1]}, cv=2))
    learner = Grid([model], balanced=True).build_learner(model)
    fitted = learner.fit(to_fold_data(cohort), cohort.bound_task)
    np.testing.assert_allclose(fitted.class_priors, [0.5, 0.5] if class_weight else [0.75, 0.25])


def test_subsampled_folds_are_nested_and_do_not_split_groups(simulate):
    cohort = simulate(n=240, per_patient=2)
    folds = KFold(5).split(cohort)
    small, large, full = (
        subsample_training_folds(folds, [cohort], fraction)[cohort.name][0]
        for fraction in (0.25, 0.5, 1)
    )
    assert set(small.train) < set(large.train) < set(full.train)
    np.testing.assert_array_equal(full.train, folds[cohort.name][0].train)
    np.testing.assert_array_equal(small.test, full.test)
    assert cohort.groups.iloc[small.train].value_counts().eq(2).all()
    assert cohort.y.iloc[small.train].value_counts().tolist() == [16, 16, 16]


def test_auto_clips_predictions_only_in_heavy_tailed_block():
    rng = np.random.default_rng(0)
    normal = rng.normal(size=(200, 20))
    logarithms = rng.normal(size=(200, 20))
    X = np.c_[normal, np.exp(1.5 * logarithms)]
    model = AutoRegressor().fit(X, normal[:, 0] + X[:, 20].clip(max=10), blocks={"a": 20, "b": 20})
    samples = np.zeros((3, 40))
    samples[:, 0] = [0, 100, 200]
    steps = np.diff(model.predict(samples))
    assert steps[0] > 1
    assert steps[1] == pytest.approx(steps[0], rel=1e-4)
    samples[:, 0] = 0
    samples[:, 20] = [0, 1e4, 1e5]
    steps = np.diff(model.predict(samples))
    assert steps[0] > 1
    assert steps[1] == pytest.approx(0, abs=1e-6)


def test_linearisation_preserves_clipped_predictions_for_mutations(monkeypatch):
    rng = np.random.default_rng(0)
    X = (rng.random((400, 60)) < np.geomspace(0.01, 0.2, 60)).astype(float)
    y = X.sum(axis=1) + rng.normal(size=400)
    X[rng.random(X.shape) < 0.1] = np.nan
    linear = AutoRegressor().fit(X[:300], y[:300])
    monkeypatch.setattr("oncobench.models.auto.modalities._is_heavy_tailed", lambda *_: True)
    clipped = AutoRegressor().fit(X[:300], y[:300])
    assert np.isinf(linear.z_limits_).all()
    assert (linear.scale_ > 1.2 * clipped.scale_).any()
    np.testing.assert_allclose(linear.predict(X[300:]), clipped.predict(X[300:]), atol=1e-5)
