"""Parse numbers and recognise missing values in the text of a table's cells."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

type DecimalMark = Literal[".", ","]

#: Lower-case tokens that mean a missing value in any column.
MISSING_TOKENS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "nat", "null", "?", "--", "---", "'--"}
    | {"not reported", "not available", "not applicable", "not evaluated", "not assessed"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#nv"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]"}
)
#: Also missing in a numeric column, but valid in a text column: no treatment, minus strand.
MISSING_NUMBER_TOKENS = MISSING_TOKENS | {
    "none",
    "-",
    "–",
    "—",
    ".",
    "nd",
    "n.d.",
    "missing",
    "unknown",
}

_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_GROUPED_NUMBER = r"^[-+]?[1-9]\d{0,2}([, \x{a0}\x{202f}'’]\d{3})+(\.\d*)?$"
_AMBIGUOUS_NUMBER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_SWAP_MARKS = bytes.maketrans(b".,", b",.")


def normalize_name(name: str) -> str:
    """Reduce a column name to its letters and digits, in lower case."""
    # Most feature names are alphanumeric already, and a matrix may have a million.
    if not name.isalnum():
        name = re.sub(r"[\W_]", "", name)
    return name.casefold()


def is_number(cell: str) -> bool:
    """Return whether ``cell`` looks like a number, with either decimal mark."""
    return re.fullmatch(r"[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?", cell) is not None


def match_tokens(cells: pa.Array, tokens: Iterable[str]) -> np.ndarray:
    """Return a mask of the ``cells`` that equal one of the lower-case ``tokens`` in any case."""
    return _to_mask(pc.is_in(pc.utf8_lower(cells), pa.array(list(tokens), pa.string())))


def detect_decimal_mark(cells: pa.Array) -> DecimalMark | None:
    """Return the decimal mark of most unambiguous numbers in ``cells``, or None if none is."""
    offsets, data = _get_string_buffers(cells)
    characters = np.frombuffer(data, np.uint8)
    positions = np.flatnonzero((characters == ord(".")) | (characters == ord(",")))
    positions = positions[:: len(positions) // 20_000 + 1]
    sample = pc.utf8_trim_whitespace(cells.take(np.searchsorted(offsets, positions, "right") - 1))
    sample = sample.filter(~_match_pattern(sample, _AMBIGUOUS_NUMBER))

    def count_numbers(mark: str, grouping: str) -> int:
        fraction = rf"\d*[{mark}]\d+(e[-+]?\d+)?"
        grouped_fraction = rf"\d{{1,3}}([{grouping} \x{{a0}}]\d{{3}})+[{mark}]\d+"
        grouped_integer = rf"[1-9]\d{{0,2}}([{grouping}]\d{{3}}){{2,}}"
        pattern = rf"^[-+−]?({fraction}|{grouped_fraction}|{grouped_integer})$"
        return int(_match_pattern(sample, pattern).sum())

    point_count = count_numbers(".", grouping=",")
    comma_count = count_numbers(",", grouping=".")
    if point_count + comma_count == 0:
        return None
    return "," if comma_count > point_count else "."


def parse_numbers(
    cells: pa.Array, mark: DecimalMark | None, dtype: type, likely_text: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Parse ``cells`` as numbers of type ``dtype``.

    Parameters
    ----------
    mark
        The decimal mark. With None, ``1.234`` is a fraction and ``1,234`` is not parsed.
    likely_text
        A mask of the cells that are probably text. It affects only the speed.

    Returns
    -------
    values
        The numbers, with NaN for the cells that were not parsed.
    unparsed
        The indices of those cells.
    """
    offsets, data = _get_string_buffers(cells)
    if mark == ",":
        data = pa.py_buffer(data.to_pybytes().translate(_SWAP_MARKS))
    buffers = [pa.py_buffer(offsets), data]
    characters = np.frombuffer(data, np.uint8) if data.size else np.zeros(1, np.uint8)
    # Nearly all cells that end in a digit are plain numbers, which one cast reads.
    is_simple = (characters[offsets[1:] - 1] - np.uint8(ord("0")) < 10) & (np.diff(offsets) > 0)
    if likely_text is not None:
        is_simple &= ~likely_text
    validity = pa.py_buffer(np.packbits(is_simple, bitorder="little"))
    try:
        values = _cast_to_numpy(
            pa.Array.from_buffers(pa.string(), len(cells), [validity, *buffers]), dtype
        )
        unparsed = np.flatnonzero(~is_simple)
    except pa.ArrowInvalid:
        values = np.full(len(cells), np.nan, dtype)
        unparsed = np.arange(len(cells))
    text = pa.Array.from_buffers(pa.string(), len(cells), [None, *buffers]).take(unparsed)
    text = pc.replace_substring(pc.utf8_trim_whitespace(text), "−", "-")
    is_match = _match_pattern(text, _NUMBER)
    values[unparsed[is_match]] = _cast_to_numpy(text.filter(is_match), dtype)
    unparsed = unparsed[~is_match]
    text = text.filter(~is_match)
    is_match = _match_pattern(text, _GROUPED_NUMBER)
    if mark is None:
        is_match &= ~_match_pattern(text, _AMBIGUOUS_NUMBER)
    digits = pc.replace_substring_regex(text.filter(is_match), r"[^-\d.]", "")
    values[unparsed[is_match]] = _cast_to_numpy(digits, dtype)
    return values, unparsed[~is_match]


def match_ambiguous_numbers(cells: pa.Array) -> np.ndarray:
    """Return a mask of the ``cells``, such as ``1,234``, whose mark could separate thousands."""
    return _match_pattern(cells, _AMBIGUOUS_NUMBER)


def _get_string_buffers(cells: pa.Array) -> tuple[np.ndarray, pa.Buffer]:
    """Return the zero-based offsets and the UTF-8 data of ``cells``, which may be a slice."""
    _, offsets, data = cells.buffers()
    starts = np.frombuffer(offsets, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    return starts - starts[0], data.slice(starts[0], starts[-1] - starts[0])


def _cast_to_numpy(cells: pa.Array, dtype: type) -> np.ndarray:
    numbers = cells.cast(pa.from_numpy_dtype(dtype))
    return numbers.to_numpy(zero_copy_only=False, writable=True)


def _match_pattern(cells: pa.Array, pattern: str) -> np.ndarray:
    return _to_mask(pc.match_substring_regex(cells, pattern, ignore_case=True))


def _to_mask(booleans: pa.Array) -> np.ndarray:
    return booleans.to_numpy(zero_copy_only=False)


def make_string_array(cells: Iterable[str]) -> pa.Array:
    """Return ``cells`` as one contiguous Arrow array."""
    array = pa.array(cells, pa.string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


#: Sentinels for a missing value in any column whose other values are not as negative.
MISSING_CODES = (-99, -999, -9999)
_CLINICAL_CODES = (*MISSING_CODES, -1, -9, -88, -888, 9, 88, 99, 888, 998, 999, 9998, 9999, 99999)


def get_value_range(values: np.ndarray) -> list[float]:
    """Return the minimum and maximum of ``values``, without those that could be missing codes."""
    regular_values = values[np.isfinite(values) & ~np.isin(values, _CLINICAL_CODES)]
    return [float(regular_values.min()), float(regular_values.max())] if len(regular_values) else []


def find_missing_codes(values: np.ndarray, value_range: Sequence[float]) -> np.ndarray:
    """Mark codes such as -999, or 9 beside 1 to 3, that lie far outside ``value_range``."""
    if not value_range:
        return np.isin(values, MISSING_CODES)
    low, high = value_range
    margin = 2 * max(high - low, 1)
    # Beside a single other value, 9 is a level. Just below 0, so is -1, unless the scale is long.
    is_above = (values > high + margin) & ((high > low) | (values >= 999))
    is_below = values < min(low - margin, -1)
    is_below |= (values < 0) & (high > low) & (low >= 1 or (low >= 0 and high > 10))
    is_below |= (values <= max(MISSING_CODES)) & (low > -50)
    return np.isin(values, _CLINICAL_CODES) & (is_above | is_below)
