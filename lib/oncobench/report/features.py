"""Figures of feature importance per class, and of feature contributions to one prediction."""

import math

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from oncobench.report.labels import truncate_name
from oncobench.report.theme import GREY, PALETTE

_DIRECTION_COLOURS = {"higher": PALETTE[1], "lower": PALETTE[0]}


def top_features(leaders: pd.DataFrame, columns: int = 3) -> Figure:
    """Plot each class's most important features as bars, with their range over the folds.

    Parameters
    ----------
    leaders : pandas.DataFrame
        The result of ``Importance.leaders`` or ``comparison.top_features``.
    columns : int, default=3
        The maximum number of panels in a row. Each class has one panel.

    Returns
    -------
    matplotlib.figure.Figure
    """
    panels = list(leaders.groupby("class", sort=False))
    column_count = min(columns, len(panels))
    row_count = math.ceil(len(panels) / column_count)
    bar_count = leaders["class"].value_counts().max()
    size = (max(5, 2.65 * column_count), 0.7 + row_count * (0.6 + 0.17 * bar_count))
    figure, grid = plt.subplots(row_count, column_count, figsize=size, squeeze=False)
    for axes, (name, rows) in zip(grid.flat, panels, strict=False):
        positions = range(len(rows))
        bar_colours = rows["direction"].map(_DIRECTION_COLOURS).tolist()
        axes.barh(positions, rows["importance"], color=bar_colours)
        low, high = rows["importance_low"], rows["importance_high"]
        axes.hlines(positions, low, high, "black", linewidth=0.8)
        axes.set(title=str(name), ylim=(bar_count - 0.5, -0.5))
        axes.set_yticks(positions, rows["feature"].map(truncate_name))
        axes.locator_params(axis="x", nbins=3)
        axes.grid(False, axis="y")
        axes.tick_params(axis="y", length=0)
    for axes in grid.flat[len(panels) :]:
        axes.set_visible(False)
    handles = [
        Patch(color=colour, label=f"{direction} in these samples")
        for direction, colour in _DIRECTION_COLOURS.items()
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=2)
    label = "Held-out importance; lines span the lowest to the highest fold"
    figure.supxlabel(label, fontsize="medium")
    return figure


def plot_contributions(
    predicted_class: str, runner_up: str, contributions: pd.Series, baseline: float, top: int = 10
) -> Figure:
    """Plot the result of ``reasons`` as a waterfall that ends at the two classes' log odds."""
    largest = contributions.iloc[:top].rename(truncate_name)
    steps = pd.concat([pd.Series({"An average sample": baseline}), largest])
    if len(contributions) > top:
        steps[f"The other {len(contributions) - top:,} features"] = contributions.iloc[top:].sum()
    figure, axes = plt.subplots(figsize=(6.5, 1.2 + 0.22 * len(steps)))
    colours = [GREY, *(PALETTE[1] if step > 0 else PALETTE[0] for step in steps.iloc[1:])]
    bars = axes.barh(range(len(steps)), steps, left=steps.cumsum() - steps, color=colours)
    axes.bar_label(bars, [f"{step:+.2f}" for step in steps], padding=3)
    axes.axvline(0, color=GREY, linestyle="--", linewidth=1)
    axes.use_sticky_edges = False
    axes.margins(x=0.12, y=0.02)
    axes.set_yticks(range(len(steps)), steps.index)
    axes.set_xlabel(
        f"Log of the odds of {truncate_name(predicted_class)} against {truncate_name(runner_up)}"
    )
    axes.invert_yaxis()
    return figure
