"""The effect of each resampler on the scores, and the part of it that is due to leakage."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from oncobench.data import Cohort
from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE, Results
from oncobench.papers.yang.inflation import compute_inflation
from oncobench.papers.yang.metrics import RESAMPLER_TITLES, estimate_score
from oncobench.report import Output, figures
from oncobench.report.gains import describe_change
from oncobench.stats.comparisons import summarize_differences
from oncobench.stats.estimates import Estimate

_METRIC_LABELS = {"accuracy": "accuracy", "auc": "AUC", "balanced_accuracy": "balanced accuracy"}
TEST_COLUMN_TITLES = {"p_holm": "adjusted p", "distinct": "significant"}


def _select_scored_classifiers(results: Results) -> Results:
    return Results(run for run in results if run.model.family != "baseline" and not run.failure)


def estimate_scores(
    results: Results, metrics: Iterable[str] = _METRIC_LABELS, positive: str | None = None
) -> pd.DataFrame:
    """Return a ``score`` for each of ``metrics`` and each completed run that is not a baseline."""
    return pd.DataFrame(
        run.labels | {"metric": metric, "score": estimate_score(run.test, metric, positive)}
        for run in _select_scored_classifiers(results)
        for metric in metrics
    )


def estimate_gains(results: Results) -> pd.DataFrame:
    """Return each run's ``score``, and its ``gain`` over the same classifier without resampling."""
    table = estimate_scores(results)
    pair_keys = ["cohort", "metric", "protocol", "model"]
    reference_scores = table.query("resampler == 'none'").set_index(pair_keys)["score"]
    table = table.join(reference_scores.rename("without_resampling"), on=pair_keys)
    paired = table.dropna(subset="without_resampling")
    return table.assign(gain=paired["score"] - paired["without_resampling"])


def _average_over_classifiers(table: pd.DataFrame, column: str, *keys: str) -> pd.DataFrame:
    """Average ``column`` by ``keys``, metric and resampler, and give the last two their titles."""
    groups = table.dropna(subset=column).groupby([*keys, "metric", "resampler"], sort=False)
    means = groups[column].agg(Estimate.from_average).reset_index()
    return means.replace({"metric": _METRIC_LABELS, "resampler": RESAMPLER_TITLES})


def _plot_by_metric(table: pd.DataFrame, column: str, row_key: str, **options: Any) -> Figure:
    """Draw a row of panels for each value of ``row_key``, and a column for each metric."""
    table = table.assign(panel=table[row_key] + "\n" + table["metric"])
    column_count = table["metric"].nunique()
    figure = figures.intervals(
        table, column, "resampler", panel="panel", columns=column_count, **options
    )
    figure.set_figwidth(7.8)
    return figure


def show_gains(out: Output, results: Results) -> None:
    """Show each resampler's mean gain, with Holm-corrected tests."""
    table = estimate_gains(results).query("resampler != 'none'")
    means = _average_over_classifiers(table, "gain", "cohort", "protocol")
    label = "Score with the resampler minus score without"
    figure = _plot_by_metric(
        means, "gain", "cohort", hue="protocol", xlabel=label, chance=0, chance_label="no gain"
    )
    caption = "Each resampler's gain, averaged over the classifiers, with 95% intervals."
    out.figure("gain", figure, caption)
    keys = ["protocol", "cohort", "metric"]
    tests = {
        family: summarize_differences(rows.set_index("resampler")["gain"].to_dict(), "resampler")
        for family, rows in means.groupby(keys, sort=False)
    }
    table = pd.concat(tests, names=[*keys, "row"]).droplevel("row")
    caption = "The gains. The p-values are adjusted within each protocol, cohort and metric."
    out.table("gain", table.rename(columns=TEST_COLUMN_TITLES), caption, rows=15)
    out.bullets(
        f"{row['cohort']}, {row['protocol']}: SMOTE {describe_change(row['gain'], 'the mean AUC')}."
        for row in means.query("resampler == 'SMOTE' and metric == 'AUC'").to_dict("records")
    )


def show_inflation(out: Output, results: Results) -> None:
    """Show the as-published score minus the leak-free score, and its two components."""
    runs = _select_scored_classifiers(results)
    leak_free_runs = {
        (run.cohort.name, run.resampler, run.model.name): run
        for run in runs.where(protocol=LEAK_FREE)
    }
    components = pd.DataFrame(
        run.labels | {"metric": metric, "part": part, "inflation": value}
        for run in runs.where(protocol=AS_PUBLISHED)
        if (leak_free_run := leak_free_runs.get((run.cohort.name, run.resampler, run.model.name)))
        for metric in _METRIC_LABELS
        for part, value in compute_inflation(run.test, leak_free_run.test, metric).items()
    )
    means = _average_over_classifiers(components, "inflation", "cohort", "part")
    label = "Score as published minus leak-free score"
    figure = _plot_by_metric(
        means, "inflation", "cohort", hue="part", xlabel=label, chance=0, chance_label="no change"
    )
    out.figure("inflation", figure, "Inflation, averaged over the classifiers, with 95% intervals.")
    columns = ["cohort", "metric", "resampler", "part", "inflation"]
    out.table("inflation", means[columns], "Inflation and its two parts.", rows=6)
    totals = components.query("part == 'total'").sort_values(
        "inflation", key=lambda column: -column.map(float)
    )
    totals = totals.replace({"metric": _METRIC_LABELS, "resampler": RESAMPLER_TITLES})
    columns = ["cohort", "metric", "resampler", "classifier", "inflation"]
    out.table("inflation_by_classifier", totals[columns], "Total inflation, largest first.", rows=6)


def show_shuffled_scores(
    out: Output, shuffled: Results, results: Results, data: Sequence[Cohort]
) -> None:
    """Show both protocols' scores on shuffled labels, beside the same classifiers' real scores."""
    shuffled_scores = estimate_scores(shuffled)
    real = results.where(cohort=shuffled_scores["cohort"], model=shuffled_scores["model"])
    table = pd.concat(
        [estimate_scores(real).assign(labels="real"), shuffled_scores.assign(labels="shuffled")]
    )
    means = _average_over_classifiers(table, "score", "labels", "protocol")
    means = means.query("metric != 'accuracy'").assign(
        title=means["labels"].str.capitalize() + " labels"
    )
    figure = _plot_by_metric(means, "score", "title", hue="protocol", xlabel="Score", chance=0.5)
    caption = (
        f"Both protocols on real and on shuffled labels: the mean of {table['model'].nunique()} "
        f"classifiers in {', '.join(table['cohort'].unique())}, with 95% intervals."
    )
    out.figure("shuffled_labels", figure, caption, data=data)
    _show_protocol_effect(out, table, data)

    shuffled_scores = shuffled_scores.query("metric != 'accuracy'")
    columns = ["cohort", "protocol", "resampler", "classifier", "metric", "score"]
    out.save_table("shuffled_labels", shuffled_scores[columns], data=data)
    groups = shuffled_scores.groupby(["metric", "resampler", "protocol"])
    out.save_table("shuffled_means", groups[["score"]].agg(Estimate.from_average), data=data)


def _show_protocol_effect(out: Output, table: pd.DataFrame, data: Sequence[Cohort]) -> None:
    """Show the as-published score minus the leak-free score after SMOTE, for each ``labels``."""
    keys = ["labels", "cohort", "metric", "resampler", "model"]
    paired = table.query("resampler == 'smote'").pivot(
        index=keys, columns="protocol", values="score"
    )
    paired = paired.dropna()
    changes = (paired[AS_PUBLISHED] - paired[LEAK_FREE]).reset_index(name="change")
    means = _average_over_classifiers(changes, "change", "labels", "cohort")
    by_labels = means.pivot(index=["cohort", "metric"], columns="labels", values="change")
    caption = "The classifiers' mean score after SMOTE: as published minus leak-free."
    out.table("real_and_shuffled", by_labels.add_suffix(" labels"), caption, data=data)
    overall = _average_over_classifiers(changes, "change", "labels")
    out.bullets(
        f"On {row['labels']} labels with SMOTE, the paper's order "
        f"{describe_change(row['change'], 'the mean ' + row['metric'])}."
        for row in overall.query("metric != 'balanced accuracy'").to_dict("records")
    )


def show_label_leakage(
    out: Output, with_labels: Results, results: Results, data: Sequence[Cohort]
) -> None:
    """Show what a label column among the features adds to the published protocol's scores."""
    keys = ["cohort", "metric", "model"]
    without_labels = results.where(protocol=AS_PUBLISHED, resampler="smote")
    after, before = (
        estimate_scores(runs).replace({"metric": _METRIC_LABELS}).set_index(keys)["score"]
        for runs in (with_labels, without_labels)
    )
    paired = pd.DataFrame({"without the label": before, "with the label": after}).dropna()
    paired["change"] = paired["with the label"] - paired["without the label"]
    caption = "The classifiers' mean score after SMOTE, as published, with the label as a feature."
    means = paired.groupby(keys[:2]).agg(Estimate.from_average)
    out.table("labels_in_pca", means, caption, data=data)
