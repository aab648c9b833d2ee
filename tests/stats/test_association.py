"""Effects and tests agree with statsmodels, and degenerate data give a note and no number."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats

from oncobench.errors import UserError
from oncobench.stats.association import estimate_association
from oncobench.stats.survival import make_survival_target
from oncobench.tasks.classification import Classification
from oncobench.tasks.regression import Regression
from oncobench.tasks.survival import Survival

SAMPLE_COUNT = 150
OUTCOMES = ["survival", "binary", "multiclass", "continuous"]


def simulate_model(outcome, predictor, rng):
    size = len(predictor)
    if outcome == "survival":
        time = np.ceil(10 * rng.exponential(np.exp(-predictor)))  # Rounding makes ties.
        y = make_survival_target(time < 15, np.minimum(time, 15))
        return Survival(np.empty(0)).build_outcome_model(y)
    latent = predictor + rng.logistic(size=size)
    if outcome == "continuous":
        return Regression().build_outcome_model(latent)
    cutoffs = [0] if outcome == "binary" else [-1, 1]
    task = Classification(list("abc"[: len(cutoffs) + 1]))
    return task.build_outcome_model(np.digitize(latent, cutoffs))


def simulate_cohort(outcome):
    rng = np.random.default_rng(0)
    age, noise = rng.normal(size=(2, SAMPLE_COUNT))
    covariates = pd.DataFrame({"age": 60 + 9 * age, "stage": rng.choice(list("ABC"), len(age))})
    return simulate_model(outcome, age + 0.5 * noise, rng), 7 + 3 * (age + noise), covariates


def fit_statsmodels(outcome, y, design, **options):
    """Return the fit, and the coefficients of the design's last column."""
    if outcome == "survival":
        fit = sm.PHReg(y["time"], design, y["event"]).fit(**options)
    else:
        estimator = {"binary": sm.Logit, "multiclass": sm.MNLogit, "continuous": sm.OLS}[outcome]
        fit = estimator(y, np.c_[np.ones(len(y)), design]).fit(disp=False, **options)
    return fit, fit.params[-1]


def build_design(covariates, score):
    encoded = pd.get_dummies(covariates, drop_first=True).to_numpy(float)
    return np.c_[encoded, stats.zscore(score, ddof=1)]


def get_limits(result):
    limits = [result.effect.value, result.effect.low, result.effect.high]
    return limits if result.effect_name == "slope" else np.log(limits)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_adjusted_association_matches_statsmodels(outcome):
    model, score, covariates = simulate_cohort(outcome)
    design = build_design(covariates, score)
    full, coef = fit_statsmodels(outcome, model.y, design)
    reduced, _ = fit_statsmodels(outcome, model.y, design[:, :-1])
    result = estimate_association(model, score, covariates)

    statistic = 2 * (full.llf - reduced.llf)
    expected_p = stats.chi2.sf(statistic, np.size(coef))
    if outcome == "continuous":
        expected_p = full.compare_f_test(reduced)[1]
    assert (result.statistic, result.p_value) == pytest.approx((statistic, expected_p), rel=1e-5)
    assert (result.test, result.covariates) == ("likelihood ratio", ("age", "stage"))
    assert result.notes == []
    if outcome == "multiclass":
        assert result.effect_name is None and np.isnan(result.effect.value)
    else:
        assert get_limits(result) == pytest.approx([coef, *full.conf_int()[-1]], abs=1e-5)


@pytest.mark.parametrize("outcome", ["survival", "binary", "continuous"])
def test_unadjusted_effect_matches_statsmodels(outcome):
    model, score, _ = simulate_cohort(outcome)
    fit, coef = fit_statsmodels(outcome, model.y, stats.zscore(score, ddof=1)[:, None])
    limits = get_limits(estimate_association(model, score))
    assert limits == pytest.approx([coef, *fit.conf_int()[-1]], abs=1e-5)


@pytest.mark.parametrize("outcome", ["binary", "continuous"])
def test_robust_interval_matches_statsmodels(outcome):
    model, score, covariates = simulate_cohort(outcome)
    groups = np.arange(SAMPLE_COUNT) // 3
    options = {"cov_type": "cluster", "cov_kwds": {"groups": groups, "use_correction": False}}
    fit, coef = fit_statsmodels(outcome, model.y, build_design(covariates, score), **options)
    error = fit.bse[-1] * np.sqrt(50 / 49)
    result = estimate_association(model, score, covariates, groups)
    assert result.test == "robust Wald"
    assert get_limits(result)[1:] == pytest.approx(stats.t.interval(0.95, 49, coef, error), 1e-4)
    assert result.p_value == pytest.approx(2 * stats.t.sf(abs(coef) / error, 49), rel=1e-3)


def test_cox_score_residuals_match_numerical_derivatives_in_case_weights():
    model, score, _ = simulate_cohort("survival")
    x = stats.zscore(score)
    fit = model.fit(x[:, None])
    at_risk = (model.y["time"] >= model.y["time"][:, None]) * np.exp(fit.coef[0] * x)

    def compute_gradient(weights):
        means = (at_risk @ (weights * x)) / (at_risk @ weights)
        return (weights * model.y["event"]) @ (x - means)

    steps = 1e-5 * np.eye(SAMPLE_COUNT)
    expected = [(compute_gradient(1 + h) - compute_gradient(1 - h)) / 2e-5 for h in steps]
    assert fit.score_residuals[:, 0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_robust_test_holds_its_level_when_patients_repeat(outcome):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(80), 3)
    p_values = []
    for _ in range(150):
        model = simulate_model(outcome, np.zeros(80), rng).select_rows(groups)
        score = rng.normal(size=80)[groups]
        p_values.append(
            [estimate_association(model, score, groups=g).p_value for g in (groups, None)]
        )
    robust_count, naive_count = (np.array(p_values) < 0.05).sum(axis=0)
    assert robust_count <= stats.binom.ppf(0.999, 150, 0.05) < naive_count


def test_positive_class_sets_the_direction():
    model, score, _ = simulate_cohort("binary")
    task = Classification(["a", "b"])
    reversed_result = estimate_association(task.build_outcome_model(model.y, "a"), score)
    expected = 1 / estimate_association(model, score).effect.value
    assert reversed_result.effect.value == pytest.approx(expected)
    with pytest.raises(UserError, match="Unknown class 'c'"):
        task.build_outcome_model(model.y, "c")


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_redundant_covariates_are_reported_and_change_nothing(outcome):
    model, score, covariates = simulate_cohort(outcome)
    redundant = covariates.assign(months=12 * covariates["age"], sex="F", grade=np.nan)
    result = estimate_association(model, score, redundant)
    assert result.p_value == pytest.approx(estimate_association(model, score, covariates).p_value)
    assert result.covariates == ("age", "stage")
    assert "sex, grade, months" in result.notes[0]


def test_missing_covariates_give_complete_cases_in_the_same_unit():
    model, score, covariates = simulate_cohort("survival")
    design = build_design(covariates, score)
    covariates.loc[:19, "stage"] = None
    result = estimate_association(model, score, covariates)
    _, coef = fit_statsmodels("survival", model.y[20:], design[20:])
    assert (result.sample_count, get_limits(result)[0]) == pytest.approx((130, coef), abs=1e-5)
    assert "20 of 150 samples that have no value for stage" in result.notes[0]


@pytest.mark.parametrize("outcome", ["survival", "binary"])
@pytest.mark.parametrize("is_complete", [True, False])
def test_separation_gives_a_test_and_no_effect(outcome, is_complete):
    model, score, _ = simulate_cohort(outcome)
    if outcome == "survival":
        separating = -model.y["time"] if is_complete else model.y["event"]
    else:
        separating = model.y + special.expit(score) / 2 if is_complete else model.y * (score > 7)
    result = estimate_association(model, separating)
    assert np.isnan(result.effect.value) and result.p_value < 1e-6
    assert "no finite estimate" in result.notes[-1]
    repeated = estimate_association(model, separating, groups=np.arange(SAMPLE_COUNT) // 2)
    assert np.isnan(repeated.p_value)


def test_covariate_level_without_events_leaves_the_effect_of_the_other_rows():
    model, score, _ = simulate_cohort("binary")
    is_rare = (model.y == 0) & (np.arange(SAMPLE_COUNT) < 20)
    result = estimate_association(model, score, pd.DataFrame({"rare": is_rare}))
    design = stats.zscore(score, ddof=1)[~is_rare]
    fit, coef = fit_statsmodels("binary", model.y[~is_rare], design)
    assert get_limits(result) == pytest.approx([coef, *fit.conf_int()[-1]], abs=1e-4)


@pytest.mark.parametrize("outcome", ["binary", "continuous"])
def test_degenerate_data_give_no_estimate(outcome):
    model, score, _ = simulate_cohort(outcome)
    cases = {
        "is constant": (np.ones(SAMPLE_COUNT), None),
        "is collinear": (score, pd.DataFrame({"copy": 2 * score})),
        "perfectly": (score, pd.DataFrame({"outcome": model.y})),
        "too few": (score, pd.DataFrame({"id": map(str, range(SAMPLE_COUNT))})),
        "no sample": (np.full(SAMPLE_COUNT, np.nan), None),
    }
    for reason, arguments in cases.items():
        result = estimate_association(model, *arguments)
        assert np.isnan([result.effect.value, result.p_value]).all()
        assert reason in result.notes[-1]
