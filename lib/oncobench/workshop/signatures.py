"""Checks for lesson 5. ``y`` holds ``(event, time)`` records."""

from typing import Any

import numpy as np
import pandas as pd

from oncobench.stats.survival import compute_log_rank_p, make_survival_target
from oncobench.workshop.feedback import BLANK_MESSAGE, make_check, require_true
from oncobench.workshop.values import convert_to_array, require_close


@make_check(
    '`patients["MKI67"]` has a `.median()`. Compare the column with it.',
    "`compute_log_rank_p` takes `real` first, and then the result of that comparison.",
)
def median_split(high: Any, p_value: Any, patients: pd.DataFrame, y: np.ndarray) -> str:
    expression = patients["MKI67"].to_numpy()
    is_above_median = expression > np.median(expression)
    includes_median = expression >= np.median(expression)
    mistakes = {
        "That selects the patients at or below the median.": ~is_above_median,
        "That selects the patients below the median.": ~includes_median,
        "That selects the patients above the mean.": expression > expression.mean(),
    }
    require_close(
        "high", high, is_above_median, mistakes, alternatives=[includes_median], exact=True
    )
    is_high = convert_to_array("high", high).astype(bool)
    require_close("real_p", p_value, compute_log_rank_p(y, is_high), {})
    return "The gene and the cut-point were fixed before any outcome was seen, so this p is valid."


@make_check(
    "`correlations.abs().nlargest(20).index` names the strongest, whatever their sign.",
    "`Z[best] @ np.sign(correlations[best])` gives each microRNA the sign of its correlation.",
)
def risk_score(risk: Any, Z: pd.DataFrame, correlations: pd.Series) -> str:
    strongest = correlations.abs().nlargest(20).index
    highest = correlations.nlargest(20).index
    expected = Z[strongest] @ np.sign(correlations[strongest])
    mistakes = {
        "That is the sum without signs. Subtract those with a negative correlation.": Z[
            strongest
        ].sum(axis=1),
        "That is the sum of the 20 most positive. Rank by absolute correlation.": Z[highest].sum(
            axis=1
        ),
        "That is the mean. Take the sum.": expected / 20,
        "That is the sum weighted by the correlations. Use their signs only.": Z[strongest]
        @ correlations[strongest],
        "The signs are reversed. A higher score should mean a higher risk.": -expected,
    }
    require_close("risk", risk, expected, mistakes)
    return "Each patient has a risk score, which was fitted to these same outcomes."


def _require_smallest_p(
    name: str, value: Any, y: np.ndarray, risk: np.ndarray, cuts: np.ndarray
) -> None:
    require_true(value is not ..., BLANK_MESSAGE)
    p_values = np.array([compute_log_rank_p(y, risk > cut) for cut in cuts])
    median_p = compute_log_rank_p(y, risk > np.median(risk))
    mistakes = {
        "That is the p-value at the median. Try every cut-point.": median_p,
        "That is the largest p-value. Return the smallest.": p_values.max(),
        "That is the best cut-point. Return its p-value.": cuts[p_values.argmin()],
        "Those are all the p-values. Return the smallest.": p_values,
    }
    require_close(name, value, p_values.min(), mistakes)


@make_check(
    "For each `cut` in `cuts`, the high-risk patients are `risk > cut`. Use only the arguments.",
    "`min(compute_log_rank_p(y, risk > cut) for cut in cuts)`.",
)
def best_cut(answer: Any, y: np.ndarray, risk: np.ndarray, cuts: np.ndarray) -> str:
    if not callable(answer):  # A learner's copy of the lesson may ask for the p-value itself.
        _require_smallest_p("best_p", answer, y, risk, cuts)
        return "That is the smallest p-value of these cut-points."
    # The best cut-point of the lesson's data can be the median. In these probes it is not.
    probe_risk = np.arange(40.0)
    probe_cuts = np.array([7.5, 13.5, 19.5, 25.5, 31.5])
    for true_cut in probe_cuts[[0, -1]]:
        times = 1 + probe_risk % 7 + 5 * (probe_risk < true_cut)
        probe = make_survival_target(np.ones(len(times), bool), times), probe_risk, probe_cuts
        _require_smallest_p("find_smallest_p(y, risk, cuts)", answer(*probe), *probe)
    _require_smallest_p("find_smallest_p(y, risk, cuts)", answer(y, risk, cuts), y, risk, cuts)
    return "It finds the smallest p-value here, and in simulated cohorts with other cut-points."


@make_check(
    "`high_risk(y, seen)` is fitted on the patients in `seen`, and classifies all patients.",
    "Fit on `first`. Then index both the outcomes and the groups with `[~first]` for the test.",
)
def held_out(p_value: Any, y: np.ndarray, is_train: np.ndarray, high_risk: Any) -> str:
    high = high_risk(y, is_train)
    leaky_high = high_risk(y, np.ones(len(y), bool))
    mistakes = {
        "That is the p-value in the training patients.": compute_log_rank_p(
            y[is_train], high[is_train]
        ),
        "That is the p-value in all patients, the training half included.": compute_log_rank_p(
            y, high
        ),
        "That is for a signature fitted on the test patients too.": compute_log_rank_p(
            y[~is_train], leaky_high[~is_train]
        ),
    }
    require_close("honest_p", p_value, compute_log_rank_p(y[~is_train], high[~is_train]), mistakes)
    return "These patients were not used to choose the microRNAs, their signs or the cut-point."


@make_check(
    "Count the shuffles whose p-value is as small as `best_p`, or smaller.",
    "Our own result is one more such case: add 1 to that count, and 1 to the number of shuffles.",
)
def permutation(p_value: Any, best_p: float, null_p_values: pd.Series) -> str:
    count = (null_p_values <= best_p).sum()
    mistakes = {
        "That is the proportion without our own result. Add 1 to both counts.": count
        / len(null_p_values),
        "That is the proportion of larger p-values.": (1 + len(null_p_values) - count)
        / (1 + len(null_p_values)),
        "That is the proportion under 0.05. Compare with `best_p`.": (null_p_values < 0.05).mean(),
        "That is a count. Make it a proportion.": count,
    }
    require_close("fair_p", p_value, (1 + count) / (1 + len(null_p_values)), mistakes)
    return f"{count} of {len(null_p_values)} shuffles gave a p-value at least as small as ours."
