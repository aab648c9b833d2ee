"""The HGNC table and the accession patterns."""

import pytest

from oncobench.io.identifiers import (
    Gene,
    get_alternative_symbols,
    get_approved_symbols,
    is_accession,
    load_genes,
)

ACCESSIONS = [
    *("ENSG00000141510", "ENSG00000141510.17", "ENSMUST00000108658.2", "ENSG00000182378.14_PAR_Y"),
    *("NM_000546.6", "XP_011522296", "P04637", "P04637-2", "A0A024R161", "LOC123"),
    *("cg00001237", "cg00001237_TC21", "ch.2.30415474F", "ch.X.97129969R_BC21", "ILMN_1343291"),
    *("1007_s_at", "X1007_s_at", "AFFX-BioB-5_at", "M27891_at", "HG1612-HT1612_at", "2824546_st"),
    *("A_23_P100001", "rs334", "rs1042522_G", "OID20790", "seq.10000.28", "MIMAT0000076"),
    *("hsa-miR-21-5p", "hsa-mir-21", "hsa.let.7a.1", "miR-155", "RP11-1A2.3", "AC012345.1"),
    *("TP53|7157", "?|100130426", "C1orf43|25912", "TP53 (7157)", "EGFR (1956)", "A1BG (1)"),
    *("AR (367)", "GENE1 (37)"),
]
OTHER_NAMES = [
    *("", "v17", "G12", "GENE1", "TP53", "7157", "age", "age_at", "treated_at", "1_st", "rs1"),
    *("LOC", "LOC1", "seq.1", "cg", "ch.1", "P001", "S00001", "GSM123456", "TCGA-A1-A0SH"),
    *("Age (2019)", "FIGO (2009)", "WHO (2016)", "OS (60)", "HER2 (2018)", "KI67 (14)", "T1 (12)"),
    *("ER|PR", "sex|1", "outlet_1", "pre_let_1", "BMI (kg/m2)", "week12_at"),
]


@pytest.mark.parametrize("name", ACCESSIONS)
def test_accession_is_recognised(name):
    assert is_accession(name)


@pytest.mark.parametrize("name", OTHER_NAMES)
def test_other_name_is_not_an_accession(name):
    assert not is_accession(name)


def test_symbols_are_upper_cased_and_exclude_the_header():
    approved = get_approved_symbols()
    assert {"A1BG", "TP53", "NDC80", "C1ORF21", "ZZZ3"} <= approved
    assert approved.isdisjoint({"", "SYMBOL", "KNTC2", "C1orf21"})


def test_alternative_symbols_include_previous_symbols_and_aliases():
    alternatives = get_alternative_symbols()
    assert {"KNTC2", "HER2", "P53", "SEPT2"} <= alternatives
    assert alternatives.isdisjoint({"", "PREV_SYMBOL", "NDC80"})


def test_load_genes_returns_aligned_fields():
    genes = load_genes()
    assert len(genes) == 45_040
    assert Gene("TP53", "", "P53|LFS1", "7157", "ENSG00000141510") in genes
