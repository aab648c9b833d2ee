"""What a fixed score adds to clinical covariates, in a cohort that played no part in making it.

The clinical model has to be fitted in this cohort, and its in-sample score would be optimistic. So
the covariates alone, and the covariates with the score, are cross-validated on the same folds.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from oncobench.data.cohort import Cohort
from oncobench.diagnostics import NoteLog, NotesMixin
from oncobench.errors import NotApplicableError, UserError
from oncobench.own.control_fits import cross_validate_controls, evaluate_silently
from oncobench.stats.association import Association, build_adjustment, estimate_association
from oncobench.stats.cross_validation import Criterion
from oncobench.stats.estimates import Estimate
from oncobench.stats.held_out import HeldOut
from oncobench.stats.outcome_models import OutcomeModel


@dataclass(frozen=True)
class ClinicalGain:
    """The cross-validated clinical model, without and with the score.

    Attributes
    ----------
    clinical, combined, gain : Estimate
        The metric of the covariates alone, that with the score, and their paired difference.
    score_alone : Estimate
        The metric of the score as it is, on the same samples.
    sample_count, fold_count : int
        The number of samples with every covariate, and of folds.
    """

    clinical: Estimate
    combined: Estimate
    gain: Estimate
    score_alone: Estimate
    sample_count: int
    fold_count: int


@dataclass(frozen=True, eq=False)
class AddedValue(NotesMixin):
    """A score's effect on the outcome, and its gain over the covariates.

    Attributes
    ----------
    covariates : list of str
        The clinical variables that were given.
    unadjusted, adjusted : dict
        The ``Association`` of each score, by the class that it predicts, or under None. They are
        equal without covariates.
    clinical_gain : ClinicalGain or None
        None without covariates, or where ``notes`` gives the reason.
    note_log : NoteLog
        What was left out or could not be estimated. ``notes`` has the sentences.
    """

    covariates: list[str]
    unadjusted: dict[str | None, Association]
    adjusted: dict[str | None, Association]
    clinical_gain: ClinicalGain | None
    note_log: NoteLog

    @property
    def association(self) -> Association | None:
        """The adjusted association, or None if each of several classes has its own."""
        return next(iter(self.adjusted.values())) if len(self.adjusted) == 1 else None

    @property
    def summary(self) -> dict[str, Any]:
        """The keys of ``summary.json`` that apply."""
        summary: dict[str, Any] = {"covariates": self.covariates}
        if gain := self.clinical_gain:
            summary |= {
                "clinical_samples": gain.sample_count,
                "clinical_score": gain.clinical.value,
                "combined_score": gain.combined.value,
                **_summarize_estimate("gain", gain.gain),
            }
        if association := self.association:
            effect_key = str(association.effect_name).replace(" ", "_")
            summary |= _summarize_estimate(effect_key, association.effect)
            summary["association_test"] = association.test
            summary["association_p_value"] = _to_json_number(association.p_value)
        return summary


def _summarize_estimate(key: str, estimate: Estimate) -> dict[str, float | None]:
    values = {key: estimate.value, f"{key}_low": estimate.low, f"{key}_high": estimate.high}
    return {name: _to_json_number(value) for name, value in values.items()}


def _to_json_number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def assess_added_value(
    cohort: Cohort,
    test: HeldOut,
    scores: Mapping[str | None, np.ndarray],
    criterion: Criterion,
    is_directed: bool = True,
) -> AddedValue:
    """Test ``scores`` against the outcome, and measure their gain over the covariates.

    Parameters
    ----------
    cohort
        Its ``X`` holds the covariates, as numbers or as text, and may have no columns.
    test
        The predictions that ``scores`` come from, in the order of ``cohort``.
    scores
        One number for each sample, by the class that a high number predicts, or under None.
    is_directed
        Whether a score that points the other way is wrong, and so must gain nothing.
    """
    task, covariates = cohort.bound_task, cohort.X
    models = {name: task.build_outcome_model(cohort.targets, name) for name in scores}
    unadjusted, adjusted = (
        {
            name: estimate_association(models[name], score, adjustment, cohort.groups)
            for name, score in scores.items()
        }
        for adjustment in (None, covariates)
    )
    notes = NoteLog(*(association.note_log for association in adjusted.values()))
    clinical_gain = None
    if len(covariates.columns):
        # Among several classes' scores, no single sign is right or wrong.
        signed_model = next(iter(models.values())) if is_directed and len(models) == 1 else None
        try:
            clinical_gain = _measure_clinical_gain(cohort, test, scores, criterion, signed_model)
        except NotApplicableError as error:
            notes.add("clinical_model.not_applicable", t"There is no clinical model: {error}.")
    names = list(covariates.columns)
    return AddedValue(names, unadjusted, adjusted, clinical_gain, notes.drop_duplicates())


def _measure_clinical_gain(
    cohort: Cohort,
    test: HeldOut,
    scores: Mapping[str | None, np.ndarray],
    criterion: Criterion,
    signed_model: OutcomeModel | None,
) -> ClinicalGain:
    # Imputed covariates would weaken the clinical model, and so inflate the gain.
    adjustment = build_adjustment(cohort.X, np.ones(len(cohort.y), bool))
    rows = adjustment.is_complete
    if not adjustment.names:
        raise NotApplicableError("every covariate is constant")
    covariates = cohort.X.loc[rows, list(adjustment.names)]
    complete = replace(cohort, X=covariates, y=cohort.y[rows], groups=cohort.groups[rows])
    _check_sample_count(complete, cohort)
    clinical_X = pd.get_dummies(covariates).to_numpy(float)
    score_X = np.column_stack(list(scores.values()))[rows]
    inputs = {
        name: pd.DataFrame(X.astype(np.float32), covariates.index)
        for name, X in {"clinical": clinical_X, "combined": np.c_[clinical_X, score_X]}.items()
    }
    tests = cross_validate_controls(inputs, complete, evaluate_silently, criterion=criterion)
    if tests.keys() != inputs.keys():
        raise NotApplicableError(f"it could not be fitted on {rows.sum():,} samples")
    clinical, combined = tests["clinical"], tests["combined"]
    if signed_model is not None:
        combined = _restore_reversed_folds(
            clinical, combined, signed_model.select_rows(rows), score_X[:, 0], covariates
        )
    return ClinicalGain(
        criterion.estimate(clinical),
        criterion.estimate(combined),
        criterion.compute_paired_difference(combined, clinical)[0],
        criterion.estimate(test.select_samples(rows)),
        int(rows.sum()),
        len(set(clinical.fold)),
    )


def _check_sample_count(complete: Cohort, cohort: Cohort) -> None:
    """Raise ``NotApplicableError`` if ``complete``, a subset of ``cohort``, is too small."""
    reason = f"the {len(complete.y):,} samples with every covariate are too few to cross-validate"
    try:
        complete.task.check_size(complete.y, complete.groups, complete.name)
    except UserError:
        raise NotApplicableError(reason) from None
    class_sizes = complete.groups.groupby(complete.y).nunique()
    if (class_sizes.reindex(cohort.classes, fill_value=0) < 2).any():
        raise NotApplicableError(reason)


def _restore_reversed_folds(
    clinical: HeldOut,
    combined: HeldOut,
    model: OutcomeModel,
    score: np.ndarray,
    covariates: pd.DataFrame,
) -> HeldOut:
    """Use the clinical model in each fold whose training rows give ``score`` a negative sign.

    This constrains the coefficient to be non-negative. Otherwise a score with its sign reversed
    would gain as much as the original.
    """
    predicted, proba = combined.predicted.copy(), combined.proba.copy()
    for fold in np.unique(combined.fold):
        is_test = combined.fold == fold
        association = estimate_association(
            model.select_rows(~is_test), score[~is_test], covariates[~is_test]
        )
        if association.sign < 0:
            predicted[is_test] = clinical.predicted[is_test]
            proba[is_test] = clinical.proba[is_test]
    return replace(combined, predicted=predicted, proba=proba)
