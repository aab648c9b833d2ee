"""Select the adapter for a documented export layout. GEO's and nSolver's adapters are here."""

import re
from collections.abc import Callable, Iterator

import pandas as pd

from oncobench.errors import UserError
from oncobench.io.formats.adapted import Export
from oncobench.io.formats.frames import make_names_unique, transpose_rows
from oncobench.io.formats.gct import read_gct_1_2, read_gct_1_3
from oncobench.io.formats.lines import UNIT_SEPARATOR, Record, split_record
from oncobench.io.formats.olink import is_olink_wide, read_olink_wide

_METADATA_FIELDS = (
    "characteristics",
    "title",
    "source_name",
    "platform",
    "description",
    "instrument",
)
# Several characteristics may share a cell: "er: positive; grade: 2", or "er=1,grade=2".
_NEXT_CHARACTERISTIC = re.compile(r"\s*[;,|]\s*(?=[^\W\d][^:=;,|]{0,60}[:=])")


def find_adapter(head: list[Record]) -> Callable[[str, Iterator[Record]], Export] | None:
    """Return the adapter for a file that starts with ``head``, or None if it needs none."""
    first_cells = tuple(record[:40].split(UNIT_SEPARATOR)[0].strip() for _, record in head)
    if any(cell.startswith(("^DATASET", "!dataset_")) for cell in first_cells):
        return _read_geo_dataset
    if any(cell.startswith(("!Series_", "!Sample_")) for cell in first_cells):
        return _read_geo_series
    if first_cells[:1] == ("#1.2",):
        return read_gct_1_2
    if first_cells[:1] == ("#1.3",):
        return read_gct_1_3
    if is_olink_wide(head):
        return read_olink_wide
    if {"File Attributes", "Code Class"} <= set(first_cells):
        return _read_nsolver
    return None


def _split_geo_table(
    name: str, records: Iterator[Record]
) -> tuple[list[list[str]], list[str], Iterator[Record]]:
    """Return the rows above GEO's table, its header and its records."""

    def iter_table_records() -> Iterator[Record]:
        for line_number, record in records:
            if re.match(r"!\w+_table_end", record):
                return
            yield line_number, record
        raise UserError(f"{name} is truncated: its table has no end. Download it again.")

    preamble = []
    for _, record in records:
        if re.match(r"!\w+_table_begin", record):
            break
        preamble.append(split_record(record))
    body = iter_table_records()
    return preamble, split_record(next(body, (0, ""))[1]), body


def _read_geo_series(name: str, records: Iterator[Record]) -> Export:
    """Parse each characteristic's key per cell: GEO shifts them up where a sample lacks one."""
    preamble, header, body = _split_geo_table(name, records)
    lines = [
        (row[0].removeprefix("!Sample_"), row[1:])
        for row in preamble
        if row[0].startswith("!Sample_")
    ]
    accessions = dict(lines).get("geo_accession") or header[1:]
    samples = [{"geo_accession": accession} for accession in accessions]
    for field, (_, cells) in zip(
        make_names_unique(field for field, _ in lines), lines, strict=True
    ):
        channel = " (ch2)" if "ch2" in field else ""
        for sample, cell in zip(samples, cells, strict=False):
            if field.startswith("characteristics") and re.search("[:=]", cell):
                for part in _NEXT_CHARACTERISTIC.split(cell.rstrip(";")):
                    key, delimiter, value = part.partition(":" if ":" in part else "=")
                    if delimiter:
                        sample.setdefault(key.strip() + channel, value.strip())
                    else:
                        sample.setdefault(field, part.strip())
            elif cell and field.startswith(_METADATA_FIELDS):
                sample[field] = re.sub(r"(?i)^(library|sample|column) (name|id)\s*:\s*", "", cell)
    return Export(header, body, pd.DataFrame(samples, dtype="str").fillna(""))


def _read_geo_dataset(name: str, records: Iterator[Record]) -> Export:
    preamble, header, body = _split_geo_table(name, records)
    samples = {cell: {"geo_accession": cell} for cell in header if re.fullmatch(r"GSM\d+", cell)}
    subset: dict[str, str] = {}
    for row in preamble:
        key, _, value = row[0].partition(" = ")
        if key == "^SUBSET":
            subset = {}
        else:
            subset[key.removeprefix("!subset_")] = value
        if subset.keys() >= {"description", "sample_id", "type"}:
            for member in set(subset["sample_id"].split(",")) & samples.keys():
                samples[member][subset["type"]] = subset["description"]
    return Export(header, body, pd.DataFrame(samples.values(), dtype="str").fillna(""))


def _read_nsolver(name: str, records: Iterator[Record]) -> Export:
    """Read the samples' attributes, which start in the fourth column above the counts."""
    attribute_rows = []
    for _, record in records:
        last_row = split_record(record)
        if last_row[0] == "Code Class":
            break
        if any(last_row[3:]):
            attribute_rows.append(last_row)
    if not attribute_rows:
        raise UserError(f"{name} has no sample ids above its counts. Export it again from nSolver.")
    id_rows = [
        row
        for row in attribute_rows
        if row[0] == "Sample ID" and all(row[3:]) and len(set(row[3:])) == len(row[3:])
    ]
    rows = id_rows + [row for row in attribute_rows if row not in id_rows]
    sample_ids = rows[0][3:]
    return Export(last_row[:3] + sample_ids, records, transpose_rows(rows, 3, len(sample_ids)))
