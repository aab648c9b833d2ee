"""Distinguish samples from annotation: gene names, Entrez ids, positions, units."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from oncobench.column_names import FEATURE_NAME, make_missing_column_error
from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.formats.cells import Sheet
from oncobench.io.sample_ids import (
    has_unique_integers,
    is_row_number_column,
    is_row_sequence,
    mark_matching_ids,
)
from oncobench.rendering import Option
from oncobench.value_parsing import normalize_name

#: Summary lines of spreadsheets, htseq-count and STAR.
SUMMARY_NAME = re.compile(
    r"(Grand )?(Totals?|TOTALS?|total|Sum|Mean|Average):?|__\w+|N_(unm|mul|noF|amb)\w+"
    r"|Median|Unassigned_\w+|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|(Total|Mapped)[ _](reads|counts?)|Library[ _]size"
)

_MAX_ROW_NUMBER_COLUMNS = 4

_POSITION = (
    r"(gene|tx|chrom|probe|genomic)?(chr|chrom|chromosome|seqnames|start|end|stop|strand|length"
    r"|width|pos|position|coordinate|mapinfo|cytoband)(pos|position|bp|name)?"
)
_ANNOTATION = re.compile(
    rf"{_POSITION}|(entrez|ncbi|hgnc|locus|unigene|refseq|uniprot)(gene)?(ids?)?|id|index|unnamed0"
    r"|name|description|(gene)?(bio)?type|effectivelength|gc(content)?|gweight|mz|rt"
    r"|total|sum|mean|average|median|sd|basemean|logfc|log2foldchange|pvalue|padj|fdr"
    r"|(abs)?call\d*|detection.*"
)


def mark_annotation_columns(sheet: Sheet, ids: Collection[str]) -> np.ndarray:
    """Mark the columns that are not samples, in a sheet whose features are in rows."""
    is_numeric = ~np.isnan(sheet.values)
    number_counts = is_numeric.sum(axis=0)
    text_cells = sheet.text_cells[~sheet.text_cells["blank"]]
    # A row with no number at all is a categorical feature, whose text belongs to samples.
    stray_text = text_cells[is_numeric[:, 1:].any(axis=1)[text_cells["row"]]]
    column_count = len(sheet.header)
    is_annotation = np.bincount(stray_text["column"], minlength=column_count) > number_counts
    # An empty column is a failed sample only if its name has a digit, as sample ids do.
    is_empty = (number_counts == 0) & (
        np.bincount(text_cells["column"], minlength=column_count) == 0
    )
    is_annotation |= is_empty & [not re.search(r"\d", name) for name in sheet.header]
    names = list(map(normalize_name, sheet.header))
    is_annotation |= [bool(_ANNOTATION.fullmatch(n) or FEATURE_NAME.fullmatch(n)) for n in names]
    is_annotation |= [not name for name in sheet.header]
    head = sheet.values[:1000]
    is_integer = ~(head != np.round(head)).any(axis=0, where=~np.isnan(head))
    if 2 * (~is_integer & ~is_annotation).sum() > (~is_annotation).sum():
        # Among fractions, large integers under a name with no digit are ids or positions.
        is_large = np.fmax.reduce(head, axis=0) > 100
        is_annotation |= is_integer & is_large & [not re.search(r"\d", name) for name in names]
    for column in np.flatnonzero(is_integer[:_MAX_ROW_NUMBER_COLUMNS]).tolist():
        is_annotation[column] |= _has_row_numbers(sheet, column)
    is_labelled = mark_matching_ids(sheet.header, ids)
    is_annotation[0] |= is_integer[0] and not (is_labelled[0] and number_counts[0])
    is_annotation[1:] &= ~is_labelled[1:]
    return is_annotation


def _has_row_numbers(sheet: Sheet, column: int) -> bool:
    """Return whether ``column`` numbers the rows, by its name or by its values."""
    cells = sheet.raw_columns.get(column, [""])
    if not has_unique_integers(cells):
        return False
    if is_row_number_column(sheet.header[column], cells):
        return True
    values = sheet.values[:, column]
    # Sorted Entrez ids and positions ascend too, but are far sparser.
    return is_row_sequence(values) and bool(values.max() <= 3 * len(values))


def mark_annotation_rows(sheet: Sheet, samples: list[str], ids: Collection[str]) -> np.ndarray:
    """Mark the rows that are not samples, such as units and totals, where samples are in rows."""
    is_numeric = ~np.isnan(sheet.values)
    text_cells = sheet.text_cells[~sheet.text_cells["blank"]]
    stray_text = text_cells[(2 * is_numeric.sum(axis=0) > len(samples))[text_cells["column"]]]
    is_annotation = ~is_numeric.any(axis=1) & (
        np.bincount(stray_text["row"], minlength=len(samples)) > 1
    )
    is_annotation |= [not sample or bool(SUMMARY_NAME.fullmatch(sample)) for sample in samples]
    return (
        is_annotation & ~mark_matching_ids(samples, ids) if is_annotation.any() else is_annotation
    )


class _NameColumnRank(NamedTuple):
    """The sort key of a column that could name the features. The smallest is preferred."""

    is_unrequested: bool
    negative_match_count: int
    is_uninformative: bool
    is_description: bool
    column: int


def select_feature_names(
    sheet: Sheet,
    is_annotation: np.ndarray,
    feature_column: str | None,
    expected_names: Collection[str],
    notes: NoteLog,
) -> list[str]:
    """Name each row from the first annotation column that identifies rows and is no description.

    ``feature_column`` takes precedence, and then the column with most ``expected_names``. An empty
    name, as cBioPortal's symbols can be, falls back to the next such column.
    """
    ranks = sorted(
        _rank_name_column(sheet, column, feature_column, expected_names)
        for column in sheet.raw_columns
        if is_annotation[column]
    )
    if not ranks:
        raise UserError(
            f"{sheet.name} has no column of feature names. Put them in its first column."
        )
    best, *alternatives = ranks
    if feature_column and alternatives and best.is_unrequested:
        available = (sheet.header[column] for column in sheet.raw_columns if is_annotation[column])
        raise make_missing_column_error(
            feature_column, available, sheet.name, Option("feature_column")
        )
    fallbacks = [
        sheet.raw_columns[rank.column] for rank in alternatives if not rank.is_uninformative
    ]
    if fallbacks and sheet.header[best.column]:
        notes.add(
            "features.name_column",
            t"Took the feature names from '{sheet.header[best.column]}'. Choose another column "
            t"with {Option('feature_column')}.",
        )
    names = sheet.raw_columns[best.column]
    for cells in fallbacks:
        names = [name or fallback for name, fallback in zip(names, cells, strict=True)]
    return names


def _rank_name_column(
    sheet: Sheet, column: int, feature_column: str | None, expected_names: Collection[str]
) -> _NameColumnRank:
    key = normalize_name(sheet.header[column])
    cells = sheet.raw_columns[column]
    unique_cells = set(cells)
    has_spaces = sum(" " in cell for cell in cells[:100]) > min(len(cells), 100) / 2
    return _NameColumnRank(
        is_unrequested=not feature_column or key != normalize_name(feature_column),
        negative_match_count=-len(unique_cells.intersection(expected_names)),
        is_uninformative=(
            _has_row_numbers(sheet, column)
            or bool(re.fullmatch(_POSITION, key))
            or 2 * len(unique_cells) < len(cells)
        ),
        is_description=has_spaces or bool(re.search("descr|title|definition", key)),
        column=column,
    )
