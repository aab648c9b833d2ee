import numpy as np
import pytest
from scipy import stats

from oncobench.stats.estimates import BOOTSTRAP_DRAW_COUNT, Estimate


def make_constant_estimate(value):
    return Estimate.from_draws(value, np.full(BOOTSTRAP_DRAW_COUNT, value))


def test_seed_average_of_binary_scores_has_binomial_interval():
    actual = Estimate.from_seeds(map(make_constant_estimate, [0.0] * 30 + [1.0] * 70))
    assert actual.value == pytest.approx(0.7)
    expected = np.array(stats.binom.interval(0.95, 100, 0.7)) / 100
    assert [actual.low, actual.high] == pytest.approx(expected, abs=0.015)


def test_seed_average_of_identical_estimates_keeps_interval():
    estimate = Estimate.from_draws(
        0.8, np.random.default_rng(0).normal(0.8, 0.05, BOOTSTRAP_DRAW_COUNT)
    )
    actual = Estimate.from_seeds([estimate] * 4)
    assert (actual.low, actual.high) == pytest.approx((estimate.low, estimate.high))


def test_seed_average_difference_is_paired_by_seed():
    values = np.array([0.2, 0.5, 0.9])
    first, second = (
        Estimate.from_seeds(map(make_constant_estimate, v)) for v in (values, values - 0.1)
    )
    assert ((first - second).low, (first - second).high) == pytest.approx((0.1, 0.1))
