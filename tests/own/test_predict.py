import numpy as np
import pandas as pd
import pytest

from oncobench import compare
from oncobench.data import load_cohort
from oncobench.errors import UserError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(scope="module")
def model(expression):
    return compare(*expression(signal=2), models=["lr"]).model


@pytest.fixture
def new(expression):
    return expression(signal=2, seed=1)[0]


def test_predict_matches_features_by_name_in_any_layout(model, expression):
    X, y = expression(signal=2, seed=1)
    table = model.predict(X)
    assert list(table) == ["sample", "predicted", "p_Basal", "p_Her2", "p_LumA"]
    assert (table["predicted"] == y.to_numpy()).mean() > 0.9
    other = X.assign(EXTRA=1.0).sample(frac=1, axis=1, random_state=0).T
    pd.testing.assert_frame_equal(model.predict(other), table)
    pd.testing.assert_frame_equal(model.predict(X[:1]), table[:1], atol=1e-6)


def test_predict_reports_and_limits_missing_fraction(model, new):
    notes = model.predict(new.iloc[:, :54]).attrs["notes"]
    assert notes[-1].startswith("10.0% of the model's 60 features are missing (GENE54")
    with pytest.raises(UserError, match="missing: 50%, where the limit is 25%"):
        model.predict(new.iloc[:, :30])
    with pytest.raises(UserError, match="none of the model's features"):
        model.predict(new.add_prefix("ENSG"), samples_in="rows")


@pytest.mark.parametrize(
    "change",
    [np.exp2, lambda X: X * np.log10(2), lambda X: X - X.mean(), lambda X: X + 4],
)
@pytest.mark.parametrize("count", [2, 60])
def test_predict_rejects_another_scale(model, new, change, count):
    with pytest.raises(UserError, match="on another scale"):
        model.predict(change(new)[:count])


def test_linear_scale_model_rejects_logarithms(expression, new):
    X, y = expression()
    with pytest.raises(UserError, match="on another scale"):
        compare(np.exp2(X), y, models=["gnb"]).model.predict(new)


def test_force_predicts_with_warning(model, new):
    with pytest.warns(UserWarning, match="on another scale"):
        assert model.predict(new + 4, force=True)["predicted"].notna().all()


def test_predict_warns_of_shifted_batch(model, new):
    with pytest.warns(UserWarning, match="another batch or pipeline"):
        assert model.predict(new + 0.6)["predicted"].notna().all()


def test_predict_leaves_few_invalid_samples_blank(model, new):
    new.iloc[0, 5:], new.iloc[1] = np.nan, np.exp2(new.iloc[1])
    with pytest.warns(UserWarning, match="Not predicted: 1 of 60 samples"):
        table = model.predict(new).set_index("sample")
    assert table[:2].isna().all(axis=None)
    assert table[2:].notna().all(axis=None)


def test_predict_rejects_clinical_column_in_other_units(expression):
    X, y = expression(genes=12)
    X["age"], X["days"] = np.resize([30, 44, 80, 61], 60), np.resize([9e4, 3e4, 1e3], 60)
    model = compare(X, y, models=["gnb"], keep="age,days").model
    assert model.predict(X[-1:])["predicted"].notna().all()
    with pytest.raises(UserError, match="age averages"):
        model.predict(X.assign(age=X["age"] * 12))


def test_predict_allows_missing_modality_only_as_in_training(expression, new):
    X, y = expression()
    protein = expression(genes=20, seed=2)[0].set_axis(X.index).add_prefix("P")
    complete_model = compare({"rna": X, "protein": protein}, y, models=["auto"]).model
    with pytest.raises(UserError, match="features of protein missing: 100%"):
        complete_model.predict({"rna": new})
    partial_model = compare({"rna": X, "protein": protein[::2]}, y, models=["auto"]).model
    assert partial_model.predict({"rna": new})["predicted"].notna().all()


def test_predict_warns_if_model_did_not_beat_chance(expression, new):
    model = compare(*expression(signal=0), models=["gnb"]).model
    with pytest.warns(UserWarning, match="not shown to beat chance"):
        model.predict(expression(signal=0, seed=1)[0])


@pytest.mark.parametrize("name", ["BRCA/mirna", "BRCA/methylation", "SRBCT/array"])
def test_predict_accepts_real_samples_of_same_cohort(name):
    cohort = load_cohort(f"starter/{name}")
    model = compare(cohort.X[::2], cohort.y, models=["lr"], folds=2).model
    assert model.predict(cohort.X[1::2])["predicted"].notna().all()


@pytest.fixture(scope="module")
def breast():
    cohort = load_cohort("starter/BRCA/rnaseq_log")
    return cohort.X[::3], cohort.y, cohort.X[1::6]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X * np.log(2), "another scale"),
        (lambda X: X * (np.arange(X.shape[1]) % 5 > 0), "zeros where"),
        (lambda X: X.set_axis(np.roll(X.columns, 1), axis=1), "pattern of values"),
    ],
)
@pytest.mark.parametrize("count", [1, 100])
def test_predict_rejects_corrupted_input(breast, change, message, count):
    X, y, new = breast
    with pytest.raises(UserError, match=message):
        compare(X, y, models=["gnb"], folds=2).model.predict(change(new)[:count])


def test_predict_detects_permuted_names_in_standardised_values(breast):
    X, y, new = breast
    model, new = (
        compare(standardize_columns(X), y, models=["gnb"], folds=2).model,
        standardize_columns(new),
    )
    with pytest.raises(UserError, match="pattern of values"):
        model.predict(new.set_axis(np.roll(new.columns, 1), axis=1))


def standardize_columns(X):
    return (X - X.mean()) / X.std()


def test_drift_reference_contains_no_sample(expression):
    X, y = expression()
    X.iloc[0] += 20 * np.resize([1, -1], 60)
    profile = compare(X, y, models=["gnb"]).model.references[0].profile
    rows = standardize_columns(X[sorted(X)]).to_numpy()
    assert abs(np.corrcoef(rows, profile.axes)[:60, 60:]).max() < 0.9


def test_predict_rejects_unknown_category_level(expression, new):
    X, y = expression()
    model = compare(X.assign(er=["Positive", "Negative"] * 30), y, models=["lr"], keep="er").model
    new = expression(seed=1)[0]
    with pytest.raises(UserError, match=r"'er' that was not seen in training \(Pos, Neg\)"):
        model.predict(new.assign(er=["Pos", "Neg"] * 30))
    with pytest.warns(UserWarning, match="Not predicted: 1 of 60"):
        table = model.predict(new.assign(er=["Pos", "unknown", *["POSITIVE"] * 58]))
    assert table["predicted"].isna().tolist() == [True] + [False] * 59


def test_predict_keeps_samples_with_any_id(model, new):
    ids = [*(f"TCGA-A1-A{i:03}-01" for i in range(58)), "Biopsy", "Failed1"]
    new.iloc[-1] = np.nan
    with pytest.warns(UserWarning, match="Not predicted: 1 of 60"):
        assert model.predict(new.set_axis(ids).T)["sample"].tolist() == ids
