"""Check whether new samples are within the distribution of the training samples."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from oncobench.checks.context import CheckContext, ModelInput
from oncobench.checks.drift_reference import MIN_JOINT_SAMPLES, DriftReference
from oncobench.diagnostics import Diagnostic, Severity
from oncobench.errors import UserError
from oncobench.io.covariates import COVARIATES
from oncobench.io.new_samples import NewSamples
from oncobench.io.preprocessing import PreprocessingSpec
from oncobench.messages import format_list
from oncobench.rendering import Message, Option, join_messages
from oncobench.stats.contingency import is_loss_unequal

_SCALE = (
    "values on another scale than {}.",
    t"Use the same units and normalisation; or, for a whole cohort, give "
    t"{Option('standardise', True)}.",
)
_PATTERN = (
    "a pattern of values unlike that of {}.",
    "Check that the feature names are aligned with the values, and that the tissue and the "
    "platform are the same as in training.",
)
_ZEROS = (
    "zeros where {} had measurements.",
    "If a value was not measured, leave its cell empty instead of 0.",
)
_MISSING_COVARIATES_ADVICE = "Give the table of covariates together with the matrices."
_MISSING_FEATURES_ADVICE = (
    t"Name them as in training; or, for another platform, run compare again with "
    t"{Option('shared_with')} set to this file."
)
_CAUSES: dict[str, tuple[str, Message]] = {
    "zeros": _ZEROS,
    "size": _SCALE,
    "shift": _SCALE,
    "distance": _PATTERN,
    "structure": _PATTERN,
    "agreement": _PATTERN,
    "cohort_agreement": _PATTERN,
}


def check_drift(context: CheckContext) -> Iterator[Diagnostic]:
    """Exclude out-of-distribution samples, and raise ``UserError`` if they are the majority."""
    model_input = context.input
    samples, features = model_input.X.index, model_input.X.columns
    references = model_input.model.references
    used_indices = np.concatenate([reference.feature_indices for reference in references])
    is_missing = np.isnan(model_input.X.to_numpy())[:, used_indices]
    absent = features[used_indices[is_missing.all(axis=0)]]
    used_count = len(used_indices)
    summary = f"{len(absent) / used_count:.1%} of the model's {used_count:,} features are missing"
    if len(absent):
        summary += f" ({format_list(absent)})"
    summary += f", and {is_missing.mean():.1%} of all values." if is_missing.any() else "."
    yield Diagnostic("samples.missing_share", Severity.NOTE, summary)

    problems: list[tuple[np.ndarray, Message]] = [
        (is_missing.all(axis=1), "no value for any of the model's features.")
    ]
    problems += _find_new_levels(
        model_input.samples, model_input.model.preprocessing, features[used_indices]
    )
    for reference in references:
        matrix_problems, is_shifted = _compare_with_reference(model_input, reference)
        problems += matrix_problems
        if is_shifted:
            ranges = reference.describe_shift(model_input.X.to_numpy(), features)
            yield Diagnostic(
                "samples.shifted",
                Severity.WARNING,
                t"Most samples lie outside the training range of {reference.name}, which suggests "
                t"another batch or pipeline. Expect more errors. {ranges}",
            )
    is_outlier = np.any([mask for mask, _ in problems], axis=0)
    problems = [
        (mask, t"{_describe_samples(samples, mask)} {problem}")
        for mask, problem in problems
        if mask.any()
    ]
    if is_outlier.mean() > 0.5 and not model_input.force:
        refusal = t"Nothing was predicted. {Option('force', True)} overrides this."
        lines = [*(problem for _, problem in problems), summary, refusal]
        raise UserError(join_messages("\n", lines))
    for mask, problem in problems:
        yield Diagnostic(
            "samples.unlike",
            Severity.WARNING,
            problem if model_input.force else t"Not predicted: {problem}",
            {"reason": "samples unlike the training samples"},
            excluded_samples=samples[:0] if model_input.force else samples[mask],
        )
    if context.y is not None and not model_input.force:
        is_lost = pd.Series(is_outlier, samples)[context.X.index]
        if is_loss_unequal(is_lost, context.strata):
            count = int(is_lost.sum())
            yield Diagnostic(
                "samples.unequal_loss",
                Severity.WITHHOLD,
                t"The {count:,} samples that were left out as unlike the training samples differ "
                t"from the rest in their outcomes, so a score of the rest would be biased. "
                t"{Option('force', True)} scores all samples.",
            )


def _compare_with_reference(
    model_input: ModelInput, reference: DriftReference
) -> tuple[list[tuple[np.ndarray, Message]], bool]:
    """Return a mask and a description per problem, and whether most samples are shifted."""
    X = model_input.X.to_numpy()
    problems: list[tuple[np.ndarray, Message]] = []
    is_incomplete = reference.find_incomplete_samples(X)
    if is_incomplete.any():
        missing_fraction = np.isnan(X[is_incomplete])[:, reference.feature_indices].mean()
        is_clinical = reference.name == COVARIATES
        advice = _MISSING_COVARIATES_ADVICE if is_clinical else _MISSING_FEATURES_ADVICE
        message = (
            t"too many features of {reference.name} missing: {missing_fraction:.0%}, where the "
            t"limit is {reference.max_missing_fraction:.0%}. {advice}"
        )
        problems.append((is_incomplete, message))
    measures, is_shifted = reference.detect_outliers(X)
    if model_input.is_standardised:
        # Standardisation removes every difference of scale, and leaves only the covariance.
        measures = measures.where(measures == "structure")
        is_shifted = False
    for cause in dict.fromkeys(_CAUSES.values()):
        names = [name for name, other in _CAUSES.items() if other == cause]
        mask = measures.isin(names).to_numpy() & ~is_incomplete
        if mask.any():
            ranges = reference.describe_shift(X[mask], model_input.X.columns)
            description, remedy = cause
            problems.append((mask, t"{description.format(reference.name)} {ranges} {remedy}"))
    return problems, is_shifted and measures.notna().mean() <= 0.5


def _describe_samples(samples: pd.Index, mask: np.ndarray) -> str:
    verb = "has" if mask.sum() == 1 else "have"
    return f"{mask.sum():,} of {len(samples):,} samples ({format_list(samples[mask])}) {verb}"


def _find_new_levels(
    new_samples: NewSamples, specs: Sequence[PreprocessingSpec], used_features: pd.Index
) -> Iterator[tuple[np.ndarray, str]]:
    """Yield a mask and a description for each column with unseen levels, as Pos for Positive."""
    for spec in specs:
        if "closed" not in spec:
            continue
        for name, levels in spec["categories"].items():
            column = spec["prefix"] + name
            cells = new_samples.unseen.get(column)
            if cells is None or not used_features.str.startswith(f"{column}=").any():
                continue
            # If the training column had rare levels, a few unseen levels are expected.
            if name in spec["closed"] or (
                len(cells) >= MIN_JOINT_SAMPLES and cells.value_counts().max() > len(cells) / 4
            ):
                description = (
                    f"a value of '{name}' that was not seen in training "
                    f"({format_list(cells.dropna().unique())})."
                )
                yield (
                    cells.notna().to_numpy(),
                    f"{description} Spell it as in training: {format_list(levels, 8)}.",
                )
