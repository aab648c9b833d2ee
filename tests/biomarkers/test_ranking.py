import numpy as np
import pytest
from scipy import stats

from oncobench import Cohort
from oncobench.biomarkers.ranking import compute_t_statistics


def test_class_statistic_equals_students_t_without_missing_values(make_study):
    study = make_study("classes", 40)
    X, y = study.X.copy(), study.labels["y"]
    X.iloc[::3, 0] = np.nan
    X["constant"], X["one_class"] = 1.5, X["G1"].where(y == "a")
    statistics = compute_t_statistics(Cohort.from_frames(X, y))
    genes = X[study.X.columns]
    expected = stats.ttest_ind(genes[y == "b"], genes[y == "a"], nan_policy="omit").statistic
    assert statistics["b"].tolist() == pytest.approx([*expected, 0, 0], abs=1e-4)
    assert statistics["a"].tolist() == pytest.approx(-statistics["b"])


@pytest.mark.parametrize("task", ["survival", "continuous"])
def test_statistic_is_positive_for_high_risk_or_value(task, make_study):
    study = make_study(task)
    study.X["G0"] *= -1
    (statistics,) = compute_t_statistics(study.read().cohort).T.itertuples(index=False)
    assert statistics.G0 == min(statistics) < -3
    assert min(statistics.G1, statistics.G2) > 3
