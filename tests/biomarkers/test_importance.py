from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.metrics import balanced_accuracy_score

from oncobench import Grid, KFold, evaluate
from oncobench.biomarkers.importance import Importance, iter_fitted_folds, reasons
from oncobench.biomarkers.modalities import summarize_modalities
from oncobench.biomarkers.recorded import RECORDED_AUTO
from oncobench.errors import UserError
from oncobench.evaluation.folds import Fold
from oncobench.models.auto import Auto
from oncobench.models.steps import TopFeatures


def evaluate_model(cohort, split=None, model=RECORDED_AUTO, **options):
    (run,) = evaluate(cohort, Grid([model], baselines=False, **options), split or KFold(3))
    return run


def compute_margin(model, X, labels, k):
    """Return the mean centred log probability of class ``k`` in its rows minus other classes'."""
    log_proba = np.log(model.predict_proba(X))
    means = pd.Series(log_proba[:, k] - log_proba.mean(axis=1)).groupby(labels).mean().to_numpy()
    return means[k] - np.delete(means, k).mean()


def test_recorded_model_keeps_predictions_and_is_restored_from_cache(simulate):
    cohort = simulate(missing=0.1)
    run = evaluate_model(cohort)
    np.testing.assert_array_equal(run.test.proba, evaluate_model(cohort, model="auto").test.proba)
    for fold in iter_fitted_folds(evaluate_model(cohort)):  # The second evaluation reads the cache.
        np.testing.assert_allclose(fold.model.predict_proba(fold.X), run.test.proba[fold.rows])


def test_importance_sums_to_margin_and_matches_permutation_importance(simulate):
    run = evaluate_model(
        simulate(p=6).select_subset([f"S{i:04d}" for i in range(90) if i % 3 or i < 45])
    )
    fold = next(iter_fitted_folds(run))
    importance = Importance.of(run).by_fold.loc[("class1", 0)]
    assert importance.sum() == pytest.approx(
        compute_margin(fold.model, fold.X, fold.labels, 1), rel=1e-4
    )
    reference = permutation_importance(
        fold.model,
        fold.X,
        fold.labels,
        scoring=lambda model, X, y: compute_margin(model, X, y, 1),
        n_repeats=60,
        random_state=0,
    )
    standard_error = reference.importances_std / np.sqrt(60)
    assert (abs(importance - reference.importances_mean) <= 4 * standard_error + 1e-6).all()
    assert importance.max() > 10 * standard_error.max()


def test_importance_is_zero_for_feature_informative_only_in_training(simulate):
    cohort = simulate(n=120, classes=2, signal=0)
    class_sign = np.where(cohort.y == "class0", 1.0, -1.0)
    X = cohort.X.assign(f0=cohort.X["f0"] - class_sign, f1=np.r_[3 * class_sign[:80], np.zeros(40)])
    rows = np.arange(120)
    split = {cohort.name: [Fold(rows[:80], rows[:0], rows[80:])]}
    importance = Importance.of(evaluate_model(replace(cohort, X=X.astype(np.float32)), split))
    assert importance.effects.loc["class0"].abs().idxmax() == "f1"
    assert importance.mean.loc["class0", "f1"] == pytest.approx(0, abs=1e-6)
    top_features = importance.leaders(1)[["class", "feature", "direction"]].to_numpy().tolist()
    assert top_features == [["class0", "f0", "lower"], ["class1", "f0", "higher"]]


def test_importance_ranks_informative_features_first_and_stably(simulate):
    cohort = simulate(p=200, signal=1.5)
    real, null = (Importance.of(evaluate_model(c)) for c in (cohort, cohort.shuffle_labels()))
    assert set(real.leaders(1)["feature"]) <= {"f0", "f1", "f2", "f3", "f4"}
    assert real.stability(3).mean() > null.stability(3).mean() + 0.3


def test_ranking_and_stability_match_manual_calculation():
    index = pd.MultiIndex.from_product([["a", "b"], range(3)], names=["class", "fold"])
    values = [[4, 4, 1, 0], [4, 4, 1, 0], [1, 1, 4, -3], *[[0, 0, 0, 0]] * 3]
    by_fold = pd.DataFrame(values, index, pd.Index(list("wxyz"), name="feature"), dtype=float)
    importance = Importance(by_fold, by_fold.groupby("class").mean())
    ranking = importance.rank_features(2).query("`class` == 'a'")
    assert ranking["rank"].tolist() == [1, 1, 3, 4]
    assert ranking["folds_in_top"].tolist() == [3, 2, 1, 0]
    assert ranking["share"].tolist() == [3 / 8, 3 / 8, 2 / 8, -1 / 8]
    # A model without weights must not look perfectly stable.
    assert importance.stability(2).to_dict() == pytest.approx({"a": (2 + 1 + 1) / 6, "b": 0})
    assert set(importance.leaders(2)["class"]) == {"a"}


def test_importance_omits_classes_absent_from_training_or_test_set(simulate):
    cohort = simulate(n=120, classes=4, signal=2)
    rows = np.arange(120)
    code = rows % 4
    fold = Fold(rows[(rows < 80) & (code != 0)], rows[:0], rows[(rows >= 80) & (code != 2)])
    importance = Importance.of(evaluate_model(cohort, {cohort.name: [fold]}))
    assert importance.mean.index.tolist() == ["class1", "class3"]
    assert (importance.mean.sum(axis=1) > 0).all()
    assert importance.stability().isna().all()


def test_feature_contributions_sum_to_predicted_log_odds(simulate):
    run = evaluate_model(simulate(missing=0.1))
    predicted, runner_up, terms, intercept = reasons(run, "S0007")
    stored = run.test.to_frame().set_index("sample").loc["S0007"]
    assert predicted == stored["predicted"] != runner_up
    odds = stored[f"p_{predicted}"] / stored[f"p_{runner_up}"]
    assert terms.sum() + intercept == pytest.approx(np.log(odds), abs=1e-4)
    # A sample at the training mean has zero contributions, so its log odds are the intercept.
    fold = next(fold for fold in iter_fitted_folds(run) if 7 in fold.rows)
    average = np.nanmean(np.delete(run.cohort.X.to_numpy(), fold.rows, axis=0), axis=0)
    proba_at_mean = dict(zip(fold.classes, fold.model.predict_proba([average])[0], strict=True))
    assert intercept == pytest.approx(
        np.log(proba_at_mean[predicted] / proba_at_mean[runner_up]), abs=1e-3
    )
    with pytest.raises(UserError, match="not a held-out sample"):
        reasons(run, "nobody")


def test_modality_contributions_identify_informative_modality(simulate):
    cohort = replace(simulate(signal=2), blocks={"signal": 5, "noise": 7})
    cohort.X.iloc[:10, 5:] = np.nan
    run = evaluate_model(cohort)
    table = summarize_modalities(run, Importance.of(run)).set_index("modality")
    assert table["samples"].tolist() == [90, 80]
    assert table.loc["signal", "share"] > 0.9
    assert table.loc["signal", "loss_without"].low > 0.3 > table.loc["noise", "loss_without"].high
    X, y = cohort.X.to_numpy(), cohort.y.to_numpy(str)
    y_pred = y.copy()
    for fold in run.folds:
        model = Auto().fit(X[fold.train], y[fold.train], blocks=cohort.blocks)
        y_pred[fold.test] = model.predict(np.where(np.arange(12) < 5, np.nan, X[fold.test]))
    score_drop = run.test.score() - balanced_accuracy_score(y, y_pred)
    assert table.loc["signal", "loss_without"].value == pytest.approx(score_drop)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": "lr"}, "kept no weights"), ({"steps": [TopFeatures(4)]}, "without steps")],
)
def test_importance_rejects_unsupported_run(simulate, options, message):
    with pytest.raises(UserError, match=message):
        Importance.of(evaluate_model(simulate(missing=0.1), **options))
