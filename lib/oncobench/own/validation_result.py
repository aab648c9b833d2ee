"""The result of a validation, as plain data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from oncobench.biomarkers.panels import Panel
from oncobench.column_names import find_column
from oncobench.data.cohort import Cohort
from oncobench.diagnostics import Diagnostic, NoteLog, NotesMixin
from oncobench.io.preprocessing import describe_features
from oncobench.messages import format_enumeration
from oncobench.models.registry import get_task_models
from oncobench.own.added_value import AddedValue
from oncobench.own.definitions import name_metric
from oncobench.own.result import UNCERTAIN_ACCURACY, ScoredResult, get_resampler_title
from oncobench.own.trained import TrainedModel
from oncobench.own.validation_wording import (
    describe_added_value,
    describe_exclusions,
    format_estimate,
)
from oncobench.stats.estimates import Estimate
from oncobench.stats.held_out import HeldOut
from oncobench.stats.metrics import scale
from oncobench.stats.permutation import format_p_value
from oncobench.tasks import CLINICAL


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IndependentResult(ScoredResult, NotesMixin, ABC):
    """The result of a fixed score in an independent cohort. ``ValidationResult`` has the fields."""

    cohort: Cohort
    left_out: dict[str, int]
    note_log: NoteLog
    roles: pd.DataFrame
    added_value: AddedValue
    target: str
    time_unit: str

    @abstractmethod
    def answer(self) -> list[str]:
        """Return the conclusion, as sentences."""

    def add_diagnostics(self, diagnostics: list[Diagnostic]) -> Self:
        """Return the result with further ``diagnostics``, and their notes."""
        note_log = NoteLog(self.note_log, diagnostics)
        return replace(self, diagnostics=self.diagnostics + diagnostics, note_log=note_log)

    def _describe_withholding(self) -> list[str]:
        causes = " ".join(finding.text for finding in self.findings if finding.withholds)
        return [f"No score can be quoted for this cohort. {causes}"]

    def __repr__(self) -> str:
        return format_conclusion(self.findings, self.answer())


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ValidationResult(IndependentResult):
    """A saved model's score on an independent cohort. Printing it gives the conclusion.

    Attributes
    ----------
    score : Estimate
        The model's metric on this cohort, with a 95% interval.
    p_value : float
        The one-sided permutation p-value of the association of the predictions with the outcome.
    added_value : AddedValue
        The hazard ratio, odds ratio or slope, and the gain over the covariates.
    target, time_unit : str
        The outcome's column and, if it is a time, its unit, for labels.
    test : HeldOut
        The predictions that were scored.
    model : TrainedModel
        The model that was scored.
    cohort : Cohort
        The labels and patients of the scored samples, without their features.
    left_out : dict of str to int
        The number of samples that were not scored, by reason.
    unseen : DataFrame
        The counts of predicted classes (columns) for each class absent from training (rows).
    note_log : NoteLog
        What was read, assumed and excluded. ``notes`` has the sentences.
    roles : DataFrame
        The role of every column of the input files.
    criterion : Criterion
        The metric of ``score``.
    diagnostics : list of Diagnostic
        The results of all checks, of which ``findings`` has the warnings.
    notebook_parameters : dict
        The parameters with which the report's notebook repeats the work.
    """

    model: TrainedModel
    unseen: pd.DataFrame

    @property
    def has_same_unit(self) -> bool:
        """False if the outcome seems to have another unit than in training."""
        return all(finding.code != "outcome.other_unit" for finding in self.findings)

    @property
    def fall(self) -> Estimate:
        """The loss from cross-validation, by Newcombe's method for independent estimates."""
        value, low, high = self.model.score
        first, second = Estimate(value, low, high), self.score
        if scale(self.model.metric).sign < 0:
            first, second = second, first
        difference = first.value - second.value
        lower_margin = np.hypot(first.value - first.low, second.high - second.value)
        upper_margin = np.hypot(first.high - first.value, second.value - second.low)
        return Estimate(difference, difference - lower_margin, difference + upper_margin)

    @property
    def positive(self) -> str | None:
        """The positive class: the model's, or else the minority of its two classes."""
        return get_positive_class(self.model, self.test)

    @property
    def high_risk(self) -> np.ndarray:
        """Whether each risk is above the median of the training samples."""
        return self.test.predicted > self.model.fit_summary.get("median_risk", np.inf)

    @property
    def predictions(self) -> pd.DataFrame:
        """The content of ``validation.csv``: each sample's outcome and prediction."""
        return self.test.to_frame().drop(columns="fold")

    @property
    def summary(self) -> dict[str, Any]:
        """The content of ``summary.json``."""
        return self._build_summary(self.model.task, self.model.model) | {
            "internal": self.model.score[0],
            "fall": self.fall.value,
            "left_out": self.left_out,
            "positive": self.positive,
            **self.added_value.summary,
        }

    def _has_clinical_inputs(self) -> bool:
        features = describe_features(self.model.preprocessing, self.model.features)
        inputs = features["column"].unique()
        return any(find_column(name, inputs) for name in self.added_value.covariates)

    def _describe_model(self) -> str:
        model = self.model
        registered = get_task_models(model.task).get(model.model)
        title = registered.title if registered else model.model
        if model.resampler != "none":
            title += f" with {get_resampler_title(model.resampler)}"
        inputs = f"{len(model.features):,} features"
        if panel := list_panel_features(model):
            inputs = f"a panel of {len(panel)} features ({format_enumeration(panel, 6)})"
            if len(panel) < len(model.features):
                inputs += " and clinical variables"
        return f"The model is {title}, which predicts '{model.target}' from {inputs}."

    def _describe_change(self, title: str) -> str:
        """Compare the score with that of cross-validation. ``fall`` is positive if it is worse."""
        fall = self.fall
        verdict = "does not differ significantly from"
        if fall.low > 0:
            verdict = "is significantly worse than"
        elif fall.high < 0:
            verdict = "is significantly better than"
        change = fall
        if scale(self.model.metric).sign > 0:
            change = Estimate(-fall.value, -fall.high, -fall.low)
        return (
            f"Its {title} here {verdict} the {self.model.score[0]:.2f} of cross-validation: the "
            f"change is {format_estimate(change, '+z.2f')}."
        )

    def answer(self) -> list[str]:
        """Return sentences that compare the score with chance, cross-validation and covariates."""
        if not self.quotable:
            return [*self._describe_withholding(), self._describe_model()]
        title = name_metric(self.criterion)
        verdict = "beats" if self.beats_chance else "was not shown to beat"
        sentences = [
            f"The model {verdict} chance in {self.test.sample_count:,} new samples "
            f"({format_p_value(self.p_value)}). Its {title} is {format_estimate(self.score)}; "
            f"chance is {self.chance:.2f}.",
            self._describe_model(),
            self._describe_change(title),
        ]
        if self.beats_chance and not self.interval_excludes_chance:
            sentences.insert(1, UNCERTAIN_ACCURACY)
        sentences += describe_added_value(self.added_value, title)
        if self.added_value.covariates and self._has_clinical_inputs():
            sentences.append(
                "The model's inputs include covariates, whose variance is part of the score's. Its "
                "effect per standard deviation can therefore overstate that of the other features."
            )
        return sentences + describe_exclusions(self.left_out)


def list_panel_features(model: TrainedModel) -> list[str]:
    """Return the features of the panel of ``model``, without its clinical variables."""
    if not any(isinstance(step, Panel) for step in model.steps):
        return []
    return [name for name in model.features if not name.startswith(f"{CLINICAL}:")]


def get_positive_class(model: TrainedModel, test: HeldOut) -> str | None:
    """Return the positive class of ``model``, or else the minority of its two classes."""
    if len(model.classes) != 2:
        return model.positive
    return model.get_positive_class() or model.classes[int(np.argmin(np.bincount(test.label)))]


def format_conclusion(findings: list[Diagnostic], answer: list[str]) -> str:
    """Return the warnings among ``findings``, and then ``answer``, as text for a terminal."""
    warnings = [f"Warning: {item.text}" for item in findings if not item.withholds]
    return "\n\n".join([*warnings, "\n".join(answer)])
