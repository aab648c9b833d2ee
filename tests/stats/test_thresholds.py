from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import balanced_accuracy_score, roc_curve

from oncobench.errors import UserError
from oncobench.stats import thresholds
from oncobench.stats.class_predictions import ClassPredictions


def make_predictions(label, proba, fold=0, prefix="s"):
    proba = np.asarray(proba, dtype=float)
    proba = proba if proba.ndim == 2 else np.column_stack([1 - proba, proba])
    ids = np.array([f"{prefix}{index}" for index in range(len(label))])
    folds = np.resize(fold, len(label))
    classes = list("abc")[: proba.shape[1]]
    return ClassPredictions(
        classes, ids, ids, folds, np.asarray(label), proba.argmax(axis=1), proba
    )


def simulate_calibrated_predictions(n, seed, **options):
    rng = np.random.default_rng(seed)
    proba = expit(rng.normal(-3, 1.5, n))
    return make_predictions((rng.random(n) < proba).astype(int), proba, **options)


def test_by_prevalence_uses_training_prevalence_of_each_fold():
    test = make_predictions([0, 0, 0, 0], [0.2, 0.2, 0.05, 0.4], fold=[0, 1])
    adjusted = thresholds.by_prevalence(test, np.array([[0.9, 0.1], [0.7, 0.3]]))
    assert adjusted.predicted.tolist() == [1, 0, 0, 1]
    assert test.predicted.tolist() == [0, 0, 0, 0]
    np.testing.assert_array_equal(adjusted.proba, test.proba)


def test_by_prevalence_keeps_tied_prediction_and_skips_unseen_class():
    test = make_predictions([0, 0], [[1 - 0.9, 0.9, 0], [0.2, 0.8, 0]])
    assert thresholds.by_prevalence(test, np.array([[0.1, 0.9, 0]])).predicted.tolist() == [1, 0]


def test_threshold_falls_back_to_most_probable_other_class():
    test = make_predictions([0, 0], [[0.5, 0.2, 0.3], [0.6, 0.3, 0.1]])
    assert thresholds.apply_threshold(test, "a", 0.6).predicted.tolist() == [2, 0]


@pytest.mark.parametrize("seed", range(3))
def test_selected_threshold_maximises_youden_index(seed):
    predictions = simulate_calibrated_predictions(150, seed)
    fpr, tpr, _ = roc_curve(predictions.label, predictions.proba[:, 1])
    (threshold,) = thresholds.select_thresholds(predictions, "b")
    score = balanced_accuracy_score(predictions.label, predictions.proba[:, 1] >= threshold)
    assert score == pytest.approx((1 + max(tpr - fpr)) / 2)


def test_by_validation_improves_rare_class_without_test_labels():
    test = simulate_calibrated_predictions(600, 0, fold=[0, 1])
    validation = simulate_calibrated_predictions(400, 1, fold=[0, 1], prefix="v")
    adjusted = thresholds.by_validation(test, validation, "b")
    assert adjusted.score() > test.score() + 0.1
    with_flipped_labels = thresholds.by_validation(
        replace(test, label=1 - test.label), validation, "b"
    )
    np.testing.assert_array_equal(with_flipped_labels.predicted, adjusted.predicted)


def test_selected_threshold_is_half_for_fold_without_class():
    predictions = make_predictions([0, 0, 1, 0], [0.1, 0.1, 0.3, 0.3], fold=[0, 1])
    np.testing.assert_allclose(thresholds.select_thresholds(predictions, "b"), [0.2, 0.5])


def test_thresholds_reject_invalid_input():
    test = simulate_calibrated_predictions(50, 0)
    with pytest.raises(UserError, match="rows that score it"):
        thresholds.by_validation(test, test, "b")
    with pytest.raises(UserError, match="needs validation rows"):
        thresholds.by_validation(test, test.select_samples(test.fold < 0), "b")
    with pytest.raises(UserError, match="no class 'tumor'"):
        thresholds.apply_threshold(test, "tumor", 0.5)
