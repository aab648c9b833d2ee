"""Diagnostic accuracy, calibration and net benefit for one positive class."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.cross_validation import estimate_cv_score, get_variance_factor
from oncobench.stats.estimates import BOOTSTRAP_DRAW_COUNT, Estimate, draw_bootstrap_weights
from oncobench.stats.metrics import make_sensitivity_metric


def estimate_diagnostic_measures(
    test: ClassPredictions, positive: str, specificity: float = 0.9, prevalence: float | None = None
) -> dict[str, Estimate]:
    """Return the measures of ``positive`` against the other classes, by title.

    Parameters
    ----------
    specificity
        The point of the ROC curve at which the sensitivity is read.
    prevalence
        A prevalence for the predictive values, in addition to the cohort's.
    """
    binary = test.to_one_vs_rest(positive)
    recalls = [estimate_cv_score(binary, "recall", positive=name) for name in binary.classes]
    measures = {
        "Sensitivity": recalls[1],
        "Specificity": recalls[0],
        f"Sensitivity at {specificity:.0%} specificity": estimate_cv_score(
            binary, make_sensitivity_metric(specificity).name, positive=positive
        ),
        "AUC": estimate_cv_score(binary, "auc"),
    }
    # Each rate is followed by draws from its Jeffreys posterior, which Bayes' rule propagates.
    rng = np.random.default_rng(0)
    rates = []
    for name, recall in zip(binary.classes, map(float, recalls), strict=True):
        trials = binary.count_effective_trials("recall", name) / get_variance_factor(binary)
        draws = rng.beta(recall * trials + 0.5, (1 - recall) * trials + 0.5, BOOTSTRAP_DRAW_COUNT)
        rates.append(np.r_[recall, draws])
    true_negative_rate, true_positive_rate = rates
    for prior in filter(None, [binary.label.mean(), prevalence]):
        suffix = f"predictive value, at a prevalence of {100 * prior:.3g}%"
        measures[f"Positive {suffix}"] = _estimate_predictive_value(
            prior * true_positive_rate, (1 - prior) * (1 - true_negative_rate)
        )
        measures[f"Negative {suffix}"] = _estimate_predictive_value(
            (1 - prior) * true_negative_rate, prior * (1 - true_positive_rate)
        )
    return measures | _estimate_calibration(binary)


def _estimate_predictive_value(correct: np.ndarray, incorrect: np.ndarray) -> Estimate:
    """The first entry of each argument is the point estimate, and the others are draws."""
    with np.errstate(invalid="ignore"):
        value, *draws = correct / (correct + incorrect)
    low, high = np.percentile(draws, [2.5, 97.5])
    return Estimate(value, min(low, value), max(high, value))


def _estimate_calibration(binary: ClassPredictions) -> dict[str, Estimate]:
    """A calibrated model has a slope of 1 and an intercept of 0 (Van Calster et al., 2019)."""
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    logit = binary.compute_log_odds(binary.classes[1])
    ones = np.ones((binary.sample_count, 1))
    models = {"Calibration intercept": GLM(binary.label, ones, families.Binomial(), offset=logit)}
    # Under complete separation, the slope has no finite estimate.
    if logit[binary.label == 1].min() < logit[binary.label == 0].max():
        models["Calibration slope"] = GLM(binary.label, np.c_[logit, ones], families.Binomial())
    estimates = {}
    for name, model in models.items():
        with warnings.catch_warnings(action="ignore"):
            fit = model.fit(cov_type="cluster", cov_kwds={"groups": pd.factorize(binary.group)[0]})
        margin = 1.96 * fit.bse[0] * get_variance_factor(binary) ** 0.5
        estimates[name] = Estimate(fit.params[0], fit.params[0] - margin, fit.params[0] + margin)
    return estimates


def compute_net_benefit(
    test: ClassPredictions, positive: str, thresholds: Sequence[float]
) -> pd.DataFrame:
    """Return the decision curve of the model, and of treating all, at each of ``thresholds``.

    References
    ----------
    Vickers and Elkin (2006). Decision curve analysis: a novel method for evaluating prediction
    models.
    """
    binary = test.to_one_vs_rest(positive)
    cutoffs = np.array(thresholds)[:, None]
    benefit_if_treated = np.where(binary.label == 1, 1, -cutoffs / (1 - cutoffs))
    benefit = benefit_if_treated * (binary.proba[:, 1] >= cutoffs)
    weights = draw_bootstrap_weights(binary.group)
    draws = benefit @ weights / np.maximum(weights.sum(axis=0), 1)
    margins = 1.96 * draws.std(axis=1) * get_variance_factor(binary, is_bootstrap=True) ** 0.5
    estimates = [
        Estimate(value, value - margin, value + margin)
        for value, margin in zip(benefit.mean(axis=1), margins, strict=True)
    ]
    return pd.DataFrame(
        {"threshold": thresholds, "model": estimates, "treat_all": benefit_if_treated.mean(axis=1)}
    )
