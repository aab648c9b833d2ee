"""Check that a new cohort is independent of a model's training data and has the same coding."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oncobench.checks.context import CheckContext
from oncobench.checks.drift_measures import compute_fingerprints
from oncobench.checks.overlap import TrainingSketch
from oncobench.diagnostics import Diagnostic, Severity
from oncobench.io import barcodes
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.stats.cross_validation import Criterion
from oncobench.stats.metrics import scale

WARNING_WEIGHT, MAX_MISSING_WEIGHT = 0.1, 0.25
#: Months and weeks, the nearest two units of time, differ by more than this factor.
MAX_SCALE_FACTOR = 4


def check_training_overlap(context: CheckContext) -> Iterator[Diagnostic]:
    """Find the model's training samples and their patients, and leave them out of any score."""
    model = context.input.model
    X = context.input.samples.X
    if model.sketch is None:
        is_training_sample = np.isin(compute_fingerprints(X.to_numpy()), model.sample_digests)
        if context.y is not None:
            yield Diagnostic(
                "overlap.unchecked",
                Severity.WARNING,
                "This model was saved without fingerprints of its training samples, so at most "
                "exact copies of them can be recognised. Make sure that this cohort has no "
                "training patients, or run compare again.",
            )
    else:
        is_training_sample = _find_training_samples(model.sketch, context)
    groups = context.groups
    training_samples = groups.index[
        groups.isin(groups[groups.index.isin(X.index[is_training_sample])])
    ]
    if count := len(training_samples):
        names = format_list(training_samples)
        yield Diagnostic(
            "overlap.training_samples",
            Severity.NOTE,
            t"{count:,} samples are of patients that the model was trained on: {names}.",
            {"reason": "samples that the model was trained on"},
            excluded_samples=training_samples[:0] if context.y is None else training_samples,
        )
    if model.sketch is not None and context.y is not None:
        yield from _check_partial_overlap(
            model.sketch, X.index[is_training_sample], context.input.force
        )


def _find_training_samples(sketch: TrainingSketch, context: CheckContext) -> np.ndarray:
    """Return a mask of the samples of the files, excluded ones too, that ``sketch`` matches."""
    X = context.input.samples.X
    patients = X.index.to_series().map(barcodes.get_patient_id)
    return sketch.find_matches(X, context.groups.reindex(X.index).fillna(patients))


def _can_exclude_overlap(sketch: TrainingSketch | None, context: CheckContext) -> bool:
    """Return whether too few training samples can be unrecognised to inflate the score.

    If the sketch identifies most of them and finds none, the files cannot hold many.
    """
    if sketch is None or sketch.identified_fraction < 0.5:
        return False
    return sketch.identified_fraction == 1 or not _find_training_samples(sketch, context).any()


def _check_partial_overlap(
    sketch: TrainingSketch, matched: pd.Index, force: bool
) -> Iterator[Diagnostic]:
    """Report training samples under other ids, of which the sketch may have found only some."""
    training_count = len(sketch.samples)
    is_partial = max(5, 0.1 * training_count) <= len(matched) < training_count
    if is_partial and sketch.count_training_ids(matched) < len(matched) / 2:
        count = len(matched)
        yield Diagnostic(
            "overlap.partial",
            Severity.WARNING if sketch.identified_fraction == 1 or force else Severity.WITHHOLD,
            t"{count:,} of the model's {training_count:,} training samples are in this cohort "
            t"under other ids, so others may be here unrecognised. Remove them, or give them "
            t"their training ids.",
        )


def check_score_excess(context: CheckContext) -> Iterator[Diagnostic]:
    """Report a score whose whole interval is better than that of cross-validation.

    That is what training samples give, so it is withheld where the sketch could have missed them.
    """
    assert context.scores is not None
    model = context.input.model
    sign = scale(model.metric).sign
    score = Criterion(model.metric, model.positive).estimate(context.scores.test)
    value, *interval = model.score
    if min(sign * score.low, sign * score.high) > max(sign * end for end in interval):
        is_cleared = context.input.force or _can_exclude_overlap(model.sketch, context)
        yield Diagnostic(
            "overlap.score_excess",
            Severity.WARNING if is_cleared else Severity.WITHHOLD,
            t"The model scores clearly better here than in its own cross-validation "
            t"({value:.2f}). Either this cohort is easier, or it holds training samples that were "
            t"not recognised. If you are sure that it holds none, give {Option('force', True)}.",
        )


def measure_missing_fractions(context: CheckContext) -> np.ndarray:
    """Return each feature's fraction of missing values, among the samples that have its matrix.

    It is NaN for the features of a matrix that no sample has.
    """
    fractions = []
    for _, values in context.iterate_matrices():
        is_missing = np.isnan(values)
        is_missing = is_missing[~is_missing.all(axis=1)]
        fractions.append(
            is_missing.mean(axis=0) if len(is_missing) else np.full(values.shape[1], np.nan)
        )
    return np.concatenate(fractions)


def check_missing_features(context: CheckContext) -> Iterator[Diagnostic]:
    """Report the total weight of the features that are missing more often than in training."""
    model = context.input.model
    fractions = measure_missing_fractions(context)
    for reference in model.references:
        fractions[reference.feature_indices] = np.nan_to_num(
            fractions[reference.feature_indices], nan=0 if reference.is_optional else 1
        )
    training_fractions = np.array(model.missing_fractions) if model.missing_fractions else 0
    excess = np.nan_to_num(
        (fractions - training_fractions) / np.maximum(1 - training_fractions, 1e-9)
    ).clip(0, 1)
    weights = pd.Series(model.feature_weights * excess, context.X.columns)
    weights = weights[weights > 0].sort_values(ascending=False)
    share = weights.sum()
    if share >= WARNING_WEIGHT:
        names = format_list(weights.index)
        is_decisive = share > MAX_MISSING_WEIGHT and not context.input.force
        yield Diagnostic(
            "features.missing",
            Severity.WITHHOLD if is_decisive else Severity.WARNING,
            t"The files lack values that carry {share:.0%} of the model's weight: {names}. Each "
            t"is replaced by its training average, which changes the predictions. Add them, or "
            t"name them as in training.",
            table=weights.rename_axis("feature").reset_index(name="missing_weight"),
            caption="The features that are missing more often than in training.",
        )


def check_clinical_coding(context: CheckContext) -> Iterator[Diagnostic]:
    """Find indicators that are coded otherwise than in training, such as 1 and 2 for 0 and 1."""
    recoded = []
    for spec in context.input.model.preprocessing:
        for name, bounds in spec.get("clinical", {}).items():
            values = context.input.X.get(spec["prefix"] + name)
            is_indicator = len(bounds) == 2 and bounds[1] - bounds[0] == 1
            if values is None or not is_indicator:
                continue
            if (~values.dropna().between(*bounds)).mean() > 0.1:
                recoded.append(f"'{name}' ({bounds[0]:g} and {bounds[1]:g})")
    if recoded:
        names = format_list(recoded)
        yield Diagnostic(
            "features.recoded",
            Severity.WARNING if context.input.force else Severity.WITHHOLD,
            t"Some columns are coded differently from training. Recode them to the training "
            t"values: {names}.",
        )


def check_training_result(context: CheckContext) -> Iterator[Diagnostic]:
    """Repeat the warnings from the model's cross-validation."""
    if not context.input.model.beats_chance:
        message = "This model was not shown to beat chance in cross-validation."
        yield Diagnostic("model.chance", Severity.WARNING, message)
    if not context.input.model.quotable:
        message = (
            "This model may have learned a batch effect, the measurement depth or the pattern of "
            "missing values, and not biology."
        )
        yield Diagnostic("model.confounded", Severity.WARNING, message)


def check_outcome_coding(context: CheckContext) -> Iterator[Diagnostic]:
    """Compare the outcome with that of training: its classes by name, or its magnitude by range."""
    magnitude = context.task.get_magnitude(context.outcome)
    if magnitude is None:
        yield from _check_classes(context.outcome, context.input.model.classes)
    elif context.input.model.outcome_range and len(magnitude):
        yield from _check_range(magnitude, context)


def _check_classes(y: pd.Series, classes: list[str]) -> Iterator[Diagnostic]:
    is_unknown = ~y.isin(classes)
    if not is_unknown.any():
        return
    unknown = format_list(sorted(y[is_unknown].unique()), 6)
    if absent_classes := sorted(set(classes) - set(y)):
        absent = format_list(absent_classes, 6)
        code, severity = "outcome.renamed_classes", Severity.WITHHOLD
        message = (
            t"The labels have {unknown}, which the model never saw, and lack the model's "
            t"{absent}. If these are the same classes, spell them as the model does. If not, "
            t"leave them out with {Option('exclude_labels')}."
        )
    else:
        code, severity = "outcome.new_classes", Severity.NOTE
        message = t"The model never saw {unknown}, so those samples are left out of the scores."
    details = {"reason": f"samples of classes that the model never saw, {unknown}"}
    yield Diagnostic(code, severity, message, details, excluded_samples=y.index[is_unknown])


def get_outcome_range(magnitude: pd.Series) -> list[float]:
    """Return the 5th and the 95th percentile of an outcome's ``magnitude``."""
    return magnitude.quantile([0.05, 0.95]).tolist()


def _check_range(magnitude: pd.Series, context: CheckContext) -> Iterator[Diagnostic]:
    model = context.input.model
    low, high = model.outcome_range
    new_low, new_high = get_outcome_range(magnitude)
    if not (high > low and new_high > new_low):
        return
    factor = (new_high - new_low) / (high - low)
    # A new study may have shorter follow-up, so a small factor is accepted if both units are known.
    is_shorter = factor < 1 / MAX_SCALE_FACTOR and not (model.time_unit and context.time_unit)
    is_disjoint = new_low > high or (new_high < low and not context.time_unit)
    if factor > MAX_SCALE_FACTOR or is_shorter or is_disjoint:
        yield Diagnostic(
            "outcome.other_unit",
            Severity.WITHHOLD if scale(model.metric).needs_same_unit else Severity.WARNING,
            t"The outcome seems to have another unit than in training: it runs from about "
            t"{new_low:.4g} to {new_high:.4g} here, and from {low:.4g} to {high:.4g} there. "
            t"Prediction errors and calibration need the same unit, though rank-based scores do "
            t"not. Give the outcome in the training unit. Times are converted if both columns' "
            t"names have days, weeks, months or years.",
        )
