"""Tokenise a text file into records, one for each row."""

import csv
import datetime
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.formats.decoding import detect_encoding, read_preview_lines
from oncobench.io.formats.files import DataFile

#: A line number and the row's cells, joined by ``UNIT_SEPARATOR``. One string for each row costs
#: the same for a wide matrix as for a tall one. The column-wise parsers of pandas and pyarrow
#: take two to three times as long on a wide one.
type Record = tuple[int, str]
UNIT_SEPARATOR = "\x1f"

MAX_LINE_LENGTH = 100_000_000

_GEO_PREFIXES = ("!Series_", "!Sample_", "!dataset_")


def read_records(file: DataFile, notes: NoteLog) -> tuple[Iterator[Record], str]:
    """Return the unquoted rows of a text file, and its separator."""
    encoding = detect_encoding(file, _estimate_separator(file))
    if encoding != "utf-8":
        notes.add(
            "format.encoding",
            t"Read its text as {encoding.upper()}. If names look wrong, save it as UTF-8.",
        )
    text = file.open_text(encoding)
    lines = _iter_lines(file.name, iter(partial(text.readline, MAX_LINE_LENGTH), ""), notes)
    head = read_head(lines)
    separator = _detect_separator([line for _, line in head])
    return _tokenize_lines(file.name, chain(head, lines), separator), separator


def read_head(records: Iterator[Record]) -> list[Record]:
    """Consume enough rows to detect the layout: all leading comments, then up to 200 more."""
    head: list[Record] = []
    row_count = character_count = 0
    for line_number, text in islice(records, 100_000):
        head.append((line_number, text))
        character_count += len(text)
        if text.strip() and not text.startswith(("#", "!")):
            row_count += 1
        has_enough_rows = row_count >= 200 or (row_count >= 12 and character_count > 500_000)
        if has_enough_rows or character_count > MAX_LINE_LENGTH:
            break
    return head


def split_record(record: str) -> list[str]:
    """Return the cells of ``record``, without surrounding whitespace."""
    return [cell.strip() for cell in record.split(UNIT_SEPARATOR)]


def format_cell(value: object) -> str:
    """Format a typed value as a text file would hold it, so that the id 7 is not ``7.0``."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else str(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _estimate_separator(file: DataFile) -> str:
    """Detect the separator from a preview of ``file``, for the size check before decoding."""
    records = _iter_lines(file.name, read_preview_lines(file), NoteLog())
    lines = [line for _, line in read_head(records)]
    # The header of a very wide table fills the preview, where titles would outnumber it.
    if lines and len(lines[-1]) > 100_000:
        lines = lines[-1:]
    return _detect_separator(lines)


def _iter_lines(name: str, lines: Iterable[str], notes: NoteLog) -> Iterator[Record]:
    """Yield each line with its number. Reject binary data and lines over ``MAX_LINE_LENGTH``."""
    line = "\n"
    for line_number, line in enumerate(lines, 1):
        if "\0" in line or UNIT_SEPARATOR in line:
            raise UserError(
                f"{name}, line {line_number} holds binary data: the file is damaged, or is not "
                "text. Export it again as CSV, TSV, Excel or Parquet."
            )
        if len(line) >= MAX_LINE_LENGTH:
            raise UserError(
                f"{name}, line {line_number} is over the limit of {MAX_LINE_LENGTH:,} characters. "
                "Keep fewer features, or put them in rows."
            )
        yield line_number, line.removeprefix("\ufeff")
    if not line.endswith("\n"):
        notes.add(
            "format.no_final_newline",
            "Its last line has no line end. If the file was truncated, its last value may be "
            "incomplete.",
        )


def _detect_separator(lines: list[str]) -> str:
    """Return the separator that splits the most ``lines`` into the same number of cells.

    ``csv.Sniffer`` fails on titles, trailing separators and R's short header.
    """
    if lines and (declaration := re.fullmatch(r'"?sep=(.)"?\n', lines[0])):
        return declaration[1]
    if any(line.startswith(_GEO_PREFIXES) for line in lines):
        return "\t"
    if lines and (padded_gct_version := re.match(r"#1\.[23]([,;])", lines[0])):
        return padded_gct_version[1]
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    lines = [re.sub(r'"[^"]*"', "x", line) for line in lines]

    def count_consistent_lines(separator: str) -> int:
        line_counts = Counter(line.count(separator) for line in lines)
        max_count = 0
        for separator_count, line_count in line_counts.items():
            # R's header is one cell short.
            if separator_count > 1 and line_counts[separator_count - 1]:
                line_count += 1
            if separator_count:
                max_count = max(max_count, line_count)
        return max_count

    def compute_coverage(separator: str) -> float:
        return sum(separator in line for line in lines) / max(len(lines), 1)

    # Tabs are never part of a value, so they take precedence even if some lines are ragged.
    if compute_coverage("\t") > 0.5:
        return "\t"
    separator = max(";,|", key=count_consistent_lines)
    if compute_coverage(separator) < 0.5 < compute_coverage(" "):
        return " "
    return separator


def _tokenize_lines(name: str, lines: Iterator[Record], separator: str) -> Iterator[Record]:
    for line_number, line in lines:
        line = line.removesuffix("\n")
        if separator == " ":
            line = line.strip()
        if '"' not in line or line.startswith("#"):
            yield line_number, _replace_separator(line, separator)
        elif line.startswith((*_GEO_PREFIXES, "!subset_")):
            yield line_number, _unquote_geo_line(line, lines, separator)
        else:
            yield line_number, _unquote_line(name, line_number, line, lines, separator)


def _unquote_geo_line(line: str, next_lines: Iterator[Record], separator: str) -> str:
    """Unquote GEO's free text, which has undoubled quotes and may continue on ``next_lines``."""
    while '\t"' in line and not line.rstrip().endswith('"'):
        continuation = next(next_lines, None)
        if continuation is None:
            break
        line += " " + continuation[1].removesuffix("\n")
    return UNIT_SEPARATOR.join(cell.strip('"') for cell in line.split(separator))


def _unquote_line(
    name: str, line_number: int, line: str, next_lines: Iterator[Record], separator: str
) -> str:
    """Parse ``line`` with the ``csv`` module. A quoted cell may continue on ``next_lines``."""
    # Only the part up to the last quote needs the slower parser. In a row of numbers, R quotes
    # only the first cell.
    quoted_end = -1
    if line.count('"') % 2 == 0:
        quoted_end = line.find(separator, line.rfind('"'))
    source: Iterable[str]
    if quoted_end < 0:
        quoted_part = line
        source = chain([quoted_part + "\n"], (text for _, text in next_lines))
    else:
        quoted_part = line[:quoted_end]
        source = [quoted_part + "\n"]
    try:
        cells = next(csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        if separator != "\t" or quoted_part.count('"') % 2:
            raise UserError(
                f"{name}, line {line_number} has a quote that is not closed at the end of its "
                "cell. If the file is truncated, export it again; otherwise correct that line."
            ) from None
        # Tab-separated files are often written with no quoting: "triple" negative.
        cells = quoted_part.split(separator)
    if quoted_end >= 0:
        cells.append(_replace_separator(line[quoted_end + 1 :], separator))
    return UNIT_SEPARATOR.join(cells)


def _replace_separator(line: str, separator: str) -> str:
    if separator == " ":
        return UNIT_SEPARATOR.join(line.split())
    return line.replace(separator, UNIT_SEPARATOR)
