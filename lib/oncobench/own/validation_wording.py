"""The sentences of a validation that a saved model and a signature share."""

from collections.abc import Iterator

import numpy as np

from oncobench.messages import format_enumeration
from oncobench.own.added_value import AddedValue
from oncobench.stats.association import LIKELIHOOD_RATIO, Association
from oncobench.stats.estimates import Estimate


def format_estimate(estimate: Estimate, spec: str = ".2f") -> str:
    """Return ``estimate`` as in "0.77 (95% interval 0.72 to 0.81)"."""
    return f"{estimate.value:{spec}} (95% interval {estimate.low:{spec}} to {estimate.high:{spec}})"


def describe_exclusions(left_out: dict[str, int]) -> list[str]:
    """Return a sentence that counts the samples that were not scored, if there are any."""
    counts = "; ".join(f"{reason} ({count:,})" for reason, count in left_out.items())
    return [f"Not scored: {counts}."] if left_out else []


def describe_added_value(added_value: AddedValue, metric_title: str) -> Iterator[str]:
    """Yield the sentences on the clinical model, the gain and the effect."""
    covariates = format_enumeration(added_value.covariates, 8) if added_value.covariates else ""
    if gain := added_value.clinical_gain:
        verdict = "improves" if gain.gain.low > 0 else "was not shown to improve"
        yield (
            f"The score {verdict} on the clinical model ({covariates}), whose {metric_title} is "
            f"{gain.clinical.value:.3f} alone and {gain.combined.value:.3f} with the score: a gain "
            f"of {format_estimate(gain.gain, '+.3f')}. Both were fitted and cross-validated in "
            f"this cohort, on the same folds of {gain.sample_count:,} samples."
        )
    if association := added_value.association:
        positive = next(iter(added_value.adjusted))
        yield _describe_association(association, positive)
    if not covariates:
        yield "The score was not compared with clinical variables. Name them with --covariates."
    elif not gain:
        yield f"No clinical model could be fitted on {covariates}; the notes give the reason."


def _describe_association(association: Association, positive: str | None) -> str:
    effect = f"{association.effect_name} of {positive}" if positive else association.effect_name
    adjustment = "Unadjusted"
    if association.covariates:
        adjustment = f"Adjusted for {format_enumeration(association.covariates, 8)}"
    subject = f"{adjustment}, the {effect} per standard deviation of the score"
    if np.isnan(association.p_value):
        return f"{subject} has no estimate and no test; the notes give the reason."
    test_name = "likelihood-ratio" if association.test == LIKELIHOOD_RATIO else association.test
    test = f"{test_name} test, p = {max(association.p_value, 1e-300):.2g}"
    if np.isnan(association.effect.value):
        return f"{subject} has no finite estimate, since the score separates the outcomes ({test})."
    spec = ".2f" if abs(association.effect.value) >= 0.1 else ".2g"
    return f"{subject} is {format_estimate(association.effect, spec)[:-1]}; {test})."
