"""The figure of printed against replicated effects, for the central claims.

The claims have different units, so each has its own axis, and nothing is pooled or rescaled.
"""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE
from oncobench.report.claims import NOT_TESTED, Claim
from oncobench.report.text import capitalize_first
from oncobench.report.theme import GREY, colours, use_theme
from oncobench.report.verdicts import LedgerEntry, get_verdict_group
from oncobench.site.evidence import read_readings
from oncobench.site.papers import Paper

FIGURE_FILE = "central_claims.png"
CAPTION = (
    "Printed and replicated effects for the central claims, with 95% confidence intervals. Each "
    "claim has its own axis and unit, so compare within a row only. The dashed line is the rule's "
    "threshold, which is zero for a difference. Grey shading is the margin, where the claim is "
    "that two results are about equal."
)
_MAX_PART_COUNT = 12
# In inches.
_WIDTH, _AXES_LEFT, _AXES_WIDTH = 7.6, 4.1, 3.3
_LINE_HEIGHT, _EFFECT_HEIGHT, _TICKS_HEIGHT, _ROW_GAP = 0.16, 0.26, 0.22, 0.14
_PROTOCOL_STYLES: dict[str, dict[str, Any]] = {
    protocol: {"color": colours([protocol])[protocol], "marker": marker, "markersize": 4.5}
    for protocol, marker in ((AS_PUBLISHED, "s"), (LEAK_FREE, "o"))
}
_THRESHOLD_STYLE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1}


def _parse_published(entry: LedgerEntry) -> float:
    """Return the printed value, or NaN if it is not a plain number."""
    return Claim("", "", "", "parts", published=entry["published"]).published_value


def select_effects(entry: LedgerEntry) -> list[LedgerEntry]:
    """Return the entries to draw for a claim: itself, or its parts if they can share an axis."""
    candidates = entry.parts if entry["rule"] == "parts" else [entry]
    effects = [item for item in candidates if item["verdict"] != NOT_TESTED]
    scales = {(item["unit"], item["rule"]) for item in effects}
    is_compound = any(item["rule"] == "parts" for item in effects)
    return (
        effects if len(scales) == 1 and len(effects) <= _MAX_PART_COUNT and not is_compound else []
    )


def _describe_row(entry: LedgerEntry, effects: Sequence[LedgerEntry], labels: Sequence[str]) -> str:
    """Return the verdict, and what the row's axis does not show."""
    qualifiers = ["as published"] if entry.is_decided_as_published else []
    qualifiers += ["confirmatory"] if entry.get_flag("confirmatory") else []
    qualifiers += ["not robust"] if entry.is_sensitive else []
    verdict = get_verdict_group(entry["verdict"])
    notes = [f"{verdict} ({', '.join(qualifiers)})." if qualifiers else f"{verdict}."]
    if entry["rule"] == "parts" and effects:
        notes.append("One row per tested part.")
    if effects and all(math.isnan(_parse_published(item)) for item in effects):
        printed = entry["published"] and f" (the paper: {entry['published']})"
        notes.append(f"No single printed value to draw{printed}.")
    if len(labels) > 1:
        notes.append(f"Readings, from the top: {'; '.join(labels)}.")
    return " ".join(notes)


def _draw_rule(axes: Axes, entry: LedgerEntry) -> None:
    rule, _, argument = entry["rule"].partition(" ")
    if rule == "near":
        margin = float(argument.partition("±")[2])
        axes.axvspan(-margin, margin, color="#e8e8e8", linewidth=0)
        axes.axvline(0, **_THRESHOLD_STYLE)
    elif rule == "noninferior":
        threshold = float(argument) + entry.get_number("margin")
        axes.axvspan(float(argument), threshold, color="#e8e8e8", linewidth=0)
        axes.axvline(threshold, **_THRESHOLD_STYLE)
    elif argument:
        axes.axvline(float(argument), **_THRESHOLD_STYLE)


def _draw_effects(axes: Axes, effects: Sequence[LedgerEntry], readings: pd.DataFrame) -> None:
    """Draw each effect's printed value, and its estimates under every reading of the paper."""
    _draw_rule(axes, effects[0])
    for index, entry in enumerate(effects):
        rows = readings[readings["id"] == entry["id"]]
        axes.plot([_parse_published(entry)] * 2, [index - 0.4, index + 0.4], "k", linewidth=2.2)
        for position, row in enumerate(rows.to_dict("records")):
            y = index + 0.8 * ((position + 0.5) / len(rows) - 0.5)
            style = _PROTOCOL_STYLES[row["protocol"]]
            axes.plot([row["found_low"], row["found_high"]], [y, y], color=style["color"])
            axes.plot(row["found"], y, **style)
    axes.margins(x=0.08)
    axes.set(ylim=(len(effects) - 0.4, -0.6), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    axes.xaxis.set_major_formatter("{x:zg}")
    axes.tick_params(length=2, pad=2)
    axes.grid(False)
    axes.spines["left"].set_visible(False)


def _write_text(
    figure: Figure, x: float, top: float, text: str, line_length: int = 52, **style: Any
) -> float:
    """Write ``text``, wrapped at ``line_length``, and return its height. Lengths are in inches."""
    lines = textwrap.wrap(text, line_length)
    figure.text(x / _WIDTH, -top, "\n".join(lines), va="top", **style)
    return len(lines) * _LINE_HEIGHT


def _draw_row(figure: Figure, entry: LedgerEntry, top: float, results_directory: Path) -> float:
    """Draw a claim below ``top``, and return its height."""
    effects = select_effects(entry)
    readings = read_readings(results_directory / entry["notebook"])
    is_drawn = readings["id"].isin([item["id"] for item in effects])
    readings = readings[is_drawn & (readings["kind"] == "reading")]
    labels = list(readings["reading"].unique())
    text_height = _write_text(figure, 0, top, entry["claim"])
    notes = _describe_row(entry, effects, labels)
    text_height += _write_text(figure, 0, top + text_height, notes, style="italic")
    if not effects:
        is_tested = entry["verdict"] != NOT_TESTED
        reason = f"{entry['finding']} They have no common axis." if is_tested else "Not drawn."
        return max(text_height, _write_text(figure, _AXES_LEFT, top, reason))
    height = _EFFECT_HEIGHT * len(effects) * max(len(labels), 1) + 0.06
    axes = figure.add_axes((_AXES_LEFT / _WIDTH, -top - height, _AXES_WIDTH / _WIDTH, height))
    _draw_effects(axes, effects, readings)
    height += _TICKS_HEIGHT
    unit = capitalize_first(effects[0]["unit"])
    height += _write_text(figure, _AXES_LEFT + _AXES_WIDTH / 2, top + height, unit, ha="center")
    return max(text_height, height)


def draw_effects_figure(papers: Sequence[Paper], results_directory: Path, profile: str) -> Figure:
    """Draw one row for each central claim of ``papers``.

    The figure's own box is one inch high and holds the legend, so vertical figure coordinates are
    inches. The rows extend below it, and ``save_figure`` includes them.
    """
    use_theme()
    figure = Figure(figsize=(_WIDTH, 1))
    figure.set_layout_engine("none")
    printed_style: dict[str, Any] = {"marker": "|", "markersize": 11, "mew": 2.2, "linestyle": ""}
    handles = [Line2D([], [], color="black", label="Printed in the paper", **printed_style)]
    for protocol, style in _PROTOCOL_STYLES.items():
        handles.append(Line2D([], [], label=f"Ours, {protocol}", **style))
    handles.append(Line2D([], [], label="No effect, or threshold", **_THRESHOLD_STYLE))
    figure.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 0), ncols=4)
    top = 0.0
    for paper in (paper for paper in papers if paper.central_entries):
        figure.add_artist(Line2D([0, 1], [-top, -top], color=GREY, linewidth=0.6))
        figure.text(0, -top - 0.08, paper.title, size=10, weight="bold", va="top")
        top += 0.28
        data_names = dict.fromkeys(filter(None, (entry["data"] for entry in paper.central_entries)))
        data = f"Data: {'; '.join(data_names) or 'none'}."
        top += _write_text(figure, 0, top, data, line_length=105, color=GREY) + 0.08
        for entry in paper.central_entries:
            top += _draw_row(figure, entry, top, results_directory) + _ROW_GAP
    footer = f"Profile: {profile}. Bars are 95% confidence intervals. Each claim has its own axis."
    figure.text(0, -top, footer, color=GREY, va="top")
    return figure
