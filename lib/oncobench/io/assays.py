"""Which columns of a matrix are an assay's measurements.

A column is admitted by evidence: its name is a known gene, probe or protein, or it belongs to a
block of columns that are named by one pattern and hold one kind of value. No rule uses a column's
position or the outcome.
"""

import re

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from oncobench.column_names import STANDARD_CLINICAL, is_batch_name
from oncobench.io.identifiers import get_alternative_symbols, get_approved_symbols, is_accession
from oncobench.io.measurements import Measurements
from oncobench.value_parsing import MISSING_CODES, normalize_name

BY_FORMAT = "measured by the assay that wrote the file"
BY_LOOKUP = "a known gene, probe or protein"
BY_BLOCK = "one of many columns with similar names and values"

MIN_RECOGNIZED_COUNT = 3
MIN_BLOCK_SIZE, MIN_SECOND_BLOCK_SIZE = 10, 20
MIN_GENOME_WIDE_SIZE = 500
MAX_CHECKLIST_SIZE = 100
MIN_COVERAGE = 0.8
_GENERIC_PATTERN = re.compile(r"(?i)([a-z]{0,2}|var|col(umn)?|field|feature|unnamed:)[_ .]?#")
_SEPARATOR = re.compile(r"([_\s:|])")


def find_assay_columns(matrix: Measurements) -> dict[str, str]:
    """Return the assay's columns, each with the evidence. It is empty for clinical data."""
    if matrix.is_mutation_data or matrix.kind:
        return dict.fromkeys(matrix.features, BY_FORMAT)
    is_recognized = np.array([is_identifier(name) for name in matrix.features], bool)
    if is_recognized.all():
        return dict.fromkeys(matrix.features, BY_LOOKUP)
    columns = _describe_columns(matrix).assign(is_known=is_recognized)
    unrecognized = columns[~is_recognized]
    unrecognized = unrecognized[~unrecognized["name"].map(_is_clinical_name).astype(bool)]
    unrecognized = unrecognized.assign(
        is_gene_like=unrecognized["name"].map(is_gene_like).astype(bool)
    )

    has_genes = _has_gene_panel(columns)
    numeric_count = columns["is_numeric"].sum()
    min_size = min(MIN_BLOCK_SIZE, max(MIN_RECOGNIZED_COUNT, numeric_count // 2 + 1))
    blocks = _find_blocks(
        unrecognized, MIN_SECOND_BLOCK_SIZE if has_genes else min_size, is_recognized.sum()
    )
    if not (has_genes or blocks):
        gene_like = unrecognized[unrecognized["is_gene_like"] & unrecognized["is_numeric"]]
        if gene_like.empty or len(gene_like) + is_recognized.sum() < MIN_COVERAGE * numeric_count:
            return {}
        blocks = [_select_block(gene_like, 1)]

    blocks = [block for block in blocks if not _is_checklist(unrecognized.loc[block], len(columns))]
    if not (has_genes or blocks):
        return {}
    is_assay = columns["is_known"] | columns.index.isin([i for block in blocks for i in block])
    is_assay[_select_similar(unrecognized[~is_assay[unrecognized.index]], columns[is_assay])] = True
    evidence = np.where(is_recognized, BY_LOOKUP, BY_BLOCK)[is_assay].tolist()
    return dict(zip(columns["name"][is_assay], evidence, strict=True))


def _has_gene_panel(columns: pd.DataFrame) -> bool:
    """Return whether the recognized names form an assay, unlike lab tests such as ALB and CRP."""
    names = columns["name"][columns["is_known"] & columns["is_numeric"]]
    has_numbered = len(names) >= MIN_RECOGNIZED_COUNT and names.str.contains(r"\d").sum() >= 2
    is_majority = (
        columns["is_known"].mean() >= 0.5 or 2 * len(names) > columns["is_numeric"].sum() >= 4
    )
    return bool(has_numbered or is_majority or len(names) >= MIN_BLOCK_SIZE)


def _is_checklist(block: pd.DataFrame, column_count: int) -> bool:
    """Return whether ``block`` is a minority of indicator columns, such as treatments."""
    are_flags = block["is_flag"].mean() >= MIN_COVERAGE and not block["is_gene_like"].any()
    return bool(are_flags and len(block) < min(MAX_CHECKLIST_SIZE, MIN_COVERAGE * column_count))


def _find_blocks(
    unrecognized: pd.DataFrame, min_size: int, recognized_count: int
) -> list[pd.Index]:
    """Return the members of each block among the ``unrecognized`` columns."""
    blocks = []
    for pattern, family in unrecognized.groupby(unrecognized["name"].map(_get_name_pattern)):
        is_gene_pattern = "<gene>" in str(pattern)
        required_size = min(MIN_BLOCK_SIZE, min_size) if is_gene_pattern else min_size
        if len(family) < required_size:
            continue
        # A pattern such as OTU_# or chr#:#-# says what was measured, and v# says nothing.
        is_descriptive = not _GENERIC_PATTERN.fullmatch(str(pattern))
        if is_gene_pattern or (is_descriptive and family["is_numeric"].mean() >= MIN_COVERAGE):
            blocks.append(family.index)
        else:
            blocks.append(_select_block(family, max(min_size, MIN_BLOCK_SIZE)))
    remaining = unrecognized.drop([index for block in blocks for index in block])
    # The names of antibodies and metabolites match no catalogue and share no pattern.
    admitted_count = recognized_count + len(unrecognized) - len(remaining)
    if len(remaining) >= max(MIN_SECOND_BLOCK_SIZE, admitted_count / 4):
        blocks.append(_select_block(remaining, MIN_SECOND_BLOCK_SIZE))
    return [block for block in blocks if len(block)]


def is_identifier(name: str) -> bool:
    """Return whether ``name`` is an accession or an approved symbol, and no ordinary word."""
    symbols = get_approved_symbols()
    if name in symbols or is_accession(name):
        return True
    symbol = name.upper().replace(".", "-")
    # In lower case, "nodal" and "f2" are as likely to be something else.
    is_distinctive = name.isupper() or re.search(r"[A-Za-z]{2}.*\d", name)
    return bool(is_distinctive) and (symbol in symbols or symbol.replace("-", "") in symbols)


def is_gene_like(name: str) -> bool:
    """Return whether ``name`` could be a gene: in another case, by an alias, or with a suffix."""
    symbol = name.upper()
    if len(re.findall("[A-Z]", symbol)) < 2 and not re.fullmatch(r"p\d\d+", name):
        return False
    is_symbol = symbol in get_approved_symbols() or symbol in get_alternative_symbols()
    # A fusion, such as BCR-ABL1, starts with a gene too.
    return is_symbol or is_identifier(re.split(r"[-_\s:|]", name)[0])


def _is_clinical_name(name: str) -> bool:
    is_technical = is_batch_name(name) and name.upper() not in get_approved_symbols()
    return is_technical or bool(STANDARD_CLINICAL.fullmatch(normalize_name(name)))


def _get_name_pattern(name: str) -> str:
    """Return ``name`` with its genes and numbers masked: ``<gene>_mut``, ``chr#:#-#``."""
    parts = _SEPARATOR.split(name)
    if len(parts) > 1:
        name = "".join("<gene>" if _is_symbol(part.upper()) else part for part in parts)
    return re.sub(r"\d+|(?<=chr)[XYM]", "#", name)


def _is_symbol(part: str) -> bool:
    """Return whether ``part`` is an approved symbol, or an earlier one that is no ordinary word."""
    is_distinctive = len(part) > 3 and not part.isalpha()
    return part in get_approved_symbols() or (is_distinctive and part in get_alternative_symbols())


def _describe_columns(matrix: Measurements) -> pd.DataFrame:
    """Return each column's name, the kind of its values, and their mean logarithm without zeros."""
    parts = []
    for batch in gen_batches(len(matrix.features), 2048):
        values = matrix.values[:, batch]
        if (values <= max(MISSING_CODES)).any():
            values = values.copy(order="K")
            values[np.isin(values, MISSING_CODES)] = np.nan
        magnitudes = abs(values)
        is_nonzero = magnitudes > 0
        logarithms = np.log(np.where(is_nonzero, magnitudes, 1), dtype=float)
        summary = {
            "is_integer": ~(np.floor(values) < values).any(axis=0),
            "is_constant": ~(np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)),
            "log_size": logarithms.sum(axis=0) / np.maximum(is_nonzero.sum(axis=0), 1),
        }
        parts.append(pd.DataFrame(summary))
    columns = pd.concat(parts, ignore_index=True)
    # An isolated text cell among measurements is a data error, and not a categorical level.
    text_columns = [
        i
        for i, text_cells in matrix.text_cells.items()
        if _is_text(matrix.values[:, i], len(text_cells))
    ]
    is_flag = columns["is_integer"] & (columns["log_size"] < 1)
    return columns.assign(
        name=matrix.features, is_numeric=~columns.index.isin(text_columns), is_flag=is_flag
    )


def _is_text(values: np.ndarray, word_count: int) -> bool:
    numbers = values[~np.isnan(values)]
    return word_count > len(numbers) or len(np.unique(numbers)) <= min(10, len(numbers) / 2)


def _is_in_scale(columns: pd.DataFrame, reference: pd.DataFrame, min_factor: float) -> pd.Series:
    """Mark the ``columns`` whose values are not far larger than those of ``reference``."""
    sizes = reference["log_size"][~reference["is_constant"]]
    deviation = 1.4826 * (sizes - sizes.median()).abs().median()
    limit = sizes.median() + max(5 * deviation, np.log(min_factor))
    return columns["is_constant"] | (columns["log_size"] <= limit)


def _select_block(family: pd.DataFrame, min_size: int) -> pd.Index:
    """Return the members of ``family`` that hold one kind of value, if nearly all of them do."""
    numeric = family[family["is_numeric"]]
    selected = numeric.index[numeric["is_constant"]]
    for _, same_kind in numeric[~numeric["is_constant"]].groupby("is_integer"):
        if len(same_kind) >= MIN_BLOCK_SIZE or 2 * len(same_kind) > len(numeric):
            selected = selected.union(same_kind.index)
            is_in_scale = _is_in_scale(same_kind, same_kind, 10)
            # An amplified locus is extreme too, but it is close to the next largest column.
            gap = same_kind["log_size"] - same_kind["log_size"][is_in_scale].max()
            outliers = same_kind.index[gap > np.log(5)]
            # If each feature has a different unit, as in radiomics, no magnitude is an outlier.
            has_one_unit = np.ptp(same_kind["log_size"][is_in_scale]) < np.log(1000)
            if has_one_unit and len(outliers) < MIN_BLOCK_SIZE:
                selected = selected.difference(outliers)
    is_block = len(selected) >= max(min_size, MIN_COVERAGE * len(family))
    return selected if is_block else selected[:0]


def _select_similar(candidates: pd.DataFrame, assay: pd.DataFrame) -> pd.Index:
    """Return the ``candidates`` whose name format and value range match those of ``assay``.

    Each must also be gene-like, or have a name in the format of a retired symbol. A genome-wide
    assay always has some retired symbols; a smaller assay needs at least five such names.
    """
    assay = assay[assay["is_numeric"]]
    candidates = candidates[candidates["is_numeric"]]
    if assay.empty or candidates.empty:
        return candidates.index[:0]
    kinds = assay["is_integer"][~assay["is_constant"]].value_counts(normalize=True)
    has_kind = candidates["is_constant"] | (candidates["is_integer"].map(kinds) >= 0.01)
    similar = candidates[has_kind & _is_in_scale(candidates, assay, 3)]
    names = similar["name"]
    cases = assay["name"].map(_get_letter_case).value_counts(normalize=True)
    has_case = names.map(_get_letter_case).map(cases) >= 0.01
    is_numbered = names.str.contains(r"\d")
    is_one_word = ~names.str.contains(r"[_\s]")

    is_admitted = similar["is_gene_like"] & (has_case | is_numbered)
    if (has_case & is_numbered).sum() >= 5:
        is_admitted |= has_case & is_numbered
    if has_case.sum() >= MIN_SECOND_BLOCK_SIZE:
        is_admitted |= has_case & is_one_word
    if len(assay) >= MIN_GENOME_WIDE_SIZE:
        is_admitted |= is_numbered & is_one_word & names.str.match(r"[A-Z].{4}")
    return similar.index[is_admitted]


def _get_letter_case(name: str) -> str:
    if name.islower():
        return "lower"
    return "upper" if name[:2] == name[:2].upper() else "capitalized"
