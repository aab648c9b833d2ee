"""``validate`` reports a saved model's adjusted effect, and its gain over the clinical model."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats

from oncobench import compare, validate
from oncobench.errors import UserError
from oncobench.io.signatures import Signature
from oncobench.tasks.registry import TASKS

EFFECT_KEYS = {"classes": "odds_ratio", "survival": "hazard_ratio", "continuous": "slope"}


@pytest.fixture(scope="module")
def get_model(make_study):
    return cache(lambda task: make_study(task).compare(repeats=1).model)


def make_clinical_study(make_study, task, seed=1, age_effect=0.2, size=150):
    """Return a study with a numeric covariate that follows the risk, and an unrelated category."""
    rng = np.random.default_rng(seed + 100)
    risk = rng.normal(size=size)
    study = make_study(task, size, seed, risk)
    study.labels["age"] = (60 + 8 * (age_effect * risk + rng.normal(size=size))).round(1)
    study.labels["stage"] = rng.choice(["I", "II", "III"], size)
    return study


def fit_statsmodels(task, labels, design):
    if task == "survival":
        return sm.PHReg(labels["months"], design, labels["dead"], ties="breslow").fit()
    if task == "classes":
        return sm.Logit(labels["y"] == "b", sm.add_constant(design)).fit(disp=False)
    return sm.OLS(labels["y"], sm.add_constant(design)).fit()


@pytest.mark.parametrize("subject", ["model", "signature"])
@pytest.mark.parametrize("task", TASKS)
def test_adjusted_effect_and_test_agree_with_statsmodels(make_study, get_model, task, subject):
    study = make_clinical_study(make_study, task)
    study.labels.iloc[:7, study.labels.columns.get_loc("age")] = np.nan
    if subject == "model":
        result = study.validate(get_model(task), covariates=["age", "stage"])
        predictions = get_model(task).predict(study.X).set_index("sample")
        score = predictions.iloc[:, 0]
        if task == "classes":
            positive = result.positive
            score = special.logit(predictions[f"p_{positive}"].clip(1e-6, 1 - 1e-6))
            study.labels["y"] = np.where(study.labels["y"] == positive, "b", "a")
    else:
        weights = pd.Series({"G0": 1.0, "G1": 0.5, "G9": -0.2})
        signature = Signature("risk", tuple(weights.index), tuple(weights))
        options = study.options | ({"positive": "b"} if task == "classes" else {})
        result = validate(signature, study.X, study.labels, covariates=["age", "stage"], **options)
        score = study.X[weights.index] @ weights
    labels = study.labels.assign(score=score / score.std()).dropna()
    design = pd.get_dummies(labels[["age", "stage"]], drop_first=True).astype(float)
    reduced = fit_statsmodels(task, labels, design)
    full = fit_statsmodels(task, labels, design.assign(score=labels["score"]))
    expected = np.array([np.asarray(full.params)[-1], *np.asarray(full.conf_int())[-1]])
    expected_p = stats.chi2.sf(2 * (full.llf - reduced.llf), 1)
    if task == "continuous":
        expected_p = full.compare_f_test(reduced)[1]
    else:
        expected = np.exp(expected)

    summary, key = result.summary, EFFECT_KEYS[task]
    assert [summary[key + suffix] for suffix in ("", "_low", "_high")] == pytest.approx(
        expected, rel=1e-3
    )
    assert np.log(summary["association_p_value"]) == pytest.approx(np.log(expected_p), rel=1e-3)
    assert summary["clinical_samples"] == 143
    assert summary["gain"] == pytest.approx(summary["combined_score"] - summary["clinical_score"])
    assert 0 < summary["gain_low"] < summary["gain"] < summary["gain_high"]
    assert "improves on the clinical model (age and stage)" in repr(result)


def test_score_that_repeats_a_covariate_gains_nothing(make_study, get_model):
    study = make_clinical_study(make_study, "survival", age_effect=6)
    summary = study.validate(get_model("survival"), covariates=["age"]).summary
    assert summary["beats_chance"]
    assert summary["clinical_score"] > 0.7
    assert summary["gain_low"] < 0 < summary["gain_high"]
    assert summary["hazard_ratio_low"] < 1 < summary["hazard_ratio_high"]


def test_clinical_model_is_scored_out_of_sample(make_study, get_model):
    study = make_study("continuous", 80, seed=1)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 20)), study.X.index)
    noise = noise.add_prefix("lab_")
    study.labels = study.labels.join(noise)
    summary = study.validate(get_model("continuous"), covariates=list(noise)).summary
    in_sample_r2 = sm.OLS(study.labels["y"], sm.add_constant(noise)).fit().rsquared
    assert summary["clinical_score"] < 0 < 0.1 < in_sample_r2


def test_saved_covariates_apply_and_reach_every_output(make_study, tmp_path):
    training = make_clinical_study(make_study, "survival", seed=0)
    model = training.compare(covariates=["age"], repeats=1).model
    study = make_clinical_study(make_study, "survival")
    study.validate(model, covariates=["stage"], out=tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    assert summary["covariates"] == ["age", "stage"]
    scores = pd.read_csv(tmp_path / "tables/added_value.csv").set_index("model")["score"]
    assert scores["clinical"] == pytest.approx(summary["clinical_score"])
    assert scores["the score alone"] == pytest.approx(summary["score"])
    effects = pd.read_csv(tmp_path / "tables/effects.csv").set_index("adjusted_for")
    assert effects["hazard_ratio"]["age, stage"] == pytest.approx(summary["hazard_ratio"])
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"{summary['clinical_score']:.3f} alone" in report
    assert "inputs include covariates" in report


def test_model_feature_named_as_covariate_stays_an_input(make_study, get_model):
    study, model = make_study("classes", seed=1), get_model("classes")
    plain, adjusted = study.validate(model), study.validate(model, covariates=["G0"])
    assert (adjusted.score, adjusted.summary["covariates"]) == (plain.score, ["G0"])
    assert adjusted.summary["clinical_score"] > 0.6
    assert "gain" not in plain.summary
    assert "--covariates" in repr(plain)


def test_covariate_that_leaks_the_outcome_is_excluded(make_study, get_model):
    study = make_clinical_study(make_study, "survival")
    study.labels["contact"] = study.labels["months"] * 30
    result = study.validate(get_model("survival"), covariates=["age", "contact"])
    assert result.summary["covariates"] == ["age"]
    assert "giveaway.excluded" in [finding.code for finding in result.findings]


def test_too_few_complete_samples_give_a_note_and_no_gain(make_study, get_model):
    study = make_clinical_study(make_study, "continuous")
    study.labels["age"] = study.labels["age"][:10]
    result = study.validate(get_model("continuous"), covariates=["age"])
    assert "gain" not in result.summary
    assert any("too few to cross-validate" in note for note in result.notes)


def test_each_of_several_classes_has_its_own_odds_ratio(expression):
    (X, y), (new_X, new_y) = expression(signal=0.8), expression((30, 30, 30), signal=0.8, seed=1)
    model = compare(X, y, models=["lr"], folds=3, repeats=1).model
    labels = new_y.to_frame().assign(age=np.random.default_rng(0).normal(60, 8, 90).round(1))
    result = validate(model, new_X, labels, covariates=["age"])
    assert list(result.added_value.adjusted) == model.classes
    assert all(item.effect.low > 1 for item in result.added_value.adjusted.values())
    assert "odds_ratio" not in result.summary
    assert result.summary["gain_low"] > 0


def test_signature_options_are_refused_for_a_saved_model(make_study, get_model):
    with pytest.raises(UserError, match="--values is for a signature"):
        make_study("classes", seed=1).validate(get_model("classes"), values=["counts"])
