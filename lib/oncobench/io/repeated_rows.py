"""Tables with several rows for one sample. Rows that disagree are never combined."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from oncobench.errors import UserError
from oncobench.io.filters import suggest_filter
from oncobench.levels import mask_placeholders, normalize_level
from oncobench.messages import format_list
from oncobench.value_parsing import normalize_name

# The GDC's follow_up.tsv and TCGA's Biotab follow-up forms have a row for each visit.
_VISIT_MARKERS = ("daystofollowup", "followupbarcode")
_LAST_CONTACT = ("daystofollowup", "daystolastfollowup", "lastcontactdaysto")


def collapse_rows(table: pd.DataFrame, required: Collection[str], table_name: str) -> pd.DataFrame:
    """Return one row for each id in the index of ``table``, which holds text.

    A column in ``required`` must agree between the rows of an id. In any other column, a
    disagreement leaves the cell empty.
    """
    if table.index.is_unique:
        return table
    names = {column: normalize_name(column) for column in table}
    is_visit_table = any(name.endswith(_VISIT_MARKERS) for name in names.values())
    codes, ids = pd.factorize(table.index)
    first_rows = np.unique(codes, return_index=True)[1]
    columns = {}
    for column, name in names.items():
        # Most columns of a portal's table are empty, or repeat one value for each patient.
        cell_codes, distinct_cells = pd.factorize(table[column].array, sort=True)
        if (cell_codes == cell_codes[first_rows][codes]).all():
            columns[column] = table[column].array[first_rows]
            continue
        cells = table[column].reset_index(drop=True)
        values = mask_placeholders(cells)
        if is_visit_table and name.endswith(_LAST_CONTACT):
            days = pd.to_numeric(values, errors="coerce")
            values = values.where(days == days.groupby(codes).transform("max"))
        elif is_visit_table and name.endswith("vitalstatus"):
            is_dead = values.str.lower() == "dead"
            values = values.where(is_dead == is_dead.groupby(codes).transform("any"))
        value_rows = np.flatnonzero(values.notna())
        levels = np.unique(list(map(normalize_level, distinct_cells)), return_inverse=True)[1]
        # An id without a value keeps the placeholder that sorts last.
        selected = np.full(len(ids), -1)
        np.maximum.at(selected, codes, cell_codes)
        value_ids, first_values = np.unique(codes[value_rows], return_index=True)
        selected[value_ids] = cell_codes[value_rows[first_values]]
        is_different = levels[cell_codes[value_rows]] != levels[selected[codes[value_rows]]]
        has_conflict = np.bincount(codes[value_rows[is_different]], minlength=len(ids)) > 0
        if column in required and has_conflict.any():
            sample = ids[int(has_conflict.argmax())]
            advice = suggest_filter(
                table.drop(columns=list(required), errors="ignore"), table.index
            )
            raise UserError(
                t"In {table_name}, sample {sample} has more than one value of '{column}': "
                t"{format_list(values[codes == has_conflict.argmax()].dropna().unique())}.\n"
                t"{advice or 'Keep one row for each sample.'}"
            )
        columns[column] = distinct_cells.take(selected, allow_fill=True)
        columns[column][has_conflict] = ""
    return pd.DataFrame(columns, dtype="str").set_axis(ids)
