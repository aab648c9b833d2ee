"""The shortcuts that keep many thousands of samples practical."""

import numpy as np
from sklearn.svm import SVC

from oncobench import compare
from oncobench.data.own_cohort import read_cohort
from oncobench.models.svm import SupportVectorMachine
from oncobench.own import manuscript, model_selection


def test_duplicate_check_finds_only_true_pair_among_thousands(simulate):
    cohort = simulate(n=3200, p=300)
    X = cohort.X.copy()
    X.iloc[7] = X.iloc[3000] + 0.1 * X.iloc[5]
    (finding,) = read_cohort(X, cohort.y).diagnostics
    assert finding.table[["sample", "twin"]].to_numpy().tolist() == [["S0007", "S3000"]]


def test_subsampled_svm_keeps_rare_class_and_matches_svc():
    y = np.repeat([0, 1, 2], [600, 300, 8])
    X = np.random.default_rng(0).normal(size=(len(y), 5)) + y[:, None]
    model = SupportVectorMachine(max_rows=200).fit(X, y)
    is_kept = np.isin(X[:, 0], model.rows_[:, 0])
    assert (is_kept.sum(), is_kept[y == 2].all()) == (200, True)
    np.testing.assert_array_equal(model.predict(X), SVC().fit(X[is_kept], y[is_kept]).predict(X))


def test_subsampling_is_reported_and_skips_named_models(expression, monkeypatch):
    monkeypatch.setattr(model_selection, "MAX_TRAINING_ROWS", 30)
    result = compare(*expression(), folds=2)
    assert len(result.candidates) == 7
    assert model_selection.SUBSAMPLING_NOTE in manuscript.methods(result)
    assert model_selection.SUBSAMPLING_NOTE not in manuscript.methods(
        compare(*expression(), models=["svm"], folds=2)
    )
