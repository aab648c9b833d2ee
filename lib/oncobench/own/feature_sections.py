"""The sections of the report of ``compare`` about features: the panel, and the ranked lists."""

import numpy as np
import pandas as pd

from oncobench.biomarkers.ranking import compute_t_statistics
from oncobench.own.report_tables import make_file_stems, show_table
from oncobench.own.result import ComparisonResult
from oncobench.report import Output, features

_TOP_FEATURE_COUNT = 10


def show_panel(out: Output, comparison: ComparisonResult) -> None:
    """Show the panel and its stability, if there is evidence of a signal to offer one.

    Parameters
    ----------
    out : Output
        The report.
    comparison : ComparisonResult
    """
    panel = comparison.panel
    if panel.empty:
        return
    stable_count = (2 * panel["folds_chosen"] >= panel["folds"]).sum()
    out.heading(
        "The panel",
        f"These {len(panel)} features were selected on all samples, and the saved model uses them. "
        "The score estimates how well this selection procedure works, since each fold selected "
        f"its own panel. At least half of the folds selected {stable_count} of the {len(panel)}. "
        "A feature that few folds selected is interchangeable with others, or was selected by "
        "chance.",
    )
    titles = {"folds_chosen": f"Folds that selected it (of {panel['folds'].iloc[0]})"}
    columns = [name for name in panel if name != "folds"]
    show_table(out, "panel", panel, "The panel's features.", titles, columns=columns, rows=100)


def show_ranked_features(out: Output, comparison: ComparisonResult) -> None:
    """Show the leading features, and save every feature with its signed statistic.

    Parameters
    ----------
    out : Output
        The report.
    comparison : ComparisonResult
    """
    statistics = compute_t_statistics(comparison.cohort)
    if len(statistics.columns) == 2:  # The other class's ranking is the reverse.
        statistics = statistics[[comparison.positive]]
    out.heading("Ranked features")
    table = _tabulate_statistics(statistics)
    if comparison.importance is not None:
        importance = comparison.importance.rank_features(_TOP_FEATURE_COUNT)
        importance = importance[importance["class"].isin(statistics.columns)]
        _show_importance(out, importance, comparison.positive)
        # Single precision halves the size of a file that has a row for each feature and class.
        importance = importance.astype(dict.fromkeys(importance.select_dtypes(float), "float32"))
        table = importance.merge(table, "outer", ["class", "feature"]).sort_values(
            ["class", "rank"], kind="stable"
        )
    elif comparison.has_signal:
        _show_strongest_associations(out, table)
    out.save_table("top_features", table)
    out.say(_describe_lists(comparison, statistics, _write_rank_files(out, comparison, statistics)))


def _tabulate_statistics(statistics: pd.DataFrame) -> pd.DataFrame:
    table = statistics.round(4).rename_axis(index="feature", columns="class").T.stack()
    return table.reset_index(name="t_statistic").sort_values(
        ["class", "t_statistic"], ascending=[True, False], kind="stable"
    )


def _show_strongest_associations(out: Output, table: pd.DataFrame) -> None:
    strongest = table.loc[table["t_statistic"].abs().nlargest(_TOP_FEATURE_COUNT).index]
    caption = "The strongest associations of single features with the outcome."
    titles = {"class": "Outcome", "t_statistic": "t statistic"}
    show_table(out, "strongest_associations", strongest, caption, titles, digits=1)


def _show_importance(out: Output, importance: pd.DataFrame, positive: str | None) -> None:
    leaders = importance.query("importance > 0").groupby("class").head(_TOP_FEATURE_COUNT)
    if positive in set(leaders["class"]):
        leaders = leaders[leaders["class"] == positive]
    if leaders.empty:
        return
    out.say(
        "These features contribute most to the predictions of Auto. Importance is measured on "
        "held-out samples, so a feature that only fits noise has an expected importance of zero. "
        "Correlated features share their importance, and association does not show causation."
    )
    caption = "The most important features of Auto. Lines span the lowest to the highest fold."
    out.figure("top_features", features.top_features(leaders, columns=1), caption)


def _write_rank_files(
    out: Output, comparison: ComparisonResult, statistics: pd.DataFrame
) -> list[str]:
    """Write a GSEA ``.rnk`` file for each omics matrix and class, and return their names."""
    omics = comparison.reading.features.query("is_omics")
    lists = []
    for prefix, matrix in omics.groupby("prefix"):
        names = matrix.index.str.removeprefix(str(prefix)).str.replace(r"\s", " ", regex=True)
        for class_name, values in statistics.loc[matrix.index].items():
            lists.append((f"{prefix}{class_name}", names, values.to_numpy()))
    file_names = [f"ranked_{stem}.rnk" for stem in make_file_stems(title for title, *_ in lists)]
    for file_name, (_, names, values) in zip(file_names, lists, strict=True):
        order = np.argsort(-values, kind="stable")
        lines = map(
            "{}\t{:.6g}\n".format, names[order].tolist(), values[order].tolist(), strict=True
        )
        (out.folder / "tables" / file_name).write_text("".join(lines), "utf-8", newline="\n")
    return file_names


def _describe_lists(
    comparison: ComparisonResult, statistics: pd.DataFrame, file_names: list[str]
) -> str:
    subject = "that row's class" if len(statistics.columns) > 1 else statistics.columns[0]
    if not comparison.cohort.classes:
        subject = f"samples with a {subject} of '{comparison.reading.target}'"
    sentences = [
        f"tables/top_features.csv lists all {len(statistics):,} features, each with the t "
        "statistic of its own association with the outcome in all samples. A positive statistic "
        f"means that the feature is higher in {subject}. It is not adjusted for covariates, "
        "batches or repeated patients."
    ]
    if file_names:
        pattern = file_names[0] if len(file_names) == 1 else "ranked_*.rnk"
        sentences.append(
            f"For pre-ranked gene set enrichment analysis (GSEA), use tables/{pattern}."
        )
    if not comparison.quotable:
        sentences.append("A technical artefact could explain this ranking: see the checks.")
    elif not comparison.beats_chance:
        sentences.append("No model beat chance, so this ranking may be noise.")
    return " ".join(sentences)
