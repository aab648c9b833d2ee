"""Inverse-probability-of-censoring weights when event times and censoring times are tied."""

import numpy as np
import pytest

from oncobench.stats.survival import make_survival_target
from oncobench.stats.survival_predictions import SurvivalPredictions


def make_risks(time, event, risk, survival, times):
    ids = np.arange(len(time))
    y = make_survival_target(event, time)
    return SurvivalPredictions(times, ids, ids, np.zeros_like(ids), y, risk, survival)


def test_weighted_metrics_match_manual_calculation_on_tied_times():
    # The censoring survival function is G(1) = 4/5 and G(2) = 4/5 * 2/3 = 8/15. The events at
    # times 1, 2 and 3 therefore have the weights 1 / G(T-) = 1, 5/4 and 15/8.
    time = np.array([1, 1, 2, 2, 3, 4])
    event = np.array([True, False, True, False, True, False])
    risk = np.array([6.0, 1.0, 3.0, 2.0, 4.0, 0.0])
    survival = np.tile([0.8, 0.6, 0.4], (6, 1))
    risks = make_risks(time, event, risk, survival, np.array([1.0, 2.0, 3.0]))

    # The event at time 1 is concordant in 5 of 5 pairs, and that at time 2 in 2 of 3.
    assert risks.score("uno_c") == pytest.approx((5 + 2 * 25 / 16) / (5 + 3 * 25 / 16))
    # Against the 2 controls at time 2, those events are concordant in 2 pairs and in 1.
    assert risks.score("time_auc") == pytest.approx((2 + 5 / 4) / (2 + 2 * 5 / 4))
    brier_scores = [
        (1 * 0.8**2 + 4 * 5 / 4 * 0.2**2) / 6,
        ((1 + 5 / 4) * 0.6**2 + 2 * 15 / 8 * 0.4**2) / 6,
        ((1 + 5 / 4 + 15 / 8) * 0.4**2 + 15 / 8 * 0.6**2) / 6,
    ]
    expected = np.average(brier_scores, weights=[1, 2, 1])
    assert risks.score("integrated_brier") == pytest.approx(expected)


def test_weighted_metrics_recover_uncensored_scores_on_tied_times():
    # Every event time occurs with every censoring time, so the two are exactly independent in
    # the sample, and correct weights recover the uncensored scores without sampling error.
    rng = np.random.default_rng(0)
    risk = rng.normal(size=80)
    event_time = np.ceil(rng.exponential(4 * np.exp(-risk)))
    times = np.arange(1.0, 7.0)
    survival = np.exp(-np.outer(np.exp(risk), times) / 4)
    uncensored = make_risks(event_time, np.full(80, True), risk, survival, times)

    censoring_times = [1, 2, 2, 3, 4, 5, 6, 1000]
    patient = np.repeat(np.arange(80), len(censoring_times))
    censoring_time = np.tile(censoring_times, 80)
    time = np.minimum(event_time[patient], censoring_time)
    event = event_time[patient] <= censoring_time
    censored = make_risks(time, event, risk[patient], survival[patient], times)

    for metric in ("uno_c", "time_auc", "integrated_brier"):
        assert censored.score(metric) == pytest.approx(uncensored.score(metric)), metric
    expected_chance = uncensored.get_chance_level("integrated_brier")
    assert censored.get_chance_level("integrated_brier") == pytest.approx(expected_chance)
