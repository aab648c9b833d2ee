"""The registry of metrics. Adding a metric is one entry in ``METRICS``."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from oncobench.messages import make_unknown_name_error
from oncobench.stats import classification_metrics as classification
from oncobench.stats import regression_metrics as regression
from oncobench.stats import survival_metrics as survival
from oncobench.stats.weighted import WeightedPredictions

type TrialCounter = Callable[[WeightedPredictions, np.ndarray], float]
type PairedVariance = Callable[
    [list[WeightedPredictions], list[WeightedPredictions], np.ndarray], float
]


@dataclass(frozen=True)
class Metric:
    """A score of held-out predictions, with everything that a table or a test needs to know of it.

    Attributes
    ----------
    name
        The name in options and in tables' columns.
    title
        The name in prose.
    prediction_type
        The ``HeldOut.prediction_type`` of the predictions that it scores.
    function
        Returns the score under each column of sample weights.
    chance
        The best score that a model without information can expect, or a function that returns it.
    greater_is_better
        False for a loss.
    minimum, maximum
        The range of the score.
    meaning
        One sentence that explains the score to a reader.
    selectable
        Whether ``compare`` accepts it as the criterion for choosing a model.
    needs_positive
        Whether it is about one class, which must then be named.
    needs_same_unit
        Whether it is meaningless if the outcome has another unit than in training.
    tunes_threshold
        Whether a balanced grid tunes the decision threshold for it.
    specificity
        For a sensitivity, the specificity at which it is read.
    count_trials
        For a proportion, returns its effective number of trials, given each sample's group.
    compute_paired_variance
        Returns the variance of the difference between two models, in place of a bootstrap's.
    """

    name: str
    title: str
    prediction_type: str
    function: Callable[[WeightedPredictions], np.ndarray]
    chance: float | Callable[[WeightedPredictions], float]
    greater_is_better: bool = True
    minimum: float = 0
    maximum: float = 1
    meaning: str = ""
    selectable: bool = True
    needs_positive: bool = False
    needs_same_unit: bool = False
    tunes_threshold: bool = False
    specificity: float | None = None
    count_trials: TrialCounter | None = None
    compute_paired_variance: PairedVariance | None = None

    @property
    def sign(self) -> int:
        """1 if a greater score is better, and otherwise -1."""
        return 1 if self.greater_is_better else -1


_REGISTERED = (
    Metric(
        "balanced_accuracy",
        "balanced accuracy",
        "classes",
        classification.compute_macro_recall,
        chance=classification.compute_uniform_chance,
        count_trials=classification.count_macro_recall_trials,
        compute_paired_variance=classification.compute_mcnemar_variance,
        meaning="Balanced accuracy is the fraction of each class that is predicted correctly, "
        "averaged over the classes.",
    ),
    Metric(
        "accuracy",
        "accuracy",
        "classes",
        classification.compute_accuracy,
        chance=lambda data: classification.compute_class_priors(data).max(),
        tunes_threshold=True,
        count_trials=lambda data, groups: len(set(groups)),
        meaning="Accuracy is the fraction of samples that are predicted correctly.",
    ),
    Metric(
        "macro_recall",
        "macro recall",
        "classes",
        classification.compute_macro_recall,
        chance=classification.compute_uniform_chance,
        selectable=False,
        tunes_threshold=True,
        count_trials=classification.count_macro_recall_trials,
    ),
    Metric(
        "macro_precision",
        "macro precision",
        "classes",
        classification.compute_macro_precision,
        chance=classification.compute_uniform_chance,
        selectable=False,
        tunes_threshold=True,
    ),
    Metric(
        "macro_f1",
        "macro F1",
        "classes",
        classification.compute_macro_f1,
        chance=classification.compute_uniform_chance,
        tunes_threshold=True,
        meaning="Macro F1 is the harmonic mean of precision and recall, averaged over the classes.",
    ),
    Metric(
        "harmonic_f1",
        "harmonic f1",
        "classes",
        classification.compute_harmonic_f1,
        chance=classification.compute_uniform_chance,
        selectable=False,
        tunes_threshold=True,
    ),
    Metric(
        "precision_recall_gap",
        "gap between precision and recall",
        "classes",
        lambda data: abs(
            classification.compute_macro_precision(data) - classification.compute_macro_recall(data)
        ),
        chance=classification.compute_uniform_chance,
        greater_is_better=False,
        selectable=False,
        tunes_threshold=True,
    ),
    Metric(
        "mcc",
        "MCC",
        "classes",
        classification.compute_mcc,
        chance=0,
        minimum=-1,
        tunes_threshold=True,
        meaning="MCC, the Matthews correlation coefficient, is the correlation of the predicted "
        "with the true classes.",
    ),
    Metric(
        "auc",
        "AUC",
        "classes",
        classification.compute_auc,
        chance=0.5,
        meaning="AUC, the area under the ROC curve, is how often a member of a class is ranked "
        "above a non-member.",
    ),
    Metric(
        "brier",
        "Brier score",
        "classes",
        classification.compute_brier,
        chance=classification.compute_brier_chance,
        greater_is_better=False,
        maximum=2,
        meaning="The Brier score is the mean squared error of the probabilities; lower is better.",
    ),
    Metric(
        "precision",
        "precision",
        "classes",
        lambda data: classification.ConfusionCounts(data).precision[data.positive],
        chance=classification.compute_prevalence,
        selectable=False,
        needs_positive=True,
        tunes_threshold=True,
    ),
    Metric(
        "recall",
        "recall",
        "classes",
        lambda data: classification.ConfusionCounts(data).recall[data.positive],
        chance=classification.compute_uniform_chance,
        selectable=False,
        needs_positive=True,
        tunes_threshold=True,
        count_trials=lambda data, groups: classification.count_patients_by_class(data, groups)[
            data.positive
        ],
    ),
    Metric(
        "f1",
        "F1",
        "classes",
        lambda data: classification.ConfusionCounts(data).f1[data.positive],
        chance=classification.compute_f1_chance,
        needs_positive=True,
        tunes_threshold=True,
        meaning="F1 is the harmonic mean of precision and recall.",
    ),
    Metric(
        "pr_auc",
        "average precision",
        "classes",
        classification.compute_average_precision,
        chance=classification.compute_prevalence,
        needs_positive=True,
        meaning="Average precision is the area under the precision-recall curve.",
    ),
    # Without a fixed specificity, it would favour a model that predicts every sample as positive.
    Metric(
        "sensitivity",
        "sensitivity",
        "classes",
        partial(classification.compute_sensitivity_at, specificity=0.9),
        chance=0.1,
        needs_positive=True,
        tunes_threshold=True,
        specificity=0.9,
    ),
    Metric(
        "c_index",
        "concordance",
        "survival",
        survival.compute_harrell_c,
        chance=0.5,
        meaning="Concordance is how often, of two patients, the one with the higher risk had the "
        "event first.",
    ),
    Metric(
        "uno_c",
        "Uno's concordance",
        "survival",
        survival.compute_uno_c,
        chance=0.5,
        meaning="Uno's concordance is the concordance weighted for censoring.",
    ),
    Metric(
        "time_auc",
        "AUC at the horizon",
        "survival",
        survival.compute_time_auc,
        chance=0.5,
        meaning="The AUC at the horizon is how often a patient who had the event by that time has "
        "a higher predicted risk than one who did not.",
    ),
    Metric(
        "integrated_brier",
        "integrated Brier score",
        "survival",
        survival.compute_integrated_brier,
        chance=survival.compute_brier_chance,
        greater_is_better=False,
        needs_same_unit=True,
        meaning="The integrated Brier score is the mean squared error of the predicted survival; "
        "lower is better.",
    ),
    Metric(
        "r2",
        "R²",
        "continuous",
        regression.compute_r2,
        chance=0,
        minimum=-np.inf,
        meaning="R² is the fraction of the variance that is predicted.",
        needs_same_unit=True,
    ),
    Metric(
        "spearman",
        "Spearman's correlation",
        "continuous",
        regression.compute_spearman,
        chance=0,
        minimum=-1,
    ),
    Metric(
        "rmse",
        "root mean squared error",
        "continuous",
        regression.compute_rmse,
        chance=lambda data: data.label.std(),
        greater_is_better=False,
        maximum=np.inf,
        needs_same_unit=True,
    ),
)
METRICS = {metric.name: metric for metric in _REGISTERED}
_SENSITIVITY_NAME = re.compile(r"sensitivity_at_(\d\d)")


def scale(metric: str) -> Metric:
    """Return the registered metric with a given name.

    Parameters
    ----------
    metric : str
        A key of ``METRICS``, or ``sensitivity_at_NN`` for the sensitivity at NN% specificity.

    Returns
    -------
    Metric
        It gives the ``title``, the ``meaning``, the direction and the range.

    Examples
    --------
    >>> scale("c_index").title
    'concordance'
    >>> scale("brier").greater_is_better
    False
    """
    if match := _SENSITIVITY_NAME.fullmatch(metric):
        return make_sensitivity_metric(int(match[1]) / 100)
    if metric not in METRICS:
        raise make_unknown_name_error("metric", metric, METRICS)
    return METRICS[metric]


def make_sensitivity_metric(specificity: float) -> Metric:
    """Return the sensitivity at ``specificity``, which is rounded to a whole percentage."""
    percentage = f"{100 * specificity:02.0f}"
    specificity = int(percentage) / 100
    return replace(
        METRICS["sensitivity"],
        name=f"sensitivity_at_{percentage}",
        title=f"sensitivity at {percentage}% specificity",
        function=partial(classification.compute_sensitivity_at, specificity=specificity),
        chance=1 - specificity,
        specificity=specificity,
    )


def list_metrics(prediction_type: str) -> list[Metric]:
    """Return the registered metrics that score predictions of ``prediction_type``."""
    return [metric for metric in METRICS.values() if metric.prediction_type == prediction_type]
