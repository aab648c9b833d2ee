"""Text is decoded strictly, in the one encoding that fits the whole file."""

import gzip
import tracemalloc

import pandas as pd
import pytest

from oncobench.data.own_cohort import read_cohort
from oncobench.data.tables import read_table
from oncobench.errors import UserError
from oncobench.io.formats import decoding, files
from oncobench.io.formats.cls import read_cls
from oncobench.io.formats.sample_files import detect_sample_layout

ASCII_ROWS = "sample,label\n" + "".join(f"S{i},control\n" for i in range(30_000))


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_read_table_keeps_late_accented_labels_distinct(tmp_path, encoding, compress):
    path = tmp_path / "labels.csv"
    path.write_bytes(compress(f"{ASCII_ROWS}A,côté\nB,cèté\n".encode(encoding)))
    assert read_table(path)["label"].tolist()[-2:] == ["côté", "cèté"]


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("TNF-α", "utf-8"), ("Ü", "utf-8"), ("€", "utf-8"), ("ÉLEVÉ", "cp1252"), ("é", "cp1252")],
)
def test_read_table_decodes_short_table_exactly(tmp_path, label, encoding):
    path = tmp_path / "labels.csv"
    path.write_text(f"sample,label\n1,{label}\n2,{label}\n", encoding=encoding)
    assert read_table(path)["label"].tolist() == [label, label]


def test_read_table_decodes_character_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 8)
    labels = [f"{'a' * length}≥" for length in range(20)]
    path = tmp_path / "labels.csv"
    pd.DataFrame({"label": labels}).to_csv(path)
    assert read_table(path)["label"].tolist() == labels


UNDECODABLE = {
    "undefined in Windows-1252": ASCII_ROWS.encode() + b"A,\x81\x8d\n",
    "Shift JIS": "sample,label\nA,乳がん、再発\n".encode("shift_jis"),
    "invalid after a UTF-8 mark": ASCII_ROWS.encode("utf-8-sig") + b"A,l\xe9ger\n",
    "truncated UTF-16": ASCII_ROWS.encode("utf-16")[:-1],
    "UTF-32": "sample,label\nA,B\n".encode("utf-32"),
}


@pytest.mark.parametrize("case", UNDECODABLE)
def test_read_table_rejects_undecodable_text(tmp_path, case):
    path = tmp_path / "labels.csv"
    path.write_bytes(UNDECODABLE[case])
    with pytest.raises(UserError, match=r"labels\.csv is not valid text.*as UTF-8"):
        read_table(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_readers_decode_sample_files_and_cls_files(tmp_path, encoding):
    samples = [f"S{i}" for i in range(6)]
    paths = [tmp_path / f"{sample}.txt" for sample in samples]
    for index, path in enumerate(paths):
        path.write_text(f"caténine\t{index % 3}.5\nprotéine\t{index % 5}.25\n", encoding=encoding)
    cohort = read_cohort(paths, pd.Series(["A", "B"] * 3, samples)).cohort
    assert cohort.X["caténine"].tolist() == [0.5, 1.5, 2.5] * 2
    (tmp_path / "y.cls").write_text("2 2 1\n# léger élevé\n0 1\n", encoding=encoding)
    assert read_cls(tmp_path / "y.cls") == ["léger", "élevé"]


def test_detect_encoding_rejects_oversized_file_early(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_VALUES", 100_000)
    path = tmp_path / "matrix.csv"
    path.write_text("gène,a,b\n" + "g,1.5,2.5\n" * 500_000, encoding="utf-8")
    with files.open_data(path) as file:
        with pytest.raises(UserError, match="too large"):
            decoding.detect_encoding(file, ",")
        assert file.get_fraction_read() < 0.1


def test_detection_does_not_load_whole_file(tmp_path):
    path = tmp_path / "matrix.csv"
    path.write_text("gène,a,b\n" + "g,1.5,2.5\n" * 2_000_000, encoding="utf-8")
    tracemalloc.start()
    with files.open_data(path) as file:
        assert decoding.detect_encoding(file, ",") == "utf-8"
    assert detect_sample_layout(path) is None
    assert read_cls(path) is None
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < path.stat().st_size / 3
