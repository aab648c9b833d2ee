"""Assign each row and column of a sheet its role: sample, feature, metadata or unused."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from oncobench.column_names import is_id_name
from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.annotations import (
    SUMMARY_NAME,
    mark_annotation_columns,
    mark_annotation_rows,
    select_feature_names,
)
from oncobench.io.formats.cells import Sheet
from oncobench.io.formats.frames import make_names_unique
from oncobench.io.gene_names import restore_gene_names
from oncobench.io.measurements import Measurements, format_cells, select_indices
from oncobench.io.options import SampleAxis
from oncobench.io.orientation import ReadHints
from oncobench.io.quantities import find_flagged_rows, is_control_name
from oncobench.io.row_selection import find_filter_columns
from oncobench.io.sample_ids import is_row_number_column, is_row_sequence, replace_file_names
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.value_parsing import MISSING_TOKENS, normalize_name

# More repeated names than this are genes with several probes each, and not groups of features.
_MAX_GROUPS = 1000
_MASK_DIGITS = bytes.maketrans(b"123456789", b"000000000")


def extract_measurements(
    sheet: Sheet,
    side: SampleAxis,
    id_column: int | None,
    hints: ReadHints,
    samples: Collection[str] = (),
) -> Measurements:
    """Return ``sheet`` as samples by features, without its other rows and columns.

    A sample may still occur more than once in the result.

    Parameters
    ----------
    side
        Whether the samples of ``sheet`` are in its rows or its columns.
    id_column
        The index of the column of sample ids, if the samples are in rows and have one.
    samples
        The sample ids, if the format fixes them: the names of columns, or an id for each row.
    """
    notes = NoteLog(sheet.notes)
    if side == "rows":
        values = sheet.values
        text_cells = sheet.text_cells
        names = sheet.header
        ids = list(samples) or _get_row_ids(sheet, id_column, notes)
        is_annotation = mark_annotation_rows(sheet, ids, hints.ids)
    else:
        values = sheet.values.T
        text_cells = sheet.text_cells.rename(columns={"row": "column", "column": "row"})
        ids = sheet.header
        id_column = None
        if samples:
            is_annotation = ~np.isin(ids, list(samples))
        else:
            is_annotation = mark_annotation_columns(sheet, hints.ids)
        names = select_feature_names(
            sheet, is_annotation, hints.feature_column, hints.features, notes
        )
    rows = np.flatnonzero(~is_annotation)
    if not len(rows):
        raise UserError(f"{sheet.name} has no {side} of numbers. Check that it is the matrix.")
    skipped = [ids[i] or "(no name)" for i in np.flatnonzero(is_annotation) if i or side == "rows"]
    if skipped:
        notes.add(
            "layout.annotations",
            t"Took {len(skipped):,} {side} as annotation, not samples: {format_list(skipped, 8)}.",
        )

    names = [unicodedata.normalize("NFC", name) for name in names]
    special_columns = _find_names(names, _is_special_name)
    metadata_columns, unusable_columns = _find_non_feature_columns(
        names, special_columns, hints, id_column
    )
    if side == "rows" and id_column is not None:
        # Each export of a table with its index prepends another column of row numbers.
        unusable_columns += [
            i
            for i in range(id_column)
            if i not in metadata_columns + unusable_columns and is_row_sequence(values[:, i])
        ]
    dropped = [names[i] or "(no name)" for i in unusable_columns if i or side == "columns"]
    if dropped:
        notes.add(
            "features.unnamed",
            t"Left out {len(dropped):,} unnamed features and totals: {format_list(dropped)}.",
        )
    control_columns = _find_controls(sheet, side, names, special_columns, hints, notes)
    excluded_columns = [*metadata_columns, *unusable_columns, *control_columns]
    columns = np.delete(np.arange(len(names)), excluded_columns)
    feature_names = [names[i] for i in columns.tolist()]
    if not samples or side == "columns":
        _check_feature_names(sheet.name, feature_names, side, hints)

    categorical_columns = [i for i, name in enumerate(names) if name in hints.categorical]
    text = _group_text_by_column(text_cells, rows, [*metadata_columns, *categorical_columns])
    metadata = {}
    metadata_names = make_names_unique(names[i] for i in metadata_columns)
    for name, i in zip(metadata_names, metadata_columns, strict=True):
        if side == "rows" and i in sheet.raw_columns:
            metadata[name] = [sheet.raw_columns[i][row] for row in rows]
        else:
            metadata[name] = format_cells(values[rows, i], text.get(i, {}))
    values = select_indices(select_indices(values, rows, 0), columns, 1)
    is_infinite = np.isinf(values)
    if infinite_count := np.count_nonzero(is_infinite):
        values[is_infinite] = np.nan
        notes.add("values.infinite", t"Took {infinite_count:,} infinite values as missing.")
    ids_are_row_numbers = False
    if side == "rows" and not samples:
        ids_are_row_numbers = id_column is None or is_row_number_column(names[id_column], ids)
    return Measurements(
        sheet.name,
        replace_file_names([ids[row] for row in rows], set(hints.ids), notes),
        restore_gene_names(feature_names, notes),
        values,
        {position: text[i] for position, i in enumerate(columns.tolist()) if i in text},
        pd.DataFrame(metadata, index=range(len(rows)), dtype="str"),
        notes,
        has_row_number_ids=ids_are_row_numbers,
    )


def _get_row_ids(sheet: Sheet, id_column: int | None, notes: NoteLog) -> list[str]:
    if id_column is None:
        notes.add(
            "ids.numbered", "It has no column of sample ids, so the samples are numbered from 1."
        )
        return [str(row + 1) for row in range(len(sheet.values))]
    if sheet.header[id_column]:
        notes.add(
            "ids.matrix_column", t"Took the sample ids from its column '{sheet.header[id_column]}'."
        )
    return sheet.raw_columns[id_column]


def _is_special_name(name: str) -> bool:
    """Return whether ``name`` could be a placeholder, an id column, a total or a control."""
    return (
        name.lower() in MISSING_TOKENS
        or name.startswith("Unnamed: ")
        or is_id_name(name)
        or is_control_name(name)
        or bool(SUMMARY_NAME.fullmatch(name))
    )


def _find_names(names: list[str], predicate: Callable[[str], bool]) -> list[int]:
    """Return the indices of the ``names`` that satisfy ``predicate``, which treats digits alike.

    It is called once for names that differ only in their digits, as an array's probes do.
    """
    patterns = [name.encode().translate(_MASK_DIGITS) for name in names]
    examples = dict(zip(patterns, names, strict=True))
    matches = {pattern for pattern, name in examples.items() if predicate(name)}
    return [i for i, pattern in enumerate(patterns) if pattern in matches]


def _find_controls(
    sheet: Sheet,
    side: SampleAxis,
    names: list[str],
    special_columns: list[int],
    hints: ReadHints,
    notes: NoteLog,
) -> list[int]:
    """Return the indices of the controls, decoys and contaminants among the features ``names``."""
    is_flagged = find_flagged_rows(sheet) if side == "columns" else np.zeros(len(names), bool)
    kept_names = set(hints.keep)
    controls = [
        i
        for i in sorted({*special_columns, *np.flatnonzero(is_flagged).tolist()})
        if (is_flagged[i] or is_control_name(names[i])) and names[i] not in kept_names
    ]
    if controls:
        examples = format_list(names[i] for i in controls)
        notes.add(
            "features.controls",
            t"Left out {len(controls):,} controls, decoys and contaminants: {examples}.",
        )
    return controls


def _check_feature_names(
    table_name: str, names: list[str], side: SampleAxis, hints: ReadHints
) -> None:
    """Reject ``names`` that label a few groups of features, whose members would be merged."""
    counts = Counter(names)
    if len(names) < 6 or 2 * len(counts) > len(names) or len(counts) > _MAX_GROUPS:
        return
    if side == "columns" and (hints.feature_column or 2 * len(counts) == len(names)):
        return
    if side == "rows":
        advice = t"Put a row that gives each column its own name at the top."
    else:
        advice = (
            t"Name the column that identifies the rows with {Option('feature_column')}, or name "
            t"the present column to merge the rows that share a name."
        )
    raise UserError(
        t"{table_name} has only {len(counts):,} names for its {len(names):,} features: "
        t"{format_list(counts)}. They look like groups, not features. {advice}"
    )


def _find_non_feature_columns(
    names: list[str], special_columns: list[int], hints: ReadHints, id_column: int | None
) -> tuple[list[int], list[int]]:
    """Return the indices of ids, labels and groups, and those of unnamed features and totals."""
    filter_columns = find_filter_columns(names, hints.filters)
    reserved_names = {*hints.reserved_columns, *filter_columns, hints.id_column or ""} - {""}
    reserved_keys = {normalize_name(name) for name in reserved_names - set(names)}
    # One "NA" may be a gene's name, as it is in the fruit fly. Several are unknown genes.
    missing_counts = Counter(
        names[i] for i in special_columns if names[i].lower() in MISSING_TOKENS
    )
    placeholders = {"", "?", "---", *(name for name, count in missing_counts.items() if count > 1)}
    kept_keys = set(map(normalize_name, hints.keep))
    candidates = set(special_columns) if id_column is None else {id_column, *special_columns}
    if reserved_names:
        keys = set(map(normalize_name, reserved_names))
        candidates |= {i for i, name in enumerate(names) if normalize_name(name) in keys}
    metadata_columns = []
    unusable_columns = []
    for i in sorted(candidates):
        name = names[i]
        key = normalize_name(name)
        if (
            i == id_column
            or name in reserved_names
            or key in reserved_keys
            or (is_id_name(name) and key not in kept_keys)
        ):
            metadata_columns.append(i)
        elif (
            name in placeholders
            or name.startswith("Unnamed: 0")
            or (SUMMARY_NAME.fullmatch(name) and key not in kept_keys)
        ):
            unusable_columns.append(i)
    return metadata_columns, unusable_columns


def _group_text_by_column(
    text_cells: pd.DataFrame, rows: np.ndarray, required_columns: list[int]
) -> dict[int, dict[int, str]]:
    """Return the text in ``rows`` by column index and position in ``rows``.

    A column with only missing-value tokens is omitted, unless it is in ``required_columns``.
    """
    cells = text_cells[text_cells["row"].isin(rows)]
    text_columns = cells["column"][~cells["blank"]].unique()
    cells = cells[cells["column"].isin([*text_columns, *required_columns])]
    positions = np.searchsorted(rows, cells["row"]).tolist()
    text_by_column: dict[int, dict[int, str]] = {}
    for column, position, text in zip(
        cells["column"].tolist(), positions, cells["text"].tolist(), strict=True
    ):
        text_by_column.setdefault(column, {})[position] = text
    return text_by_column
