"""Survival, continuous and clinical statistics, against other libraries."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn import metrics
from sksurv import linear_model
from sksurv import metrics as survival_metrics
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

from oncobench.models.survival.cox import RidgeCox, fit_elastic_net_path, fit_ridge_cox
from oncobench.stats import clinical
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.cross_validation import Criterion
from oncobench.stats.regression_predictions import RegressionPredictions
from oncobench.stats.survival import (
    compute_log_rank_p,
    estimate_kaplan_meier,
    evaluate_step_function,
    make_survival_target,
)
from oncobench.stats.survival_predictions import SurvivalPredictions


@pytest.fixture(params=["distinct times", "tied times"])
def patients(request):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 4))
    event_time = rng.exponential(10 * np.exp(-X[:, 0] + X[:, 1] / 2))
    censoring_time = rng.exponential(20, 150)
    time = np.minimum(event_time, censoring_time)
    if request.param == "tied times":
        time = np.ceil(time)
    return X, time, event_time < censoring_time


def make_risks(time, event, risk, survival, times, fold=0):
    ids = np.arange(len(time))
    y = make_survival_target(event, time)
    return SurvivalPredictions(times, ids, ids, np.broadcast_to(fold, len(y)), y, risk, survival)


def test_cox_and_kaplan_meier_match_statsmodels(patients):
    X, time, event = patients
    y = make_survival_target(event, time)
    assert fit_ridge_cox(X, y, 0) == pytest.approx(PHReg(time, X, event).fit().params, abs=1e-4)
    curve = SurvfuncRight(time, event)
    assert evaluate_step_function(estimate_kaplan_meier(y), curve.surv_times, 1) == pytest.approx(
        curve.surv_prob
    )
    assert compute_log_rank_p(y, X[:, 1] > 0) == pytest.approx(
        survdiff(time, event, X[:, 1] > 0)[1]
    )


def test_penalised_cox_and_metrics_match_scikit_survival(patients):
    X, time, event = patients
    y = make_survival_target(event, time)
    times = np.linspace(2, 18, 9)
    outcome = np.rec.fromarrays([event, time])
    model = RidgeCox(5.0).fit(X, y)
    reference = linear_model.CoxPHSurvivalAnalysis(5.0).fit(X, outcome)
    assert model.coef_ == pytest.approx(reference.coef_, abs=1e-4)
    survival = np.array([curve(times) for curve in reference.predict_survival_function(X)])
    assert model.predict_survival(X, times) == pytest.approx(survival, abs=1e-4)
    reference_path = linear_model.CoxnetSurvivalAnalysis(alphas=[0.2, 0.05], l1_ratio=0.5).fit(
        X, outcome
    )
    assert fit_elastic_net_path(X, y, [0.2, 0.05], 0.5, 20) == pytest.approx(
        reference_path.coef_.T, abs=0.005
    )

    risk = model.predict(X).round(1)  # With tied risks too.
    predictions = make_risks(time, event, risk, survival, times)
    expected = {
        "c_index": survival_metrics.concordance_index_censored(event, time, risk)[0],
        "uno_c": survival_metrics.concordance_index_ipcw(outcome, outcome, risk, times[-1])[0],
        "time_auc": survival_metrics.cumulative_dynamic_auc(
            outcome, outcome, risk, predictions.horizon
        )[1],
        "integrated_brier": survival_metrics.integrated_brier_score(
            outcome, outcome, survival, times
        ),
    }
    if np.intersect1d(time[event], time[~event]).size:
        # scikit-survival weights an event by 1 / G(T), which is biased at a tie with a censoring.
        # test_censoring_weights.py covers the weighted metrics on tied times.
        expected = {"c_index": expected["c_index"]}
    assert {name: predictions.score(name) for name in expected} == pytest.approx(expected)


def test_c_index_compares_patients_only_within_folds(patients):
    X, time, event = patients
    fold = np.arange(150) % 3
    survival_and_times = (np.ones((150, 2)), np.array([1, 2]))
    unshifted, shifted = (
        make_risks(time, event, X[:, 0] + offset * fold, *survival_and_times, fold)
        for offset in (0, 50)
    )
    assert shifted.score() == pytest.approx(unshifted.score())


def test_weighted_regression_metrics_match_repeated_samples():
    rng = np.random.default_rng(0)
    label = rng.normal(size=60).round(1)
    weights = rng.poisson(1, 60)
    ids = np.arange(60)
    predicted = (label + rng.normal(size=60)).round(1)
    predictions = RegressionPredictions(ids, ids, ids % 5, label, predicted, np.empty((60, 0)))
    pair = label.repeat(weights), predicted.repeat(weights)
    expected = {
        "r2": metrics.r2_score(*pair),
        "rmse": metrics.root_mean_squared_error(*pair),
        "spearman": stats.spearmanr(*pair).statistic,
    }
    actual = {
        name: predictions.compute_weighted_scores(name, weights[:, None].astype(float))[0]
        for name in expected
    }
    assert actual == pytest.approx(expected)


def make_predictions(label, p, fold=0):
    ids = np.arange(len(p))
    columns = {
        "label": label.astype(int),
        "predicted": (p > 0.4).astype(int),
        "proba": np.c_[1 - p, p],
    }
    return ClassPredictions(["no", "yes"], ids, ids, np.broadcast_to(fold, len(p)), **columns)


def test_clinical_measures_match_definitions():
    rng = np.random.default_rng(0)
    logit = rng.normal(-1, 2, 300)
    p = special.expit(logit)
    y = rng.random(300) < special.expit(logit / 2)
    is_predicted_positive = p > 0.4
    sensitivity = is_predicted_positive[y].mean()
    specificity = 1 - is_predicted_positive[~y].mean()
    fpr, tpr, _ = metrics.roc_curve(y, p, drop_intermediate=False)
    observed_suffix = f"predictive value, at a prevalence of {100 * y.mean():.3g}%"
    expected = {
        "Sensitivity": metrics.recall_score(y, is_predicted_positive),
        "Specificity": metrics.recall_score(~y, ~is_predicted_positive),
        "Sensitivity at 90% specificity": tpr[fpr <= 0.1].max(),
        "AUC": metrics.roc_auc_score(y, p),
        f"Positive {observed_suffix}": metrics.precision_score(y, is_predicted_positive),
        f"Negative {observed_suffix}": metrics.precision_score(~y, ~is_predicted_positive),
        "Positive predictive value, at a prevalence of 1%": sensitivity
        / (sensitivity + 99 * (1 - specificity)),
        "Negative predictive value, at a prevalence of 1%": specificity
        / (specificity + (1 - sensitivity) / 99),
        "Calibration slope": sm.Logit(y, sm.add_constant(logit)).fit(disp=0).params[1],
        "Calibration intercept": sm.Logit(y, np.ones(300), offset=logit).fit(disp=0).params[0],
    }
    actual = clinical.estimate_diagnostic_measures(make_predictions(y, p), "yes", 0.9, 0.01)
    assert {name: estimate.value for name, estimate in actual.items()} == pytest.approx(expected)
    (_, false_positives), (_, true_positives) = metrics.confusion_matrix(y, p >= 0.2) / 300
    row = clinical.compute_net_benefit(make_predictions(y, p), "yes", [0.2]).iloc[0]
    assert row["model"].value == pytest.approx(true_positives - false_positives / 4)
    assert row["treat_all"] == pytest.approx(y.mean() - (1 - y.mean()) / 4)


def test_net_benefit_is_not_significant_for_random_probabilities():
    rng = np.random.default_rng(0)
    predictions = make_predictions(rng.random(300) < 0.3, rng.beta(3, 7, 300))
    curve = clinical.compute_net_benefit(predictions, "yes", np.arange(1, 16) / 20)
    assert all(row.model.low <= max(row.treat_all, 0) for row in curve.itertuples())


def test_criterion_by_site_gives_student_t_interval():
    y = np.arange(800) % 2 == 0
    site = np.arange(800) // 200
    site_accuracies = np.array([0.5, 0.6, 0.7, 0.8])
    is_correct = np.arange(800) % 200 < 200 * site_accuracies[site]
    actual = Criterion("balanced_accuracy", by_site=True).estimate(
        make_predictions(y, (y == is_correct).astype(float), site)
    )
    assert (actual.low, actual.high) == pytest.approx(
        stats.ttest_1samp(site_accuracies, 0).confidence_interval()
    )
