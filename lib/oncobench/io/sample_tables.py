"""The annotation columns of every input table, aligned on the measured samples."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from oncobench.column_names import find_column, make_missing_column_error
from oncobench.errors import UserError
from oncobench.io.alignment import find_inherited_labels
from oncobench.io.barcodes import match_ids
from oncobench.io.formats.frames import format_column
from oncobench.io.repeated_rows import collapse_rows
from oncobench.levels import mask_missing
from oncobench.messages import format_list
from oncobench.rendering import Option

# Hundreds of a GDC table's columns hold nothing else, and need no search for missing values.
_EMPTY_CELLS = frozenset({"", "'--"})


@dataclass(frozen=True, eq=False)
class SampleTable:
    """One file's ``cells``, with a row for each measured sample. A missing cell is empty."""

    name: str
    cells: pd.DataFrame


def align_table(
    name: str, cells: pd.DataFrame, samples: pd.Index, required: Collection[str], label: str | None
) -> SampleTable:
    """Give each of ``samples`` its row of ``cells``. Other rows are neither used nor validated.

    Parameters
    ----------
    required
        The names of the columns in which a sample's rows must agree.
    label
        The column of labels, if it is in ``cells``. A row that has a label is preferred.
    """
    row_ids = match_ids(samples, cells.index)
    if label is not None:
        cells = cells.assign(**{label: cells[label].mask(find_inherited_labels(cells[label]), "")})
        row_ids |= match_ids(samples, cells.index[mask_missing(cells[label]).notna()])
    columns = [
        column
        for required_name in required
        if (column := find_column(required_name, cells)) is not None
    ]
    cells = collapse_rows(cells[cells.index.isin(list(row_ids.values()))], columns, name)
    aligned = cells.reindex([row_ids.get(sample) for sample in samples]).set_axis(samples)
    return SampleTable(name, aligned.fillna(""))


def align_series(
    option: str, values: pd.Series, labels: pd.Series, has_row_number_ids: bool
) -> SampleTable:
    """Align the ``values`` of ``option`` on the samples of ``labels``, which they must cover.

    An unnamed index of integers may be row numbers, so it matches only the same row numbers.
    """
    name, samples = f"the {option} argument", labels.index
    cells = pd.DataFrame({values.name: format_column(values)}, format_column(values.index))
    is_numbered = values.index.dtype.kind in "iu" and values.index.name is None
    is_unsafe = is_numbered and not (has_row_number_ids and set(cells.index) == set(samples))
    labelled = labels.dropna().index
    absent = labelled.difference(list(match_ids(labelled, cells.index)))
    if is_unsafe or len(absent):
        raise UserError(
            f"{option} does not match the samples.\n"
            f"  {option} has {len(cells):,}: {format_list(cells.index)}\n"
            f"  the matrices have {len(samples):,}: {format_list([*absent, *samples])}\n"
            f"Give {option} a named index with every sample's id, or give a column's name."
        )
    return align_table(name, cells, samples, list(cells), None)


def get_column(name: str, tables: Sequence[SampleTable]) -> tuple[str, pd.Series] | None:
    """Return the first table that has the column ``name``, and the column's cells from all.

    Each matrix may describe its own samples, and they must agree where they share one.
    """
    sources = [
        (table.name, table.cells[column])
        for table in tables
        if (column := find_column(name, table.cells)) is not None
    ]
    if not sources:
        return None
    table_name, first = sources[0]
    stacked = pd.concat([cells for _, cells in sources]).to_frame(first.name)
    table_names = " and ".join(dict(sources))
    return table_name, collapse_rows(stacked, [str(first.name)], table_names).iloc[:, 0]


def merge_annotations(tables: Sequence[SampleTable], excluded: Collection[str]) -> pd.DataFrame:
    """Return the columns that are not ``excluded``, each with the first value that is given."""
    columns: dict[str, pd.Series] = {}
    all_missing = pd.Series(index=tables[0].cells.index, dtype="str")
    for table in tables:
        for name in table.cells.columns.difference(list(excluded), sort=False):
            cells = table.cells[name]
            cells = all_missing if _EMPTY_CELLS.issuperset(cells.unique()) else mask_missing(cells)
            columns[name] = columns[name].fillna(cells) if name in columns else cells
    return pd.DataFrame(columns, tables[0].cells.index)


def require_column(
    name: str, tables: Sequence[SampleTable], option: Option
) -> tuple[str, pd.Series]:
    """Return what ``get_column`` does, or raise ``UserError`` for the ``option`` that names it."""
    if (column := get_column(name, tables)) is None:
        raise make_column_error(name, tables, option)
    return column


def make_column_error(name: str, tables: Sequence[SampleTable], option: Option) -> UserError:
    """Make the error for an ``option`` that names no column of ``tables``."""
    names = dict.fromkeys(column for table in tables for column in table.cells)
    table_names = " with ".join(table.name for table in tables)
    return make_missing_column_error(name, names, table_names, option)
