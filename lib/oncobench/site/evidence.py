"""A notebook's page of evidence: for each claim, the estimates and rows that decide it."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

import pandas as pd

from oncobench.report.tables import to_html
from oncobench.report.verdicts import (
    LedgerEntry,
    format_result,
    make_anchor,
    render_details,
    render_tags,
    render_verdict,
)
from oncobench.site.chapters import Chapter
from oncobench.site.markup import compact_html, escape_markdown, render_frame
from oncobench.stats.estimates import Estimate

MAX_ROW_COUNT = 150
_READING_COLUMNS = ["id", "kind", "reading", "protocol", "found", "found_low", "found_high"]


def read_readings(notebook_directory: Path) -> pd.DataFrame:
    """Read ``readings.csv``. Without the column ``kind``, every row is a reading of the paper."""
    path = notebook_directory / "tables" / "readings.csv"
    table = pd.read_csv(path, dtype={"id": str, "reading": str}) if path.is_file() else None
    readings = pd.DataFrame(table).reindex(columns=[*_READING_COLUMNS, "verdict"])
    for column, default in {"kind": "reading", "reading": ""}.items():
        readings[column] = readings[column].astype(object).fillna(default)
    return readings


def _render_readings(entry: LedgerEntry, readings: pd.DataFrame) -> str:
    rows = []
    for row in readings[readings["id"] == entry["id"]].to_dict("records"):
        analysis = "Our variant" if row["kind"] == "variant" else "Reading of the paper"
        estimate = Estimate(row["found"], row["found_low"], row["found_high"])
        cells = [
            escape(f"{': '.join(filter(None, [analysis, row['reading']]))} ({row['protocol']})"),
            format_result(estimate, entry["published"]),
            render_verdict(row["verdict"]),
        ]
        rows.append(f"<tr><td>{'</td><td>'.join(cells)}</td></tr>")
    header = "<th>Analysis</th><th>Estimate (95% CI)</th><th>Verdict</th>"
    return f'<table class="readings"><tr>{header}</tr>{"".join(rows)}</table>' if rows else ""


def _render_rows(entry: LedgerEntry, notebook_directory: Path, prefix: str) -> str:
    path = notebook_directory / entry["evidence"]
    if not path.is_file():
        return ""
    rows = pd.read_csv(path).drop(columns=["data", "profile"], errors="ignore")
    caption = "The rows from which the estimate is computed."
    if len(rows) > MAX_ROW_COUNT:
        caption += f" These are the first {MAX_ROW_COUNT} of {len(rows):,}."
    link = f'<a href="{escape(prefix + entry["evidence"])}">CSV</a>'
    table = render_frame(to_html(rows[:MAX_ROW_COUNT]))
    return f'<figure class="result"><figcaption>{caption} {link}</figcaption>{table}</figure>'


def _render_link(entry: LedgerEntry) -> str:
    return f'<a href="#{entry.anchor}">{escape(entry["claim"])}</a>'


def _render_section(
    entry: LedgerEntry, parent: LedgerEntry | None, chapter: Chapter, readings: pd.DataFrame
) -> str:
    """Return the section of ``entry``, followed by those of its parts."""
    prefix = f"../{chapter.name}/"
    level = 3 if parent else 2
    blocks = [f"<h{level}>{escape(entry['claim'])}</h{level}>"]
    if parent:
        blocks.append(f"<p>Part of: {_render_link(parent)}</p>")
    finding = escape(entry.finding)
    blocks.append(f"<p>{render_verdict(entry['verdict'])}{render_tags(entry)} {finding}</p>")
    blocks += [render_details(entry), _render_readings(entry, readings)]
    blocks.append(_render_rows(entry, chapter.directory, prefix))
    if entry.parts:
        items = "".join(
            f"<li>{_render_link(part)} {render_verdict(part['verdict'])}</li>"
            for part in entry.parts
        )
        blocks.append(f'<p>Its parts:</p><ul class="parts">{items}</ul>')
    file = entry["figure"]
    if entry["data"] != "none" and (chapter.directory / file).is_file():
        artifact = chapter.artifacts.get(Path(file).name)
        if artifact and file.endswith(".png") and not (parent and parent["figure"] == file):
            blocks.append(artifact.render_html(prefix, has_anchor=False))
        elif artifact or file.endswith(".csv"):
            url = escape(f"{prefix}{chapter.name}.html#{make_anchor(file)}")
            blocks.append(f'<p>In the notebook: <a href="{url}">{escape(file)}</a></p>')
    section = f'<div class="evidence" id="{entry.anchor}">{"".join(blocks)}</div>'
    parts = (_render_section(part, entry, chapter, readings) for part in entry.parts)
    return "\n\n".join([compact_html(section), *parts])


def render_evidence_page(chapter: Chapter, entries: Sequence[LedgerEntry]) -> str:
    """Return the Markdown of the page for ``entries``, which are the claims of ``chapter``."""
    readings = read_readings(chapter.directory)
    link = f"[{escape_markdown(chapter.title)}](../{chapter.name}/{chapter.name}.ipynb)"
    return "\n\n".join(
        [
            "---\norphan: true\nnosearch: true\n---",
            "# The evidence for each claim",
            f"Notebook: {link}",
            "A reading of the paper decides a verdict, and a variant of ours decides only its "
            "robustness. [The ledger](../claims.md) explains the verdicts.",
            *(_render_section(entry, None, chapter, readings) for entry in entries),
        ]
    )
