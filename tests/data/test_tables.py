"""A table reads the same in every format and dialect, and an invalid file raises its cause."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from compression import zstd

import numpy as np
import pandas as pd
import pytest

from oncobench.data.matrices import read_matrix
from oncobench.data.tables import read_table
from oncobench.errors import UserError
from oncobench.io.formats import files, headers, lines

CSV = "id,age,dose,therapy\n007,61,1.5,None\n7,48,,Radio\n010,55,-0.25,None\n011,70,2.25,Radio\n"
TSV = CSV.replace(",", "\t")
EXPECTED = pd.DataFrame(
    {
        "id": ["007", "7", "010", "011"],
        "age": [61, 48, 55, 70],
        "dose": [1.5, np.nan, -0.25, 2.25],
        "therapy": ["None", "Radio", "None", "Radio"],
    }
)


def make_zip(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def serialize_table(method, **options):
    buffer = io.BytesIO()
    getattr(EXPECTED, method)(buffer, index=False, **options)
    return buffer.getvalue()


def make_tar():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("study/data_clinical.txt"))
    return buffer.getvalue()


@pytest.fixture
def write_file(tmp_path):
    def write_file(content):
        path = tmp_path / "table.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


EQUIVALENT_FILES = {
    "csv": CSV,
    "tsv": TSV,
    "gzip": gzip.compress(TSV.encode()),
    "bzip2": bz2.compress(TSV.encode()),
    "xz": lzma.compress(TSV.encode()),
    "zstd": zstd.compress(TSV.encode()),
    "zip from macOS": make_zip(**{"a.csv": CSV, "__MACOSX/._a.csv": "x"}),
    "excel": serialize_table("to_excel", engine="openpyxl"),
    "excel with a margin": serialize_table("to_excel", engine="openpyxl", startrow=2, startcol=1),
    "byte-order mark": "\ufeff" + CSV,
    "windows line ends": CSV.replace("\n", "\r\n"),
    "old mac line ends": CSV.replace("\n", "\r"),
    "no final line end": CSV.rstrip(),
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CSV.replace(",", ";"),
    "spaces after commas": CSV.replace(",", ", "),
    "separated by spaces": CSV.replace(",,", ",NA,").replace(",", "  "),
    "all quoted": serialize_table("to_csv", quoting=1),
    "title": "Cohort A, spring export\n\n" + CSV,
    "padded title": "Cohort A,,,\n,,,\n" + CSV,
    "details of the export": "Exported by,lab,,\nDate,2024,,\n" + CSV,
    "group names": ",Clinical,,Treatment\n" + CSV,
    "comments": '# made with "care\n# a,b,c,d\n' + CSV + "# end\n",
    "cbioportal": "#Id\tAge\tDose\tTherapy\n#a\tb\tc\td\n#STRING\tNUMBER\tNUMBER\tSTRING\n"
    "#1\t1\t1\t1\n" + TSV,
    "empty rows": CSV.replace("\n7", "\n\n,,,\n  \n7") + ",,,\n",
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing separators below the header": CSV.replace("\n", ",\n").replace("py,", "py"),
    "typographic minus": CSV.replace("-", "−"),
}


@pytest.mark.parametrize("case", EQUIVALENT_FILES)
def test_read_table_returns_same_table_for_every_dialect(write_file, case):
    pd.testing.assert_frame_equal(read_table(write_file(EQUIVALENT_FILES[case])), EXPECTED)


def test_read_table_reads_parquet(write_file):
    pd.testing.assert_frame_equal(
        read_table(write_file(serialize_table("to_parquet")))[list(EXPECTED)], EXPECTED
    )


def test_read_table_keeps_vep_commented_header_and_dashes(write_file):
    text = "## VEP\n## v110\n#Uploaded_variation\tAllele\tAF\tPHENO\nrs1\t-\t-\t1,1\n"
    table = read_table(write_file(text + "rs2\tA\t0.5\t-\nrs3\tA\t0.25\t-\n"))
    assert list(table) == ["#Uploaded_variation", "Allele", "AF", "PHENO"]
    assert table["Allele"].tolist() == ["-", "A", "A"]
    assert table["PHENO"][0] == "1,1"
    np.testing.assert_array_equal(table["AF"], [np.nan, 0.5, 0.25])


def test_read_table_numbers_annovar_otherinfo_columns(write_file):
    table = read_table(write_file("Chr\tOtherinfo\n" + "1\thet\t30\t5\tPASS\n" * 2))
    assert list(table) == ["Chr", "Otherinfo", "Otherinfo2", "Otherinfo3", "Otherinfo4"]
    assert table["Otherinfo2"].tolist() == [30, 30]


def test_read_table_round_trips_cells_quoted_by_pandas(write_file):
    rng = np.random.default_rng(0)
    pieces = ["a", "b c", ",", '"', "\n", ";", "é"]
    cells = [["x" + "".join(rng.choice(pieces, 3)) + "y" for _ in range(3)] for _ in range(300)]
    table = pd.DataFrame(cells, columns=["id", "b", "c"]).assign(n=range(300))
    pd.testing.assert_frame_equal(read_table(write_file(table.to_csv(index=False))), table)


def test_read_table_keeps_literal_quotes_in_tsv(write_file):
    table = read_table(write_file('id\tnote\tn\nA\t"triple" negative\t1\nB\t5" mass\t2\n'))
    assert table["note"].tolist() == ['"triple" negative', '5" mass']


INVALID_FILES = {
    "is empty": b"",
    "is empty. Download": "\n\n",
    "no rows of data": "id,a,b\n",
    "holds no table": "just\nwords\n",
    "Git LFS pointer": "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n",
    "HTML or XML page": "\n<!DOCTYPE html>\n<html><body>Not found</body></html>",
    "tar archive": make_tar(),
    "R data file": gzip.compress(b"X\n\0\0\0\3"),
    "binary data": CSV + "\0\0\0",
    "holds 2 files": make_zip(a=CSV, b=CSV),
    "line 5 .* looks truncated": CSV[:-10],
    "line 3 .* has 3 cells .* Correct": CSV.replace("48,,", "48,"),
    "line 2 .* has 5 cells .* quotes": CSV.replace("1.5", "1,5"),
    "line 5 has a quote": CSV[:-6] + '"Rad',
    "truncated or damaged .*Compressed": gzip.compress(CSV.encode())[:-12],
    "truncated or damaged .*zip": serialize_table("to_excel", engine="openpyxl")[:900],
    "truncated or damaged .*Parquet": serialize_table("to_parquet")[:-20],
}


@pytest.mark.parametrize("reader", [read_table, read_matrix])
@pytest.mark.parametrize("message", INVALID_FILES)
def test_readers_reject_invalid_file(write_file, reader, message):
    with pytest.raises(UserError, match=f"table.txt.*{message}"):
        reader(write_file(INVALID_FILES[message]))


@pytest.mark.parametrize("codec", [gzip, bz2, lzma, zstd])
def test_read_table_rejects_corrupt_compressed_file(write_file, codec):
    content = codec.compress(CSV.encode())
    for corrupt_content in (content[:-12], content[:10] + b"\xff" * len(content)):
        with pytest.raises(UserError, match=r"table\.txt is truncated or damaged"):
            read_table(write_file(corrupt_content))


@pytest.mark.parametrize("title", ["", "Cohort A\n\n"])
@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_read_matrix_rejects_too_many_columns_before_header_search(
    write_file, monkeypatch, separator, title
):
    monkeypatch.setattr(files, "MAX_AXIS_LENGTH", 1_000)
    monkeypatch.delattr(headers, "_find_header")
    rows = [["id", *(f"g{i}" for i in range(1_000))], *[["S1", *["1"] * 1_000]] * 3]
    with pytest.raises(UserError, match=r"too large.*1,001 columns"):
        read_matrix(write_file(title + "".join(separator.join(row) + "\n" for row in rows)))


def test_read_table_rejects_missing_path_and_directory(tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        read_table(tmp_path / "nothing.csv")
    with pytest.raises(UserError, match="is a directory"):
        read_table(tmp_path)


def test_check_size_accepts_largest_methylation_matrix():
    files.check_size("450k", 485_577, 900)
    with pytest.raises(UserError, match="limit is 1,000,000,000 cells"):
        files.check_size("450k", 485_577, 3_000)


def test_read_matrix_rejects_oversized_file_early(write_file, monkeypatch):
    monkeypatch.setattr(files, "MAX_VALUES", 50_000)
    monkeypatch.setattr(headers, "BLOCK_CHARACTERS", 10_000)
    # Reading up to the limit would reach the ragged line first.
    rows = "g,1.5,2.5\n" * 5_000
    with pytest.raises(UserError, match="too large"):
        read_matrix(write_file("gene,a,b\n" + rows + "broken\n" + rows * 20), "columns")


def test_read_table_rejects_line_over_length_limit(write_file, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_LENGTH", 100)
    with pytest.raises(UserError, match="line 1 is over the limit"):
        read_table(write_file("a," * 100))
