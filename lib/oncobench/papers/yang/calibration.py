"""Leak-free ranking, calibration and decision thresholds for the minority class."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from oncobench.evaluation.results import Results, Run
from oncobench.papers.yang.gains import TEST_COLUMN_TITLES
from oncobench.papers.yang.metrics import RESAMPLER_TITLES, estimate_score
from oncobench.report import Output, curves, figures
from oncobench.report.theme import colours
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.comparisons import summarize_differences
from oncobench.stats.estimates import Estimate


def show_calibration(
    out: Output, results: Results, plotted_model: str, minority_class: str
) -> None:
    """Show average precision and calibration, and the curves of ``plotted_model``."""
    scores = pd.DataFrame(
        {"cohort": run.cohort.name, "classifier": run.model.title}
        | {"resampler": RESAMPLER_TITLES[run.resampler]}
        | {"average precision": run.test.estimate("pr_auc", minority_class)}
        | {"Brier score": run.test.estimate("brier")}
        | {"mean probability": run.test.to_one_vs_rest(minority_class).proba[:, 1].mean()}
        | {"prevalence": (run.cohort.y == minority_class).mean()}
        for run in results
    )
    caption = f"Average precision and calibration for {minority_class}"
    out.table("calibration_by_classifier", scores, f"{caption}.", rows=6)
    aggregations = dict.fromkeys(["average precision", "Brier score"], Estimate.from_average)
    means = scores.groupby(["cohort", "resampler"], sort=False).agg(
        {**aggregations, "mean probability": "mean", "prevalence": "mean"}
    )
    out.table("calibration", means, f"{caption}, averaged over the classifiers.")

    plotted_runs = results.where(model=plotted_model)
    caption = (
        f"{plotted_runs.runs[0].model.title}, leak-free, with {minority_class} as the positive "
        "class. Dashed lines mark chance, or perfect calibration."
    )
    out.figure("curves", _plot_curves(plotted_runs, minority_class), caption)


def _plot_curves(results: Results, positive: str) -> Figure:
    """Draw a row of ROC, precision-recall and calibration curves for each cohort."""
    names = list(dict.fromkeys(run.cohort.name for run in results))
    figure = plt.figure(figsize=(7.8, 3.3 * len(names)))
    for row, name in zip(figure.subfigures(len(names), squeeze=False).flat, names, strict=True):
        runs = results.where(cohort=name)
        predictions = {RESAMPLER_TITLES[run.resampler]: run.test for run in runs}
        panels = row.subplots(1, 3)
        curves.plot_roc(panels[0], predictions, positive)
        curves.plot_precision_recall(panels[1], predictions, positive)
        curves.plot_calibration(panels[2], predictions, positive)
        for axes in panels:  # The tables have the scores, so one legend serves the row.
            axes.legend([], []).remove()
        handles = [
            Line2D([], [], color=colour, label=title)
            for title, colour in colours(predictions).items()
        ]
        row.legend(handles=handles, loc="outside lower center", ncols=3)
        row.suptitle(name)
    return figure


def show_thresholds(
    out: Output,
    results: Results,
    thresholded: dict[str, dict[Run, ClassPredictions]],
    minority_class: str,
) -> None:
    """Compare the resamplers with the predictions of each rule in ``thresholded``."""
    strategies = [(run, RESAMPLER_TITLES[run.resampler], run.test) for run in results]
    strategies += [
        (run, rule, test) for rule, by_run in thresholded.items() for run, test in by_run.items()
    ]
    scores = pd.DataFrame(
        {"cohort": run.cohort.name, "classifier": run.model.title, "method": strategy}
        | {"balanced accuracy": estimate_score(predictions, "balanced_accuracy", None)}
        | {metric: predictions.score(metric, minority_class) for metric in ("recall", "precision")}
        for run, strategy, predictions in strategies
    )
    out.table(
        "thresholds",
        scores,
        f"Each method, with recall and precision for {minority_class}.",
        rows=6,
    )
    figure = figures.intervals(
        scores,
        "balanced accuracy",
        "method",
        hue="cohort",
        panel="classifier",
        chance=0.5,
        columns=2,
    )
    caption = "Resampling beside a moved decision threshold, leak-free, with 95% intervals."
    out.figure("thresholds", figure, caption)
    mean = scores.groupby(["cohort", "method"], sort=False)["balanced accuracy"].agg(
        Estimate.from_average
    )
    paired_differences = {
        f"{cohort}: {rule} − {comparator}": mean[cohort, rule] - score
        for (cohort, comparator), score in mean.items()
        for rule in thresholded
        if comparator not in thresholded and (cohort, rule) in mean
    }
    caption = "Differences in the classifiers' mean balanced accuracy, with adjusted p-values."
    tests = summarize_differences(paired_differences).rename(columns=TEST_COLUMN_TITLES)
    out.table("threshold_tests", tests, caption)
