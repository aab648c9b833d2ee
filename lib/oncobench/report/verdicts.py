"""The ledger's rows as an HTML table. Styles are inline, so that they apply in JupyterLab too."""

import math
import re
from dataclasses import dataclass, field
from html import escape
from typing import Any

import pandas as pd

from oncobench.report.claims import (
    DEPENDS_ON_READING,
    INCONCLUSIVE,
    NO_EFFECT,
    NOT_TESTED,
    UPHELD,
    classify_verdict,
)
from oncobench.stats.estimates import Estimate

# The start of the `finding` of a claim whose `verdict` is that of the paper's protocol.
DECIDED_AS_PUBLISHED = "Decided with the paper's protocol."
# The columns of the tally and the options of the filter: their verdicts and background colour.
VERDICT_GROUPS = {
    "Upheld": (UPHELD, "#cfe6f5"),
    "Not upheld": (("not_reproduced", "not_supported"), "#f9d9c2"),
    "No material effect": ((NO_EFFECT,), "#d5ecdf"),
    "Depends on the reading": ((DEPENDS_ON_READING,), "#ecd9e8"),
    "Inconclusive": ((INCONCLUSIVE,), "#faf3c0"),
    "Not tested": ((NOT_TESTED,), "#eee"),
}
_CELL_STYLE = "text-align:left;vertical-align:top"
_TABLE_STYLE = "width:100%;table-layout:fixed;overflow-wrap:break-word"
_UNBROKEN = r'<span style="display:inline-block">\g<0></span>'
_COLUMN_WIDTHS = {"Claim, and what we found": 56, "As published": 22, "Leak-free": 22}
_RULE_DESCRIPTIONS = {
    "matches": "our value rounds to the printed number",
    "within": "the printed number is in our interval",
    "above": "our interval is above",
    "below": "our interval is below",
    "near": "our interval is within",
    "noninferior": "our interval is no lower than",
    "reaches": "our interval reaches",
    "parts": "all its parts hold",
}


def get_verdict_group(verdict: str) -> str:
    """Return the key of ``VERDICT_GROUPS`` that includes ``verdict``."""
    groups = (name for name, (verdicts, _) in VERDICT_GROUPS.items() if verdict in verdicts)
    return next(groups, "Not tested")


@dataclass
class LedgerEntry:
    """A row of the ledger, with every column as text, and the entries that are its parts."""

    row: dict[str, str]
    parts: list[LedgerEntry] = field(default_factory=list)

    def __getitem__(self, column: str) -> str:
        return self.row.get(column, "")

    def get_flag(self, column: str) -> bool:
        return self[column] == "True"

    def get_number(self, column: str) -> float:
        return float(self[column] or math.nan)

    def list_descendants(self) -> list[LedgerEntry]:
        """Return the parts at every depth, each before its own parts."""
        return [entry for part in self.parts for entry in (part, *part.list_descendants())]

    @property
    def is_decided_as_published(self) -> bool:
        if self["rule"] != "parts":
            return self["finding"].startswith(DECIDED_AS_PUBLISHED)
        tested_parts = [part for part in self.parts if part["verdict"] != NOT_TESTED]
        return bool(tested_parts) and all(part.is_decided_as_published for part in tested_parts)

    @property
    def is_undecided(self) -> bool:
        return classify_verdict(self["verdict"]) == "undecided"

    @property
    def is_sensitive(self) -> bool:
        return self["robustness"] == "sensitive"

    @property
    def finding(self) -> str:
        """The finding, and for an undecided claim the note on what is missing."""
        return f"{self['finding']} {self['note']}".strip() if self.is_undecided else self["finding"]

    @property
    def anchor(self) -> str:
        """The id of the claim's section on its notebook's page of evidence."""
        return make_anchor(f"claim-{self['id']}")

    def get_evidence_url(self, root: str) -> str:
        return f"{root}evidence/{self['notebook']}.html#{self.anchor}"


def list_entries(claims: pd.DataFrame) -> list[LedgerEntry]:
    """Return the rows of ``claims`` that are not part of another, each with its parts."""
    top_level: list[LedgerEntry] = []
    entries: dict[tuple[str, str], LedgerEntry] = {}
    row: dict[Any, Any]
    for row in claims.to_dict("records"):
        entry = LedgerEntry({key: "" if pd.isna(item) else str(item) for key, item in row.items()})
        parent = entries.get((entry["notebook"], entry["part_of"]))
        (parent.parts if parent else top_level).append(entry)
        entries[entry["notebook"], entry["id"]] = entry
    return top_level


def make_anchor(file: str) -> str:
    """Return the id of the element that displays ``file`` on its notebook's page."""
    return re.sub(r"\W", "-", file)


def format_result(estimate: Estimate, published: str) -> str:
    """Format ``estimate`` with its interval, and at least as many decimals as ``published``."""
    decimals = 3
    if re.fullmatch(r"[+-]?[\d.]+", published):
        decimals = max(decimals, len(published.partition(".")[2]))
    if estimate.low < estimate.high:
        return f"{estimate:z.{decimals}f}"
    value = float(estimate)
    if pd.isna(value):
        return ""
    if value.is_integer():
        return f"{value:,.0f}"
    return f"{value:.2g}" if abs(value) < 0.001 else f"{value:.{decimals}f}"


def render_verdict(verdict: str) -> str:
    """Return ``verdict`` as a coloured label."""
    _, background = VERDICT_GROUPS[get_verdict_group(verdict)]
    style = f"background:{background};color:#1c1c1c;padding:0 .2em"
    return f'<b class="verdict" style="{style}">{escape(verdict.replace("_", " "))}</b>'


def render_tags(entry: LedgerEntry) -> str:
    """Return the labels that say whether a claim is central, confirmatory, robust and so on."""
    tags = [column for column in ("central", "confirmatory") if entry.get_flag(column)]
    if entry["robustness"] in ("robust", "sensitive"):
        tags.append(entry["robustness"])
    if entry.is_decided_as_published:
        tags.append("decided as published")
    if entry["changed"]:
        tags.append("rule changed")
    style = "border:1px solid;border-radius:.6em;padding:0 .4em;white-space:nowrap"
    return "".join(f' <small class="tag" style="{style}">{tag}</small>' for tag in tags)


def render_details(entry: LedgerEntry) -> str:
    """Return a claim's source, reading, rule, robustness and data as an HTML list."""
    rule, _, threshold = entry["rule"].partition(" ")
    condition = f"{_RULE_DESCRIPTIONS[rule]} {threshold}".strip()
    robustness = entry["robustness"].replace("_", " ").capitalize()
    details = {
        "Source": f"{entry['paper']}, {entry['source']}.",
        "Printed": entry["published"],
        "Our reading": entry["reading"],
        "Measure": "" if rule == "parts" else entry["unit"],
        "Rule": f"It holds if {condition}.",
        "Note": "" if entry.is_undecided else entry["note"],
        "Changed after a result was known": entry["changed"],
        "Robustness": robustness and f"{robustness}. {entry['robustness_note']}".strip(),
        "Data": "" if entry["data"] == "none" else entry["data"],
    }
    items = "".join(
        f"<li><b>{name}:</b> {escape(text)}</li>" for name, text in details.items() if text
    )
    return f'<ul class="claim-details">{items}</ul>'


def _render_row(entry: LedgerEntry, root: str | None) -> str:
    claim = escape(entry["claim"])
    if root is not None:
        claim = f'<a href="{escape(entry.get_evidence_url(root))}">{claim}</a>'
    summary = f"<summary>Details ({escape(entry['paper'])})</summary>"
    details = f"<details>{summary}{render_details(entry)}</details>"
    as_published = Estimate(entry.get_number("as_published"), 0, 0)
    value, low, high = map(entry.get_number, ("leak_free", "low", "high"))
    leak_free = Estimate(value, low, high)
    # The `verdict` of a claim that is decided as published is not that of the leak-free result.
    label = "" if entry.is_decided_as_published else f"{render_verdict(entry['verdict'])}<br>"
    cells = [
        f"<b>{claim}</b>{render_tags(entry)}<br>{escape(entry.finding)}{details}",
        f"{render_verdict(entry['verdict_as_published'])}<br>"
        + format_result(as_published, entry["published"]),
        label + re.sub(r"\(.*", _UNBROKEN, format_result(leak_free, entry["published"])),
    ]
    content = "".join(f'<td style="{_CELL_STYLE}">{cell}</td>' for cell in cells)
    return f'<tr class="claim">{content}</tr>'


def render_entries(entries: list[LedgerEntry], root: str | None = None) -> str:
    """Return a table with one ``<tbody>`` per entry, in which its parts are collapsed."""
    header = "".join(
        f'<th style="{_CELL_STYLE};width:{width}%">{name}</th>'
        for name, width in _COLUMN_WIDTHS.items()
    )
    bodies = []
    for entry in entries:
        rows = _render_row(entry, root)
        if entry.parts:
            summary = f"<summary>Parts of this claim ({len(entry.parts)})</summary>"
            parts = f"<details>{summary}{render_entries(entry.parts, root)}</details>"
            rows += f'<tr class="parts"><td colspan="3" style="{_CELL_STYLE}">{parts}</td></tr>'
        paper, group = escape(entry["paper"]), get_verdict_group(entry["verdict"])
        bodies.append(f'<tbody data-paper="{paper}" data-verdict="{group}">{rows}</tbody>')
    content = f"<thead><tr>{header}</tr></thead>{''.join(bodies)}"
    return f'<table class="claims" style="{_TABLE_STYLE}">{content}</table>'


def render_claims_table(claims: pd.DataFrame, root: str | None = None) -> str:
    """Return ``claims`` as HTML. With ``root``, the results' relative URL, link the evidence."""
    return render_entries(list_entries(claims), root)
