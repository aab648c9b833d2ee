"""Measurements that come as one file for each sample, as from the GDC, Salmon or htseq-count."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from oncobench.column_names import ID_NAME
from oncobench.errors import UserError
from oncobench.io.formats.decoding import detect_encoding, read_preview_lines
from oncobench.io.formats.files import check_size, open_data
from oncobench.messages import format_list
from oncobench.value_parsing import is_number, normalize_name

MAF = "MAF"
TWO_COLUMNS = "two columns"

# Each tool's column of names, its column of values, and whether those are read counts.
_TOOLS = {
    "STAR": ("gene_id", "unstranded", True),
    "Salmon": ("Name", "NumReads", True),
    "kallisto": ("target_id", "est_counts", True),
    "RSEM": ("gene_id", "expected_count", True),
    "miRNA": ("miRNA_ID", "read_count", True),
    "RPPA": ("peptide_target", "protein_expression", False),
    "copy number": ("gene_id", "copy_number", False),
}


@dataclass(frozen=True)
class SampleFileLayout:
    """The layout of a tab-separated file that holds one sample."""

    tool: str
    name_index: int = 0
    value_index: int = 1
    header_line_count: int = 0
    has_counts: bool = False
    #: What the notes call the values.
    value_name: str = ""


def detect_sample_layout(path: Path, feature_column: str | None = None) -> SampleFileLayout | None:
    """Recognise a file that holds one sample, or a MAF, by its first lines."""
    with open_data(path) as file:
        if file.format != "text":
            return None
        lines = [line.removesuffix("\n") for line in read_preview_lines(file)[:12]]
    if not lines:
        return None
    comment_count = next((i for i, line in enumerate(lines) if not line.startswith("#")), 0)
    header, *rows = (line.split("\t") for line in lines[comment_count:])
    keys = list(map(normalize_name, header))
    if {"hugosymbol", "tumorsamplebarcode"} <= set(keys):
        return SampleFileLayout(MAF)
    for tool, (name_column, value_column, has_counts) in _TOOLS.items():
        if name_column in header and header.count(value_column) == 1:
            name_index = _find_name_index(keys, feature_column, name_column)
            value_index = header.index(value_column)
            return SampleFileLayout(
                tool, name_index, value_index, comment_count + 1, has_counts, value_column
            )
    if header[:6] == ["Geneid", "Chr", "Start", "End", "Strand", "Length"] and len(header) == 7:
        return SampleFileLayout("featureCounts", 0, 6, comment_count + 1, True, "counts")
    if header[0] == "N_unmapped" and len(header) == 4:
        return SampleFileLayout("STAR", 0, 1, comment_count, True, "unstranded counts")
    if not rows or ID_NAME.fullmatch(keys[0]) or is_number(rows[0][0]):
        return None
    if any(len(row) != 2 for row in (header, *rows)):
        return None
    is_numeric = [is_number(row[1]) or row[1] == "NA" for row in (header, *rows)]
    if not all(is_numeric[1:]):
        return None
    line_count = comment_count if is_numeric[0] else comment_count + 1
    return SampleFileLayout(TWO_COLUMNS, header_line_count=line_count, value_name="values")


def _find_name_index(keys: list[str], feature_column: str | None, default_column: str) -> int:
    """Return the index of the feature names among the normalised column names ``keys``."""
    candidates = [feature_column] if feature_column else []
    if keys[0] != "geneid":
        candidates.append("transcript_id")
    candidates.append(default_column)
    return next(keys.index(key) for key in map(normalize_name, candidates) if key in keys)


def read_sample_files(
    paths: Sequence[Path], layouts: Sequence[SampleFileLayout], name: str
) -> pd.DataFrame:
    """Return samples by features, with each sample under its file's name."""
    sample_ids = _derive_sample_ids(paths)
    values = np.empty((0, 0), np.float32)
    features = pa.chunked_array([[""]])
    for row, (path, layout) in enumerate(zip(paths, layouts, strict=True)):
        names, numbers = _read_sample_file(path, layout)
        if row == 0:
            check_size(name, len(paths), len(names))
            features = names
            values = np.empty((len(paths), len(names)), np.float32)
        elif not names.equals(features):
            expected = pd.Index(features.to_pandas())
            actual = pd.Index(names.to_pandas())
            difference = expected.symmetric_difference(actual)
            if len(difference) or actual.has_duplicates:
                raise UserError(
                    f"{path.name} does not list the same features as {paths[0].name}: "
                    f"{format_list(difference)}."
                    "\nIf it is truncated, download it again. Otherwise give files that were "
                    "made with one annotation."
                )
            numbers = numbers[actual.get_indexer(expected)]
        values[row] = numbers
    return pd.DataFrame(
        values, pd.Index(sample_ids, name="sample"), features.to_pandas(), copy=False
    )


def _read_sample_file(path: Path, layout: SampleFileLayout) -> tuple[pa.ChunkedArray, np.ndarray]:
    types = {f"f{layout.name_index}": pa.string(), f"f{layout.value_index}": pa.float32()}
    with open_data(path) as file:
        encoding = detect_encoding(file)
        try:
            table = csv.read_csv(
                pa.py_buffer(file.stream.read()),
                csv.ReadOptions(
                    skip_rows=layout.header_line_count,
                    autogenerate_column_names=True,
                    encoding=encoding,
                ),
                csv.ParseOptions(delimiter="\t", quote_char=False),
                csv.ConvertOptions(column_types=types, include_columns=list(types)),
            )
        except pa.ArrowException as error:
            raise UserError(
                f"{path} is truncated or damaged ({error}). Download it again."
            ) from None
    return table[0], table[1].to_numpy()


def _derive_sample_ids(paths: Sequence[Path]) -> list[str]:
    """Return the shortest unique path suffixes: Salmon and kallisto name only the directory."""
    for depth in range(1, max(len(path.absolute().parts) for path in paths) + 1):
        names = ["/".join(path.absolute().parts[-depth:]) for path in paths]
        if len(set(names)) == len(names) and not {"quant.sf", "abundance.tsv"} & set(names):
            return names
    raise UserError(f"A file is given twice among {format_list(path.name for path in paths)}.")
