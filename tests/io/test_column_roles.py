"""Every column gets one role, and only an assay's columns are features by default."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from oncobench import cli, compare, load_model
from oncobench.data import load_table
from oncobench.data.own_cohort import read_cohort
from oncobench.errors import UserError
from oncobench.own import wording
from oncobench.tasks.registry import TASKS

SAMPLE_COUNT = 60
RNG = np.random.default_rng(0)
IDS = pd.Index([f"S{index:03}" for index in range(SAMPLE_COUNT)], name="sample")
Y = pd.Series(np.resize(["a", "b"], SAMPLE_COUNT), IDS, name="y")
GENES = ["TP53", "ESR1", "KRAS", "MYC", "EGFR", "PTEN", "BRCA1", "GATA3", "CD274", "MKI67"]
CLINICAL = pd.DataFrame(
    {
        "AGE": RNG.integers(30, 90, SAMPLE_COUNT),
        "v17": RNG.normal(size=SAMPLE_COUNT),
        "V18": RNG.normal(size=SAMPLE_COUNT),
        "chemotherapy": RNG.integers(0, 2, SAMPLE_COUNT),
        "nodal": RNG.integers(0, 2, SAMPLE_COUNT),
        "histology": RNG.choice(["ductal", "lobular"], SAMPLE_COUNT),
    },
    IDS,
)


def make_matrix(names):
    return pd.DataFrame(RNG.normal(size=(SAMPLE_COUNT, len(names))), IDS, names)


@pytest.mark.parametrize(
    "names",
    [
        GENES,
        [*GENES, "KNTC2", "HLA.A", "PD-L1", "ERBB2_pY1248"],
        [name.lower() for name in GENES[:8]] + ["atm", "braf", "kit", "cdh1", "rb1"],
        [f"cg{index:08}" for index in range(5)],
        [f"{index}_at" for index in range(200000, 200005)],
        [f"GENE{index}" for index in range(12)],
        [f"chr{name}:{start}-{start + 1}Mb" for name in (1, 2, "Y") for start in range(8)],
        [*GENES, *(f"{name}_cn" for name in GENES)],
    ],
    ids=lambda names: names[-1],
)
@pytest.mark.parametrize("transposed", [False, True])
def test_read_cohort_selects_only_assay_columns(names, transposed):
    table = make_matrix(names).join(CLINICAL.drop(columns="v17" if names[0].islower() else []))
    loaded = read_cohort(table.T if transposed else table, Y)
    assert list(loaded.cohort.X) == names
    assert loaded.features["is_omics"].all()


def test_assay_detection_accepts_block_of_unrecognized_names():
    names = [f"{a}{b}ine" for a in ("al", "gl", "ser", "thre", "prol") for b in "aeiou"]
    loaded = read_cohort(make_matrix(names).join(CLINICAL[["AGE", "chemotherapy"]]), Y)
    assert list(loaded.cohort.X) == names


def test_assay_detection_excludes_other_values_with_same_name_pattern():
    table = make_matrix([f"v{index}" for index in range(40)])
    others = {"v40": RNG.integers(0, 2, SAMPLE_COUNT), "v41": RNG.uniform(30, 90, SAMPLE_COUNT)}
    assert list(read_cohort(table.assign(**others), Y).cohort.X) == list(table)


def test_covariates_and_keep_options_add_non_omics_features():
    loaded = read_cohort(make_matrix(GENES).join(CLINICAL), Y, covariates="age", keep="v17")
    assert loaded.features["is_omics"].to_dict() == {
        "clinical:AGE": False,
        **{f"matrix:{name}": True for name in GENES},
        "matrix:v17": False,
    }


def test_read_cohort_assigns_one_role_per_column():
    matrix = (
        make_matrix(GENES).join(CLINICAL).assign(plate=RNG.integers(0, 3, SAMPLE_COUNT), MYC=1.0)
    )
    labels = Y.to_frame().assign(
        patient_id=np.arange(SAMPLE_COUNT) + 100, run="r1", size=2.5, stage="I"
    )
    labels["stage"] = RNG.choice(["I", "II"], SAMPLE_COUNT)
    roles = read_cohort(matrix, labels, target="y", covariates="stage", ignore="PTEN").roles
    by_table = {name: rows.set_index("column")["role"] for name, rows in roles.groupby("table")}
    assert by_table["the label table"].to_dict() == {
        "sample": "sample_id",
        "y": "outcome",
        "patient_id": "patient_id",
        "run": "batch",
        "size": "unused",
        "stage": "covariate",
    }
    expected = dict.fromkeys(GENES, "feature") | dict.fromkeys([*CLINICAL, "MYC", "PTEN"], "unused")
    assert by_table["matrix"].to_dict() == expected | {"sample": "sample_id", "plate": "batch"}
    assert not roles.duplicated(["table", "column"]).any()


@pytest.mark.parametrize("names", [list(CLINICAL), [f"v{index}" for index in range(6)]])
def test_compare_lists_clinical_features_without_calling_them_omics(names):
    table = CLINICAL.set_axis(names, axis=1).assign(CRP=RNG.lognormal(size=SAMPLE_COUNT))
    result = compare(table, Y, covariates=names[:1], models=["lr"], folds=3)
    text = " ".join(wording.answer(result))
    assert all(name in text for name in table)
    assert "omics" not in text.lower()
    assert list(result.added_value["model"]) == ["clinical", "other_columns", "combined"]


@pytest.mark.parametrize("keep", [[], ["v5", "v6", "v7"]])
def test_compare_never_counts_treatments_as_omics(keep):
    table = load_table("starter/metabric").reset_index(drop=True)
    genes = ["EGFR", "PGR", "ERBB2", "MKI67"]
    table[genes] = table[genes].sample(frac=1, random_state=0).to_numpy()
    table.columns = [*genes, "v5", "v6", "v7", "v8", "age", "months", "died"]
    result = compare(
        table, time="months", event="died", covariates="age", keep=keep, models=["auto"]
    )
    assert result.clinical_variables == ["age", *keep]
    assert "Omics was not shown to add" in wording.answer(result)[-1]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (">89", 89),
        ("90+", 90),
        ("90 or older", 90),
        (-999, np.nan),
        (999, np.nan),
        (-1, np.nan),
        (99, 99),
    ],
)
def test_capped_values_and_codes_are_read_alike_in_training_and_prediction(cell, expected):
    X, ages = make_matrix(GENES), CLINICAL["AGE"].astype(object)
    ages.iloc[:3] = cell
    result = compare(
        X, Y.to_frame().assign(v17=ages), target="y", covariates="v17", models=["lr"], folds=2
    )
    np.testing.assert_array_equal(
        result.cohort.X["clinical:v17"], [expected] * 3 + ages[3:].tolist()
    )
    with pytest.warns(UserWarning, match="not shown to beat chance"):
        actual, reference = (
            result.model.predict([X[:2], pd.DataFrame({"v17": [age, 50]}, IDS[:2])], force=True)
            for age in (cell, expected)
        )
    pd.testing.assert_frame_equal(actual, reference)


def test_read_cohort_rejects_text_in_numeric_covariate(tmp_path):
    Y.to_frame().assign(age=["old", *CLINICAL["AGE"][1:]]).to_csv(tmp_path / "patients.csv")
    with pytest.raises(UserError, match=r"patients\.csv has 'old' for sample S000"):
        read_cohort(make_matrix(GENES), tmp_path / "patients.csv", target="y", covariates="age")


def test_dry_run_prints_the_roles_that_compare_saves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_matrix(GENES).join(CLINICAL).to_csv("matrix.csv")
    pd.concat([Y.to_frame().assign(drug=drug) for drug in ("a,b", "c")]).to_csv("labels.csv")
    command = ["compare", "matrix.csv", "--labels", "labels.csv", "--filter", "drug=a,b"]
    output = CliRunner().invoke(cli.app, [*command, "--dry-run", "--out", "out"]).output
    assert "60 samples in 60 groups, by 10 features" in output
    assert not (tmp_path / "out").exists()
    compare(
        "matrix.csv", "labels.csv", filter={"drug": "a,b"}, models=["lr"], out="out", no_report=True
    )
    roles = (
        pd.read_csv("out/tables/column_roles.csv").query("not is_omics").drop(columns="is_omics")
    )
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert all(" ".join(row) in lines for row in roles.to_numpy())
    assert load_model("out").roles.columns == roles.to_numpy().tolist()


def make_random_study(make_study, task, seed):
    """Return a study with clinical columns, patients and a covariate, in random tables."""
    rng, study = np.random.default_rng(seed), make_study(task, SAMPLE_COUNT, seed, genes=10)
    if seed % 2:
        study.X.columns = GENES
    for name, column in CLINICAL.items():
        (study.X if rng.random() < 0.5 else study.labels)[name] = column.to_numpy()
    study.X["leak"] = study.outcome * 3
    study.options["covariates"] = ["AGE"]
    return study, rng


def summarize_cohort(study):
    cohort = study.read().cohort
    X = cohort.X.sort_index().sort_index(axis=1)
    groups = sorted(map(sorted, cohort.groups.groupby(cohort.groups).groups.values()))
    return X.to_numpy().tolist(), cohort.y.sort_index().tolist(), groups


def rename_other_columns(study, rng):
    others = [name for name in [*study.X, *study.labels] if name not in GENES and name[0] != "G"]
    prefix = rng.choice(["v", "V", "col_"])
    names = {name: f"{prefix}{index + 20}" for index, name in enumerate(others) if name != "dead"}
    study.X, study.labels = study.X.rename(columns=names), study.labels.rename(columns=names)
    for option, value in study.options.items():
        study.options[option] = (
            [names[v] for v in value] if isinstance(value, list) else names.get(value, value)
        )


def shuffle_tables(study, rng):
    for name in ("X", "labels"):
        table = getattr(study, name).sample(frac=1, random_state=rng)
        setattr(study, name, table.sample(frac=1, axis=1, random_state=rng))
    study.X = study.X.T if rng.random() < 0.5 else study.X


def add_unrelated_column(study, rng):
    kinds = [
        rng.normal(size=SAMPLE_COUNT),
        rng.integers(0, 30, SAMPLE_COUNT),
        rng.choice(["x", "y", "z"], SAMPLE_COUNT),
    ]
    for table in (study.X, study.labels):
        table[rng.choice(["v99", "extra", "X1", "Z score"])] = kinds[rng.integers(3)]


def add_unmeasured_patients(study, rng):
    rows = (
        study.labels.iloc[[0, 1, 2]]
        .astype(object)
        .set_axis(pd.Index(["U1", "U1", "U2"], name="sample"))
    )
    rows.iloc[2, 0] = rng.choice(["-1", "see notes", "A", "2020-01-01"])
    study.labels = pd.concat([study.labels, rows])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    "change", [rename_other_columns, shuffle_tables, add_unrelated_column, add_unmeasured_patients]
)
def test_read_cohort_is_invariant_to_irrelevant_changes(make_study, change, task, seed):
    study, rng = make_random_study(make_study, task, seed)
    expected = summarize_cohort(study)
    assert np.shape(expected[0]) == (SAMPLE_COUNT, 11)
    change(study, rng)
    assert summarize_cohort(study) == expected


def test_assay_detection_excludes_laboratory_tests():
    table = make_matrix(["ALB", "CRP", "AFP", "GPT", "LDH", "WBC"]).join(CLINICAL)
    loaded = read_cohort(table, Y)
    assert set(loaded.features["column"]) == set(table)
    assert not loaded.features["is_omics"].any()


@pytest.mark.parametrize("prefix", ["v", "treatment___"])
def test_assay_detection_excludes_indicator_checklist(prefix):
    flags = (make_matrix([f"{prefix}{index}" for index in range(24)]) > 0) * 1
    assert list(read_cohort(make_matrix(GENES).join(flags), Y).cohort.X) == GENES
    assert not read_cohort(flags.join(make_matrix(list("abcdefgh"))), Y).features["is_omics"].any()


def test_assay_detection_includes_fusions_and_abundant_features():
    calls = (make_matrix([*GENES, "TMPRSS2-ERG", "BCR-ABL1", "FLT3-ITD"]) > 0) * 1
    taxa = np.exp(make_matrix([f"OTU_{index}" for index in range(30)])) * np.r_[1e4, np.ones(29)]
    for table in (calls, taxa):
        assert list(read_cohort(table, Y).cohort.X) == list(table)


@pytest.mark.parametrize("levels", [[6, 9], [-1, 0, 1, 2, 3]])
def test_read_cohort_keeps_levels_that_resemble_missing_codes(levels):
    labels = Y.to_frame().assign(v17=RNG.choice(levels, SAMPLE_COUNT))
    cohort = read_cohort(make_matrix(GENES), labels, target="y", covariates="v17").cohort
    assert cohort.X["clinical:v17"].tolist() == labels["v17"].tolist()
