"""Notebook 09's verdicts on the networks' scores, and on oversampling and feature selection."""

from collections.abc import Mapping

import pandas as pd

from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE
from oncobench.papers.senthil_kumar.scores import (
    ALL_FEATURES,
    OVERSAMPLED_TEST,
    REAL_HOLDOUT,
    RESPLIT_TEST,
    Comparison,
    EvaluationPredictions,
)
from oncobench.report import Ledger
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.estimates import Estimate

_PAPER_OVERSAMPLERS = ("adasyn", "smote_enn", "borderline_smote")


def _list_comparisons() -> dict[str, Comparison]:
    """Return the comparisons by claim id. The claim file selects among them."""
    comparisons = {}
    members = {"": _PAPER_OVERSAMPLERS} | {f"_{name}": (name,) for name in _PAPER_OVERSAMPLERS}
    for suffix, names in members.items():
        comparisons[f"hypothesis{suffix}"] = Comparison("balanced_accuracy", names, ALL_FEATURES)
        comparisons[f"recall_loss{suffix}"] = Comparison("recall", names, "none")
        for metric in ("auc", "precision", "f1"):
            comparisons[f"{metric}_gain{suffix}"] = Comparison(metric, names, "none")
    return comparisons | {
        "hypothesis_noninferior": comparisons["hypothesis"],
        "hypothesis_accuracy": Comparison("accuracy", _PAPER_OVERSAMPLERS, ALL_FEATURES),
        "ten_features": Comparison("auc", ("none",), ALL_FEATURES),
    }


def _group_by_reading(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, Estimate]]:
    """Group ``estimates`` by the paper's possible test sets. The first also holds the leak-free."""
    return {
        "On real variants (as published, the 30%; leak-free, unseen genes)": {
            AS_PUBLISHED: estimates[REAL_HOLDOUT],
            LEAK_FREE: estimates[LEAK_FREE],
        },
        f"On {RESPLIT_TEST}": {AS_PUBLISHED: estimates[RESPLIT_TEST]},
        f"On {OVERSAMPLED_TEST}": {AS_PUBLISHED: estimates[OVERSAMPLED_TEST]},
    }


def decide(
    ledger: Ledger, evaluation: EvaluationPredictions, tuned: Mapping[str, ClassPredictions]
) -> None:
    """Record the verdicts.

    Parameters
    ----------
    tuned
        Each network's leak-free predictions at the thresholds chosen on its validation rows.
    """
    for name in evaluation.set_names:
        for metric in ("accuracy", "auc"):
            if (claim := f"{metric}_{name}") in ledger.claims:
                estimates = {
                    test: by_model[name].estimate(metric)
                    for test, by_model in evaluation.predictions.items()
                }
                rows = pd.DataFrame(estimates.items(), columns=["test", metric])
                ledger.decide_readings(claim, _group_by_reading(estimates), rows=rows)
    for claim, comparison in _list_comparisons().items():
        if claim not in ledger.claims or not evaluation.can_compare(comparison):
            continue
        gains = {
            test: evaluation.estimate_gain(test, comparison) for test in evaluation.predictions
        }
        rows = pd.DataFrame(
            {"test": test, "network": evaluation.titles[name]}
            | {comparison.metric: evaluation.estimate_score(test, name, comparison.metric)}
            for test in gains
            for name in (*comparison.names, comparison.reference)
        )
        variants = {}
        if claim == "hypothesis":
            variants = _estimate_gains_over_other_baselines(evaluation, comparison, tuned)
        ledger.decide_readings(claim, _group_by_reading(gains), variants=variants, rows=rows)


def _estimate_gains_over_other_baselines(
    evaluation: EvaluationPredictions, comparison: Comparison, tuned: Mapping[str, ClassPredictions]
) -> dict[str, dict[str, Estimate]]:
    baselines = {
        "Against the unbalanced network with selected features": (
            evaluation.predictions[LEAK_FREE].get("none")
        ),
        "Against the unbalanced network with all features and a tuned threshold": (
            tuned.get(ALL_FEATURES)
        ),
    }
    mean = evaluation.estimate_mean(LEAK_FREE, comparison.names, comparison.metric)
    return {
        label: {LEAK_FREE: mean - predictions.estimate(comparison.metric)}
        for label, predictions in baselines.items()
        if predictions
    }
