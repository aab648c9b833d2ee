"""Gains in a score, as verdicts and in words."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from oncobench.stats.comparisons import MIN_CANCERS, drop_interval_if_few_cancers
from oncobench.stats.estimates import Estimate


def summarize_gains(gains: Iterable[Estimate]) -> dict[str, Any]:
    """Average one gain for each independent cohort, as a row of a table of verdicts.

    Returns
    -------
    dict
        ``gain`` is the mean, with Student's t interval from ``MIN_CANCERS`` cohorts on; a single
        cohort keeps its own interval. ``ahead`` and ``behind`` count the point estimates above and
        below 0. ``verdict`` is "better" or "worse" if the t interval excludes 0.
    """
    estimates = list(gains)
    values = np.array([estimate.value for estimate in estimates])
    mean = drop_interval_if_few_cancers(Estimate.from_cancers(estimates))
    # Two models that agree on every patient give a bootstrap interval of zero width.
    if len(estimates) == 1 and estimates[0].low < estimates[0].high:
        mean = estimates[0]
    if len(estimates) < MIN_CANCERS:
        verdict = "too few cohorts"
    elif mean.low > 0:
        verdict = "better"
    elif mean.high < 0:
        verdict = "worse"
    else:
        verdict = "inconclusive"
    return {
        "gain": mean,
        "median": float(np.median(values)),
        "ahead": int((values > 0).sum()),
        "behind": int((values < 0).sum()),
        "verdict": verdict,
    }


def describe_gain(model: str, reference: str, metric: str, gain: Estimate, verdict: str) -> str:
    """Return a clause that states a ``verdict`` of ``summarize_gains``, and then its ``gain``."""
    comparison = {
        "better": f"{model} did better than {reference}",
        "worse": f"{model} did worse than {reference}",
        "inconclusive": f"{model} did not clearly differ from {reference}",
        "too few cohorts": f"there are too few cohorts to judge {model} against {reference}",
    }[verdict]
    interval = "" if np.isnan(gain.low) else f", 95% CI {gain.low:+.3f} to {gain.high:+.3f}"
    return f"{comparison} (difference in {metric} {gain.value:+.3f}{interval})"


def describe_change(change: Estimate, quantity: str) -> str:
    """Return a predicate with the direction of ``change`` in ``quantity``, and then its size."""
    if change.low > 0:
        verb = "raises"
    elif change.high < 0:
        verb = "lowers"
    else:
        verb = "does not clearly change"
    return f"{verb} {quantity}: {change:+z.3f}"
