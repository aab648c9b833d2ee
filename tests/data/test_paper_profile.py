"""The paper profile's files, laid out as their publishers do and served on loopback."""

import gzip
import io
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest

from oncobench import Grid, installation
from oncobench.data import catalogue, load_cohort, load_table
from oncobench.data.catalogue import checksums, mapped
from oncobench.errors import UserError
from oncobench.paths import get_cache_directory
from oncobench.runner import parameters, plan

SAMPLES = [f"TCGA-A1-{number:04d}-01" for number in range(80)]
VALUES = np.random.default_rng(0).normal(size=(80, 6)).round(3)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Point the whole catalogue at a local server, and return a function that fills it."""
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("ONCOBENCH_CHECKSUMS", str(tmp_path / "checksums"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        for name, entry in catalogue.load_entries().items():
            files = tuple(replace(file, url=f"{site}/{file.path}") for file in entry.files)
            monkeypatch.setitem(catalogue.load_entries(), name, replace(entry, files=files))

        def write_file(name, content):
            path = tmp_path / "site" / catalogue.get_entry(name).files[0].path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            return path

        yield write_file
        server.shutdown()


def to_gzipped_tsv(table):
    return gzip.compress(table.to_csv(sep="\t").encode())


def make_tar(members):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def publish_rppa(publish, values=VALUES):
    subtypes = pd.DataFrame({"Subtype_Selected": ["BRCA.LumA", "BRCA.Basal"] * 40}, SAMPLES)
    publish("paper-tables/tcga_subtypes", to_gzipped_tsv(subtypes.rename_axis("sampleID")[::-1]))
    matrix = pd.DataFrame(values.T, list("ABCDEF"), SAMPLES).rename_axis("sample")
    return publish("paper/BRCA/rppa", to_gzipped_tsv(matrix))


def test_xena_cohort_reloads_without_source_file(publish):
    served_path = publish_rppa(publish)
    cohort = load_cohort("paper/BRCA/rppa")
    np.testing.assert_allclose(cohort.X.loc[SAMPLES], VALUES, rtol=1e-6)
    assert cohort.y[SAMPLES[:2]].str[-4:].tolist() == ["LumA", "asal"]
    assert not cohort.source.substitute
    served_path.unlink()
    (get_cache_directory("downloads") / "xena/RPPA/BRCA.tsv.gz").unlink()
    pd.testing.assert_frame_equal(load_cohort("paper/BRCA/rppa").X, cohort.X)


@pytest.mark.parametrize(
    ("module", "is_reader"),
    [("io/formats/lines.py", True), ("value_parsing.py", True), ("report/theme.py", False)],
)
def test_stored_cohort_is_invalidated_by_reader_code(
    module, is_reader, publish, tmp_path, monkeypatch
):
    path = tmp_path / "library" / module
    path.parent.mkdir(parents=True)
    path.write_text("# Before.")
    monkeypatch.setattr(installation, "__file__", tmp_path / "library" / "installation.py")
    monkeypatch.setattr(mapped, "compute_code_digest", installation.compute_code_digest.__wrapped__)
    publish_rppa(publish)
    load_cohort("paper/BRCA/rppa")
    path.write_text("# After.")
    assert mapped.is_stored(catalogue.get_entry("paper/BRCA/rppa")) != is_reader


def test_load_cohort_detects_changed_remote_file(publish, tmp_path, monkeypatch):
    publish_rppa(publish)
    load_cohort("paper/BRCA/rppa")
    assert len(checksums.read_checksums()["xena/RPPA/BRCA.tsv.gz"]) == 64
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path / "another machine"))
    (tmp_path / "site/xena/RPPA/BRCA.tsv.gz").write_bytes(to_gzipped_tsv(pd.DataFrame(VALUES + 1)))
    with pytest.raises(UserError, match="has changed at its publisher"):
        load_cohort("paper/BRCA/rppa")


def test_login_page_checksum_is_not_recorded(publish):
    publish_rppa(publish).write_text("<!DOCTYPE html><html>Sign in</html>")
    with pytest.raises(UserError, match="a web page"):
        load_cohort("paper/BRCA/rppa")
    assert "xena/RPPA/BRCA.tsv.gz" not in checksums.read_checksums()


def test_load_cohort_reads_tar_inside_zip(publish):
    ids, directory = [f"sample_{number}" for number in range(80)], "TCGA-PANCAN-HiSeq-801x20531"
    members = {
        f"{directory}/data.csv": pd.DataFrame(VALUES, ids).add_prefix("gene_").to_csv(),
        f"{directory}/labels.csv": pd.DataFrame({"Class": ["PRAD", "LUAD"] * 40}, ids).to_csv(),
    }
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(f"{directory}.tar.gz", make_tar(members))
    publish("paper-origin/rnaseq", content.getvalue())
    cohort = load_cohort("paper-origin/rnaseq")
    np.testing.assert_allclose(cohort.X.loc[ids], VALUES, rtol=1e-6)
    assert cohort.y[ids[:2]].tolist() == ["PRAD", "LUAD"]


def test_load_table_reads_cbioportal_archive(publish):
    header = "#Identifier\tOther\n#Identifier\tOther\n#STRING\tSTRING\n#1\t1\n"
    members = {
        "data_clinical_patient.txt": f"{header}PATIENT_ID\tER_IHC\nMB-0002\tPositve\nMB-0005\t\n",
        "data_clinical_sample.txt": f"{header}PATIENT_ID\tGRADE\nMB-0005\t2\nMB-0002\t3\n",
        "data_mrna_illumina_microarray.txt": (
            "Hugo_Symbol\tEntrez_Gene_Id\tMB-0002\tMB-0005\nESR1\t2099\t11.5\t6\nPGR\t5241\t7\t5\n"
        ),
    }
    publish(
        "paper-tables/metabric_clinical",
        make_tar({f"brca_metabric/{k}": v for k, v in members.items()}),
    )
    clinical = load_table("paper-tables/metabric_clinical").set_index("PATIENT_ID")
    assert clinical.loc["MB-0002"].tolist() == ["Positve", 3]
    assert load_table("paper-tables/metabric_expression").loc["MB-0002"].tolist() == [11.5, 7]


def test_missing_member_error_lists_archive_contents(publish):
    publish("paper-tables/metabric_clinical", make_tar({"../renamed.txt": "x"}))
    with pytest.raises(UserError, match=r"it contains: \.\./renamed\.txt"):
        load_table("paper-tables/metabric_clinical")


def test_paper_profile_covers_all_modalities_and_configurations():
    sources = [catalogue.source(name) for name in catalogue.match_names(["paper/*"])]
    counts = [
        len({getattr(s, key) for s in sources}) for key in ("cancer", "modality", "configuration")
    ]
    assert counts == [20, 8, 17]


@pytest.mark.slow
def test_plan_counts_fits_without_downloading(publish):
    holdout, folds = (parameters.read_profile(name) for name in ("paper", "paper_cv"))
    holdout_fits, five_fold_fits = (
        plan.list_benchmark_fits(p["01_configuration_choice"]) for p in (holdout, folds)
    )
    assert len(holdout_fits) == 37 * holdout_fits["cohort"].nunique()  # With the two baselines.
    assert five_fold_fits["fits"].sum() == 5 * len(holdout_fits)
    assert holdout_fits["seconds"].notna().all()
    assert f"{len(holdout_fits):,} fits" in plan.describe_plan(holdout, 2)
    assert list(get_cache_directory("downloads").iterdir()) == []


@pytest.mark.parametrize(("profile", "max_core_hours"), [("xena", 40), ("paper", 160)])
def test_plan_estimates_every_notebook_within_core_hours(profile, max_core_hours, publish):
    notebooks = parameters.read_profile(profile)
    seconds = plan.estimate_cpu_seconds(notebooks)
    assert seconds[list(notebooks)].notna().all()
    assert 1 < seconds.sum() / 3600 < max_core_hours


@pytest.mark.slow
def test_plan_counts_extra_folds_and_grids(publish):
    values = parameters.read_profile("paper_cv")["04_ml_vs_dl"]
    fits = plan.list_benchmark_fits(values | {"all_folds": {"dl": ["paper/ACC/*"]}})
    is_cross_validated = (fits["family"] != "dl") | fits["cohort"].str.contains("ACC")
    assert fits["fits"].eq(np.where(is_cross_validated, 5, 1)).all()
    all_grids, without_widths, main_grid_only = (
        plan.estimate_cpu_seconds({"04": values | changes})["04"]
        for changes in ({}, {"widths": []}, {"widths": [], "textbook_cohorts": []})
    )
    assert all_grids > without_widths > main_grid_only


def test_plan_cost_of_notebook_05_grows_with_features(publish):
    name = "05_resampling_comparison"
    xena, paper = (parameters.read_profile(profile)[name] for profile in ("xena", "paper"))
    narrow = paper | {"cohorts": ["paper-normal/*/rnaseq_log"]}
    costs = [plan.estimate_cpu_seconds({name: values})[name] for values in (narrow, xena, paper)]
    assert 2 * costs[0] < costs[1] < costs[2] / 1.5


def test_plan_skips_cohort_below_min_samples(publish, monkeypatch):
    subtypes = pd.DataFrame({"Subtype_Selected": ["BRCA.LumA", "BRCA.Basal"]}, SAMPLES[:2])
    publish_rppa(publish)
    publish("paper-tables/tcga_subtypes", to_gzipped_tsv(subtypes.rename_axis("sampleID")))
    catalogue.conversion.prepare(["paper/BRCA/rppa"])
    unsized = replace(catalogue.get_entry("paper/BRCA/rppa"), samples=0)
    monkeypatch.setitem(catalogue.load_entries(), unsized.name, unsized)
    values = parameters.read_profile("paper")["01_configuration_choice"]
    assert (
        plan.estimate_cpu_seconds({"01": values | {"cohorts": [unsized.name]}})["01"]
        == plan.RENDERING_SECONDS
    )


def test_catboost_cost_is_constant_below_256_rows():
    grid = Grid(["catboost"], baselines=False)
    few, floor, more = (
        plan.count_fit_work(grid, grid.get_models()[0], n, 10, 2) for n in (50, 256, 512)
    )
    assert few == floor < more
