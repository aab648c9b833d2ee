"""The results of a comparison, as plain data. Nothing here fits a model or writes a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oncobench.biomarkers.importance import Importance
from oncobench.checks.controls import tabulate_controls
from oncobench.data.cohort import Cohort
from oncobench.data.own_cohort import LoadedCohort
from oncobench.diagnostics import Diagnostic, get_findings
from oncobench.evaluation.grid import Grid
from oncobench.evaluation.results import Results, Run
from oncobench.models.resamplers import RESAMPLERS
from oncobench.own.config import ComparisonConfig
from oncobench.own.trained import TrainedModel
from oncobench.stats.cross_validation import Criterion
from oncobench.stats.estimates import Estimate
from oncobench.stats.held_out import HeldOut
from oncobench.stats.metrics import scale
from oncobench.stats.permutation import SIGNIFICANCE_LEVEL
from oncobench.tasks import CLINICAL

SUMMARY_FORMAT = 1
UNCERTAIN_ACCURACY = (
    "The association with the outcome is significant, but the score is uncertain: its interval "
    "includes chance, and only more patients can narrow it."
)
_TIE_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScoredResult:
    """A score and the checks on it, which a comparison and a validation both have.

    Attributes
    ----------
    criterion
        The metric of ``score``.
    test
        The held-out predictions that were scored.
    score
        The score to report, with its 95% interval.
    p_value
        The one-sided p-value of the hypothesis that there is no signal.
    diagnostics
        The results of all checks.
    notebook_parameters
        The parameters with which the report's notebook repeats the work.
    """

    criterion: Criterion
    test: HeldOut
    score: Estimate
    p_value: float
    diagnostics: list[Diagnostic]
    notebook_parameters: dict[str, Any]

    @property
    def chance(self) -> float:
        """The expected score of an uninformative model."""
        return self.criterion.get_chance_score(self.test)

    @property
    def beats_chance(self) -> bool:
        """Whether ``p_value`` is at most 0.025, and ``score`` is better than ``chance``."""
        margin = scale(self.criterion.metric).sign * (self.score.value - self.chance)
        return bool(self.p_value <= SIGNIFICANCE_LEVEL and margin > _TIE_TOLERANCE)

    @property
    def interval_excludes_chance(self) -> bool:
        """Whether the whole interval of ``score`` is better than ``chance``."""
        return self.criterion.is_better_than(self.score, self.chance)

    @property
    def findings(self) -> list[Diagnostic]:
        """The diagnostics that qualify the score, starting with those that withhold it."""
        return get_findings(self.diagnostics)

    @property
    def quotable(self) -> bool:
        """False if a technical artefact could explain the score."""
        return not any(finding.withholds for finding in self.findings)

    @property
    def controls(self) -> pd.DataFrame:
        """The scores of the negative controls: missingness, depth and each batch."""
        return tabulate_controls(self.diagnostics, self.test.metrics[0])

    def _build_summary(self, task_name: str, model_name: str) -> dict[str, Any]:
        return {
            "format": SUMMARY_FORMAT,
            "task": task_name,
            "metric": self.criterion.metric,
            "samples": self.test.sample_count,
            "winner": model_name,
            "score": self.score.value,
            "low": self.score.low,
            "high": self.score.high,
            "chance": self.chance,
            "p_value": self.p_value,
            "beats_chance": self.beats_chance,
            "quotable": self.quotable,
            "findings": summarize_findings(self.findings),
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModelSelection(ScoredResult):
    """The cross-validated runs of a comparison, and the best of them.

    ``test`` holds the winner's predictions, and ``score`` is corrected for its selection.

    Attributes
    ----------
    reading
        The cohort, with notes on how it was read.
    results, shuffles
        The runs on the true labels, and those on shuffled labels.
    grids
        The grid that evaluated each model, by the model's name.
    winner
        The candidate with the best score; among equals, the first.
    """

    config: ComparisonConfig
    reading: LoadedCohort
    results: Results
    shuffles: Results
    grids: dict[str, Grid]
    winner: Run

    @property
    def cohort(self) -> Cohort:
        """The features, labels and patients that were compared."""
        return self.reading.cohort

    @property
    def roles(self) -> pd.DataFrame:
        """The role of every column of the input files, with the reason."""
        return self.reading.roles

    @property
    def metrics(self) -> list[str]:
        """The leaderboard's metrics, starting with the one that selected the winner."""
        default_metrics = self.cohort.task.list_leaderboard_metrics()
        return list(dict.fromkeys([self.criterion.metric, *default_metrics]))

    @property
    def positive(self) -> str | None:
        """The positive class: the one that was named, or else the minority of two classes."""
        return self.criterion.positive or find_minority_class(self.cohort)

    @property
    def time_unit(self) -> str:
        """The unit of the outcome's times, for labels. Empty if the outcome is not a time."""
        return name_time_unit(self.reading.time_unit, self.reading.saved_roles.time)

    @property
    def repeat_count(self) -> int:
        """The number of partitions into folds."""
        return len(self.test.repeats)

    @property
    def fold_count(self) -> int:
        """The number of folds in each repeat."""
        return len(self.winner.folds) // self.repeat_count

    @property
    def candidates(self) -> list[Run]:
        """The runs that finished, without the baselines."""
        return list_candidates(self.results)

    @property
    def tied_runs(self) -> list[Run]:
        """The other candidates that have the winner's score."""
        threshold = self.criterion.get_signed_score(self.test) - _TIE_TOLERANCE
        others = (run for run in self.candidates if run is not self.winner)
        return [run for run in others if self.criterion.get_signed_score(run.test) > threshold]

    @property
    def has_signal(self) -> bool:
        """Whether the score beats chance and no artefact could explain it."""
        return self.beats_chance and self.quotable

    @property
    def has_omics(self) -> bool:
        """Whether any feature belongs to an assay. If none does, the cohort is clinical data."""
        return bool(self.reading.features["is_omics"].any())

    @property
    def has_panel(self) -> bool:
        """Whether the winner uses a panel. The clinical model has none."""
        return bool(self.config.panel) and self.winner.model.name != CLINICAL

    @property
    def clinical_variables(self) -> list[str]:
        """The input columns of the clinical model."""
        columns = self.reading.features["column"]
        names = []
        for run in self.results.where(model=CLINICAL):
            for feature in run.cohort.X:
                default_name = feature.removeprefix(f"{CLINICAL}:").partition("=")[0]
                names.append(columns.get(feature, default_name))
        return list(dict.fromkeys(names))

    @property
    def summary(self) -> dict[str, Any]:
        """The content of ``summary.json``."""
        summary = self._build_summary(self.cohort.task.name, self.winner.model.name)
        return summary | {"resampler": self.winner.resampler, "repeats": self.repeat_count}

    def title(self, run: Run) -> str:
        """Return the display name of ``run``: its model's, and its resampler's if it has one.

        Parameters
        ----------
        run : Run
            One of ``results``, such as ``winner``.

        Returns
        -------
        str
        """
        return format_run_title(run)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComparisonResult(ModelSelection):
    """A model selection, with the refitted winner and the tables that derive from the runs.

    A table that does not apply is empty. ``Comparison`` documents each field.
    """

    model: TrainedModel
    leaderboard: pd.DataFrame
    predictions: pd.DataFrame
    repeated_predictions: pd.DataFrame
    rivals: pd.DataFrame
    always_wrong: pd.DataFrame
    high_risk: np.ndarray
    sites: pd.DataFrame
    added_value: pd.DataFrame
    panel: pd.DataFrame
    panel_cost: Estimate | None
    importance: Importance | None
    modalities: pd.DataFrame
    modality_patterns: pd.DataFrame
    learning_curve: pd.DataFrame

    @property
    def offers_coefficients(self) -> bool:
        """Whether a report lists a linear model's coefficients, which name a panel's features."""
        return self.has_signal and not (self.has_panel and self.panel.empty)

    def top_features(self, top: int = 10) -> pd.DataFrame:
        """Return each class's most important features in ``auto``.

        Parameters
        ----------
        top : int, default=10
            The number of features for each class.

        Returns
        -------
        DataFrame
            Empty unless ``auto`` was compared and beat chance.
        """
        return pd.DataFrame() if self.importance is None else self.importance.leaders(top)


def name_time_unit(unit: str, time_columns: Sequence[str]) -> str:
    """Return ``unit``, or if it is unknown a reference to the first of ``time_columns``."""
    if unit or not time_columns:
        return unit
    return f"units of '{time_columns[0][:30]}'"


def summarize_findings(findings: list[Diagnostic]) -> list[dict[str, str]]:
    """Return ``findings`` as ``summary.json`` lists them."""
    return [{"kind": item.kind, "code": item.code, "text": item.text} for item in findings]


def list_candidates(results: Results) -> list[Run]:
    """Return the runs that finished, without the baselines."""
    return [run for run in results if run.model.family != "baseline" and not run.failure]


def find_minority_class(cohort: Cohort) -> str | None:
    """Return the smaller of two classes, or the second if they tie. None for any other outcome."""
    if len(cohort.classes) != 2:
        return None
    return str(cohort.y.value_counts().sort_index()[::-1].idxmin())


def get_resampler_title(name: str) -> str:
    """Return the display name of a registered resampler, or ``name`` for a user's own."""
    return RESAMPLERS[name].title if name in RESAMPLERS else name


def format_run_title(run: Run) -> str:
    """Return the display name of ``run``."""
    model_title = run.labels["classifier"]
    if run.resampler == "none":
        return model_title
    return f"{model_title} ({get_resampler_title(run.resampler)})"


def describe_unfinished_runs(results: Results) -> list[str]:
    """Return a sentence with the status and the reason of each model that has no score."""
    return [
        f"{format_run_title(run)} has no score ({run.failure.status}): {run.failure.reason}"
        for run in results
        if run.failure and run.model.family != "baseline"
    ]
