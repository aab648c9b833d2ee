"""Beta values from the methylated and unmethylated signals of Illumina's arrays."""

import re
from dataclasses import replace

import numpy as np

from oncobench.errors import UserError
from oncobench.io.formats.cells import Sheet
from oncobench.messages import format_list

# Illumina's constant, which keeps the ratio stable where both signals are weak.
_BETA_OFFSET = 100
_SIGNAL = (
    r"(?:(?P<unmethylated>signal.?a|unmeth(?:ylated)?)|signal.?b|meth(?:ylated)?)"
    r"(?:.?(?:signal|intensit(?:y|ies)))?"
)
_SIGNAL_COLUMNS = [
    re.compile(rf"(?P<sample>.+?)[ ._:-]+(?:signal[ ._])?{_SIGNAL}", re.IGNORECASE),
    re.compile(rf"{_SIGNAL}[ ._:-]+(?P<sample>.+)", re.IGNORECASE),
]


def compute_beta_values(sheet: Sheet) -> tuple[Sheet, list[str]] | None:
    """Return ``sheet`` with a column of beta values for each sample, and those samples.

    Returns None unless its header has both signals for several samples.
    """
    methylated, unmethylated = _find_signal_columns(sheet.header)
    if len(methylated.keys() & unmethylated.keys()) < 2:
        return None
    if unpaired := sorted(methylated.keys() ^ unmethylated.keys()):
        raise UserError(
            f"{sheet.name} has only one of the methylated and unmethylated signals for "
            f"{format_list(unpaired)}. Add the other column, or remove that one."
        )
    values = sheet.values.copy()
    header = list(sheet.header)
    for sample, column in methylated.items():
        signal = np.maximum(sheet.values[:, column], 0)
        other_signal = np.maximum(sheet.values[:, unmethylated[sample]], 0)
        values[:, column] = signal / (signal + other_signal + _BETA_OFFSET)
        header[column] = sample
    # Text in either signal must be reported for the sample.
    targets = {unmethylated[sample]: column for sample, column in methylated.items()}
    text_cells = sheet.text_cells.replace({"column": targets})
    note = (
        t"Computed beta values as methylated / (methylated + unmethylated + {_BETA_OFFSET}). They "
        t"are not normalised, and detection p-values are not applied."
    )
    notes = sheet.notes.copy_with("values.beta_computed", note)
    result = replace(sheet, header=header, values=values, text_cells=text_cells, notes=notes)
    return result, list(methylated)


def _find_signal_columns(header: list[str]) -> tuple[dict[str, int], dict[str, int]]:
    """Return the index of each sample's methylated signal, and of its unmethylated signal."""
    methylated: dict[str, int] = {}
    unmethylated: dict[str, int] = {}
    for index, name in enumerate(header):
        match = _SIGNAL_COLUMNS[0].fullmatch(name) or _SIGNAL_COLUMNS[1].fullmatch(name)
        if match is None:
            continue
        columns = unmethylated if match["unmethylated"] else methylated
        if columns.setdefault(match["sample"], index) != index:
            return {}, {}
    return methylated, unmethylated
