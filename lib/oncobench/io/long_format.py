"""Recognise a long table, which has a row for each sample and feature, from its structure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oncobench.column_names import ID_NAME, PATIENT_NAME, find_column
from oncobench.io.formats.cells import Sheet
from oncobench.io.formats.olink import OLINK_ID
from oncobench.io.orientation import ReadHints
from oncobench.io.row_selection import get_column_text
from oncobench.io.sample_ids import is_row_number_column, is_row_sequence, mark_matching_ids
from oncobench.value_parsing import normalize_name

_MAX_COLUMNS = 200
# Fewer distinct integers are more likely to be visits or replicates than feature ids.
_MIN_NUMERIC_KEYS = 20


@dataclass(frozen=True)
class LongLayout:
    """The role of each column of a long table, by index.

    Attributes
    ----------
    cells
        The text of the columns that are not measurements, under their indices.
    key_column
        Identifies a row's feature.
    sample_columns, feature_columns
        Are constant within each sample, or else within each feature.
    value_columns
        Hold numbers that vary with both.
    """

    cells: pd.DataFrame
    id_column: int
    key_column: int
    sample_columns: list[int]
    feature_columns: list[int]
    value_columns: list[int]


def find_long_layout(sheet: Sheet, hints: ReadHints) -> LongLayout | None:
    """Return the layout of ``sheet`` if it is long, with most samples on several rows."""
    if len(sheet.header) > _MAX_COLUMNS or mark_matching_ids(sheet.header[1:], hints.ids).any():
        return None
    text_columns = _find_text_columns(sheet)
    indices = sorted({*text_columns, *sheet.raw_columns})
    cells = pd.DataFrame({i: get_column_text(sheet, i) for i in indices}, dtype="category")
    id_column = _find_id_column(sheet, cells, text_columns, hints)
    if id_column is None:
        return None
    # Blank rows and footers have no id.
    rows = np.flatnonzero(cells[id_column] != "")
    cells = cells.iloc[rows]
    if not 0 < 2 * cells[id_column].nunique() <= len(cells):
        return None
    if _has_row_ids(sheet, cells, text_columns):
        return None
    # The code of a number is its bit pattern, so that NaN equals NaN.
    codes = pd.DataFrame(sheet.values[rows].view(np.int32))
    for index in text_columns:
        codes[index] = cells[index].cat.codes.to_numpy()
    codes[id_column] = cells[id_column].cat.codes.to_numpy()
    sample_columns = _find_dependent_columns(codes, [id_column])
    key_column = _find_key_column(sheet, cells, codes, id_column, text_columns, hints)
    if key_column is None or key_column in sample_columns:
        return None
    feature_columns = [
        i for i in _find_dependent_columns(codes, [key_column]) if i not in sample_columns
    ]
    excluded = {*text_columns, *sample_columns, *feature_columns}
    value_columns = [
        i for i in codes if i not in excluded and not _is_row_number_column(sheet, rows, i)
    ]
    value_columns = _filter_value_columns(
        sheet, cells, codes, key_column, value_columns, [i for i in sample_columns if i in cells]
    )
    layout = LongLayout(
        cells, id_column, key_column, sample_columns, feature_columns, value_columns
    )
    return layout if _is_long_table(sheet, layout, text_columns, hints) else None


def _is_row_number_column(sheet: Sheet, rows: np.ndarray, column: int) -> bool:
    name = sheet.header[column]
    cells = sheet.raw_columns.get(column, [""])
    # The index of concatenated DataFrames has no name, and repeats.
    if normalize_name(name) in ("", "unnamed0") and all(map(str.isdecimal, cells)):
        return True
    return is_row_number_column(name, cells) or is_row_sequence(sheet.values[rows, column])


def _find_text_columns(sheet: Sheet) -> list[int]:
    text_cells = sheet.text_cells[~sheet.text_cells["blank"]]
    text_counts = np.bincount(text_cells["column"], minlength=len(sheet.header))
    number_counts = np.count_nonzero(~np.isnan(sheet.values), axis=0)
    return np.flatnonzero(text_counts > number_counts).tolist()


def _find_columns(sheet: Sheet, names: Sequence[str]) -> list[int]:
    columns = (find_column(name, sheet.header) for name in names)
    return [sheet.header.index(column) for column in columns if column is not None]


def _find_id_column(
    sheet: Sheet, cells: pd.DataFrame, text_columns: list[int], hints: ReadHints
) -> int | None:
    """Return the column that the user named, that has the known ids, or that could hold ids."""
    if (
        hints.id_column
        and (requested_name := find_column(hints.id_column, sheet.header)) is not None
    ):
        index = sheet.header.index(requested_name)
        return index if index in cells else None
    if hints.ids:
        scores = {}
        for index in cells:
            matches = mark_matching_ids(cells[index].cat.categories.tolist(), hints.ids)
            if matches.any() and (index in text_columns or matches.mean() >= 0.5):
                scores[index] = matches.sum() * matches.mean()
        if not scores:
            return None
        return _resolve_sample_column(sheet, cells, max(scores, key=scores.__getitem__))
    reserved_columns = _find_columns(sheet, hints.reserved_columns)
    candidates = [i for i in cells if i not in reserved_columns]
    id_named_columns = [i for i in candidates if _has_id_name(sheet, i)]
    if id_named_columns:
        return max(id_named_columns, key=lambda i: cells[i].nunique())
    # The target is constant within a sample, and a model's features are not samples.
    candidates = [i for i in candidates if i in text_columns]
    if reserved_columns:
        target = get_column_text(sheet, reserved_columns[0])
        candidates = [i for i in candidates if _has_one_value_per_key(cells[i], target)]
    else:
        keys = [i for i in candidates if cells[i].isin(hints.features).any()]
        candidates = [
            i for i in candidates if keys and not _has_one_value_per_key(cells[keys[0]], cells[i])
        ]
    return max(candidates, key=lambda i: cells[i].nunique(), default=None)


def _resolve_sample_column(sheet: Sheet, cells: pd.DataFrame, column: int) -> int:
    """Return the column of the samples if ``column`` holds their patients, or else ``column``."""
    if not PATIENT_NAME.fullmatch(normalize_name(sheet.header[column])):
        return column
    nested_columns = [
        i
        for i in cells
        if _has_id_name(sheet, i) and _has_one_value_per_key(cells[i], cells[column])
    ]
    return max([column, *nested_columns], key=lambda i: cells[i].nunique())


def _has_id_name(sheet: Sheet, column: int) -> bool:
    name = normalize_name(sheet.header[column])
    return bool(ID_NAME.fullmatch(name)) and name not in ("id", "index")


def _has_one_value_per_key(keys: pd.Series, values: pd.Series | np.ndarray) -> bool:
    pairs = pd.DataFrame({"key": keys.to_numpy(), "value": np.asarray(values)})
    return not pairs.drop_duplicates()["key"].duplicated().any()


def _has_row_ids(sheet: Sheet, cells: pd.DataFrame, text_columns: list[int]) -> bool:
    """Return whether each row is a sample with its own id, and the repeated ids are patients."""
    for index in cells:
        if not cells[index].is_unique:
            continue
        name = sheet.header[index]
        if index in text_columns:
            return True
        if _has_id_name(sheet, index) and not is_row_number_column(name, cells[index].tolist()):
            return True
    return False


def _find_dependent_columns(codes: pd.DataFrame, keys: list[int]) -> list[int]:
    """Return the columns that are constant within each combination of the ``keys`` columns."""
    first_values = codes.groupby([codes[key].to_numpy() for key in keys]).transform("first")
    return [i for i in codes if codes[i].equals(first_values[i])]


def _find_key_column(
    sheet: Sheet,
    cells: pd.DataFrame,
    codes: pd.DataFrame,
    id_column: int,
    text_columns: list[int],
    hints: ReadHints,
) -> int | None:
    """Return the column of recurring values that best distinguishes the rows of one sample."""
    reserved_columns = _find_columns(sheet, hints.reserved_columns)
    ranks = {}
    for index in cells:
        levels = cells[index].unique().tolist()
        if (
            index == id_column
            or index in reserved_columns
            or not 2 <= len(levels) <= len(cells) / 2
        ):
            continue
        is_numeric = index not in text_columns
        if is_numeric and (len(levels) < _MIN_NUMERIC_KEYS or not all(map(str.isdigit, levels))):
            continue
        pair_count = len(codes[[id_column, index]].drop_duplicates())
        # Counts distinguish rows too, but unlike features they do not recur in most samples.
        if is_numeric and 2 * pair_count < len(levels) * cells[id_column].nunique():
            continue
        is_olink_id = all(map(OLINK_ID.fullmatch, levels))
        ranks[index] = (-pair_count, is_numeric, not is_olink_id, len(levels))
    return min(ranks, key=ranks.__getitem__, default=None)


def _filter_value_columns(
    sheet: Sheet,
    cells: pd.DataFrame,
    codes: pd.DataFrame,
    key_column: int,
    value_columns: list[int],
    sample_columns: list[int],
) -> list[int]:
    """Drop per-plate assay statistics. Of Olink's quantities, keep NPX."""
    if len(value_columns) < 2:
        return value_columns
    if OLINK_ID.fullmatch(cells[key_column].iloc[0]):
        for index in value_columns:
            if normalize_name(sheet.header[index]) == "npx":
                return [index]
    sample_count = max(cells[i].nunique() for i in sample_columns)
    for group in sample_columns:
        if 1 < cells[group].nunique() <= sample_count / 4:
            statistics = _find_dependent_columns(codes, [key_column, group])
            value_columns = [i for i in value_columns if i not in statistics]
    return value_columns


def _is_long_table(
    sheet: Sheet, layout: LongLayout, text_columns: list[int], hints: ReadHints
) -> bool:
    """Distinguish a long table from a wide one with a row for each endpoint, visit or panel."""
    cells = layout.cells
    key_count = cells[layout.key_column].nunique()
    numeric_count = len(layout.value_columns)
    for index in layout.sample_columns:
        values = sheet.values[:, index]
        if index not in text_columns and (values != np.round(values))[~np.isnan(values)].any():
            numeric_count += 1
    if numeric_count > key_count:
        return False
    if not set(_find_columns(sheet, hints.reserved_columns[:1])) <= set(layout.sample_columns):
        return False
    reserved_columns = _find_columns(sheet, hints.reserved_columns)
    if any(
        i in reserved_columns or sheet.header[i] in hints.features for i in layout.value_columns
    ):
        return False
    if hints.ids or hints.id_column or _has_id_name(sheet, layout.id_column):
        return True
    # The ids are only inferred, so two categories of a clinical table must not be pivoted.
    is_complete = len(cells) == key_count * cells[layout.id_column].nunique()
    return is_complete and not cells.duplicated([layout.id_column, layout.key_column]).any()
