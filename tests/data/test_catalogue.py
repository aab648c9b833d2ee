import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

from oncobench.data import catalogue, load_cohort, load_cohorts, load_table, source
from oncobench.data.catalogue import load_entries, match_names
from oncobench.data.catalogue.configurations import (
    DERIVED,
    center_genes,
    compute_percentiles,
    discretize_copy_ratios,
)
from oncobench.errors import UserError

MODALITIES = {"CNV", "RNA-seq", "miRNA", "RPPA", "Mutation", "Methylation", "Array", "Exon"}


def test_entries_have_source_checksum_terms_and_caveat():
    for name, entry in load_entries().items():
        assert entry.credit and entry.terms and entry.source.caveat, name
        assert entry.source.data != "your data", name
        assert entry.source.configuration == name.rpartition("/")[2]
        checksums = [entry.wheel["sha256"]] if entry.packaged else [f.sha256 for f in entry.files]
        assert checksums and all(file.size for file in entry.files), name
        if not name.startswith("paper"):  # Its publishers pin no version.
            assert all(re.fullmatch("[0-9a-f]{64}", digest) for digest in checksums), name
            assert all(re.match("https://.*/[0-9a-f]{40}/", file.url) for file in entry.files), name
        assert not entry.derive or entry.derive in DERIVED
        if not entry.is_table:
            assert entry.source.modality in MODALITIES, name
            assert entry.source.cancer and entry.source.labels_from, name


def test_files_have_one_checksum_and_one_conversion_per_recipe():
    files = {file for entry in load_entries().values() for file in entry.files}
    assert len({file.path for file in files}) == len(files)
    jobs = {(e.convert, file) for e in load_entries().values() if e.convert for file in e.files}
    assert len({(recipe, catalogue.get_cancer_code(file)) for recipe, file in jobs}) == len(jobs)


def test_open_pattern_matches_subtype_cohorts_of_twenty_cancers():
    subtyped = [load_entries()[name] for name in match_names(["open/*"])]
    assert {entry.labels for entry in subtyped} == {"open-tables/tcga_subtypes"}
    assert len({entry.source.cancer for entry in subtyped}) == 20


def test_source_flags_label_selection_and_substitutes():
    names = set(match_names(["starter*", "open*"]))

    def get_names_with_flag(flag):
        return {name for name in names if getattr(source(name), flag)}

    starter_rnaseq = match_names(["starter/BRCA/rnaseq_*"])
    assert get_names_with_flag("label_selected") == {*starter_rnaseq, "starter/BRCA/methylation"}
    assert get_names_with_flag("defines_labels") == {
        *starter_rnaseq,
        *match_names(["open/LUSC/array_*"]),
        *match_names(
            f"open/{cancer}/rnaseq_*"
            for cancer in ("BLCA", "BRCA", "HNSC", "KIRC", "LAML", "LUSC", "PCPG", "THCA")
        ),
        *match_names(["open/*/expression_panel", "open/ACC/methylation", "open/GBM/methylation"]),
    }
    assert names - get_names_with_flag("substitute") == {"open-tables/metabric_clinical"}


def test_match_keeps_pattern_order_without_duplicates():
    assert match_names(["open/BRCA/rppa_rbn", "open/BRCA/rppa*"]) == [
        "open/BRCA/rppa_rbn",
        "open/BRCA/rppa",
    ]


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [("starter/brca/mirna", "starter/BRCA/mirna"), ("open/GBM/mutaton", "open/GBM/mutation")],
)
def test_unknown_name_error_suggests_nearest_name(typed, nearest):
    for call in (lambda: match_names(["starter/*", typed]), lambda: load_cohort(typed)):
        with pytest.raises(UserError, match=f"nearest name is {nearest}"):
            call()


def test_loaders_reject_entries_of_other_kind():
    with pytest.raises(UserError, match="load_table"):
        load_cohort("starter/metabric")
    with pytest.raises(UserError, match="load_table"):
        load_cohorts(["starter/metabric"])
    with pytest.raises(UserError, match="load_cohort"):
        load_table("starter/BRCA/mirna")


def test_derived_configurations_match_reference_values():
    X = pd.DataFrame(np.random.default_rng(0).poisson(2, (5, 9)), dtype="float32")
    X.iloc[0, 0] = np.nan
    ranks = rankdata(X, "min", axis=1, nan_policy="omit") - 1
    np.testing.assert_allclose(
        compute_percentiles(X), 100 * ranks / [[7], [8], [8], [8], [8]], 1e-6
    )
    np.testing.assert_allclose(center_genes(X), X.to_numpy() - np.nanmean(X, axis=0), atol=1e-6)
    ratios = pd.DataFrame([[-1.5, -0.4, -0.05, 0, 0.09, 0.2, 1.1, np.nan]], dtype="float32")
    np.testing.assert_array_equal(discretize_copy_ratios(ratios), [[-2, -1, 0, 0, 0, 1, 2, np.nan]])
