"""Scoring published signatures in a validation cohort. No weight is fitted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control
from tqdm import tqdm

from oncobench.biomarkers.signatures import MAX_MISSING_SHARE, SignatureScorer
from oncobench.checks.context import CheckContext
from oncobench.diagnostics import Diagnostic, NoteLog, Severity
from oncobench.errors import NotApplicableError, UserError
from oncobench.io.signatures import MatchedSignature, Signature
from oncobench.messages import format_enumeration, format_list
from oncobench.own.added_value import assess_added_value
from oncobench.own.config import ValidationConfig
from oncobench.own.control_fits import cross_validate_controls, evaluate_silently
from oncobench.own.signature_result import ALPHA, SignatureCollectionResult, SignatureResult
from oncobench.own.validation_cohort import ValidationCohort
from oncobench.rendering import Message, Option, join_messages, render_message
from oncobench.stats.cross_validation import Criterion
from oncobench.stats.permutation import compute_score_p_value

#: Below this share of its genes, or of its absolute weight, a signature is not scored.
MIN_MATCHED_SHARE = 0.5
_COMPLETE_MATCHED_SHARE = 0.9
_RANDOM_SET_COUNT = 1000
# No logarithm of an expression value is this large.
_MAX_LOG_VALUE = 100


def score_signatures(
    signatures: Sequence[Signature],
    loaded: ValidationCohort,
    config: ValidationConfig,
    notebook_parameters: dict[str, Any],
) -> SignatureResult | SignatureCollectionResult:
    """Test each of ``signatures``, which are all weighted or all lists, in ``loaded``."""
    is_weighted = signatures[0].weights is not None
    # A list has no weights whose unit could be kept.
    standardize = config.standardise or not is_weighted
    scorer = SignatureScorer(loaded.context.X, standardize)
    matches, untested = _match_signatures(signatures, scorer, config.force)
    if not config.force and (exclusion := _find_unmeasured_samples(matches, scorer)):
        loaded = loaded.apply_diagnostics([exclusion])
        loaded.check_size()
        scorer = SignatureScorer(loaded.context.X, standardize)
        matches, untested = _match_signatures(signatures, scorer, config.force)
    loaded = loaded.apply_diagnostics(_check_log_scale(loaded.context))
    y, positive = loaded.context.task.orient_labels(
        loaded.context.outcome, config.positive, is_weighted
    )
    loaded = replace(loaded, context=replace(loaded.context, y=y))

    results = [
        _score_signature(matched, scorer, loaded, positive, standardize, notebook_parameters)
        for matched in tqdm(matches, "Testing", unit=" signatures", disable=len(matches) == 1)
    ]
    if len(signatures) == 1:
        return results[0]
    q_values = false_discovery_control([result.joint_p_value for result in results])
    notes = NoteLog(
        loaded.notes,
        loaded.diagnostics,
        *(signature.note_log for signature in signatures),
        *(result.added_value.note_log for result in results),
    )
    if (min_count := int(np.ceil(len(results) / ALPHA / (_RANDOM_SET_COUNT + 1)))) > 1:
        notes.add(
            "random_sets.resolution",
            t"{_RANDOM_SET_COUNT:,} random sets give no p-value under 0.001, so among "
            t"{len(results):,} signatures none can hold unless at least {min_count:,} do.",
        )
    return SignatureCollectionResult(
        signatures=[
            replace(result, q_value=float(q_value))
            for result, q_value in zip(results, q_values, strict=True)
        ],
        untested=untested,
        cohort=results[0].cohort,
        left_out=loaded.left_out,
        note_log=notes.drop_duplicates(),
        roles=loaded.roles,
        diagnostics=loaded.diagnostics,
        notebook_parameters=notebook_parameters,
    )


def _match_signatures(
    signatures: Sequence[Signature], scorer: SignatureScorer, force: bool
) -> tuple[list[MatchedSignature], dict[str, str]]:
    """Return the signatures that can be scored, and the reason for each other one."""
    matches = []
    errors: dict[str, Message] = {}
    for signature in signatures:
        try:
            matched = scorer.match_signature(signature)
        except UserError as error:
            errors[signature.name] = error.message
            continue
        if force or matched.matched_share >= MIN_MATCHED_SHARE:
            matches.append(matched)
        else:
            errors[signature.name] = (
                t"{_describe_match(matched)}\nUse a matrix that has more of its genes, or give "
                t"{Option('force', True)} to score what is left."
            )
    if not matches:
        summary = (
            f"None of the {len(errors):,} signatures can be scored." if len(errors) > 1 else ""
        )
        raise UserError(join_messages(" ", [summary, next(iter(errors.values()))]))
    return matches, {
        name: render_message(message).partition("\n")[0] for name, message in errors.items()
    }


def _describe_match(matched: MatchedSignature) -> str:
    text = (
        f"Only {len(matched.matches):,} of the {len(matched.signature.genes):,} genes of "
        f"'{matched.name}' were matched"
    )
    if matched.weights is not None:
        text += f", with {matched.matched_share:.0%} of its absolute weight"
    return f"{text}. Missing: {format_enumeration(matched.missed, 8)}."


def _find_unmeasured_samples(
    matches: Sequence[MatchedSignature], scorer: SignatureScorer
) -> Diagnostic | None:
    """Exclude the samples whose scores would mostly be imputed, if there are any."""
    shares = pd.concat(map(scorer.compute_missing_shares, matches), axis=1).mean(axis=1)
    samples = shares.index[shares > MAX_MISSING_SHARE]
    if samples.empty:
        return None
    reason = "samples that lack over half of the matched genes"
    return Diagnostic(
        "signature.unmeasured_samples",
        Severity.NOTE,
        t"Left out {len(samples):,} {reason}: {format_list(samples)}. {Option('force', True)} "
        t"keeps them.",
        {"reason": reason},
        excluded_samples=samples,
    )


def _check_log_scale(context: CheckContext) -> list[Diagnostic]:
    max_value = np.fmax.reduce(context.X.to_numpy(), axis=None)
    if max_value <= _MAX_LOG_VALUE:
        return []
    message = (
        t"The matrix has values up to {max_value:,.0f}, so it is not on the log scale that "
        t"signatures usually assume. Take logarithms, or give {Option('values', 'counts')} or "
        t"{Option('values', 'intensities')}."
    )
    return [Diagnostic("signature.scale", Severity.WARNING, message)]


def _score_signature(
    matched: MatchedSignature,
    scorer: SignatureScorer,
    loaded: ValidationCohort,
    positive: str | None,
    is_standardised: bool,
    notebook_parameters: dict[str, Any],
) -> SignatureResult:
    cohort = loaded.build_cohort()
    task, is_weighted = cohort.bound_task, matched.weights is not None
    scores = scorer.compute_scores(matched)
    test = task.build_score_predictions(
        scores.to_numpy(), positive, **loaded.get_sample_columns(task)
    )
    criterion = Criterion(task.rank_metric)
    added_value = assess_added_value(
        loaded.build_covariate_cohort(), test, {positive: scores.to_numpy()}, criterion, is_weighted
    )
    responses = task.compute_null_residuals(test.label)[0]
    p_value = compute_score_p_value(test.decision_scores, responses, test.group)
    if not is_weighted:
        opposite_p_value = compute_score_p_value(-test.decision_scores, responses, test.group)
        p_value = min(1, 2 * min(p_value, opposite_p_value))

    notes = NoteLog(
        loaded.notes, loaded.diagnostics, matched.signature.note_log, added_value.note_log
    )
    random_set_test = None
    try:
        outcome_model = task.build_outcome_model(cohort.targets, positive)
        random_set_test = scorer.run_random_set_test(
            matched, outcome_model, loaded.covariates, _RANDOM_SET_COUNT
        )
        notes.extend(random_set_test.note_log)
    except NotApplicableError as error:
        notes.add("random_sets.not_applicable", t"There is no random-set test: {error}.")
    diagnostics = list(loaded.diagnostics)
    if matched.matched_share < _COMPLETE_MATCHED_SHARE:
        message = (
            t"{_describe_match(matched)} The result is that of the matched genes, not of the "
            t"whole signature."
        )
        diagnostics.append(Diagnostic("signature.incomplete", Severity.WARNING, message))
    result = SignatureResult(
        criterion=criterion,
        test=test,
        score=criterion.estimate(test),
        p_value=p_value,
        diagnostics=diagnostics,
        notebook_parameters=notebook_parameters,
        cohort=cohort,
        left_out=loaded.left_out,
        note_log=notes.drop_duplicates(),
        roles=loaded.roles,
        added_value=added_value,
        target=loaded.target,
        time_unit=loaded.time_unit,
        signature=matched,
        scores=scores,
        is_standardised=is_standardised,
        positive=positive,
        random_set_test=random_set_test,
    )
    # A score has no threshold and no unit, so the controls, which are cross-validated linear
    # models, are compared with such a model of the score. No result shows its predictions.
    inputs = {"score": scores.to_frame("score").astype(np.float32)}
    fitted = cross_validate_controls(inputs, cohort, evaluate_silently)
    if not fitted:
        raise UserError(f"{loaded.name} has too few patients of each outcome to test a signature.")
    return result.add_diagnostics(
        loaded.check_scores(fitted["score"], result.beats_chance or result.holds)
    )
