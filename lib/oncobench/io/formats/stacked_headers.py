"""Tables with several header rows: Biotab's three, or a grouping row beside the column names."""

import re
from collections import Counter
from collections.abc import Sequence

from oncobench.value_parsing import MISSING_NUMBER_TOKENS, is_number

_CDE_ID = re.compile(r"CDE_ID:\d*")
_MAX_HEADER_ROWS = 8


def find_biotab_header(rows: list[list[str]]) -> list[int]:
    """Return the indices of a BCR Biotab's header rows, which end with its row of CDE ids."""
    header_rows = []
    for index, row in enumerate(rows[:_MAX_HEADER_ROWS]):
        cells = list(filter(None, row))
        if len(cells) < 2 or row[0].startswith("#"):
            continue
        header_rows.append(index)
        if 2 * sum(bool(_CDE_ID.fullmatch(cell)) for cell in cells) > len(cells):
            return header_rows if len(header_rows) in (2, 3) else []
    return []


def find_distinguishing_row(rows: list[list[str]], header_index: int) -> int:
    """Return the index of the row that names the columns, if ``header_index`` only groups them.

    That row is next to the grouping row, and has distinct text above columns of numbers.
    """
    header = rows[header_index]
    names = list(filter(None, header[1:]))
    counts = Counter(names)
    grouped_columns = [i for i, name in enumerate(header) if i and counts[name] > 1]
    if 2 * len(grouped_columns) <= len(names):
        return header_index
    candidates: list[int] = []
    for index in range(max(header_index - 1, 0), min(header_index + _MAX_HEADER_ROWS, len(rows))):
        if len(rows[index]) != len(header) or rows[index][0].startswith("#"):
            continue
        cells = [
            rows[index][i]
            for i in grouped_columns
            if rows[index][i].lower() not in MISSING_NUMBER_TOKENS
        ]
        if index > header_index and 2 * sum(map(is_number, cells)) > len(cells):
            return candidates[0] if candidates else header_index
        if _distinguishes_columns(
            cells, len(grouped_columns), len({header[i] for i in grouped_columns})
        ):
            candidates.append(index)
    return header_index


def count_alias_rows(rows: list[list[str]], header_index: int) -> int:
    """Count the rows below the header that name the same id column again, and hold no number."""
    id_name = rows[header_index][0]
    rows_below = rows[header_index + 1 :]
    count = 0
    for row in rows_below[:2]:
        if not id_name or row[0] != id_name or any(map(is_number, row)):
            break
        count += 1
    if any(row[0] == id_name for row in rows_below[count:]):
        return 0
    return count


def _distinguishes_columns(cells: Sequence[str], column_count: int, group_count: int) -> bool:
    distinct_count = len(set(cells))
    return distinct_count > group_count and 2 * distinct_count > column_count
