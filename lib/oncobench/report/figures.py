"""The kinds of figure that several notebooks share."""

import math
from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oncobench.report.tables import expand_estimates
from oncobench.report.theme import GREY, HEATMAP_COLORMAP, colours
from oncobench.stats.comparisons import Ranking

_PAGE_WIDTH = 8  # Inches. A wider figure is scaled down until 9-point labels are illegible.
_FAMILY_LABELS = {"ml": "classical", "dl": "deep", "weka": "WEKA's", "ours": "Oncobench's"}


def _add_legend(figure: Figure) -> None:
    """Add one legend above ``figure``, with the distinct entries of all its axes."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        labels = [_FAMILY_LABELS.get(name, name) for name in entries]
        column_count = min(len(entries), max(2, int(figure.get_figwidth() / 1.5)))
        figure.legend(entries.values(), labels, loc="outside upper center", ncols=column_count)


def _draw_estimates(
    axes: Axes,
    table: pd.DataFrame,
    x: str,
    positions: pd.Series,
    palette: dict[Any, str],
    dodge: bool,
) -> None:
    """Draw column ``x`` as dots with intervals. ``dodge`` offsets each hue vertically."""
    for index, (name, colour) in enumerate(palette.items()):
        mask = table["_hue"] == name
        rows = table[mask]
        offset = 0.7 * ((index + 0.5) / len(palette) - 0.5) if dodge else 0
        y = positions[mask].astype(float) + offset
        axes.hlines(y, rows[f"{x}_low"], rows[f"{x}_high"], color=colour, linewidth=1)
        axes.plot(rows[x], y, "o", color=colour, markersize=3.5, label=name)


def _draw_chance_level(
    axes: Axes, table: pd.DataFrame, positions: pd.Series, chance: str | float | None, label: str
) -> None:
    if isinstance(chance, str):
        y = positions.astype(float)
        axes.vlines(table[chance], y - 0.5, y + 0.5, GREY, lw=1.2, label=label)
    elif chance is not None:
        axes.axvline(chance, color=GREY, linestyle="--", linewidth=1, label=label)


def plot_stacked_intervals(
    table: pd.DataFrame,
    x: str,
    y: str,
    *,
    hue: str,
    panel: str,
    chance: str | float,
    chance_label: str = "chance",
    xlabel: str = "Balanced accuracy",
) -> Figure:
    """Plot as ``intervals`` does, for panels of unequal length. Each lists only its own rows."""
    table = expand_estimates(table).assign(_hue=table[hue])
    heights = table.groupby(panel)[y].nunique().sort_values(ascending=False, kind="stable") + 2
    min_column_width = max(2.6, 0.6 + 0.085 * max(map(len, heights.index)))
    max_column_count = max(1, _PAGE_WIDTH // min_column_width)
    column_count = int(min(np.ceil(heights.sum() / max(heights.max(), 24)), max_column_count))
    stacks: list[list[str]] = [[] for _ in range(column_count)]
    for title in heights.index:
        shortest_stack = min(stacks, key=lambda stack: heights[stack].sum())
        shortest_stack.append(title)
    max_height = max(heights[stack].sum() for stack in stacks)
    size = 7 if column_count == 1 else _PAGE_WIDTH, 1.2 + 0.19 * max_height
    figure, grid = plt.subplots(1, column_count, figsize=size, sharex=True, squeeze=False)
    for axes, stack in zip(grid.flat, stacks, strict=True):
        ticks: dict[int, str] = {}
        for title, start in (heights[stack].cumsum() - heights[stack]).items():
            rows = table[table[panel] == title]
            positions = {name: start + 1 + index for index, name in enumerate(rows[y].unique())}
            transform = axes.get_yaxis_transform()
            style: dict[str, Any] = {
                "va": "center",
                "weight": "bold",
                "bbox": {"color": "white", "pad": 1},
            }
            axes.text(0.02, start, title, transform=transform, **style)
            row_positions = rows[y].map(positions)
            _draw_estimates(axes, rows, x, row_positions, colours(table["_hue"]), dodge=True)
            _draw_chance_level(axes, rows, row_positions, chance, chance_label)
            ticks |= {position: name for name, position in positions.items()}
        axes.set(
            yticks=list(ticks), yticklabels=list(ticks.values()), ylim=(max_height - 1.3, -0.7)
        )
    figure.supxlabel(xlabel, fontsize="medium")
    _add_legend(figure)
    return figure


def intervals(
    table: pd.DataFrame,
    x: str,
    y: str,
    *,
    hue: str | None = None,
    panel: str | None = None,
    chance: str | float | None = None,
    chance_label: str = "chance",
    xlabel: str = "Balanced accuracy",
    columns: int = 4,
) -> Figure:
    """Plot estimates as dots with intervals, one row per value of ``y``, in the table's order.

    Parameters
    ----------
    table : pandas.DataFrame
        One row per estimate, such as the result of ``Results.scores``.
    x : str
        A column of ``Estimate`` objects, or of numbers with the columns ``<x>_low`` and
        ``<x>_high`` beside it.
    y : str
        The column that labels the rows.
    hue : str, optional
        The column that colours the dots.
    panel : str, optional
        The column that splits the figure into panels.
    chance : str or float, optional
        A column, or one number, to draw as the reference level.
    chance_label : str, default="chance"
        The legend's label for the reference level.
    xlabel : str, default="Balanced accuracy"
        The label of the horizontal axis.
    columns : int, default=4
        The maximum number of panels in a row.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pandas as pd
    >>> from oncobench import Estimate
    >>> from oncobench.report.figures import intervals
    >>> scores = [Estimate(0.9, 0.85, 0.95), Estimate(0.7, 0.6, 0.8)]
    >>> table = pd.DataFrame({"model": ["lr", "knn"], "score": scores})
    >>> figure = intervals(table, "score", "model", chance=0.5)
    >>> [label.get_text() for label in figure.axes[0].get_yticklabels()]
    ['lr', 'knn']
    """
    table = expand_estimates(table).assign(_hue=table[hue] if hue else "")
    panels = list(table.groupby(panel, sort=False)) if panel else [("", table)]
    palette = colours(table["_hue"])
    positions = {name: index for index, name in enumerate(table[y].unique())}
    dodge = table.groupby([y, panel] if panel else y).size().max() > 1
    column_count = min(columns, len(panels))
    row_count = math.ceil(len(panels) / column_count)
    panel_height = 0.75 + len(positions) * (0.09 + 0.085 * (len(palette) if dodge else 1.2))
    figure, grid = plt.subplots(
        row_count,
        column_count,
        figsize=(max(7, 1.6 + 2.4 * column_count), 0.6 + row_count * panel_height),
        sharex=True,
        sharey=True,
        squeeze=False,
    )
    for axes, (title, rows) in zip(grid.flat, panels, strict=False):
        row_positions = rows[y].map(positions)
        _draw_estimates(axes, rows, x, row_positions, palette, dodge)
        _draw_chance_level(axes, rows, row_positions, chance, chance_label)
        axes.set_title(str(title))
        axes.tick_params(labelbottom=True)
        axes.locator_params(axis="x", nbins=4 if column_count > 1 else 8)
    for axes in grid.flat[len(panels) :]:
        axes.set_visible(False)
    grid[0, 0].set(
        yticks=range(len(positions)), yticklabels=list(positions), ylim=(len(positions) - 0.5, -0.5)
    )
    figure.supxlabel(xlabel, fontsize="medium")
    _add_legend(figure)
    return figure


def heatmaps(
    panels: pd.DataFrame | Mapping[str, pd.DataFrame],
    label: str,
    *,
    limits: tuple[float, float] | None = (0, 1),
    centred: bool = False,
    fmt: str = ".2f",
    stacked: bool = False,
) -> Figure:
    """Plot tables as annotated heat maps on one colour scale. Missing values are blank cells.

    Parameters
    ----------
    panels : pandas.DataFrame or mapping of str to pandas.DataFrame
        One table, or a table for each panel's title.
    label : str
        The label of the colour bar.
    limits : tuple of float or None, default=(0, 1)
        The range of the colour scale. None uses the range of the values.
    centred : bool, default=False
        Use a diverging scale that is white at zero, for differences. It overrides ``limits``.
    fmt : str, default=".2f"
        The format specification of the annotations.
    stacked : bool, default=False
        Arrange the panels vertically, for wide tables.

    Returns
    -------
    matplotlib.figure.Figure
    """
    import seaborn as sns  # It is slow to import, and a report has no other use for it.
    from seaborn.utils import relative_luminance

    tables = {"": panels} if isinstance(panels, pd.DataFrame) else panels
    tables = {title: table.map(float) for title, table in tables.items()}
    index = pd.Index(dict.fromkeys(name for table in tables.values() for name in table.index))
    values = np.concatenate([table.to_numpy().ravel() for table in tables.values()])
    low, high = limits or (np.nanmin(values), np.nanmax(values))
    if centred:
        low, high = -np.nanmax(abs(values)), np.nanmax(abs(values))
    widths = [max(table.shape[1], 2) for table in tables.values()]
    cell_width = 0.1 + 0.075 * len(f"{low:{fmt}}")
    height = 1.7 + 0.23 * len(index)
    if stacked:
        # Cells shrink to fit the page, but no further than their annotations allow.
        min_width = 1.4 + (cell_width - 0.07) * max(widths)
        width = max(6, min(2 + 0.44 * max(widths), _PAGE_WIDTH), min_width)
        size = width, height * len(tables)
        figure, grid = plt.subplots(len(tables), 1, figsize=size, squeeze=False)
    else:
        margin = max(2.6, 1.2 + 0.075 * max(len(str(name)) for name in index))
        size = max(6, margin + cell_width * sum(widths)), height
        figure, grid = plt.subplots(
            1, len(tables), figsize=size, width_ratios=widths, squeeze=False
        )
    for axes, (title, table) in zip(grid.flat, tables.items(), strict=True):
        sns.heatmap(
            table.reindex(index),
            ax=axes,
            vmin=low,
            vmax=high,
            cmap="RdBu" if centred else HEATMAP_COLORMAP,
            annot=True,
            fmt=fmt,
            annot_kws={"fontsize": 9, "in_layout": False},
            cbar=False,
            xticklabels=True,
            yticklabels=stacked or axes is grid[0, 0],
        )
        mesh = axes.collections[0]
        for text, value in zip(axes.texts, np.ma.compressed(mesh.get_array()), strict=True):
            # Black or white, whichever has the higher contrast. Seaborn's threshold is too high.
            text.set_color("black" if relative_luminance(mesh.to_rgba(value)) > 0.18 else "white")
        axes.set(title=title, xlabel="", ylabel="")
        axes.grid(False)
        plt.setp(axes.get_xticklabels(), rotation=45, ha="right", rotation_mode="anchor")
        plt.setp(axes.get_yticklabels(), rotation=0)
    extend = "min" if np.nanmin(values) < low else "neither"
    mesh = grid[0, 0].collections[0]
    aspect = 30 * len(grid)  # The bar's length over its width, so stacking does not widen it.
    figure.colorbar(mesh, ax=grid, label=label, aspect=aspect, pad=0.015, extend=extend)
    return figure


def plot_scores_and_times(table: pd.DataFrame, chance: float) -> Figure:
    """Plot each ``classifier``'s ``balanced accuracy`` beside its ``seconds``, by ``family``."""
    size = _PAGE_WIDTH, 1.2 + 0.19 * len(table)
    figure, (score_axes, time_axes) = plt.subplots(1, 2, figsize=size, sharey=True)
    table = table.reset_index(drop=True)
    for family, colour in colours(table["family"]).items():
        rows = table[table["family"] == family]
        score_axes.plot(rows["balanced accuracy"], rows.index, "o", color=colour, label=family)
        time_axes.plot(rows["seconds"], rows.index, "o", color=colour)
    score_axes.axvline(chance, color=GREY, linestyle="--", linewidth=1, label="chance")
    score_axes.set_yticks(table.index, table["classifier"])
    score_axes.set(xlabel="Balanced accuracy", ylim=(len(table) - 0.5, -0.5))
    time_axes.set(xlabel="Processor seconds per fit (log scale)", xscale="log")
    _add_legend(figure)
    return figure


def plot_critical_difference(ranking: Ranking, families: Mapping[str, str]) -> Figure:
    """Plot mean ranks, with bars joining the models that Nemenyi's test cannot tell apart."""
    ranks = ranking.ranks
    critical = ranking.critical_difference
    table = pd.DataFrame({"rank": ranks, "family": ranks.index.map(families)})
    table = table.assign(rank_low=ranks - critical / 2, rank_high=ranks + critical / 2)
    label = (
        f"Mean rank over {ranking.blocks} cancers (1 is best). Two classifiers differ if their "
        f"lines do not overlap\n(critical difference {critical:.1f}); the black bars span the "
        "groups that cannot be told apart."
    )
    figure = intervals(table.reset_index(names="name"), "rank", "name", hue="family", xlabel=label)
    axes = figure.axes[0]
    ends = np.searchsorted(ranks.to_numpy(), ranks.to_numpy() + critical, side="right") - 1
    groups = [(i, j) for i, j in enumerate(ends) if j > i and (i == 0 or j > ends[i - 1])]
    for index, (start, end) in enumerate(groups):
        x = table["rank_high"].max() + len(ranks) * (0.03 + 0.018 * index)
        axes.vlines(x, start, end, color="black", linewidth=2)
    return figure
