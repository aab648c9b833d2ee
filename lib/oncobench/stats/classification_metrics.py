"""The formulas of the classification metrics, and their chance levels."""

import numpy as np
import pandas as pd

from oncobench.stats.weighted import WeightedPredictions, divide_or_default, sum_by_code


class ConfusionCounts:
    """The weighted confusion matrix, and its margins of shape (n_classes, n_draws)."""

    def __init__(self, data: WeightedPredictions) -> None:
        n_classes = data.proba.shape[1]
        cells = sum_by_code(data.label * n_classes + data.predicted, n_classes**2, data.weights)
        self.matrix = cells.reshape(n_classes, n_classes, -1)
        self.true_positives = np.einsum("kkd->kd", self.matrix)
        self.support = self.matrix.sum(axis=1)
        self.predicted = self.matrix.sum(axis=0)

    @property
    def recall(self) -> np.ndarray:
        return divide_or_default(self.true_positives, self.support, np.nan)

    @property
    def precision(self) -> np.ndarray:
        return divide_or_default(self.true_positives, self.predicted)

    @property
    def f1(self) -> np.ndarray:
        return divide_or_default(2 * self.true_positives, self.support + self.predicted)

    def average_classes(self, values: np.ndarray) -> np.ndarray:
        """Return the macro average of ``values`` over the classes that have samples."""
        is_present = self.support > 0
        total = np.where(is_present, values, 0).sum(axis=0)
        return divide_or_default(total, is_present.sum(axis=0), np.nan)


def compute_accuracy(data: WeightedPredictions) -> np.ndarray:
    return data.average_samples(data.label == data.predicted)


def compute_macro_recall(data: WeightedPredictions) -> np.ndarray:
    counts = ConfusionCounts(data)
    return counts.average_classes(counts.recall)


def compute_macro_precision(data: WeightedPredictions) -> np.ndarray:
    counts = ConfusionCounts(data)
    return counts.average_classes(counts.precision)


def compute_macro_f1(data: WeightedPredictions) -> np.ndarray:
    """Return the mean of the classes' F1 scores, as scikit-learn does."""
    counts = ConfusionCounts(data)
    return counts.average_classes(counts.f1)


def compute_harmonic_f1(data: WeightedPredictions) -> np.ndarray:
    """Return the harmonic mean of macro precision and macro recall, as Abbasi et al. do."""
    precision, recall = compute_macro_precision(data), compute_macro_recall(data)
    return divide_or_default(2 * precision * recall, precision + recall)


def compute_mcc(data: WeightedPredictions) -> np.ndarray:
    counts = ConfusionCounts(data)
    total = counts.support.sum(axis=0)
    correct = counts.true_positives.sum(axis=0)
    covariance = correct * total - (counts.support * counts.predicted).sum(axis=0)
    label_variance = total**2 - (counts.support**2).sum(axis=0)
    prediction_variance = total**2 - (counts.predicted**2).sum(axis=0)
    normalizer = np.sqrt(np.maximum(label_variance * prediction_variance, 0))
    return divide_or_default(covariance, normalizer)


def _sum_by_threshold(data: WeightedPredictions, class_index: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of positives and of negatives at each probability, highest first."""
    thresholds, codes = np.unique(-data.proba[:, class_index], return_inverse=True)
    sums = sum_by_code(2 * codes + (data.label == class_index), 2 * len(thresholds), data.weights)
    return sums[1::2], sums[0::2]


def _compute_class_auc(data: WeightedPredictions, class_index: int) -> np.ndarray:
    positives, negatives = _sum_by_threshold(data, class_index)
    concordant = (negatives * (positives.cumsum(axis=0) - positives / 2)).sum(axis=0)
    return divide_or_default(concordant, positives.sum(axis=0) * negatives.sum(axis=0), np.nan)


def compute_auc(data: WeightedPredictions) -> np.ndarray:
    """Return the area under the ROC curve; one-vs-rest and macro-averaged above two classes."""
    n_classes = data.proba.shape[1]
    if n_classes == 2:
        return _compute_class_auc(data, 1)
    by_class = np.array([_compute_class_auc(data, index) for index in range(n_classes)])
    return ConfusionCounts(data).average_classes(by_class)


def compute_average_precision(data: WeightedPredictions) -> np.ndarray:
    positives, negatives = _sum_by_threshold(data, data.positive)
    precision = divide_or_default(positives.cumsum(axis=0), (positives + negatives).cumsum(axis=0))
    return divide_or_default((positives * precision).sum(axis=0), positives.sum(axis=0), np.nan)


def compute_sensitivity_at(data: WeightedPredictions, specificity: float) -> np.ndarray:
    """Return the highest sensitivity among the thresholds that reach ``specificity``."""
    positives, negatives = _sum_by_threshold(data, data.positive)
    is_allowed = negatives.cumsum(axis=0) <= (1 - specificity) * negatives.sum(axis=0) + 1e-9
    return divide_or_default((positives * is_allowed).sum(axis=0), positives.sum(axis=0), np.nan)


def compute_brier(data: WeightedPredictions) -> np.ndarray:
    """Return the Brier score. With two classes only one probability counts, as in scikit-learn."""
    n_classes = data.proba.shape[1]
    errors = ((data.proba - np.eye(n_classes)[data.label]) ** 2).sum(axis=1)
    return data.average_samples(errors / 2 if n_classes == 2 else errors)


def compute_class_priors(data: WeightedPredictions) -> np.ndarray:
    """Return each class's unweighted fraction of the samples."""
    return np.bincount(data.label, minlength=data.proba.shape[1]) / len(data.label)


def compute_uniform_chance(data: WeightedPredictions) -> float:
    return 1 / np.count_nonzero(compute_class_priors(data))


def compute_prevalence(data: WeightedPredictions) -> float:
    return compute_class_priors(data)[data.positive]


def compute_f1_chance(data: WeightedPredictions) -> float:
    """Return the F1 score of always predicting the positive class."""
    prevalence = compute_prevalence(data)
    return 2 * prevalence / (1 + prevalence)


def compute_brier_chance(data: WeightedPredictions) -> float:
    """Return the Brier score of always predicting the class priors."""
    priors = compute_class_priors(data)
    score = 1 - priors @ priors
    return score / 2 if len(priors) == 2 else score


def count_patients_by_class(data: WeightedPredictions, groups: np.ndarray) -> pd.Series:
    """Return Kish's effective number of patients in each class.

    It is lower than their count where a few patients gave most of the samples.
    """
    sizes = pd.Series(groups).groupby(data.label).value_counts().rename_axis(["label", ""])
    return sizes.groupby("label").sum() ** 2 / (sizes**2).groupby("label").sum()


def count_macro_recall_trials(data: WeightedPredictions, groups: np.ndarray) -> float:
    patient_counts = count_patients_by_class(data, groups)
    return len(patient_counts) ** 2 / (1 / patient_counts).sum()


def compute_mcnemar_variance(
    first: list[WeightedPredictions], second: list[WeightedPredictions], groups: np.ndarray
) -> float:
    """Return the variance of a difference in balanced accuracy, by McNemar's test on patients.

    ``first`` and ``second`` have the two models' predictions in each repeat.
    """
    label = first[0].label
    class_sizes = np.bincount(label)
    weight = 1 / (np.count_nonzero(class_sizes) * class_sizes[label])
    first_correct = np.mean([repeat.predicted == label for repeat in first], axis=0)
    second_correct = np.mean([repeat.predicted == label for repeat in second], axis=0)
    gains = weight * first_correct - weight * second_correct
    return (pd.Series(gains).groupby(groups).sum() ** 2).sum()
