"""Notebook 07's descriptions of the pipeline: its cohorts, columns, network and run times."""

import matplotlib.pyplot as plt
import pandas as pd
from scipy.stats import entropy
from sklearn.pipeline import make_pipeline

from oncobench.data import Cohort, Cohorts, Source
from oncobench.data.metabric import RECEPTORS
from oncobench.data.receptor_cohorts import LEAKING_COLUMNS, Metabric
from oncobench.evaluation.results import LEAK_FREE, Results
from oncobench.models.deep import DenseClassifier
from oncobench.models.information import InformationFilter
from oncobench.models.steps import MedianImputer
from oncobench.papers.banupriya.scores import CLASSIFIERS, RECEPTOR_CODES
from oncobench.report import Output, figures

TABLE1_SOURCE = Source(data="the paper's Table 1", substitute=False)


def show_cohorts(
    out: Output, tables: Metabric, all_column_cohorts: list[Cohort], leak_free_cohorts: list[Cohort]
) -> None:
    """Show each cohort's size, with and without its leaking columns."""
    sizes = Cohorts(all_column_cohorts).summary()
    sizes["features that do not leak"] = [cohort.X.shape[1] for cohort in leak_free_cohorts]
    sizes = sizes.rename(columns={"smallest_class": "smaller class", "missing": "share missing"})
    columns = ["cohort", "samples", "features", "features that do not leak", "smaller class"]
    caption = "The cohorts, named by their target and their inputs."
    out.table(
        "cohorts", sizes[[*columns, "share missing", "data"]], caption, data=all_column_cohorts
    )
    out.say(
        f"Duplicate records removed: {tables.duplicate_count}. {tables.expression_source.caveat}"
    )


def show_class_sizes(out: Output, tables: Metabric) -> None:
    """Show Fig. 2."""
    titles = {"pam50": "PAM50 or claudin-low subtype"} | RECEPTORS
    labels = tables.clinical.filter(titles).rename(columns=titles)
    counts = labels.melt(var_name="column", value_name="class").value_counts(sort=False)
    heights = labels.nunique()
    figure, grid = plt.subplots(
        len(heights),
        figsize=(7, 0.6 + 0.4 * len(heights) + 0.25 * heights.sum()),
        height_ratios=heights,
        sharex=True,
        squeeze=False,
    )
    for axes, column in zip(grid.flat, labels, strict=True):
        class_counts = counts[column].sort_values()
        axes.bar_label(
            axes.barh(class_counts.index, class_counts),
            [f"{count:,} ({count / class_counts.sum():.0%})" for count in class_counts],
            padding=3,
        )
        axes.set(title=column, xlim=(0, 1.2 * counts.max()))
    grid[-1, 0].set_xlabel("Patients")
    caption = "Patients of each class that the clinical table records (Fig. 2)."
    out.save_table("fig2_subtypes", counts.reset_index(), data=tables.clinical_source)
    out.figure("fig2_subtypes", figure, caption, data=tables.clinical_source)


def show_leaking_columns(out: Output, cohorts: list[Cohort]) -> None:
    """Show the columns that leak each target, with their normalised mutual information."""
    rows = []
    for cohort in cohorts:
        target = cohort.source.configuration
        reasons = LEAKING_COLUMNS[RECEPTOR_CODES[target]]
        ranker = make_pipeline(MedianImputer(), InformationFilter(None)).fit(cohort.X, cohort.y)
        information = pd.Series(
            ranker[-1].scores_ / entropy(cohort.y.value_counts()), cohort.X.columns
        )
        ranked = information.filter(reasons).sort_values(ascending=False)
        rows += [(target, column, reasons[str(column)], value) for column, value in ranked.items()]
    table = pd.DataFrame(rows, columns=["target", "column", "why it leaks", "information"])
    out.table("leaking_columns", table, "Columns that restate each target, or follow from it.")


def list_layers(network: DenseClassifier) -> pd.DataFrame:
    """Return the size and the parameter count of each layer of a fitted ``network``."""
    arrays = list(network.weights_.values())
    return pd.DataFrame(
        {"layer": number, "inputs": weights.shape[1], "units": bias.size}
        | {"parameters": weights.size + bias.size}
        for number, (weights, bias) in enumerate(zip(arrays[::2], arrays[1::2], strict=True), 1)
    )


def show_selected_features(out: Output, results: Results) -> None:
    """Show each fold's selected features, and the network that was trained on them."""
    runs = results.where(model="lr")
    titles = {
        "backward_steps": "backward steps",
        "forecast_inputs": "network inputs",
        "parameters": "parameters",
        "converged": "converged",
    }
    rows = []
    for run in runs:
        for fold, fit in sorted(run.fit_results.items()):
            feature_names = run.cohort.X.columns
            if run.protocol == LEAK_FREE:
                feature_names = feature_names[sorted(fit.report["ranked"])][fit.report["selected"]]
            rows.append(
                {"protocol": run.protocol, "cohort": run.cohort.name, "fold": fold}
                | {"selected": len(feature_names)}
                | {title: fit.report.get(key) for key, title in titles.items()}
                | {"features": ", ".join(feature_names)}
            )
    table = pd.DataFrame(rows).sort_values("fold", kind="stable")
    caption = "The selected features, and the network that was trained on them."
    out.table("selected", table, caption, data=[run.cohort for run in runs], rows=len(runs))


def show_run_times(out: Output, results: Results) -> None:
    """Show Fig. 10."""
    fits = results.where(model=CLASSIFIERS).cells
    stage_times = pd.json_normalize(fits["report"]).assign(protocol=fits["protocol"])
    stage_names = {
        "filter_seconds": "BC-VM",
        "selection_seconds": "SFFS",
        "forecast_seconds": "Forecast",
    }
    stage_times = stage_times[fits["model"] == "lr"].rename(columns=stage_names)
    stage_times = stage_times.melt("protocol", stage_names.values(), "stage", "seconds").dropna()
    all_times = pd.concat([stage_times, fits.rename(columns={"classifier": "stage"})])
    milliseconds = 1000 * all_times.set_index(["stage", "protocol"])["seconds"]
    times = milliseconds.groupby(level=[0, 1], sort=False).agg(
        ms="median", ms_low="min", ms_high="max"
    )
    times = times.reset_index()
    out.save_table("fig10_time", times)
    figure = figures.intervals(
        times, "ms", "stage", hue="protocol", xlabel="Milliseconds for one fold (log scale)"
    )
    figure.axes[0].set_xscale("log")
    figure.axes[0].xaxis.set_major_formatter("{x:g}")
    figure.axes[0].tick_params(which="minor", labelbottom=False)
    caption = "Median and range (Fig. 10). All five classifiers share the stages above them."
    out.figure("fig10_time", figure, caption)
