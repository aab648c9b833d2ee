"""Ablation of Hybrid-OmniSeq's stages, and the accuracy that each source of leakage adds."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from oncobench.evaluation.results import LEAK_FREE, Results
from oncobench.papers.banupriya.scores import (
    CLASSIFIERS,
    CLASSIFIERS_AND_VOTE,
    estimate_scores,
    plot_intervals,
    plot_scores,
)
from oncobench.report import Output
from oncobench.stats.comparisons import summarize_differences
from oncobench.stats.estimates import Estimate

type AblationResults = Mapping[str, Mapping[str, Results]]
"""Results by the classifiers' inputs, and then by omitted stage, where ``"nothing"`` is the
complete pipeline. The first inputs are the paper's, and the others are our variants."""
_ZERO_LINE: dict[str, Any] = {"chance": 0, "chance_label": "no difference"}


def _compute_mean_accuracy(results: Results) -> pd.Series:
    scores = estimate_scores(results.where(model=CLASSIFIERS))
    return scores.groupby(["protocol", "target"], sort=False)["score"].agg(Estimate.from_average)


def compute_stage_gains(ablations: AblationResults) -> pd.DataFrame:
    """Return the five classifiers' mean accuracy with and without each stage."""
    means = {}
    for inputs, by_omitted_stage in ablations.items():
        full_accuracy = _compute_mean_accuracy(by_omitted_stage["nothing"])
        for stage, results in by_omitted_stage.items():
            if stage != "nothing":
                means[inputs, stage] = pd.DataFrame(
                    {"with": full_accuracy, "without": _compute_mean_accuracy(results)}
                )
    table = pd.concat(means, names=["inputs", "stage"]).reset_index()
    return table.assign(gain=table["with"] - table["without"])


def _compare_forecast_accuracy(by_omitted_stage: Mapping[str, Results]) -> pd.DataFrame:
    """Return each classifier's accuracy with and without the forecast, ours and printed."""
    keys = ["protocol", "target", "model", "classifier"]
    with_forecast = estimate_scores(by_omitted_stage["nothing"].where(model=CLASSIFIERS_AND_VOTE))
    without_forecast = estimate_scores(
        by_omitted_stage["forecast"].where(model=[*CLASSIFIERS_AND_VOTE, "network"]),
        variant="no forecast",
    )
    pair = (table[[*keys, "score", "printed"]] for table in (with_forecast, without_forecast))
    table = pd.merge(*pair, "right", keys, suffixes=(" with", " without"))
    paired = table.dropna(subset="score with")
    return table.assign(gain=paired["score with"] - paired["score without"])


def show_forecast_gains(out: Output, ablations: AblationResults) -> None:
    """Show Table 10 and Fig. 11, and test each classifier's leak-free gain."""
    tables = {inputs: _compare_forecast_accuracy(runs) for inputs, runs in ablations.items()}
    table = pd.concat(tables, names=["inputs", "row"]).reset_index("inputs").reset_index(drop=True)
    columns = ["inputs", "protocol", "target", "classifier", "score with", "score without", "gain"]
    caption = "Accuracy with and without the forecast (Table 10)."
    out.table("table10_forecast", table, caption, columns=columns, rows=42)

    gains = table.dropna(subset="gain")
    gains = gains.assign(
        score=gains["gain"],
        printed=gains["printed with"] - gains["printed without"],
        panel=gains["target"] + ", " + gains["inputs"],
    )
    means = (
        gains[gains["model"].isin(CLASSIFIERS)]
        .groupby(["panel", "protocol", "target"], sort=False)
        .agg(score=("score", Estimate.from_average), printed=("printed", "mean"))
    )
    plotted = pd.concat([gains, means.reset_index().assign(classifier="Mean of the five")])
    figure = plot_scores(
        plotted.sort_values("target", kind="stable"),
        "panel",
        "Accuracy with the forecast minus accuracy without it",
        columns=2,
        **_ZERO_LINE,
    )
    out.figure("fig11_forecast", figure, "What the forecast adds, with 95% intervals (Fig. 11).")

    leak_free = gains[gains["protocol"] == LEAK_FREE]
    names = leak_free["panel"] + ": " + leak_free["classifier"]
    tests = summarize_differences(dict(zip(names, leak_free["gain"], strict=True)))
    titles = {"p": "p-value", "p_holm": "adjusted p-value", "distinct": "significant"}
    caption = (
        f"Each leak-free gain, tested against zero. Holm's method adjusts the p-values for these "
        f"{len(tests)} comparisons. No verdict uses them."
    )
    out.table("forecast_tests", tests.rename(columns=titles), caption, rows=12)


def show_ablation(out: Output, ablations: AblationResults) -> None:
    """Show the accuracy that each stage adds."""
    table = compute_stage_gains(ablations)
    caption = "The five classifiers' mean accuracy with and without a stage."
    out.table("ablation", table, caption, rows=24)
    table["panel"] = table["target"] + ", " + table["inputs"]
    figure = plot_intervals(
        table.sort_values("target", kind="stable"),
        "gain",
        "stage",
        hue="protocol",
        panel="panel",
        xlabel="Mean accuracy with the stage minus that without it",
        columns=2,
        **_ZERO_LINE,
    )
    out.figure("ablation", figure, "What each stage adds, with 95% intervals.")


def show_leaks(out: Output, leaky: Results, leak_free: Results) -> None:
    """Show the accuracy that each source of leakage adds to the leak-free pipeline."""
    leaks = (
        _compute_mean_accuracy(leaky).rename_axis(["leak", "target"]).reset_index(name="accuracy")
    )
    leaks["gain"] = leaks["accuracy"] - leaks["target"].map(
        _compute_mean_accuracy(leak_free)[LEAK_FREE]
    )
    out.table("leaks", leaks, "The five classifiers' mean accuracy, and its gain over leak-free.")
    label = "Mean accuracy with the leak minus the leak-free accuracy"
    figure = plot_intervals(leaks, "gain", "leak", panel="target", xlabel=label, **_ZERO_LINE)
    out.figure("leaks", figure, "What each leak adds, with 95% intervals.")
