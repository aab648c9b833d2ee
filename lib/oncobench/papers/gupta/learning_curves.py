"""Accuracy by epoch, with a line for every seed."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from oncobench.report.theme import GREY, PALETTE

_CURVE_STYLES = {"train_accuracy": ("Training", PALETTE[0]), "val_accuracy": ("Test", PALETTE[1])}


def plot_learning_curves(
    fits: pd.DataFrame, settings: Sequence[str], majority_accuracy: float
) -> Figure:
    """Plot a row of panels for each of ``settings``, and a column for each kind of inputs.

    Parameters
    ----------
    fits
        One row per fit, with a network's ``history``, whose validation curve is on the test rows.
    majority_accuracy
        The accuracy of always predicting the largest class.
    """
    scalings = list(fits["inputs"].unique())
    figure, grid = plt.subplots(
        len(settings),
        len(scalings),
        figsize=(7, 0.8 + 1.3 * len(settings)),
        sharex=True,
        sharey=True,
        squeeze=False,
    )
    histories = fits.groupby(["setting", "inputs"])["history"]
    for (row, column), axes in np.ndenumerate(grid):
        panel_histories = histories.get_group((settings[row], scalings[column]))
        for history_key, (label, colour) in _CURVE_STYLES.items():
            curves = np.array([history[history_key] for history in panel_histories]).T
            epochs = np.arange(1, len(curves) + 1)
            axes.plot(epochs, curves, color=colour, linewidth=0.5, alpha=0.35)
            axes.plot(epochs, curves.mean(axis=1), color=colour, label=f"{label}, mean of seeds")
        axes.axhline(
            majority_accuracy, color=GREY, linestyle="--", linewidth=1, label="Majority class"
        )
        axes.set_title(f"{settings[row]}: {scalings[column]} inputs", fontsize="medium")
    grid[0, 0].locator_params(axis="x", nbins=5, integer=True)
    grid[0, 0].set(ylim=(0, 1.03), yticks=[0, 0.5, 1])
    figure.supxlabel("Epoch", fontsize="medium")
    figure.supylabel("Accuracy", fontsize="medium")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
