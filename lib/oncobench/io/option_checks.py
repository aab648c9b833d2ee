"""Validate that the columns, labels and sheets named in options exist in the files."""

from collections.abc import Sequence
from pathlib import Path

from oncobench.column_names import find_column, make_missing_column_error
from oncobench.errors import UserError
from oncobench.io.formats.files import open_data
from oncobench.io.formats.workbooks import list_sheet_names
from oncobench.io.label_table import LabelTable
from oncobench.io.measurements import Measurements
from oncobench.io.options import ReadOptions
from oncobench.levels import normalize_level
from oncobench.messages import format_list, make_unknown_name_error
from oncobench.rendering import Option
from oncobench.value_parsing import normalize_name


def check_option_names(
    options: ReadOptions, matrices: dict[str, Measurements], table: LabelTable | None
) -> None:
    """Raise ``UserError`` for an option that names no column or label, which would be ignored."""
    metadata_tables = [matrix.metadata for matrix in matrices.values()]
    table_names = " with ".join(matrix.name for matrix in matrices.values())
    if options.id_column and not (table and table.is_id_column_stated):
        columns = [name for metadata in metadata_tables for name in metadata]
        if find_column(options.id_column, set(columns)) is None:
            raise make_missing_column_error(
                options.id_column, columns, table_names, Option("id_column")
            )
    if not (options.ignore or options.keep or options.exclude_labels):
        return
    if table:
        metadata_tables.insert(0, table.cells)
        label_columns = [table.cells[table.target]]
    else:
        matches = [(metadata, options.find_label(list(metadata))) for metadata in metadata_tables]
        label_columns = [metadata[match[0]] for metadata, match in matches if match]
    labels = dict.fromkeys(cell for column in label_columns for cell in column if cell)
    levels = set(map(normalize_level, labels))
    for label in options.exclude_labels:
        if label_columns and normalize_level(label) not in levels:
            raise UserError(
                t"The column '{label_columns[0].name}' has no label '{label}'. It has: "
                t"{format_list(labels, 12)}\nCheck {Option('exclude_labels')}."
            )
    names = [name for cells in metadata_tables for name in cells]
    names += [name for matrix in matrices.values() for name in matrix.features]
    names += [f"{block}:{name}" for block, matrix in matrices.items() for name in matrix.features]
    keys = set(map(normalize_name, names))
    for option, option_values in (
        (Option("ignore"), options.ignore),
        (Option("keep"), options.keep),
    ):
        for name in option_values:
            is_label = option.name == "keep" and normalize_level(name) in levels
            if normalize_name(name) not in keys and not is_label:
                raise make_missing_column_error(name, names, table_names, option)


def check_sheets(sources: Sequence[object], options: ReadOptions) -> None:
    """Raise ``UserError`` for a ``--sheet`` that no workbook in ``sources`` has."""
    names = []
    for path in (source for source in sources if options.sheet and isinstance(source, str | Path)):
        with open_data(path) as file:
            names += list_sheet_names(file)
    for sheet in options.sheet:
        if normalize_name(sheet) not in map(normalize_name, names):
            raise make_unknown_name_error("sheet", sheet, names)
