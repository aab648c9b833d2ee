"""The results of validating published signatures, as plain data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oncobench.biomarkers.signatures import RandomSetTest
from oncobench.data.cohort import Cohort
from oncobench.diagnostics import Diagnostic, NoteLog, NotesMixin, get_findings
from oncobench.io.signatures import MatchedSignature
from oncobench.messages import format_enumeration
from oncobench.own.result import SUMMARY_FORMAT, summarize_findings
from oncobench.own.validation_result import IndependentResult, ValidationResult, format_conclusion
from oncobench.own.validation_wording import (
    describe_added_value,
    describe_exclusions,
    format_estimate,
)
from oncobench.stats.association import Association
from oncobench.stats.metrics import scale
from oncobench.stats.permutation import SIGNIFICANCE_LEVEL

#: The level of the association test and of the random-set test, and the false discovery rate.
ALPHA = 0.05


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SignatureResult(IndependentResult):
    """A published signature's result in one cohort. Printing it gives the conclusion.

    Attributes
    ----------
    signature : MatchedSignature
        The signature, with the genes that were matched and missed.
    scores : Series
        Each sample's score.
    is_standardised : bool
        Whether each gene was scaled to unit variance before scoring.
    positive : str or None
        The class that a high score should predict.
    random_set_test : RandomSetTest or None
        The rank among random gene sets, given the covariates. None if the data allow no test.
    q_value : float or None
        Among several signatures, ``joint_p_value`` after Benjamini and Hochberg's correction.
    score, p_value, test, criterion, added_value, cohort, left_out, note_log, roles
        As for a saved model. The metric depends only on the ranks of ``scores``, and ``p_value``
        is two-sided for a list without weights.
    target, time_unit, diagnostics, notebook_parameters
        As for a saved model.
    """

    signature: MatchedSignature
    scores: pd.Series
    is_standardised: bool
    positive: str | None
    random_set_test: RandomSetTest | None
    q_value: float | None = None

    @property
    def is_weighted(self) -> bool:
        return self.signature.weights is not None

    @property
    def association(self) -> Association:
        """The effect of the score, adjusted for the covariates."""
        return self.added_value.adjusted[self.positive]

    @property
    def beats_chance(self) -> bool:
        """Whether ``p_value`` is at most 0.025. A list may be on either side of chance."""
        return super().beats_chance if self.is_weighted else self.p_value <= SIGNIFICANCE_LEVEL

    @property
    def is_reversed(self) -> bool:
        """Whether the effect has the opposite sign to the one that the weights imply."""
        return self.is_weighted and self.association.sign < 0

    @property
    def random_p_value(self) -> float | None:
        """The p-value against random gene sets, or None if there is no test."""
        return self.random_set_test.p_value if self.random_set_test else None

    @property
    def joint_p_value(self) -> float:
        """The larger p-value of the two tests; 1 if either is missing or the sign is reversed."""
        if self.is_reversed or self.random_p_value is None or np.isnan(self.association.p_value):
            return 1.0
        return max(self.association.p_value, self.random_p_value)

    @property
    def holds(self) -> bool:
        """Whether both tests pass, after any correction, and no check withholds the result."""
        p_value = self.joint_p_value if self.q_value is None else self.q_value
        return self.quotable and p_value <= ALPHA

    @property
    def predictions(self) -> pd.DataFrame:
        """The content of ``validation.csv``: each sample's outcome and score."""
        return _tabulate_scores(self.cohort, self.scores.to_frame("score"))

    @property
    def summary(self) -> dict[str, Any]:
        """The content of ``summary.json``."""
        summary = self._build_summary(self.cohort.task.name, self.signature.name) | {
            "left_out": self.left_out,
            "weighted": self.is_weighted,
            "positive": self.positive,
            "genes": len(self.signature.signature.genes),
            "genes_matched": len(self.signature.matches),
            **self.added_value.summary,
            "random_p_value": self.random_p_value,
            "holds": self.holds,
        }
        return summary if self.q_value is None else summary | {"q_value": self.q_value}

    def answer(self) -> list[str]:
        """Return sentences that say whether the signature holds, and give the evidence."""
        if not self.quotable:
            return self._describe_withholding()
        title = scale(self.criterion.metric).title
        direction = self.positive or f"a {self.cohort.task.high_prediction_label}"
        if self.is_weighted:
            values = "standardised values" if self.is_standardised else "values"
            method = f"the weighted sum of their {values}, and a high one should mean {direction}"
        else:
            method = (
                "their first principal component, which has no published direction, so the tests "
                f"are two-sided. A {title} above {self.chance:g} means that high expression is "
                f"associated with {direction}"
            )
        return [
            self._describe_verdict(),
            f"{len(self.signature.matches):,} of its {len(self.signature.signature.genes):,} genes "
            f"were matched. The score is {method}. On {self.test.sample_count:,} samples, its "
            f"{title} is {format_estimate(self.score)}, where chance is {self.chance:g}.",
            *describe_added_value(self.added_value, title),
            self._describe_random_sets(),
            *describe_exclusions(self.left_out),
        ]

    def _describe_verdict(self) -> str:
        subject = f"The signature '{self.signature.name}'"
        adjustment = ", given the covariates" if self.association.covariates else ""
        if self.holds:
            return (
                f"{subject} holds in this cohort{adjustment}: it is associated with the outcome, "
                "and it beats random gene sets of its size."
            )
        is_associated = self.association.p_value <= ALPHA
        if is_associated and self.is_reversed:
            return (
                f"{subject} does not hold in this cohort{adjustment}: it is associated with the "
                "outcome in the direction opposite to its weights."
            )
        if self.joint_p_value <= ALPHA:
            reason = "it passes both tests only before the correction for several signatures"
        elif is_associated:
            reason = "it is associated with the outcome, but did not beat random gene sets"
        else:
            reason = "no association with the outcome was found"
        return f"{subject} was not shown to hold in this cohort{adjustment}: {reason}."

    def _describe_random_sets(self) -> str:
        if not (test := self.random_set_test):
            return "There is no test against random gene sets; the notes give the reason."
        return (
            f"Of {len(test.random_statistics):,} random sets of its size, drawn from "
            f"{test.pool_size:,} genes, {test.exceeding_count:,} did at least as well "
            f"(p = {test.p_value:.2g})."
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SignatureCollectionResult(NotesMixin):
    """The results of several signatures in one cohort. No score is offered for the best of them.

    Attributes
    ----------
    signatures : list of SignatureResult
        Those that were tested, in the file's order, each with its ``q_value``.
    untested : dict of str to str
        The reason for each other signature.
    cohort, left_out, note_log, roles, notebook_parameters
        As for a saved model.
    diagnostics : list of Diagnostic
        The checks of the cohort. Each signature has those of its own score.
    """

    signatures: list[SignatureResult]
    untested: dict[str, str]
    cohort: Cohort
    left_out: dict[str, int]
    note_log: NoteLog
    roles: pd.DataFrame
    diagnostics: list[Diagnostic]
    notebook_parameters: dict[str, Any]

    @property
    def findings(self) -> list[Diagnostic]:
        """The warnings about the cohort."""
        return get_findings(self.diagnostics)

    @property
    def controls(self) -> pd.DataFrame:
        """The scores of the negative controls, and whether each could explain any signature's."""
        tables = pd.concat([result.controls for result in self.signatures], ignore_index=True)
        tables["could_explain"] = tables.groupby("control")["could_explain"].transform("any")
        return tables.drop_duplicates("control")

    @property
    def predictions(self) -> pd.DataFrame:
        """The content of ``validation.csv``: each sample's outcome, and a column of each score."""
        scores = {f"score_{result.signature.name}": result.scores for result in self.signatures}
        return _tabulate_scores(self.cohort, pd.DataFrame(scores))

    @property
    def summary(self) -> dict[str, Any]:
        """The content of ``summary.json``, with each signature's own under ``signatures``."""
        return {
            "format": SUMMARY_FORMAT,
            "task": self.cohort.task.name,
            "metric": self.signatures[0].criterion.metric,
            "samples": len(self.cohort.y),
            "findings": summarize_findings(self.findings),
            "left_out": self.left_out,
            "signatures": [result.summary for result in self.signatures],
            "untested": self.untested,
        }

    def answer(self) -> list[str]:
        """Return sentences that count and name the signatures that hold."""
        results = self.signatures
        ranked = sorted(results, key=lambda result: result.joint_p_value)
        holding = [result.signature.name for result in ranked if result.holds]
        names = f": {format_enumeration(holding, 8)}" if holding else ""
        covariates = results[0].association.covariates
        adjustment = f", given {format_enumeration(covariates, 8)}" if covariates else ""
        sentences = [
            f"Of {len(results):,} signatures tested on {len(self.cohort.y):,} samples, "
            f"{len(holding):,} {'holds' if len(holding) == 1 else 'hold'}{adjustment}{names}.",
            "A signature holds if it is associated with the outcome and beats random gene sets of "
            f"its size, at a false discovery rate of {ALPHA:.0%}. Before that correction, "
            f"{sum(result.joint_p_value <= ALPHA for result in results):,} passed both tests.",
        ]
        if withheld_count := sum(not result.quotable for result in results):
            causes = dict.fromkeys(
                finding.text
                for result in results
                for finding in result.findings
                if finding.withholds
            )
            sentences.append(f"Results withheld: {withheld_count:,}. {' '.join(causes)}")
        if self.untested:
            untested = format_enumeration(self.untested, 8)
            sentences.append(f"Not tested, since too few of their genes were matched: {untested}.")
        return sentences + describe_exclusions(self.left_out)

    def __repr__(self) -> str:
        return format_conclusion(self.findings, self.answer())


type Validation = ValidationResult | SignatureResult | SignatureCollectionResult


def _tabulate_scores(cohort: Cohort, scores: pd.DataFrame) -> pd.DataFrame:
    table = cohort.task.tabulate_labels(cohort.y).join(scores)
    return table.rename_axis("sample").reset_index()
