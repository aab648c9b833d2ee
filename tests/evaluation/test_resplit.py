import numpy as np
import pandas as pd
import pytest
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import SMOTE
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from oncobench import Cohort
from oncobench.errors import UserError
from oncobench.papers.senthil_kumar.training_sets import build_training_sets


def make_cohort(cases=100, shift=1.5):
    rng = np.random.default_rng(0)
    index = pd.Index([f"v{i}" for i in range(400)])
    is_case = np.arange(400) < cases
    X = rng.normal(size=(400, 3)) + shift * is_case[:, None]
    X[rng.random(X.shape) < 0.05] = np.nan
    y = pd.Series(np.where(is_case, "case", "control"), index)
    genes = pd.Series([f"G{i % 40}" for i in range(400)], index)
    return Cohort("variants", pd.DataFrame(X, index, list("abc")), y, genes)


def test_training_set_matches_imblearn_on_training_rows():
    cohort = make_cohort()
    sets, reasons = build_training_sets(cohort, ["none", "smote_enn"])
    training_set = sets["smote_enn"]
    assert not reasons
    assert training_set.held_out.equals(sets["none"].held_out)
    assert cohort.y[training_set.held_out].value_counts().to_dict() == {"control": 90, "case": 30}

    train = cohort.X.drop(training_set.held_out)
    imputer = SimpleImputer(strategy="median").fit(train)
    sampler = SMOTEENN(smote=SMOTE(random_state=0))
    X, y = sampler.fit_resample(imputer.transform(train), cohort.y[train.index].to_numpy())
    scaler = StandardScaler().fit(X)
    expected = scaler.transform(
        np.vstack([X, imputer.transform(cohort.X.loc[training_set.held_out])])
    )
    np.testing.assert_allclose(training_set.cohort.X, expected, atol=1e-9)
    assert training_set.cohort.y.tolist() == [*y, *cohort.y[training_set.held_out]]


def test_resplit_is_70_20_10_with_synthetic_rows_outside_holdout():
    cohort = make_cohort()
    training_set = build_training_sets(cohort, ["borderline_smote"])[0]["borderline_smote"]
    fold, ids = training_set.resplit_fold, training_set.cohort.X.index
    assert [len(fold.train), len(fold.validation), len(fold.test)] == [294, 84, 42 + 120]
    assert sorted([*fold.train, *fold.validation, *fold.test]) == list(range(540))
    resplit_test_ids = ids[fold.test].difference(training_set.held_out)
    assert 0 < resplit_test_ids.isin(cohort.X.index).sum() < len(resplit_test_ids) == 42
    real = ids.intersection(cohort.X.index)
    assert training_set.cohort.groups[real].tolist() == cohort.groups[real].tolist()
    assert training_set.cohort.groups.drop(real).nunique() == 140


def test_build_training_sets_reports_small_class_and_rejects_weighting():
    sets, reasons = build_training_sets(make_cohort(cases=8), ["none"])
    assert not sets
    assert "too few rows" in reasons["none"]
    with pytest.raises(UserError, match="creates no training set"):
        build_training_sets(make_cohort(), ["cost"])
