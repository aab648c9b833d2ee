"""Gene symbols that a spreadsheet turned into dates.

Ziemann, Eren and El-Osta (2016), "Gene name errors are widespread in the scientific literature",
Genome Biology 17:177.
"""

import datetime
import re

from oncobench.diagnostics import NoteLog
from oncobench.io.formats.frames import make_names_unique
from oncobench.messages import format_list

_MONTHS = {"mar": 3, "mär": 3, "mrz": 3, "sep": 9, "sept": 9, "dec": 12, "dez": 12}
_SYMBOLS = {
    **{(3, day): f"MARCH{day}" for day in range(3, 12)},
    **{(9, day): f"SEPT{day}" for day in range(1, 15)},
    (9, 15): "SEP15",
    (12, 1): "DEC1",
}
_DATE = re.compile(
    r"(?P<day>\d\d?)(-|\. ?)(?P<month>mar|mär|mrz|sept?|dec|dez)(-\d\d(\d\d)?)?"
    r"|(?P<month_first>mar|sep|dec)-(?P<day_last>\d\d)"
    r"|(?P<iso>20\d\d-(03|09|12)-[01]\d)([ T]00:00:00)?"
    r"|(?P<serial>[345]\d{4})"
    r"|\d\d?[./]\d\d?[./](20)?\d\d",
    re.IGNORECASE,
)
_EXCEL_EPOCH = datetime.date(1899, 12, 30)


def restore_gene_names(names: list[str], notes: NoteLog) -> list[str]:
    """Turn ``2-Sep`` back into ``SEPT2``, and make unique the dates that could be two genes."""
    dates = {i: match for i, name in enumerate(names) if (match := _DATE.fullmatch(name))}
    # Where most names are numbers or dates, they are Entrez ids or real dates.
    if not dates or sum(any(map(str.isalpha, name)) for name in names) * 2 < len(names):
        return names
    days = {i: _parse_month_and_day(match) for i, match in dates.items()}
    symbols = dict(_SYMBOLS)
    name_set = set(names)
    for day in (1, 2):
        # MARC1 and MARCH1 both become 1-Mar. It is unambiguous only if the other kept its name.
        if name_set & {f"MARC{day}", f"MTARC{day}"}:
            symbols[3, day] = f"MARCH{day}"
        elif name_set & {f"MARCH{day}", f"MARCHF{day}"}:
            symbols[3, day] = f"MARC{day}"
    restored = {i: symbols[day] for i, day in days.items() if day in symbols}
    ambiguous = [
        i
        for i, day in days.items()
        if i not in restored and (not dates[i]["serial"] or day in ((3, 1), (3, 2)))
    ]
    if restored:
        examples = format_list(f"{names[i]} to {symbol}" for i, symbol in restored.items())
        notes.add(
            "features.dates_restored",
            t"Restored {len(restored)} gene names that had become dates: {examples}.",
        )
    if ambiguous:
        notes.add(
            "features.ambiguous_dates",
            t"Kept {len(ambiguous)} names that look like dates unchanged and unmerged, since each "
            t"could be more than one gene: {format_list(names[i] for i in ambiguous)}.",
        )
    restored |= dict(zip(ambiguous, make_names_unique(names[i] for i in ambiguous), strict=True))
    return [restored.get(i, name) for i, name in enumerate(names)]


def _parse_month_and_day(match: re.Match[str]) -> tuple[int, int] | None:
    if month := match["month"] or match["month_first"]:
        return _MONTHS[month.lower()], int(match["day"] or match["day_last"])
    if match["iso"]:
        year, month_number, day = map(int, match["iso"].split("-"))
    elif match["serial"]:
        date = _EXCEL_EPOCH + datetime.timedelta(days=int(match["serial"]))
        year, month_number, day = date.year, date.month, date.day
    else:
        return None  # 03/09/2024 is MARCH9 or SEPT3.
    # Some locales read SEPT7 as September 2007, so the first of such a month is ambiguous.
    return None if day == 1 and year <= 2015 else (month_number, day)
