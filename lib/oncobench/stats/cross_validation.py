"""Inference from cross-validation about the model that is then fitted on all patients.

A bootstrap of the held-out predictions treats them as independent. They are not: each patient also
trained the models that predicted the others, which doubles the variance of a score on noise. The
final model also learns from more patients than any fold's did. ``benchmarks/conclusions.py``
measures the coverage of these intervals.

References
----------
Bengio and Grandvalet (2004). No unbiased estimator of the variance of K-fold cross-validation.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from oncobench.stats.comparisons import adjust_holm
from oncobench.stats.estimates import BOOTSTRAP_DRAW_COUNT, Estimate, draw_bootstrap_weights
from oncobench.stats.held_out import HeldOut
from oncobench.stats.metrics import scale

# Variances, as multiples of those of independent patients. Repeats average out the part that is due
# to the partition into folds, and in a paired difference that part largely cancels.
_OVERLAP_VARIANCE = 1.25
_PARTITION_VARIANCE = 1.25
DIFFERENCE_VARIANCE_FACTOR = 1.5
# A percentile bootstrap of n patients is too narrow, by a variance factor of about 1 + this / n.
_BOOTSTRAP_CORRECTION = 15


def compute_jeffreys_interval(proportion: float, trials: float) -> tuple[float, float]:
    """Return Jeffreys' 95% interval, extended to include a ``proportion`` of 0 or 1."""
    successes, failures = proportion * trials, (1 - proportion) * trials
    low, high = special.betaincinv(successes + 0.5, failures + 0.5, [0.025, 0.975])
    return min(float(low), proportion), max(float(high), proportion)


def get_variance_factor(test: HeldOut, is_bootstrap: bool = False) -> float:
    """Return the variance of a score of ``test``, relative to that of independent patients.

    ``is_bootstrap`` adds the correction that a bootstrap interval needs in a small cohort. The
    factor of a single repeat is large enough without it.
    """
    if len(set(test.fold)) == 1:  # The predictions of a single model are independent given it.
        return 1
    factor = _OVERLAP_VARIANCE + _PARTITION_VARIANCE / len(test.repeats)
    if is_bootstrap:
        factor *= 1 + _BOOTSTRAP_CORRECTION / len(set(test.group))
    return min(factor, _OVERLAP_VARIANCE + _PARTITION_VARIANCE)


def estimate_cv_score(
    test: HeldOut,
    metric: str | None = None,
    corrected: float | None = None,
    positive: str | None = None,
) -> Estimate:
    """Return a score, with an interval for the refitted model's score on new patients.

    Parameters
    ----------
    corrected
        The score after the correction for selection bias. That correction is pessimistic, so the
        favourable limit of the interval is computed from the uncorrected score.
    """
    metric = metric or test.metrics[0]
    definition = scale(metric)
    bootstrap = test.estimate(metric, positive)
    value = bootstrap.value if corrected is None else corrected
    lower_score, upper_score = sorted([bootstrap.value, value])
    sample_size, trials = test.get_interval_sizes(metric, positive)
    factor = get_variance_factor(test, is_bootstrap=not trials)
    if trials:
        low = compute_jeffreys_interval(lower_score, trials / factor)[0]
        high = compute_jeffreys_interval(upper_score, trials / factor)[1]
    else:
        # Without an error or a positive prediction to resample, the bootstrap has no variance.
        min_margin = 2.5 * factor / (sample_size + 2.5 * factor) if definition.maximum == 1 else 0
        lower_margin = max(factor**0.5 * (bootstrap.value - bootstrap.low), min_margin)
        upper_margin = max(factor**0.5 * (bootstrap.high - bootstrap.value), min_margin)
        low = max(lower_score - lower_margin, definition.minimum)
        high = min(upper_score + upper_margin, definition.maximum)
    if metric == "f1":
        # A bootstrap draw that lacks a small class has an F1 of 0. F1 increases with recall and
        # precision, so the harmonic mean of their lower limits bounds its own.
        recall, precision = (
            estimate_cv_score(test, name, positive=positive).low for name in ("recall", "precision")
        )
        selection_bias = bootstrap.value - lower_score
        bound = 2 * recall * precision / (recall + precision or 1) - selection_bias
        low = max(low, min(bound, value))
    return replace(bootstrap, value=value, low=low, high=high)


@dataclass(frozen=True)
class Criterion:
    """The criterion by which models are compared.

    Attributes
    ----------
    metric
        The metric's name.
    positive
        The positive class, for a metric of one class.
    by_site
        Each fold is a site, so the intervals also include the variance between sites.
    """

    metric: str
    positive: str | None = None
    by_site: bool = False

    def get_signed_score(self, test: HeldOut) -> float:
        """Return the score of ``test``, negated for a loss so that greater is better."""
        return scale(self.metric).sign * test.score(self.metric, self.positive)

    def get_chance_score(self, test: HeldOut) -> float:
        return test.get_chance_level(self.metric, self.positive)

    def is_better_than(self, score: Estimate, level: float) -> bool:
        """Return whether the whole interval of ``score`` is better than ``level``."""
        sign = scale(self.metric).sign
        return bool(min(sign * (score.low - level), sign * (score.high - level)) > 1e-9)

    def compute_interval_p_value(self, score: Estimate, level: float) -> float:
        """Return the one-sided p-value against ``level`` that the interval of ``score`` implies."""
        sign = scale(self.metric).sign
        worst = score.low if sign > 0 else score.high
        standard_error = max(abs(score.value - worst) / 1.96, 1e-12)
        p_value = special.ndtr(-sign * (score.value - level) / standard_error)
        return float(np.nan_to_num(p_value, nan=1))

    def estimate(
        self, test: HeldOut, corrected: float | None = None, sites: bool = True
    ) -> Estimate:
        """Return the cross-validated score. ``sites=False`` omits the variance between sites."""
        score = estimate_cv_score(test, self.metric, corrected, self.positive)
        margin = _compute_jackknife_margin(self._score_without_each_site(test)) if sites else 0
        low = max(score.value - margin, scale(self.metric).minimum)
        high = min(score.value + margin, scale(self.metric).maximum)
        return replace(score, low=min(score.low, low), high=max(score.high, high))

    def _score_without_each_site(self, test: HeldOut) -> np.ndarray:
        if not self.by_site:
            return np.empty(0)
        weights = (test.fold[:, None] != np.unique(test.fold)).astype(float)
        return test.compute_weighted_scores(self.metric, weights, self.positive)

    def estimate_bias_corrected_score(
        self, candidates: Sequence[HeldOut], report: str | None = None
    ) -> Estimate:
        """Select the best of ``candidates`` in each bootstrap draw, and score it out of bag.

        ``report`` is the metric to return, if it is not the one that selects.

        References
        ----------
        Tsamardinos, Greasidou and Borboudakis (2018). Bootstrapping the out-of-sample predictions
        for efficient and accurate cross-validation.
        """
        if any(not np.array_equal(candidates[0].sample, other.sample) for other in candidates):
            raise ValueError("The candidates must have been tested on the same samples.")
        reported = replace(self, metric=report or self.metric)
        best = max(candidates, key=self.get_signed_score)
        if len(candidates) == 1:
            return reported.estimate(best)
        sign = scale(self.metric).sign
        in_bag = _draw_in_bag_weights(candidates[0])
        out_of_bag = (in_bag == 0).astype(float)
        in_bag_scores = [
            sign * candidate.compute_weighted_scores(self.metric, in_bag, self.positive)
            for candidate in candidates
        ]
        winners = np.argmax(in_bag_scores, axis=0)
        draws = np.full(BOOTSTRAP_DRAW_COUNT, np.nan)
        for winner in np.unique(winners):
            draws[winners == winner] = candidates[winner].compute_weighted_scores(
                reported.metric, out_of_bag[:, winners == winner], self.positive
            )
        value = float(np.nanmean(draws))
        if reported == self:  # Monte Carlo error must not lift it above the uncorrected score.
            value = sign * min(sign * value, self.get_signed_score(best))
        return replace(reported.estimate(best, value), draws=draws)

    def compute_paired_difference(self, first: HeldOut, second: HeldOut) -> tuple[Estimate, float]:
        """Return the improvement of ``first`` over ``second`` on the same patients, and its p.

        McNemar's statistic cannot exceed the square root of the number of patients, however many
        samples they gave. The bootstrap variance of other metrics gets a term with the same effect.
        """
        metric = scale(self.metric)
        difference = self.get_signed_score(first) - self.get_signed_score(second)
        if metric.compute_paired_variance:
            variance = metric.compute_paired_variance(
                [repeat.attach_weights(metric) for repeat in first.repeats],
                [repeat.attach_weights(metric) for repeat in second.repeats],
                first.group,
            )
        else:
            paired = first.estimate(self.metric, self.positive) - second.estimate(
                self.metric, self.positive
            )
            variance = np.nanvar(np.array(paired.draws))
            variance += difference**2 / first.effective_sample_size
        if metric.maximum == 1:
            # One discordant pseudo-patient, so that full agreement does not give zero variance.
            variance += 1 / first.effective_sample_size**2
        site_margin = _compute_jackknife_margin(
            self._score_without_each_site(first) - self._score_without_each_site(second)
        )
        error = max(np.sqrt(DIFFERENCE_VARIANCE_FACTOR * variance), site_margin / 1.96, 1e-12)
        span = metric.maximum - metric.minimum
        low, high = np.clip([difference - 1.96 * error, difference + 1.96 * error], -span, span)
        return Estimate(difference, low, high), float(2 * special.ndtr(-abs(difference) / error))

    def compare_with_alternatives(
        self, best: HeldOut, alternatives: Mapping[str, HeldOut]
    ) -> pd.DataFrame:
        """Test the improvement of ``best`` over each of ``alternatives``, under Holm's correction.

        ``distinct`` also requires ``has_better_ranking``, since two classifiers may differ only
        in their thresholds.
        """
        rows = [
            (name, *self.compute_paired_difference(best, alternative))
            for name, alternative in alternatives.items()
        ]
        table = pd.DataFrame(rows, columns=["against", "difference", "p"])
        adjusted = adjust_holm(table["p"])
        is_distinct = [
            p_value < 0.05 and best.has_better_ranking(alternative)
            for p_value, alternative in zip(adjusted, alternatives.values(), strict=True)
        ]
        return table.assign(p_holm=adjusted, distinct=np.array(is_distinct, bool))


def _compute_jackknife_margin(scores: np.ndarray) -> float:
    """Return Student's 95% margin from leave-one-site-out ``scores``, or 0 below two sites."""
    scores = scores[~np.isnan(scores)]
    degrees_of_freedom = len(scores) - 1
    if degrees_of_freedom < 1:
        return 0
    standard_error = np.sqrt(degrees_of_freedom * scores.var())
    return float(special.stdtrit(degrees_of_freedom, 0.975) * standard_error)


def _draw_in_bag_weights(test: HeldOut) -> np.ndarray:
    """Return bootstrap weights that leave a patient of every stratum out of bag in every draw.

    Otherwise a small class would often go unscored, which favours a model that never predicts it.
    """
    weights = draw_bootstrap_weights(test.group)
    for stratum in np.unique(test.strata_codes):
        is_member = test.strata_codes == stratum
        patients = np.unique(test.group[is_member])
        full_draws = np.flatnonzero(weights[is_member].all(axis=0))
        for offset, patient in enumerate(patients[: len(full_draws)]):
            weights[np.ix_(test.group == patient, full_draws[offset :: len(patients)])] = 0
    return weights
