"""The length of follow-up, from columns of durations or of dates, and its unit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from oncobench.column_names import split_words
from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.levels import mask_placeholders
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.tasks.labels import OutcomeColumns, parse_numeric_column

DAYS_PER_UNIT = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_UNIT_WORDS = {
    "days": {"day", "days"},
    "weeks": {"week", "weeks", "wk", "wks"},
    "months": {"month", "months", "mo", "mos", "mths"},
    "years": {"year", "years", "yr", "yrs"},
}
_DATE_FORMATS = (
    *("ISO8601", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d/%m/%y", "%m/%d/%y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%d %b %Y"),
)
_DATE_TEXT = r"\d{1,4}([-/.])\w{1,3}\1\d{2,4}([ T].*)?|\d\d? ?[A-Za-z]{3} ?\d{4}"
_PLACEHOLDER_DATE = r"(9999|0000|1900|1899)[-/]\d\d[-/]\d\d.*|\d\d[-/.]\d\d[-/.](9999|0000|1900)"
_COMPACT_DATE = r"(19|20)\d\d[01]\d[0-3]\d"


def parse_durations(
    columns: OutcomeColumns, events: pd.Series, notes: NoteLog
) -> tuple[pd.Series, str]:
    """Return each sample's time to its event or its last contact, and the unit if it is known."""
    table_name = columns.table_name
    cells = pd.concat([mask_placeholders(column) for column in columns.times], axis=1)
    cells = cells.loc[:, ~cells.columns.duplicated()]
    cells = cells.mask(cells.apply(lambda column: column.str.fullmatch(_PLACEHOLDER_DATE)))
    times = _parse_text_dates(cells, table_name)
    dates = list(times)
    for name in cells.columns.difference(dates, sort=False):
        times[name] = parse_numeric_column(cells[name], table_name, notes)
    serial_dates = [name for name in times if name not in dates and _is_serial_date(times[name])]
    if dates or serial_dates:
        times[serial_dates] = times[serial_dates].replace(0, np.nan)  # A spreadsheet's empty date.
        times = _compute_days_from_start(times, dates or serial_dates, table_name, notes)
        unit = "days"
    elif columns.units is not None:
        times, unit = _convert_rows(times, columns.units, table_name, notes)
    else:
        unit = _get_common_unit(list(cells), table_name)
    return _combine_columns(times, events, table_name, notes), unit


def _parse_text_dates(cells: pd.DataFrame, table_name: str) -> pd.DataFrame:
    """Return the columns that hold dates as text, in days. One format must fit them all."""
    names = [
        name
        for name, column in cells.items()
        if column.dropna().str.fullmatch(f"{_DATE_TEXT}|{_COMPACT_DATE}").mean() > 0.5
    ]
    if not names:
        return pd.DataFrame(index=cells.index)
    candidates: list[pd.DataFrame] = []
    for date_format in _DATE_FORMATS:
        dates = cells[names].apply(pd.to_datetime, format=date_format, errors="coerce", utc=True)
        if dates.notna().equals(cells[names].notna()):
            candidates.append((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1))
    if not candidates or not all(candidates[0].equals(other) for other in candidates):
        raise UserError(
            f"The dates in {format_list(names)} of {table_name} are ambiguous: "
            f"{format_list(cells[names[0]].dropna())}\nWrite each as year-month-day."
        )
    return candidates[0]


def _is_serial_date(values: pd.Series) -> bool:
    """Return whether ``values`` count from an epoch. Durations start near 0, and dates do not."""
    low, high = values[values != 0].quantile([0.05, 0.95])
    is_epoch_range = high < 2100 or low > 7000  # Years, or days since 1900, 1960 or 1970.
    return bool(values.count() >= 3 and low > max(1900, 0.4 * high) and is_epoch_range)


def _compute_days_from_start(
    times: pd.DataFrame, dates: list[str], table_name: str, notes: NoteLog
) -> pd.DataFrame:
    """Return the days from the earliest column of ``times`` to each of the others."""
    times = times.dropna(axis=1, how="all")
    is_earliest = times.eq(times.min(axis=1), axis=0)[times.count(axis=1) > 1].mean()
    # Years, and years with their months such as 201705, do not count days.
    are_years = (
        1900 < times.min(axis=None) <= times.max(axis=None) < 2100 or times.min(axis=None) > 1e5
    )
    if len(dates) < times.shape[1] or are_years or not is_earliest.max() >= 0.9:
        names = format_list(f"'{name}'" for name in dates)
        example = Option("time", "diagnosis_date,last_contact_date")
        raise UserError(
            t"{names} of {table_name}: these are dates, and not durations.\n"
            t"Give {Option('time')} a column of durations, or the full dates of the start and the "
            t"end of follow-up, as in {example}."
        )
    start = is_earliest.idxmax()
    durations = times.drop(columns=start).sub(times[start], axis=0)
    notes.add(
        "times.from_dates",
        t"{table_name}: Took the days from '{start}' to {format_list(durations)} as the time.",
    )
    return durations


def _convert_rows(
    times: pd.DataFrame, units: pd.Series, table_name: str, notes: NoteLog
) -> tuple[pd.DataFrame, str]:
    """Return ``times`` in the commonest of their rows' ``units``, and that unit."""
    units = units[times.notna().any(axis=1) & (units != "")]
    row_units = units.map({cell: _get_common_unit([cell], table_name) for cell in units.unique()})
    if row_units.nunique() < 2:
        return times, row_units.iloc[0] if len(row_units) else ""
    factors = row_units.map(DAYS_PER_UNIT).reindex(times.index)
    unit = row_units[row_units != ""].mode()[0]
    notes.add(
        "times.converted",
        t"{table_name}: Converted the times to {unit}, by the units in '{units.name}'.",
    )
    return times.mul(factors / DAYS_PER_UNIT[unit], axis=0), unit


def _get_common_unit(names: Sequence[str], table_name: str) -> str:
    """Return the unit of time that the column ``names`` give, or an empty string."""
    words = {word for name in names for word in split_words(name)}
    units = [unit for unit, spellings in _UNIT_WORDS.items() if words & spellings]
    if len(units) > 1 and len(names) > 1:
        raise UserError(
            t"The columns {format_list(names)} of {table_name} are in {' and '.join(units)}.\n"
            t"Give {Option('time')} columns of one unit."
        )
    return units[0] if len(units) == 1 else ""


def _combine_columns(
    times: pd.DataFrame, events: pd.Series, table_name: str, notes: NoteLog
) -> pd.Series:
    """Take each sample's time from the column that belongs to its status, in any order.

    A column of event times is one that censored samples leave empty.
    """
    times = times.dropna(axis=1, how="all")
    is_event_column = times[events == 0].notna().mean() < 0.1
    if is_event_column.all() or times.shape[1] == 1:
        is_event_column[:] = False
    event_times, contact_times = times.loc[:, is_event_column], times.loc[:, ~is_event_column]
    # Without a column of event times, nothing says which of two times is the event's.
    candidate_times = event_times if is_event_column.any() else contact_times
    conflicts = candidate_times[
        (events == 1) & (candidate_times.max(axis=1) > candidate_times.min(axis=1))
    ]
    if len(conflicts):
        raise UserError(
            t"In {table_name}, {format_list(candidate_times)} give {len(conflicts):,} patients "
            t"with the event different times ({format_list(conflicts.index)}).\n"
            t"Give {Option('time')} one column for the event, and one for the last contact."
        )
    event_time, contact_time = event_times.max(axis=1), contact_times.max(axis=1)
    lacks_event_time = (events == 1) & event_time.isna() & contact_time.notna()
    if is_event_column.any() and lacks_event_time.any():
        notes.add(
            "times.last_contact",
            t"{table_name}: {lacks_event_time.sum():,} patients with the event have no "
            t"'{event_times.columns[0]}', and took the time of their last contact.",
        )
    return event_time.where(events == 1).fillna(contact_time).astype(float)
