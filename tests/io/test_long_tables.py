"""Tables with several rows for a sample are pivoted, filtered, or rejected with the cause."""

import numpy as np
import pandas as pd
import pytest

from oncobench.data.new_samples import read_new_samples
from oncobench.data.own_cohort import read_cohort
from oncobench.errors import UserError
from oncobench.io.matrices import read_measurements
from oncobench.io.orientation import ReadHints

SAMPLES = [f"S{i}" for i in range(12)]
GENES = [f"G{i}" for i in range(6)]
LABELS = pd.Series(["A", "B"] * 6, SAMPLES, name="y")
WIDE = pd.DataFrame(
    np.random.default_rng(0).normal(5, 1, (12, 6)).round(2),
    pd.Index(SAMPLES, name="sample"),
    GENES,
    dtype="float32",
)
# v1 holds the samples, v2 the features and v3 the values.
LONG = WIDE.rename_axis("v1").reset_index().melt("v1", var_name="v2", value_name="v3")
GENE_INDEX = LONG["v2"].map(GENES.index)
SAMPLE_INDEX = LONG["v1"].map(SAMPLES.index)


@pytest.fixture(params=["file", "frame"])
def read_source(request, tmp_path):
    def read_source(table, ids=SAMPLES, reserved_columns=(), **options):
        hints = ReadHints(ids=ids, reserved_columns=reserved_columns, **options)
        if request.param == "frame":
            return read_measurements(table, hints)
        table.to_csv(tmp_path / "table.csv", index=False)
        return read_measurements(tmp_path / "table.csv", hints)

    return read_source


def assert_values(matrix, expected=WIDE):
    assert not matrix.text_cells
    pd.testing.assert_frame_equal(matrix.to_numeric_frame((), "mean"), expected, check_like=True)


OLINK = pd.DataFrame(
    {
        "SampleID": LONG["v1"],
        "Index": SAMPLE_INDEX + 1,
        "OlinkID": "OID0000" + GENE_INDEX.astype(str),
        "UniProt": "Q9Z00" + GENE_INDEX.astype(str),
        "Assay": LONG["v2"],
        "MissingFreq": GENE_INDEX / 100,
        "Panel": np.where(GENE_INDEX < 3, "Oncology", "Inflammation"),
        "PlateID": np.where(SAMPLE_INDEX < 6, "plate1", "plate2"),
        "QC_Warning": np.where(LONG.index == 3, "WARN", "PASS"),
        "LOD": GENE_INDEX + 0.25 + (SAMPLE_INDEX < 6),
        "NPX": LONG["v3"],
    }
)
CONTROLS = pd.concat([LONG[LONG["v1"] == sample].assign(v1="pool") for sample in SAMPLES[:2]])
LAYOUTS = {
    "plain": LONG,
    "shuffled": LONG.sample(frac=1, random_state=0),
    "ids last": LONG.assign(a=1, b="x", c=2)[["v3", "a", "b", "c", "v2", "v1"]],
    "row numbers": LONG.assign(v4=range(1, 73)),
    "copied rows": pd.concat([LONG, LONG[:5]]),
    "unlabelled controls": pd.concat([LONG, CONTROLS]),
    "olink": OLINK,
    "olink with counts": OLINK.assign(Count=(2 ** LONG["v3"]).round()),
    "olink without names": OLINK.set_axis([f"v{i}" for i in range(11)], axis=1),
}


@pytest.mark.parametrize("case", LAYOUTS)
def test_read_measurements_pivots_long_table(read_source, case):
    assert_values(read_source(LAYOUTS[case]))


def test_long_table_provides_labels_and_new_samples(tmp_path):
    LONG.assign(v4=LONG["v1"].map(LABELS)).to_csv(tmp_path / "train.csv", index=False)
    loaded = read_cohort(tmp_path / "train.csv", target="v4")
    np.testing.assert_array_equal(loaded.cohort.X.loc[SAMPLES, GENES], WIDE)
    assert loaded.cohort.y.to_dict() == LABELS.to_dict()
    for table in (LONG, OLINK):
        np.testing.assert_array_equal(read_new_samples(table, loaded.recipes, GENES).X, WIDE)


def test_pivot_matches_labels_by_patient(read_source):
    table = OLINK.assign(patient="P" + (SAMPLE_INDEX // 2).astype(str))
    matrix = read_source(table, ids=[f"P{i}" for i in range(6)])
    assert_values(matrix)
    assert matrix.metadata["patient"].tolist()[:3] == ["P0", "P0", "P1"]


def test_pivot_accepts_numeric_features_and_feature_column(read_source):
    wide = pd.concat([WIDE + shift for shift in range(4)], axis=1)
    wide.columns = [str(7000 + 3 * i) for i in range(24)]
    assert_values(read_source(wide.reset_index().melt("sample")), wide)
    assert read_source(OLINK, feature_column="uniprot").features[0] == "Q9Z000"


def test_pivot_keeps_assays_of_one_protein_distinct(read_source):
    features = read_source(OLINK.replace({"Assay": {"G5": "G0"}})).features
    assert features == ["G0_OID00000", *GENES[1:5], "G0_OID00005"]


def test_pivot_marks_absent_pair_missing_and_rejects_text(read_source):
    matrix = read_source(LONG[1:])
    assert np.isnan(matrix.to_numeric_frame((), "mean").loc["S0", "G0"])
    assert "1 pairs" in " ".join(matrix.notes.render())
    matrix = read_source(LONG.assign(v3=LONG["v3"].astype(str).mask(LONG.index == 14, "<LOD")))
    with pytest.raises(UserError, match="'<LOD' for sample S2, feature G1"):
        matrix.check_text_cells(matrix.text_cells)


VISITS = pd.concat([LONG.assign(v4="pre"), LONG.assign(v4="post", v3=LONG["v3"] + 1)])
AMBIGUOUS = {
    "several columns of values: v3, v4": LONG.assign(v4=LONG["v3"] * 2),
    "no column of numbers": LONG[["v1", "v2"]],
    "could mean 0 or not measured": LONG[(SAMPLE_INDEX + GENE_INDEX) % 3 == 0],
    "S0 and G0 more than once": pd.concat([LONG, LONG[:1].assign(v3=0.5)]),
    '--filter "v4=pre"': VISITS,
}


@pytest.mark.parametrize("message", AMBIGUOUS)
def test_pivot_rejects_ambiguous_long_table(read_source, message):
    with pytest.raises(UserError, match=f"in long format.*{message}"):
        read_source(AMBIGUOUS[message])


def test_filter_selects_rows_before_pivot(read_source):
    matrix = read_source(VISITS, filters={"v4": ["post"]})
    assert_values(matrix, WIDE + 1)
    assert matrix.metadata["v4"].tolist() == ["post"] * 12
    matrix = read_source(OLINK, filters={"assay": ["G1", "G2"]})
    assert_values(matrix, WIDE[["G1", "G2"]])
    assert matrix.metadata["Assay"][0] == "G1; G2"


def make_wide_visits(levels):
    visits = [(WIDE + i).assign(v9=level) for i, level in enumerate(levels)]
    table = pd.concat(visits).reset_index(names="v8")
    return table.assign(v7=np.where(table["v8"] < "S5", "F", "M"))[["v7", "v8", *GENES, "v9"]]


@pytest.mark.parametrize("levels", [("OS", "PFS"), (1, 2, 3)])
def test_filter_selects_rows_of_wide_table(read_source, levels):
    table = make_wide_visits(levels)
    with pytest.raises(UserError, match=f'S0 more than once.*--filter "v9={levels[0]}"'):
        read_source(table)
    matrix = read_source(table, filters={"v9": [str(levels[1])], "elsewhere": ["x"]})
    assert_values(matrix.drop_features(["v7"]), WIDE + 1)
    assert matrix.metadata["v9"].tolist() == [str(levels[1])] * 12
    with pytest.raises(UserError, match="no row with v9=other"):
        read_source(table, filters={"v9": ["other"]})


def test_read_measurements_does_not_pivot_endpoint_rows(read_source):
    endpoints = [WIDE.assign(v9=name, time=WIDE["G0"] + i) for i, name in enumerate("abcdefgh")]
    with pytest.raises(UserError, match=r'more than once.*--filter "v9=a"'):
        read_source(pd.concat(endpoints).reset_index(), ids=(), reserved_columns=["time"])


def test_filter_selects_sample_columns_by_row(read_source):
    table = WIDE.astype(str).assign(v9=LABELS).T.reset_index(names="gene")
    matrix = read_source(table, filters={"v9": ["A"]})
    assert (matrix.samples, matrix.features) == (SAMPLES[::2], GENES)


def test_read_measurements_rejects_only_labelled_duplicates(read_source):
    table = pd.concat([WIDE, WIDE[:2].set_axis(["pool", "pool"])]).reset_index(names="sample")
    assert_values(read_source(table))
    for ids in ([*SAMPLES, "pool"], ()):
        with pytest.raises(UserError, match="sample pool more than once") as error:
            read_source(table, ids, samples_in="rows")
        assert "--filter" not in str(error.value)


def test_read_measurements_does_not_pivot_clinical_categories():
    table = pd.DataFrame({"v1": LONG["v1"], "v2": ["F", "M", "M", "F", "F", "F"] * 12})
    table = table.assign(v3=LONG["v3"], v4=LONG["v1"].map(LABELS), v5=np.repeat(["a", "b"], 36))
    assert len(read_measurements(table, ReadHints(reserved_columns=["v4"])).samples) == 72
