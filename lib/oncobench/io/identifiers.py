"""Feature identifiers: HGNC's gene symbols, and the accession formats of databases and arrays."""

import gzip
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

HGNC_TABLE_PATH = Path(__file__).parent / "hgnc" / "genes.tsv.gz"

_ACCESSION_PATTERNS = {
    "Ensembl": r"ENS[A-Z]{0,6}[GTPE]R?\d{10,11}(\.\d+)?(_\d+)?(_PAR_Y|_at)?",
    "RefSeq": r"[NX][MRP]_\d{6,9}(\.\d+)?",
    "UniProt": r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})(-\d{1,2})?",
    "Illumina methylation": r"(cg\d{8}|ch\.(\d\d?|[XY])\.\d+[FR]|rs\d{3,})(_[TB][CO][12]\d+)?",
    "Illumina expression": r"ILMN_\d{4,}",
    # The prefix of capitals and digits excludes names such as age_at.
    "Affymetrix": r"(AFFX[-.][\w./-]+|[A-Z]{0,3}\d{3,}([-.]HT\d+)?(_[a-z]+\d*){0,3})_(at|st)",
    "Affymetrix transcript cluster": r"TC[\dXY]{8,10}\.(hg|mm)\.\d",
    "Agilent": r"A_\d\d_P\d{4,}",
    "dbSNP with an allele": r"rs\d{3,}_[ACGT]+",
    "miRBase name": r"([a-z]{3}[-._]mi[Rr][-._]?\d|miR[-._]\d|([a-z]{3}[-._])?let[-._]7)[\w.*-]*",
    "miRBase accession": r"MI(MAT)?0\d{6}",
    "Olink": r"OID\d{5}",
    "SomaScan": r"seq\.\d{4,5}\.\d{1,3}",
    "NCBI uncharacterised locus": r"LOC\d{3,}",
    "clone library": r"(RP\d{1,2}|CT[A-D]|GS1|KB|LA16c|CH\d{2,3})[-.]\d+[A-Z]\d+\.\d+",
    "GenBank clone": r"((A[CDFJLP]|BX|C[RTU]|F[OP])\d{6}|[UZ]\d{5})\.\d+",
    "TCGA": r"(\?|[A-Z][A-Z\d.@_-]*(orf\d+[A-Z\d-]*)?)\|[1-9]\d*",
}
_ACCESSION = re.compile("|".join(_ACCESSION_PATTERNS.values()), re.ASCII)
_DEPMAP_NAME = re.compile(r"([A-Z][A-Z\d.@_-]*(?:orf\d+[A-Z\d-]*)?) \(([1-9]\d*)\)", re.ASCII)
_CLINICAL_MARKER = re.compile(r"KI-?67|HER-?2|CA-?\d[\d-]+|PD-?L1|ICD-?O?-?\d+|[A-Z]\d+")


class Gene(NamedTuple):
    """A row of the HGNC table, upper-cased. A missing value is an empty string."""

    symbol: str
    #: Separated by ``|``, as ``aliases`` are.
    previous_symbols: str
    aliases: str
    entrez_id: str
    ensembl_id: str


@cache
def _load_columns() -> list[list[str]]:
    """Return the columns of the HGNC table, in the order of the fields of ``Gene``."""
    text = gzip.decompress(HGNC_TABLE_PATH.read_bytes()).decode().upper()
    cells = text.removesuffix("\n").replace("\n", "\t").split("\t")
    column_count = len(Gene._fields)
    return [cells[column_count + index :: column_count] for index in range(column_count)]


def load_genes() -> list[Gene]:
    """Return every approved human gene."""
    return list(map(Gene, *_load_columns(), strict=True))


@cache
def get_approved_symbols() -> frozenset[str]:
    """Return HGNC's approved symbols, upper-cased."""
    return frozenset(_load_columns()[0])


@cache
def get_alternative_symbols() -> frozenset[str]:
    """Return HGNC's previous symbols and aliases, upper-cased.

    Some are also the approved symbol of another gene, and some are clinical terms (ER, PSA).
    """
    _, previous_symbols, aliases, _, _ = _load_columns()
    symbols = "|".join([*previous_symbols, *aliases]).split("|")
    return frozenset(map(str.strip, symbols)) - {""}


@cache
def _get_genes_by_entrez_id() -> dict[str, Gene]:
    return {gene.entrez_id: gene for gene in load_genes() if gene.entrez_id}


def is_accession(name: str) -> bool:
    """Return whether ``name`` is an id of a gene, transcript, probe, protein, variant or miRNA.

    The test is case-sensitive. Sample ids such as ``P00001`` have UniProt's format, and match.
    """
    if _ACCESSION.fullmatch(name):
        return True
    match = _DEPMAP_NAME.fullmatch(name)
    return match is not None and _is_symbol_with_entrez_id(match[1], match[2])


def _is_symbol_with_entrez_id(symbol: str, number: str) -> bool:
    """Distinguish ``EGFR (1956)`` from a year or a cut-off, as in ``FIGO (2009)``, ``OS (60)``."""
    could_be_clinical = len(number) < 4 or (len(number) == 4 and "1950" <= number < "2050")
    if not could_be_clinical:
        return True
    gene = _get_genes_by_entrez_id().get(number)
    if gene and symbol.upper() in (gene.symbol, *gene.previous_symbols.split("|")):
        return True
    return any(map(str.isdigit, symbol)) and not _CLINICAL_MARKER.fullmatch(symbol)
