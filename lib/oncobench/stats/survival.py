"""Survival targets, and the nonparametric estimators on them.

A target ``y`` is a structured array with the fields ``event`` and ``time``, as in scikit-survival.
A curve is an array of two rows: increasing times, and the value from each time on.
"""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

SURVIVAL_DTYPE = np.dtype([("event", bool), ("time", float)])


def make_survival_target(event: ArrayLike, time: ArrayLike) -> np.ndarray:
    """Return ``(event, time)`` records, the targets of survival estimators.

    Parameters
    ----------
    event : array-like of bool
        Whether each patient had the event, and was not censored.
    time : array-like of float
        The time of the event or of censoring.
    """
    y = np.empty(np.shape(time), SURVIVAL_DTYPE)
    y["event"] = np.asarray(event)
    y["time"] = np.asarray(time)
    return y


def check_survival_target(y: ArrayLike) -> np.ndarray:
    """Return ``y`` with the fields named ``event`` and ``time``, whatever their names were."""
    records = np.asarray(y)
    fields = records.dtype.names or ()
    if len(fields) != 2 or records.dtype[0].kind != "b":
        raise ValueError(
            "y must be a structured array with a Boolean event indicator as its first field and "
            f"the time as its second, as from sksurv.util.Surv. Its dtype is {records.dtype}."
        )
    return make_survival_target(records[fields[0]], records[fields[1]])


def to_signed_times(y: np.ndarray) -> np.ndarray:
    """Return one number for each record: the time, negated if censored, as XGBoost takes it."""
    # A time of 0 has no sign, so it becomes a tiny positive one.
    return np.maximum(y["time"], 1e-12) * np.where(y["event"], 1, -1)


def from_signed_times(signed_times: ArrayLike) -> np.ndarray:
    """Return the records that ``to_signed_times`` encoded."""
    values = np.asarray(signed_times, float)
    return make_survival_target(values > 0, np.where(abs(values) > 1e-12, abs(values), 0))


def _count_risk_sets(y: np.ndarray, risk: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
    """Return the distinct times, with the events, censorings and size of the risk set at each."""
    times, codes = np.unique(y["time"], return_inverse=True)
    exits = np.bincount(codes, None if risk is None else np.exp(risk))
    at_risk = exits[::-1].cumsum()[::-1]
    return times, np.bincount(codes, y["event"]), np.bincount(codes, ~y["event"]), at_risk


def evaluate_step_function(
    curve: np.ndarray, times: ArrayLike, initial_value: float, *, left_limit: bool = False
) -> np.ndarray:
    """Evaluate ``curve`` at ``times``. ``left_limit`` excludes a jump at the time itself."""
    indices = np.searchsorted(curve[0], times, side="left" if left_limit else "right")
    return np.r_[initial_value, curve[1]][indices]


def estimate_kaplan_meier(y: np.ndarray, censoring: bool = False) -> np.ndarray:
    """Return the curve of survival or, with ``censoring``, of remaining uncensored.

    At tied times, events precede censorings.
    """
    times, events, censorings, at_risk = _count_risk_sets(y)
    hazard = censorings / np.maximum(at_risk - events, 1) if censoring else events / at_risk
    return np.array([times, np.cumprod(1 - hazard)])


def _to_censored_data(y: np.ndarray) -> stats.CensoredData:
    return stats.CensoredData.right_censored(y["time"], ~y["event"])


def estimate_survival_band(time: np.ndarray, event: np.ndarray) -> pd.DataFrame:
    """Return ``survival``, ``low`` and ``high``: Kaplan-Meier with a log-log 95% interval.

    The index has time 0, each event's time and the last follow-up. The interval is NaN where
    survival is 1 or 0.
    """
    y = make_survival_target(event, np.round(time, 10))
    survival = stats.ecdf(_to_censored_data(y)).sf
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        interval = survival.confidence_interval(method="log-log")
    times = np.union1d(y["time"][y["event"]], [0, y["time"].max()])
    band = pd.DataFrame({"survival": survival.evaluate(times)}, index=times)
    is_defined = band["survival"].between(0, 1, inclusive="neither")
    band["low"] = np.where(is_defined, interval.low.evaluate(times), np.nan)
    band["high"] = np.where(is_defined, interval.high.evaluate(times), np.nan)
    return band


def estimate_cumulative_hazard(y: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """Return the curve of Breslow's baseline hazard, given the log relative hazards ``risk``."""
    times, events, _, at_risk = _count_risk_sets(y, risk)
    return np.array([times, np.cumsum(events / at_risk)])[:, events > 0]


def compute_expected_events(y: np.ndarray, risk: np.ndarray | None = None) -> np.ndarray:
    """Return each patient's cumulative hazard at the end of follow-up; ``risk`` defaults to 0."""
    risk = np.zeros(len(y)) if risk is None else risk - risk.max()
    baseline = estimate_cumulative_hazard(y, risk)
    return np.exp(risk) * evaluate_step_function(baseline, y["time"], 0)


def compute_martingale_residuals(y: np.ndarray, risk: np.ndarray | None = None) -> np.ndarray:
    """Return each patient's observed minus expected number of events.

    Parameters
    ----------
    y : ndarray
        The ``(event, time)`` records.
    risk : ndarray, optional
        Each patient's log relative hazard. By default, all hazards are equal.
    """
    return y["event"] - compute_expected_events(y, risk)


def compute_log_rank_p(y: np.ndarray, is_high_risk: np.ndarray) -> float:
    """Return the p-value of the log-rank test of the patients in ``is_high_risk`` and the rest.

    Parameters
    ----------
    y : ndarray
        The ``(event, time)`` records.
    is_high_risk : ndarray of bool
        The mask of one of the two groups.
    """
    is_high_risk = np.asarray(is_high_risk, dtype=bool)
    high_risk, low_risk = _to_censored_data(y[is_high_risk]), _to_censored_data(y[~is_high_risk])
    return float(stats.logrank(high_risk, low_risk).pvalue)
