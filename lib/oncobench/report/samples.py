"""Figures of a cohort's samples: their principal components and their confusion matrix."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oncobench.report.labels import truncate_name
from oncobench.report.theme import GREY, colours

_MAX_LEGEND_ENTRIES = 12
_MARKERS = "os^D"
_MAX_ANNOTATED_CLASSES = 15


def plot_components(
    samples: pd.DataFrame, variance_ratios: Sequence[float], panels: Mapping[str, pd.Series]
) -> Figure:
    """Plot ``pc1`` and ``pc2`` once for each of ``panels``, which map titles to samples' levels.

    The samples that ``is_outlier`` marks are circled.
    """
    figure, grid = plt.subplots(len(panels), figsize=(5.2, 3.1 * len(panels)), squeeze=False)
    for axes, (title, levels) in zip(grid.flat, panels.items(), strict=True):
        _draw_levels(axes, samples, levels.reindex(samples.index))
        axes.set_title(title, loc="left", size=9)
        axes.set(
            xlabel=f"PC1 ({variance_ratios[0]:.0%} of the variance)",
            ylabel=f"PC2 ({variance_ratios[1]:.0%} of the variance)",
        )
        axes.locator_params(nbins=4)
    return figure


def _draw_levels(axes: Axes, samples: pd.DataFrame, levels: pd.Series) -> None:
    handles = {}
    style: dict[str, Any] = {"linestyle": "", "markersize": 4, "alpha": 0.75, "markeredgewidth": 0}
    masks = [
        (str(name), colour, levels == name)
        for name, colour in colours(sorted(levels.dropna().unique())).items()
    ]
    if levels.isna().any():
        masks.append(("not recorded", GREY, levels.isna()))
    for index, (name, colour, mask) in enumerate(masks):
        # The marker shifts whenever the 12 colours repeat.
        marker = _MARKERS[(index + index // 12) % len(_MARKERS)]
        points = samples.loc[mask, ["pc1", "pc2"]].to_numpy().T
        (handles[name],) = axes.plot(*points, color=colour, marker=marker, **style)
    if len(handles) > _MAX_LEGEND_ENTRIES:
        handles = {}
    if len(outliers := samples[samples["is_outlier"]]):
        (handles["outlier"],) = axes.plot(
            outliers["pc1"], outliers["pc2"], "ko", markersize=9, fillstyle="none", mew=0.8
        )
    if handles:
        position: dict[str, Any] = {
            "loc": "upper left",
            "bbox_to_anchor": (1, 1),
            "borderaxespad": 0,
        }
        axes.legend(handles.values(), list(handles), handletextpad=0.1, **position)


def plot_confusion_matrix(counts: pd.DataFrame) -> Figure:
    """Plot ``counts`` of true (rows) and predicted classes, shaded by the share of each row."""
    class_count = len(counts)
    width = min(3.2 + 0.4 * class_count, 8)
    figure, axes = plt.subplots(figsize=(width, width - 0.8))
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for (row, column), count in np.ndenumerate(counts.to_numpy()):
        if count or class_count <= _MAX_ANNOTATED_CLASSES:
            colour = "white" if shares[row, column] > 0.65 else "black"
            position: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
            axes.text(column + 0.5, row + 0.5, f"{count:,}", color=colour, **position)
    centres = np.arange(class_count) + 0.5
    names = [str(name) for name in counts.index]
    # A class without samples is not among the names that ``LabelAbbreviator`` shortens.
    names = [
        name if size else truncate_name(name, 20)
        for name, size in zip(names, counts.sum(axis=1), strict=True)
    ]
    rotation: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(centres, names, **(rotation if sum(map(len, names)) > 20 else {}))
    axes.set_yticks(centres, names)
    axes.set(xlabel="Predicted class", ylabel="True class", ylim=(class_count, 0), frame_on=False)
    axes.tick_params(length=0)
    axes.grid(False)
    return figure
