"""Decode a text file as UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""

import io
from collections.abc import Iterator
from functools import partial

import numpy as np
from bs4.dammit import UnicodeDammit

from oncobench.io.formats.files import DataFile, check_projected_size, make_encoding_error

# Tried in this order, strictly. Statistical detectors misread short tables in valid UTF-8.
_ENCODINGS = ["utf-8", "windows-1252"]
_BLOCK_BYTES = 2**16
_PREVIEW_BYTES = 2**18


def detect_encoding(file: DataFile, separator: str = "\t") -> str:
    """Return the encoding of the whole of ``file``, whose cells are delimited by ``separator``."""
    blocks = _read_blocks(file, separator)
    first_block = next(blocks)
    # An ASCII block is valid in every supported encoding, so it need not be held in memory.
    content = b"".join([first_block, *(block for block in blocks if not block.isascii())])
    file.stream.seek(0)
    result = UnicodeDammit(content, user_encodings=_ENCODINGS)
    encoding = result.detector.sniffed_encoding or result.original_encoding
    if encoding not in (*_ENCODINGS, "utf-16le", "utf-16be"):
        raise make_encoding_error(file.name)
    return encoding


def read_preview_lines(file: DataFile) -> list[str]:
    """Return the first lines of ``file``, to recognise its format. The last may be incomplete."""
    content = file.stream.read(_PREVIEW_BYTES)
    file.stream.seek(0)
    text = UnicodeDammit(content, user_encodings=_ENCODINGS).unicode_markup
    return io.StringIO(text, newline=None).readlines()


def _read_blocks(file: DataFile, separator: str) -> Iterator[bytes]:
    """Yield the bytes of ``file``, and stop early if it far exceeds the size limit."""
    line_count = separator_count = 0
    for block in iter(partial(file.stream.read, _BLOCK_BYTES), b""):
        codes = np.frombuffer(block, np.uint8)
        line_count += _count_runs(codes, "\n") or _count_runs(codes, "\r")
        separator_count += _count_runs(codes, separator)
        row_count = line_count + 1
        # Quoted separators and line ends inflate the counts, so only half the rows are assumed.
        check_projected_size(file, row_count / 2, separator_count // row_count + 1)
        yield block


def _count_runs(codes: np.ndarray, character: str) -> int:
    """Count the runs of ``character`` in ``codes``, so that padding does not count as cells."""
    matches = codes == character.encode()[0]
    return int(matches[0]) + int(np.count_nonzero(matches[1:] > matches[:-1]))
