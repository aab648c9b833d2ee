"""Read published gene signatures, and match their genes to a matrix's features."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from oncobench.diagnostics import NoteLog, NotesMixin
from oncobench.errors import UserError
from oncobench.io.feature_matching import match_feature_names
from oncobench.io.formats.files import open_data
from oncobench.io.formats.lines import read_records, split_record
from oncobench.io.formats.text_tables import read_text_table
from oncobench.io.formats.workbooks import SheetSelector, iter_workbook_records, list_sheet_names
from oncobench.io.gene_names import restore_gene_names
from oncobench.io.identifiers import get_approved_symbols
from oncobench.messages import format_list
from oncobench.value_parsing import (
    MISSING_NUMBER_TOKENS,
    detect_decimal_mark,
    is_number,
    make_string_array,
    normalize_name,
    parse_numbers,
)

# Normalised column names, in order of preference.
_FEATURE_COLUMNS = (
    re.compile(r"features?"),
    re.compile(r"(hgnc|hugo|ncbi)?(genes?|(gene)?symbols?|genenames?|genelist)"),
    re.compile(r"(entrez|ensembl)(gene)?(id)?|geneid"),
    re.compile(r"probe(set)?(id|affy)?|id"),
)
_WEIGHT_COLUMNS = (re.compile(r"weights?"), re.compile(r"coef|coeff|coefficients?|beta"))
_NAME_COLUMNS = (re.compile(r"signature"),)
_NON_GENE_ROWS = ("intercept", "constant", "total", "sum")
# A spreadsheet's errors, such as #N/A and #REF!, are missing genes and not comments.
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?A]$)|sep=")


@dataclass(frozen=True)
class Signature(NotesMixin):
    """A published gene signature.

    Parameters
    ----------
    name : str
        The name in tables and messages.
    genes : tuple of str
        Unique gene symbols, or other ids of features.
    weights : tuple of float, optional
        One finite, non-zero weight for each gene. None for a list without weights.
    note_log : NoteLog, optional
        What the reader assumed or left out. ``notes`` has the sentences.
    """

    name: str
    genes: tuple[str, ...]
    weights: tuple[float, ...] | None = None
    note_log: NoteLog = field(default_factory=NoteLog, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not self.genes:
            raise UserError(f"The signature '{self.name}' has no genes.")
        if repeated := _find_repeated(self.genes):
            raise UserError(f"The signature '{self.name}' repeats {format_list(repeated)}.")
        if self.weights is not None:
            weights = np.array(self.weights, float)
            if len(weights) != len(self.genes) or not (np.isfinite(weights) & (weights != 0)).all():
                raise UserError(
                    f"The signature '{self.name}' needs one finite, non-zero weight for each gene."
                )


@dataclass(frozen=True)
class MatchedSignature:
    """A signature with the features of one matrix that measure its genes.

    Attributes
    ----------
    signature : Signature
        As published.
    matches : dict
        The feature of each matched gene, in the signature's order.
    missed : dict
        The reason for each other gene.
    """

    signature: Signature
    matches: dict[str, str]
    missed: dict[str, str]

    @property
    def name(self) -> str:
        """The name of the signature."""
        return self.signature.name

    @property
    def features(self) -> list[str]:
        """The matched features."""
        return list(self.matches.values())

    @property
    def weights(self) -> tuple[float, ...] | None:
        """The weights of ``features``, or None for a list without weights."""
        if self.signature.weights is None:
            return None
        pairs = zip(self.signature.genes, self.signature.weights, strict=True)
        return tuple(weight for gene, weight in pairs if gene in self.matches)

    @property
    def matched_share(self) -> float:
        """The matched share of the total absolute weight, or of a list's genes."""
        if self.weights is None or self.signature.weights is None:
            return len(self.matches) / len(self.signature.genes)
        return sum(map(abs, self.weights)) / sum(map(abs, self.signature.weights))

    def to_frame(self) -> pd.DataFrame:
        """Return each published ``gene`` with its ``weight``, ``feature`` and ``status``."""
        genes = self.signature.genes
        return pd.DataFrame(
            {
                "gene": genes,
                "weight": self.signature.weights or np.nan,
                "feature": [self.matches.get(gene) for gene in genes],
                "status": [self.missed.get(gene, "matched") for gene in genes],
            }
        )


def match_signature(
    signature: Signature, features: Sequence[str], unusable: Collection[str] = ()
) -> MatchedSignature:
    """Match the genes of ``signature`` to ``features``, one to one.

    A gene matches under its own name, or under an unambiguous previous symbol, alias, Ensembl id
    or Entrez id in HGNC's table.

    Parameters
    ----------
    signature : Signature
        As published.
    features : sequence of str
        The feature names of a matrix.
    unusable : collection of str
        Those of ``features`` that are constant or mostly missing. Their genes count as missed.

    Returns
    -------
    MatchedSignature

    Raises
    ------
    UserError
        If no gene matches.

    Examples
    --------
    >>> matched = match_signature(Signature("old", ("STK6", "ESR1", "PGR")), ["AURKA", "ESR1"])
    >>> matched.matches, list(matched.missed)
    ({'STK6': 'AURKA', 'ESR1': 'ESR1'}, ['PGR'])
    """
    candidates = {feature: feature for feature in features}
    for feature, gene in match_feature_names(features, signature.genes).items():
        candidates.setdefault(gene, feature)
    matches: dict[str, str] = {}
    missed: dict[str, str] = {}
    for gene in signature.genes:
        if gene not in candidates:
            missed[gene] = "absent or ambiguous"
        elif candidates[gene] in unusable:
            missed[gene] = "constant or mostly missing"
        else:
            matches[gene] = candidates[gene]
    if not matches:
        raise UserError(
            f"No gene of the signature '{signature.name}' is a usable feature of the matrix.\n"
            f"  The signature has: {format_list(signature.genes)}\n"
            f"  The matrix has:    {format_list(features)}\n"
            "Use gene symbols, Ensembl ids or Entrez ids in both, or the same probe ids. Features "
            "that are constant or mostly missing are not usable."
        )
    return MatchedSignature(signature, matches, missed)


def read_signatures(path: str | Path) -> list[Signature]:
    """Read the signatures of a file.

    Parameters
    ----------
    path : str or Path
        A table with the column ``feature`` and, optionally, ``weight`` and ``signature``; a plain
        list of genes; or a GMT file, whose name must end in ``.gmt``. It may be compressed.

    Returns
    -------
    list of Signature
        In the file's order. A file of one signature gives it the file's name.

    Raises
    ------
    UserError
        If the genes or the weights have more than one reading.
    """
    path = Path(path)
    name = re.sub(r"(\.\w{2,7})?(\.gz|\.zip)?$", "", path.name, count=1)
    notes = NoteLog()
    rows: list[list[str]] = []
    separator = ""
    with open_data(path) as file:
        if file.format == "text":
            records, separator = read_records(file, notes)
            rows = [split_record(record) for _, record in records]
        elif file.format == "excel":
            if len(sheets := list_sheet_names(file)) > 1:
                raise UserError(
                    f"{path.name} has several sheets: {format_list(sheets, 8)}. Save the "
                    "signature's sheet as a file of its own."
                )
            file.stream.seek(0)
            records = iter_workbook_records(file, SheetSelector(min_column_count=1), notes)
            rows = [split_record(record) for _, record in records]
        is_table = file.format not in ("text", "excel")
    rows = [row for row in rows if any(row) and not _COMMENT.match(row[0])]

    if is_table:
        return _read_table(path, name)
    if not rows:
        raise UserError(f"{path.name} lists no genes. Write one gene on each line.")
    if ".gmt" in map(str.lower, path.suffixes):
        return _parse_gmt(rows, separator, path.name, notes)
    filled_rows = [[cell for cell in row if cell] for row in rows]
    if len(rows) == 1 and separator != "\t":
        return [_parse_list(filled_rows[0], name, path.name, notes)]
    if all(len(row) == 1 for row in filled_rows):
        return [_parse_list([row[0] for row in filled_rows], name, path.name, notes)]
    if len(rows) == 1:
        raise UserError(
            f"{path.name} is one line of tab-separated cells. If it is a GMT file, end its name "
            "in .gmt. Otherwise write one gene on each line."
        )
    return _read_table(path, name)


def _parse_list(cells: list[str], name: str, file_name: str, notes: NoteLog) -> Signature:
    """Return the signature in ``cells``, without a header and the title above it."""
    keys = [normalize_name(cell) for cell in cells[:5]]
    if any(pattern.fullmatch(key) for pattern in _WEIGHT_COLUMNS for key in keys):
        raise UserError(
            f"{file_name} has the header of a column of weights, but no rows of a gene and a "
            "weight. Give it the columns 'feature' and 'weight', and one row for each gene."
        )
    for index, key in enumerate(keys):
        if any(pattern.fullmatch(key) for pattern in _FEATURE_COLUMNS):
            if index:
                notes = notes.copy_with(
                    "format.preamble",
                    t"Skipped what is above the header: {format_list(cells[:index])}.",
                )
            cells = cells[index + 1 :]
            break
    return _build_signature(name, cells, None, file_name, notes)


def _parse_gmt(
    rows: list[list[str]], separator: str, file_name: str, notes: NoteLog
) -> list[Signature]:
    """Return one signature for each of ``rows``: a name, a description, then the genes."""
    layout = "Each line of a GMT file has a name, a description and the genes, separated by tabs."
    if separator == " ":
        raise UserError(f"{file_name} is separated by spaces. {layout}")
    if repeated := _find_repeated([row[0] for row in rows]):
        raise UserError(f"{file_name} has several sets named {format_list(repeated)}. Rename them.")
    signatures = []
    for name, *cells in rows:
        genes = [cell for cell in cells[1:] if cell]
        if not name or not genes:
            raise UserError(
                f"In {file_name}, the line '{format_list([name, *cells])}' has no name or no "
                f"genes. {layout}"
            )
        if cells[0] != name and cells[0] in get_approved_symbols():
            raise UserError(
                f"In {file_name}, the description of '{name}' is the gene {cells[0]}. {layout} "
                "Insert a description, such as 'na', after each name."
            )
        signatures.append(_build_signature(name, genes, None, file_name, notes))
    return signatures


def _read_table(path: Path, name: str) -> list[Signature]:
    table, notes = read_text_table(path)
    table = table.fillna("")
    table = table.loc[(table != "").any(axis=1)]
    weight_column = _find_column(table, _WEIGHT_COLUMNS, "weight", path.name)
    name_column = _find_column(table, _NAME_COLUMNS, "signature", path.name)
    feature_column = _find_column(table, _FEATURE_COLUMNS, "feature", path.name)
    other_columns = [
        column
        for column in table.columns
        if column not in (weight_column, name_column, feature_column)
        and not _is_row_number_column(column, table[column])
    ]
    # R writes the genes as row names, in a column without a name.
    if feature_column is None and weight_column is not None and len(other_columns) == 1:
        feature_column = other_columns.pop()
    if feature_column is None:
        raise UserError(
            f"{path.name} has no column of genes. Its header is: {format_list(table.columns, 8)}.\n"
            "Give it a header that names the columns 'feature' and, optionally, 'weight'. If it is "
            "a GMT file, end its name in .gmt."
        )
    if weight_column is None:
        _check_no_weights(table[other_columns], path.name)
    if other_columns:
        source = f"'{weight_column}'" if weight_column else "no column"
        notes.add(
            "signature.columns",
            t"Took the genes from '{feature_column}' and the weights from {source}, and ignored "
            t"{format_list(other_columns, 8)}.",
        )

    names = pd.Series(name, table.index) if name_column is None else table[name_column]
    if (names == "").any():
        raise UserError(f"{path.name} has rows with no '{name_column}'. Fill in every row.")
    signatures = []
    for signature_name, rows in table.groupby(names, sort=False):
        weights = None if weight_column is None else rows[weight_column].tolist()
        genes = rows[feature_column].tolist()
        signatures.append(_build_signature(str(signature_name), genes, weights, path.name, notes))
    return signatures


def _find_column(
    table: pd.DataFrame, patterns: Sequence[re.Pattern[str]], role: str, file_name: str
) -> str | None:
    """Return the only column that matches the first of ``patterns`` that any column matches."""
    # The table reader renames a repeated column to "weight (2)".
    keys = {column: normalize_name(re.sub(r" \(\d+\)$", "", column)) for column in table.columns}
    for pattern in patterns:
        columns = [column for column, key in keys.items() if pattern.fullmatch(key)]
        if len(columns) > 1:
            raise UserError(
                f"Several columns of {file_name} could hold the {role}s: {format_list(columns)}.\n"
                f"Rename the right one to '{role}', and give no other column that name."
            )
        if columns:
            return columns[0]
    return None


def _is_row_number_column(name: str, cells: pd.Series) -> bool:
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    is_unnamed = re.fullmatch(r"(unnamed\d*|index|no|row)?", normalize_name(name))
    return bool(is_unnamed and np.isfinite(numbers).all() and (np.diff(numbers) == 1).all())


def _check_no_weights(table: pd.DataFrame, file_name: str) -> None:
    """Raise ``UserError`` if a column of ``table`` has numbers, and is not named as an id."""
    numeric_columns = [
        column
        for column in table.columns
        if table[column].map(is_number).mean() > 0.5
        and not any(pattern.fullmatch(normalize_name(column)) for pattern in _FEATURE_COLUMNS)
    ]
    if numeric_columns:
        raise UserError(
            f"{file_name} has no column 'weight', but has numbers in "
            f"{format_list(numeric_columns)}.\nRename the column of signed weights to 'weight' "
            "(take the logarithm of hazard or odds ratios), or delete these columns to score the "
            "genes as a list without weights."
        )


def _build_signature(
    name: str, genes: list[str], weight_cells: list[str] | None, file_name: str, notes: NoteLog
) -> Signature:
    """Return the signature of ``genes`` and ``weight_cells``, which are aligned cells of text."""
    notes = NoteLog(notes)
    genes = restore_gene_names(genes, notes)
    is_blank = np.array([gene.lower() in MISSING_NUMBER_TOKENS for gene in genes], bool)
    if is_blank.all():
        raise UserError(f"{file_name} lists no genes for '{name}'.")
    if weight_cells is None:
        if is_blank.any():
            notes.add(
                "signature.blank_entries", t"Left out {is_blank.sum():,} entries that name no gene."
            )
        genes = [gene for gene, blank in zip(genes, is_blank, strict=True) if not blank]
        if repeated := _find_repeated(genes):
            notes.add(
                "signature.repeated_genes",
                t"Counted each repeated gene once: {format_list(repeated, 8)}.",
            )
        return Signature(name, tuple(dict.fromkeys(genes)), None, notes)

    if is_blank.any():
        raise UserError(
            f"{file_name} has {is_blank.sum():,} rows with no gene, with the weights "
            f"{format_list(np.array(weight_cells)[is_blank])}.\nFill in their genes, or delete "
            "these rows."
        )
    weights = _parse_weights(genes, weight_cells, file_name)
    if repeated := _find_repeated(genes):
        raise UserError(
            f"{file_name} has several weights for {format_list(repeated)}.\nKeep one row for each "
            "gene. If the rows are probes of one gene, add up their weights."
        )
    is_non_gene = np.array([normalize_name(gene) in _NON_GENE_ROWS for gene in genes])
    is_unused = (weights == 0) | is_non_gene
    if is_unused.all():
        raise UserError(f"{file_name} has no gene with a non-zero weight for '{name}'.")
    if is_unused.any():
        unused = format_list(np.array(genes)[is_unused], 8)
        notes.add(
            "signature.unused_rows",
            t"Left out rows that are not genes or have a weight of 0: {unused}.",
        )
    used_genes = np.array(genes)[~is_unused].tolist()
    return Signature(name, tuple(used_genes), tuple(weights[~is_unused].tolist()), notes)


def _parse_weights(genes: list[str], weight_cells: list[str], file_name: str) -> np.ndarray:
    cells = make_string_array(weight_cells)
    weights, _ = parse_numbers(cells, detect_decimal_mark(cells), np.float64)
    invalid = [f"{genes[i]} ('{weight_cells[i]}')" for i in np.flatnonzero(~np.isfinite(weights))]
    if invalid:
        raise UserError(
            f"{file_name} has {len(invalid):,} weights that are blank or not plain numbers: "
            f"{format_list(invalid)}.\nWrite a number with a decimal point for each, or 0 for a "
            "gene that is not part of the score, such as a reference gene."
        )
    return weights


def _find_repeated(names: Sequence[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]
