"""``compare``, ``validate`` and ``predict`` take arrays, lists and AnnData objects."""

import anndata
import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from oncobench import compare, load_model, predict, validate
from oncobench.data.own_cohort import read_cohort
from oncobench.errors import UserError
from oncobench.stats.survival import make_survival_target

SCALED_POSITIONAL_PIPELINE = make_pipeline(
    StandardScaler(), make_column_transformer(("passthrough", [2])), LogisticRegression()
)
QUICK = {"models": ["gnb"], "folds": 2}


@pytest.fixture(scope="module")
def data(expression):
    """A matrix in no sorted order, its labels, and patients with two samples each."""
    X, y = expression((14, 14), genes=12, signal=3)
    patients = pd.Series(np.arange(len(y)) // 2, y.index)
    order = np.random.default_rng(0).permutation(len(y))
    return X.iloc[order], y.iloc[order], patients.iloc[order]


def make_anndata(X, **obs):
    values = sparse.csr_matrix(X.to_numpy())
    return anndata.AnnData(values, pd.DataFrame(obs, X.index), pd.DataFrame(index=X.columns))


def reset_index(table):
    return table.reset_index(drop=True)


INPUTS = {
    "arrays": lambda X, y, g: (X.to_numpy(), y.to_numpy(), {"group": g.to_numpy()}),
    "lists": lambda X, y, g: (X.to_numpy().tolist(), list(y), {"group": list(g)}),
    "sparse": lambda X, y, g: (sparse.csc_array(X), y.to_numpy()[:, None], {"group": g}),
    "frame and lists": lambda X, y, g: (X, list(y), {"group": list(g)}),
    "categorical": lambda X, y, g: (X, pd.Categorical(y), {"group": g}),
    "array and series": lambda X, y, g: (X.to_numpy(), y, {"group": g}),
    "series in other orders": lambda X, y, g: (X, y[::-1], {"group": g.sort_index()}),
    "row numbers": lambda X, y, g: (reset_index(X), list(y), {"group": reset_index(g)}),
    "transposed": lambda X, y, g: (X.T, list(y), {"group": g, "samples_in": "columns"}),
    "transposed array": lambda X, y, g: (X.to_numpy().T, y, {"group": g, "samples_in": "columns"}),
    "only transposed arrays": lambda X, y, g: (
        X.to_numpy().T,
        y.to_numpy(),
        {"group": g.to_numpy(), "samples_in": "columns"},
    ),
    "series derived from column": lambda X, y, g: (
        X,
        table := pd.DataFrame({"subtype": y, "biopsy": g.astype(str) + "-" + y.index}),
        {"group": table["biopsy"].str.split("-").str[0], "target": "subtype"},
    ),
    "array and table": lambda X, y, g: (
        X.to_numpy(),
        table := reset_index(pd.DataFrame({"patient": g, "subtype": y})),
        {"group": table["patient"], "target": "subtype"},
    ),
    "obs names": lambda X, y, g: (
        make_anndata(X, subtype=pd.Categorical(y), sample=g),
        None,
        {"group": "sample", "target": "subtype"},
    ),
    "obs series": lambda X, y, g: (
        adata := make_anndata(X, subtype=y, donor=g),
        adata.obs["subtype"],
        {"group": adata.obs["donor"]},
    ),
    "anndata and lists": lambda X, y, g: (make_anndata(X), list(y), {"group": list(g)}),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_each_sample_keeps_its_label_and_patient(data, kind):
    X, y, patients = data
    matrix, labels, options = INPUTS[kind](*data)
    cohort = read_cohort(matrix, labels, **options).cohort
    np.testing.assert_array_equal(cohort.X, X.astype(np.float32))
    assert cohort.y.tolist() == y.tolist()
    assert pd.factorize(cohort.groups)[0].tolist() == pd.factorize(patients)[0].tolist()


def test_group_series_is_matched_by_id_to_files(data, tmp_path):
    X, y, patients = data
    X.join(y).to_csv(tmp_path / "cohort.csv")
    cohort = read_cohort(tmp_path / "cohort.csv", target="subtype", group=patients[::-1]).cohort
    assert pd.factorize(cohort.groups)[0].tolist() == pd.factorize(patients)[0].tolist()


def test_survival_records_give_time_and_event(make_study):
    study = make_study("survival", 60)
    records = make_survival_target(study.labels["dead"] == 1, study.labels["months"])
    cohort = read_cohort(study.X.to_numpy(), records).cohort
    np.testing.assert_allclose(cohort.y, study.read().cohort.y)


REVERSED_IDS = np.arange(28)[::-1]
INVALID_INPUTS = [
    (
        lambda X, y, g: (
            {"first": reset_index(X).assign(sample_id=REVERSED_IDS), "second": X.to_numpy()},
            list(y),
            {},
        ),
        "matrices has its sample ids in the column 'sample_id'",
    ),
    (
        lambda X, y, g: (
            X.to_numpy(),
            pd.DataFrame({"sample_id": REVERSED_IDS, "y": list(y)}),
            {"target": "y", "id_column": "sample_id"},
        ),
        "labels has its sample ids in the column 'sample_id'",
    ),
    (lambda X, y, g: (X, y[::-1], {"folds": PredefinedSplit([0, 1] * 14)}), "samples or order"),
    (lambda X, y, g: (X, y, {"models": {"clinical": LogisticRegression()}}), "is reserved"),
    (lambda X, y, g: (X, y, {"models": [SCALED_POSITIONAL_PIPELINE]}), "by position"),
    (lambda X, y, g: (X, list(y)[1:], {}), "labels has 27 samples and matrices has 28"),
    (lambda X, y, g: (X.T, list(y), {}), 'samples_in="columns"'),
    (lambda X, y, g: (X, y[::-1], {"group": list(g)}), "group has no sample ids.*same order"),
    (lambda X, y, g: (X, list(y), {"group": g[::-1]}), "labels has no sample ids.*same order"),
    (lambda X, y, g: ([X, X[::-1]], list(y), {}), "labels has no sample ids.*same order"),
    (lambda X, y, g: (X.to_numpy(), __file__, {}), "matrices has no .* labels is a file"),
    (lambda X, y, g: (X.set_axis([0, 1] * 14), list(y), {}), "index of matrices repeats"),
    (lambda X, y, g: (X, y, {"group": g[1:]}), "group does not match"),
    (lambda X, y, g: (X, y, {"batch": reset_index(g)}), "batch does not match"),
    (
        # The ids are the same integers as the row numbers, in another order.
        lambda X, y, g: (
            X.assign(y=y).set_axis(pd.Index(range(27, -1, -1), name="sample")),
            None,
            {"target": "y", "group": reset_index(g)},
        ),
        "group does not match",
    ),
    (lambda X, y, g: (X, y, {"group": g.to_frame()}), "group must be"),
    (lambda X, y, g: (X, np.eye(28), {}), "labels must be"),
    (lambda X, y, g: (X.to_numpy()[0], y, {}), r"matrices must be .* shape \(12,\)"),
    (lambda X, y, g: ([[1, 2], [3]], y, {}), "rows of matrices"),
    (lambda X, y, g: (X, None, {"target": y}), "target must be a column's name"),
    (lambda X, y, g: (X, y, {"covariates": X}), "covariates must be a list of names"),
    (lambda X, y, g: (X, y, {"shared_with": X.to_numpy()}), "shared_with is an array"),
    (lambda X, y, g: (X, y, {"seed": None}), "seed must be an integer"),
    (lambda X, y, g: (X, y, {"folds": "3"}), "folds must be"),
    (lambda X, y, g: (X, y, {"models": [LogisticRegression]}), "models takes"),
    (lambda X, y, g: (X, y, {"resamplers": [3]}), "resamplers takes"),
    (lambda X, y, g: ("absent.csv", y, {}), "absent.csv does not exist in the working directory"),
]


@pytest.mark.parametrize(("make_inputs", "message"), INVALID_INPUTS)
def test_invalid_input_names_its_argument(data, make_inputs, message):
    matrix, labels, options = make_inputs(*data)
    with pytest.raises(UserError, match=message):
        compare(matrix, labels, **options, dry_run=True)


def test_model_of_arrays_predicts_and_validates_only_arrays_of_its_width(expression, tmp_path):
    X, y = expression(signal=3, genes=12)
    compare(X.to_numpy(), list(y), **QUICK).model.save(tmp_path)
    model = load_model(tmp_path)
    new, new_y = (table[::-1] for table in expression(signal=3, genes=12, seed=1))
    proba = model.predict_proba(new.to_numpy())
    assert (proba.idxmax(axis=1) == reset_index(new_y)).mean() > 0.9
    assert validate(model, new.to_numpy(), list(new_y)).score.value > 0.9
    with pytest.raises(UserError, match="matrices is an array of 11 unnamed columns"):
        predict(model, new.to_numpy()[:, 1:])


def test_model_of_two_arrays_of_one_width_predicts(data):
    X, y, _ = data
    arrays = [X.to_numpy()[:, :6], X.to_numpy()[:, 6:]]
    assert len(compare(arrays, list(y), **QUICK, repeats=1).model.predict(arrays)) == len(y)


def test_validation_keeps_minority_class_as_positive_after_resampling(expression):
    X, y = expression((24, 12), genes=12, signal=3)
    result = compare(X, y, **QUICK, repeats=1, resamplers=[RandomOverSampler()])
    new_X, new_y = expression((10, 20), genes=12, signal=3, seed=1)
    assert result.positive == y.value_counts().idxmin()
    assert validate(result.model, new_X, new_y).positive == result.positive


def test_own_model_with_builtin_name_and_no_probabilities_is_reported_as_such(data):
    X, y, _ = data
    result = compare(X, y, models={"svm": SVC()}, folds=2, repeats=1)
    assert result.notebook_parameters["models"] == ["svm (your own)"]
    assert "gives no probabilities" in result.model.rule()
    with pytest.raises(UserError, match="'svm' has no predict_proba"):
        result.model.predict_proba(X)


def test_model_reads_covariates_and_labels_from_obs(make_study):
    def convert(study):
        age = np.random.default_rng(0).normal(60, 8, len(study.X)).round()
        return study.X.assign(age=age), make_anndata(study.X, y=study.labels["y"], age=age)

    training = convert(make_study("classes", 60))[1]
    model = compare(training, target="y", covariates=["age"], **QUICK).model
    assert "clinical:age" in model.features
    table, adata = convert(make_study("classes", 40, seed=1))
    expected = model.predict(table)
    pd.testing.assert_frame_equal(model.predict(adata), expected)
    proba = model.predict_proba(adata)
    assert (list(proba), list(proba.index)) == (model.classes, list(table.index))
    np.testing.assert_array_equal(proba, expected[["p_a", "p_b"]])
    assert validate(model, adata).beats_chance
    with pytest.raises(UserError, match="unnamed columns"):
        model.predict(table.to_numpy())


@pytest.mark.parametrize("function", [predict, validate])
def test_bare_estimator_is_refused_as_saved_model(data, function):
    with pytest.raises(UserError, match=r"model must be .* not LogisticRegression"):
        function(LogisticRegression(), data[0])
