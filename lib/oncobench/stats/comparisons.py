"""Comparing models: within a cohort by a paired bootstrap, and across cancers by ranks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from oncobench.stats.estimates import Estimate

MIN_CANCERS = 5


def estimate_proportion(count: int, total: int) -> Estimate:
    """Return ``count / total``, with Wilson's interval."""
    low, high = stats.binomtest(int(count), int(total)).proportion_ci(method="wilson")
    return Estimate(count / total, float(low), float(high))


def drop_interval_if_few_cancers(mean: Estimate) -> Estimate:
    """Return ``mean`` without its interval if it averages fewer than ``MIN_CANCERS`` cancers."""
    return mean if mean.cancers >= MIN_CANCERS else replace(mean, low=np.nan, high=np.nan)


def adjust_holm(p_values: Sequence[float] | pd.Series) -> np.ndarray:
    """Adjust a family of ``p_values`` for multiplicity by Holm's method."""
    # statsmodels' multipletests runs a full garbage collection in every call.
    values = np.asarray(p_values, dtype=float)
    order = np.argsort(values)
    adjusted = np.empty_like(values)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(adjusted, 1)


def summarize_differences(
    estimates: Mapping[str, Estimate], name: str = "comparison"
) -> pd.DataFrame:
    """Test paired differences against zero, as one family under Holm's correction.

    The keys of ``estimates`` fill the column ``name``. A false ``distinct`` means that the
    difference is not significant, and not that it is zero.
    """
    p_values = [estimate.p_value for estimate in estimates.values()]
    table = pd.DataFrame({name: list(estimates), "difference": list(estimates.values())})
    adjusted = adjust_holm(p_values)
    return table.assign(p=p_values, p_holm=adjusted, distinct=adjusted < 0.05)


def average_by_cancer(table: pd.DataFrame, columns: str, values: str = "score") -> pd.DataFrame:
    """Pivot the mean of ``values`` to a row for each protocol and cancer, by ``columns``."""
    numeric = table.assign(**{values: table[values].map(float).astype(float)})
    return numeric.groupby(["protocol", "cancer", columns])[values].mean().unstack()


def estimate_means(values: pd.Series) -> dict[str, Estimate]:
    """For each protocol, average ``values``, which are indexed by protocol and cancer."""
    return {
        str(protocol): Estimate.from_cancers(group)
        for protocol, group in values.groupby("protocol")
    }


def compute_contrasts(
    scores: pd.DataFrame, first: Sequence[str], second: Sequence[str] | None = None
) -> pd.Series:
    """For each protocol and cancer, return the mean of ``first`` minus that of ``second``.

    Parameters
    ----------
    scores
        Indexed by protocol and cancer. A cancer counts if it has a value on each side.
    first, second
        Columns of ``scores``. ``second`` defaults to all that are not in ``first``.
    """
    others = scores.columns.difference(first) if second is None else second
    first_means = scores.reindex(columns=first).mean(axis=1)
    second_means = scores.reindex(columns=others).mean(axis=1)
    # The matrices of one cancer share their patients, so they count once.
    return (first_means - second_means).groupby(["protocol", "cancer"]).mean()


def estimate_contrast(
    scores: pd.DataFrame, first: Sequence[str], second: Sequence[str] | None = None
) -> dict[str, Estimate]:
    """For each protocol, average the result of ``compute_contrasts`` over cancers."""
    return estimate_means(compute_contrasts(scores, first, second))


def estimate_lead_across_cancers(
    scores: pd.DataFrame, leader: str, cancers: int = MIN_CANCERS
) -> dict[str, Estimate]:
    """For each protocol, return the lead of the column ``leader`` over its closest alternative.

    It is the best only if it beats every alternative (an intersection-union test), so the lowest
    lower limit decides, unadjusted. Losing to any one refutes that, so the upper limit has
    Bonferroni's correction. Alternatives that share fewer than ``cancers`` cancers with it are left
    out, unless all do.
    """
    alternatives = scores.columns.difference([leader])
    leads: dict[str, Estimate] = {}
    for protocol, table in scores.reindex(columns=[leader, *alternatives]).groupby("protocol"):
        paired = [(table[leader] - table[name]).dropna() for name in alternatives]
        paired = [values for values in paired if len(values)]
        paired = [values for values in paired if len(values) >= cancers] or paired
        if not paired:
            continue
        estimates = [Estimate.from_cancers(values) for values in paired]
        limits = [Estimate.from_cancers(values, 1 - 0.05 / len(paired)).high for values in paired]
        closest = min(estimates, key=float)
        low = np.fmin.reduce([estimate.low for estimate in estimates])
        leads[protocol] = replace(closest, low=float(low), high=float(np.fmin.reduce(limits)))
    return leads


def estimate_paired_lead(leader: Estimate, alternatives: Sequence[Estimate]) -> Estimate:
    """Within a cohort, return the lead of ``leader`` over the closest of ``alternatives``.

    The upper limit has Bonferroni's correction, as across cancers.
    """
    leads = [leader - alternative for alternative in alternatives]
    level = 1 - 0.025 / len(leads)
    high = min(np.nanquantile(np.asarray(estimate.draws), level) for estimate in leads)
    # An alternative that is ahead by one patient ties in a third of the draws: no refutation.
    high = high or np.finfo(float).eps
    value = min(estimate.value for estimate in leads)
    return Estimate(value, min(estimate.low for estimate in leads), float(high))


@dataclass(frozen=True, eq=False)
class Ranking:
    """Mean ranks (1 is best), Friedman's p-value, and Nemenyi's critical difference at 5%."""

    ranks: pd.Series
    blocks: int
    p_value: float
    critical_difference: float


def run_friedman_test(scores: pd.DataFrame) -> Ranking:
    """Rank models (columns) over independent blocks (rows). Incomplete blocks are left out.

    References
    ----------
    Demšar (2006). Statistical comparisons of classifiers over multiple data sets.
    """
    complete = scores.dropna()
    n_blocks, n_models = complete.shape
    ranks = complete.rank(axis=1, ascending=False).mean().sort_values()
    if n_blocks < 2 or n_models < 3:
        return Ranking(ranks, n_blocks, np.nan, np.nan)
    standard_error = np.sqrt(n_models * (n_models + 1) / (12 * n_blocks))
    critical_difference = stats.studentized_range.ppf(0.95, n_models, np.inf) * standard_error
    p_value = stats.friedmanchisquare(*complete.to_numpy().T).pvalue
    return Ranking(ranks, n_blocks, float(p_value), float(critical_difference))
