"""Olink's wide NPX export: several header rows, samples in rows, and assay statistics below."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.formats.adapted import Export
from oncobench.io.formats.frames import make_names_unique
from oncobench.io.formats.lines import UNIT_SEPARATOR, Record, split_record
from oncobench.value_parsing import is_number, normalize_name

OLINK_ID = re.compile(r"OID\d{5}(_\w+)?")
UNIPROT_ID = re.compile(r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})([-_,;].*)?")

_MAX_HEADER_ROWS = 12
_FOOTER_NAME = re.compile(
    r"(max|plate|assay)?(lod|lql|[lu]loq)|missing(data)?freq(uency)?|normali[sz]ation"
    r"|assaywarning|lowestquantifiablelevel"
)


def is_olink_wide(head: Sequence[Record]) -> bool:
    """Return whether ``head`` has a row of Olink ids below a row that names the assays."""
    rows = _split_header_rows(head)
    id_row = _find_id_row(rows)
    return id_row is not None and _find_assay_names(rows[:id_row], rows[id_row]) is not None


def read_olink_wide(name: str, records: Iterator[Record]) -> Export:
    """Name the columns by assay. Those without an Olink id describe the samples."""
    rows: list[list[str]] = []
    while not rows or _find_id_row(rows[-1:]) is None:
        rows.append(split_record(next(records)[1]))
    *upper_rows, olink_ids = rows
    header = _find_assay_names(upper_rows, olink_ids)
    if header is None:
        raise UserError(f"{name} has Olink ids but no row of assay names. Export it again.")
    header[0] = "SampleID"
    assay_indices = _get_assay_indices(olink_ids)
    names = qualify_repeated_names(
        [header[i] for i in assay_indices], [olink_ids[i] for i in assay_indices]
    )
    for index, assay in zip(assay_indices, names, strict=True):
        header[index] = assay
    metadata_indices = [i for i, cell in enumerate(header) if cell and i not in set(assay_indices)]
    for index, column in zip(
        metadata_indices, make_names_unique(header[i] for i in metadata_indices), strict=True
    ):
        header[index] = column
    notes = NoteLog()
    notes.add(
        "format.olink",
        "Read it as Olink's wide export, without the assay statistics below the samples.",
    )
    return Export(
        header,
        _select_sample_records(records, assay_indices, metadata_indices[1:]),
        metadata_columns=[header[i] for i in metadata_indices],
        notes=notes,
    )


def qualify_repeated_names(names: Sequence[str], assay_ids: Sequence[str]) -> list[str]:
    """Append its id to a name that several assays share, and use the id for a blank name."""
    counts = Counter(names)
    qualified = []
    for name, assay_id in zip(names, assay_ids, strict=True):
        if not name:
            qualified.append(assay_id)
        elif counts[name] > 1:
            qualified.append(f"{name}_{assay_id}")
        else:
            qualified.append(name)
    return qualified


def _split_header_rows(head: Sequence[Record]) -> list[list[str]]:
    records = [record for _, record in islice(head, _MAX_HEADER_ROWS)]
    if not any("OID" in record for record in records):
        return []
    return list(map(split_record, records))


def _get_assay_indices(olink_ids: list[str]) -> list[int]:
    return [i for i, cell in enumerate(olink_ids) if i and OLINK_ID.fullmatch(cell)]


def _find_id_row(rows: list[list[str]]) -> int | None:
    for index, row in enumerate(rows):
        assay_count = len(_get_assay_indices(row))
        # A row of a long table has one Olink id, beside a number.
        if assay_count > 1 and not any(map(is_number, row)):
            return index
    return None


def _find_assay_names(rows: list[list[str]], olink_ids: list[str]) -> list[str] | None:
    """Return the row with the most distinct names for the assays, preferably not accessions."""
    assay_indices = _get_assay_indices(olink_ids)
    ranks = []
    for row in rows:
        names = {row[i] for i in assay_indices if i < len(row)} - {""}
        if 2 * len(names) > len(assay_indices):
            is_accession = 2 * sum(bool(UNIPROT_ID.fullmatch(n)) for n in names) > len(names)
            ranks.append((is_accession, -len(names), row))
    return list(min(ranks)[2]) if ranks else None


def _select_sample_records(
    records: Iterator[Record], assay_indices: list[int], metadata_indices: list[int]
) -> Iterator[Record]:
    """Yield the samples' records, without further header rows and the assay statistics."""
    has_samples = in_footer = False
    for line_number, record in records:
        cells = split_record(record)
        if not any(cells):
            in_footer = has_samples
            continue
        # Every sample has a plate and a QC result, and a statistic of an assay has neither.
        lacks_metadata = bool(metadata_indices) and not any(
            cells[i] for i in metadata_indices if i < len(cells)
        )
        if _FOOTER_NAME.fullmatch(normalize_name(cells[0])) or (in_footer and lacks_metadata):
            continue
        cells = ["" if cell.lower() == "no data" else cell for cell in cells]
        values = [cells[i] for i in assay_indices if i < len(cells)]
        if not has_samples and any(values) and not any(map(is_number, values)):
            continue
        has_samples = True
        yield line_number, UNIT_SEPARATOR.join(cells)
