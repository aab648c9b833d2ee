"""Finding training samples among new samples, from a sketch."""

import base64
import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from oncobench.checks.overlap import TrainingSketch
from oncobench.data import load_cohorts

TRAINING_COUNT = 80  # simulate_matrix appends as many independent samples.


def simulate_matrix(kind, column_count):
    rng = np.random.default_rng(0)
    shape = (2 * TRAINING_COUNT, column_count)
    if kind == "expression":
        subtypes = rng.normal(size=(3, column_count))[rng.integers(3, size=2 * TRAINING_COUNT)]
        values = rng.uniform(6, 10, column_count) + subtypes + rng.normal(size=shape)
    elif kind == "copy number":
        segments = rng.choice(
            [-2, -1, 0, 1, 2],
            (2 * TRAINING_COUNT, column_count // 10),
            p=[0.05, 0.2, 0.5, 0.2, 0.05],
        )
        values = segments.repeat(10, axis=1)
    else:
        values = rng.random(shape) < {"dense mutations": 0.16, "sparse mutations": 0.01}[kind]
    return pd.DataFrame(values.astype(np.float32)).add_prefix("G")


def set_ids(X, ids):
    if isinstance(ids, str):
        ids = [f"{ids}{row:03}" for row in range(len(X))]
    return X.astype(np.float32).set_axis(ids), pd.Series(ids, ids)


def fit_sketch(X, ids="S"):
    stored = json.dumps(asdict(TrainingSketch.fit(*set_ids(X, ids))), allow_nan=False)
    return TrainingSketch(**json.loads(stored))


def standardize_columns(X):
    return (X - X.mean()) / X.std()


def drop_columns(X, columns):
    return X.drop(columns=columns).reindex(columns=X.columns)


CHANGES = {
    "none": lambda X: X,
    "3 decimals": lambda X: X.round(3),
    "1 decimal": lambda X: X.round(1),
    "3 digits": lambda X: X.map(lambda value: float(f"{value:.3g}")),
    "factor": lambda X: X * 3.7,
    "logarithm": lambda X: np.log2(X + 1) if X.min(axis=None) >= 0 else np.log2(X + 3),
    "exponential": lambda X: 2**X - 1,
    "one column lost": lambda X: drop_columns(X, X.columns[:1]),
    "z-scores": standardize_columns,
    "quarter lost": lambda X: drop_columns(X, X.columns[::4]),
}


@pytest.mark.parametrize(
    ("kind", "column_count"),
    [
        ("expression", 600),
        ("copy number", 1500),
        ("dense mutations", 600),
        ("sparse mutations", 3000),
    ],
)
def test_find_matches_detects_transformed_wide_matrix_with_new_ids(kind, column_count):
    X = simulate_matrix(kind, column_count)
    sketch = fit_sketch(X[:TRAINING_COUNT])
    # A third of the training samples, so that each must be identified on its own.
    new = X[TRAINING_COUNT - 25 : TRAINING_COUNT + 25]
    for name, apply_change in CHANGES.items():
        is_match = sketch.find_matches(*set_ids(apply_change(new), "N"))
        # The lost quarter of the genes holds half of some samples' mutations.
        min_count = 23 if (kind, name) == ("sparse mutations", "quarter lost") else 25
        assert is_match[:25].sum() >= min_count, name
        assert not is_match[25:].any(), name


@pytest.mark.parametrize("column_count", [2, 7, 20])
def test_find_matches_detects_transformed_panel_with_same_ids(column_count):
    X = simulate_matrix("expression", column_count)
    sketch = fit_sketch(X[:TRAINING_COUNT])
    for name, apply_change in CHANGES.items():
        is_match = sketch.find_matches(*set_ids(apply_change(X), "S"))
        assert np.flatnonzero(is_match).tolist() == list(range(TRAINING_COUNT)), name


@pytest.mark.parametrize("change", list(CHANGES)[:8])
def test_find_matches_detects_panel_rows_with_new_ids(change):
    X = simulate_matrix("expression", 8)
    new = CHANGES[change](X[TRAINING_COUNT - 25 : TRAINING_COUNT + 25])
    is_match = fit_sketch(X[:TRAINING_COUNT]).find_matches(*set_ids(new, "N"))
    assert is_match[:25].sum() >= 24
    assert not is_match[25:].any()


@pytest.mark.parametrize(("kind", "column_count"), [("expression", 2), ("dense mutations", 10)])
def test_find_matches_detects_shuffled_standardized_renamed_cohort(kind, column_count):
    X = simulate_matrix(kind, column_count)
    sketch = fit_sketch(X[:TRAINING_COUNT])
    assert sketch.find_matches(*set_ids(standardize_columns(X[:TRAINING_COUNT][::-1]), "N")).all()
    assert not sketch.find_matches(*set_ids(standardize_columns(X[TRAINING_COUNT:]), "N")).any()


@pytest.mark.parametrize("column_count", [2, 7, 600])
@pytest.mark.parametrize(
    "labels", [np.repeat([0, 1], TRAINING_COUNT // 2), np.resize([0, 1], TRAINING_COUNT)]
)
def test_find_matches_ignores_reused_ids_in_cohorts_sorted_by_class(column_count, labels):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2, TRAINING_COUNT, column_count)) + 4 * labels[:, None]
    sketch = fit_sketch(pd.DataFrame(values[0]))
    assert not sketch.find_matches(*set_ids(pd.DataFrame(values[1]), "S")).any()


def test_find_matches_accepts_reused_ids_only_if_values_agree():
    X = simulate_matrix("expression", 600)
    new = pd.concat([X[:40], X[TRAINING_COUNT : TRAINING_COUNT + 40]])
    is_match = fit_sketch(X[:TRAINING_COUNT]).find_matches(*set_ids(new, "S"))
    assert np.flatnonzero(is_match).tolist() == list(range(40))


def test_find_matches_requires_verified_id_for_all_zero_sample():
    X = simulate_matrix("sparse mutations", 3000)
    X.iloc[[0, TRAINING_COUNT]] = 0
    sketch = fit_sketch(X[:TRAINING_COUNT])
    assert sketch.find_matches(*set_ids(X, "S"))[[0, TRAINING_COUNT]].tolist() == [True, False]
    assert not sketch.find_matches(*set_ids(X[TRAINING_COUNT:], "S")).any()


def test_find_matches_distinguishes_losses_from_gains():
    values = np.zeros((2, TRAINING_COUNT, 400))
    values[0, :20] = np.random.default_rng(0).random((20, 400)) < 0.05
    values[1, 0] = -1
    values[0, 0] = 1
    sketch = fit_sketch(pd.DataFrame(values[0]))
    assert not sketch.find_matches(*set_ids(pd.DataFrame(values[1]), "N")).any()


def test_find_matches_counts_equal_columns_once():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 1)).round(2).repeat(12, axis=1)
    values[::5] = rng.normal(size=(120, 12))
    X = pd.DataFrame(values)
    assert not fit_sketch(X[:300]).find_matches(*set_ids(X[300:], "N")).any()


def test_find_matches_uses_any_block_except_covariates():
    blocks = {
        "rna": simulate_matrix("expression", 300),
        "dna": simulate_matrix("dense mutations", 600),
        "clinical": simulate_matrix("expression", 10),
    }
    X = pd.concat([block.add_prefix(f"{name}:") for name, block in blocks.items()], axis=1)
    X.loc[:4, X.columns.str.startswith("rna:")] = np.nan
    sketch = fit_sketch(X[:TRAINING_COUNT])
    for pattern, rows in [
        ("rna:", range(TRAINING_COUNT)),
        ("dna:", range(5, TRAINING_COUNT)),
        ("rna:|dna:", []),
    ]:
        new = drop_columns(X, X.filter(regex=pattern).columns)
        assert np.flatnonzero(sketch.find_matches(*set_ids(new, "N"))).tolist() == list(rows)


def test_find_matches_accepts_archive_id_regardless_of_values():
    X = simulate_matrix("expression", 50)
    sketch = fit_sketch(X[:4], ["TCGA-A1-A0SH-01A", "GSM123456", "TARGET-20-PANLIZ-09A", "S001"])
    expected = {
        "TCGA.A1.A0SH.11": True,
        "TCGA-A1-A0SI-01A": False,
        "GSM123456_tumour.CEL": True,
        "GSM1234567": False,
        "TARGET-20-PANLIZ-04A": True,
        "S001": False,
    }
    is_match = sketch.find_matches(*set_ids(X[TRAINING_COUNT : TRAINING_COUNT + 6], list(expected)))
    assert is_match.tolist() == list(expected.values())


def test_find_matches_detects_other_sample_of_training_patient():
    X = simulate_matrix("expression", 50)
    sketch = fit_sketch(X[:TRAINING_COUNT])
    new, patients = set_ids(X[: TRAINING_COUNT + 2], "S")
    patients.iloc[TRAINING_COUNT] = "S003"
    assert sketch.find_matches(new, patients)[TRAINING_COUNT:].tolist() == [True, False]


def test_find_matches_has_no_false_positives_on_real_tumours():
    X = load_cohorts("starter/BRCA/mirna")[0].X
    is_match = fit_sketch(X[:300]).find_matches(
        *set_ids(standardize_columns(X[200:]).round(1), "N")
    )
    assert is_match[:100].sum() >= 98
    assert not is_match[100:].any()


def test_sketch_is_deterministic_small_and_without_ids():
    X = simulate_matrix("expression", 2000)[:TRAINING_COUNT]
    sketch = fit_sketch(X, "PATIENT")
    assert sketch == fit_sketch(X, "PATIENT")
    assert "PATIENT" not in json.dumps(asdict(sketch))
    assert sketch.samples != fit_sketch(X + 1, "PATIENT").samples
    (block,) = sketch.blocks
    assert len(base64.b64decode(block["codes"])) == TRAINING_COUNT * 384 // 8
    assert block["digests"] == ""


def test_sketch_uses_one_bit_per_four_binary_features():
    (block,) = fit_sketch(simulate_matrix("dense mutations", 20)).blocks
    assert len(block["encoder"]["starts"]) == 5


def test_find_matches_handles_constant_single_row_and_empty_input():
    X = simulate_matrix("expression", 600)
    assert not fit_sketch(X * 0).find_matches(*set_ids(X * 0, "N")).any()
    sketch = fit_sketch(X[:TRAINING_COUNT])
    assert sketch.find_matches(*set_ids(X[:1], "N")).tolist() == [True]
    assert sketch.find_matches(*set_ids(X[:1] * np.nan, "S")).tolist() == [False]
    assert sketch.find_matches(*set_ids(X[:0], "N")).tolist() == []


def test_find_matches_rejects_wrong_shape():
    X, patients = set_ids(simulate_matrix("expression", 5), "S")
    sketch = TrainingSketch.fit(X, patients)
    with pytest.raises(ValueError, match="X has 4 columns; expected 5"):
        sketch.find_matches(X.iloc[:, 1:], patients)
    with pytest.raises(ValueError, match="patients has 3 entries; expected 160"):
        sketch.find_matches(X, patients[:3])
