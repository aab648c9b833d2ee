"""Labelling variants as cases or controls, by a column or by their table."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from oncobench.data.tables import read_table
from oncobench.data.variants.rows import CASE, CONTROL, check_column, expand_table, to_nullable_text
from oncobench.errors import UserError
from oncobench.messages import format_list

type Tables = Mapping[str, pd.DataFrame]
"""Tables, keyed by the name to show in error messages."""


def read_files(files: str | Path | Sequence[str | Path] | None) -> dict[str, pd.DataFrame]:
    """Read variant tables written by ANNOVAR or VEP.

    Parameters
    ----------
    files : str, Path, sequence of these, or None
        The files to read.

    Returns
    -------
    dict of str to DataFrame
        Each table, keyed by its path. Empty if ``files`` is None.
    """
    if isinstance(files, str | Path):
        files = [files]
    return {str(file): read_table(file) for file in files or []}


def _stack_tables(tables: Tables) -> pd.DataFrame:
    return pd.concat(
        {name: expand_table(table) for name, table in tables.items()}, names=["file", "row"]
    )


def label_by_table(cases: Tables, controls: Tables) -> tuple[pd.DataFrame, pd.Series]:
    """Concatenate tables of cases and of controls, aligning their columns by name.

    Parameters
    ----------
    cases, controls : mapping of str to DataFrame
        The tables of each class, as returned by ``read_files``. No key may be in both.

    Returns
    -------
    table : DataFrame
        All rows, indexed by ``file`` and ``row``.
    labels : Series
        ``"case"`` or ``"control"`` for each row.

    Examples
    --------
    >>> cases = {"patients.txt": pd.DataFrame({"Gene": ["BRCA1", "TP53"]})}
    >>> controls = {"healthy.txt": pd.DataFrame({"Gene": ["TTN"]})}
    >>> label_by_table(cases, controls)[1].tolist()
    ['case', 'case', 'control']
    """
    if not cases or not controls:
        raise UserError(
            f"{format_list({**cases, **controls})} gives only cases or only controls. Set both "
            "case_file and control_file, or set variant_file and label_column."
        )
    if shared_names := cases.keys() & controls.keys():
        raise UserError(
            f"{format_list(shared_names)} is given for cases and for controls. "
            "Give each class different files."
        )
    table = _stack_tables({**cases, **controls})
    is_case = pd.Series(table.index.isin(list(cases), level="file"), table.index)
    return table, is_case.map({True: CASE, False: CONTROL})


def label_by_column(
    tables: Tables,
    column: str,
    case_labels: Sequence[str | int],
    control_labels: Sequence[str | int] = (),
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the stacked tables without their label column, and each row's class or NaN.

    Labels are matched case-insensitively. ``control_labels`` may be omitted if ``column`` has only
    one other value; with more, uncertain variants would be labelled as controls.
    """
    table = _stack_tables(tables)
    name = format_list(tables)
    check_column(table, column, "label_column", name)
    values = to_nullable_text(table[column])
    value_listing = f"\n  {column} has: {format_list(values.value_counts().index, 12)}\n"
    values = values.str.casefold()
    cases = {str(label).casefold() for label in case_labels}
    controls = {str(label).casefold() for label in control_labels}
    present = set(values.dropna())
    if not controls and len(present - cases) == 1:
        controls = present - cases
    for parameter, class_labels in (("case_labels", cases), ("control_labels", controls)):
        if not class_labels or class_labels - present or cases & controls:
            raise UserError(
                f"In {name}, it is not clear which variants are cases and which controls."
                f"{value_listing}"
                f"Set {parameter} to values of that column that the other class does not have."
            )
    classes = dict.fromkeys(cases, CASE) | dict.fromkeys(controls, CONTROL)
    return table.drop(columns=column), values.map(classes)
