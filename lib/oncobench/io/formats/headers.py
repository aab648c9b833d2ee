"""Find a table's header below titles and comments, and stream the cells below it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from oncobench.column_names import FEATURE_NAME, ID_NAME
from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.formats.exports import find_adapter
from oncobench.io.formats.files import DataFile, check_projected_size, check_size
from oncobench.io.formats.lines import UNIT_SEPARATOR, Record, read_head, read_records, split_record
from oncobench.io.formats.stacked_headers import (
    count_alias_rows,
    find_biotab_header,
    find_distinguishing_row,
)
from oncobench.io.formats.workbooks import SheetSelector, iter_workbook_records
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.value_parsing import is_number, normalize_name

BLOCK_CHARACTERS = 4_000_000

_COMMENT_PREFIXES = ("#", "```")


@dataclass(frozen=True)
class TableStream:
    """A table whose header has been read, and whose ``records`` have not.

    Attributes
    ----------
    preamble
        The non-empty rows above the header.
    samples, sample_columns, metadata_columns
        As in ``Export``, if an adapter read the file.
    """

    file: DataFile
    separator: str
    header: list[str]
    preamble: list[list[str]]
    records: Iterator[Record]
    notes: NoteLog
    samples: pd.DataFrame | None = None
    sample_columns: Sequence[str] = ()
    metadata_columns: Sequence[str] = ()

    def iter_blocks(
        self, max_cells: int | None = None, allow_empty: bool = False
    ) -> Iterator[pa.Array]:
        """Yield blocks of whole rows, each as a flat array of cells in row-major order."""
        column_count = len(self.header)
        header_record = UNIT_SEPARATOR.join(self.header).lstrip(UNIT_SEPARATOR)
        block: list[str] = []
        row_count = character_count = 0
        for line_number, record in self.records:
            # Concatenated files repeat their header.
            if not record or record.isspace() or record.strip(UNIT_SEPARATOR) == header_record:
                continue
            if record.count(UNIT_SEPARATOR) + 1 != column_count:
                if record.startswith(_COMMENT_PREFIXES):
                    continue
                record = self._trim_record(line_number, record)
            block.append(record)
            row_count += 1
            character_count += len(record)
            if character_count > BLOCK_CHARACTERS:
                check_projected_size(self.file, row_count, column_count, max_cells)
                yield _split_block(block)
                block = []
                character_count = 0
        check_size(self.file.name, row_count, column_count, max_cells)
        if block:
            yield _split_block(block)
        if not row_count and self.header[0] == "ID_REF":
            raise UserError(
                t"{self.file.name} describes samples but holds no values, as is usual for "
                t"sequencing in GEO. Give it as {Option('labels')}, with the series' "
                t"supplementary matrix."
            )
        if not row_count and not allow_empty:
            raise UserError(f"{self.file.name} has a header but no rows of data. Export it again.")

    def _trim_record(self, line_number: int, record: str) -> str:
        """Drop trailing separators, or raise if ``record`` still has the wrong number of cells."""
        cells = record.split(UNIT_SEPARATOR)
        column_count = len(self.header)
        if len(cells) > column_count and not "".join(cells[column_count:]).strip():
            return UNIT_SEPARATOR.join(cells[:column_count])
        if len(cells) > column_count:
            advice = "Put quotes around values that hold the separator, such as decimal commas"
        elif any(next_record.strip() for _, next_record in read_head(self.records)):
            advice = "Correct or remove that line"
        else:
            advice = "It is the last line, so the file looks truncated. Download or export it again"
        raise UserError(
            f"{self.file.name}, line {line_number} ({format_list(cells)}) has {len(cells)} cells "
            f"where the header has {column_count}. {advice}."
        )


def open_table(file: DataFile, selector: SheetSelector | None = None) -> TableStream:
    """Read the header of a text file, or of the workbook's sheet that matches ``selector``."""
    notes = NoteLog()
    if file.format == "excel":
        records = iter_workbook_records(file, selector or SheetSelector(), notes)
        separator = ""
    else:
        records, separator = read_records(file, notes)
    head = read_head(records)
    # The header search is slow on millions of columns, so their number is checked first.
    for _, record in head:
        check_size(file.name, 1, record.rstrip(UNIT_SEPARATOR).count(UNIT_SEPARATOR) + 1)
    if adapter := find_adapter(head):
        export = adapter(file.name, chain(head, records))
        notes.extend(export.notes)
        return TableStream(
            file,
            separator,
            header=export.header[: _get_used_width(export.header)],
            preamble=[],
            records=export.records,
            notes=notes,
            samples=export.samples,
            sample_columns=export.sample_columns,
            metadata_columns=export.metadata_columns,
        )
    rows = [split_record(record) for _, record in head]
    if biotab_indices := find_biotab_header(rows):
        header_index = biotab_indices[0]
        header = rows[header_index][: _get_used_width(rows[header_index])]
        body_start = biotab_indices[-1] + 1
    else:
        header_index, header = _find_header(file.name, rows)
        body_start = header_index + 1 + count_alias_rows(rows, header_index)
    if skipped_records := head[header_index + 1 : body_start]:
        line_numbers = format_list((line_number for line_number, _ in skipped_records), 8)
        notes.add(
            "format.extra_header_rows", t"Skipped further header rows, on line {line_numbers}."
        )
    preamble = [row for row in rows[:header_index] if any(row)]
    if preamble:
        line_number = head[header_index][0]
        notes.add(
            "format.preamble",
            t"Took line {line_number} as the header and skipped what is above it.",
        )
    if len(header) > _get_used_width(rows[header_index]) and header[-1]:
        notes.add(
            "format.short_header",
            "The header is one cell short, as R writes it: each row starts with its name.",
        )
    return TableStream(file, separator, header, preamble, chain(head[body_start:], records), notes)


def _find_header(name: str, rows: list[list[str]]) -> tuple[int, list[str]]:
    """Return the index of the header among ``rows``, and a name for every column."""
    non_empty = [i for i, row in enumerate(rows) if any(row)]
    if not non_empty:
        raise UserError(f"{name} is empty. Download or export it again.")
    # A lone # is the name of a column of row numbers.
    body = [
        i for i in non_empty if not rows[i][0].startswith(_COMMENT_PREFIXES) or rows[i][0] == "#"
    ]
    width_counts = Counter(len(rows[i]) for i in body if len(rows[i]) > 1)
    if not width_counts:
        raise UserError(
            f"{name} holds no table: no line has two cells. It needs a header, then rows of cells "
            "separated by commas, semicolons or tabs."
        )
    width = max(width_counts, key=lambda candidate: (width_counts[candidate], candidate))
    used_width = max(_get_used_width(rows[i]) for i in body if len(rows[i]) == width)
    first_row = rows[body[0]]
    if first_row[-1] == "Otherinfo":
        # ANNOVAR gives one name to all the columns that it copies from its input.
        return body[0], first_row + [f"Otherinfo{n + 2}" for n in range(width - len(first_row))]

    index = _skip_titles(rows, body, used_width)
    has_names = _has_column_names(rows, body, index)
    follows_single_name = index - 1 in body and len(rows[index - 1]) == 1 and width == 2
    if index > 0 and _follows_commented_header(rows, index, used_width, has_names):
        index -= 1
    elif follows_single_name and not has_names and not _starts_with_id_name(rows[index]):
        # R's header of one column is not a title.
        index -= 1
    index = find_distinguishing_row(rows, index)
    data_rows = [rows[i] for i in body if i > index and len(rows[i]) == width]
    return index, _align_header(rows[index], data_rows)


def _skip_titles(rows: list[list[str]], body: list[int], used_width: int) -> int:
    """Return the first index in ``body`` whose row is neither a title nor names of groups."""
    candidates = [
        i for i in body if 2 * _count_filled(rows[i]) > used_width and not rows[i][0].endswith(":")
    ]
    candidates = candidates or body
    index = candidates[0]
    # Titles and export metadata fill one or two cells.
    for i in candidates[:20]:
        is_narrow = _get_used_width(rows[i]) <= 2
        is_id_header = _starts_with_id_name(rows[i]) and _count_filled(rows[i]) > 1
        if is_id_header or (not is_narrow and _has_column_names(rows, body, i)):
            index = i
            break
        if not is_narrow:
            break
    # A row of group names has empty cells, which the row of column names below it does not.
    for i in [i for i in candidates if i > index][:5]:
        is_title = _count_filled(rows[index]) == 1 and len(rows[index]) > 1
        is_id_header = _starts_with_id_name(rows[index]) and bool(rows[i][0])
        is_fuller = _count_filled(rows[i]) > _count_filled(rows[index])
        if not is_title and (is_id_header or not is_fuller or not _has_column_names(rows, body, i)):
            break
        index = i
    return index


def _has_column_names(rows: list[list[str]], body: list[int], index: int) -> bool:
    """Return whether the cells of ``rows[index]`` are not numbers, and do not recur below."""
    rows_below = [rows[i] for i in body if i > index and len(rows[i]) == len(rows[index])]
    return not any(
        cell and (is_number(cell) or any(row[column] == cell for row in rows_below))
        for column, cell in enumerate(rows[index][:50])
    )


def _starts_with_id_name(row: list[str]) -> bool:
    name = normalize_name(row[0])
    return len(row) > 1 and bool(ID_NAME.fullmatch(name) or FEATURE_NAME.fullmatch(name))


def _follows_commented_header(
    rows: list[list[str]], index: int, used_width: int, has_names: bool
) -> bool:
    """Distinguish VEP's ``#Uploaded_variation`` from a comment and cBioPortal's four ``#`` rows."""

    def is_full_width_comment(i: int) -> bool:
        return i >= 0 and rows[i][0].startswith("#") and _get_used_width(rows[i]) >= used_width

    if not is_full_width_comment(index - 1) or is_full_width_comment(index - 2):
        return False
    comment = rows[index - 1]
    if comment[0].startswith("##") or _starts_with_id_name(rows[index]):
        return False
    return _starts_with_id_name(comment) or not (has_names and comment[0].startswith("# "))


def _align_header(row: list[str], data_rows: list[list[str]]) -> list[str]:
    """Align the header ``row`` with ``data_rows``, and drop trailing empty columns."""
    header = row[: _get_used_width(row)]
    widths = [_get_used_width(data_row) for data_row in data_rows]
    used_width = max(widths, default=0)
    # A spreadsheet pads R's short header, which then looks like an unnamed last column.
    is_padded = min(widths, default=0) == used_width and not _starts_with_id_name(row)
    if used_width == len(header) + 1 and header[0] and (len(row) < used_width or is_padded):
        return ["", *header]
    return row[: max(used_width, len(header))]


def _count_filled(row: list[str]) -> int:
    """Count the non-empty cells of ``row``. The first always counts, as a corner may be empty."""
    return 1 + sum(map(bool, row[1:]))


def _get_used_width(row: list[str]) -> int:
    """Return the length of ``row`` without its trailing empty cells."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1]), 0)


def _split_block(records: list[str]) -> pa.Array:
    """Return the cells of ``records``, a quarter faster than Arrow's ``split_pattern``."""
    data = UNIT_SEPARATOR.join([*records, ""]).encode()
    cell_ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(UNIT_SEPARATOR))
    offsets = np.zeros(len(cell_ends) + 1, np.int32)
    offsets[1:] = cell_ends - np.arange(len(cell_ends))
    data = data.translate(None, UNIT_SEPARATOR.encode())
    return pa.StringArray.from_buffers(len(cell_ends), pa.py_buffer(offsets), pa.py_buffer(data))
