"""Genotype counts from the columns in which ANNOVAR and VEP write them."""

import re

import pandas as pd

from oncobench.data.variants.columns import normalize_column_name

GENOTYPES = ["het", "hom", "ref"]

# ANNOVAR's csv joins its Otherinfo fields with tabs, and VEP may write `P1:HET,P2:HOM`.
_WORD = re.compile(r"(?:^|[\t:])(het|hom)(?:(?:ero|o)zygous|_?alt|_?(ref))?(?=[,\t]|$)", re.I)
_ALLELES = re.compile(r"(?:^|\t)(\d+)[/|](\d+)(?=[:\t]|$)")


def _parse_zygosity_words(cell: str) -> list[str]:
    return [(reference or word).lower() for word, reference in _WORD.findall(cell)]


def _parse_alleles(cell: str) -> list[str]:
    genotypes = []
    for first, second in _ALLELES.findall(cell):
        if first != second:
            genotypes.append("het")
        elif first == "0":
            genotypes.append("ref")
        else:
            genotypes.append("hom")
    return genotypes


def find_genotype_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns of ``table`` whose names indicate genotypes."""
    pattern = r"zyg(osity)?|gt|genotype|otherinfo.*"
    return [name for name in table if re.fullmatch(pattern, normalize_column_name(name))]


def count_genotypes(columns: pd.DataFrame) -> pd.DataFrame:
    """Count each row's heterozygous, homozygous and reference calls.

    A VCF's genotypes (``0/1:12,9``) count once for each person. ``het`` and ``hom`` are read only
    in rows without those, since ANNOVAR can write both for one call.
    """
    text = columns.select_dtypes(exclude="number").astype("str").fillna("")
    cells = ("\t".join(row) for row in text.to_numpy())
    genotypes_by_row = (_parse_alleles(cell) or _parse_zygosity_words(cell) for cell in cells)
    counts = [
        [row_genotypes.count(genotype) for genotype in GENOTYPES]
        for row_genotypes in genotypes_by_row
    ]
    return pd.DataFrame(counts, columns.index, GENOTYPES)
