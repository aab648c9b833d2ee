"""The paper's tables and figures of Hybrid-OmniSeq's scores, built from notebook 07's results."""

from itertools import product

import matplotlib.pyplot as plt
import pandas as pd

from oncobench.evaluation.results import Results
from oncobench.papers.banupriya.scores import (
    CLASSIFIERS,
    CLASSIFIERS_AND_VOTE,
    PROTOCOLS,
    estimate_scores,
    get_majority_accuracies,
    plot_intervals,
    plot_scores,
    read_reported_scores,
)
from oncobench.report import Output, curves, figures
from oncobench.stats.estimates import Estimate

_DISPLAYED_COLUMNS = ["protocol", "target", "classifier", "score", "printed"]
_MAJORITY_LABEL = "always the larger class"


def show_accuracy(out: Output, results: Results) -> None:
    """Show Table 9 and Fig. 7."""
    accuracy = estimate_scores(results)
    out.table(
        "table9_accuracy", accuracy, "Accuracy (Table 9).", columns=_DISPLAYED_COLUMNS, rows=48
    )
    plotted = accuracy[accuracy["model"].isin(CLASSIFIERS_AND_VOTE)]
    plotted = plotted.assign(majority=plotted["target"].map(get_majority_accuracies(results)))
    figure = plot_scores(
        plotted, "target", "Accuracy", chance="majority", chance_label=_MAJORITY_LABEL
    )
    out.figure("fig7_accuracy", figure, "Accuracy with the forecast, with 95% intervals (Fig. 7).")


def show_class_scores(out: Output, results: Results) -> None:
    """Show Tables 5 to 7, and Figs. 8 and 9."""
    runs = results.where(model=CLASSIFIERS_AND_VOTE)
    for table_number, metric, figure_number in [
        (5, "recall", 8),
        (6, "f1", None),
        (7, "precision", 9),
    ]:
        scores = estimate_scores(runs, metric, ["Negative", "Positive"])
        title = metric.capitalize()
        out.table(
            f"table{table_number}_{metric}",
            scores,
            f"{title} of each class (Table {table_number}).",
            columns=["label", *_DISPLAYED_COLUMNS],
            rows=6,
        )
        if figure_number:
            scores["class"] = scores["target"] + ", " + scores["label"].str.lower()
            figure = plot_scores(scores, "class", title, columns=2)
            caption = f"{title} of each class, with 95% intervals (Fig. {figure_number})."
            out.figure(f"fig{figure_number}_{metric}", figure, caption)


def show_auc(out: Output, results: Results) -> None:
    """Show Table 8, as the AUC of predicted classes and of probabilities."""
    reported = (
        read_reported_scores().set_index(["metric", "target", "model"]).sort_index()["printed"]
    )
    discrepancies = (
        reported["balanced_accuracy"] - reported["recall"].groupby(["target", "model"]).mean()
    )
    out.say(
        f"Every AUC in the paper's Table 8 lies within {discrepancies.abs().max():.4f} of the mean "
        "of the two recalls in its Table 5, so we compare it with the AUC of predicted classes."
    )
    auc = estimate_scores(results, "balanced_accuracy").drop(columns="label")
    auc = auc.rename(columns={"score": "AUC of classes"})
    auc["AUC of probabilities"] = estimate_scores(results, "auc")["score"]
    caption = "AUC (Table 8). The majority vote's probability is its share of the votes."
    columns = list(auc.columns.drop(["inputs", "model"]))
    out.table("table8_auc", auc, caption, columns=columns, rows=48)


def show_shuffled_auc(out: Output, shuffled: list[Results]) -> None:
    """Show the mean AUC of logistic regression over the runs on shuffled labels, if any."""
    if not shuffled:
        return
    scores = pd.concat(estimate_scores(runs.where(model="lr"), "auc") for runs in shuffled)
    mean = scores.groupby(["protocol", "target"])["score"].agg(Estimate.from_seeds)
    caption = f"The hybrid's mean AUC on shuffled labels (shuffles: {len(shuffled)})."
    out.table("shuffled_labels", mean.to_frame("AUC"), caption)


def show_roc_curves(out: Output, results: Results) -> None:
    """Show the classifiers' ROC curves, with a row of panels for each target."""
    targets = list(get_majority_accuracies(results))
    figure, grid = plt.subplots(len(targets), len(PROTOCOLS), figsize=(7.6, 4.2 * len(targets)))
    for axes, (target, protocol) in zip(grid.flat, product(targets, PROTOCOLS), strict=True):
        runs = results.where(protocol=protocol, configuration=target, model=CLASSIFIERS)
        curves.plot_roc(axes, {run.labels["classifier"]: run.test for run in runs}, "Positive")
        axes.set_title(f"{target}, {protocol}")
    out.figure("roc", figure, "ROC curves for the positive class, from held-out probabilities.")


def show_confusion_matrices(out: Output, results: Results) -> None:
    """Save every classifier's confusion matrices, and plot those of logistic regression."""
    matrices = {
        (run.labels["configuration"], run.protocol, run.model.name): (
            run.test.compute_confusion_matrix()
        )
        for run in results.where(model=CLASSIFIERS_AND_VOTE)
    }
    stacked = pd.concat(matrices, names=["target", "protocol", "model"])
    out.save_table("confusion", stacked.add_prefix("predicted "))
    panels = {
        protocol: pd.concat(
            matrices[target, protocol, "lr"].rename(index=str.lower).add_prefix(f"{target}, ", 0)
            for target in get_majority_accuracies(results)
        )
        for protocol in PROTOCOLS
    }
    figure = figures.heatmaps(panels, "Patients", limits=None, fmt=".0f")
    for axes in figure.axes[: len(panels)]:
        plt.setp(axes.texts, fontsize=9)
        plt.setp(axes.get_xticklabels(), rotation=0, ha="center")
    figure.axes[0].set_ylabel("True status")
    figure.supxlabel("Predicted status", fontsize="medium")
    out.figure("confusion", figure, "Held-out predictions of the hybrid with logistic regression.")


def show_inputs(out: Output, results: Results, one_gene: Results) -> None:
    """Compare the hybrid on each set of inputs with the ``one_gene`` baseline."""
    compared = results.where(model="lr") + one_gene
    table = estimate_scores(compared)[["protocol", "target", "inputs", "score"]]
    table.loc[table["protocol"] == "baseline", "inputs"] = "one gene"
    table = table.rename(columns={"score": "accuracy"})
    table["balanced accuracy"] = estimate_scores(compared, "balanced_accuracy")["score"]
    table["AUC"] = estimate_scores(compared, "auc")["score"]
    table["majority rate"] = table["target"].map(get_majority_accuracies(results))
    genes = (f"{run.cohort.X.columns[0]} for {run.labels['configuration']}" for run in one_gene)
    caption = f"The hybrid with logistic regression, beside one gene ({', '.join(genes)})."
    data = [run.cohort for run in compared]
    out.table("inputs", table, caption, data=data)
    figure = plot_intervals(
        table,
        "accuracy",
        "inputs",
        hue="protocol",
        panel="target",
        xlabel="Accuracy",
        chance="majority rate",
        chance_label=_MAJORITY_LABEL,
    )
    out.figure("inputs", figure, caption, data=data)
