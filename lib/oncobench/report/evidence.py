"""One claim's evidence under each reading and variant, and the ledger's columns that follow."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE
from oncobench.messages import make_unknown_name_error
from oncobench.report.claims import (
    DEPENDS_ON_READING,
    INCONCLUSIVE,
    NO_EFFECT,
    NOT_TESTED,
    UPHELD,
    Claim,
    classify_verdict,
)
from oncobench.report.text import capitalize_first
from oncobench.report.verdicts import DECIDED_AS_PUBLISHED, format_result
from oncobench.stats.estimates import Estimate

TCGA_CANCER_COUNT = 33
# For each protocol, the columns of its value and of its verdict.
_PROTOCOL_COLUMNS = {
    AS_PUBLISHED: ("as_published", "verdict_as_published"),
    LEAK_FREE: ("leak_free", "verdict"),
}
VERDICT_COLUMNS = [verdict_column for _, verdict_column in _PROTOCOL_COLUMNS.values()]

type Evidence = Mapping[str, Estimate | float] | Estimate | float


@dataclass(frozen=True)
class Analysis:
    """One estimate of a claim's effect, and its verdict.

    A reading is an interpretation of the paper, and decides the claim. A variant is an analysis
    that the paper did not run, and decides only the claim's robustness.
    """

    kind: Literal["reading", "variant"]
    label: str
    protocol: str
    estimate: Estimate
    verdict: str


def normalize_evidence(evidence: Evidence) -> dict[str, Estimate]:
    """Return ``evidence`` as an ``Estimate`` per protocol, without the NaN values."""
    if not isinstance(evidence, Mapping):
        evidence = dict.fromkeys(_PROTOCOL_COLUMNS, evidence)
    if unknown_protocols := sorted(evidence.keys() - _PROTOCOL_COLUMNS.keys()):
        raise make_unknown_name_error("protocol", unknown_protocols[0], _PROTOCOL_COLUMNS)
    return {
        protocol: value if isinstance(value, Estimate) else Estimate(value, value, value)
        for protocol, value in evidence.items()
        if not math.isnan(float(value))
    }


def _select_analyses(analyses: Iterable[Analysis], kind: str, protocol: str) -> list[Analysis]:
    return [item for item in analyses if (item.kind, item.protocol) == (kind, protocol)]


def _select_tested(analyses: Iterable[Analysis]) -> list[Analysis]:
    return [analysis for analysis in analyses if analysis.verdict != NOT_TESTED]


def _combine_readings(readings: Iterable[Analysis]) -> str:
    """Return the readings' joint verdict. They conflict only if one holds and another fails."""
    verdicts = [reading.verdict for reading in _select_tested(readings)]
    if {"holds", "fails"} <= set(map(classify_verdict, verdicts)):
        return DEPENDS_ON_READING
    return INCONCLUSIVE if INCONCLUSIVE in verdicts else next(iter(verdicts), NOT_TESTED)


def _describe_analyses(claim: Claim, analyses: Sequence[Analysis]) -> str:
    """Describe each analysis: its verdict in words, its estimate, and the printed effect."""
    sentences = []
    for analysis in analyses:
        estimate = analysis.estimate
        result = format_result(estimate, claim.published)
        if analysis.verdict == NOT_TESTED:
            text = f"We find {result}"
        else:
            text = claim.explain_verdict(estimate, result)
            includes_published = claim.includes_published(estimate)
            if includes_published is not None and not claim.is_numeric:
                verb = "includes" if includes_published else "excludes"
                text += f", which {verb} the paper's {claim.published}"
        label = analysis.label
        sentences += [f"{capitalize_first(label)}.", f"{text}."] if label else [f"{text}."]
    return " ".join(sentences)


def _assess_robustness(
    claim: Claim, verdict: str, readings: Sequence[Analysis], variants: Sequence[Analysis]
) -> dict[str, str]:
    """Return whether the variants, and other margins, give the same outcome as ``verdict``."""
    note = _describe_analyses(claim, variants)
    # An inconclusive variant, which often has less data, shows neither.
    outcomes = {classify_verdict(variant.verdict) for variant in variants} - {"undecided"}
    if any(claim.depends_on_margin(reading.estimate) for reading in _select_tested(readings)):
        robustness = "sensitive"
        note = f"{note} A somewhat smaller or larger margin would change the verdict.".strip()
    elif verdict == NOT_TESTED or not outcomes:
        robustness = NOT_TESTED
    else:
        robustness = "robust" if outcomes == {classify_verdict(verdict)} else "sensitive"
    return {"robustness": robustness, "robustness_note": note}


def _describe_missing_power(claim: Claim, readings: Sequence[Analysis]) -> str:
    """Say how much data would decide the inconclusive ``readings``, if the estimates held."""
    estimates = [reading.estimate for reading in readings if reading.verdict == INCONCLUSIVE]
    estimate = max(estimates, key=claim.estimate_sample_factor)
    factor = claim.estimate_sample_factor(estimate)
    unit = "cancers" if claim.general else claim.more
    if math.isinf(factor):
        return f"The estimate is too close to a limit to say how many more {unit} would decide it."
    if not claim.general:
        return f"With this estimate, about {factor:g} times as many {unit} would decide it."
    cancer_count = math.ceil(factor * estimate.cancers)
    limit = f"; TCGA has only {TCGA_CANCER_COUNT}" if cancer_count > TCGA_CANCER_COUNT else ""
    return f"With this estimate, about {cancer_count:,} cancers would decide it{limit}."


def summarize_analyses(claim: Claim, analyses: Sequence[Analysis]) -> dict[str, Any]:
    """Return the ledger's columns for ``claim``. Its numbers are those of the first reading."""
    readings = {name: _select_analyses(analyses, "reading", name) for name in _PROTOCOL_COLUMNS}
    first_estimates = {
        analysis.protocol: analysis.estimate
        for analysis in analyses
        if (analysis.kind, analysis.label) == ("reading", analyses[0].label)
    }
    row: dict[str, Any] = {}
    for protocol, (value_column, verdict_column) in _PROTOCOL_COLUMNS.items():
        row[value_column] = float(first_estimates.get(protocol, math.nan))
        row[verdict_column] = _combine_readings(readings[protocol])
    if (leak_free := first_estimates.get(LEAK_FREE)) and leak_free.low < leak_free.high:
        row |= {"low": leak_free.low, "high": leak_free.high}

    protocol = AS_PUBLISHED if claim.decided_as_published else LEAK_FREE
    verdict = row["verdict"] = _combine_readings(readings[protocol])
    finding = _describe_analyses(claim, readings[protocol] or readings[AS_PUBLISHED])
    if claim.decided_as_published:
        prefix = "With the paper's protocol." if verdict == NOT_TESTED else DECIDED_AS_PUBLISHED
        finding = f"{prefix} {finding}"
    elif row["verdict_as_published"] == DEPENDS_ON_READING != verdict and readings[LEAK_FREE]:
        finding += " As published, the readings differ. "
        finding += _describe_analyses(claim, readings[AS_PUBLISHED])
    if verdict != NOT_TESTED and protocol in first_estimates:
        row["includes_published"] = claim.includes_published(first_estimates[protocol])
    notes = {NOT_TESTED: claim.needs}
    if verdict == INCONCLUSIVE:
        notes[verdict] = _describe_missing_power(claim, readings[protocol])
    variants = _select_analyses(analyses, "variant", protocol)
    row |= _assess_robustness(claim, verdict, readings[protocol], variants)
    return row | {"finding": finding, "note": notes.get(verdict, "")}


def combine_parts(parts: pd.DataFrame, needs: str) -> dict[str, Any]:
    """Return the columns of a compound claim, which holds only if all its ``parts`` hold."""
    precedence = [
        *("not_reproduced", "not_supported", NO_EFFECT, NOT_TESTED),
        *(INCONCLUSIVE, DEPENDS_ON_READING, "supported", "reproduced"),
    ]
    row = {column: min(parts[column], key=precedence.index) for column in VERDICT_COLUMNS}
    tested = parts[parts["verdict"] != NOT_TESTED]
    if tested.empty:
        finding = "We could test none of its parts."
    else:
        upheld_count = tested["verdict"].isin(UPHELD).sum()
        finding = f"Of the {len(tested)} parts that we could test, {upheld_count} hold."
    # One robust failure decides a compound claim. Otherwise every part matters.
    failed = tested[tested["verdict"].map(classify_verdict) == "fails"]
    if len(failed):
        robustness = min(failed["robustness"], key=["robust", NOT_TESTED, "sensitive"].index)
    else:
        robustness = min(parts["robustness"], key=["sensitive", NOT_TESTED, "robust"].index)
    undecided = parts[parts["verdict"] == row["verdict"]]
    notes = {NOT_TESTED: needs, INCONCLUSIVE: f"Undecided part: {undecided['claim'].iloc[0]}"}
    return row | {
        "data": ", ".join(parts["data"][parts["data"] != "none"].unique()) or "none",
        "finding": finding,
        "note": notes.get(row["verdict"], ""),
        "robustness": robustness,
        "confirmatory": bool(len(tested) and tested["confirmatory"].all()),
    }
