"""Kaplan–Meier curves by receptor status, with the numbers at risk under them."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from oncobench.papers.banupriya.receptors import STATUSES
from oncobench.report.outcomes import draw_survival
from oncobench.report.theme import GREY
from oncobench.stats.survival import make_survival_target


def plot_survival_curves(
    patients: pd.DataFrame, receptors: Mapping[str, str], event: str, label: str, landmark: float
) -> Figure:
    """Plot one panel for each receptor, given as its column and its title.

    Parameters
    ----------
    patients
        A row for each patient, with the follow-up in the column ``months``.
    receptors
        The title of each receptor's column.
    event
        The column that is 1 for an event.
    label, landmark
        The y-axis label, and the year at which to draw a vertical line.
    """
    complete_cases = patients.dropna(subset=["months", event])
    years = np.arange(0, complete_cases["months"].max() / 12, 5)
    y = make_survival_target(complete_cases[event] == 1, complete_cases["months"] / 12)
    figure, grid = plt.subplots(
        2 * len(receptors),
        figsize=(7, 0.8 + 3.4 * len(receptors)),
        height_ratios=[5, 1] * len(receptors),
        sharex=True,
    )
    panels = grid.reshape(-1, 2)
    for (receptor, title), (axes, risk_axes) in zip(receptors.items(), panels, strict=True):
        draw_survival(
            axes,
            risk_axes,
            {
                status: y[(complete_cases[receptor] == status).to_numpy(bool, na_value=False)]
                for status in STATUSES
            },
            years,
        )
        axes.axvline(landmark, color=GREY, linestyle="--", linewidth=1)
        axes.set(title=title, xlabel="Years since diagnosis", ylabel=label)
    grid[0].legend(loc="upper right")
    return figure
