"""Apply ``--filter`` to a matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd

from oncobench.column_names import find_column
from oncobench.diagnostics import NoteLog
from oncobench.io.filters import Filters, select_rows
from oncobench.io.formats.cells import Sheet
from oncobench.io.formats.maf import EXTRA_PREFIX, is_call_column
from oncobench.io.measurements import Measurements, format_cells
from oncobench.rendering import Message


def get_column_text(sheet: Sheet, column: int) -> np.ndarray:
    """Return the cells of a ``column`` of ``sheet`` as an array of strings."""
    if column in sheet.raw_columns:
        return np.array(sheet.raw_columns[column], object)
    numbers, inverse = np.unique(sheet.values[:, column], return_inverse=True)
    cells = np.array(format_cells(numbers, {}), object)[inverse]
    text_cells = sheet.text_cells[sheet.text_cells["column"] == column]
    cells[text_cells["row"].to_numpy()] = text_cells["text"].to_numpy()
    return cells


def find_filter_columns(header: list[str], filters: Filters) -> list[str]:
    """Return the names in ``header`` that ``filters`` refer to."""
    columns = (find_column(name, header) for name in filters)
    return list(dict.fromkeys(filter(None, columns)))


def filter_sheet(sheet: Sheet, filters: Filters) -> Sheet:
    """Return the rows of ``sheet`` that pass the ``filters`` on its columns."""
    names = find_filter_columns(sheet.header, filters)
    if not names:
        return sheet
    table = pd.DataFrame({name: get_column_text(sheet, sheet.header.index(name)) for name in names})
    selected = select_rows(table, filters, sheet.name)
    rows = np.flatnonzero(selected)
    text_cells = sheet.text_cells[selected[sheet.text_cells["row"]]]
    return replace(
        sheet,
        values=sheet.values[rows],
        text_cells=text_cells.assign(row=np.searchsorted(rows, text_cells["row"])),
        raw_columns={i: [cells[row] for row in rows] for i, cells in sheet.raw_columns.items()},
        notes=sheet.notes.copy_with("filter.rows", _describe_selection(selected, "rows", names)),
    )


def filter_samples(matrix: Measurements, filters: Filters) -> Measurements:
    """Return the samples of ``matrix`` that pass the ``filters`` on its metadata columns."""
    names = find_filter_columns(list(matrix.metadata), filters)
    if not names:
        return matrix
    selected = select_rows(matrix.metadata, filters, matrix.name)
    notes = matrix.notes.copy_with(
        "filter.samples", _describe_selection(selected, "samples", names)
    )
    return replace(matrix.select_samples(np.flatnonzero(selected).tolist()), notes=notes)


def filter_calls(
    calls: pd.DataFrame, filters: Filters, table_name: str, notes: NoteLog
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the calls of a MAF that pass ``filters``, and the filters' columns by sample.

    A filter on a property of the samples selects samples. Any other selects calls, and a sample
    that loses all its calls stays, without mutations.
    """
    table = calls.filter(regex=f"^{EXTRA_PREFIX}").rename(
        columns=lambda name: name.removeprefix(EXTRA_PREFIX)
    )
    if table.columns.empty:
        return calls, pd.DataFrame()
    selected = select_rows(table, filters, table_name)
    notes.add("filter.calls", _describe_selection(selected, "calls", list(table)))
    by_sample = table.groupby(calls["sample"])
    sample_properties = [
        name for name in table if by_sample[name].nunique().max() <= 1 and not is_call_column(name)
    ]
    is_kept = select_rows(table[sample_properties], filters, table_name)
    metadata = table[selected].groupby(calls["sample"]).first()
    calls = calls.assign(gene=calls["gene"].where(selected))
    if find_column("FILTER", table) is not None:
        # The user's choice among the FILTER values replaces the default.
        calls = calls.assign(filter="")
    return calls[is_kept], metadata


def _describe_selection(selected: np.ndarray, unit: str, columns: list[str]) -> Message:
    return t"Selected {selected.sum():,} of {len(selected):,} {unit} by {', '.join(columns)}."
