"""Pivot a long table to samples by features, or raise if that is ambiguous."""

import numpy as np
import pandas as pd

from oncobench.column_names import find_column, make_missing_column_error
from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.filters import suggest_filter
from oncobench.io.formats.cells import Sheet
from oncobench.io.formats.files import check_size
from oncobench.io.formats.frames import make_names_unique
from oncobench.io.formats.olink import OLINK_ID, UNIPROT_ID, qualify_repeated_names
from oncobench.io.long_format import LongLayout
from oncobench.io.orientation import ReadHints
from oncobench.io.repeated_samples import find_labelled_samples
from oncobench.io.row_selection import find_filter_columns, get_column_text
from oncobench.messages import format_list
from oncobench.rendering import Message, Option, join_messages


def pivot_sheet(sheet: Sheet, layout: LongLayout, hints: ReadHints) -> tuple[Sheet, list[str]]:
    """Return a sheet with a row for each sample, and the names of its metadata columns.

    The metadata columns come first, starting with the sample ids.
    """
    if len(layout.value_columns) != 1:
        raise _make_value_column_error(sheet, layout)
    (value_column,) = layout.value_columns
    notes = NoteLog(sheet.notes)
    cells = _resolve_repeated_pairs(sheet, layout, hints, notes)
    sample_codes, samples = pd.factorize(cells[layout.id_column])
    key_codes, keys = pd.factorize(cells[layout.key_column])
    absent_count = len(samples) * len(keys) - len(cells)
    if absent_count > len(cells):
        raise _make_long_format_error(
            sheet,
            layout,
            f"but {absent_count:,} of its {len(samples) * len(keys):,} pairs have no row, which "
            "could mean 0 or not measured. Pivot it to one row for each sample.",
        )
    check_size(sheet.name, len(samples), len(keys))
    metadata = _collect_metadata(sheet, layout, cells, hints)
    name_column, features = _select_feature_names(sheet, layout, cells, hints)

    offset = len(metadata)
    values = np.full((len(samples), offset + len(keys)), np.nan, np.float32)
    values[sample_codes, offset + key_codes] = sheet.values[cells.index, value_column]
    text_cells = sheet.text_cells[sheet.text_cells["column"] == value_column]
    text_cells = text_cells[text_cells["row"].isin(cells.index)]
    positions = cells.index.get_indexer(text_cells["row"])
    text_cells = text_cells.assign(
        row=sample_codes[positions], column=offset + key_codes[positions]
    )
    notes.add(
        "layout.pivoted",
        t"Pivoted it from long format: the features are named by '{sheet.header[name_column]}', "
        t"and their values are '{sheet.header[value_column]}'. No other column is a feature.",
    )
    if absent_count:
        notes.add(
            "layout.absent_pairs",
            t"{absent_count:,} pairs of sample and feature have no row, and are missing.",
        )
    names = make_names_unique(sheet.header[i] or "(no name)" for i in metadata)
    raw_columns = dict(enumerate(metadata.values()))
    return Sheet(sheet.name, [*names, *features], values, text_cells, raw_columns, notes), names


def _resolve_repeated_pairs(
    sheet: Sheet, layout: LongLayout, hints: ReadHints, notes: NoteLog
) -> pd.DataFrame:
    """Return ``layout.cells`` with one row for each pair of sample and feature."""
    pair = [layout.id_column, layout.key_column]
    content = layout.cells[pair].assign(
        value=sheet.values[layout.cells.index, layout.value_columns[0]]
    )
    cells = layout.cells[~content.duplicated()]
    if copy_count := len(layout.cells) - len(cells):
        notes.add(
            "layout.repeated_rows",
            t"Left out {copy_count:,} rows that repeat a sample, feature and value.",
        )
    conflicts = cells[cells.duplicated(pair)]
    samples = conflicts[layout.id_column].unique().tolist()
    if not samples:
        return cells
    first_rows = cells.drop_duplicates(layout.id_column)
    metadata = first_rows.filter(layout.sample_columns).rename(columns=sheet.header.__getitem__)
    labelled = find_labelled_samples(first_rows[layout.id_column].tolist(), metadata, hints)
    unlabelled = set(samples) - labelled
    cells = cells[~cells[layout.id_column].isin(unlabelled)]
    conflicts = conflicts[~conflicts[layout.id_column].isin(unlabelled)]
    if conflicts.empty:
        examples = format_list(sorted(unlabelled))
        notes.add(
            "samples.unlabelled_repeats",
            t"Left out repeated samples that have no label: {examples}.",
        )
        return cells
    sample, key = conflicts[pair].iloc[0]
    pair_ids = cells[layout.id_column].astype("str") + "\0" + cells[layout.key_column].astype("str")
    advice = _suggest_filter(sheet, layout, cells.index, pair_ids) or "Keep one row for each pair."
    raise _make_long_format_error(
        sheet,
        layout,
        t"but lists sample {sample} and {key} more than once, with different values. {advice}",
    )


def _suggest_filter(sheet: Sheet, layout: LongLayout, rows: pd.Index, ids: pd.Series) -> Message:
    excluded = {*layout.sample_columns, *layout.value_columns}
    names = make_names_unique(sheet.header)
    columns = {
        name: get_column_text(sheet, index)[rows]
        for index, name in enumerate(names)
        if index not in excluded
    }
    # The row numbers keep rows that differ only in their values from counting as copies.
    return suggest_filter(pd.DataFrame(columns).assign(**{"\0row": rows}), ids)


def _collect_metadata(
    sheet: Sheet, layout: LongLayout, cells: pd.DataFrame, hints: ReadHints
) -> dict[int, list[str]]:
    """Return each sample's value in the columns that describe it, by column index."""
    filter_columns = [
        sheet.header.index(n) for n in find_filter_columns(sheet.header, hints.filters)
    ]
    reserved_names = filter(
        None, (find_column(name, sheet.header) for name in hints.reserved_columns)
    )
    columns = [
        layout.id_column,
        *layout.sample_columns,
        *filter_columns,
        *map(sheet.header.index, reserved_names),
    ]
    sample_codes, samples = pd.factorize(cells[layout.id_column])
    metadata = {}
    for index in dict.fromkeys(columns):
        text = pd.Series(get_column_text(sheet, index)[cells.index])
        levels = text.groupby(sample_codes).unique()
        ambiguous = np.flatnonzero(levels.map(len) > 1)
        if len(ambiguous) and index not in filter_columns:
            raise _make_long_format_error(
                sheet,
                layout,
                t"but sample {samples[ambiguous[0]]} has several values of "
                t"'{sheet.header[index]}': {format_list(levels[ambiguous[0]])}. Select rows that "
                t"agree with {Option('filter')}, or give that column in the label table.",
            )
        metadata[index] = ["; ".join(sorted(values)) for values in levels]
    return metadata


def _select_feature_names(
    sheet: Sheet, layout: LongLayout, cells: pd.DataFrame, hints: ReadHints
) -> tuple[int, list[str]]:
    """Return the column that names the features, and their names in order of appearance."""
    features = cells.drop_duplicates(layout.key_column)
    keys = features[layout.key_column].tolist()
    columns = {i: features[i].tolist() for i in layout.feature_columns if i in features}
    headers = {sheet.header[i]: i for i in columns}
    requested_name = (
        find_column(hints.feature_column or "", headers) if hints.feature_column else None
    )
    if hints.feature_column and requested_name is None and len(columns) > 1:
        raise make_missing_column_error(
            hints.feature_column, headers, sheet.name, Option("feature_column")
        )

    def rank_column(index: int) -> tuple[int, bool, bool, bool, int]:
        names = set(columns[index])
        is_group = 2 * len(names) <= len(keys)
        is_numeric = index != layout.key_column and not any(map(str.isalpha, "".join(names)))
        opaque_names = [
            n for n in names if OLINK_ID.fullmatch(n) or UNIPROT_ID.fullmatch(n) or " " in n
        ]
        shared_count = len(names.intersection(hints.features))
        return -shared_count, is_group, is_numeric, 2 * len(opaque_names) > len(names), index

    column = min(columns, key=rank_column) if requested_name is None else headers[requested_name]
    return column, qualify_repeated_names(columns[column], keys)


def _make_value_column_error(sheet: Sheet, layout: LongLayout) -> UserError:
    if layout.value_columns:
        names = format_list((sheet.header[i] for i in layout.value_columns), 8)
        problem = f"but has several columns of values: {names}. Keep one of them."
    else:
        problem = "but no column of numbers varies with both. Pivot it to one row for each sample."
    suggestion = _suggest_filter(sheet, layout, layout.cells.index, layout.cells[layout.id_column])
    return _make_long_format_error(sheet, layout, join_messages(" ", [problem, suggestion]))


def _make_long_format_error(sheet: Sheet, layout: LongLayout, problem: Message) -> UserError:
    return UserError(
        t"{sheet.name} is in long format, with a row for each sample and "
        t"'{sheet.header[layout.key_column]}', {problem}"
    )
