"""GenePattern's GCT 1.2 and 1.3, checked against the sizes on their second line."""

from collections.abc import Iterator
from itertools import islice

from oncobench.errors import UserError
from oncobench.io.formats.adapted import Export
from oncobench.io.formats.frames import transpose_rows
from oncobench.io.formats.lines import UNIT_SEPARATOR, Record, split_record


def read_gct_1_2(name: str, records: Iterator[Record]) -> Export:
    """Read a name, a description and then a column for each sample."""
    (row_count, sample_count), header = _read_preamble(name, records, "1.2", size_count=2)
    columns = header[1:]
    lowercase = [column.lower() for column in columns]
    if "description" in lowercase:
        del columns[lowercase.index("description")]
    elif len(columns) > sample_count:
        del columns[0]
    _check_count(name, "samples", sample_count, len(columns))
    return Export(header, _count_records(name, records, row_count), sample_columns=columns)


def read_gct_1_3(name: str, records: Iterator[Record]) -> Export:
    """Read the annotation of the samples, and leave that of the features in the header."""
    sizes, header = _read_preamble(name, records, "1.3", size_count=4)
    row_count, sample_count, annotation_column_count, annotation_row_count = sizes
    first_sample = 1 + annotation_column_count
    _check_count(name, "samples", sample_count, len(header[first_sample:]))
    rows = [header, *(split_record(record) for _, record in islice(records, annotation_row_count))]
    samples = transpose_rows(rows, first_sample, sample_count)
    return Export(header, _count_records(name, records, row_count), samples)


def _read_preamble(
    name: str, records: Iterator[Record], version: str, size_count: int
) -> tuple[list[int], list[str]]:
    """Return the sizes on the second line, and the header without trailing blank cells."""
    lines = [record for _, record in islice(records, 3)]
    sizes = lines[1].replace(UNIT_SEPARATOR, " ").split()[:size_count] if len(lines) == 3 else []
    if len(sizes) < size_count or not all(map(str.isdecimal, sizes)):
        raise UserError(
            f"{name} is a GCT {version} file, which needs {size_count} sizes on its second line "
            "and a header on its third. Export it again."
        )
    return list(map(int, sizes)), split_record(lines[2].rstrip(UNIT_SEPARATOR))


def _count_records(name: str, records: Iterator[Record], expected_count: int) -> Iterator[Record]:
    row_count = 0
    for line_number, record in records:
        if record.strip():
            row_count += 1
            yield line_number, record
    _check_count(name, "rows", expected_count, row_count)


def _check_count(name: str, unit: str, expected_count: int, actual_count: int) -> None:
    if actual_count != expected_count:
        raise UserError(
            f"{name} states {expected_count:,} {unit} on its second line, but has "
            f"{actual_count:,}. If it is truncated, download it again. If you edited it, correct "
            "that line."
        )
