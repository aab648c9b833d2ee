"""The formulas of the survival metrics.

Risk scores of different folds come from different models, so pairs are formed within a fold.

References
----------
Uno, Cai, Pencina, D'Agostino and Wei (2011). On the C-statistics for evaluating overall adequacy of
risk prediction procedures with censored survival data.
Graf, Schmoor, Sauerbrei and Schumacher (1999). Assessment and comparison of prognostic
classification schemes for survival data.
"""

import numpy as np

from oncobench.stats.survival import estimate_kaplan_meier, evaluate_step_function
from oncobench.stats.weighted import WeightedPredictions, divide_or_default

_CASES_PER_BATCH = 500


def get_horizon(times: np.ndarray) -> float:
    """Return the middle entry of ``times``, at which the AUC and the calibration are evaluated."""
    return float(times[(len(times) - 1) // 2])


def compute_censoring_weights(y: np.ndarray) -> np.ndarray:
    """Return the inverse-probability-of-censoring weights: 1 / G(T-) for an event, otherwise 0.

    An event precedes a censoring at the same time T, so it is observed with probability G(T-).
    """
    censoring_curve = estimate_kaplan_meier(y, censoring=True)
    probability = evaluate_step_function(censoring_curve, y["time"], 1, left_limit=True)
    return np.where(y["event"], 1 / probability, 0)


def compute_harrell_c(data: WeightedPredictions) -> np.ndarray:
    return _compute_concordance(data, data.label["event"].astype(float))


def compute_uno_c(data: WeightedPredictions) -> np.ndarray:
    """Return Uno's concordance, truncated at the last of ``data.times``."""
    is_early = data.label["time"] < data.times[-1]
    case_weights = np.where(is_early, compute_censoring_weights(data.label) ** 2, 0)
    return _compute_concordance(data, case_weights)


def compute_time_auc(data: WeightedPredictions, horizon: float | None = None) -> np.ndarray:
    """Return the cumulative/dynamic AUC at ``horizon``, by default ``get_horizon``'s."""
    if horizon is None:
        horizon = get_horizon(data.times)
    case_weights = np.where(data.label["time"] <= horizon, compute_censoring_weights(data.label), 0)
    return _compute_concordance(data, case_weights, horizon)


def compute_integrated_brier(data: WeightedPredictions) -> np.ndarray:
    return data.average_samples(_compute_brier_errors(data, data.proba))


def compute_brier_chance(data: WeightedPredictions) -> float:
    """Return the integrated Brier score of the Kaplan-Meier curve."""
    survival = evaluate_step_function(estimate_kaplan_meier(data.label), data.times, 1)
    return _compute_brier_errors(data, survival).mean()


def _compute_concordance(
    data: WeightedPredictions, case_weights: np.ndarray, horizon: float | None = None
) -> np.ndarray:
    """Compare each case with those who outlasted it or, if given, ``horizon``."""
    time, event, risk = data.label["time"], data.label["event"], data.predicted
    concordant_total, comparable_total = np.zeros((2, data.weights.shape[1]))
    for fold in np.unique(data.fold):
        rows = np.flatnonzero(data.fold == fold)
        fold_cases = rows[case_weights[rows] > 0]
        for cases in np.array_split(fold_cases, len(fold_cases) // _CASES_PER_BATCH + 1):
            if horizon is None:
                # A patient who is censored at the time of another's event outlasted it.
                is_tied = (time[rows] == time[cases, None]) & ~event[rows]
                comparable = (time[rows] > time[cases, None]) | is_tied
            else:
                comparable = np.broadcast_to(time[rows] > horizon, (len(cases), len(rows)))
            difference = risk[cases, None] - risk[rows]
            concordant = comparable * np.where(abs(difference) <= 1e-8, 0.5, difference > 0)
            weights = data.weights[cases] * case_weights[cases, None]
            concordant_total += (concordant @ data.weights[rows] * weights).sum(axis=0)
            comparable_total += (comparable @ data.weights[rows] * weights).sum(axis=0)
    return divide_or_default(concordant_total, comparable_total, np.nan)


def _compute_brier_errors(data: WeightedPredictions, survival: np.ndarray) -> np.ndarray:
    """Return each patient's weighted squared error of ``survival``, averaged over the times."""
    y, times = data.label, data.times
    uncensored = evaluate_step_function(estimate_kaplan_meier(y, censoring=True), times, 1)
    event_errors = compute_censoring_weights(y)[:, None] * survival**2
    survivor_errors = divide_or_default(np.ones(len(times)), uncensored) * (1 - survival) ** 2
    errors = np.where(y["time"][:, None] <= times, event_errors, survivor_errors)
    return np.trapezoid(errors, times) / np.ptp(times)
