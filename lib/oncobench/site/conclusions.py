"""Each paper's conclusion, computed from the ledger's central rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from oncobench.report.claims import NOT_TESTED, classify_verdict
from oncobench.report.output import SUBSTITUTE_MARK
from oncobench.report.text import capitalize_first
from oncobench.report.verdicts import LedgerEntry
from oncobench.site.markup import format_count
from oncobench.site.papers import Paper
from oncobench.site.summaries import OutcomeWording

_OUTCOME_NAMES = {"holds": "upheld", "fails": "not upheld", "undecided": "undecided"}


@dataclass(frozen=True)
class Conclusion:
    """A paper's conclusion, as plain text.

    Attributes
    ----------
    claimed, result
        One sentence on what the paper claimed, and one with a clause for each central claim.
    headline
        Whether the paper stands.
    qualifications
        Which verdicts are confirmatory or sensitive, and the paper's caveat.
    other_findings
        The outcome of each further claim that the paper's summary words.
    """

    claimed: str
    headline: str
    result: str
    qualifications: list[str]
    other_findings: list[str]


def _get_headline(outcomes: Collection[str]) -> str:
    """Return the headline. An undecided claim counts neither for nor against the paper."""
    if "holds" in outcomes and "fails" in outcomes:
        return "partly stands"
    is_complete = "undecided" not in outcomes
    if "holds" in outcomes:
        return "stands" if is_complete else "partly stands, and the rest is undecided"
    if "fails" in outcomes:
        return "does not stand" if is_complete else "part does not stand, and the rest is undecided"
    return "cannot be decided on this data"


def _describe_basis(entries: Sequence[LedgerEntry]) -> str:
    """Return what the verdicts rest on, or "" if each is a direct reproduction."""
    uses_substitute = [SUBSTITUTE_MARK in entry["data"] for entry in entries]
    if any(uses_substitute):
        return "on substitute data" if all(uses_substitute) else "partly on substitute data"
    is_direct = all(entry["verdict"].endswith("reproduced") for entry in entries)
    return "" if is_direct else "in our reanalysis"


def _qualify_headline(entries: Sequence[LedgerEntry]) -> str:
    """Return the parenthesis that follows the headline, or "" if no verdict is decided."""
    decided = [entry for entry in entries if not entry.is_undecided]
    if not decided:
        return ""
    is_confirmatory = [entry.get_flag("confirmatory") for entry in decided]
    if any(is_confirmatory):
        status = "confirmatory" if all(is_confirmatory) else "partly confirmatory"
    else:
        status = "exploratory"
    return f" ({', '.join(filter(None, [status, _describe_basis(decided)]))})"


def _describe_outcome(entry: LedgerEntry, wording: OutcomeWording | None) -> str:
    outcome = classify_verdict(entry["verdict"])
    if wording:
        return str(getattr(wording, outcome))
    return f"the claim “{entry['claim'].rstrip('.')}” is {_OUTCOME_NAMES[outcome]}"


def _join_clauses(clauses: Sequence[str]) -> str:
    return capitalize_first("; ".join(clauses)) + "."


def _list_qualifications(entry: LedgerEntry, wording: OutcomeWording | None) -> list[str]:
    """Return why the verdict is not robust, and the outcomes of its confirmatory parts."""
    sentences = []
    if wording and wording.sensitive and entry.is_sensitive:
        sentences.append(wording.sensitive)
    if not entry.get_flag("confirmatory"):
        sentences += [
            f"In a confirmatory test, {_describe_outcome(part, None)}."
            for part in entry.list_descendants()
            if part.get_flag("confirmatory")
        ]
    return sentences


def _list_other_findings(paper: Paper) -> list[str]:
    entries = {entry["id"]: entry for entry in paper.entries}
    wordings = paper.summary.other_findings if paper.summary else {}
    findings = []
    for name, wording in wordings.items():
        if name in entries and entries[name]["verdict"] != NOT_TESTED:
            outcome = _join_clauses([_describe_outcome(entries[name], wording)])
            findings.append(" ".join([outcome, *_list_qualifications(entries[name], wording)]))
    return findings


def compute_conclusion(paper: Paper) -> Conclusion | None:
    """Return the conclusion of ``paper``, or None if it has no central claims."""
    entries, summary = paper.central_entries, paper.summary
    wordings = summary.conclusions if summary else {}
    missing_count = len(wordings.keys() - {entry["id"] for entry in entries})
    if not entries and not missing_count:
        return None
    outcomes: set[str] = {classify_verdict(entry["verdict"]) for entry in entries}
    clauses, qualifications = [], []
    for entry in entries:
        wording = wordings.get(entry["id"])
        mark = " (not robust)" if entry.is_sensitive and not entry.is_undecided else ""
        clauses.append(_describe_outcome(entry, wording) + mark)
        qualifications += _list_qualifications(entry, wording)
    if missing_count:
        outcomes.add("undecided")
        clauses.append(f"this run omits {format_count(missing_count, 'central claim')}")
    if summary and summary.caveat:
        qualifications.append(summary.caveat)
    return Conclusion(
        claimed=summary.claimed if summary else "",
        headline=_get_headline(outcomes) + _qualify_headline(entries),
        result=_join_clauses(clauses),
        qualifications=list(dict.fromkeys(qualifications)),
        other_findings=_list_other_findings(paper),
    )
