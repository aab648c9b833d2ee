"""Select the rows of one endpoint, drug or assay from a long table."""

import unicodedata
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from oncobench.column_names import find_column
from oncobench.errors import UserError
from oncobench.levels import normalize_level
from oncobench.messages import format_list
from oncobench.rendering import Message, Option

type Filters = Mapping[str, list[str]]
"""The accepted values of each column. A row must match every column."""


def select_rows(table: pd.DataFrame, filters: Filters, table_name: str) -> np.ndarray:
    """Return a mask of the rows of a text ``table`` that pass the ``filters`` on its columns."""
    is_selected = np.ones(len(table), bool)
    for name, values in filters.items():
        column = find_column(name, table)
        if column is None:
            continue
        cells = table[column].fillna("")
        levels = {cell: _normalize_value(cell) for cell in cells[is_selected].unique()}
        for value in values:
            if _normalize_value(value) not in levels.values():
                raise UserError(
                    t"{table_name} has no row with {column}={value}. '{column}' has: "
                    t"{format_list(filter(None, levels), 12)}\n"
                    t"Check {Option('filter')}. By default, validate applies the filter that was "
                    t"used in training."
                )
        is_selected &= cells.map(levels).isin(list(map(_normalize_value, values))).to_numpy()
    return is_selected


def _normalize_value(cell: str) -> str:
    """Normalise the case, spaces, full-width characters and trailing full stop of ``cell``."""
    return normalize_level(unicodedata.normalize("NFKC", cell)).removesuffix(".")


def suggest_filter(table: pd.DataFrame, ids: Iterable[str]) -> Message:
    """Return advice that names the column that distinguishes one id's rows, and a ``--filter``.

    Returns an empty string if no column of ``table`` has a few values that recur across ``ids``.
    """
    rows = table.set_axis(list(ids)).reset_index(names="\0id").drop_duplicates()
    max_row_count = rows["\0id"].value_counts().max()
    ranks = {}
    for name, cells in table.items():
        levels = pd.Series(cells.dropna().unique())
        is_distinguishing = not rows.duplicated(["\0id", name]).any()
        if is_distinguishing and 1 < len(levels) <= min(len(rows) / 2, 3 * max_row_count):
            is_numeric = pd.to_numeric(levels, errors="coerce").notna().all()
            ranks[name] = (len(levels), is_numeric)
    if not ranks:
        return ""
    column = min(ranks, key=ranks.__getitem__)
    values = table[column].dropna().unique()
    example = Option("filter", f"{column}={values[0]}", is_quoted=True)
    return (
        t"There is a row for each value of '{column}': {format_list(values, 8)}. Select one, as "
        t"in {example}."
    )
