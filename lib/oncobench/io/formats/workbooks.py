"""Excel and OpenDocument workbooks, and which of their sheets to read."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.formats.files import MAX_TEXT_CELLS, DataFile, check_size, make_damaged_file_error
from oncobench.io.formats.lines import UNIT_SEPARATOR, Record, format_cell
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.value_parsing import normalize_name


@dataclass(frozen=True)
class SheetSelector:
    """The criteria that select a workbook's sheet.

    Attributes
    ----------
    sheets
        The sheet names that the user gave.
    names
        Columns, ids or features that the sheet should hold. If empty, the first table is selected.
    prefer_largest
        Whether to ignore a sheet with at most a fifth of another's cells, as for a matrix.
    min_column_count
        A sheet with fewer columns holds no table.
    """

    sheets: Collection[str] = ()
    names: Collection[str] = ()
    prefer_largest: bool = False
    min_column_count: int = 2


def _open_workbook(file: DataFile) -> tuple[CalamineWorkbook, list[str]]:
    """Return the workbook and the names of its visible sheets."""
    try:
        workbook = CalamineWorkbook.from_filelike(file.stream)
    except CalamineError as error:
        raise make_damaged_file_error(file.name, error) from None
    return workbook, [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
    ]


def list_sheet_names(file: DataFile) -> list[str]:
    """List a workbook's visible sheets. Any other file has none."""
    return _open_workbook(file)[1] if file.format == "excel" else []


def iter_workbook_records(
    file: DataFile, selector: SheetSelector, notes: NoteLog
) -> Iterator[Record]:
    """Yield the rows of the sheet that matches ``selector``."""
    workbook, names = _open_workbook(file)
    requested_names = [
        name for name in names if normalize_name(name) in map(normalize_name, selector.sheets)
    ]
    try:
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in requested_names or names
        ]
    except CalamineError as error:
        raise make_damaged_file_error(file.name, error) from None
    sheets = [
        sheet for sheet in sheets if sheet.height > 1 and sheet.width >= selector.min_column_count
    ]
    if not sheets:
        raise UserError(f"{file.name} is empty: no sheet holds a table. Export it again.")
    if len(sheets) > 1 and selector.names:
        sheet = _select_sheet(file.name, sheets, selector)
    else:
        sheet = sheets[0]
    check_size(file.name, sheet.height, sheet.width, MAX_TEXT_CELLS)
    if len(names) > 1:
        notes.add(
            "format.sheet",
            t"Read the sheet '{sheet.name}' of {format_list(names, 8)}. Choose another with "
            t"{Option('sheet')}.",
        )
    for line_number, row in enumerate(sheet.iter_rows(), 1):
        yield line_number, UNIT_SEPARATOR.join(map(format_cell, row))


def _select_sheet(name: str, sheets: list[CalamineSheet], selector: SheetSelector) -> CalamineSheet:
    """Return the only sheet whose first rows and columns match ``selector.names`` best."""
    keys = set(map(normalize_name, selector.names)) - {""}

    def count_matches(sheet: CalamineSheet) -> int:
        top_cells = (cell for row in islice(sheet.iter_rows(), 30) for cell in row)
        left_cells = (cell for row in sheet.iter_rows() for cell in row[:4])
        return len(
            keys & {normalize_name(format_cell(cell)) for cell in chain(top_cells, left_cells)}
        )

    counts = list(map(count_matches, sheets))
    sheets = [
        sheet for sheet, count in zip(sheets, counts, strict=True) if 2 * count >= max(counts)
    ]
    if selector.prefer_largest:
        max_size = max(sheet.height * sheet.width for sheet in sheets)
        sheets = [sheet for sheet in sheets if 5 * sheet.height * sheet.width > max_size]
    if len(sheets) == 1:
        return sheets[0]
    if max(counts):
        cause = f"Several sheets of {name} could hold the data"
    else:
        cause = f"No sheet of {name} has {format_list(selector.names)}"
    raise UserError(
        t"{cause}: {format_list((sheet.name for sheet in sheets), 12)}.\n"
        t"Name one with {Option('sheet')}."
    )
