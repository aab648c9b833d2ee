"""The checklist and the methods paragraph state what a comparison did."""

import re
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from oncobench import Model, compare
from oncobench.own import manuscript


def get_response(comparison, item):
    """Return the answer of the one checklist item that starts with ``item``."""
    table = manuscript.checklist(comparison)
    return table.loc[table["item"].str.startswith(item), "answer"].item()


@pytest.fixture(scope="module")
def resampled(expression):
    X, y = expression((40, 15))
    return compare(X, y, models=["lr"], resamplers=["smote"], jobs=1)


@pytest.fixture(scope="module")
def survival(expression):
    X, _ = expression()
    rng = np.random.default_rng(0)
    months = 1 + rng.exponential(30 * np.exp(X["GENE0"].mean() - X["GENE0"]))
    labels = pd.DataFrame({"months": months, "status": np.resize([1, 1, 0], len(X))}, X.index)
    return compare(X, labels, time=["months"], event="status", models=["auto"], jobs=1)


def test_imbalance_item_names_resampler_and_class_sizes(resampled, survival):
    response = get_response(resampled, "13:")
    assert "resampler was SMOTE" in response
    assert "40 samples, the smallest 15" in response
    assert "not recalibrated" in response
    assert "options were compared" not in response
    assert get_response(survival, "13:") == "Does not apply."


def test_output_item_states_threshold(resampled, survival):
    assert f"probability of {min(resampled.model.class_priors):.3g}" in get_response(
        resampled, "15:"
    )
    assert f"above {survival.model.fit_summary['median_risk']:.4g}" in get_response(survival, "15:")


@pytest.mark.parametrize("item", ["21:", "Data: splits"])
def test_split_items_state_fold_sizes_and_class_counts(resampled, item):
    response = get_response(resampled, item)
    predictions = resampled.predictions.query("model == 'lr'")
    for fold, labels in predictions.groupby("fold")["label"]:
        basal, luminal = (labels == "Basal").sum(), (labels == "LumA").sum()
        training = f"{55 - len(labels)} samples (Basal, {15 - basal}; LumA, {40 - luminal})"
        test = f"{len(labels)} samples (Basal, {basal}; LumA, {luminal})"
        assert f"Fold {fold} trained on {training} and tested {test}." in response
    assert "before resampling" in response


def test_analysis_item_states_event_counts(survival):
    response = get_response(survival, "21:")
    assert "fitted on 60 samples (40 events)" in response
    assert sum(map(int, re.findall(r"tested \d+ samples \((\d+) events", response))) == 40


def test_analysis_item_states_quartiles_and_patient_count(expression):
    X, _ = expression()
    labels = pd.DataFrame({"size": np.arange(60) + 0.5, "patient": np.arange(60) // 2}, X.index)
    options = {"target": "size", "task": "continuous", "group": "patient"}
    comparison = compare(X, labels, models=["lr"], jobs=1, **options)
    expected = "60 samples (median 30, quartiles 15.25 to 44.75) of 30 patients"
    assert expected in get_response(comparison, "21:")


def test_performance_item_leaves_subgroups_to_authors(resampled):
    response = get_response(resampled, "23a:")
    assert str(resampled.score) in response
    assert "subgroups is for the authors" in response


def test_meta_predictor_item_identifies_auto(resampled, survival):
    assert get_response(survival, "Optimisation: meta").startswith("Yes")
    assert get_response(resampled, "Optimisation: meta").startswith("No")


def test_execution_time_item_measures_one_sample(expression, monkeypatch):
    comparison = compare(*expression(), models=[Model("custom", GaussianNB())], jobs=1)
    classifier = comparison.model.classifier
    predict, row_counts = classifier.predict, set()

    def predict_slowly(X):
        row_counts.add(len(X))
        time.sleep(0.03)
        return predict(X)

    monkeypatch.setattr(classifier, "predict", predict_slowly)
    milliseconds = float(get_response(comparison, "Model: execution time").split()[0])
    assert 30 <= milliseconds < 3000
    assert row_counts == {1}
    assert get_response(comparison, "Optimisation: meta") == "For the authors to write."


@pytest.mark.parametrize("has_counts", [False, True])
def test_methods_mention_rescaling_only_for_counts(expression, has_counts):
    X, y = expression()
    matrix = (2**X).round() if has_counts else X
    values = ["counts" if has_counts else "as-is"]
    comparison = compare(matrix, y, panel=4, models=["lr"], values=values, jobs=1)
    assert ("rescaled" in manuscript.methods(comparison)) == has_counts


@pytest.mark.parametrize(
    ("resamplers", "expected"),
    [
        (["none"], "Missing values were given a standardised value of 0."),
        (["smote"], "Missing values were replaced by the training median."),
        (["none", "smote"], "For Auto (no resampler), missing values were given a standardised"),
    ],
)
def test_methods_state_imputation_of_auto(expression, resamplers, expected):
    X, y = expression((30, 15))
    X.iloc[::7, 3] = np.nan
    comparison = compare(X, y, models=["auto"], resamplers=resamplers, jobs=1)
    assert expected in manuscript.methods(comparison)
    assert ("options were compared" in get_response(comparison, "13:")) == (len(resamplers) > 1)
