"""Matching a new file's feature names to a model's."""

import numpy as np
import pytest

from oncobench.io import feature_matching
from oncobench.io.feature_matching import match_feature_names
from oncobench.io.identifiers import load_genes

EQUIVALENT_NAMES = [
    ("Age", "age"),
    ("HLA.DRA", "HLA-DRA"),
    ("X1007_s_at", "1007_s_at"),
    ("ENSG00000141510.17", "ENSG00000141510.3"),
    ("NM_000546.6", "NM_000546"),
    ("GENE1 (37)", "GENE1"),
    ("GENE1..37.", "GENE1"),
    ("TP53|7157", "TP53"),
    ("TP53.7157", "TP53"),
    ("TP53|7157", "TP53 (7157)"),
    ("?|7157", "TP53"),
    ("cg00001237_TC21", "cg00001237"),
    ("KNTC2", "NDC80"),
    ("KNTC2|10403", "NDC80"),
    ("KNTC2", "HEC1"),
    ("C10orf54", "VSIR"),
    ("MLL", "KMT2A"),
    ("ENSG00000080986.13", "KNTC2"),
    ("ENSG00000141510", "TP53 (7157)"),
]
DIFFERENT_NAMES = [
    ("SEX", "PLXNA3"),
    ("sex", "PLXNA3"),
    ("RACE", "AMACR"),
    ("ER", "ESR1"),
    ("PR", "PGR"),
    ("HER2", "ERBB2"),
    ("CD20", "MS4A1"),
    ("PC1", "PCSK1"),
    ("T", "TBXT"),
    ("met", "ENSG00000105976"),
    ("CD4+", "CD4-"),
    ("PSA (12)", "PSA"),
    ("GENE1 (37)", "ACADVL"),  # 37 is ACADVL's Entrez id.
    ("GENE1 (37)", "GENE1 (38)"),
    ("AK3", "AK4"),  # AK3 is an approved symbol, and a previous symbol of AK4.
    ("AK3|205", "AK3"),  # 205 is AK4's Entrez id.
    ("MLL4", "KMT2B"),  # MLL4 is an alias of KMT2D too.
    ("cg00001237_TC21", "cg00001238"),
]


@pytest.mark.parametrize(("first", "second"), EQUIVALENT_NAMES)
def test_equivalent_names_match_in_both_directions(first, second):
    assert match_feature_names([first, "MYC"], [second, "MYC"]) == {first: second}
    assert match_feature_names([second, "MYC"], [first, "MYC"]) == {second: first}


@pytest.mark.parametrize(("first", "second"), DIFFERENT_NAMES)
def test_different_names_match_in_neither_direction(first, second):
    assert match_feature_names([first], [second]) == {}
    assert match_feature_names([second], [first]) == {}


@pytest.mark.parametrize(
    ("present", "expected"),
    [
        (["KNTC2", "NDC80"], ["NDC80", "MYC"]),
        (["KNTC2", "HEC1"], ["NDC80"]),
        (["KNTC2"], ["NDC80", "ENSG00000080986"]),
        (["Age", "AGE"], ["age"]),
        (["GENE1 (37)", "GENE1 (38)"], ["GENE1"]),
        (["cg00001237", "cg00001237_TC21"], ["cg00001237", "cg00001238"]),
    ],
)
def test_ambiguous_or_already_present_target_is_not_matched(present, expected):
    assert match_feature_names(present, expected) == {}


def test_replicate_probes_map_to_one_site():
    replicates = ["cg00001237_TC21", "cg00001237_TC22"]
    assert match_feature_names(replicates, ["cg00001237"]) == dict.fromkeys(
        replicates, "cg00001237"
    )


def test_previous_symbol_that_is_also_an_alias_needs_the_other_gene_in_the_list():
    assert match_feature_names(["CDC2"], ["CDK1"]) == {}
    assert match_feature_names(["CDC2", "POLD1"], ["CDK1"]) == {"CDC2": "CDK1"}


def test_reused_symbol_is_ambiguous_in_a_list_with_previous_symbols():
    ak3_id = "ENSG00000147853"
    assert match_feature_names(["AK3", "NDC80"], [ak3_id]) == {"AK3": ak3_id}
    assert match_feature_names(["AK3", "KNTC2"], [ak3_id]) == {}
    assert match_feature_names(["AK3", "KNTC2", "AK4"], [ak3_id]) == {"AK3": ak3_id}


def test_entrez_ids_match_a_panel_in_both_directions():
    symbols = {"7157": "TP53", "2099": "ESR1", "2064": "ERBB2", "4609": "MYC"}
    entrez_ids = {symbol: entrez_id for entrez_id, symbol in symbols.items()}
    assert match_feature_names(list(symbols), entrez_ids) == symbols
    assert match_feature_names(list(entrez_ids), symbols) == entrez_ids


def test_entrez_ids_match_a_whole_genome_but_row_numbers_do_not():
    symbols = {gene.entrez_id: gene.symbol for gene in load_genes() if gene.entrez_id}
    rng = np.random.default_rng(0)
    entrez_ids = rng.choice(list(symbols), 50, replace=False).tolist()
    assert match_feature_names(entrez_ids, symbols.values()) == {i: symbols[i] for i in entrez_ids}
    for row_numbers in (range(1, 13), range(1, 5001), rng.choice(10_000, 50, replace=False)):
        assert match_feature_names(list(map(str, row_numbers)), symbols.values()) == {}


def test_gene_table_is_not_read_when_nothing_is_missing(monkeypatch):
    monkeypatch.delattr(feature_matching, "resolve_genes")
    assert match_feature_names(["TP53", "KNTC2"], ["TP53"]) == {}
