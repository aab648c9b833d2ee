"""Parse a table's cells to float32 and sparse text, before rows and columns have roles."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oncobench.column_names import is_id_name
from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.formats.files import MAX_TEXT_CELLS, check_size
from oncobench.io.formats.frames import format_column, get_index_levels
from oncobench.io.formats.headers import TableStream
from oncobench.io.formats.lines import format_cell
from oncobench.value_parsing import (
    MISSING_NUMBER_TOKENS,
    MISSING_TOKENS,
    DecimalMark,
    detect_decimal_mark,
    make_string_array,
    match_ambiguous_numbers,
    match_tokens,
    normalize_name,
    parse_numbers,
)

_LEADING_COLUMN_COUNT = 4
_MAX_ID_COLUMNS = 20


@dataclass(frozen=True)
class Sheet:
    """The parsed cells of a table."""

    name: str
    header: list[str]
    #: float32, with NaN where a cell is not a number.
    values: np.ndarray
    #: The ``row``, ``column`` and ``text`` of the cells that are neither numbers nor missing in
    #: every context. ``blank`` marks those, such as ``-``, that are missing in a numeric column.
    text_cells: pd.DataFrame
    #: The exact text, by column index, of the columns that may hold ids or labels: 007 is not 7.
    raw_columns: dict[int, list[str]]
    notes: NoteLog = field(default_factory=NoteLog)


def parse_stream(table: TableStream, text_column_names: Collection[str]) -> Sheet:
    """Parse ``table`` block by block, and keep the exact text of ``text_column_names``."""
    name = table.file.name
    column_count = len(table.header)
    is_text_column = _mark_id_candidates(table.header, text_column_names)
    mark: DecimalMark | None = None
    ambiguous_numbers: list[str] = []
    values = np.empty((0, column_count), np.float32)
    text_blocks: list[pd.DataFrame] = []
    raw_columns: dict[int, list[str]] = {}
    text_cell_count = 0
    for cells in table.iter_blocks():
        start_row = len(values)
        row_count = len(cells) // column_count
        if mark is None:
            mark = detect_decimal_mark(cells)
            if mark != "." and table.separator == ";":
                ambiguous_numbers += cells.filter(match_ambiguous_numbers(cells))[:1].to_pylist()
        if mark == "," and ambiguous_numbers and start_row:
            # Earlier blocks were parsed without knowing the decimal mark.
            raise _make_ambiguous_number_error(name, ambiguous_numbers[0])
        numbers, text_indices = _parse_cells(cells, mark, np.tile(is_text_column, row_count))
        rows, columns = np.divmod(text_indices, column_count)
        text_blocks.append(_collect_text_cells(cells.take(text_indices), rows + start_row, columns))
        text_cell_count += len(text_blocks[-1])
        if text_cell_count > MAX_TEXT_CELLS:
            raise UserError(
                f"{name} has over {MAX_TEXT_CELLS:,} cells of text. Encode them as numbers."
            )
        if start_row == 0:
            is_text_column[_find_high_cardinality_columns(text_blocks[0], row_count)] = True
            raw_columns = {int(column): [] for column in np.flatnonzero(is_text_column)}
        for column, text in raw_columns.items():
            column_cells = cells.take(np.arange(column, len(cells), column_count))
            text += pc.utf8_trim_whitespace(column_cells).to_pylist()
        # Resizing in place needs half the memory of concatenating the blocks at the end.
        values.resize((start_row + row_count, column_count), refcheck=False)
        values[start_row:] = numbers.reshape(row_count, column_count)
    if mark is None and ambiguous_numbers:
        raise _make_ambiguous_number_error(name, ambiguous_numbers[0])
    text_cells = pd.concat(text_blocks, ignore_index=True)
    notes = NoteLog(table.notes, _describe_decimal_mark(mark))
    return Sheet(name, table.header, values, text_cells, raw_columns, notes)


def parse_frame(frame: pd.DataFrame, name: str, text_column_names: Collection[str]) -> Sheet:
    """Parse ``frame`` as its CSV file would be parsed, with the index as the first column."""
    if frame.empty:
        raise UserError(f"{name} is empty: it has {len(frame)} rows and {frame.shape[1]} columns.")
    check_size(name, *frame.shape)
    levels = get_index_levels(frame)
    header = ["" if level.name is None else format_cell(level.name) for level in levels]
    header += format_column(frame.columns)
    values = np.full((len(frame), len(header)), np.nan, np.float32)
    is_numeric = np.array([False] * len(levels) + [dtype.kind in "biuf" for dtype in frame.dtypes])
    for columns in np.array_split(np.flatnonzero(is_numeric), frame.size // 10_000_000 + 1):
        with np.errstate(over="ignore"):
            block = frame.iloc[:, columns - len(levels)].to_numpy(np.float32, na_value=np.nan)
        values[:, columns] = block

    def get_text(column: int) -> list[str]:
        if column < len(levels):
            return format_column(levels[column])
        return format_column(frame.iloc[:, column - len(levels)])

    object_columns = np.flatnonzero(~is_numeric)
    check_size(name, len(frame), len(object_columns), MAX_TEXT_CELLS)
    cells = make_string_array(
        [cell for column in object_columns.tolist() for cell in get_text(column)]
    )
    mark = detect_decimal_mark(cells)
    numbers, text_indices = _parse_cells(cells, mark, None)
    values[:, object_columns] = numbers.reshape(len(object_columns), -1).T
    positions, rows = np.divmod(text_indices, len(frame))
    text_cells = _collect_text_cells(cells.take(text_indices), rows, object_columns[positions])
    is_text_column = _mark_id_candidates(header, text_column_names)
    is_text_column[_find_high_cardinality_columns(text_cells, len(frame))] = True
    raw_columns = {column: get_text(column) for column in np.flatnonzero(is_text_column).tolist()}
    return Sheet(name, header, values, text_cells, raw_columns, _describe_decimal_mark(mark))


def _parse_cells(
    cells: pa.Array, mark: DecimalMark | None, likely_text: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the values, with TRUE and FALSE as 1 and 0, and the indices of the other cells."""
    numbers, text_indices = parse_numbers(cells, mark, np.float32, likely_text)
    text = pc.utf8_trim_whitespace(cells.take(text_indices))
    is_true = match_tokens(text, ["true"])
    is_false = match_tokens(text, ["false"])
    numbers[text_indices[is_true]] = 1
    numbers[text_indices[is_false]] = 0
    return numbers, text_indices[~(is_true | is_false)]


def _mark_id_candidates(header: list[str], text_column_names: Collection[str]) -> np.ndarray:
    """Mark the leading columns, those named like ids, and ``text_column_names``."""
    requested = {normalize_name(name) for name in text_column_names}
    mask = np.array([normalize_name(name) in requested for name in header])
    # In a wide matrix, every sample may be named like an id column.
    mask[[i for i, name in enumerate(header) if is_id_name(name)][:_MAX_ID_COLUMNS]] = True
    mask[:_LEADING_COLUMN_COUNT] = True
    return mask


def _find_high_cardinality_columns(text_cells: pd.DataFrame, row_count: int) -> np.ndarray:
    """Return the first columns with enough distinct text values to hold ids."""
    cardinality = text_cells.groupby("column")["text"].nunique()
    return cardinality.index[cardinality > row_count / 2].to_numpy()[:_MAX_ID_COLUMNS]


def _collect_text_cells(cells: pa.Array, rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
    cells = pc.utf8_trim_whitespace(cells)
    is_present = ~match_tokens(cells, MISSING_TOKENS)
    cells = cells.filter(is_present)
    return pd.DataFrame(
        {
            "row": rows[is_present].astype(np.int32),
            "column": columns[is_present].astype(np.int32),
            "text": cells.to_pandas(),
            "blank": match_tokens(cells, MISSING_NUMBER_TOKENS),
        }
    )


def _describe_decimal_mark(mark: DecimalMark | None) -> NoteLog:
    notes = NoteLog()
    if mark == ",":
        notes.add("format.decimal_comma", "Read its commas as decimal marks.")
    return notes


def _make_ambiguous_number_error(name: str, example: str) -> UserError:
    return UserError(
        f"{name} has semicolons and numbers such as {example}, which could be a fraction or "
        "thousands. Export it without thousands separators, as comma-separated values."
    )
