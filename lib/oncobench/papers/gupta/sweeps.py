"""Notebook 08's tables and figures, from a table with a row for each fit."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.preprocessing import FunctionTransformer

from oncobench.data import Cohort, Source
from oncobench.evaluation.results import Results
from oncobench.papers.gupta.learning_curves import plot_learning_curves
from oncobench.report import Output, figures, tables
from oncobench.stats.comparisons import estimate_proportion
from oncobench.stats.estimates import Estimate

PAPER_GENE_COUNT = 20531
REPORTED_POOR_SETTINGS = [
    *("SGD", "RMSProp", "Adam, rate 1", "Adam, rate 0.1"),
    *("Adam, decay 0.01", "Adam, decay 0.0001"),
]
_COLUMN_TITLES = {
    "count": "genes",
    "one_class": "collapsed fits",
    "dead_units": "fraction of units dead",
    "train_accuracy": "training accuracy",
    "accuracy": "test accuracy",
    "balanced_accuracy": "balanced accuracy",
    "paper": "result in the paper",
}


def make_subsampling_step(gene_count: int, input_count: int, seed: int) -> FunctionTransformer:
    """Return a step that keeps ``input_count`` of ``gene_count`` columns, drawn at random."""
    indices = np.random.default_rng(seed).choice(gene_count, input_count, replace=False)
    return FunctionTransformer(np.take, kw_args={"indices": np.sort(indices), "axis": 1})


def build_fit_table(results: Results, **labels: object) -> pd.DataFrame:
    """Return a row for each fit, with its test scores and its network's report."""
    return pd.DataFrame(
        {"setting": run.labels["classifier"], **labels, **run.fit_results[0].report}
        | {metric: run.test.estimate(metric) for metric in ("accuracy", "balanced_accuracy")}
        for run in results
    )


def average_over_seeds(estimates: Collection[Estimate]) -> Estimate:
    """Average ``estimates``, with the union of the bootstrap and Student's t intervals.

    The bootstrap interval alone is too narrow when there are few seeds.
    """
    bootstrap = Estimate.from_seeds(estimates)
    student = Estimate.from_cancers(estimates)
    low = np.fmin(bootstrap.low, student.low)
    high = np.fmax(bootstrap.high, student.high)
    return replace(bootstrap, low=float(max(low, -1)), high=float(min(high, 1)))


def _average_accuracy(estimates: pd.Series) -> Estimate:
    mean = average_over_seeds(estimates)
    return replace(mean, low=max(mean.low, 0))


def summarise_fits(fits: pd.DataFrame) -> pd.DataFrame:
    """Average the fits over their seeds."""
    groups = fits.groupby(["count", "inputs", "setting"], sort=False, as_index=False)
    return groups.agg(
        fits=("seed", "size"),
        one_class=("one_class", "sum"),
        dead_units=("dead_units", "mean"),
        train_accuracy=("train_accuracy", "mean"),
        accuracy=("accuracy", _average_accuracy),
        balanced_accuracy=("balanced_accuracy", _average_accuracy),
    )


def _show_table(
    out: Output, name: str, table: pd.DataFrame, caption: str, hidden_columns: Collection[str] = ()
) -> None:
    """Save all of ``table``, and display it with ``_COLUMN_TITLES`` as its headers."""
    displayed = table.drop(columns=list(hidden_columns)).rename(columns=_COLUMN_TITLES)
    html = tables.to_html(tables.flatten_table(displayed), 2)
    out.table(name, table, caption, rows=len(table), html=html)


def describe_cohort(out: Output, data: Cohort) -> None:
    """Compare the cohort with the paper's."""
    out.table("classes", data.y.value_counts().to_frame("samples"), "Samples in each class.")
    out.say(
        f"This cohort has {len(data.y)} samples and {data.X.shape[1]:,} genes; the paper's has 801 "
        f"and {PAPER_GENE_COUNT:,}. The mean input is {data.X.mean().mean():.1f}, and the mean "
        f"standard deviation of a gene is {data.X.std().mean():.1f}. {data.source.caveat}"
    )


def infer_test_size(out: Output) -> None:
    """Show the splits at which predicting the largest class gives both printed accuracies."""
    splits = pd.DataFrame(
        {
            "test samples": test_count,
            "correct in test": correct_count,
            "training samples": 801 - test_count,
            "correct in training": 300 - correct_count,
        }
        for test_count in range(1, 801)
        for correct_count in [round(0.438 * test_count)]
        if round(correct_count / test_count, 3) == 0.438
        and round((300 - correct_count) / (801 - test_count), 3) == 0.353
    )
    caption = "Splits at which always predicting breast cancer gives both printed accuracies."
    paper_source = Source(data="The paper's printed accuracies", substitute=False)
    out.table("one_class_splits", splits, caption, data=paper_source)
    test_counts = splits["test samples"]
    out.say(
        f"Both accuracies follow if {' or '.join(map(str, test_counts))} of the 801 tumours were "
        f"held out, which is {test_counts.mean() / 801:.0%}. We therefore hold out a quarter."
    )


def show_learning_curves(
    out: Output, name: str, fits: pd.DataFrame, settings: Collection[str], majority_accuracy: float
) -> None:
    """Show the accuracy by epoch of each of ``settings``, as the figure ``name``."""
    figure = plot_learning_curves(fits, list(settings), majority_accuracy)
    out.figure(name, figure, "Training and test accuracy by epoch. Each thin line is one seed.")


def _show_accuracy_intervals(
    out: Output, name: str, scores: pd.DataFrame, hue: str, majority_accuracy: float, caption: str
) -> None:
    figure = figures.intervals(
        scores,
        "accuracy",
        "setting",
        hue=hue,
        chance=majority_accuracy,
        chance_label="majority class",
        xlabel="Test accuracy",
    )
    out.figure(name, figure, f"{caption} Dots are means over seeds, with 95% intervals.")


def show_scores(out: Output, fits: pd.DataFrame, majority_accuracy: float) -> None:
    """Show each setting's accuracy after the last epoch."""
    scores = summarise_fits(fits).sort_values("inputs", kind="stable", ignore_index=True)
    caption = "Test accuracy after the last epoch."
    _show_accuracy_intervals(out, "final_accuracy", scores, "inputs", majority_accuracy, caption)
    caption = "Each setting after the last epoch, averaged over seeds."
    _show_table(out, "scores", scores, caption, ["count", "train_accuracy"])


def show_convergence(out: Output, fits: pd.DataFrame) -> None:
    """Count the fits by their state after the last epoch, and save every fit's row."""
    states = fits["why_not"].replace("", "converged").mask(fits["one_class"], "collapsed")
    counts = pd.crosstab([fits["inputs"], fits["setting"]], states.rename(None))
    out.table("convergence", counts, "The number of fits in each state after the last epoch.")
    columns = ["count", "inputs", "setting", "seed", "accuracy", "one_class", "dead_units"]
    out.save_table("fits", fits[columns].assign(state=states))


def show_collapse(out: Output, fits: pd.DataFrame) -> None:
    """Show how often each setting collapses, beside the paper's result for that setting."""
    groups = fits.groupby(["count", "inputs", "setting"], sort=False, as_index=False)
    table = groups.agg(one_class=("one_class", "sum"), fits=("seed", "size"))
    table["paper"] = np.where(table["setting"].isin(REPORTED_POOR_SETTINGS), "poor", "good")
    plotted = table.sort_values("paper", kind="stable")
    plotted = plotted.assign(
        label=plotted["setting"] + " (paper: " + plotted["paper"] + ")",
        collapse=list(map(estimate_proportion, plotted["one_class"], plotted["fits"], strict=True)),
    )
    figure = figures.intervals(
        plotted, "collapse", "label", hue="inputs", xlabel="Fraction of seeds that collapse"
    )
    caption = "How often a network ends by predicting one class, with 95% Wilson intervals."
    out.figure("collapse", figure, caption)

    totals = table.groupby(["count", "inputs", "paper"], as_index=False)[["one_class", "fits"]]
    caption = "Collapsed fits, by the paper's result for their setting."
    _show_table(out, "answer", totals.sum(), caption, ["count"])
    dead_fractions = fits[fits["inputs"] == "raw"].groupby("one_class")["dead_units"].mean()
    out.bullets(
        f"In the fits on raw inputs that {'collapsed' if collapsed else 'did not collapse'}, "
        f"{dead_fraction:.0%} of the first layer's units are dead, on average."
        for collapsed, dead_fraction in dead_fractions.items()
    )


def show_input_counts(out: Output, fits: pd.DataFrame, majority_accuracy: float) -> None:
    """Show each setting's accuracy by the number of inputs."""
    scores = summarise_fits(fits).sort_values("count", kind="stable", ignore_index=True)
    caption = "The optimisers on raw inputs, by the number of genes."
    plotted = scores.assign(genes=scores["count"].map("{:,} genes".format))
    _show_accuracy_intervals(out, "input_counts", plotted, "genes", majority_accuracy, caption)
    _show_table(out, "input_counts", scores, caption, ["inputs", "train_accuracy"])
