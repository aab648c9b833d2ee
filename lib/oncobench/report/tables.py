"""Writing tables as CSV and HTML, with users' text escaped."""

import math
import re
from pathlib import Path
from typing import Any

import pandas as pd

from oncobench.stats.estimates import Estimate

# A spreadsheet evaluates a cell that starts with one of these characters, unless it is a number.
_FORMULA = re.compile(r"(?![+-]\d*\.?\d+([eE][+-]?\d+)?$|[+-]$)[=+\-@\t\r]")


def _escape_formula(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def flatten_table(table: pd.DataFrame) -> pd.DataFrame:
    """Give a table one header row, and turn a named index into columns."""
    if table.columns.nlevels > 1:
        table = table.set_axis([" ".join(map(str, name)) for name in table.columns], axis=1)
    table = table.rename_axis(columns=None)
    return table.reset_index(drop=not any(table.index.names))


def expand_estimates(table: pd.DataFrame) -> pd.DataFrame:
    """Turn each column of estimates into three of numbers: ``x``, ``x_low`` and ``x_high``."""
    columns: dict[Any, Any] = {}
    for name, column in table.items():
        if column.dtype == object and any(isinstance(value, Estimate) for value in column):
            columns[name] = [getattr(value, "value", value) for value in column]
            for bound in ("low", "high"):
                columns[f"{name}_{bound}"] = [getattr(value, bound, math.nan) for value in column]
        else:
            columns[name] = column
    return pd.DataFrame(columns, index=table.index)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write ``table`` as CSV, escaping cells and headers that a spreadsheet would evaluate."""
    table = expand_estimates(flatten_table(table))
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(_escape_formula)
    table.rename(columns=_escape_formula).to_csv(path, index=False, lineterminator="\n")


def truncate_rows(table: pd.DataFrame, row_count: int) -> pd.DataFrame:
    """Return about the first ``max(row_count, 10)`` rows, equally many from each protocol."""
    row_count = max(row_count, 10)
    if len(table) <= row_count or "protocol" not in table:
        return table[:row_count]
    return table.groupby("protocol").head(math.ceil(row_count / table["protocol"].nunique()))


def to_html(table: pd.DataFrame, digits: int = 3) -> str:
    """Return an escaped HTML table. Numbers too small for ``digits`` use scientific notation."""

    def format_cell(value: Any, noise_level: float) -> str:
        if isinstance(value, Estimate):
            return "–" if pd.isna(value.value) else f"{value:.{digits}f}"
        if value is None or value is pd.NA or value != value:
            return "–"
        if isinstance(value, float):
            is_small = noise_level < abs(value) < 10**-digits
            return f"{value:.1e}" if is_small else f"{value:.{digits}f}"
        return str(value)

    def format_column(column: pd.Series) -> pd.Series:
        # A tiny difference is rounding error, whereas a tiny p-value is not zero.
        is_p_value = "p" in re.split("[ _-]", str(column.name))
        return column.map(lambda value: format_cell(value, 0 if is_p_value else 1e-14))

    formatted = flatten_table(table).astype(object).apply(format_column)
    with pd.option_context("display.max_colwidth", None):
        html = formatted.to_html(index=False, border=0, escape=True)
    return re.sub(r"<td>(?=[^<]{45})", '<td class="prose">', html)  # Only long text may wrap.
