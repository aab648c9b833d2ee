"""Hybrid-OmniSeq's scores: those that the paper prints, and our estimates of the same."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from oncobench.data.metabric import RECEPTORS
from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE, Results
from oncobench.paths import PARAMS
from oncobench.report import figures

CLASSIFIERS = ["lr", "rf", "gb", "gnb", "svm"]
CLASSIFIERS_AND_VOTE = [*CLASSIFIERS, "majority_vote"]
PROTOCOLS = (AS_PUBLISHED, LEAK_FREE)
RECEPTOR_CODES = {title: code for code, title in RECEPTORS.items()}
_MAX_FIGURE_WIDTH_INCHES = 8


def read_reported_scores() -> pd.DataFrame:
    """Return the paper's Tables 5 to 10, with a row for each number."""
    table = pd.read_csv(PARAMS / "claims" / "07_hybrid_omniseq.csv", comment="#").fillna("")
    table = table.melt(list(table)[:5], var_name="target", value_name="printed")
    return table.assign(printed=table["printed"] / 100)


def estimate_scores(
    results: Results,
    metric: str = "accuracy",
    labels: Sequence[str] = ("",),
    variant: str = "hybrid",
) -> pd.DataFrame:
    """Return each run's ``score`` and, in ``printed``, the score that the paper reports, if any."""
    computed = pd.DataFrame(
        run.labels | {"label": label, "score": run.test.estimate(metric, label or None)}
        for run in results
        for label in labels
    ).rename(columns={"configuration": "target", "modality": "inputs"})
    reported = read_reported_scores()
    matching = reported[(reported["metric"] == metric) & (reported["variant"] == variant)]
    columns = ["protocol", "target", "inputs", "model", "classifier", "label", "score", "printed"]
    return computed.merge(matching, "left", ["target", "model", "label"])[columns]


def get_majority_accuracies(results: Results) -> dict[str, float]:
    """Return each target's accuracy when the majority class is always predicted."""
    return {
        run.labels["configuration"]: run.test.get_chance_level("accuracy")
        for run in results.where(model="lr")
    }


def plot_intervals(table: pd.DataFrame, x: str, y: str, **options: Any) -> Figure:
    """Call ``figures.intervals``, and limit the figure's width."""
    figure = figures.intervals(table, x, y, **options)
    figure.set_figwidth(min(figure.get_figwidth(), _MAX_FIGURE_WIDTH_INCHES))
    return figure


def plot_scores(table: pd.DataFrame, panel: str, xlabel: str, **options: Any) -> Figure:
    """Plot the scores of both protocols, with the reported scores as a third series."""
    reported = table[table["protocol"] == LEAK_FREE].dropna(subset="printed")
    series = [table, reported.assign(protocol="printed", score=reported["printed"])]
    return plot_intervals(
        pd.concat(series, ignore_index=True),
        "score",
        "classifier",
        hue="protocol",
        panel=panel,
        xlabel=xlabel,
        **options,
    )
