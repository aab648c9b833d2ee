"""Select one quantity per sample in a tool's output, and find controls, decoys and contaminants."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from oncobench.io.formats.cells import Sheet
from oncobench.io.methylation import compute_beta_values
from oncobench.io.sample_ids import mark_matching_ids
from oncobench.messages import format_list
from oncobench.value_parsing import normalize_name

# Where each sample has several columns, the first of these that the table has is read.
_QUANTITIES = {
    "as-is": ("AVG.Beta", "Beta.?values?"),
    "intensities": (
        *("LFQ intensity", "MaxLFQ Intensity", "Reporter intensity corrected", "Intensity"),
        *("PG.Quantity", "iBAQ"),
    ),
    "": ("AVG_Signal", "expected_count", "raw_count", "read_count", "counts?", "TPM", "[FR]PKM"),
}
_QUALITY_MEASURES = (
    *("(Razor . unique|Unique|Razor)? ?peptides", "(Unique |Total )?Spectral Count", "MS.MS count"),
    *("Sequence coverage", "Identification type", "(Unique|Total) Intensity", "Detection.?Pval"),
)
_CONTROL = re.compile(
    r"ERCC[-_.]\d{5}|AFFX[-_.].*|SIRV\d+|(POS|NEG)_[A-H](\(.*\))?|(REV|CON)__.*"
    r"|(DECOY|decoy|rev|contam|Cont)_\w*[|\d].*"
    r"|(Incubation|Amplification|Extension|Detection) [Cc]ontrol( \d)?|(Inc|Amp|Ext|Det) Ctrl( \d)?"
)
_FLAG_COLUMNS = {"reverse", "potentialcontaminant", "contaminant", "onlyidentifiedbysite"}
_CONTROL_CLASS = re.compile("positive|negative|spikein|ligation|binding|purification", re.I)


def _find_quantity_columns(quantity: str, header: list[str]) -> dict[int, str]:
    pattern = re.compile(rf"{quantity}[ ._:-]+(.+)|(.+?)[ ._:-]+{quantity}", re.IGNORECASE)
    return {i: m[1] or m[2] for i, name in enumerate(header) if (m := pattern.fullmatch(name))}


def select_quantity(sheet: Sheet, ids: Collection[str]) -> tuple[Sheet, list[str], str] | None:
    """Rename the columns of one quantity to their sample ids; None if there are no such columns.

    Returns the renamed sheet, the sample ids, and the value kind if the quantity implies one.
    """
    header = sheet.header
    if len(header) > 50_000:
        return None
    excluded = {
        i for quantity in _QUALITY_MEASURES for i in _find_quantity_columns(quantity, header)
    }
    is_sample_id = mark_matching_ids(header, ids)
    candidates = []
    for kind, quantities in _QUANTITIES.items():
        for quantity in quantities:
            columns = {
                i: sample
                for i, sample in _find_quantity_columns(quantity, header).items()
                if i not in excluded
            }
            excluded |= set(columns)
            if columns:
                candidates.append((columns, kind))
    exact_candidates = [
        candidate for candidate in candidates if is_sample_id[list(candidate[0])].any()
    ]
    if ids and not exact_candidates:
        candidates = (
            []
            if is_sample_id.sum() > 1
            else [
                candidate
                for candidate in candidates
                if mark_matching_ids([*candidate[0].values()], ids).any()
            ]
        )
    elif not ids:  # A clinical table's "platelet count" is no sample.
        has_feature_column = any(
            re.match("protein|gene|probe|majority|idref|targetid", normalize_name(name))
            for name in header[:3]
        )
        candidates = [candidate for candidate in candidates if has_feature_column and candidate[0]]
    has_beta_values = any(kind == "as-is" for _, kind in candidates)
    if not has_beta_values and is_sample_id.sum() < 2 and (computed := compute_beta_values(sheet)):
        return *computed, "as-is"
    if ids and not is_sample_id.any() and not candidates:
        candidates = _find_unlisted_quantity(header, ids)
    candidates = exact_candidates or candidates
    if not candidates:
        return None
    columns, kind = candidates[0]
    samples = {i: header[i] if exact_candidates else sample for i, sample in columns.items()}
    names = format_list(header[i] for i in columns)
    notes = sheet.notes.copy_with(
        "samples.from_quantity_columns", t"Read the columns {names} as the samples."
    )
    header = [samples.get(i, name) for i, name in enumerate(header)]
    return replace(sheet, header=header, notes=notes), list(samples.values()), kind


def group_columns_by_quantity(header: list[str], ids: Collection[str]) -> dict[str, dict[int, str]]:
    """Group the columns named for one of ``ids`` and a quantity, such as ``S01 Signal``.

    Returns the sample of each column index, for every quantity that several samples have.
    """
    sample_ids = set(ids)
    quantities: dict[str, dict[int, str]] = {}
    for index, name in enumerate(header):
        splits = []
        for separator in re.finditer(r"[ ._:-]+", name):
            prefix, suffix = name[: separator.start()], name[separator.end() :]
            splits += [(prefix, suffix), (suffix, prefix)]
        if matches := [split for split in splits if split[0] in sample_ids]:
            sample, quantity = max(matches, key=lambda split: len(split[0]))
            quantities.setdefault(quantity, {})[index] = sample
    return {quantity: columns for quantity, columns in quantities.items() if len(columns) > 1}


def _find_unlisted_quantity(
    header: list[str], ids: Collection[str]
) -> list[tuple[dict[int, str], str]]:
    """Return the one quantity that each sample has beside quality measures, if there is one."""
    quantities = group_columns_by_quantity(header, ids)
    quality_measure = re.compile(rf"({'|'.join(_QUALITY_MEASURES)})(ues?)?", re.IGNORECASE)
    measured = [
        columns for name, columns in quantities.items() if not quality_measure.fullmatch(name)
    ]
    if len(measured) == 1 and len(quantities) > 1:
        return [(measured[0], "")]
    return []


def find_flagged_rows(sheet: Sheet) -> np.ndarray:
    """Return a mask of the rows that a column flags as a decoy, a contaminant or a control."""
    flags = np.zeros(len(sheet.values), bool)
    text_cells = sheet.text_cells
    for i, name in enumerate(map(normalize_name, sheet.header)):
        if name in _FLAG_COLUMNS or name in ("codeclass", "classname"):
            column_cells = text_cells[text_cells["column"] == i]
            is_flagged = (
                column_cells["text"].eq("+")
                if name in _FLAG_COLUMNS
                else column_cells["text"].str.match(_CONTROL_CLASS)
            )
            flags[column_cells["row"][is_flagged]] = True
    return flags


def is_control_name(name: str) -> bool:
    """Return whether ``name`` denotes a spike-in, an array control, a decoy or a contaminant."""
    return bool(_CONTROL.fullmatch(name))
