"""The summary pages: the index, one page per paper, the ledger, and the README's findings."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Self

import pandas as pd

from oncobench.report.claims import NOT_TESTED
from oncobench.report.ledger import read_ledger
from oncobench.report.verdicts import (
    VERDICT_GROUPS,
    get_verdict_group,
    list_entries,
    make_anchor,
    render_claims_table,
    render_entries,
)
from oncobench.site.chapters import Artifact, Chapter, read_chapter, resolve_links
from oncobench.site.conclusions import compute_conclusion
from oncobench.site.effects_figure import CAPTION, FIGURE_FILE
from oncobench.site.findings import EVIDENCE_FILE, list_findings
from oncobench.site.markup import compact_html, escape_markdown, format_count, format_markdown_table
from oncobench.site.papers import Paper, list_papers

_LEGEND = """\
<details class="legend"><summary>How to read the verdicts</summary>

- **Upheld:** the claim's rule is met. For a claimed difference, the whole 95% confidence interval
  (in brackets) is on the claimed side, however small the effect. The row says separately whether
  the interval includes the printed effect.
- **Not upheld:** the interval contradicts the claim, or it includes zero and excludes the printed
  effect. For a printed number, our value or interval does not match it.
- **No material effect:** the interval includes zero and excludes any effect in the claimed
  direction above the claim's margin. In a paper's conclusion, this counts as not upheld.
- **Depends on the reading:** the paper leaves a choice open, and the claim holds under one
  reading and fails under another.
- **Inconclusive:** the interval allows both answers. **Not tested:** the row says what is missing.
- A row says *reproduced* or *not reproduced* if it uses the paper's own data or printed counts, and
  *supported* or *not supported* if it uses substitute data, smaller models or another analysis.
- *As published* follows the paper's order of steps. *Leak-free* fits every step on training samples
  only, and gives the verdict unless the row says *decided as published*.
- *Central* claims are the paper's main ones. A *confirmatory* verdict had its rule committed before
  its data was first analysed. A verdict is *robust* if our variants of the analysis give the same
  outcome, and *sensitive* if a variant or a somewhat different margin does not.

</details>"""
_CONCLUSIONS_NOTE = (
    "Each conclusion is computed from the verdicts on the paper's two or three central "
    "claims. A verdict is *confirmatory* if its rule was committed before its data was first "
    "analysed, and *exploratory* otherwise. It is *not robust* if a variant of the analysis or "
    "another margin changes it; the paper's page says which. *Substitute data* is not the paper's "
    "own, so it tests a claim's direction and cannot refute a printed score."
)
_NO_CONCLUSION = "These results mark no claim as central, so they give no overall conclusion."


def format_verdict_counts(claims: pd.DataFrame) -> str:
    """Count each paper's verdicts, as a Markdown table. A compound claim counts once."""
    counts: dict[str, Counter[str]] = {}
    for entry in list_entries(claims):
        counts.setdefault(entry["paper"], Counter())[get_verdict_group(entry["verdict"])] += 1
    rows = list(counts.items())
    if len(rows) != 1:
        rows.append(("All", sum(counts.values(), Counter())))
    return format_markdown_table(
        ["Paper", *VERDICT_GROUPS],
        ([paper, *(count[group] for group in VERDICT_GROUPS)] for paper, count in rows),
    )


def describe_rule_changes(claims: pd.DataFrame) -> str:
    """Count the tested claims whose rule changed, in any part, and those that are confirmatory."""
    tested = [entry for entry in list_entries(claims) if entry["verdict"] != NOT_TESTED]
    if not tested:
        return "This run tested no claim."
    changed_count = sum(
        any(item["changed"] for item in (entry, *entry.list_descendants())) for entry in tested
    )
    exploratory = [entry for entry in tested if not entry.get_flag("confirmatory")]
    partial_count = sum(
        any(part.get_flag("confirmatory") for part in entry.list_descendants())
        for entry in exploratory
    )
    partial = f", and for a part of {format_count(partial_count, 'other')}" if partial_count else ""
    return (
        f"For {changed_count} of the {format_count(len(tested), 'tested claim')} "
        f"({changed_count / len(tested):.0%}), we changed the rule after a result was known, and "
        "the claim's row says how. The verdict is confirmatory for "
        f"{format_count(len(tested) - len(exploratory), 'claim')}{partial}."
    )


def _format_conclusion(paper: Paper, subject: str) -> str:
    """Return the conclusion as Markdown paragraphs, with ``subject`` before the headline."""
    conclusion = compute_conclusion(paper)
    if conclusion is None:
        return f"**{subject}.** {_NO_CONCLUSION}"
    claimed = conclusion.claimed and f"*Claimed:* {escape_markdown(conclusion.claimed)}"
    found = f"*Result:* {escape_markdown(conclusion.result)}"
    return "\n\n".join(filter(None, [f"**{subject}: {conclusion.headline}.**", claimed, found]))


def _format_conclusion_details(paper: Paper) -> list[str]:
    """Return the blocks that follow the conclusion on the paper's own page."""
    conclusion = compute_conclusion(paper)
    if conclusion is None:
        return []
    blocks = [escape_markdown(" ".join(conclusion.qualifications))]
    if findings := conclusion.other_findings:
        blocks += ["*Other findings:*", _format_list(map(escape_markdown, findings))]
    return blocks


def _format_list(items: Iterable[str]) -> str:
    return "\n".join("- " + item.replace("\n\n", "\n\n  ") for item in items)


def _render_toctree(caption: str, pages: Iterable[str]) -> str:
    entries = "\n".join(pages)
    if not entries:
        return ""
    return f"```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```"


def _render_filter(name: str, values: Iterable[str]) -> str:
    options = "".join(f"<option>{escape(value)}</option>" for value in values)
    select = f'<select name="{name}"><option value="">All</option>{options}</select>'
    return f"<label>{name.capitalize()} {select}</label>"


@dataclass(frozen=True, eq=False)
class Site:
    """A profile's results, from which the summary pages are rendered as Markdown."""

    results_directory: Path
    chapters: dict[str, Chapter]
    claims: pd.DataFrame
    papers: list[Paper]

    @classmethod
    def read(cls, results_directory: Path, manual_pages: Iterable[str] = ()) -> Self:
        """Read ``results_directory``. Its notebooks may link to each other and ``manual_pages``."""
        paths = sorted(results_directory.glob("*/*.ipynb"))
        names = [path.stem for path in paths if path.stem == path.parent.name]
        sources = {f"{name}.ipynb": f"{name}/{name}.ipynb" for name in names}
        sources |= {f"{Path(page).name}.md": f"{page}.md" for page in manual_pages}
        chapters = {name: read_chapter(results_directory / name, sources) for name in names}
        claims = read_ledger(sorted(results_directory.glob("*/tables/claims.csv")))
        return cls(results_directory, chapters, claims, list_papers(claims, chapters))

    @property
    def profile(self) -> str:
        """The profile that the ledger names, which a renamed results directory keeps."""
        return next(filter(None, self.claims.get("profile", [])), self.results_directory.name)

    @property
    def has_central_claims(self) -> bool:
        return any(paper.central_entries for paper in self.papers)

    def _format_conclusions(self, url_pattern: str) -> list[str]:
        """Return the list of conclusions. ``url_pattern`` formats a page's name as its URL."""
        items = (
            _format_conclusion(
                paper, f"[{escape_markdown(paper.title)}]({url_pattern.format(paper.page)})"
            )
            for paper in self.papers
        )
        return [_format_list(items), _CONCLUSIONS_NOTE if self.has_central_claims else ""]

    def format_readme_findings(self, url: str) -> str:
        """Return the README's conclusions, findings and tally. ``url`` is that of the results."""
        blocks = self._format_conclusions(f"{url}/papers/{{}}.html")
        if self.has_central_claims:
            blocks += [f"![Printed and replicated effects]({url}/{FIGURE_FILE})", CAPTION]
        findings = _format_list(
            f"**{topic}.** {escape_markdown(text)} [Evidence]({url}/{name}/{EVIDENCE_FILE})"
            for name, topic, text in list_findings(self.results_directory)
        )
        blocks += ["### Our own studies", findings] if findings else []
        blocks += ["### All the claims", f"[The ledger]({url}/claims.csv) has these verdicts:"]
        blocks += [format_verdict_counts(self.claims), describe_rule_changes(self.claims)]
        return "\n\n".join(filter(None, blocks))

    def _format_notebook_links(self, names: Iterable[str]) -> str:
        return _format_list(
            f"[{escape_markdown(self.chapters[name].title)}](/{name}/{name}.ipynb)"
            for name in names
            if name in self.chapters
        )

    def render_index(self, manual_pages: Iterable[str], output_directory: Path) -> str:
        """Return the index. ``output_directory`` has the figure, if there are central claims."""
        introduction = f"These are the results of the profile **{escape_markdown(self.profile)}**."
        if self.papers:
            introduction = (
                f"We reran {format_count(len(self.papers), 'paper')} on machine learning for "
                f"cancer omics, as published and without data leakage. {introduction}"
            )
        introduction += " The [glossary](/manual/glossary.md) defines the terms."
        blocks = ["# What we found", introduction]
        blocks += self._format_conclusions("/papers/{}.md")
        if self.has_central_claims:
            figure = Artifact(output_directory, FIGURE_FILE, CAPTION)
            blocks += ["## Printed and replicated effects", figure.render_html()]
        paper_notebooks = {name for paper in self.papers for name in paper.notebooks}
        if other_notebooks := sorted(self.chapters.keys() - paper_notebooks):
            blocks.append("## Our own studies")
            for name, topic, text in list_findings(self.results_directory):
                link = f'<a href="{name}/{name}.html#{make_anchor(EVIDENCE_FILE)}">Evidence</a>'
                blocks.append(f"**{topic}.** {escape_markdown(text)} {link}")
            blocks.append(self._format_notebook_links(other_notebooks))
        if len(self.claims):
            blocks += ["## All the claims", "[The ledger](/claims.md) has these verdicts:"]
            blocks += [format_verdict_counts(self.claims), describe_rule_changes(self.claims)]
        paper_pages = [f"papers/{paper.page}" for paper in self.papers]
        blocks += [
            _render_toctree("Papers", [*paper_pages, "claims"]),
            _render_toctree("Notebooks", (f"{name}/{name}" for name in self.chapters)),
            _render_toctree("Manual", manual_pages),
        ]
        return "\n\n".join(blocks)

    def _format_summary(self, paper: Paper) -> list[str]:
        """Return the sections on the deviations and on what was hard to reproduce."""
        if paper.summary is None:
            return []
        blocks = []
        if deviations := paper.summary.select_deviations(self.profile):
            header = ["Topic", "The paper", "This run", "Likely effect"]
            rows = "".join(
                f'<tr><th scope="row">{escape(item.topic)}</th>'
                + "".join(f"<td>{escape(text)}</td>" for text in (item.paper, item.ours))
                + f"<td>{escape(item.direction)}</td></tr>"
                for item in deviations
            )
            head = f"<thead><tr><th>{'</th><th>'.join(header)}</th></tr></thead>"
            table = f'<table class="deviations">{head}<tbody>{rows}</tbody></table>'
            blocks += ["## Deviations from the paper", compact_html(table)]
        if difficulties := paper.summary.difficulties:
            blocks.append("## What was hard to reproduce")
            blocks.append(_format_list(map(escape_markdown, difficulties)))
        return blocks

    def _format_items(self, items: Sequence[tuple[str, str, str]]) -> list[str]:
        """Return our version of each of a paper's tables and figures."""
        blocks = ["## Tables and figures", "Each heading is the paper's, and the result is ours."]
        item_by_file: dict[str, str] = {}
        for item, notebook, text in items:
            blocks.append(f"### {item}")
            files = re.findall(r"`([^`]+)`", text)
            if not files or not text.startswith("`"):
                blocks.append(resolve_links(text, {}) + ".")
            artifacts = self.chapters[notebook].artifacts if notebook in self.chapters else {}
            for file in files:
                url = f"../{notebook}/tables/{file}"
                if file in item_by_file:
                    blocks.append(f"Shown under {item_by_file[file]}.")
                elif file in artifacts:
                    item_by_file[file] = item
                    blocks.append(artifacts[file].render_html(f"../{notebook}/"))
                elif (self.results_directory / notebook / "tables" / file).is_file():
                    blocks.append(f'<p>Ours is <a href="{escape(url)}">{escape(file)}</a>.</p>')
                else:
                    blocks.append(f"This profile has no `{file}`.")
        return blocks

    def render_paper(self, paper: Paper) -> str:
        blocks = [f"# {escape_markdown(paper.title)}", resolve_links(paper.description, {})]
        blocks += ["## Conclusion", _format_conclusion(paper, escape_markdown(paper.title))]
        blocks += _format_conclusion_details(paper)
        if central_entries := paper.central_entries:
            blocks += ["## Central claims", _CONCLUSIONS_NOTE]
            blocks.append(compact_html(render_entries(central_entries, "../")))
        blocks += self._format_summary(paper)
        if paper.entries:
            claims = self.claims[self.claims["paper"] == paper.entries[0]["paper"]]
            blocks += ["## All claims", format_verdict_counts(claims)]
            blocks += [describe_rule_changes(claims), _LEGEND]
            blocks.append(compact_html(render_entries(paper.entries, "../")))
        blocks += ["## Notebooks", self._format_notebook_links(paper.notebooks)]
        blocks += self._format_items(paper.items) if paper.items else []
        return "\n\n".join(blocks)

    def render_ledger(self) -> str:
        filters = _render_filter("paper", dict.fromkeys(self.claims["paper"]))
        filters += _render_filter("verdict", VERDICT_GROUPS)
        table = compact_html(render_claims_table(self.claims, ""))
        return "\n\n".join(
            [
                "# The ledger of claims",
                format_verdict_counts(self.claims),
                describe_rule_changes(self.claims),
                _LEGEND,
                "<p>Each claim links to its evidence, and one with several parts counts once. "
                '<a href="claims.csv">claims.csv</a> has the same rows.</p>',
                f'<div class="filters">{filters}<output aria-live="polite"></output></div>',
                f'<div id="ledger">{table}</div>',
            ]
        )
