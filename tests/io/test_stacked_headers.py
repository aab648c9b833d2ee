"""Of several header rows, the one that distinguishes the columns names them."""

import numpy as np
import pandas as pd
import pytest

from oncobench.data.matrices import read_matrix
from oncobench.data.tables import read_table
from oncobench.errors import UserError
from oncobench.io.matrices import read_measurements
from oncobench.io.orientation import ReadHints

SAMPLES = [f"S{i}" for i in range(10)]
FEATURES = [f"v{i}" for i in range(8)]
GROUPS = ["first"] * 4 + ["second"] * 4
VALUES = np.random.default_rng(0).normal(5, 1, (10, 8)).round(2)
EXPECTED = pd.DataFrame(VALUES, pd.Index(SAMPLES, name="sample"), FEATURES, dtype="float32")
BODY = [[sample, *row] for sample, row in zip(SAMPLES, VALUES, strict=True)]

BIOTAB_NAMES = ["bcr_patient_barcode", "vital_status", "death_days_to"]
CDE_NAMES = ["bcr_patient_barcode", "vital_status", "days_to_death"]
CDE_IDS = ["CDE_ID:2003301", "CDE_ID:5", "CDE_ID:"]


@pytest.mark.parametrize(
    "header_rows",
    [
        [BIOTAB_NAMES, CDE_NAMES, CDE_IDS],
        [CDE_NAMES, BIOTAB_NAMES, CDE_IDS],
        [CDE_NAMES, CDE_IDS],
        [BIOTAB_NAMES, CDE_NAMES],
        [["v1", "v2", "v3"], ["w1", "w2", "w3"], CDE_IDS],
    ],
)
def test_read_table_skips_biotab_header_rows(write_rows, header_rows):
    patients = [["TCGA-ZZ-0001", "Dead", 790], ["TCGA-ZZ-0002", "Alive", "[Not Applicable]"]]
    table = read_table(write_rows([*header_rows, *patients]))
    assert list(table) == header_rows[0]
    np.testing.assert_array_equal(table.iloc[:, 2], [790, np.nan])


GROUP_ROW = ["v50", *GROUPS]
NAME_ROW = ["v51", *FEATURES]
UNIT_ROW = ["v52", *["pg/mL"] * 8]


@pytest.mark.parametrize(
    "header_rows",
    [
        [GROUP_ROW, NAME_ROW],
        [["sample", *GROUPS], ["", *FEATURES]],
        [GROUP_ROW, UNIT_ROW, NAME_ROW],
        [NAME_ROW, GROUP_ROW],
        [["A title"], GROUP_ROW, NAME_ROW, ["v53", *(f"Q9Z00{i}" for i in range(8))]],
    ],
)
def test_read_matrix_skips_feature_grouping_row(write_rows, header_rows):
    matrix = read_matrix(write_rows([*header_rows, *BODY]), SAMPLES)
    pd.testing.assert_frame_equal(matrix, EXPECTED)


def test_read_matrix_skips_sample_grouping_row(write_rows):
    body = [[feature, *row] for feature, row in zip(FEATURES, VALUES.T, strict=True)]
    path = write_rows([["v50", *["T", "N"] * 5], ["v51", *SAMPLES], *body])
    pd.testing.assert_frame_equal(read_matrix(path, SAMPLES), EXPECTED)


def test_read_measurements_rejects_groups_as_feature_names(write_rows):
    for source in (write_rows([GROUP_ROW, *BODY]), EXPECTED.set_axis(GROUPS, axis=1)):
        with pytest.raises(UserError, match="only 2 names for its 8 features"):
            read_measurements(source, ReadHints(ids=SAMPLES))


def test_read_measurements_merges_groups_only_with_feature_column():
    table = EXPECTED.T.set_axis(GROUPS).rename_axis("v50")
    with pytest.raises(UserError, match="--feature-column"):
        read_measurements(table, ReadHints(ids=SAMPLES))
    assert read_measurements(table, ReadHints(ids=SAMPLES, feature_column="v50")).features == GROUPS


def make_olink_rows(assays=FEATURES, labels=("Panel", "Assay", "Uniprot ID", "OlinkID")):
    padding = [""] * 4
    header_rows = [
        [labels[0], *GROUPS, *["first"] * 4],
        [labels[1], *assays, "Plate ID", "QC Warning", *["QC Deviation from median"] * 2],
        [labels[2], *(f"Q9Z00{i}" for i in range(8)), "", "", "Inc Ctrl", "Det Ctrl"],
        [labels[3], *(f"OID0000{i}" for i in range(8)), *padding],
    ]
    controls = [["CONTROL_SAMPLE 1", *(VALUES[i] + 1)] for i in range(2)]
    body = [[*row, "plate1", "Pass", 0.01, -0.02] for row in BODY + controls]
    footer = [
        ["LOD", *[1.5] * 8, *padding],
        ["Missing Data freq.", *["5%"] * 8, *padding],
        ["Normalization", *["Intensity Normalized"] * 8, *padding],
        ["v60", *[0.5] * 8, *padding],
    ]
    titles = [["Project", "NPX Manager 2.1", *[""] * 11], ["NPX data", *[""] * 12]]
    return [*titles, *header_rows, [""] * 13, *body, [""] * 13, *footer]


@pytest.mark.parametrize("ids", [SAMPLES, ()])
@pytest.mark.parametrize("file_format", ["text", "excel"])
def test_read_measurements_reads_olink_wide_export(write_rows, tmp_path, file_format, ids):
    path = write_rows(make_olink_rows(), ";")
    if file_format == "excel":
        path = tmp_path / "npx.xlsx"
        pd.DataFrame(make_olink_rows()).to_excel(path, header=False, index=False)
    matrix = read_measurements(path, ReadHints(ids=ids))
    assert not matrix.text_cells
    pd.testing.assert_frame_equal(matrix.to_numeric_frame((), "mean"), EXPECTED)
    assert matrix.metadata["Plate ID"].tolist() == ["plate1"] * 10
    assert matrix.metadata["QC Deviation from median (2)"][0] == "-0.02"


def test_read_matrix_keeps_olink_assays_of_one_protein_distinct(write_rows):
    rows = make_olink_rows([*FEATURES[:7], "v0"], labels=("w1", "w2", "w3", "w4"))
    rows[7][2] = "No Data"
    matrix = read_matrix(write_rows(rows))
    assert list(matrix) == ["v0_OID00000", *FEATURES[1:7], "v0_OID00007"]
    assert np.isnan(matrix.loc["S0", "v1"])
