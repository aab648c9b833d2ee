"""The sections that both reports share. Each appears only where it applies."""

import shlex
from itertools import count

import numpy as np
import pandas as pd

from oncobench.evaluation.engine.fingerprints import compute_digest
from oncobench.own.comparison import Comparison
from oncobench.own.prediction_sections import SECTIONS, SectionInput
from oncobench.own.report_tables import show_table
from oncobench.own.result import ComparisonResult, ScoredResult
from oncobench.own.signature_result import Validation
from oncobench.report import Output, outcomes
from oncobench.stats import clinical
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.held_out import HeldOut
from oncobench.stats.metrics import scale
from oncobench.tasks import Task
from oncobench.tasks.registry import infer_task

type Result = ComparisonResult | Validation


def headline(out: Output, result: ScoredResult) -> None:
    """Show the score in a table, if it is quotable.

    Parameters
    ----------
    out : Output
        The report.
    result : ComparisonResult or ValidationResult
    """
    if not result.quotable:
        return
    row = {
        "measure": scale(result.criterion.metric).title,
        "score_to_quote": result.score,
        "chance": result.chance,
        "beats_chance": result.beats_chance,
    }
    caption = "The score to report, with its 95% interval."
    show_table(out, "answer", pd.DataFrame([row]), caption, {"score_to_quote": "Score"}, digits=2)


def own_folder(out: Output, result: Result) -> str:
    """In an interactive notebook, save ``result``, after moving the results of other inputs aside.

    Parameters
    ----------
    out : Output
        The report, whose directory receives the files.
    result : ComparisonResult or ValidationResult

    Returns
    -------
    str
        The directory to give to ``oncobench predict``, quoted for a shell; or a placeholder.
    """
    if not out.is_interactive:
        return "RESULTS_DIRECTORY"
    directory = out.folder
    digest_path = directory / ".inputs"
    input_digest = compute_digest(
        repr(result.notebook_parameters), result.cohort.X.to_numpy(), repr(result.summary)
    )
    has_same_inputs = digest_path.exists() and digest_path.read_text() == input_digest
    if directory.exists() and not has_same_inputs:
        backups = (directory.with_name(f"{directory.name}.earlier-{index}") for index in count(1))
        backup = directory.rename(next(path for path in backups if not path.exists()))
        out.say(f"The results of other files or settings were moved to {backup.name}.")
    directory.mkdir(parents=True, exist_ok=True)
    digest_path.write_text(input_digest)
    if isinstance(result, Comparison):
        result.save(directory, report=False)
    return shlex.quote(str(directory))


def show_checks(out: Output, result: Result) -> None:
    """Show the evidence for the findings of a ``result``, and its negative controls.

    Parameters
    ----------
    out : Output
        The report.
    result : ComparisonResult or ValidationResult
    """
    if warning_count := len(result.findings):
        warnings = "one warning" if warning_count == 1 else f"{warning_count} warnings"
        out.say(f"The checks gave {warnings}, shown at the top of this report.")
    else:
        out.say("No check gave a warning.")
    for number, finding in enumerate(result.findings, 1):
        if len(finding.table):
            # A cross-tabulation has a user's classes as its columns, which keep their spelling.
            titles = {name: name for name in result.cohort.classes} | {"cramers_v": "Cramér's V"}
            name = f"check{number}_{finding.kind}"
            show_table(out, name, finding.table, finding.caption, titles, rows=12)
    if len(result.controls):
        caption = (
            "Negative controls: how well one technical variable alone predicts the outcome, by a "
            "cross-validated linear model."
        )
        titles = {"could_explain": "Could explain the score"}
        show_table(out, "controls", result.controls, caption, titles, digits=2)


def show_roles(out: Output, result: Result) -> None:
    """Show the role of each column that is not part of an assay.

    Parameters
    ----------
    out : Output
        The report.
    result : ComparisonResult or ValidationResult
    """
    roles = result.roles[~result.roles["is_omics"]].drop(columns="is_omics")
    caption = "The role of each column outside the assays. tables/column_roles.csv has all."
    show_table(out, "other_columns", roles, caption, rows=20)


def predictions(
    out: Output,
    test: HeldOut,
    name: str,
    target: str,
    high_risk: np.ndarray,
    has_same_unit: bool = True,
    task: type[Task] | None = None,
    positive: str | None = None,
    time_unit: str = "",
) -> None:
    """Show a model's predictions against the labels, in the sections that the task names.

    Parameters
    ----------
    out : Output
        The report.
    test : HeldOut
        The predictions.
    name, target : str
        The names of the model and of the outcome, for captions.
    high_risk : ndarray of bool
        For survival, whether each sample is in the high-risk group.
    has_same_unit : bool, default=True
        If False, the outcome's unit differs from that in training, and only what depends on ranks
        is shown.
    task : type of Task, optional
        The cohort's task. By default, it is inferred from ``test``.
    positive : str, optional
        The class whose curves are drawn. By default it is the minority of two classes, and of more
        classes each is drawn.
    time_unit : str, default=""
        The unit of survival times, for axes and captions.
    """
    if test.other_repeats:
        out.say(
            f"Cross-validation was repeated {len(test.repeats)} times, and scores are averages "
            "over the repeats. Counts and curves show the first, so each sample appears once."
        )
    data = SectionInput(test, name, target, high_risk, has_same_unit, positive, time_unit)
    for section_name in (task or infer_task(test)).report_sections:
        SECTIONS[section_name](out, data)


def clinical_use(
    out: Output,
    test: ClassPredictions,
    positive: str | None,
    specificity: float,
    prevalence: float | None,
) -> None:
    """Show a test's clinical measures and its decision curve, if there is a positive class.

    Parameters
    ----------
    out : Output
        The report.
    test : HeldOut
        The predictions. Without ``positive``, they may be of any task.
    positive : str or None
        The positive class.
    specificity : float
        The specificity at which the sensitivity is reported.
    prevalence : float or None
        The prevalence for the predictive values; by default that of ``test``.
    """
    if not (positive and test.get_class_index(positive) in test.label):
        return
    out.heading(f"As a test for {positive}")
    measures = clinical.estimate_diagnostic_measures(test, positive, specificity, prevalence)
    table = pd.DataFrame(measures.items(), columns=["measure", "value"])
    caption = (
        f"Sensitivity is the fraction of {positive} samples that are found, and specificity the "
        "fraction of the others that are ruled out. A predictive value is the fraction of "
        "positive, or negative, predictions that are correct. Calibrated probabilities have a "
        "slope of 1 and an intercept of 0."
    )
    show_table(out, "clinical_measures", table, caption, digits=2)
    benefit = clinical.compute_net_benefit(test, positive, (np.arange(1, 41) / 50).tolist())
    caption = (
        f"The decision curve for {positive}. Net benefit is the true positives minus the false "
        "positives weighted by the threshold's odds, per sample. The model is useful where it is "
        "above both treating everyone and treating no one (dashed)."
    )
    out.figure("decision_curve", outcomes.plot_decision_curve(benefit, positive), caption)
    out.save_table("decision_curve", benefit)
