"""Resolve feature names to the human genes that they denote, using the HGNC table."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import bdtrc

from oncobench.io.identifiers import get_approved_symbols, is_accession, load_genes

# The last alternative is R's spelling of DepMap's "TP53 (7157)".
_ENTREZ_SUFFIX = re.compile(r"(.+?)(?:\|(\d+)| \((\d+)\)|\.\.(\d+)\.)")
_BARE_NUMBER = re.compile(r"X?([1-9]\d{0,8})", re.ASCII)
_ENSEMBL_GENE = re.compile(r"(ENSG\d{11})(\.\d+)?")
# HGNC lists these as previous symbols or aliases, but a column so named is usually a clinical
# variable, a serum or immunohistochemistry marker, or a numbered component.
_NON_GENE_NAME = re.compile(
    r"HER-?2.*|KI-?67|MIB-?1|PD-?L?-?[12]|CA-?\d[\d-]+|CYFRA.*|HBA1C|CK\d+|CD\d+|TTF-?1|P\d+"
    r"|CEA|PSA|AGE|SEX|RACE|BMI|LDH|ALP|ALT|AST|GGT|HCG|TSH|FSH|NSE|SCC|ESR|WBC|RBC|PLT|HGB|MCV"
    r"|TMB|MSI|MSS|HRD|MMR|TNM|DFS|PFS|RFS|DSS|DFI|PFI|MRD|NPI|PNI|LVI|FAB|ASA|CAD|CKD|HTN|AML"
    r"|ALL|CLL|CML|MDS|HCC|RCC|CRC|GBM|DCIS|COPD|HPV\d*|PAM50|ACC|ADC|ADL|CRS|TAX|TTD"
    r"|(PC|IC|LV|NMF|DIM|COMP|VAR|FEAT|GENE|SBS|SIG|[A-Z]?)-?\d+"
)
_MAX_CHANCE_PROBABILITY = 1e-4


@dataclass(frozen=True)
class _GeneIndex:
    """Approved symbols, indexed by each other kind of identifier."""

    by_previous_symbol: dict[str, set[str]]
    by_alias: dict[str, set[str]]
    by_ensembl_id: dict[str, set[str]]
    by_entrez_id: dict[str, str]

    def get_candidates(self, symbol: str) -> set[str]:
        """Return the genes that have ``symbol`` as a previous symbol or an alias."""
        return self.by_previous_symbol.get(symbol, set()) | self.by_alias.get(symbol, set())


@cache
def _build_gene_index() -> _GeneIndex:
    previous, aliases, ensembl = defaultdict(set), defaultdict(set), defaultdict(set)
    entrez = {}
    for gene in load_genes():
        for symbol in filter(None, gene.previous_symbols.split("|")):
            previous[symbol].add(gene.symbol)
        for symbol in filter(None, gene.aliases.split("|")):
            aliases[symbol].add(gene.symbol)
        if gene.ensembl_id:
            ensembl[gene.ensembl_id].add(gene.symbol)
        if gene.entrez_id:
            entrez[gene.entrez_id] = gene.symbol
    return _GeneIndex(dict(previous), dict(aliases), dict(ensembl), entrez)


def split_entrez_suffix(name: str) -> tuple[str, str | None]:
    """Split ``TP53|7157`` or ``TP53 (7157)`` into symbol and id. Other names have the id None."""
    if match := _ENTREZ_SUFFIX.fullmatch(name):
        symbol, entrez_id = match[1], match[2] or match[3] or match[4]
        if match[2] or is_accession(f"{symbol} ({entrez_id})"):
            return symbol, entrez_id
    return name, None


def resolve_genes(
    first_names: Collection[str], second_names: Collection[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Map the unambiguous names of two feature lists to their genes' approved symbols.

    The lists are resolved together, since each is evidence on whether the other's bare numbers
    are Entrez ids.
    """
    first_genes = _resolve_names(first_names)
    second_genes = _resolve_names(second_names)
    first_numbers = _resolve_numbers(first_names, second_genes.values())
    second_numbers = _resolve_numbers(second_names, first_genes.values())
    return first_genes | first_numbers, second_genes | second_numbers


def _resolve_names(names: Iterable[str]) -> dict[str, str]:
    """Resolve symbols, Ensembl ids and names with an Entrez suffix."""
    index = _build_gene_index()
    approved = get_approved_symbols()
    genes: dict[str, str] = {}
    alternative_symbols = {}
    for name in names:
        # HGNC's symbols are capitals, apart from "orf". This excludes words such as "met".
        symbol = name.replace("orf", "ORF").replace(".", "-")
        if symbol in approved:
            genes[name] = symbol
        elif gene := _resolve_accession(name, index):
            genes[name] = gene
        elif _is_usable_alternative(symbol, index):
            alternative_symbols[name] = symbol

    for name, symbol in alternative_symbols.items():
        candidates = index.get_candidates(symbol)
        if len(candidates) == 1:
            (genes[name],) = candidates
    # CDC2 was CDK1's symbol and is an alias of POLD1. It is CDK1 if the list has POLD1 as well.
    listed_genes = set(genes.values())
    for name, symbol in alternative_symbols.items():
        candidates = index.get_candidates(symbol) - listed_genes
        if len(candidates) == 1 and candidates == index.by_previous_symbol.get(symbol):
            (genes[name],) = candidates

    # In a list from an old annotation, a reused symbol may still denote its former gene.
    if any(symbol in index.by_previous_symbol for symbol in alternative_symbols.values()):
        listed_genes = set(genes.values())
        for symbol in approved & index.by_previous_symbol.keys() & genes.keys():
            if not index.by_previous_symbol[symbol] <= listed_genes:
                del genes[symbol]
    return genes


def _is_usable_alternative(symbol: str, index: _GeneIndex) -> bool:
    """Return whether ``symbol`` is a previous symbol or an alias, and unlikely to be clinical."""
    if symbol in index.by_previous_symbol:
        is_specific = len(symbol) >= 3
    elif symbol in index.by_alias:
        # Thousands of aliases are short abbreviations or words: ER, NPI, RACE, TRAIL.
        is_specific = len(symbol) >= 4 and any(map(str.isdigit, symbol))
    else:
        return False
    return is_specific and not _NON_GENE_NAME.fullmatch(symbol)


def _resolve_accession(name: str, index: _GeneIndex) -> str | None:
    """Resolve an Ensembl gene id, or a name whose symbol agrees with its Entrez suffix."""
    if match := _ENSEMBL_GENE.fullmatch(name):
        candidates = index.by_ensembl_id.get(match[1], set())
        return min(candidates) if len(candidates) == 1 else None
    symbol, entrez_id = split_entrez_suffix(name)
    if entrez_id is None:
        # R writes TP53|7157 as TP53.7157.
        symbol, _, entrez_id = name.rpartition(".")
        if len(entrez_id) < 3:
            return None
    gene = index.by_entrez_id.get(entrez_id)
    if gene is None:
        return None
    symbol = symbol.upper().replace(".", "-")
    is_consistent = symbol in (gene, "?", f"LOC{entrez_id}") or gene in index.get_candidates(symbol)
    return gene if is_consistent else None


def _resolve_numbers(names: Iterable[str], other_genes: Iterable[str]) -> dict[str, str]:
    """Resolve bare numbers, if they are Entrez ids far more often than such numbers would be."""
    numbers = {name: match[1] for name in names if (match := _BARE_NUMBER.fullmatch(name))}
    if not numbers:
        return {}
    by_entrez_id = _build_gene_index().by_entrez_id
    genes = {name: by_entrez_id[text] for name, text in numbers.items() if text in by_entrez_id}
    values = np.unique([int(text) for text in numbers.values()])
    are_row_numbers = len(values) > (np.ptp(values) + 1) / 2
    if are_row_numbers or len(genes) < len(numbers) / 2:
        return {}
    other_symbols = set(other_genes)
    other_ids = [text for text, symbol in by_entrez_id.items() if symbol in other_symbols]
    if _is_enriched(values, by_entrez_id) or _is_enriched(values, other_ids):
        return genes
    return {}


def _is_enriched(values: np.ndarray, entrez_ids: Iterable[str]) -> bool:
    """Test whether ``values`` are in ``entrez_ids`` more often than the adjacent integers are."""
    ids = np.sort([int(text) for text in entrez_ids])
    hit_count = np.isin(values, ids).sum()
    if hit_count == 0:
        return False
    lower = np.maximum(values - 100, 1)
    upper = values + 101
    density = (np.searchsorted(ids, upper) - np.searchsorted(ids, lower)) / (upper - lower)
    return bool(bdtrc(hit_count - 1, len(values), density.mean()) < _MAX_CHANCE_PROBABILITY)
