"""The paper's tables, built from notebook 05's results."""

import pandas as pd

from oncobench.data import Cohorts
from oncobench.evaluation.before_split import SYNTHETIC
from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE, Results
from oncobench.evaluation.winners import winners
from oncobench.papers.yang.metrics import PAPER_METRICS, RESAMPLER_TITLES, count_top_scores
from oncobench.report import Output, figures


def show_cohorts(out: Output, data: Cohorts, results: Results) -> None:
    """Show Tables 1 and 9."""
    resampled_runs = results.where(protocol=AS_PUBLISHED, model="majority")
    components = {
        run.cohort.name: run.cohort.X.shape[1] for run in resampled_runs.where(resampler="none")
    }
    table = data.summary().assign(components=lambda table: table["cohort"].map(components))
    columns = ["cohort", "modality", "samples", "patients", "largest_class", "smallest_class"]
    caption = "The cohorts, and the components of a PCA of all their samples (Table 1)."
    table = table[[*columns, "features", "components", "label_selected"]]
    titles = {"largest_class": "larger class", "smallest_class": "smaller class"}
    titles["label_selected"] = "features chosen with the labels"
    out.table("table1_cohorts", table.rename(columns=titles), caption)
    class_sizes = pd.DataFrame(
        {"cohort": run.cohort.name, "resampler": RESAMPLER_TITLES[run.resampler]}
        | run.cohort.y.value_counts().to_dict()
        | {"synthetic": run.cohort.y.index.str.startswith(SYNTHETIC).sum()}
        for run in resampled_runs
        if not run.failure
    )
    out.table(
        "table9_class_sizes", class_sizes, "Samples after each resampler, as published (Table 9)."
    )


def build_score_table(results: Results, positive: str) -> pd.DataFrame:
    """Return the paper's five metrics for each run, with ``positive`` as the positive class."""
    scores = results.scores(list(PAPER_METRICS), intervals=[], positive=positive)
    return scores.assign(resampler=scores["resampler"].map(RESAMPLER_TITLES))


def show_scores(out: Output, data: Cohorts, scores: pd.DataFrame) -> None:
    """Show Tables 2 to 8."""
    for table_number, (metric, name) in enumerate(PAPER_METRICS.items(), 2):
        index_columns = ["cohort", "protocol", "classifier"]
        table = scores.pivot_table(metric, index_columns, "resampler", sort=False)
        caption = f"{name} by classifier and resampler (Table {table_number})."
        out.table(f"table{table_number}_{metric}", table, caption, rows=3)
        panels = {
            protocol: table.xs((data[0].name, protocol)) for protocol in (AS_PUBLISHED, LEAK_FREE)
        }
        # Clip the colour scale, or a few very low scores would compress the rest into one colour.
        lower_limit = min(table.xs(data[0].name).stack().quantile(0.25), 0.95)
        figure = figures.heatmaps(panels, name, limits=(lower_limit, 1))
        out.figure(
            f"table{table_number}_{metric}", figure, f"{data[0].name}: {caption}", data=data[0]
        )
    classifier_scores = scores.query("family != 'baseline' and status == 'ok'")
    keys = ["cohort", "protocol", "resampler"]
    grouped = classifier_scores.groupby(keys, sort=False)[["accuracy", "auc", "f1"]]
    high_score_counts = grouped.agg(lambda column: (column > 0.95).sum()).astype(int)
    highest_scores = grouped.max().rename(columns=PAPER_METRICS).add_suffix(": highest")
    high_score_counts = high_score_counts.rename(columns=PAPER_METRICS)
    summary = highest_scores.join(high_score_counts.add_suffix(": classifiers above 0.95"))
    out.table("table7_table8_summaries", summary, "The resamplers in summary (Tables 7 and 8).")


def show_best_classifiers(
    out: Output, data: Cohorts, scores: pd.DataFrame, results: Results
) -> None:
    """Show Tables 10 to 13."""
    scores = scores.query("resampler == 'SMOTE'")
    keys = ["cohort", "protocol"]
    for table_number, cohort in enumerate(data, 10):
        cohort_scores = scores[scores["cohort"] == cohort.name]
        table = cohort_scores.pivot_table(list(PAPER_METRICS), "classifier", "protocol", sort=False)
        table = table.rename(columns=PAPER_METRICS)
        caption = f"{cohort.name}: every classifier after SMOTE (Table {table_number})."
        out.table(f"table{table_number}_after_smote", table, caption, data=cohort)
    smote_scores = scores.query("family != 'baseline' and status == 'ok'")
    best_rows = []
    for _, rows in smote_scores.groupby(keys, sort=False):
        counts = count_top_scores(rows[list(PAPER_METRICS)].to_numpy())
        rows = rows[[*keys, "classifier", *PAPER_METRICS]].assign(**{"top scores": counts})
        best_rows.append(rows[counts == counts.max()])
    best = pd.concat(best_rows).rename(columns=PAPER_METRICS)
    selected = winners(results.where(protocol=LEAK_FREE, resampler="smote"), metric="accuracy")
    selected = selected.loc[selected["protocol"] == LEAK_FREE, [*keys, "score"]]
    best = best.merge(selected.rename(columns={"score": "bias-corrected accuracy"}), how="left")
    caption = "The best classifiers after SMOTE, with ties (Table 13)."
    out.table("table13_best_classifiers", best, caption)
