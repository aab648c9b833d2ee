import copy
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier
from statsmodels.stats.proportion import proportion_confint

from oncobench import Grid, KFold, Model, compare, evaluate, load_model, winners
from oncobench.errors import UserError
from oncobench.own import manuscript, model_selection, wording
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.cross_validation import Criterion, estimate_cv_score
from oncobench.tasks.classification import Classification


def make_random_models(count):
    """Models that split at random, and so make unrelated errors."""
    tree = partial(ExtraTreeClassifier, max_features=1, max_depth=2)
    return [Model(f"guess{seed}", tree(random_state=seed)) for seed in range(count)]


@pytest.mark.usefixtures("default_fits")
def test_leaderboard_matches_scikit_learn_metrics(expression):
    result = compare(*expression(signal=0.8), models=["lr", "gnb"], resamplers=["none", "under"])
    leaderboard = result.leaderboard.set_index(["model", "resampler"])
    assert len(leaderboard) == 8
    for run, repeats in result.repeated_predictions.groupby(["model", "resampler"]):
        scores = []
        for _, rows in repeats.groupby("repeat"):
            y, predicted, proba = rows["label"], rows["predicted"], rows.filter(regex="^p_")
            assert len(rows) == rows["sample"].nunique() == 60
            scores.append(
                [
                    metrics.balanced_accuracy_score(y, predicted),
                    metrics.f1_score(y, predicted, average="macro"),
                    metrics.matthews_corrcoef(y, predicted),
                    metrics.roc_auc_score(y, proba, multi_class="ovr"),
                ]
            )
        actual = leaderboard.loc[run, ["balanced_accuracy", "macro_f1", "mcc", "auc"]]
        assert actual.tolist() == pytest.approx(np.mean(scores, axis=0))
    assert leaderboard.index[0] == (result.winner.model.name, result.winner.resampler)
    assert result.beats_chance
    assert re.search("and (it beats|they beat) chance", " ".join(repr(result).split()))


def test_folds_and_refit_match_scikit_learn_pipeline(expression):
    X, y = expression()
    result = compare(X, y, models=["lr"])
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    rows = result.predictions.query("model == 'lr'").set_index("sample")
    test = rows.index[rows["fold"] == 0]
    expected = pipeline.fit(X.drop(test), y.drop(test)).predict_proba(X.loc[test])
    assert rows.loc[test].filter(regex="^p_").to_numpy() == pytest.approx(expected, abs=2e-3)
    new, _ = expression(seed=1)
    proba = result.model.predict(new).filter(regex="^p_").to_numpy()
    assert proba == pytest.approx(pipeline.fit(X, y).predict_proba(new), abs=2e-3)


def test_compare_is_invariant_to_data_layout(expression):
    X, y = expression(signal=0.6)
    shuffled = X.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    first = compare(X, y, models=["dt", "lr"])
    second = compare(shuffled.T, y[::-1], models=["dt", "lr"])
    pd.testing.assert_frame_equal(first.predictions, second.predictions)
    assert first.score == second.score


@pytest.mark.usefixtures("default_fits")
def test_best_of_random_models_does_not_beat_chance(expression):
    result = compare(*expression((20, 20), signal=0), models=make_random_models(40), folds=2)
    # The top of the leaderboard alone would have said that it does.
    assert result.winner.test.estimate().low > result.chance
    assert not result.beats_chance
    assert result.score.value == pytest.approx(0.5, abs=0.1)
    assert wording.answer(result)[0].startswith("No model was shown to beat chance")


def test_constant_prediction_scores_at_chance(expression):
    models = [Model(name, DummyClassifier()) for name in ("one", "two")]
    result = compare(*expression((3, 40), names="ba", signal=0), models=models)
    assert result.score.value == 0.5
    assert not result.beats_chance


def test_winner_is_distinct_from_thirty_dummy_models(expression):
    dummies = [Model(f"dummy{number}", DummyClassifier()) for number in range(30)]
    result = compare(*expression((20, 20), signal=3), models=["lr", "gnb", *dummies], folds=2)
    assert result.rivals.set_index("against")["distinct"].sum() == 30
    assert "A tie here does not make them equal. Logistic regression is listed first" in " ".join(
        wording.answer(result)
    )


def test_feature_filter_applies_only_to_default_tree_models(expression, monkeypatch):
    monkeypatch.setattr(Classification, "default_models", ("dt", "gnb"))
    monkeypatch.setattr(model_selection, "FILTERED_MODELS", ("dt",))
    X, y = expression(genes=600)
    result = compare(X, y, folds=2)

    def get_feature_counts(results):
        return {run.model.name: run.fit_results[0].report["features"] for run in results}

    assert get_feature_counts(result.results) == {"dt": 500, "gnb": 600, "majority": 600}
    assert get_feature_counts(compare(X, y, models=["dt"], folds=2).results)["dt"] == 600
    assert "For Decision tree, the 500 features" in manuscript.methods(result)

    # A model that was scored on a selection is saved with it, and needs no other features.
    monkeypatch.setattr(Classification, "default_models", ("dt",))
    monkeypatch.setattr(model_selection, "FILTERED_FEATURE_COUNT", 20)
    model, support = compare(X, y, folds=2).model, SelectKBest(k=20).fit(X, y).get_support()
    assert model.predict(X.loc[:, support])["predicted"].tolist() == y.tolist()
    with pytest.raises(UserError, match="too many features"):
        model.predict(X.loc[:, ~support].join(X.loc[:, support].iloc[:, :10]))


def test_leaderboard_keeps_inapplicable_model(expression):
    X, y = expression()
    result = compare(X - 7, y, models=["cnb", "gnb"])
    assert result.leaderboard["model"].tolist()[:2] == ["gnb", "cnb"]
    row = result.leaderboard.iloc[1]
    assert (row["status"], np.isnan(row["balanced_accuracy"])) == ("not_applicable", True)
    assert "non-negative" in row["reason"]
    with pytest.raises(UserError, match=r"No model could be fitted.\n.*non-negative"):
        compare(X - 7, y, models=["cnb"])


@pytest.mark.parametrize(("folds", "used"), [(2, 2), (5, 5), (10, 10), (20, 12)])
def test_compare_drops_class_below_three_patients_for_any_fold_count(expression, folds, used):
    result = compare(*expression((12, 4, 3, 2), names="abcd"), models=["gnb"], folds=folds)
    rows = result.predictions.query("model == 'gnb'")
    assert rows["label"].value_counts().to_dict() == {"a": 12, "b": 4, "c": 3}
    assert rows["fold"].nunique() == used
    assert "class d, which has under 3 patients (2)" in " ".join(wording.read_and_dropped(result))
    assert "b (4), c (3)" in result.findings[-1].text


def test_patients_and_duplicates_stay_in_one_fold(expression):
    X, y = expression()
    X.iloc[10] = X.iloc[0]
    labels = y.to_frame().assign(person=[f"P{i // 2}" for i in range(60)])
    result = compare(X, labels, target="subtype", group="person", models=["gnb"])
    fold = result.predictions.query("model == 'gnb'").set_index("sample")["fold"]
    assert fold.groupby(labels["person"]).nunique().max() == 1
    assert fold.iloc[[0, 1, 10, 11]].nunique() == 1
    assert result.cohort.groups.nunique() == 29


@pytest.mark.usefixtures("default_fits")
def test_always_wrong_lists_mislabelled_sample(expression):
    X, y = expression(signal=3)
    y.iloc[0] = "Basal"
    misclassified = compare(X, y, models=["lr", "gnb", "knn"]).always_wrong
    assert misclassified.iloc[:, :3].to_numpy().tolist() == [["S0-000", "Basal", "LumA"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["xgboost"]}, "Unknown model 'xgboost'. Did you mean"),
        ({"models": ["majority"]}, "at least one model"),
        ({"resamplers": ["smot"]}, "Did you mean 'smote'"),
        ({"seed": 2**40}, "The seed must be"),
    ],
)
def test_compare_rejects_invalid_option_before_reading(options, message, tmp_path):
    (empty_file := tmp_path / "empty.csv").touch()
    with pytest.raises(UserError, match=message):
        compare(empty_file, empty_file, **options)


def test_compare_identifies_top_features_and_informative_modality(expression):
    X, y = expression(signal=2)
    noise = expression(signal=0, seed=5)[0].set_axis(X.index).add_prefix("N")
    result = compare({"rna": X, "noise": noise}, y, models=["auto", "gnb"], folds=3)
    result = copy.deepcopy(result)  # A result is plain data.
    first = result.top_features(3)["feature"].str.extract(r"^rna\W+GENE(\d+)$")[0].astype(int)
    assert len(first) == 9
    assert (first < 10).all()
    modalities = result.modalities.set_index("modality")
    assert modalities["share"]["rna"] > 0.9
    assert modalities["loss_without"]["rna"].low > 0.2 > modalities["loss_without"]["noise"].high
    assert type(result.model.classifier).__name__ != "RecordedAuto"
    assert compare(X, y, models=["gnb"], folds=3).top_features().empty


@pytest.mark.usefixtures("default_fits")
def test_perfect_score_has_jeffreys_interval_for_any_model_count(expression):
    X, y = expression((40, 40), signal=6, names="ab")
    expected = proportion_confint(80 / 1.5, 80 / 1.5, method="jeffreys")[0]
    for models in (["lr"], ["lr", "gnb", "dt"]):
        result = compare(X, y, models=models)
        assert result.score.low <= result.score.value <= result.score.high == 1
        assert result.score.low == pytest.approx(expected, abs=0.01)
        assert result.leaderboard["balanced_accuracy_low"][0] == pytest.approx(expected)


def test_all_models_share_one_decision_rule(expression, tmp_path):
    X, y = expression((170, 30), genes=12, signal=0.45, names="ab")
    weighted = Model("weighted", LogisticRegression(class_weight="balanced"), scaled=True)
    result = compare(X, y, models=["auto", "lr", "rf", weighted])
    assert not result.rivals["distinct"].any()
    assert result.results.one(model="lr").score() > result.results.one(model="auto").score() - 0.05
    predicted = result.predictions.set_index("model")
    for model, threshold in (("lr", 0.15), ("rf", 0.1501), ("weighted", 0.5)):
        assert (
            (predicted.loc[model, "p_b"] > threshold) == (predicted.loc[model, "predicted"] == "b")
        ).all()
    compare(X, y, models=["lr"]).model.save(tmp_path)
    new = load_model(tmp_path).predict(X)
    assert ((new["p_b"] > 0.15) == (new["predicted"] == "b")).all()
    assert new["p_b"].between(0.15, 0.5).any()


def test_few_patients_with_many_samples_are_not_significant():
    label = np.repeat([0, 1] * 3, 50)
    ids, patients, proba = np.arange(300), np.arange(300) // 50, np.eye(2)[label]
    best = ClassPredictions(["a", "b"], ids, patients, patients % 3, label, label, proba)
    inverted = replace(best, predicted=1 - label, proba=1 - proba)
    assert (
        not Criterion("balanced_accuracy")
        .compare_with_alternatives(best, {"rival": inverted})["distinct"]
        .any()
    )
    assert (best.estimate() - inverted.estimate()).p_value == 2 / 2**6
    assert estimate_cv_score(best).low < 0.5


def test_noise_has_no_top_features_or_misclassified_list(expression):
    result = compare(*expression(signal=0), models=["auto", "lr"])
    assert not result.beats_chance
    assert result.top_features().empty
    assert result.always_wrong.empty
    assert "clearly worse" not in repr(result)


@pytest.mark.usefixtures("default_fits")
def test_shuffled_baseline_averages_its_shuffles(expression):
    X, y = expression((15, 15), genes=10, signal=4, names="ab")
    result = [compare(X, y, models=["gnb"], seed=10 * seed, folds=2) for seed in range(4)]
    means = [
        item.leaderboard.set_index("model")["balanced_accuracy"]["shuffled"] for item in result
    ]
    shuffle_scores = [run.test.score() for item in result for run in item.shuffles]
    assert means == pytest.approx(np.reshape(shuffle_scores, (4, 10)).mean(axis=1))
    assert np.ptp(means) < 0.25 < np.ptp(shuffle_scores)


@pytest.mark.parametrize("validation", [0, 0.25])
def test_winners_minimizes_loss_metric(simulate, validation):
    grid = Grid(["lr", Model("guess", DummyClassifier(strategy="stratified"))])
    result = winners(evaluate(simulate(), grid, KFold(3, validation=validation)), metric="brier")
    assert set(result["classifier"]) == {"Logistic regression"}
    assert all(score.value < 0.5 for score in result["score"])


def test_grid_rejects_regressor_for_classes(simulate):
    class Untagged(BaseEstimator):
        def fit(self, X, y):
            return self

        def predict(self, X):
            return np.full(len(X), 0.4)

    with pytest.raises(UserError, match="is a regressor"):
        Grid([Model("ridge", make_pipeline(StandardScaler(), Ridge()))])
    results = evaluate(simulate(), Grid([Model("mine", Untagged())], baselines=False))
    assert results.scores()["status"].tolist() == ["failed"]
