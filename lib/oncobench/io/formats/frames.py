"""Read Parquet files, and format DataFrames as the text that their CSV files would hold."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from oncobench.errors import UserError
from oncobench.io.formats.files import DataFile, check_size, make_damaged_file_error
from oncobench.io.formats.lines import format_cell


def read_parquet(file: DataFile, max_cells: int | None = None) -> pd.DataFrame:
    """Read a Parquet file, with the index that pandas stored in it."""
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetFile(file.stream, thrift_string_size_limit=2**31 - 1)
        check_size(file.name, parquet.metadata.num_rows, parquet.metadata.num_columns, max_cells)
        return parquet.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise make_damaged_file_error(file.name, error) from None


def convert_frame_to_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Format every cell of ``frame`` as text, with the index as the first column."""
    columns = [*get_index_levels(frame), *(frame.iloc[:, i] for i in range(frame.shape[1]))]
    names = make_names_unique(
        "" if column.name is None else format_cell(column.name) for column in columns
    )
    return pd.DataFrame(dict(zip(names, map(format_column, columns), strict=True)), dtype="str")


def get_index_levels(frame: pd.DataFrame) -> list[pd.Index]:
    """Return the levels of a DataFrame's index."""
    if frame.columns.nlevels > 1:
        raise UserError("The DataFrame has several levels of column names. Keep one of them.")
    return [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]


def format_column(column: pd.Series | pd.Index) -> list[str]:
    """Format the values of ``column`` as text, and missing values as empty strings."""
    pairs = zip(column.tolist(), np.asarray(pd.isna(column)), strict=True)
    return ["" if is_missing else format_cell(value).strip() for value, is_missing in pairs]


def transpose_rows(rows: list[list[str]], start: int, count: int) -> pd.DataFrame:
    """Return a column for each row, named by its first cell, of ``count`` cells from ``start``."""
    names = make_names_unique(row[0] for row in rows)
    table = pd.DataFrame([row[start:] for row in rows], names).T
    return table.reindex(range(count)).fillna("").astype("str")


def make_names_unique(names: Iterable[str]) -> list[str]:
    """Make repeated ``names`` unique, as ``name``, ``name (2)`` and so on."""
    names = list(names)
    used_names = set(names)
    counts = Counter[str]()
    for i, name in enumerate(names):
        counts[name] += 1
        if counts[name] > 1:
            while (numbered_name := f"{name} ({counts[name]})") in used_names:
                counts[name] += 1
            names[i] = numbered_name
    return names
