"""Figures of survival, of continuous outcomes, and of clinical utility."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from oncobench.report.labels import truncate_name
from oncobench.report.tables import expand_estimates
from oncobench.report.text import capitalize_first
from oncobench.report.theme import GREY, PALETTE, colours
from oncobench.stats.regression_predictions import RegressionPredictions
from oncobench.stats.survival import estimate_survival_band
from oncobench.stats.survival_predictions import SurvivalPredictions


def draw_survival(
    axes: Axes, at_risk_axes: Axes, groups: Mapping[str, np.ndarray], ticks: np.ndarray
) -> None:
    """Draw each group's Kaplan–Meier curve from its survival records, and its numbers at risk."""
    for row, (name, colour) in enumerate(colours(groups).items()):
        time = groups[name]["time"]
        curve = estimate_survival_band(time, groups[name]["event"])
        axes.step(curve.index, curve["survival"], where="post", color=colour, label=name)
        axes.fill_between(
            curve.index, curve["low"], curve["high"], step="post", color=colour, alpha=0.2, lw=0
        )
        for tick in ticks:
            count = f"{(time >= tick).sum():,}"
            at_risk_axes.text(tick, row, count, color=colour, ha="center", va="center")
    axes.set(xticks=ticks, ylim=(0, 1.02))
    axes.margins(x=0.08)
    axes.tick_params(labelbottom=True)
    at_risk_axes.set(
        yticks=range(len(groups)), yticklabels=list(groups), ylim=(len(groups) - 0.5, -0.5)
    )
    at_risk_axes.set_title("At risk", loc="left", size=9)
    at_risk_axes.tick_params(length=0, pad=12, labelbottom=False)
    at_risk_axes.set_frame_on(False)
    at_risk_axes.grid(False)


def risk_groups(panels: Mapping[str, tuple[np.ndarray, np.ndarray]], unit: str) -> Figure:
    """Plot the Kaplan–Meier curves of a low-risk and a high-risk group, with the numbers at risk.

    Parameters
    ----------
    panels : mapping of str to (numpy.ndarray, numpy.ndarray)
        For each panel's title, the ``(event, time)`` records and a Boolean mask of the high-risk
        patients.
    unit : str
        The label of the time axis.

    Returns
    -------
    matplotlib.figure.Figure
    """
    size = (max(5, 3.8 * len(panels)), 4.2)
    figure, grid = plt.subplots(
        2, len(panels), figsize=size, height_ratios=[7, 1], sharex="col", squeeze=False
    )
    for (title, (y, is_high)), (axes, at_risk_axes) in zip(panels.items(), grid.T, strict=True):
        last_time = y["time"].max()
        ticks = np.array(MaxNLocator(5).tick_values(0, float(last_time)), float)
        draw_survival(axes, at_risk_axes, _split_risk_groups(y, is_high), ticks[ticks <= last_time])
        axes.set(title=title, xlabel=unit)
    grid[0, 0].set_ylabel("Event-free probability")
    grid[0, 0].legend(loc="best")
    return figure


def tabulate_risk_groups(y: np.ndarray, is_high: np.ndarray) -> pd.DataFrame:
    """Return the curves that ``risk_groups`` draws, with the number at risk at each time."""
    frames = {}
    for name, records in _split_risk_groups(y, is_high).items():
        curve = estimate_survival_band(records["time"], records["event"])
        times = np.sort(records["time"].round(10))
        frames[name] = curve.assign(at_risk=len(times) - np.searchsorted(times, curve.index))
    table = pd.concat(frames, names=["group", "time"]).reset_index()
    return table.rename(columns={"low": "survival_low", "high": "survival_high"})


def _split_risk_groups(y: np.ndarray, is_high: np.ndarray) -> dict[str, np.ndarray]:
    groups = {"low risk": y[~is_high], "high risk": y[is_high]}
    return {name: records for name, records in groups.items() if len(records)}


def tabulate_survival_calibration(test: SurvivalPredictions) -> pd.DataFrame:
    """Return the predicted and the Kaplan–Meier survival at the horizon, in up to five bins."""
    predicted = test.proba[:, np.searchsorted(test.times, test.horizon)]
    bin_count = np.clip(test.strata_codes.sum() // 10, 2, 5)
    bins = []
    for rows in np.array_split(np.argsort(predicted, kind="stable"), bin_count):
        y = test.label[rows]
        curve = estimate_survival_band(y["time"], y["event"]).loc[: test.horizon].iloc[-1]
        observed = curve[["survival", "low", "high"]]
        bins.append((test.horizon, len(rows), predicted[rows].mean(), *observed))
    columns = ["time", "samples", "predicted", "observed", "observed_low", "observed_high"]
    return pd.DataFrame(bins, columns=columns)


def plot_survival_calibration(bins: pd.DataFrame, horizon: str) -> Figure:
    """Plot the ``bins`` of ``tabulate_survival_calibration``. ``horizon`` is their time as text."""
    figure, axes = plt.subplots(figsize=(4.4, 4.2))
    axes.vlines(bins["predicted"], bins["observed_low"], bins["observed_high"], PALETTE[0], lw=1)
    axes.plot(bins["predicted"], bins["observed"], "o", color=PALETTE[0], markersize=4)
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
    axes.set(
        title=f"At {horizon}",
        xlabel="Predicted event-free probability",
        ylabel="Observed event-free probability",
    )
    return figure


def plot_predicted_against_observed(test: RegressionPredictions, name: str) -> Figure:
    """Plot each sample's observed value against its prediction, with the identity line."""
    figure, axes = plt.subplots(figsize=(4.6, 4.2))
    axes.scatter(test.predicted, test.label, 12, PALETTE[0], alpha=0.6, lw=0)
    axes.axline((test.label.mean(),) * 2, slope=1, linestyle="--", color=GREY, linewidth=1)
    name = truncate_name(name, 40)
    axes.set(xlabel=f"Predicted {name}", ylabel=f"Observed {name}")
    return figure


def band(table: pd.DataFrame, x: str, y: str, xlabel: str, ylabel: str, chance: float) -> Figure:
    """Plot estimates as a line with a confidence band.

    Parameters
    ----------
    table : pandas.DataFrame
        One row per point.
    x : str
        The column of numbers on the horizontal axis.
    y : str
        A column of ``Estimate`` objects, or of numbers with the columns ``<y>_low`` and
        ``<y>_high`` beside it.
    xlabel, ylabel : str
        The labels of the axes.
    chance : float
        The reference level, which is drawn as a dashed line.

    Returns
    -------
    matplotlib.figure.Figure
    """
    table = expand_estimates(table)
    figure, axes = plt.subplots(figsize=(5, 3.2))
    axes.plot(table[x], table[y], "o-" if len(table) < 12 else "-", markersize=4, label="the model")
    axes.fill_between(table[x], table[f"{y}_low"], table[f"{y}_high"], alpha=0.2, lw=0)
    axes.axhline(chance, linestyle="--", color=GREY, linewidth=1)
    axes.set(xlabel=xlabel, ylabel=capitalize_first(ylabel))
    return figure


def plot_decision_curve(benefit: pd.DataFrame, positive: str) -> Figure:
    """Plot ``stats.clinical.compute_net_benefit``. The dashed line is treating no one."""
    xlabel = f"Threshold probability of {positive}"
    figure = band(benefit, "threshold", "model", xlabel, "Net benefit", 0)
    axes = figure.axes[0]
    axes.plot(
        benefit["threshold"], benefit["treat_all"], color=PALETTE[1], label="treating everyone"
    )
    max_benefit = max(benefit["treat_all"].iloc[0], 0.05)
    axes.set_ylim(-0.3 * max_benefit, 1.4 * max_benefit)
    axes.legend()
    return figure
