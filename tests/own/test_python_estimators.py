"""``compare`` and ``evaluate`` take scikit-learn's estimators, pipelines and splitters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from sklearn import model_selection as splitters
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from oncobench import Grid, Holdout, KFold, compare, evaluate, load_model
from oncobench.errors import UserError


def make_selecting_pipeline(columns, estimator=None):
    selector = make_column_transformer((StandardScaler(), columns))
    return make_pipeline(selector, estimator or LogisticRegression())


def test_bare_estimators_get_distinct_names_and_scikit_learn_predictions(simulate):
    cohort, splitter = simulate(), splitters.StratifiedKFold(3)
    estimators = [LogisticRegression(), LogisticRegression(C=0.01)]
    results = evaluate(cohort, estimators, splitter)
    for name, estimator in zip(
        ["LogisticRegression", "LogisticRegression_2"], estimators, strict=True
    ):
        expected = splitters.cross_val_predict(
            estimator, cohort.X, cohort.y, cv=splitter, method="predict_proba"
        )
        np.testing.assert_allclose(results.one(model=name).proba, expected, atol=1e-3)


@pytest.mark.parametrize(
    "selector",
    [
        make_column_transformer(("passthrough", ["f1", "f3"])),
        make_column_transformer(("passthrough", make_column_selector("f[13]$"))),
        FunctionTransformer(lambda table: table[["f1", "f3"]]),
    ],
)
def test_pipeline_selects_by_name_in_each_cohort(simulate, selector):
    cohort = simulate()
    reordered = replace(cohort, name="reordered", X=cohort.X.iloc[:, ::-1])
    folds = KFold(2).split(cohort)[cohort.name]
    models = {"mine": make_pipeline(selector, LogisticRegression())}
    grid = Grid(models, [RandomOverSampler()], baselines=False)
    runs = evaluate([cohort, reordered], grid, {cohort.name: folds, "reordered": folds})
    subset = cohort.select_subset(features=["f1", "f3"])
    (expected,) = evaluate(subset, replace(grid, models=LogisticRegression()), {cohort.name: folds})
    for run in runs:
        np.testing.assert_allclose(run.test.proba, expected.test.proba, atol=1e-3)


def test_selecting_pipeline_saves_loads_and_predicts_reordered_columns(expression, tmp_path):
    X, y = expression(signal=1, genes=12)
    selector = make_column_transformer(
        (StandardScaler(), ["GENE7", "GENE2"]), (StandardScaler(), make_column_selector("GENE1"))
    )
    pipeline = make_pipeline(selector, LogisticRegression())
    compare(X, y, models=[pipeline], folds=2).save(tmp_path, report=False)
    new = expression(signal=1, genes=12, seed=1)[0]
    actual = load_model(tmp_path).predict_proba(new.iloc[:, ::-1])
    np.testing.assert_allclose(actual, pipeline.fit(X, y).predict_proba(new), atol=1e-3)


def test_regression_pipeline_has_no_class_probabilities(make_study):
    study = make_study("continuous", 40)
    model = study.compare(models=make_selecting_pipeline(["G0"], Ridge()), folds=2).model
    with pytest.raises(UserError, match="no class probabilities"):
        model.predict_proba(study.X)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (["GENE1", "gene2"], {}, "not features: gene2.*\nDid you mean 'GENE2'"),
        ([0, 1], {}, "by position"),
        (["GENE1"], {"panel": 3}, "Omit panel"),
    ],
)
def test_compare_refuses_selection_that_it_cannot_honour(expression, columns, options, message):
    with pytest.raises(UserError, match=message):
        compare(*expression(), models=[make_selecting_pipeline(columns)], **options)


def test_grid_refuses_steps_with_selection_by_name():
    pipeline = make_selecting_pipeline(["f1"])
    with pytest.raises(UserError, match="Put the steps in its pipeline"):
        Grid([pipeline], steps=[StandardScaler()])
    with pytest.raises(UserError, match="steps get arrays"):
        Grid(["lr"], steps=[pipeline[0]])


def test_splitter_refers_to_input_order(expression):
    X, y = (table.sample(frac=1, random_state=0) for table in expression(genes=12, signal=0))
    expected = pd.Series(np.arange(len(y)) % 3, y.index)
    result = compare(X, y, models=["gnb"], folds=splitters.PredefinedSplit(expected))
    assert dict(zip(result.test.sample, result.test.fold, strict=True)) == expected.to_dict()
    assert result.notebook_parameters["folds"].startswith("PredefinedSplit(")


def test_repeated_splitter_gives_repeats_and_takes_the_seed(simulate):
    def list_folds():
        splitter = splitters.RepeatedStratifiedKFold(n_splits=2, n_repeats=2)
        (run,) = evaluate(simulate(), Grid(["gnb"], baselines=False), splitter)
        return [(fold.repeat, fold.test.tolist()) for fold in run.folds]

    assert [repeat for repeat, _ in list_folds()] == [0, 0, 1, 1]
    assert list_folds() == list_folds()


def test_group_splitter_gets_the_patients(simulate):
    cohort = simulate(per_patient=2)
    splitter = splitters.StratifiedGroupKFold(3, shuffle=True)
    (run,) = evaluate(cohort, Grid(["gnb"], baselines=False), splitter)
    fold_counts = pd.Series(run.test.fold).groupby(cohort.groups.to_numpy()).nunique()
    assert (len(run.folds), fold_counts.max()) == (3, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": splitters.StratifiedKFold(3, shuffle=True)}, "folds=StratifiedKFold.*patients"),
        ({"folds": KFold(3, grouped=False)}, "grouped=False"),
        ({"folds": splitters.GroupShuffleSplit(3)}, "more often than others"),
        ({"folds": splitters.GroupShuffleSplit(1)}, "folds tests only"),
        ({"folds": Holdout()}, "folds tests only"),
        ({"folds": splitters.GroupKFold(99)}, "folds=GroupKFold.*cannot split"),
        ({"folds": splitters.PredefinedSplit([0, 1] * 50)}, "does not match the 90 samples"),
        ({"folds": splitters.GroupKFold(3), "repeats": 2}, "Omit repeats"),
    ],
)
def test_compare_refuses_invalid_splitter(simulate, options, message):
    cohort = simulate(per_patient=2)
    with pytest.raises(UserError, match=message):
        compare(cohort.X, cohort.y, group=cohort.groups, **options)


def test_compare_refuses_leave_one_out_for_survival(make_study):
    with pytest.raises(UserError, match="folds tests one patient at a time"):
        make_study("survival", 40).compare(folds=splitters.LeaveOneOut())


def test_evaluate_refuses_patient_on_both_sides_in_two_matrices(simulate):
    cohort = simulate(cancer="BRCA")
    other = replace(cohort.select_subset(cohort.X.index[::-1]), name="other")
    with pytest.raises(UserError, match=r"split=KFold.*both the training and the test"):
        evaluate([cohort, other], ["gnb"], splitters.KFold(3))
    with pytest.raises(UserError, match="cohorts takes Cohort objects, not DataFrame"):
        evaluate(cohort.X, ["gnb"])
