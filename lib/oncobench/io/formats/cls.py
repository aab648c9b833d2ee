"""GenePattern's CLS file, which lists the labels in the order of a GCT file's columns."""

import re
from itertools import islice
from pathlib import Path

from oncobench.errors import UserError
from oncobench.io.formats.decoding import detect_encoding, read_preview_lines
from oncobench.io.formats.files import open_data

_CLS_START = re.compile(r"\s*\d+\s+\d+\s+1\s+#")


def read_cls(path: str | Path) -> list[str] | None:
    """Return the labels, or None if ``path`` is not a CLS file."""
    with open_data(path) as file:
        if file.format != "text" or not _CLS_START.match("".join(read_preview_lines(file))):
            return None
        text = file.open_text(detect_encoding(file))
        lines = [line.removeprefix("\ufeff").split() for line in islice(filter(str.strip, text), 4)]
    if len(lines) != 3:
        return None
    class_names = " ".join(lines[1]).removeprefix("#").split()
    codes = lines[2]
    unique_codes = list(dict.fromkeys(codes))
    if len(codes) != int(lines[0][0]) or len(unique_codes) != len(class_names):
        raise UserError(
            f"{file.name} is a CLS file whose numbers of samples and classes do not match its "
            "labels. Correct its first line."
        )
    if set(unique_codes) == set(class_names):
        return codes
    if all(map(str.isdigit, unique_codes)) and unique_codes != sorted(unique_codes, key=int):
        raise UserError(
            f"{file.name} starts with class {unique_codes[0]}, which is ambiguous: GSEA reads it "
            f"as {class_names[0]}, and GenePattern as another class.\n"
            "Write the classes' names instead of their numbers."
        )
    return [class_names[unique_codes.index(code)] for code in codes]
