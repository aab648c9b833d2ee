from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from oncobench.data import Cohort, Cohorts, Source, join
from oncobench.errors import UserError
from oncobench.io.alignment import NORMAL_TISSUE, UNLABELLED

PATIENTS = [f"TCGA-ZZ-{number:04}" for number in range(12)]
SUBTYPES = pd.Series(["A", "B"] * 6, PATIENTS)


def make_barcodes(code, patients=PATIENTS):
    return [f"{patient}-{code}" for patient in patients]


def make_matrix(ids):
    """Return a matrix whose values are the patient numbers, to detect misaligned rows."""
    return pd.DataFrame({gene: [float(id_[8:12]) for id_ in ids] for gene in "xy"}, ids)


def make_modality(name, ids, labels=SUBTYPES):
    source = Source("ZZ", name, label_selected=name == "RNA")
    return Cohort.from_frames(make_matrix(ids), labels, name=name, source=source, min_class=2)


@pytest.mark.parametrize("seed", range(3))
def test_from_frames_aligns_labels_and_groups_by_id(seed):
    ids = [id_.replace("-", ".") for id_ in make_barcodes("01A-11R-A00Z-07")]
    X = make_matrix(ids).sample(frac=1, random_state=seed)
    labels = SUBTYPES.set_axis(make_barcodes("01")).sample(frac=1, random_state=seed + 9)
    cohort = Cohort.from_frames(X, labels)
    assert list(cohort.X.index) == list(X.index)
    assert list(cohort.y) == ["AB"[int(number) % 2] for number in cohort.X["x"]]
    assert list(cohort.groups) == [PATIENTS[int(number)] for number in cohort.X["x"]]
    assert set(cohort.X.dtypes) == {np.dtype("float32")}
    assert cohort.dropped == {}


def test_from_frames_gives_normal_tissue_no_patient_label():
    cohort = Cohort.from_frames(
        make_matrix(make_barcodes("01") + make_barcodes("11") + make_barcodes("10")), SUBTYPES
    )
    assert list(cohort.X.index) == make_barcodes("01")
    assert cohort.dropped == {NORMAL_TISSUE: 24}


def test_from_frames_drops_normal_tissue_with_listed_subtype():
    ids = make_barcodes("01") + make_barcodes("11")
    labels = pd.Series(["LumA", "Normal"] * 6 + ["Normal"] * 11 + ["LumA"], ids)
    cohort = Cohort.from_frames(make_matrix(ids), labels)
    assert list(cohort.X.index) == make_barcodes("01")
    assert cohort.dropped == {NORMAL_TISSUE: 12}


def test_from_frames_groups_tumour_and_normal_by_patient():
    labels = pd.Series(["Tumour"] * 12 + ["Normal"] * 12, make_barcodes("01") + make_barcodes("11"))
    cohort = Cohort.from_frames(make_matrix(make_barcodes("11A") + make_barcodes("01A")), labels)
    assert list(cohort.y) == ["Normal"] * 12 + ["Tumour"] * 12
    assert list(cohort.groups) == PATIENTS * 2


def test_from_frames_counts_class_size_in_patients_and_reports_drops():
    rare = [f"TCGA-ZZ-{number:04}" for number in range(20, 23)]
    unlabelled = [f"TCGA-ZZ-{number:04}" for number in range(30, 35)]
    labels = pd.concat(
        [SUBTYPES, pd.Series("C", rare), pd.Series(["ACC.NA", "SKCM.-", " ", None], unlabelled[:4])]
    )
    X = make_matrix(
        make_barcodes("01") + make_barcodes("01", rare) + make_barcodes("06", rare) + unlabelled
    ).assign(empty=np.nan)
    X.iloc[0] = np.nan
    cohort = Cohort.from_frames(X, labels)
    assert cohort.classes == ["A", "B"]
    assert cohort.X.shape == (11, 2)
    assert cohort.dropped == {
        UNLABELLED: 5,
        "samples without any value": 1,
        "samples of class C, which has under 5 patients": 6,
        "features without any value": 1,
    }


def test_from_frames_converts_numeric_ids_labels_and_groups_to_strings():
    X = pd.DataFrame({7: pd.array([*range(10), None], "Int64"), 8: 1.0})
    labels = pd.Series([1, 2] * 5 + [np.nan])
    cohort = Cohort.from_frames(X, labels)
    assert cohort.classes == ["1", "2"]
    assert list(cohort.groups) == list(cohort.X.index) == list("0123456789")
    families = pd.Series(np.arange(11) // 2).iloc[::-1]
    assert list(Cohort.from_frames(X, labels, families).groups) == list("0011223344")


def test_from_frames_lists_both_id_sets_when_disjoint():
    X = pd.DataFrame({"x": 1.0}, ["S1", "S2", "S3", "S4"])
    labels = pd.Series(["A", "B"], ["P-1", "P-2"])
    with pytest.raises(UserError) as error:
        Cohort.from_frames(X, labels, name="expression.tsv", labels_name="labels.csv")
    assert str(error.value).splitlines() == [
        "labels.csv shares no sample with expression.tsv.",
        "  expression.tsv has: S1, S2, S3, ...",
        "  labels.csv has:     P-1, P-2",
        "Give both the same sample ids.",
    ]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"labels": pd.Series("A", PATIENTS)}, r"fewer than two classes.*\n.*A \(12\)"),
        ({"labels": pd.Series(np.nan, PATIENTS)}, "Every label .* is missing"),
        ({"labels": pd.concat([SUBTYPES, pd.Series("B", PATIENTS[:1])])}, "0000 has more than one"),
        ({"groups": pd.Series("g", PATIENTS[1:])}, "no group for 1 .*0000"),
        ({"X": make_matrix(PATIENTS + PATIENTS[:1])}, "a sample more than once: TCGA-ZZ-0000"),
        ({"X": make_matrix(PATIENTS)[["x", "x"]]}, "a feature more than once: x"),
        ({"X": make_matrix(PATIENTS).assign(site="lung")}, "not numbers: site"),
        ({"X": make_matrix(PATIENTS).assign(y=-np.inf)}, "infinite value at .*0000, feature y"),
        ({"X": make_matrix(make_barcodes("11"))}, "Normal tissue needs a row"),
    ],
)
def test_from_frames_rejects_invalid_input(overrides, message):
    with pytest.raises(UserError, match=message):
        Cohort.from_frames(**{"X": make_matrix(PATIENTS), "labels": SUBTYPES} | overrides)


@pytest.fixture
def modalities():
    return [
        make_modality("RNA", make_barcodes("01A-11R", PATIENTS[:9])),
        make_modality("CNV", PATIENTS[:2:-1]),
    ]


def test_inner_join_aligns_by_id(modalities):
    joined = join(modalities, min_class=2)
    assert list(joined.X.columns) == ["RNA:x", "RNA:y", "CNV:x", "CNV:y"]
    assert list(joined.X["RNA:x"]) == list(joined.X["CNV:x"]) == [3, 4, 5, 6, 7, 8]
    assert list(joined.y) == list("BABABA")
    assert joined.blocks == {"RNA": 2, "CNV": 2}
    assert joined.dropped == {"samples that lack a modality": 6}
    assert (joined.source.cancer, joined.source.label_selected) == ("ZZ", True)


def test_outer_join_fills_absent_modality_with_nan(modalities):
    joined = join(modalities, "outer")
    assert sorted(joined.groups) == PATIENTS
    assert list(joined.y) == list(SUBTYPES[joined.groups])
    assert sorted(joined.groups[joined.X["CNV:x"].isna()]) == PATIENTS[:3]
    assert sorted(joined.groups[joined.X["RNA:x"].isna()]) == PATIENTS[9:]
    assert set(joined.X.dtypes) == {np.dtype("float32")}


def test_join_rejects_incompatible_cohorts(modalities):
    rna, cnv = modalities
    with pytest.raises(UserError, match="more than one label"):
        join([rna, cnv.one_against_rest("A")])
    with pytest.raises(UserError, match="No sample is in every matrix"):
        join([rna, make_modality("CNV", make_barcodes("06"))])
    with pytest.raises(UserError, match="different names"):
        join([rna, rna])
    with pytest.raises(UserError, match="fewer than two classes of at least 5"):
        join(modalities)
    with pytest.raises(UserError, match="not 'left'"):
        join(modalities, "left")


def test_one_against_rest_relabels_other_classes():
    cohort = make_modality("RNA", PATIENTS, pd.Series(list("ABC") * 4, PATIENTS))
    assert list(cohort.one_against_rest("B").y) == ["Rest", "B", "Rest"] * 4
    with pytest.raises(UserError, match="one of: A, B, C"):
        cohort.one_against_rest("b")


def test_subset_keeps_rows_aligned_and_updates_blocks(modalities):
    joined = join(modalities, min_class=2)
    subset = joined.select_subset(joined.X.index[[3, 0]], ["CNV:y", "RNA:x", "CNV:x"])
    assert list(subset.X.columns) == ["RNA:x", "CNV:y", "CNV:x"]
    assert subset.blocks == {"RNA": 1, "CNV": 2}
    assert (list(subset.X["RNA:x"]), list(subset.y)) == ([6, 3], ["A", "B"])
    assert subset.dropped["samples outside the subset"] == 4
    with pytest.raises(UserError, match="no feature ESR1"):
        joined.select_subset(features=["ESR1"])


def test_cohorts_summarise_sizes_classes_and_drops():
    cohort = make_modality(
        "RNA", make_barcodes("01") + make_barcodes("06")[:1] + make_barcodes("11")[:2]
    )
    cohort = replace(cohort, X=cohort.X.mask(cohort.X == 11))
    cohorts = Cohorts([cohort], too_small={"tiny": 9})
    row = cohorts.summary().iloc[0]
    assert list(row["samples":"missing"]) == [13, 12, 2, 2, 6, 7, pytest.approx(1 / 13)]
    counts = cohorts.class_counts()[["label", "samples", "patients"]]
    assert counts.to_numpy().tolist() == [["A", 7, 6], ["B", 6, 6]]
    assert cohorts.dropped().set_index("cohort")["count"].to_dict() == {"RNA": 2, "tiny": 9}
