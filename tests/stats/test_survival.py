import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from oncobench.errors import NotApplicableError, UserError
from oncobench.papers.banupriya import survival


@pytest.fixture(scope="module")
def leukaemia():
    """Weeks in remission in the trial of Freireich et al. (1963); placebo counts as positive."""
    relapsed = [6, 6, 6, 7, 10, 13, 16, 22, 23]
    censored = [6, 9, 10, 11, 17, 19, 20, 25, 32, 32, 34, 35]
    placebo = [1, 1, 2, 2, 3, 4, 4, 5, 5, 8, 8, 8, 8, 11, 11, 12, 12, 15, 17, 22, 23]
    return pd.DataFrame(
        {
            "months": relapsed + censored + placebo,
            "died": [1] * 9 + [0] * 12 + [1] * 21,
            "er": ["Negative"] * 21 + ["Positive"] * 21,
        }
    )


def simulate_patients(size, early, late, seed=0):
    """Draw patients whose hazard ratio changes at 60 months, in whole months so that times tie."""
    rng = np.random.default_rng(seed)
    positive = rng.random(size) < 0.5
    early_time, late_time = (
        rng.exponential(80 / np.where(positive, ratio, 1)) for ratio in (early, late)
    )
    event_time = np.where(early_time <= 60, early_time, 60 + late_time)
    censoring_time = rng.uniform(20, 250, size)
    return pd.DataFrame(
        {
            "months": np.ceil(np.minimum(event_time, censoring_time) / 4) * 4,
            "died": (event_time <= censoring_time).astype(int),
            "er": np.where(positive, "Positive", "Negative"),
        }
    )


def fit_two_period_model(patients):
    """Maximise Efron's partial likelihood from its definition, with a time-dependent covariate."""
    months, died = patients["months"].to_numpy(), patients["died"].to_numpy() == 1
    positive = (patients["er"] == "Positive").to_numpy()

    def compute_loss(log_ratios):
        total = 0.0
        for time in np.unique(months[died]):
            risk = np.exp(log_ratios[int(time > 60)] * positive)
            has_event = died & (months == time)
            tie_correction = np.arange(has_event.sum()) / has_event.sum() * risk[has_event].sum()
            total += (
                np.log(risk[months >= time].sum() - tie_correction).sum()
                - np.log(risk[has_event]).sum()
            )
        return total

    log_ratios = optimize.minimize(compute_loss, [0, 0]).x
    curvature = [
        (compute_loss(log_ratios + h) - 2 * compute_loss(log_ratios) + compute_loss(log_ratios - h))
        / 1e-6
        for h in 1e-3 * np.eye(2)
    ]
    return log_ratios, np.array(curvature) ** -0.5


def estimate_period_hazards(patients):
    parts = (
        survival.select_period(patients, "died", stop=60),
        survival.select_period(patients, "died", start=60),
    )
    return [survival.fit_cox_model(part, "er", "died")["hazard_ratio"] for part in parts]


def test_cox_matches_textbook_result(leukaemia):
    # Efron's ties on this trial: a coefficient of 1.5721 with a standard error of 0.4124.
    result = survival.fit_cox_model(leukaemia, "er", "died")
    ratio = result["hazard_ratio"]
    expected = 1.5721 + 1.96 * 0.4124 * np.array([0, -1, 1])
    assert np.log([ratio.value, ratio.low, ratio.high]) == pytest.approx(expected, abs=2e-4)
    assert (result["patients"], result["events"]) == (42, 30)


def test_kaplan_meier_matches_textbook_result(leukaemia):
    treated, placebo = (
        survival.fit_kaplan_meier(g["months"], g["died"]) for _, g in leukaemia.groupby("er")
    )
    probabilities = [
        survival.get_survival_at(treated, weeks).value for weeks in (0, 5.9, 6, 12, 35)
    ]
    assert probabilities == pytest.approx([1, 1, 0.8571, 0.7529, 0.4482], abs=1e-4)
    assert np.isnan(survival.get_survival_at(treated, 36).value)
    assert np.isnan(survival.get_survival_at(treated, 3).low)
    assert survival.get_survival_at(placebo, 23).value == 0


@pytest.mark.filterwarnings("ignore:The confidence interval is undefined")
@pytest.mark.parametrize("seed", range(3))
def test_kaplan_meier_and_interval_match_scipy(seed):
    patients = simulate_patients(80, 1, 1, seed)
    curve = survival.fit_kaplan_meier(patients["months"], patients["died"]).query(
        "0 < survival < 1"
    )
    times = stats.CensoredData.right_censored(patients["months"], patients["died"] == 0)
    expected = stats.ecdf(times).sf
    band = expected.confidence_interval(method="log-log")
    for column, reference in {"survival": expected, "low": band.low, "high": band.high}.items():
        assert curve[column].to_numpy() == pytest.approx(reference.evaluate(curve.index))


def test_periods_partition_events_and_follow_up_time():
    patients = pd.DataFrame(
        {"months": [0, 30, 60, 60, 61, 90, 70], "died": [1, 0, 1, 0, 1, 0, None]}
    )
    early, late = (
        survival.select_period(patients, "died", 0, 60),
        survival.select_period(patients, "died", 60),
    )
    assert early.to_numpy().T.tolist() == [[0, 30, 60, 60, 60, 60], [1, 0, 1, 0, 0, 0]]
    assert late.to_numpy().T.tolist() == [[1, 30], [1, 0]]


@pytest.mark.parametrize("seed", range(2))
def test_period_hazards_match_time_dependent_cox_model(seed):
    patients = simulate_patients(200, 0.5, 2, seed)
    assert ((patients["months"] == 60) & (patients["died"] == 1)).any()
    log_ratios, standard_errors = fit_two_period_model(patients)
    early, late = estimate_period_hazards(patients)
    assert np.log([early.value, late.value]) == pytest.approx(log_ratios, abs=1e-4)
    assert np.log([early.high, late.high]) == pytest.approx(
        log_ratios + 1.96 * standard_errors, abs=1e-3
    )

    p_values = survival.compare_periods(early, late)
    expected_p_change = 2 * stats.norm.sf(
        abs(log_ratios[0] - log_ratios[1]) / np.hypot(*standard_errors)
    )
    assert p_values["p_change"] == pytest.approx(expected_p_change, rel=0.01)
    assert p_values["p_association"] == pytest.approx(
        np.exp(-sum((log_ratios / standard_errors) ** 2) / 2), rel=0.01
    )


def test_period_hazards_recover_crossing_hazards():
    early, late = estimate_period_hazards(simulate_patients(4000, 0.5, 2))
    assert (early.value, late.value) == pytest.approx((0.5, 2), rel=0.15)


def test_cox_adjusts_for_covariate_and_drops_missing_values():
    rng = np.random.default_rng(0)
    age = rng.normal(size=1500)
    status = np.where(age + rng.normal(size=1500) > 0, "Positive", "Negative")
    months = np.ceil(rng.exponential(40 * np.exp(-age))).clip(max=60)
    patients = pd.DataFrame(
        {"months": months, "died": (months < 60).astype(int), "er": status, "age": age}
    )
    patients.loc[:9, "age"] = np.nan
    adjusted = survival.fit_cox_model(patients, "er", "died", ["age"])
    assert survival.fit_cox_model(patients, "er", "died")["hazard_ratio"].low > 1.5
    assert adjusted["hazard_ratio"].value == pytest.approx(1, abs=0.2)
    assert adjusted["patients"] == 1490


def test_cox_and_period_reject_invalid_input(leukaemia):
    for covariate in ("agee", "months", "died"):
        with pytest.raises(UserError, match=f"covariates has '{covariate}'"):
            survival.fit_cox_model(leukaemia, "er", "died", [covariate])
    with pytest.raises(UserError, match="must be 0 or 1"):
        survival.select_period(leukaemia.assign(died=leukaemia["died"] + 1), "died")
    with pytest.raises(NotApplicableError, match="both statuses"):
        survival.fit_cox_model(survival.select_period(leukaemia, "died", stop=5), "er", "died")
