"""The numbers in coefficients.csv reproduce the saved model's predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from oncobench import Grid, Model, load_model
from oncobench.biomarkers.panels import Panel
from oncobench.data.own_cohort import read_cohort
from oncobench.evaluation.folds import to_fold_data
from oncobench.evaluation.results import Run
from oncobench.models.steps import TopFeatures
from oncobench.own.coefficients import describe_formula, get_coefficients
from oncobench.own.refitting import get_count_matrix_ids, refit_model
from oncobench.report.tables import write_csv
from oncobench.stats.estimates import Estimate

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROW_COUNT, COLUMN_COUNT = 120, 24
VALUE_OPTIONS = {"counts": "counts", "intensities": "intensities"}
LINEAR_MODELS = {
    "binary": ["auto", "concat", "lr", "weka_logistic", "weka_simplelogistic"],
    "multiclass": ["auto", "concat", "lr", "weka_logistic", "weka_simplelogistic"],
    "survival": ["auto", "cox", "coxnet"],
    "continuous": ["auto", "lr", "enet"],
}
QUICK_MODELS = {"auto", "lr", "cox"}
# Each case is the kinds of its matrices and the size of its panel.
INPUTS = {
    "counts": (["counts"], None),
    "counts_panel": (["counts"], 6),
    "mutations": (["mutations"], None),
    "heavy_tails": (["skewed"], None),
    "matrices": (["counts", "intensities", "mutations", "skewed", "clinical"], None),
    "matrices_panel": (["counts", "second_counts", "normal", "clinical"], 12),
}


def simulate_matrix(kind, latent, rng):
    """Return a matrix whose first columns depend on ``latent``."""
    shape = (len(latent), COLUMN_COUNT)
    values = rng.normal(size=shape)
    values[:, :4] += np.outer(latent, [1, -1, 0.7, -0.7])
    if kind == "clinical":
        stage = rng.choice(["early", "middle", "late"], len(latent))
        return pd.DataFrame({"age": 60 + 8 * values[:, 0], "stage": stage}, latent.index)
    if kind.endswith("counts"):
        depth = rng.uniform(0.5, 2, (len(latent), 1))
        abundance = np.resize([30, 3, 300, 10, 30_000], COLUMN_COUNT)
        values = rng.poisson(depth * abundance * np.exp(0.5 * values))
    elif kind == "mutations":
        values = values > np.resize([0.5, 2.2, 2.2], COLUMN_COUNT)
    elif kind == "intensities":
        values = np.exp2(18 + values) * (rng.random(shape) > 0.05)
    elif kind == "skewed":
        values = np.exp(np.linspace(0.3, 2, COLUMN_COUNT) * values)
    columns = [f"{kind.upper()}{index}" for index in range(COLUMN_COUNT)]
    return pd.DataFrame(values.astype(float), latent.index, columns)


def simulate_cohort(kinds, seed):
    """Return matrices by name, with missing values and missing matrices, and every outcome."""
    rng = np.random.default_rng(seed)
    samples = pd.Index([f"S{index:03}" for index in range(ROW_COUNT)], name="sample")
    latent = pd.Series(rng.normal(size=ROW_COUNT), samples)
    matrices = {}
    for index, kind in enumerate(kinds):
        matrix = simulate_matrix(kind, latent, rng)
        matrix = matrix.mask(rng.random(matrix.shape) < 0.03)
        if index and kind != "clinical":
            matrix = matrix.drop(samples[index::9])
        matrices[kind] = matrix
    noisy = latent + rng.normal(size=ROW_COUNT)
    outcomes = {
        "binary": np.where(noisy > 0.7, "case", "control"),
        "multiclass": np.array(["a", "b", "c"])[np.digitize(noisy, [-1, 0.7])],
        "continuous": 50 + 10 * noisy,
        "months": 0.1 + rng.exponential(30 * np.exp(-latent)),
        "status": (rng.random(ROW_COUNT) < 0.7).astype(int),
    }
    return matrices, pd.DataFrame(outcomes, samples)


def read_training_cohort(outcome, matrices, outcomes):
    matrices = dict(matrices)
    if outcome == "survival":
        labels = outcomes[["months", "status"]]
        options = {"time": ["months"], "event": "status"}
    else:
        labels = outcomes[[outcome]]
        options = {"target": outcome, "task": "continuous" if outcome == "continuous" else None}
    if "clinical" in matrices:
        labels = labels.join(matrices.pop("clinical"))
        options["covariates"] = ["age", "stage"]
    values = [VALUE_OPTIONS.get(kind.removeprefix("second_"), "as-is") for kind in matrices]
    return read_cohort(matrices, labels, values=values, **options)


def fit_model(reading, model, panel=None, resampler="none", steps=(), positive=None):
    """Refit one model without cross-validating it first."""
    cohort = reading.cohort
    if panel:
        steps = [Panel(panel, cohort.task.name, get_count_matrix_ids(cohort, reading.recipes))]
    options = {"task": cohort.task.name, "positive": positive, "balanced": True}
    grid = Grid([model], [resampler], steps, **options)
    run = Run("", cohort, resampler, grid.get_models()[0], [], {})
    return refit_model(reading, grid, run, Estimate(0.9, 0.8, 1), True)


def read_published_table(model, directory):
    write_csv(get_coefficients(model), directory / "coefficients.csv")
    return pd.read_csv(directory / "coefficients.csv", index_col="feature")


def compute_values(table, matrices, specs):
    """Transform the measurements as ``describe_formula`` instructs."""
    parts = []
    for spec in specs:
        matrix = matrices[spec["prefix"].rstrip(":") or next(iter(matrices))]
        matrix = matrix.add_prefix(spec["prefix"])
        rows = table[table.index.str.startswith(spec["prefix"])]
        genes = rows.index[rows["transform"].str.endswith("log2(CPM + 1)")]
        if len(genes) and "reference_cpm" in table:
            reference = rows.loc[genes, "reference_cpm"]
        else:
            reference = 1e6 * pd.Series(spec["counts"], dtype=float).add_prefix(spec["prefix"])
        counts = matrix[reference.index].astype(float)
        factors = (counts.notna().astype(float) @ reference) / counts.sum(axis=1)
        values = {}
        for feature, transform in rows["transform"].items():
            if transform == "indicator":
                column, level = feature.split("=")
                values[feature] = (matrix[column] == level).mask(matrix[column].isna())
            elif transform == "log2":
                values[feature] = np.log2(matrix[feature].replace(0, np.nan))
            elif feature in genes:
                cpm = (matrix[feature] * factors).mask(matrix[feature] == 0, 0)
                values[feature] = np.log2(cpm + 1)
            else:
                values[feature] = matrix[feature]
        parts.append(pd.DataFrame(values, matrix.index, dtype=float))
    return pd.concat(parts, axis=1)[table.index]


def compute_scores(table, measured):
    """Evaluate the formula, and return one column of scores for each coefficient column."""
    values = measured.fillna(table["missing_value"])
    matrix_names = table.get("matrix", pd.Series("", table.index))
    centred = table[table["transform"].str.startswith("centred")]
    for features in centred.groupby(matrix_names).groups.values():
        values[features] = values[features].sub(values[features].mean(axis=1), axis=0)
    if "lower" in table:
        values = values.clip(table["lower"], table["upper"], axis=1)
    z_scores = (values - table["centre"]) / table["scale"]
    scores = {}
    for column in table.filter(regex="^coefficient"):
        suffix = column.removeprefix("coefficient")
        score = table[f"constant{suffix}"].iloc[-1] + z_scores @ table[column]
        if f"absent_offset{suffix}" in table:
            for _, rows in table.groupby("matrix"):
                is_absent = measured[rows.index].isna().all(axis=1)
                score[is_absent] += rows[f"absent_offset{suffix}"].iloc[0]
        scores[f"p{suffix}"] = score
    return pd.DataFrame(scores)


def assert_table_reproduces(model, matrices, directory):
    table = read_published_table(model, directory)
    predictions = model.predict(matrices, force=True).set_index("sample")
    measured = compute_values(table, matrices, model.preprocessing).loc[predictions.index]
    scores = compute_scores(table, measured)
    (link,) = set(table["link"])
    if link == "identity":
        expected = predictions[["risk" if model.task == "survival" else "predicted"]]
        actual = scores
    else:
        expected = predictions[scores.columns]
        actual = special.expit(scores) if link == "logit" else special.softmax(scores, axis=1)
    assert np.ptp(expected.to_numpy(), axis=0).min() > 0.01
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-4, equal_nan=False)
    return table


def check_case(outcome, model, kinds, directory, **options):
    reading = read_training_cohort(outcome, *simulate_cohort(kinds, seed=0))
    trained = fit_model(reading, model, **options)
    new_matrices, _ = simulate_cohort(kinds, seed=1)
    return trained, assert_table_reproduces(trained, new_matrices, directory)


@pytest.mark.parametrize("inputs", INPUTS)
@pytest.mark.parametrize(
    ("outcome", "model"),
    [
        pytest.param(outcome, model, marks=[] if model in QUICK_MODELS else pytest.mark.slow)
        for outcome, models in LINEAR_MODELS.items()
        for model in models
    ],
)
def test_table_reproduces_predictions(outcome, model, inputs, tmp_path):
    kinds, panel = INPUTS[inputs]
    check_case(outcome, model, kinds, tmp_path, panel=panel)


@pytest.mark.parametrize("resampler", ["smote", "under", "cost"])
@pytest.mark.parametrize("model", ["auto", "lr"])
def test_table_reproduces_predictions_after_a_resampler(model, resampler, tmp_path):
    check_case("multiclass", model, INPUTS["matrices"][0], tmp_path, resampler=resampler)


@pytest.mark.parametrize("outcome", ["binary", "multiclass"])
@pytest.mark.parametrize("estimator", [LinearDiscriminantAnalysis(), LogisticRegression()])
def test_table_reproduces_a_custom_model_after_selection(estimator, outcome, tmp_path):
    steps = [TopFeatures(5, "anova")]
    _, table = check_case(outcome, Model("custom", estimator), ["normal"], tmp_path, steps=steps)
    assert len(table) == 5


@pytest.mark.parametrize("positive", ["case", "control"])
def test_two_classes_give_the_log_odds_of_the_positive_class(positive, tmp_path):
    kinds = ["normal", "counts"]
    model, table = check_case("binary", "auto", kinds, tmp_path, positive=positive)
    assert table.filter(like="coefficient").columns.tolist() == [f"coefficient_{positive}"]
    assert f"probability of {positive} is" in describe_formula(model)
    assert "absent_offset" in describe_formula(model)


@pytest.mark.parametrize(
    ("kind", "has_bounds"), [("counts", False), ("mutations", False), ("skewed", True)]
)
def test_only_a_heavy_tailed_matrix_has_bounds(kind, has_bounds, tmp_path):
    model, table = check_case("survival", "auto", [kind], tmp_path)
    assert ("lower" in table) == has_bounds
    assert ("Clip each value" in describe_formula(model)) == has_bounds


def test_clipped_panel_of_counts_is_centred_explicitly(tmp_path, monkeypatch):
    monkeypatch.setattr("oncobench.models.auto.modalities.HEAVY_TAIL_FRACTION", -1)
    monkeypatch.setattr("oncobench.models.auto.modalities.Z_LIMIT", 1.0)
    kinds, panel = INPUTS["matrices_panel"]
    model, table = check_case("continuous", "auto", kinds, tmp_path, panel=panel)
    assert "centred log2(CPM + 1)" in set(table["transform"])
    assert "subtract the sample's mean" in describe_formula(model)


def test_reloaded_panel_has_the_same_table_and_needs_only_its_genes(tmp_path):
    model, table = check_case("survival", "auto", ["counts"], tmp_path, panel=6)
    model.save(tmp_path / "model")
    counts = simulate_cohort(["counts"], seed=1)[0]["counts"]
    reloaded = load_model(tmp_path / "model")
    actual = assert_table_reproduces(reloaded, {"counts": 7 * counts[table.index]}, tmp_path)
    pd.testing.assert_frame_equal(actual, table)


def test_saved_panel_equals_the_cross_validated_procedure():
    matrices, outcomes = simulate_cohort(["counts"], seed=0)
    counts = matrices["counts"].fillna(5)
    reading = read_training_cohort("continuous", {"counts": counts}, outcomes)
    cohort = reading.cohort
    grid = Grid(
        ["lr"],
        steps=[Panel(6, "continuous", get_count_matrix_ids(cohort, reading.recipes))],
        task="continuous",
    )
    model, resampler = grid.get_models()[0], grid.get_resamplers()[0]
    rows = to_fold_data(cohort)
    for stage in grid.build_stages(model, resampler):
        rows = stage.apply(rows)
    expected = grid.build_learner(model).fit(rows, cohort.bound_task).predict(rows.X)[0]
    actual = fit_model(reading, "lr", panel=6).predict(counts, force=True)["predicted"]
    np.testing.assert_allclose(actual, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("model", "steps"),
    [
        *((name, []) for name in ["vote", "best_modality", "weka_smo", "weka_sgd", "gnb"]),
        (Model("margins", LinearSVC()), []),
        ("lr", [PCA(3)]),
    ],
)
def test_model_without_an_exact_formula_has_no_table(model, steps):
    reading = read_training_cohort("binary", *simulate_cohort(["normal", "counts"], seed=0))
    trained = fit_model(reading, model, steps=steps)
    assert get_coefficients(trained).empty
    assert describe_formula(trained) == ""


@pytest.mark.parametrize(
    ("fixture", "name"),
    [
        *(("format_1", name) for name in LINEAR_MODELS["multiclass"]),
        *(("format_2", f"survival_{name}") for name in ["auto", "cox"]),
        *(("format_2", f"continuous_{name}") for name in LINEAR_MODELS["continuous"]),
        ("format_2", "threshold"),
        ("format_2", "covariates"),
    ],
)
def test_table_of_an_earlier_format_is_exact(fixture, name, request, tmp_path):
    directory = request.getfixturevalue(fixture)
    model = load_model(directory / name)
    matrices = {}
    for spec in model.preprocessing:
        stem = spec["name"].split()[-1]
        matrix = pd.read_csv(directory / f"{stem}.csv", index_col=0)
        matrix.loc[matrix.index[0], matrix.select_dtypes("number").columns[::2]] *= 3
        matrices[spec["prefix"].rstrip(":") or stem] = matrix
    table = assert_table_reproduces(model, matrices, tmp_path)
    if hasattr(model.classifier, "centre_"):
        np.testing.assert_allclose(table["upper"], table["centre"] + 5 * table["scale"])


def test_panel_of_counts_in_format_2_has_no_table(format_2):
    assert get_coefficients(load_model(format_2 / "panel")).empty
