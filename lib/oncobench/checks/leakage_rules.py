"""The rules by which one column can leak an outcome, with the thresholds of each test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from oncobench.checks import leakage_statistics as statistics

COPY = "restates the label"
BINS = "is a binned version of the outcome"
BOUND = "is an upper or lower bound of the outcome"
FOLLOW_UP = "measures the length of follow-up"
DIFFERENCE = "gives the outcome when another column is subtracted from it"
STATUS = "is the status of an endpoint"
CUT = "determines the classes at a threshold"
MISSINGNESS = "is missing for some outcomes and not for others"
COUNTER = "is a serial number of the samples"


ALPHA = 0.01


@dataclass(frozen=True, eq=False)
class OutcomeArrays:
    """The outcome as arrays, with the level of significance for one of many columns."""

    strata: np.ndarray
    magnitude: np.ndarray | None
    is_censored: np.ndarray | None
    alpha: float

    def list_subsets(self) -> list[np.ndarray]:
        """Return masks of all rows and of each stratum: only the dead have a time of death."""
        return [self.strata >= 0, *(self.strata == code for code in np.unique(self.strata))]


def find_level_leak(levels: np.ndarray, outcome: OutcomeArrays, is_omics: bool) -> str | None:
    """Return how a column of a few ``levels`` holds the outcome, if it does."""
    if statistics.is_label_copy(pd.Series(levels), pd.Series(outcome.strata)):
        return COPY
    alpha = outcome.alpha if is_omics else ALPHA / 10
    if outcome.magnitude is not None:
        for subset in outcome.list_subsets():
            if statistics.is_binning(levels[subset], outcome.magnitude[subset], alpha):
                return BINS
    is_binary = len(np.unique(levels[~np.isnan(levels)])) == 2
    if outcome.is_censored is not None and is_binary and not is_omics:
        # Death from cancer implies death, and freedom from progression implies survival.
        for mask in (outcome.is_censored, ~outcome.is_censored):
            if statistics.has_pure_level(levels, mask, ALPHA / 1000, 0.995):
                return STATUS
    return None


def find_order_leak(
    x: np.ndarray, outcome: OutcomeArrays, is_omics: bool, is_discrete: bool, copy_limit: float
) -> str | None:
    """Return how a numeric column ``x`` follows the outcome's magnitude too closely, if it does."""
    magnitude, is_censored = outcome.magnitude, outcome.is_censored
    if magnitude is None:
        return None
    alpha = outcome.alpha if is_omics else ALPHA / 10
    for subset in outcome.list_subsets():
        correlation, p_value = statistics.compute_rank_correlation(x[subset], magnitude[subset])
        if abs(correlation) > copy_limit and p_value < alpha:
            return COPY
    if is_censored is not None:
        # Nothing that is measured at baseline can tell when a patient will be lost to follow-up.
        limit = 0.8 if is_omics else 0.7
        correlation, p_value = statistics.compute_rank_correlation(x, magnitude)
        among_censored = statistics.compute_rank_correlation(x[is_censored], magnitude[is_censored])
        if min(correlation, among_censored[0]) >= limit and p_value < alpha:
            return FOLLOW_UP
        if (
            not is_omics
            and min(correlation, among_censored[0]) >= 0.55
            and among_censored[1] < alpha
        ):
            return FOLLOW_UP
    if is_discrete:
        return None
    for lower, upper in ((x, magnitude), (magnitude, x)):
        bound = statistics.find_bound(lower, upper, 0.2, alpha, 1.2 if is_censored is None else 2)
        # A real predictor may be proportional to a number, though never to a time of death.
        is_same_unit = (
            bound is not None and not is_omics and bound[0] >= 0.97 and not (lower > upper).any()
        )
        if bound and (is_censored is not None or is_same_unit):
            return BOUND
        if statistics.find_bound(lower, upper, 0.002, alpha):
            return BOUND
    if is_censored is not None and not is_omics and np.nanmax(x) < 15:
        # A time may have been stored as its logarithm.
        for times in (base**x - 1 for base in (np.e, 2, 10)):
            if statistics.find_bound(times, magnitude, 0.2, alpha / 10):
                return BOUND
    return None


def find_leaking_differences(
    columns: dict[str, np.ndarray], outcome: OutcomeArrays
) -> dict[str, np.ndarray]:
    """Return the ``columns`` that leak once another is subtracted, each with that difference.

    The age at the last contact, less the age at diagnosis, is the follow-up.
    """
    if outcome.magnitude is None or len(columns) < 2:
        return {}
    table = pd.DataFrame(columns)
    leaks = {}
    magnitude = pd.Series(outcome.magnitude)
    for name, x in columns.items():
        differences = table.rsub(x, axis=0).drop(columns=name)
        correlations = differences.corrwith(magnitude).fillna(0)
        difference = differences[correlations.idxmax()].to_numpy()
        if correlations.max() < 0.7:
            continue
        # These pairs were searched, so they must meet the stricter limits of an assay.
        if find_order_leak(difference, outcome, is_omics=True, is_discrete=True, copy_limit=0.98):
            leaks[name] = difference
    return leaks


def find_status_columns(
    times: np.ndarray, columns: dict[str, np.ndarray], outcome: OutcomeArrays
) -> list[str]:
    """Return the ``columns`` that are the status of another endpoint with these ``times``."""
    if outcome.magnitude is None or outcome.is_censored is None:
        return []
    if abs(statistics.compute_rank_correlation(times, outcome.magnitude)[0]) > 0.998:
        return []  # It is the same endpoint in another unit.
    # Where an earlier endpoint's time falls short of the follow-up, its own event happened.
    if bound := statistics.find_bound(times, outcome.magnitude, 0.03, ALPHA):
        is_tied = bound[1] >= 0.97
        names = [
            name
            for name, x in columns.items()
            if statistics.has_pure_level(x, is_tied, ALPHA / 100, 0.98)
        ]
        if names:
            return names
    # Otherwise its status is the indicator that agrees best with the outcome's own.
    correlations = {
        name: abs(statistics.compute_rank_correlation(x, outcome.is_censored.astype(float))[0])
        for name, x in columns.items()
        if len(np.unique(x[~np.isnan(x)])) == 2
    }
    highest = max(correlations.values(), default=0)
    return [name for name, value in correlations.items() if value == highest >= 0.3]


def is_counter(x: np.ndarray) -> bool:
    """Return whether ``x`` has unique integers that are nearly consecutive, or monotonic."""
    is_unique = len(np.unique(x)) == len(x) >= 10 and not (x % 1).any()
    return bool(
        is_unique and (np.ptp(x) < 1.2 * len(x) or abs(np.sign(np.diff(x)).sum()) == len(x) - 1)
    )
