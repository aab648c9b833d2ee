"""A matrix reads the same in every layout, and an ambiguous cell raises an error."""

import datetime

import numpy as np
import pandas as pd
import pytest

from oncobench.data.matrices import read_matrix
from oncobench.errors import UserError
from oncobench.io.formats import headers

IDS = [f"S{i}" for i in range(6)]
GENES = ["TP53", "NA", "None", "IDS", "HLA-A", "IL6 [pg/mL]", "β-caténine", "SEPT2", "MARCH5"]
VALUES = np.random.default_rng(0).normal(size=(6, 9)).round(2)
VALUES[2, 3] = np.nan
CLEAN = pd.DataFrame(VALUES, pd.Index(IDS, name="sample"), GENES)
TALL = CLEAN.T.rename_axis(index="gene", columns=None)


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, samples=IDS):
        path = tmp_path / "matrix.csv"
        path.write_text(text, encoding="utf-8")
        return read_matrix(path, samples)

    return read_text


def assert_matrix_equal(X, expected=CLEAN):
    pd.testing.assert_frame_equal(X, expected.astype("float32"))


def add_annotation_columns(**columns):
    return pd.concat([pd.DataFrame(columns, TALL.index), TALL], axis=1)


ENTREZ = np.arange(9) * 1000 + 7157
LAYOUTS = {
    "samples in rows": CLEAN.to_csv(),
    "samples in columns": TALL.to_csv(),
    "xena": TALL.rename_axis("sample").to_csv(sep="\t", na_rep="NA"),
    "empty corner": TALL.rename_axis(None).to_csv(),
    "R in rows": CLEAN.to_csv(index_label=False, quoting=2, na_rep="NA"),
    "R in columns": TALL.to_csv(index_label=False, sep="\t"),
    "R with spaces": TALL.to_csv(index_label=False, sep=" ", quoting=2, na_rep="NA"),
    "R through a spreadsheet": TALL.to_csv(index_label=False).replace("\n", ",\n", 1),
    "R's row numbers": TALL.reset_index().set_axis(range(1, 10)).to_csv(),
    "row numbers before the ids": CLEAN.reset_index().to_csv(),
    "ids last": CLEAN.assign(barcode=IDS).to_csv(index=False),
    "names last": TALL.assign(gene=GENES).to_csv(index=False),
    "decimal commas": TALL.to_csv(sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(decimal=","),
    "cbioportal": add_annotation_columns(Entrez_Gene_Id=ENTREZ)
    .rename_axis("Hugo_Symbol")
    .to_csv(sep="\t"),
    "positions": add_annotation_columns(
        chr=[*"12345678X"], start=ENTREZ, end=ENTREZ + 9, strand=-1
    ).to_csv(),
    "numbers of an unknown kind": add_annotation_columns(tss=ENTREZ).to_csv(),
    "descriptions": add_annotation_columns(
        about=[f"a gene, number {i}" for i in range(9)], empty=""
    ).to_csv(),
    "gct": "#1.2\n9\t6\n"
    + add_annotation_columns(Description="na").rename_axis("Name").to_csv(sep="\t"),
    "group names": ",Tumour,,,Normal,,\n" + TALL.to_csv(),
    "units": CLEAN.to_csv().replace("\n", "\nunit" + ",mg" * 9 + "\n", 1),
    "total of samples": pd.concat([CLEAN, CLEAN.sum().to_frame("Total").T]).to_csv(),
    "total of genes": pd.concat([TALL, TALL.sum().to_frame("Total").T]).to_csv(),
    "a sample twice": pd.concat([CLEAN, CLEAN[:1]]).to_csv(),
    "dates": TALL.rename({"SEPT2": "2-Sep", "MARCH5": "05-Mar"}).to_csv(),
    "dates in the header": CLEAN.rename(columns={"SEPT2": "Sep-02", "MARCH5": "45356"}).to_csv(),
    "decomposed accents": TALL.to_csv().replace("é", "e\u0301"),
}


@pytest.mark.parametrize("block_characters", [30, 1_000_000])
@pytest.mark.parametrize("case", LAYOUTS)
def test_read_matrix_returns_same_matrix_for_every_layout(
    read_text, monkeypatch, case, block_characters
):
    monkeypatch.setattr(headers, "BLOCK_CHARACTERS", block_characters)
    assert_matrix_equal(read_text(LAYOUTS[case]))


@pytest.mark.parametrize("case", ["cbioportal", "positions", "numbers of an unknown kind", "gct"])
def test_read_matrix_drops_annotation_columns_without_sample_ids(read_text, case):
    assert_matrix_equal(read_text(LAYOUTS[case], "columns"))


@pytest.mark.parametrize("table", [CLEAN, TALL], ids=["rows", "columns"])
def test_read_matrix_reads_parquet_and_excel_with_date_cells(tmp_path, table):
    dates = {"SEPT2": datetime.datetime(2024, 9, 2), "MARCH5": datetime.datetime(2024, 3, 5)}
    table.rename(index=dates, columns=dates).to_excel(tmp_path / "m.xlsx")
    table.to_parquet(tmp_path / "m.parquet")
    assert_matrix_equal(read_matrix(tmp_path / "m.xlsx", IDS))
    assert_matrix_equal(read_matrix(tmp_path / "m.parquet", IDS))


@pytest.mark.parametrize(
    "token",
    ["NA", "NaN", "n/a", "null", "None", ".", "-", "?", "#N/A", "[Not Available]", " ", "-Inf"],
)
def test_read_matrix_recognizes_missing_value_tokens(read_text, token):
    assert_matrix_equal(read_text(TALL.to_csv(na_rep=token)))


@pytest.mark.parametrize("seed", range(5))
def test_read_matrix_parses_numbers_exactly_across_blocks(read_text, monkeypatch, seed):
    monkeypatch.setattr(headers, "BLOCK_CHARACTERS", 2_000)
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(40, 30)) * 10.0 ** rng.integers(-12, 12, (40, 30))
    values[rng.random(values.shape) < 0.1] = np.nan
    table = pd.DataFrame(values.astype("float32")).add_prefix("g").add_prefix("S", axis=0)
    text = table.to_csv(sep=";", decimal=",") if seed % 2 else table.to_csv()
    np.testing.assert_array_equal(read_text(text, "rows"), table)


@pytest.mark.parametrize(
    "text",
    [
        'id,a,b\nS0,"1,200",0.5\nS1,"2,345.5",3\n',
        "id;a;b\nS0;1.200;0,5\nS1;2.345,5;3\n",
        "id;a;b\nS0;1\u00a0200;0,5\nS1;2 345,5;3\n",
    ],
)
def test_read_matrix_parses_thousands_separators_if_unambiguous(read_text, text):
    assert read_text(text).to_numpy().tolist() == [[1200, 0.5], [2345.5, 3]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,a\nS0,"1,200"\nS1,3\n', "'1,200' for sample S0, feature a.*thousands"),
        ("id;a\nS0;1.200\nS1;3\n", "1.200, which could be a fraction or thousands"),
        ("id;a;b\nS0;1,5;0.5\nS1;2,5;0.25\n", "one decimal mark"),
        ("id,a\nS0,1.5\nS1,<0.1\nS2,2\n", "'<0.1' for sample S1, feature a, where a number"),
        ("gene,S0,S1,S2\na,1.5,oops,2\nb,1,2,3\n", "'oops' for sample S1, feature a"),
        ("id,a\nS0,1\nS1,2\nS0,3\n", "sample S0 more than once"),
        ("gene,S0,S1,S0\na,1,2,3\n", "sample S0 more than once"),
        ("gene,P1,P2\na,1,2\n", "shares no sample"),
        ("id,S0,S1\nS0,1,2\nS1,2,1\n", "could be its rows .* or its columns"),
    ],
)
def test_read_matrix_rejects_ambiguous_input(read_text, text, message):
    with pytest.raises(UserError, match=message):
        read_text(text)


def test_read_matrix_infers_orientation_without_ids(read_text):
    barcodes = {sample: f"TCGA-AA-000{i}-01" for i, sample in enumerate(IDS)}
    expected = CLEAN.rename(barcodes)
    assert_matrix_equal(read_text(expected.to_csv(), None), expected)
    assert_matrix_equal(read_text(expected.T.to_csv(), None), expected)
    assert_matrix_equal(read_text(TALL.to_csv(), None))
    with pytest.raises(UserError, match="--samples-in"):
        read_text(LAYOUTS["xena"], None)


def test_read_matrix_distinguishes_numeric_sample_ids_from_entrez_ids(read_text):
    table = pd.DataFrame(np.arange(120).reshape(40, 3) / 2, range(1, 41), [1, 2, 3])
    assert read_text(table.to_csv(), ["1", "2", "3"]).shape == (3, 40)
    assert read_text(table.T.to_csv(), ["1", "2", "3"]).shape == (3, 40)


def test_read_matrix_keeps_leading_zeros_of_ids(read_text):
    assert list(read_text("id,a\n007,1\n7,2\n1e3,3\n", "rows").index) == ["007", "7", "1e3"]


def test_read_matrix_averages_repeated_genes_and_drops_unnamed(read_text):
    X = read_text("gene,S0,S1\nA,1,2\nNA,1,1\nB,5,6\nA,3,\nNA,9,9\n,4,4\n")
    assert X.to_dict("list") == {"A": [2, 2], "B": [5, 6]}


def test_read_matrix_replaces_blank_symbol_with_entrez_id(read_text):
    X = read_text("Hugo_Symbol,Entrez_Gene_Id,S0,S1\nA,1,1,2\n,22,3,4\n,33,5,6\nB,44,7,8\n")
    assert list(X) == ["A", "22", "33", "B"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["1-Mar", "1-Mar"], ["1-Mar", "1-Mar (2)"]),
        (["MTARC1", "1-Mar"], ["MTARC1", "MARCH1"]),
        (["45352", "45352"], ["45352", "45352 (2)"]),
        (["03/09/2024", "03/09/2024"], ["03/09/2024", "03/09/2024 (2)"]),
        (["2007-09-01", "15-Sep"], ["2007-09-01", "SEP15"]),
    ],
)
def test_read_matrix_keeps_ambiguous_date_names_distinct(read_text, names, expected):
    table = pd.DataFrame(np.arange(8).reshape(4, 2), ["A", "B", *names], IDS[:2])
    X = read_text(table.to_csv())
    assert list(X) == ["A", "B", *expected]
    np.testing.assert_array_equal(X, table.T)
