import pytest

from oncobench import Estimate
from oncobench.report.gains import describe_gain, summarize_gains


def make_estimates(values):
    return [Estimate(value, value - 0.001, value + 0.001) for value in values]


@pytest.mark.parametrize(
    ("values", "verdict", "counts", "phrase"),
    [
        ([0.02, 0.03, 0.04, 0.05, 0.0], "better", (4, 0), "A did better than B"),
        ([-0.02, -0.03, -0.04, -0.05, 0.0], "worse", (0, 4), "A did worse than B"),
        ([0.3, 0.01, -0.01, 0.01, -0.01], "inconclusive", (3, 2), "A did not clearly differ"),
        ([0.05, 0.051, 0.052, 0.053], "too few cohorts", (4, 0), "there are too few cohorts"),
    ],
)
def test_verdict_follows_variation_between_cohorts(values, verdict, counts, phrase):
    row = summarize_gains(make_estimates(values))
    assert (row["verdict"], (row["ahead"], row["behind"])) == (verdict, counts)
    assert describe_gain("A", "B", "accuracy", row["gain"], row["verdict"]).startswith(phrase)


def test_median_ignores_outlying_cohort():
    row = summarize_gains(make_estimates([0.3, 0.01, -0.01, 0.01, -0.01]))
    assert (row["gain"].value, row["median"]) == pytest.approx((0.06, 0.01))


@pytest.mark.parametrize(
    ("gains", "ending"),
    [
        ([Estimate(0.02, -0.01, 0.05)], "+0.020, 95% CI -0.010 to +0.050)"),
        ([Estimate(0, 0, 0)], "+0.000)"),
        (make_estimates([0.01, 0.03]), "+0.020)"),
    ],
)
def test_few_cohorts_have_interval_only_if_one_cohort_gives_it(gains, ending):
    row = summarize_gains(gains)
    text = describe_gain("A", "B", "accuracy", row["gain"], row["verdict"])
    assert text.endswith(ending)
