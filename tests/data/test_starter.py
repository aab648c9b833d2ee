import hashlib
import importlib
import zipfile

import numpy as np
import pandas as pd
import pytest

from oncobench.data import load_cohort, load_cohorts, load_table
from oncobench.data.catalogue import STARTER, load_entries, matrix_cache
from oncobench.errors import UserError
from oncobench.paths import SCRIPTS


@pytest.fixture(scope="module")
def cohorts(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONCOBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield {cohort.name: cohort for cohort in load_cohorts(["starter/*"])}


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    return importlib.import_module("build_starter")


def test_starter_data_is_small_and_has_licences_and_credits():
    assert sum(path.stat().st_size for path in STARTER.rglob("*")) < 8e6
    for entry in load_entries().values():
        if entry.packaged:
            directory = (STARTER / entry.packaged).parent
            assert len((directory / "LICENSE").read_text("utf-8")) > 1000
            notice = (directory / "README.md").read_text("utf-8")
            expected_texts = (entry.credit, entry.wheel["sha256"], entry.source.caveat)
            assert all(fact in notice for fact in expected_texts), entry.name


def test_class_sizes_match_published_counts(cohorts):
    pam50 = {"LumA": 419, "LumB": 140, "Basal": 130, "Her2": 46, "Normal": 34}
    khan = {"EWS": 29, "RMS": 25, "NB": 18, "BL": 11}
    assert len(cohorts) == 6
    for name, cohort in cohorts.items():
        assert cohort.y.value_counts().to_dict() == (pam50 if "BRCA" in name else khan)
        assert cohort.dropped == {}
        assert cohort.X.notna().all(axis=None)


def test_marker_genes_match_subtypes(cohorts):
    def compute_class_means(name, feature):
        return cohorts[name].X[feature].groupby(cohorts[name].y).mean()

    assert compute_class_means("starter/BRCA/rnaseq_log", "ESR1").idxmin() == "Basal"
    assert compute_class_means("starter/BRCA/rnaseq_log", "ERBB2").idxmax() == "Her2"
    assert compute_class_means("starter/BRCA/rnaseq_percentile", "GATA3").idxmin() == "Basal"
    assert compute_class_means("starter/BRCA/mirna", "hsa-mir-18a").idxmax() == "Basal"


def test_second_load_uses_matrix_cache(cohorts, monkeypatch):
    monkeypatch.delattr(matrix_cache, "read_numeric_frame")
    reloaded = load_cohort("starter/SRBCT/array")
    pd.testing.assert_frame_equal(reloaded.X, cohorts["starter/SRBCT/array"].X)
    text = pd.read_csv(STARTER / "srbct/array.tsv.gz", sep="\t", index_col=0)
    np.testing.assert_allclose(reloaded.X, text.T.loc[reloaded.X.index], rtol=1e-6)


def test_starter_tables_have_expected_contents():
    patients = load_table("starter/metabric")
    assert (len(patients), patients["died"].sum(), len(patients.columns)) == (1904, 1103, 11)
    assert patients.groupby("er_ihc")["hormone_therapy"].mean().idxmax() == 1
    variants = load_table("starter/variants")
    assert (len(variants), variants["true_label"].sum()) == (20361, 13626)
    assert (variants["SAV_coords"].str.split().str[0] == variants["protein"]).all()


def test_open_wheel_rejects_wrong_checksum(script, tmp_path):
    wheel = tmp_path / "Some_Data-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("table.csv", "x")
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    with script.open_wheel({"requirement": "some-data==1.0", "sha256": digest}, tmp_path) as opened:
        assert opened.namelist() == ["table.csv"]
    with pytest.raises(UserError, match="SHA-256"):
        script.open_wheel({"requirement": "some-data==1.0", "sha256": "0" * 64}, tmp_path)


def test_build_rescales_values_and_checks_class_sizes(script, tmp_path):
    X = script.to_xena_scale(pd.DataFrame({"gene": [np.log2(7), np.log2(0.5), 0]}, ["a", "b", "c"]))
    np.testing.assert_allclose(X["gene"], [3, np.log2(1.5), 0])
    script.write_matrix(X, tmp_path / "matrix.tsv.gz", 2)
    assert (tmp_path / "matrix.tsv.gz").read_bytes()[4:8] == bytes(4)  # gzip's time stamp.
    with pytest.raises(ValueError, match="sizes"):
        script.write_labels(pd.Series([1, 2, 3, 4]), script.SRBCT, tmp_path / "labels.tsv")


def test_load_cohorts_raises_if_all_cohorts_are_too_small(monkeypatch):
    monkeypatch.setattr("oncobench.data.catalogue.loading.MIN_SAMPLES", 100)
    with pytest.raises(UserError, match="No cohort has 100 labelled samples: starter/SRBCT/array"):
        load_cohorts(["starter/SRBCT/*"])
