import numpy as np
import pandas as pd
import pytest
from scipy import stats

from oncobench import compare
from oncobench.data import load_cohort
from oncobench.data.own_cohort import read_cohort
from oncobench.errors import UserError
from oncobench.own import wording
from oncobench.stats.contingency import compute_cramers_v


def find_duplicates(X, y):
    reading = read_cohort(X, y, group="none")
    return reading.cohort, [item for item in reading.diagnostics if item.kind == "duplicates"]


def test_duplicate_check_finds_exact_and_near_copies(expression):
    X, y = expression()
    X.iloc[1] = X.iloc[0]
    X.iloc[45] = X.iloc[5] + np.random.default_rng(0).normal(0, 0.02, 60)
    cohort, [finding] = find_duplicates(X, y)
    assert finding.table[["sample", "twin", "identical"]].to_numpy().tolist() == [
        ["S0-000", "S0-001", True],
        ["S0-005", "S0-045", False],
    ]
    assert "The labels differ in 1" in finding.text
    assert cohort.groups.nunique() == 58


def test_duplicate_check_handles_fully_duplicated_cohort(expression):
    X, y = expression()
    twice = [pd.concat([part, part.rename(index="copy of {}".format)]) for part in (X, y)]
    assert find_duplicates(*twice)[0].groups.nunique() == 60


def test_duplicate_check_ignores_equal_sparse_profiles(expression):
    X, y = expression()
    mutations = (X - X.mean() > 2).astype(int)
    assert mutations.duplicated().any()
    assert not find_duplicates(mutations, y)[1]


@pytest.mark.parametrize("name", ["BRCA/mirna", "BRCA/methylation"])
def test_real_cohorts_have_no_diagnostics(name):
    cohort = load_cohort(f"starter/{name}")
    reading = read_cohort(cohort.X, cohort.y)
    assert not reading.leaking_columns
    assert not reading.diagnostics


def test_duplicate_check_finds_repeated_srbct_arrays():
    cohort = load_cohort("starter/SRBCT/array")
    correlation = np.triu(np.corrcoef(cohort.X), 1)
    expected = cohort.X.index.to_numpy()[np.argwhere(correlation > 0.95)]
    assert len(expected) == 2
    result = find_duplicates(cohort.X, cohort.y)[1][0].table[["sample", "twin"]]
    assert result.to_numpy().tolist() == expected.tolist()


def test_duplicate_check_finds_copy_number_copy_and_ignores_flat_profiles(expression):
    X, y = expression(genes=200)
    copy_numbers = (X - X.mean()).round().clip(-2, 2)
    copy_numbers.iloc[:8] = np.repeat([1.0, 0.0], [20, 180])
    copy_numbers.iloc[31] = copy_numbers.iloc[30]
    [finding] = find_duplicates(copy_numbers, y)[1]
    assert finding.table[["sample", "twin"]].to_numpy().tolist() == [["S0-030", "S0-031"]]


def test_cramers_v_matches_scipy_on_large_table():
    table = np.array([[400, 100, 50], [150, 300, 200]])
    v, p = compute_cramers_v(table)
    assert v == pytest.approx(stats.contingency.association(table), abs=0.003)
    assert p == 0.001
    assert compute_cramers_v(np.array([[10, 11], [11, 10]])) == (0, 1)


@pytest.fixture
def annotated_cohort(expression):
    X, y = expression()
    aligned = np.where(np.arange(60) % 10, pd.factorize(y)[0], 0)
    columns = {"Seq batch": aligned, "plate": np.arange(60) % 4, "wave": aligned}
    return X, y.to_frame().assign(**{k: [f"b{i}" for i in v] for k, v in columns.items()})


def list_finding_kinds(X, labels, **options):
    result = compare(X, labels, target="subtype", models=["gnb"], folds=3, **options)
    return [(f.kind, f.text.split("'")[1]) for f in result.findings if not f.withholds]


def test_confounded_batch_is_found_by_name_or_option(annotated_cohort):
    assert list_finding_kinds(*annotated_cohort) == [
        ("batch", "Seq batch"),
        ("association", "wave"),
    ]
    assert list_finding_kinds(*annotated_cohort, batch="wave") == [
        ("batch", "Seq batch"),
        ("batch", "wave"),
    ]
    with pytest.raises(UserError, match="Did you mean 'wave'"):
        list_finding_kinds(*annotated_cohort, batch="waves")


def test_batch_column_in_matrix_is_checked_and_excluded(annotated_cohort):
    X, labels = annotated_cohort
    result = compare(X.join(labels), target="subtype", batch="wave", models=["gnb"], folds=3)
    assert set(result.cohort.X) == set(X)
    assert result.controls["control"].str.contains("Seq batch|wave|plate").sum() == 3


def list_withholding_kinds(X, labels, **options):
    result = compare(X, labels, **{"models": ["lr"]} | options)
    assert result.beats_chance
    assert result.summary["quotable"] == result.quotable
    assert ("No score can be quoted" in wording.answer(result)[0]) != result.quotable
    return [finding.kind for finding in result.findings if finding.withholds]


@pytest.fixture
def noise(expression):
    return expression((50, 50), genes=120, signal=0, names=("a", "b"))


@pytest.mark.parametrize("column", ["batch", "SeqRun", "run_date"])
def test_explanatory_batch_withholds_score(noise, column):
    X, y = noise
    late = (y == "a") ^ (np.arange(100) % 10 == 0)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(100) + 400 * late, "D")
    labels = y.to_frame().assign(**{column: dates if "date" in column else late + 1})
    shifted = X + np.outer(late, np.resize([1, -1], 120))
    assert list_withholding_kinds(shifted, labels, target="subtype") == ["batch"]
    assert list_withholding_kinds(shifted, labels, target="subtype", keep=[column]) == []


def test_mild_batch_imbalance_does_not_withhold_score(expression):
    X, y = expression((50, 50), signal=2, names=("a", "b"))
    labels = y.to_frame().assign(batch=(y == "a") ^ (np.arange(100) % 10 < 3))
    assert list_withholding_kinds(X, labels, target="subtype") == []


def test_multivariate_missingness_withholds_score(noise):
    X, y = noise
    absent = np.random.default_rng(0).random(X.shape) < np.where(y == "a", 0.3, 0.02)[:, None]
    assert compare(X.mask(absent, -999), y, dry_run=True).cohort.X.count().sum() == (~absent).sum()
    assert list_withholding_kinds(X.mask(absent, -999), y, models=["gnb"]) == ["missingness"]


def test_modality_measured_in_one_class_withholds_score(noise):
    X, y = noise
    result = compare({"rna": X, "protein": X[:52] + 1}, y, models=["gnb", "rf"])
    assert [finding.kind for finding in result.findings if finding.withholds] == ["missingness"]
    assert result.always_wrong.empty
    with pytest.warns(UserWarning, match="not biology"):
        result.model.predict({"rna": X, "protein": X + 1})


def test_log_scale_depth_withholds_score(noise):
    X, y = noise
    assert list_withholding_kinds(X.clip(lower=0) + (y == "a").to_numpy()[:, None], y) == ["depth"]
