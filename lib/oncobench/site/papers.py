"""The papers of a profile's results: their ledger entries, summaries and parts of the manual."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import pandas as pd

from oncobench.paths import PROJECT
from oncobench.report.verdicts import LedgerEntry, list_entries
from oncobench.site.summaries import PaperSummary, read_summaries


@dataclass(frozen=True)
class Paper:
    """A paper. Each of ``items`` is a label, a notebook and files, from ``docs/papers.md``."""

    title: str
    description: str = ""
    items: list[tuple[str, str, str]] = field(default_factory=list)
    entries: list[LedgerEntry] = field(default_factory=list)
    summary: PaperSummary | None = None

    @property
    def page(self) -> str:
        first_author = re.split(r" et al| and ", self.title)[0] if self.items else self.title
        return "-".join(re.findall(r"\w+", first_author.lower()))

    @property
    def notebooks(self) -> list[str]:
        names = {notebook for _, notebook, _ in self.items if notebook}
        return sorted(names | {entry["notebook"] for entry in self.entries})

    @property
    def central_entries(self) -> list[LedgerEntry]:
        """The central claims, in the order of the summary, and then of the ledger."""
        order = list(self.summary.conclusions) if self.summary else []
        return sorted(
            (entry for entry in self.entries if entry.get_flag("central")),
            key=lambda entry: [*order, entry["id"]].index(entry["id"]),
        )


def _read_manual_sections() -> list[Paper]:
    papers = []
    for section in (PROJECT / "docs" / "papers.md").read_text(encoding="utf-8").split("\n## ")[1:]:
        title, _, text = section.partition("\n")
        items = re.findall(
            r"^\| ((?:Table|Fig\.) \d+) \| `?(\w*)`? \| (.*) \|$", text, re.MULTILINE
        )
        papers.append(Paper(title, text.partition("\n|")[0].strip(), items))
    return papers


def _is_same_paper(name: str, title: str) -> bool:
    """Return whether each word of ``name``, such as "Yang 2024", is in the citation ``title``."""
    return set(re.findall(r"\w+", name)) <= set(re.findall(r"\w+", title))


def list_papers(claims: pd.DataFrame, notebooks: Collection[str]) -> list[Paper]:
    """Return each paper that has rows in ``claims``, or tables and figures in ``notebooks``."""
    summaries = read_summaries()
    papers = [paper for paper in _read_manual_sections() if set(paper.notebooks) & set(notebooks)]
    for key, rows in claims.groupby("paper", sort=False):
        name, entries = str(key), list_entries(rows)
        # Results without the column `central` predate the summaries, which describe another run.
        summary = summaries.get(name) if any(entry["central"] for entry in entries) else None
        for index, paper in enumerate(papers):
            if not paper.entries and _is_same_paper(name, paper.title):
                papers[index] = replace(paper, entries=entries, summary=summary)
                break
        else:
            papers.append(Paper(name, entries=entries, summary=summary))
    return papers
