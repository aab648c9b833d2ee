"""The leak-free effects of oversampling, feature selection and the decision threshold."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from oncobench.evaluation.results import LEAK_FREE, Results
from oncobench.papers.senthil_kumar.scores import (
    ALL_FEATURES,
    REAL_HOLDOUT,
    Comparison,
    EvaluationPredictions,
)
from oncobench.report import Output
from oncobench.report.gains import describe_change
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.comparisons import summarize_differences
from oncobench.stats.estimates import Estimate

_METRIC_LABELS = {
    "balanced_accuracy": "balanced accuracy",
    "accuracy": "accuracy",
    "auc": "AUC",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
}


def show_differences(out: Output, evaluation: EvaluationPredictions) -> None:
    """Show each oversampled network's scores minus the unbalanced one's, with adjusted tests."""
    comparisons = {
        f"{label}: {evaluation.titles[name]}": comparison
        for metric, label in _METRIC_LABELS.items()
        for name in evaluation.oversampled
        if evaluation.can_compare(comparison := Comparison(metric, (name,), "none"))
    }
    table = summarize_differences(
        {label: evaluation.estimate_gain(LEAK_FREE, item) for label, item in comparisons.items()}
    )
    table[f"on {REAL_HOLDOUT}"] = [
        evaluation.estimate_gain(REAL_HOLDOUT, comparison) for comparison in comparisons.values()
    ]
    table = table.rename(columns={"p_holm": "adjusted p", "distinct": "significant"})
    caption = "Oversampled minus unbalanced, both with selected features. The tests are leak-free."
    out.table("differences", table, caption)


def estimate_contributions(
    evaluation: EvaluationPredictions, without_selection: Results, metric: str
) -> dict[str, Estimate]:
    """Return the leak-free effects of oversampling and selection, alone, together and in sequence.

    ``without_selection`` has the network on all features after each oversampler. The result is
    empty unless one oversampler completed both with and without selection.
    """
    runs = [
        run
        for run in without_selection
        if run.resampler in evaluation.oversampled and not run.failure
    ]
    if not runs or not evaluation.can_compare(Comparison(metric, ("none",), ALL_FEATURES)):
        return {}
    neither = evaluation.estimate_score(LEAK_FREE, ALL_FEATURES, metric)
    selection = evaluation.estimate_score(LEAK_FREE, "none", metric)
    oversampling = Estimate.from_average(run.test.estimate(metric) for run in runs)
    both = evaluation.estimate_mean(LEAK_FREE, [run.resampler for run in runs], metric)
    return {
        "Both together": both - neither,
        "Feature selection alone": selection - neither,
        "Oversampling added to feature selection": both - selection,
        "Oversampling alone": oversampling - neither,
        "Feature selection added to oversampling": both - oversampling,
    }


def show_contributions(
    out: Output, evaluation: EvaluationPredictions, without_selection: Results
) -> None:
    """Show what oversampling and feature selection each contribute."""
    contributions = {
        metric: estimate_contributions(evaluation, without_selection, metric)
        for metric in ("balanced_accuracy", "accuracy", "auc")
    }
    table = pd.DataFrame(contributions).rename(columns=_METRIC_LABELS).rename_axis("step")
    caption = "Leak-free changes in the network's scores, averaged over the oversamplers."
    out.table("contributions", table, caption)
    out.bullets(
        f"{step} {describe_change(change, 'balanced accuracy')}."
        for step, change in contributions["balanced_accuracy"].items()
        if step.endswith("alone")
    )
    if {"lr", ALL_FEATURES} <= evaluation.predictions[LEAK_FREE].keys():
        comparison = Comparison("balanced_accuracy", ("lr",), ALL_FEATURES)
        change = evaluation.estimate_gain(LEAK_FREE, comparison)
        out.say(
            "A gain can also mean that the baseline is weak. Replacing the unbalanced network on "
            "all features with logistic regression "
            f"{describe_change(change, 'balanced accuracy')}."
        )


def show_thresholds(
    out: Output,
    evaluation: EvaluationPredictions,
    fold_thresholds: Mapping[str, np.ndarray],
    tuned: Mapping[str, ClassPredictions],
) -> None:
    """Show the scores at a threshold of 0.5, and the ``tuned`` ones at ``fold_thresholds``."""
    table = pd.DataFrame(
        {"network": evaluation.titles[name], "threshold": rule}
        | {"lowest": cutoffs.min(), "highest": cutoffs.max()}
        | {"sensitivity": predictions.estimate("recall", "case")}
        | {"specificity": predictions.estimate("recall", "control")}
        | {"balanced accuracy": predictions.estimate()}
        for name in tuned
        for rule, cutoffs, predictions in [
            ("fixed", np.array(0.5), evaluation.predictions[LEAK_FREE][name]),
            ("tuned", fold_thresholds[name], tuned[name]),
        ]
    )
    out.table("thresholds", table, "Leak-free scores at a threshold of 0.5, and at tuned ones.")
    if evaluation.oversampled and "none" in tuned:
        mean = evaluation.estimate_mean(LEAK_FREE, evaluation.oversampled, "balanced_accuracy")
        change = mean - tuned["none"].estimate()
        out.say(
            "Compared with tuning the unbalanced network's threshold, oversampling "
            f"{describe_change(change, 'balanced accuracy')}. Both use selected features."
        )
