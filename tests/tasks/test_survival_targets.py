"""Estimators get scikit-survival's records, so its own estimators work in a grid."""

import numpy as np
import pandas as pd
import pytest
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.util import Surv

from oncobench import Cohort, Grid, KFold, Model, evaluate
from oncobench.models.steps import TopFeatures
from oncobench.models.survival.cox import RidgeCox
from oncobench.tasks.survival import Survival


@pytest.fixture
def study():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(90, 6)), index=[f"P{number}" for number in range(90)])
    time = np.floor(pd.Series(rng.exponential(10 * np.exp(-X[0])), X.index))
    event = pd.Series(rng.random(90) < 0.7, X.index)
    return Cohort.from_frames(X, Survival.make_labels(event, time), task=Survival), event, time


def test_cohort_targets_equal_scikit_survival_records(study):
    cohort, event, time = study
    assert set(event[time == 0]) == {True, False}
    assert np.array_equal(cohort.targets, Surv.from_arrays(event, time))
    assert cohort.classes == []


def test_scikit_survival_estimators_run_in_a_grid(study):
    models = [
        Model("sksurv", CoxPHSurvivalAnalysis(alpha=1.0)),
        Model("without_baseline", CoxnetSurvivalAnalysis(alphas=[0.05])),
        Model("ridge", RidgeCox(1.0)),
    ]
    grid = Grid(models, steps=[TopFeatures(3, by="survival")], task="survival")
    results = evaluate(study[0], grid, KFold(3))

    assert set(results.scores()["status"]) == {"ok"}
    actual, expected = results.one(model="sksurv"), results.one(model="ridge")
    assert actual.score() > 0.65
    assert actual.score() == pytest.approx(expected.score(), abs=0.002)
    assert actual.proba == pytest.approx(expected.proba, abs=0.001)
    baseline = results.one(model="kaplan_meier")
    assert baseline.score() == 0.5
    assert np.array_equal(results.one(model="without_baseline").proba, baseline.proba)


def test_survival_estimator_accepts_any_field_names_and_rejects_plain_numbers(study):
    cohort, event, time = study
    renamed = Surv.from_arrays(event, time, name_event="died", name_time="months")
    expected = RidgeCox(1.0).fit(cohort.X, cohort.targets).coef_
    assert RidgeCox(1.0).fit(cohort.X, renamed).coef_ == pytest.approx(expected)
    with pytest.raises(ValueError, match="structured array"):
        RidgeCox(1.0).fit(cohort.X, time)
