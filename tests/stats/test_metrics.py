from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from oncobench import Estimate
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.comparisons import (
    average_by_cancer,
    estimate_contrast,
    estimate_lead_across_cancers,
    run_friedman_test,
    summarize_differences,
)


def simulate_predictions(n=200, k=4, seed=0, signal=1.5):
    rng = np.random.default_rng(seed)
    label = rng.choice(k, n, p=np.arange(1, k + 1) / sum(range(k + 1)))
    # Rounding makes ties, which rank metrics must split evenly.
    odds = np.exp(np.round(rng.normal(size=(n, k)) + signal * np.eye(k)[label]))
    proba = odds / odds.sum(axis=1, keepdims=True)
    ids = np.array([f"{seed}-{i}" for i in range(n)])
    return ClassPredictions(list("abcdef"[:k]), ids, ids, 0 * label, label, proba.argmax(1), proba)


@pytest.mark.parametrize("k", [2, 3, 6])
@pytest.mark.parametrize("seed", range(3))
def test_weighted_metrics_match_sklearn(k, seed):
    predictions = simulate_predictions(k=k, seed=seed)
    if seed == 2:  # A class that is never predicted.
        predictions = replace(predictions, predicted=np.maximum(predictions.predicted, 1))
    weights = np.random.default_rng(seed).poisson(1, 200).astype(float)
    y, y_pred = predictions.label, predictions.predicted
    scores = predictions.proba[:, 1] if k == 2 else predictions.proba
    per_class = metrics.precision_recall_fscore_support(
        y, y_pred, sample_weight=weights, zero_division=0
    )
    precision, recall, f1 = (values.mean() for values in per_class[:3])
    expected = {
        "accuracy": metrics.accuracy_score(y, y_pred, sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, y_pred, sample_weight=weights),
        "macro_precision": precision,
        "macro_recall": recall,
        "macro_f1": f1,
        "harmonic_f1": stats.hmean([precision, recall]),
        "precision_recall_gap": abs(precision - recall),
        "mcc": metrics.matthews_corrcoef(y, y_pred, sample_weight=weights),
        "auc": metrics.roc_auc_score(y, scores, sample_weight=weights, multi_class="ovr"),
        "brier": metrics.brier_score_loss(y, scores, sample_weight=weights),
        "precision": per_class[0][1],
        "recall": per_class[1][1],
        "f1": per_class[2][1],
        "pr_auc": metrics.average_precision_score(
            y == 1, predictions.proba[:, 1], sample_weight=weights
        ),
    }
    actual = {
        name: predictions.compute_weighted_scores(name, weights[:, None], "b")[0]
        for name in expected
    }
    assert actual == pytest.approx(expected)
    np.testing.assert_array_equal(
        predictions.compute_confusion_matrix(), metrics.confusion_matrix(y, y_pred)
    )


def test_estimate_interval_matches_scipy_bootstrap():
    predictions = simulate_predictions(400)
    is_correct = (predictions.label == predictions.predicted).astype(float)
    low, high = stats.bootstrap(
        [is_correct], np.mean, method="percentile", rng=0
    ).confidence_interval
    actual = predictions.estimate("accuracy")
    assert (actual.low, actual.high) == pytest.approx((low, high), abs=0.008)


def test_estimate_interval_has_nominal_coverage():
    true_score = simulate_predictions(100_000, seed=999).score()
    estimates = [simulate_predictions(seed=seed).estimate() for seed in range(150)]
    assert (
        0.89
        <= np.mean([estimate.low <= true_score <= estimate.high for estimate in estimates])
        <= 0.99
    )


def test_estimate_interval_ignores_repeated_samples_of_patient():
    original = simulate_predictions()
    repeated = original.select_samples(np.repeat(np.arange(200), 3))
    assert repeated.estimate().low == pytest.approx(original.estimate().low)


def test_estimate_of_perfect_score_has_jeffreys_interval():
    predictions = simulate_predictions(20)
    actual = replace(predictions, predicted=predictions.label).estimate("accuracy")
    assert actual.low == pytest.approx(proportion_confint(20, 20, method="jeffreys")[0], abs=0.003)
    assert actual.value == actual.high == 1


def test_estimate_difference_is_paired_by_patient_in_any_order():
    predictions = simulate_predictions()
    zero_difference = (
        predictions.estimate() - predictions.select_samples(np.arange(200)[::-1]).estimate()
    )
    improvement = simulate_predictions(signal=2.2).estimate() - predictions.estimate()
    assert (zero_difference.low, zero_difference.high) == (0, 0)
    assert summarize_differences({"same": zero_difference, "better": improvement})[
        "distinct"
    ].tolist() == [
        False,
        True,
    ]


def test_interval_across_cancers_matches_student_t():
    values = np.random.default_rng(0).normal(size=8)
    actual = Estimate.from_cancers([*values, np.nan])
    assert (actual.low, actual.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    assert actual.cancers == 8


def simulate_cancer_scores(means):
    rng = np.random.default_rng(0)
    rows = [
        ("leak-free", cancer, name, mean + cancer + rng.normal(0, 0.01))
        for cancer in range(10)
        for name, mean in means.items()
    ]
    return average_by_cancer(
        pd.DataFrame(rows, columns=["protocol", "cancer", "model", "score"]), "model"
    )


def test_lead_is_measured_against_best_alternative():
    scores = simulate_cancer_scores({"a": 0.8, "b": 0.7, "c": 0.3})
    assert estimate_contrast(scores, ["b"])["leak-free"].value == pytest.approx(0.15, abs=0.01)
    assert estimate_lead_across_cancers(scores, "a")["leak-free"].value == pytest.approx(
        0.1, abs=0.01
    )
    assert (
        estimate_lead_across_cancers(scores, "a")["leak-free"].low
        > 0
        > estimate_lead_across_cancers(scores, "b")["leak-free"].high
    )
    assert estimate_lead_across_cancers(scores, "absent") == {}


def test_friedman_critical_difference_matches_demsar():
    """Demšar's example has 4 classifiers on 14 data sets, and a critical difference of 1.25."""
    scores = pd.DataFrame(np.random.default_rng(0).normal(size=(15, 4)) + np.arange(4) * 10)
    scores.iloc[0, 0] = np.nan
    ranking = run_friedman_test(scores)
    assert (ranking.blocks, round(ranking.critical_difference, 2)) == (14, 1.25)
    assert ranking.ranks.to_dict() == {3: 1, 2: 2, 1: 3, 0: 4}
    assert ranking.p_value == pytest.approx(stats.chi2.sf(42, 3))


def test_differences_detects_large_effect_among_many_comparisons():
    noise = np.random.default_rng(0).normal(0, 0.01, (60, 1000))
    family = {str(n): Estimate.from_draws(0, draws) for n, draws in enumerate(noise)}
    family["clear"] = Estimate.from_draws(0.05, noise[0] + 0.05)
    table = summarize_differences(family).set_index("comparison")
    assert list(table.index[table["distinct"]]) == ["clear"]
    assert table.loc["clear", "p"] == pytest.approx(2 * stats.norm.sf(0.05 / noise[0].std()))


def test_lead_is_over_closest_rival_and_not_noisiest():
    noise = np.tile([1, -1], 5)
    index = pd.MultiIndex.from_product([["leak-free"], range(10)], names=["protocol", "cancer"])
    scores = pd.DataFrame(
        {"a": 0.0, "close": noise / 1000 - 0.001, "noisy": noise / 10 - 0.02}, index
    )
    lead = estimate_lead_across_cancers(scores, "a")["leak-free"]
    assert lead.value == pytest.approx(0.001)
    assert lead.low < -0.05 and lead.high < 0.003
