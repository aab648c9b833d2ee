"""Clinical variables as a matrix, with their placeholders, missing codes and capped values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from oncobench.diagnostics import NoteLog
from oncobench.io.matrices import read_measurements
from oncobench.io.measurements import Measurements
from oncobench.io.orientation import ReadHints
from oncobench.levels import mask_placeholders
from oncobench.messages import format_list
from oncobench.value_parsing import MISSING_NUMBER_TOKENS, find_missing_codes

COVARIATES = "the covariates"
_CAPPED = re.compile(
    r"(?:[<>]=?|[≤≥])\s*(\d+(?:\.\d+)?)|(\d\d+)\s*(?:\+|(?:or|and) (?:older|over|above|more))",
    re.IGNORECASE,
)


def read_covariates(columns: Sequence[tuple[str, pd.Series]]) -> Measurements | None:
    """Return ``columns`` of text, each with its table's name, as a matrix, if there are any."""
    if not columns:
        return None
    matrix = make_clinical_matrix(pd.concat([cells for _, cells in columns], axis=1))
    parsed = parse_capped_values(matrix, matrix.features)
    tables = {str(cells.name): table_name for table_name, cells in columns}
    for index in parsed.text_cells:
        replace(parsed, name=tables.get(parsed.features[index], COVARIATES)).check_text_cells(
            [index]
        )
    return matrix


def make_clinical_matrix(table: pd.DataFrame) -> Measurements:
    """Parse a ``table`` of text, indexed by sample id, as a separate matrix."""
    cells = table.astype("str").apply(mask_placeholders).rename_axis("sample")
    hints = ReadHints("rows", keep=list(cells), id_column="sample")
    return replace(read_measurements(cells, hints, COVARIATES), notes=NoteLog(), kind="as-is")


def parse_capped_values(matrix: Measurements, names: Sequence[str]) -> Measurements:
    """Read a de-identified ``>89`` as 89, in those columns of ``names`` that hold numbers."""
    selected = set(names)
    text_cells = dict(matrix.text_cells)
    notes = NoteLog()
    values = matrix.values
    for index, cells in matrix.text_cells.items():
        if matrix.features[index] not in selected:
            continue
        present = {
            row: cell for row, cell in cells.items() if cell.lower() not in MISSING_NUMBER_TOKENS
        }
        matches = {
            row: match for row, cell in present.items() if (match := _CAPPED.fullmatch(cell))
        }
        # Beside "<50" and ">=50" alone, or beside "50-59", these are the names of bins.
        has_numbers = len(matches) == 1 == len(values) or np.isfinite(values[:, index]).any()
        if not matches or len(matches) < len(present) or not has_numbers:
            continue
        if values is matrix.values:
            values = values.copy()
        values[list(matches), index] = [float(m[1] or m[2]) for m in matches.values()]
        del text_cells[index]
        notes.add(
            "covariates.limits",
            t"Read {len(matches):,} values of '{matrix.features[index]}' as the stated limit: "
            t"{format_list(dict.fromkeys(present.values()))}.",
        )
    return replace(matrix, values=values, text_cells=text_cells, notes=NoteLog(matrix.notes, notes))


def mask_clinical_codes(
    matrix: Measurements, ranges: Mapping[str, Sequence[float]]
) -> Measurements:
    """Set to NaN the missing-value codes, such as 999, far outside a column's ``ranges`` entry."""
    values = matrix.values
    notes = NoteLog()
    for index, name in enumerate(matrix.features):
        if name in ranges and index not in matrix.text_cells:
            is_code = find_missing_codes(values[:, index], ranges[name])
            if is_code.any():
                codes = format_list(f"{code:g}" for code in np.unique(values[is_code, index]))
                notes.add(
                    "covariates.missing_codes",
                    t"Took {codes} in '{name}' as missing ({is_code.sum():,} values).",
                )
                if values is matrix.values:
                    values = values.copy()
                values[is_code, index] = np.nan
    return replace(matrix, values=values, notes=NoteLog(matrix.notes, notes))
