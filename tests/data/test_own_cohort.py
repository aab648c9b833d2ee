"""Equivalent input files give the same cohort, and new files give the same features."""

import gzip
import json

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from oncobench.data.new_samples import read_new_samples
from oncobench.data.own_cohort import read_cohort
from oncobench.errors import UserError

SAMPLE_COUNT = 24
IDS = pd.Index([f"S-{i}" for i in range(SAMPLE_COUNT)], name="sample")
RNG = np.random.default_rng(0)
X = pd.DataFrame(
    RNG.normal(size=(SAMPLE_COUNT, 5)).round(2), IDS, ["TP53", "HLA-A", "ESR1", "KRAS", "MYC"]
)
Y = pd.Series(["Lum A", "None"] * (SAMPLE_COUNT // 2), IDS, name="subtype")
COUNTS = pd.DataFrame(RNG.poisson(RNG.lognormal(4, 1, 60), (SAMPLE_COUNT, 60)), IDS).add_prefix("g")
CLINICAL = X.assign(stage=["1", "2", "3A"] * 8, therapy=["None", "Radio", "radio ", ""] * 6)


@pytest.fixture
def write_table(tmp_path):
    def write_table(table, name="matrix.csv", **options):
        path = tmp_path / name
        text = table if isinstance(table, str) else table.to_csv(**options)
        path.write_text(text, encoding="utf-8")
        return path

    return write_table


def assert_cohort_equal(loaded, matrix=X, labels=Y):
    pd.testing.assert_frame_equal(loaded.cohort.X, matrix.astype("float32"))
    assert loaded.cohort.y.tolist() == labels.tolist()


def has_note(loaded, text):
    return any(text in note for note in loaded.notes)


def read_as_new_samples(loaded, matrices):
    recipes = json.loads(json.dumps(loaded.recipes, allow_nan=False))
    return read_new_samples(matrices, recipes, list(loaded.cohort.X))


LABELS = {
    "clean": Y.to_csv(),
    "another order": Y[::-1].to_csv(),
    "other samples too": Y.to_csv() + "T-1,Lum A\nT-2,Basal\n",
    "case and spaces": Y.to_csv().replace("0,Lum A", "0, lumA ").replace("3,None", "3,NONE"),
    "R's short header": Y.to_csv(index_label=False),
    "R's row numbers": Y.reset_index().set_axis(range(1, SAMPLE_COUNT + 1)).to_csv(),
    "R's dots": Y.to_csv().replace("S-", "S."),
    "ids last": Y.reset_index().iloc[:, ::-1].to_csv(index=False),
    "a title": "Subtypes\n" + Y.to_csv(),
    "a padded title": "Subtypes,\n,\n" + Y.to_csv(),
    "a commented header": "#" + Y.to_csv(),
    "a row twice": Y.to_csv() + "S-0,Lum A\n",
    "cbioportal": "#Patient\tSample\tType\n#STRING\tSTRING\tSTRING\n#1\t1\t1\n"
    + pd.DataFrame({"PATIENT_ID": "P" + IDS, "SAMPLE_ID": IDS, "SUBTYPE": Y}).to_csv(
        sep="\t", index=False
    ),
}


@pytest.mark.parametrize("case", LABELS)
def test_read_cohort_reads_equivalent_label_files_identically(write_table, case):
    assert_cohort_equal(read_cohort(write_table(X.T), write_table(LABELS[case], "labels.csv")))


def test_read_cohort_cleans_pandas_objects_like_files():
    dirty = X.astype(object).rename(columns={"KRAS": " KRAS"})
    dirty.iloc[0, 0] = "n/a"
    expected = X.copy()
    expected.iloc[0, 0] = np.nan
    before = dirty.copy()
    for matrix in (dirty, dirty.T, dirty.reset_index()):
        assert_cohort_equal(read_cohort(matrix, Y.mask(IDS == "S-0", "lum a ")[::-1]), expected)
    pd.testing.assert_frame_equal(dirty, before)
    assert_cohort_equal(read_cohort(X, Y.reset_index(), target="Subtype"))
    table = X.assign(subtype=Y).reset_index()
    assert_cohort_equal(read_cohort(table.drop(columns="subtype"), table["subtype"]))


def test_read_cohort_joins_frames_without_ids_by_index():
    loaded = read_cohort(pd.DataFrame(X.to_numpy()), Y.reset_index(drop=True)[::-1])
    assert loaded.cohort.y.tolist() == Y.tolist()
    np.testing.assert_array_equal(loaded.cohort.X, X.astype("float32"))


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("labels", [Y, Y.map({"Lum A": 0, "None": 1})])
def test_read_cohort_excludes_target_group_and_id_columns(write_table, transposed, labels):
    table = X.assign(
        subtype=labels, family=np.arange(SAMPLE_COUNT) // 2, patient_id=np.arange(SAMPLE_COUNT)
    )
    loaded = read_cohort(
        write_table(table.T if transposed else table), target="subtype", group="family"
    )
    assert_cohort_equal(loaded, labels=labels.astype(str))
    assert loaded.cohort.groups.tolist() == [str(i // 2) for i in range(SAMPLE_COUNT)]


def test_read_cohort_excludes_copy_of_target_in_matrix():
    assert_cohort_equal(read_cohort(X.assign(subtype=[0, 1] * 12), Y))


def test_read_cohort_numbers_rows_of_table_without_ids(write_table):
    loaded = read_cohort(write_table(X.assign(subtype=Y), index=False), target="subtype")
    assert_cohort_equal(
        loaded, X.set_axis(pd.Index([str(i + 1) for i in range(SAMPLE_COUNT)], name="sample"))
    )


def test_id_column_option_selects_sample_ids(write_table):
    table = X.assign(subtype=Y, tube=[f"{i:03}" for i in range(SAMPLE_COUNT)])
    loaded = read_cohort(write_table(table, index=False), target="subtype", id_column="tube")
    assert_cohort_equal(loaded, X.set_axis(pd.Index(table["tube"], name="sample")))


def test_read_cohort_matches_zero_padded_ids(write_table):
    ids = pd.Index([f"{i:03}" for i in range(12)] + [str(i) for i in range(12)], name="sample")
    labels = pd.Series(["a"] * 12 + ["b"] * 12, ids)
    loaded = read_cohort(write_table(X.set_axis(ids)), write_table(labels[::-1], "labels.csv"))
    assert_cohort_equal(loaded, X.set_axis(ids), labels)
    ids = pd.Index([f"{i:03}" for i in range(SAMPLE_COUNT)], name="sample")
    stripped = read_cohort(
        write_table(X.set_axis(ids)),
        write_table(Y.set_axis(range(SAMPLE_COUNT))[::-1], "labels.csv"),
    )
    assert_cohort_equal(stripped, X.set_axis(ids))
    assert has_note(stripped, "spelled differently")


@pytest.mark.parametrize(
    "id_format", ["TCGA.AA.{:04}.01A.11R", "TCGA-AA-{:04}", "TCGA-AA-{:04}-01"]
)
def test_read_cohort_matches_barcodes_of_any_length(write_table, id_format):
    ids = pd.Index([f"TCGA-AA-{i:04}-01A" for i in range(SAMPLE_COUNT)], name="sample")
    labels = Y.set_axis([id_format.format(i) for i in range(SAMPLE_COUNT)])
    assert_cohort_equal(
        read_cohort(write_table(X.set_axis(ids).T), write_table(labels, "labels.csv")),
        X.set_axis(ids),
    )


def test_read_cohort_infers_groups_without_group_option():
    ids = [f"TCGA-AA-{i // 2:04}-0{1 + 5 * (i % 2)}" for i in range(SAMPLE_COUNT)]
    assert read_cohort(X.set_axis(ids), Y.set_axis(ids)).cohort.groups.nunique() == 12
    labels = Y.to_frame().assign(
        patient_id=[f"P{i // 2}" for i in range(SAMPLE_COUNT - 2)] + ["", ""]
    )
    assert read_cohort(X, labels).cohort.groups.nunique() == 13


@pytest.mark.parametrize("group", [None, "patient_id"])
def test_read_cohort_assigns_patient_labels_to_samples(write_table, group):
    patients = [f"P{i % 12}" for i in range(SAMPLE_COUNT)]
    labels = Y[:12].set_axis(pd.Index(patients[:12], name="patient_id"))
    matrix = write_table(X.assign(patient_id=patients))
    loaded = read_cohort(matrix, write_table(labels[::-1], "labels.csv"), group=group)
    assert_cohort_equal(loaded)
    assert loaded.cohort.groups.tolist() == patients


def test_read_cohort_distinguishes_numeric_patient_and_sample_ids():
    ids = pd.Index([str(i) for i in range(SAMPLE_COUNT)], name="sample")
    labels = Y.set_axis(pd.Index(ids[::-1], name="patient_id"))
    assert_cohort_equal(
        read_cohort(X.set_axis(ids).assign(patient_id=ids[::-1]), labels), X.set_axis(ids)
    )


def test_read_cohort_normalizes_numeric_labels(write_table):
    labels = pd.Series(["1", "2.0", "1.0", "2"] * 6, IDS)
    assert_cohort_equal(read_cohort(X, write_table(labels, "labels.csv")), labels=labels.str[0])


def test_read_cohort_accepts_plus_and_minus_labels():
    labels = pd.Series(["+", "-"] * 12, IDS)
    assert_cohort_equal(read_cohort(X, labels), labels=labels)


def test_read_cohort_counts_dropped_samples_and_features(write_table):
    labels = pd.Series(["", "NA", "[Not Available]", "rare", *Y[4:]], IDS)
    loaded = read_cohort(
        write_table(X.assign(EGFR=1.5, PTEN=np.nan)), write_table(labels, "labels.csv")
    )
    assert_cohort_equal(loaded, X[4:], Y[4:])
    assert sorted(loaded.cohort.dropped.values()) == [1, 1, 1, 3]
    assert loaded.cohort.dropped["constant features"] == 1
    assert has_note(loaded, "2 labels spelled NA, [Not Available] as missing")


def test_read_cohort_returns_other_columns_as_annotations():
    labels = Y.to_frame().assign(plate=["007", "NA", "8"] * 8)
    loaded = read_cohort(X, labels[::-1], target="subtype")
    assert_cohort_equal(loaded)
    expected = pd.DataFrame({"plate": ["007", None, "8"] * 8}, IDS)
    pd.testing.assert_frame_equal(loaded.annotations, expected)


def test_read_cohort_masks_and_reports_infinite_values():
    loaded = read_cohort(X.mask(X > 1, np.inf), Y)
    assert_cohort_equal(loaded, X.mask(X > 1))
    assert has_note(loaded, f"{(X > 1).sum().sum()} infinite values")


def test_read_cohort_one_hot_encodes_categorical_columns(write_table):
    loaded = read_cohort(
        write_table(CLINICAL.assign(remark=[f"seen {i}" for i in range(SAMPLE_COUNT)])),
        Y,
        keep="stage,therapy,remark",
    )
    stages = pd.get_dummies(CLINICAL["stage"], prefix="stage", prefix_sep="=")
    therapy = {"therapy=None": [1, 0, 0, np.nan] * 6, "therapy=Radio": [0, 1, 1, np.nan] * 6}
    assert_cohort_equal(loaded, pd.concat([X, stages], axis=1).assign(**therapy))
    assert has_note(loaded, "free text: remark")
    # The first two samples' stages look like numbers, and their therapies like missing values.
    for rows in ([0, 1], [0], [2, 3]):
        new = read_as_new_samples(loaded, write_table(CLINICAL.iloc[rows]))
        pd.testing.assert_frame_equal(new.X, loaded.cohort.X.iloc[rows])


def test_read_cohort_treats_alphanumeric_codes_as_categories():
    sites = [*map(str, range(30, 55)), "4B", "MP", "NJ"] * 2
    table = pd.DataFrame({"code": sites, "label": ["a"] * 28 + ["b"] * 28})
    assert read_cohort(table, target="label").cohort.X.shape == (56, 20)


def test_read_cohort_does_not_join_on_incomplete_numeric_column(write_table):
    months = ["NA", *(f"{i}.5" for i in range(SAMPLE_COUNT - 1))]
    labels = write_table(Y.add_prefix("P").to_frame().assign(months=months), "labels.csv")
    with pytest.raises(UserError, match="shares no sample"):
        read_cohort(write_table(X.assign(months=months)), labels, target="subtype")


def test_read_new_samples_reports_unseen_level():
    new = read_as_new_samples(read_cohort(CLINICAL, Y, keep="stage"), CLINICAL.assign(stage="4"))
    assert not new.X.filter(like="stage").any().any()
    assert any("stage=4" in note for note in new.notes)


def test_read_cohort_reads_booleans_from_file_and_frame(write_table):
    table = X.assign(smoker=X["MYC"] > 0)
    assert_cohort_equal(read_cohort(table, Y, keep="smoker"), table)
    assert_cohort_equal(read_cohort(write_table(table), Y, keep="smoker"), table)


def test_read_cohort_converts_raw_counts_to_log_cpm(write_table):
    halves = COUNTS.assign(g0=COUNTS["g0"] // 2)
    extra = pd.DataFrame({"g0": COUNTS["g0"] - halves["g0"], "__no_feature": 10**6})
    loaded = read_cohort(write_table(pd.concat([halves, extra], axis=1).T), Y)
    assert_cohort_equal(loaded, np.log2(COUNTS.div(COUNTS.sum(axis=1), axis=0) * 1e6 + 1))
    assert has_note(loaded, "raw counts")
    pd.testing.assert_frame_equal(
        read_as_new_samples(loaded, COUNTS.assign(new=10**6)).X, loaded.cohort.X
    )
    fewer = read_as_new_samples(loaded, COUNTS.iloc[:, :30])
    assert fewer.missing_share == 0.5
    assert (fewer.X - loaded.cohort.X).abs().max().max() < 0.1
    with pytest.raises(UserError, match="another scale"):
        read_as_new_samples(loaded, np.log1p(COUNTS))


@pytest.mark.parametrize(
    "matrix",
    [
        COUNTS % 3,
        COUNTS % 5 - 2,
        COUNTS.iloc[:, :8],
        COUNTS + 0.5,
        (COUNTS % 2).assign(TP53=COUNTS["g0"] * 50),
    ],
)
def test_read_cohort_does_not_normalize_other_values_as_counts(matrix):
    assert_cohort_equal(read_cohort(matrix, Y), matrix)


def test_read_cohort_joins_modalities_with_different_samples(write_table):
    protein = X.add_prefix("p")[4:].rename(lambda sample: sample.replace("-", "."))
    files = [write_table(X[:-2], "rna.tsv", sep="\t"), write_table(protein.T, "protein.csv")]
    loaded = read_cohort(files, Y)
    parts = [X[:-2].add_prefix("rna:"), X[4:].add_prefix("protein:p")]
    assert_cohort_equal(loaded, pd.concat(parts, axis=1).rename({"S-22": "S.22", "S-23": "S.23"}))
    assert loaded.cohort.blocks == {"rna": 5, "protein": 5}
    assert has_note(loaded, "Of 24 samples, 18 are in every matrix (22 in rna, 20 in protein)")
    new = read_as_new_samples(loaded, [protein, X[:-2]])
    pd.testing.assert_frame_equal(new.X, loaded.cohort.X)
    assert read_as_new_samples(loaded, protein).missing == list(parts[0])


def test_read_new_samples_requires_names_for_modalities_with_same_features():
    loaded = read_cohort({"rna": X.assign(subtype=Y), "cnv": -X.T}, target="subtype")
    pd.testing.assert_frame_equal(
        read_as_new_samples(loaded, {"cnv": -X, "rna": X}).X, loaded.cohort.X
    )
    with pytest.raises(UserError, match="could be any of the model's matrices rna, cnv"):
        read_as_new_samples(loaded, [X, -X])


def test_read_new_samples_matches_features_by_name(write_table):
    loaded = read_cohort(X, Y)
    shuffled = X.iloc[:, ::-1].rename(columns={"HLA-A": "HLA.A", "MYC": "Myc"}).assign(other="x")
    for table in (shuffled, shuffled.T):
        pd.testing.assert_frame_equal(
            read_as_new_samples(loaded, write_table(table)).X, loaded.cohort.X
        )
    new = read_as_new_samples(loaded, write_table(X.drop(columns="ESR1")[:1].T))
    assert (new.missing, new.missing_share) == (["ESR1"], 0.2)
    assert new.X.isna().to_numpy().tolist() == [[False, False, True, False, False]]
    with pytest.raises(UserError, match="none of the model's features"):
        read_as_new_samples(loaded, X.add_prefix("ENSG"))
    with pytest.raises(UserError, match="'high' for sample S-0, feature TP53"):
        read_as_new_samples(loaded, X.assign(TP53="high"))


def test_read_cohort_reads_maf(write_table):
    calls = [("TP53", sample, "Missense_Mutation") for sample in [*IDS[:10], IDS[0]]]
    calls += [("KRAS", sample, "Frame_Shift_Del") for sample in IDS[10:20]]
    calls += [("TTN", sample, "Silent") for sample in IDS[20:]] + [("MYC", IDS[0], "3'UTR")]
    maf = pd.DataFrame(
        calls, columns=["Hugo_Symbol", "Tumor_Sample_Barcode", "Variant_Classification"]
    )
    expected = pd.DataFrame({"KRAS": IDS.isin(IDS[10:20]), "TP53": IDS.isin(IDS[:10])}, IDS)
    loaded = read_cohort(
        write_table("#version 2.4\n" + maf.to_csv(sep="\t", index=False), "a.maf"), Y
    )
    assert_cohort_equal(loaded, expected)
    assert_cohort_equal(read_cohort(maf, Y), expected)
    new = read_as_new_samples(loaded, maf[:2])
    assert (new.X.to_numpy().tolist(), new.missing) == ([[0, 1], [0, 1]], [])
    with pytest.raises(UserError, match="lists mutations"):
        read_as_new_samples(read_cohort(X, Y), maf)


def test_read_cohort_reads_geo_series_matrix(write_table, tmp_path):
    ids = pd.Index([f"GSM{i}" for i in range(SAMPLE_COUNT)], name="sample")
    # The first sample has no plate, so GEO moves its subtype up a line.
    lines = {
        "geo_accession": ids,
        "characteristics_ch1": ["subtype: Lum A", *["plate: 2"] * (SAMPLE_COUNT - 1)],
        "characteristics_ch1 ": ["", *("subtype: " + Y[1:])],
    }
    head = '!Series_title\t"Tumours, up to 2" wide"\n\n' + "".join(
        "\t".join([f"!Sample_{key.strip()}", *(f'"{cell}"' for cell in cells)]) + "\n"
        for key, cells in lines.items()
    )
    table = X.set_axis(ids).T.rename_axis("ID_REF").to_csv(sep="\t", quoting=2)
    text = head + "!series_matrix_table_begin\n" + table
    path = tmp_path / "GSE1_series_matrix.txt.gz"
    path.write_bytes(gzip.compress((text + "!series_matrix_table_end\n").encode()))
    loaded = read_cohort(path, target="subtype")
    assert_cohort_equal(loaded, X.set_axis(ids))
    assert loaded.annotations["plate"].count() == SAMPLE_COUNT - 1
    assert_cohort_equal(read_cohort(X.set_axis(ids), path, target="subtype"), X.set_axis(ids))
    with pytest.raises(UserError, match="truncated"):
        read_cohort(write_table(text), target="subtype")
    bare = write_table(text[: text.index('"TP53"')] + "!series_matrix_table_end\n")
    with pytest.raises(UserError, match="holds no values"):
        read_cohort(bare, target="subtype")
    assert_cohort_equal(read_cohort(X.set_axis(ids), bare, target="subtype"), X.set_axis(ids))


@pytest.mark.parametrize("layout", ["dense", "csr", "csc"])
def test_read_cohort_reads_anndata(tmp_path, layout):
    path = tmp_path / "cells.h5ad"
    with h5py.File(path, "w") as store:
        store.attrs["encoding-type"] = "anndata"
        if layout == "dense":
            store["X"] = X.to_numpy()
        else:
            matrix = sparse.csr_array(X.to_numpy()).asformat(layout)
            for part in ("data", "indices", "indptr"):
                store[f"X/{part}"] = getattr(matrix, part)
            store["X"].attrs.update({"encoding-type": f"{layout}_matrix", "shape": X.shape})
        store["obs/_index"], store["var/_index"] = list(IDS), list(X)
        store["obs/subtype/categories"], store["obs/subtype/codes"] = list(Y[:2]), [0, 1] * 12
        store["obs/subtype"].attrs["encoding-type"] = "categorical"
        store["obs/plate/values"], store["obs/plate/mask"] = [3] * SAMPLE_COUNT, IDS == "S-0"
        store["obs/plate"].attrs["encoding-type"] = "nullable-integer"
        store["obs"].attrs.update({"_index": "_index", "column-order": ["subtype", "plate"]})
        store["var"].attrs["_index"] = "_index"
    loaded = read_cohort(path, target="subtype")
    assert_cohort_equal(loaded)
    assert loaded.annotations["plate"].fillna("").tolist() == ["", *["3"] * (SAMPLE_COUNT - 1)]
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(UserError, match="truncated"):
        read_cohort(path, target="subtype")


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (Y.add_prefix("P"), {}, r"(?s)labels.csv shares no sample with matrix.csv.*S-0.*PS-0"),
        (Y.str[:0] + "one", {}, "fewer than two classes"),
        (Y.str[:0], {"target": "subtype"}, "Every label in labels.csv is missing"),
        (X["TP53"], {}, "'TP53' of labels.csv is continuous"),
        (pd.Series(range(40, 40 + SAMPLE_COUNT), IDS, name="age"), {}, "is continuous"),
        (Y, {"target": "subtyp"}, r"(?s)no column 'subtyp'.*Did you mean 'subtype'"),
        (Y, {"group": "family"}, "no column 'family'"),
        (Y, {"id_column": "tube"}, "no column 'tube'"),
        (pd.DataFrame({"er": Y, "pr": Y}), {}, "several columns .* er, pr"),
        (Y.to_csv() + "S-0,None\n", {}, "sample S-0 has more than one value"),
        (Y.to_csv(header=False), {}, "has no header"),
        (None, {}, "There are no labels"),
        (None, {"target": "subtype"}, "matrix.csv has no column 'subtype'"),
    ],
)
def test_read_cohort_rejects_invalid_labels_and_options(write_table, labels, options, message):
    with pytest.raises(UserError, match=message):
        read_cohort(
            write_table(X),
            labels if labels is None else write_table(labels, "labels.csv"),
            **options,
        )


@pytest.mark.parametrize("transposed", [False, True])
def test_read_cohort_rejects_or_reports_truncated_file(write_table, transposed):
    text = (X.T if transposed else X).to_csv()
    random_ends = np.random.default_rng(0).integers(0, len(text), 25)
    line_ends = [index + 1 for index, character in enumerate(text[:-1]) if character == "\n"]
    ends = [*random_ends, *line_ends]
    accepted_count = 0
    for end in ends:
        try:
            loaded = read_cohort(write_table(text[:end]), Y)
        except UserError:
            continue
        accepted_count += 1
        actual = loaded.cohort.X
        is_correct = actual.equals(X.loc[actual.index, actual.columns].astype("float32"))
        assert is_correct or has_note(loaded, "last value may be incomplete")
    assert 0 < accepted_count < len(ends)

    # Without its last digit, the file still parses, and only a note reveals the wrong value.
    loaded = read_cohort(write_table(text.rstrip()[:-1]), Y)
    assert loaded.cohort.X.shape == X.shape
    assert not loaded.cohort.X.equals(X.astype("float32"))
    assert has_note(loaded, "last value may be incomplete")


def test_read_cohort_ignores_row_numbers_if_files_have_ids(write_table):
    with pytest.raises(UserError, match="shares no sample"):
        read_cohort(
            write_table(X.reset_index()), write_table(Y.add_prefix("P").reset_index(), "labels.csv")
        )


def test_read_cohort_rejects_matrix_without_variable_features():
    with pytest.raises(UserError, match="is constant"):
        read_cohort(X * 0, Y)
    with pytest.raises(UserError, match="no features"):
        read_cohort(Y.to_frame(), target="subtype")
