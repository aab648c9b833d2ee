"""The text that an outcome is parsed from, and the result of parsing it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.levels import mask_placeholders
from oncobench.value_parsing import (
    detect_decimal_mark,
    find_missing_codes,
    get_value_range,
    make_string_array,
    match_ambiguous_numbers,
    parse_numbers,
)


@dataclass(frozen=True, eq=False)
class OutcomeColumns:
    """The cells of an outcome's columns, with one row for each measured sample.

    Attributes
    ----------
    label
        The classes, the numbers or the event indicator.
    times
        The columns of follow-up, on the index of ``label``.
    event_value
        The values of ``label`` that the user stated to be the event.
    saved_event_value, saved_levels
        Those stated in training, which apply if ``label`` has no values beside ``saved_levels``.
    units
        The unit of each row's time, if a column gives it.
    is_task_stated
        The user named the task, so many different numbers may be classes.
    """

    table_name: str
    label: pd.Series
    times: Sequence[pd.Series] = ()
    event_value: str = ""
    saved_event_value: str = ""
    saved_levels: Sequence[str] = ()
    units: pd.Series | None = None
    keep: Sequence[str] = ()
    exclude_labels: Sequence[str] = ()
    is_task_stated: bool = False


@dataclass(frozen=True, eq=False)
class ParsedOutcome:
    """An outcome for each sample, or NaN.

    Attributes
    ----------
    unit
        The unit of time, if the columns give one.
    excluded
        The ids that have a label which cannot be used, by reason.
    """

    values: pd.Series
    notes: NoteLog = field(default_factory=NoteLog)
    unit: str = ""
    excluded: dict[str, pd.Index] = field(default_factory=dict)


def parse_numeric_column(cells: pd.Series, table_name: str, notes: NoteLog) -> pd.Series:
    """Return a column's numbers, with NaN for placeholders and for codes such as -999."""
    text = mask_placeholders(cells).fillna("")
    array = make_string_array(text)
    values = parse_numbers(array, detect_decimal_mark(array), np.float64)[0]
    numbers = pd.Series(values, cells.index, name=cells.name)
    invalid_cells = text[(text != "").to_numpy() & ~np.isfinite(values)]
    if len(invalid_cells):
        raise UserError(
            f"The column '{cells.name}' of {table_name} has '{invalid_cells.iloc[0]}' for "
            f"{invalid_cells.index[0]}, where a number is expected.\n"
            "Put a plain number there, or leave it empty."
        )
    is_ambiguous = match_ambiguous_numbers(array)
    others = numbers[~is_ambiguous].dropna()
    if is_ambiguous.any() and not (others % 1).any() and 100 <= others.max() < 1000:
        raise UserError(
            f"The column '{cells.name}' of {table_name} has {text[is_ambiguous].iloc[0]} among "
            "whole numbers, which could be a fraction or thousands.\n"
            "Write it without a thousands separator."
        )
    # An outcome may well be -1 or 9, so only the long codes count.
    is_code = find_missing_codes(values, get_value_range(values)) & (abs(values) >= 99)
    if not is_code.any():
        return numbers
    notes.add(
        "labels.missing_codes",
        t"{table_name}: Took {numbers[is_code].iloc[0]:g} in '{cells.name}' as missing.",
    )
    return numbers.mask(is_code)
