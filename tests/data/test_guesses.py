"""What ``read_cohort`` infers: patients, id columns, value kinds, missing labels and leakage."""

import numpy as np
import pandas as pd
import pytest

from oncobench.data.new_samples import read_new_samples
from oncobench.data.own_cohort import read_cohort
from oncobench.errors import UserError

SAMPLE_COUNT = 60
IDS = pd.Index([f"S{i:03}" for i in range(SAMPLE_COUNT)], name="sample")
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(SAMPLE_COUNT, 40)), IDS).add_prefix("G")
Y = pd.Series(["a"] * 30 + ["b"] * 30, IDS, name="response")
IS_CLASS_A = (Y == "a").to_numpy()
PAIRED_X = X + np.repeat(RNG.normal(size=(30, 40)), 2, axis=0)


def count_patients(ids, matrix=X, **options):
    return read_cohort(matrix.set_axis(ids), Y.set_axis(ids), **options).cohort.groups.nunique()


@pytest.mark.parametrize(
    "name",
    [
        *("patient_id", "Patient Identifier", "case_submitter_id", "cases.submitter_id", "Donor"),
        *("USUBJID", "MRN", "pt_id", "Subject #", "participant code", "bcr_patient_uuid"),
    ],
)
@pytest.mark.parametrize("samples_per_patient", [2, 10])
def test_read_cohort_detects_patient_column_in_any_table(name, samples_per_patient):
    column = {name: np.arange(SAMPLE_COUNT) // samples_per_patient + 100}
    for matrix, labels in ((X, Y.to_frame().assign(**column)), (X.assign(**column), Y)):
        cohort = read_cohort(matrix, labels, target="response", min_class=3).cohort
        assert (cohort.groups.nunique(), cohort.X.shape[1]) == (
            SAMPLE_COUNT // samples_per_patient,
            40,
        )


@pytest.mark.parametrize(
    "forms",
    [
        ("P{:02}_T1", "P{:02}_T2"),
        ("P{}-pre", "P{}-post"),
        ("MEL{}a", "MEL{}b"),
        ("pre_Pt{}", "post_Pt{}"),
        ("10{}.1", "10{}.2"),
        ("C3L-000{}-01", "C3L-000{}-06"),
    ],
)
def test_read_cohort_infers_patients_from_sample_ids(forms):
    ids = [forms[i % 2].format(i // 2) for i in range(SAMPLE_COUNT)]
    assert count_patients(ids) == 30
    assert count_patients(ids, group="none") == SAMPLE_COUNT


@pytest.mark.parametrize(
    "name",
    [
        lambda i: f"Tumor_{i}",
        lambda i: f"{'Tumor' if i < 30 else 'Normal'}_{i % 30}",
        lambda i: f"Plate{i // 6}_A{i % 6}",
        lambda i: f"GSE{i // 20}_{i:03}",
        lambda i: f"C{i // 30}_{i % 30}",
    ],
)
def test_read_cohort_ignores_non_patient_id_prefixes(name):
    assert count_patients(list(map(name, range(SAMPLE_COUNT)))) == SAMPLE_COUNT


def test_read_cohort_groups_ambiguous_ids_by_similarity():
    ids = [f"{'TM'[i % 2]}{i // 2}" for i in range(SAMPLE_COUNT)]
    assert (count_patients(ids), count_patients(ids, PAIRED_X)) == (SAMPLE_COUNT, 30)
    labels = Y.to_frame().assign(
        block=[f"B-{i // 2}" for i in range(SAMPLE_COUNT)], age=np.arange(SAMPLE_COUNT) % 25
    )
    group_counts = [
        read_cohort(m, labels, target="response").cohort.groups.nunique() for m in (X, PAIRED_X)
    ]
    assert group_counts == [SAMPLE_COUNT, 30]


def test_read_cohort_suggests_group_option_for_too_few_patients():
    with pytest.raises(UserError, match=r"(?s)4 groups by their ids.*--group"):
        count_patients([f"P{i // 15}_{i}" for i in range(SAMPLE_COUNT)])
    labels = Y.to_frame().assign(case=np.where(IS_CLASS_A, "Case", "Control"))
    assert read_cohort(X, labels, target="response").cohort.groups.nunique() == SAMPLE_COUNT


@pytest.mark.parametrize("name", ["record_id", "Nummer", "LabID"])
@pytest.mark.parametrize("start", [1, 1001])
@pytest.mark.parametrize("transposed", [False, True])
def test_read_cohort_prefers_shared_key_to_row_numbers(tmp_path, name, start, transposed):
    numbers = np.arange(SAMPLE_COUNT) + start
    matrix = (
        X.set_axis(numbers).T if transposed else X.assign(**{name: numbers}).reset_index(drop=True)
    )
    labels = pd.DataFrame({name: numbers, "response": Y.to_numpy()})
    labels = labels.sample(frac=1, random_state=0, ignore_index=True)
    matrix.to_csv(tmp_path / "x.csv")
    labels.set_axis(labels.index + 1).to_csv(tmp_path / "y.csv")
    for inputs in ((matrix, labels), (tmp_path / "x.csv", tmp_path / "y.csv")):
        cohort = read_cohort(*inputs, target="response").cohort
        assert cohort.y.to_dict() == dict(zip(map(str, numbers), Y, strict=True))
        assert list(cohort.X) == list(X)


@pytest.mark.parametrize(
    "labels",
    [
        Y.set_axis(pd.RangeIndex(1, SAMPLE_COUNT + 1, name="sample")),
        Y.set_axis(range(1, SAMPLE_COUNT + 1)),
        Y.drop("S007").reset_index(drop=True),
    ],
)
def test_read_cohort_rejects_join_on_different_row_numbers(tmp_path, labels):
    X.reset_index(drop=True).to_csv(tmp_path / "x.csv")
    labels.to_csv(tmp_path / "y.csv")
    with pytest.raises(UserError, match="only by row numbers"):
        read_cohort(tmp_path / "x.csv", tmp_path / "y.csv")


def test_read_cohort_rejects_ambiguous_id_columns():
    labels = pd.DataFrame(
        {"lab_id": range(SAMPLE_COUNT), "tube_id": range(SAMPLE_COUNT)[::-1], "y": Y.to_numpy()}
    )
    with pytest.raises(UserError, match=r"(?s)both 'lab_id' and 'tube_id'.*--id-column"):
        read_cohort(X.set_axis(range(SAMPLE_COUNT)).T, labels, target="y")


DEPTH = np.where(IS_CLASS_A, 3, 1)[:, None] * RNG.lognormal(0, 0.1, (SAMPLE_COUNT, 1))
COUNTS = pd.DataFrame(RNG.poisson(RNG.lognormal(5, 1, 80) * DEPTH), IDS).add_prefix("G")


def compute_log_cpm(counts):
    return np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1)


def read_features(matrix, labels=Y, **options):
    return read_cohort(matrix, labels, **options).cohort.X


@pytest.mark.parametrize("integer_fraction", [0.15, 0.22, 0.62])
def test_read_cohort_normalizes_estimated_counts(integer_fraction):
    counts = COUNTS + RNG.random(COUNTS.shape).round(3) * (
        RNG.random(COUNTS.shape) > integer_fraction
    )
    loaded = read_cohort(counts, Y)
    np.testing.assert_allclose(loaded.cohort.X, compute_log_cpm(counts), rtol=1e-5)
    new = read_new_samples(counts[:1], loaded.recipes, list(counts))
    np.testing.assert_allclose(new.X, loaded.cohort.X[:1])


def test_read_cohort_excludes_clinical_columns_from_library_size():
    extra = pd.DataFrame(
        {"age": RNG.integers(30, 90, SAMPLE_COUNT), "ER1": RNG.integers(-1, 2, SAMPLE_COUNT)}, IDS
    )
    np.testing.assert_allclose(
        read_features(COUNTS.join(extra), keep=list(extra)),
        compute_log_cpm(COUNTS).join(extra),
        rtol=1e-5,
    )


def test_read_cohort_infers_value_kind_from_labelled_samples_only():
    others = (
        compute_log_cpm(pd.concat([COUNTS] * 9, ignore_index=True)).add_prefix("U", axis=0) - 13
    )
    np.testing.assert_allclose(
        read_features(pd.concat([COUNTS, others])), compute_log_cpm(COUNTS), rtol=1e-5
    )


@pytest.mark.parametrize(
    "columns",
    [
        RNG.normal(120, 30, (SAMPLE_COUNT, 60)).clip(0, 300).round()
        // np.where(IS_CLASS_A, 1, 1.4)[:, None],
        np.c_[RNG.integers(0, 2, (SAMPLE_COUNT, 45)), RNG.integers(1e5, 4e5, (SAMPLE_COUNT, 12))],
        RNG.integers(1, RNG.integers(20, 2000, 60), (SAMPLE_COUNT, 60)),
        RNG.integers(0, 101, (SAMPLE_COUNT, 400)),
        RNG.lognormal(3, 2, (SAMPLE_COUNT, 300)).round(1),
    ],
    ids=["stain scores", "flags and platelets", "laboratory values", "percentages", "FPKM"],
)
def test_read_cohort_keeps_non_count_values_unchanged(columns):
    np.testing.assert_allclose(
        read_features(pd.DataFrame(columns, IDS).add_prefix("X")), columns, rtol=1e-6
    )


def test_read_cohort_log_transforms_intensities_and_masks_zeros():
    matrix = (2 ** (X + 24)).round(-2).mask(X < -1.3, 0)
    np.testing.assert_allclose(read_features(matrix), np.log2(matrix.mask(matrix == 0)), rtol=1e-6)


def test_values_option_overrides_inferred_kind():
    few_counts = COUNTS.iloc[:, :8] + 0.25
    actual = read_features({"a": few_counts, "b": COUNTS}, values="counts,as-is")
    np.testing.assert_allclose(actual, np.c_[compute_log_cpm(few_counts), COUNTS], rtol=1e-5)
    with pytest.raises(UserError, match="negative values, so they are not counts"):
        read_features(X, values="counts")
    with pytest.raises(UserError, match="--values is one of"):
        read_features(X, values="tpm")


def read_classes(labels, extra_label, **options):
    y = pd.Series(np.resize(np.array(labels, object), SAMPLE_COUNT), IDS, object, "er")
    y.iloc[:8] = extra_label
    return read_cohort(X, y, **options).cohort.classes


@pytest.mark.parametrize(
    "placeholder",
    [
        "Unknown",
        "not reported",
        "'--",
        "Not Available",
        "Indeterminate",
        "[Not Evaluated]",
        -999,
    ],
)
def test_read_cohort_treats_placeholder_label_as_missing(placeholder):
    assert read_classes(["neg", "pos"], placeholder) == ["neg", "pos"]
    assert len(read_classes(["neg", "pos"], placeholder, keep=[placeholder])) == 3


@pytest.mark.parametrize(
    ("labels", "code", "expected_count"),
    [([0, 1], 9, 2), ([1, 2, 3], 99, 3), ([0, 1], -999, 2), ([6, 7], 9, 3), ([1], -1, 2)],
)
def test_read_cohort_masks_code_only_if_far_from_other_labels(labels, code, expected_count):
    assert len(read_classes(labels, code)) == expected_count


def test_read_cohort_requires_option_for_ambiguous_labels():
    with pytest.raises(UserError, match="--keep=-1 or --exclude-labels=-1"):
        read_classes([0, 1], -1)
    assert read_classes([0, 1], -1, keep="-1") == ["-1", "0", "1"]
    assert read_classes([0, 1], -1, exclude_labels="-1") == ["0", "1"]
    with pytest.raises(UserError, match="no label 'Othr'"):
        read_classes(["a", "b"], "Other", exclude_labels="Othr")
    with pytest.raises(UserError, match="--task classes"):
        read_classes(range(12), 0)
    assert len(read_classes(range(12), 0, task="classes", min_class=3)) == 12


IS_MISLABELLED = np.arange(SAMPLE_COUNT) % 29 == 3
LEAKING_COLUMNS = {
    "days_to_death": RNG.integers(30, 2000, SAMPLE_COUNT),
    "OS.time": RNG.exponential(300, SAMPLE_COUNT),
    "detail": Y + np.tile([" I", " II"], 30),
    "verdict": np.where(IS_CLASS_A ^ IS_MISLABELLED, "good", "poor"),
    "RECIST": np.where(IS_CLASS_A, 1, 3) + np.tile([0, 1], 30),
    "tube": np.r_[59, 1:59, 0] + 500,
    "G98": np.where(IS_CLASS_A, np.nan, X["G0"]),
    "G99": np.where(IS_CLASS_A, -999, X["G0"]),
    "MKI67": np.sort(RNG.normal(size=SAMPLE_COUNT)),
    "risk score": IS_CLASS_A + RNG.normal(0, 0.1, SAMPLE_COUNT),
}


@pytest.mark.parametrize("name", LEAKING_COLUMNS)
def test_read_cohort_excludes_leaking_column_unless_kept(name):
    matrix = X.assign(**{name: LEAKING_COLUMNS[name]})
    loaded = read_cohort(matrix, Y)
    assert list(loaded.cohort.X) == list(X)
    assert loaded.roles.set_index("column").loc[name, "role"] == "unused"
    kept_features = read_cohort(matrix, Y, keep=[name]).features
    assert set(kept_features["column"]) == {*X, name}


def test_read_cohort_excludes_coarser_copy_of_label():
    y = pd.Series(np.resize(["LumA", "LumB", "Basal"], SAMPLE_COUNT), IDS)
    assert list(read_cohort(X.assign(v17=y != "Basal"), y, covariates="v17").leaking_columns) == [
        "clinical:v17"
    ]


@pytest.mark.parametrize("seed", range(10))
def test_read_cohort_keeps_marker_that_separates_classes(seed):
    marker = np.random.default_rng(seed).normal(size=SAMPLE_COUNT) + (5 + seed) * IS_CLASS_A
    assert "ESR1" in read_features(X.assign(ESR1=marker))
    assert "ESR1" in read_features(np.exp2(X.assign(ESR1=marker)))


def test_read_cohort_keeps_and_reports_class_defining_mutation():
    loaded = read_cohort((X > 1).assign(IDH1=IS_CLASS_A), Y)
    assert "IDH1" in loaded.cohort.X
    assert [diagnostic.table["feature"].tolist() for diagnostic in loaded.diagnostics] == [["IDH1"]]


def test_read_cohort_drops_id_columns_and_keeps_similarly_named_genes():
    named = X.rename(columns={"G0": "BID", "G1": "EFS", "G2": "OS9", "G3": "RUNX1"})
    extra = {
        "record_id": RNG.integers(1e6, size=SAMPLE_COUNT),
        "Biobank No.": RNG.integers(1e6, size=SAMPLE_COUNT),
    }
    assert list(read_features(named.assign(**extra))) == list(named)


def test_ignore_option_rejects_unknown_column():
    assert "G1" not in read_features(X, ignore="g1")
    with pytest.raises(UserError, match="no column 'G111'"):
        read_features(X, ignore="G111")
