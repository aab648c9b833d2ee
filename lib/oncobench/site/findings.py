"""The main finding of each of our own studies, as text whose numbers are read from its tables.

The wording follows the verdict, so that it holds for any profile.
"""

import contextlib
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from oncobench.site.markup import format_count

EVIDENCE_FILE = "tables/verdicts.csv"


def _describe_gain(row: pd.Series, better: str, worse: str, inconclusive: str) -> tuple[str, str]:
    """Return the phrase for the row's verdict, and its gain. Too few cohorts raise ``KeyError``."""
    phrase = {"better": better, "worse": worse, "inconclusive": inconclusive}[row["verdict"]]
    return phrase, f"{row['gain']:+.3f}, 95% CI {row['gain_low']:+.3f} to {row['gain_high']:+.3f}"


def _describe_auto_gain(verdicts: pd.DataFrame) -> str:
    rows = (
        verdicts.set_index(["comparison", "among"]).sort_index().loc["auto against the best rival"]
    )
    has_new_matrices = "new" in rows.index
    row = rows.loc["new" if has_new_matrices else "unseen"]
    phrase, gain = _describe_gain(
        row, "did better than", "did worse than", "did not clearly differ from"
    )
    cancers = format_count(row["cancers"], "cancer")
    if has_new_matrices:
        data = f"matrices of {cancers} that were first run after its design was fixed"
    else:
        data = f"{cancers} not used to design it"
    return (
        f"On {data}, our default model, auto, {phrase} the best of its rivals, {row['reference']}, "
        f"when all used the same decision rule (balanced accuracy {gain})."
    )


def _describe_prognosis(verdicts: pd.DataFrame) -> str:
    row = verdicts.set_index(["model", "among"]).loc["Auto", "unseen, with stage or grade"]
    phrase, gain = _describe_gain(row, "improved", "worsened", "did not clearly change")
    cohorts = format_count(row["cohorts"], "cohort")
    return (
        f"Adding omics to age, sex, stage and grade {phrase} the prediction of survival, on "
        f"{cohorts} that record stage or grade and were not used to design the model "
        f"(concordance {gain})."
    )


def _describe_signatures(verdicts: pd.DataFrame) -> str:
    counts = verdicts.set_index(["group", "expression"]).sort_index()
    before, after = (counts.loc["cancer", expression] for expression in ("unadjusted", "adjusted"))

    def format_counts(rows: pd.DataFrame, column: str) -> str:
        pairs = zip(rows[column], rows["cohort"], strict=True)
        return " and ".join(f"{count} in {cohort}" for count, cohort in pairs)

    return (
        f"Of {before['lists'].iloc[0]} published breast-cancer gene lists, those that were "
        "associated with metastasis and also beat random genes numbered "
        f"{format_counts(before, 'both')}. Adjusting for proliferation left "
        f"{format_counts(after, 'both')}. With a correction for multiple testing, the counts were "
        f"{format_counts(before, 'after_correction')} before that adjustment, and "
        f"{format_counts(after, 'after_correction')} after it."
    )


# For each notebook, its topic and the function that describes its `EVIDENCE_FILE`.
_FINDINGS: dict[str, tuple[str, Callable[[pd.DataFrame], str]]] = {
    "10_beyond_defaults": ("Subtype classification", _describe_auto_gain),
    "12_prognosis": ("Prognosis", _describe_prognosis),
    "13_signatures": ("Published signatures", _describe_signatures),
}


def list_findings(results_directory: Path) -> list[tuple[str, str, str]]:
    """Return the notebook, topic and text of each finding that the results can decide."""
    findings = []
    for notebook, (topic, describe) in _FINDINGS.items():
        with contextlib.suppress(KeyError, FileNotFoundError):
            text = describe(pd.read_csv(results_directory / notebook / EVIDENCE_FILE))
            findings.append((notebook, topic, text))
    return findings
