"""The converter, on small synthetic files in each publisher's layout."""

import gzip
import hashlib
import importlib
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import yaml

from oncobench.data import catalogue, load_cohort, load_cohorts, prepare
from oncobench.data.catalogue import conversion
from oncobench.data.catalogue.loading import load_matrix
from oncobench.data.catalogue.matrix_cache import cache_matrix, read_xena
from oncobench.errors import UserError
from oncobench.paths import SCRIPTS
from oncobench.temporary import write_atomically

pyreadr = pytest.importorskip("pyreadr", reason="needs the convert extra")
xarray = pytest.importorskip("xarray", reason="needs the convert extra")

PATIENT_A, PATIENT_B = "TCGA-ZZ-0001", "TCGA-ZZ-0002"


@pytest.fixture
def recipes(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    return importlib.import_module("tcga_recipes")


@pytest.fixture
def converter(recipes):
    return importlib.import_module("convert_open")


@pytest.fixture
def apply_recipe(recipes, monkeypatch):
    """Run a recipe on a frame as pyreadr gives it, and return features by samples."""

    def run_recipe(recipe, frame):
        monkeypatch.setattr(recipes, "read_frame", lambda _: frame)
        return recipes.RECIPES[recipe](None).set_index("sample")

    return run_recipe


def test_recipes_match_catalogue_entries(recipes):
    assert {entry.convert for entry in catalogue.load_entries().values()} - {""} == set(
        recipes.RECIPES
    )


def test_mirna_keeps_reads_per_million_by_machine(apply_recipe):
    rows = {}
    for sample, machine, rpm in [
        (PATIENT_A, "Genome Analyzer", "3"),
        (PATIENT_B, "HiSeq 2000", "15"),
    ]:
        kinds = {"read_count": "900", "reads_per_million_miRNA_mapped": rpm, "cross-mapped": "N"}
        for suffix, row in zip(["", ".1", ".2"], kinds.items(), strict=True):
            rows[f"{sample}-01A-11R-A00Z-13{suffix}"] = [f"Illumina {machine}", *row]
    frame = pd.DataFrame(rows, ["machine", "miRNA_ID", "hsa-let-7b"]).T.astype("category")
    assert apply_recipe("mirna_ga", frame).to_dict() == {f"{PATIENT_A}-01": {"hsa-let-7b": 2}}
    assert apply_recipe("mirna_hiseq", frame).to_dict() == {f"{PATIENT_B}-01": {"hsa-let-7b": 4}}
    assert apply_recipe("mirna", frame).to_numpy().tolist() == [[2, 4]]


def test_rnaseq_recipe_keeps_unique_symbols_and_first_aliquot(apply_recipe):
    ids = [f"{PATIENT_A}-01B-11R", f"{PATIENT_A}-01A-11R"]
    frame = pd.DataFrame({"bcr_patient_barcode": ids, "?|1": 0, "?|2": 1, "ESR1|2099": [7, 99]})
    assert apply_recipe("rnaseq", frame).to_dict() == {
        f"{PATIENT_A}-01": {"?|1": 0, "?|2": 1, "ESR1": 3}
    }


def test_cnv_bins_equal_per_base_means(apply_recipe, recipes, monkeypatch):
    monkeypatch.setattr(recipes, "BIN_SIZE", 10)
    rng = np.random.default_rng(0)
    bases, rows = np.full((5, 2, 100), np.nan), []
    for sample, chromosome in np.ndindex(5, 2):
        for start, end in np.sort(rng.choice(101, 8, replace=False)).reshape(-1, 2):
            bases[sample, chromosome, start:end] = mean = rng.normal()
            rows.append((f"TCGA-ZZ-000{sample}-01A", [2, 23][chromosome], start + 1, end, mean))
    frame = pd.DataFrame(rows, columns=["Sample", "Chromosome", "Start", "End", "Segment_Mean"])
    names = [f"chr{chromosome}:{mb}-{mb + 1}Mb" for chromosome in "2X" for mb in range(10)]
    expected = pd.DataFrame(bases.reshape(5, -1).T, np.repeat(names, 10)).groupby(level=0).mean()
    expected = expected.dropna(thresh=3)
    bins = apply_recipe("cnv_bins", frame)
    assert list(bins.index) == list(expected.index)
    assert len(bins) < 20 and bins.isna().any(axis=None)
    np.testing.assert_allclose(bins, expected, atol=1e-4)


def test_mutation_matrix_has_zeros_for_silent_only_sample(recipes):
    def make_maf_table(genes, codes, levels):
        samples = {"data": np.array(codes), "attributes": {"levels": {"data": levels}}}
        names = {"data": ["Hugo_Symbol", "Tumor_Sample_Barcode"]}
        return {"data": [{"data": genes}, samples], "attributes": {"names": names}}

    slots = {
        "data": make_maf_table(["TP53", "TP53", "KRAS"], [2, 2, 2], ["unused", PATIENT_B]),
        "maf.silent": make_maf_table(["TTN", "TP53"], [1, 2], [PATIENT_B, PATIENT_A]),
    }
    assert recipes.build_mutation_matrix(slots).set_index("sample").to_dict() == {
        PATIENT_A: {"KRAS": 0, "TP53": 0},
        PATIENT_B: {"KRAS": 1, "TP53": 1},
    }


def test_panel_recipe_finds_matrix_and_numbers_unnamed_genes(recipes, monkeypatch):
    expression = xarray.DataArray([[1.5], [2.5]], coords={"dim_1": ["TCGA.ZZ.0001.01A.11R"]})
    lists = {"clusts": np.ones(1), "Data": {"miRNA": expression * 2, "Expression": expression}}
    monkeypatch.setattr(recipes.rdata, "read_rda", lambda _: lists)
    table = recipes.RECIPES["expression_panel"](None).set_index("sample")
    assert table.to_dict() == {f"{PATIENT_A}-01": {"gene_1": 1.5, "gene_2": 2.5}}


def test_methylation_recipe_drops_annotation_columns(recipes, tmp_path):
    path = tmp_path / "ZZ.tsv"
    path.write_text(f"REF\tHugo_Symbol\tGroup\t{PATIENT_A}-01\ncg01\t\tNA\t0.25\n")
    assert recipes.convert_methylation(path).set_index("sample").to_dict() == {
        f"{PATIENT_A}-01": {"cg01": 0.25}
    }


@pytest.mark.parametrize("values", [[1, -2], [1, 300], [1, np.nan], [1 / 3, -1e-9]])
def test_values_round_trip_through_tsv_and_matrix_cache(converter, tmp_path, monkeypatch, values):
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path))
    table = pd.DataFrame(
        {"sample": ["x", "y"], PATIENT_A: np.float32(values), PATIENT_B: np.float32([0, 1])}
    )
    converter.write_tsv(table, tmp_path / "ZZ.tsv.gz")
    X = read_xena(tmp_path / "ZZ.tsv.gz")
    np.testing.assert_array_equal(X.loc[PATIENT_A, ["x", "y"]], np.float32(values))
    assert set(X.dtypes) == {np.dtype("float32")}


def test_cache_entry_from_table_equals_entry_from_text(converter, tmp_path, monkeypatch):
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path))
    values = np.random.default_rng(0).lognormal(size=(1500, 2)).astype(np.float32)
    values[:2, 0] = np.nan, np.inf
    table = pd.DataFrame(values, columns=[PATIENT_A, PATIENT_B])
    names = ["TP53", "TP53", "ERCC-00002", "007", "?|10357"]
    table.insert(0, "sample", names + [f"G{i}" for i in range(1495)])
    path = tmp_path / "ZZ.tsv.gz"
    converter.write_tsv(table, path)
    cache_path = cache_matrix(path, table)
    from_table = read_xena(path)
    cache_path.unlink()
    pd.testing.assert_frame_equal(from_table, read_xena(path), check_exact=True)
    assert from_table.shape == (2, 1498)


@pytest.fixture
def conversion_directory(tmp_path, monkeypatch):
    """Create a two-cancer catalogue with local files, and yield the conversion directory."""

    def write_data_file(path, frame):
        target = tmp_path / "data" / path
        target.parent.mkdir(parents=True, exist_ok=True)
        pyreadr.write_rdata(target, frame)
        return {path: {"sha256": hashlib.sha256(target.read_bytes()).hexdigest(), "url": ""}}

    def make_protein_table(ids, **extra):
        number = [float(id_[8:12]) for id_ in ids]
        return pd.DataFrame({"bcr_patient_barcode": [f"{i}A-21" for i in ids], "p": number} | extra)

    tumours = [f"TCGA-ZZ-{number:04}-01" for number in range(80)]
    normals = [tumour[:13] + "11" for tumour in tumours[:6]]
    edge_case_ids = ["TCGA-AG-0090-01", "TCGA-ZZ-0091-01", "TCGA-ZZ-0000-10", "TCGA-ZZ-0001-06"]
    small_cohort_ids = [f"TCGA-YY-{number:04}-03" for number in range(100, 109)]
    subtypes = {tumour: ["GI.CIN", "GI.2"][i % 2] for i, tumour in enumerate(tumours)}
    subtypes |= dict.fromkeys(normals, "GI.Adjacent") | {
        edge_case_ids[0]: "GI.CIN",
        edge_case_ids[1]: "GI.NA",
    }
    subtypes |= dict.fromkeys(small_cohort_ids, "AML.1")
    table = pd.DataFrame(subtypes.items(), columns=["sampleID", "Subtype_Selected"])
    files = write_data_file(
        "rppa/COAD.rda", make_protein_table(edge_case_ids + normals + tumours[::-1], q=1.0)
    )
    files |= write_data_file("rppa/LAML.rda", make_protein_table(small_cohort_ids))
    defaults = {"credit": "", "terms": ""}
    rppa = defaults | {"modality": "RPPA", "convert": "rppa", "files": files}
    document = {
        "subtypes": {"COAD": {"from": "proteins", "defined_by": ["RPPA"], "other_sites": ["AG"]}},
        "datasets": {
            "labels": defaults
            | {"convert": "table", "files": write_data_file("subtypes.rda", table)},
            "open/{cancer}/rppa": rppa | {"labels": "labels"},
            "normal/{cancer}/rppa": rppa | {"labels": "tissue", "cancers": ["COAD"]},
            "origin/rppa": rppa | {"labels": "cancer"},
            "drawn/rppa": rppa
            | {"labels": "cancer", "cancers": ["COAD"], "class_sizes": {"COAD": 75}},
        },
    }
    (tmp_path / "datasets.yaml").write_text(yaml.safe_dump(document))
    # The real converter, pointed at this catalogue.
    (tmp_path / "converter.py").write_text(
        "import pathlib, runpy, sys\nfrom oncobench.data import catalogue\n"
        "catalogue.CATALOGUE = pathlib.Path(__file__).with_name('datasets.yaml')\n"
        f"sys.path.insert(0, {str(SCRIPTS)!r})\n"
        f"runpy.run_path({str(conversion.CONVERTER)!r}, run_name='__main__')\n"
    )
    monkeypatch.setattr(conversion, "CONVERTER", tmp_path / "converter.py")
    monkeypatch.setattr(catalogue, "CATALOGUE", tmp_path / "datasets.yaml")
    monkeypatch.setenv("ONCOBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path / "cache"))
    catalogue.load_entries.cache_clear()
    yield tmp_path / "cache" / "converted"
    catalogue.load_entries.cache_clear()


def test_concurrent_conversions_produce_expected_cohorts(conversion_directory, monkeypatch):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(prepare, [["*"], ["*"]]))
    (path,) = conversion_directory.glob("rppa/*COAD*.gz")
    assert gzip.decompress(path.read_bytes()).startswith(b"sample\tTCGA-AG-0090-01\tTCGA-ZZ-0000")

    monkeypatch.delattr(conversion, "subprocess")  # Nothing is converted twice.
    cohorts = load_cohorts(["open/*"])
    (cohort,) = cohorts
    assert list(cohort.y) == [["CIN", "Cluster 2"][int(p) % 2] for p in cohort.X["p"]]
    assert len(cohort.y) == 80 and cohort.source.defines_labels
    assert cohorts.dropped().set_index("reason")["count"].to_dict() == {
        "samples of another cancer": 1,
        "blood normals": 1,
        "normal tissue, which takes no tumour's label": 6,
        "samples without a label": 2,
        "whole cohort, which has under 70 labelled samples": 9,
    }
    tissue = load_cohort("normal/COAD/rppa")
    assert tissue.y.value_counts().to_dict() == {"Tumour": 81, "Normal": 6}
    assert not tissue.source.defines_labels
    origin = load_cohort("origin/rppa")
    assert origin.y.value_counts().to_dict() == {"COAD": 83, "LAML": 9}
    assert list(origin.X.columns) == ["p"]
    drawn = load_matrix("drawn/rppa").index
    assert len(drawn) == 75 and drawn.str.endswith("-01").all()


def test_converter_repeats_interrupted_or_stale_conversion(
    conversion_directory, converter, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "argv", ["convert_open.py", "open/LAML/rppa"])

    def write_and_interrupt(_, path):
        path.write_text("half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(converter, "write_tsv", write_and_interrupt)
        converter.main()
    assert list(conversion_directory.rglob("*.gz")) == []

    converter.main()
    (old,) = conversion_directory.glob("rppa/*.gz")
    content = old.read_bytes()
    (tmp_path / "edited.py").write_text("# Another version of the recipes.")
    monkeypatch.setattr(conversion, "RECIPES", tmp_path / "edited.py")
    converter.main()
    (new,) = conversion_directory.glob("rppa/*.gz")
    assert new != old and new.read_bytes() == content


def test_converter_deletes_partial_file_of_killed_run(conversion_directory, converter):
    (file,) = catalogue.get_entry("open/LAML/rppa").files
    target = conversion.get_converted_path(file, "rppa")
    target.parent.mkdir(exist_ok=True)
    with write_atomically(target) as partial_path:
        partial_path.touch()
    target.rename(partial_path)
    other_partial_path = partial_path.with_name(partial_path.name.replace("LAML", "COAD"))
    other_partial_path.touch()
    converter.convert_file(file, "rppa")
    assert (partial_path.exists(), other_partial_path.exists()) == (False, True)


def test_array_genes_keep_most_variable_specific_probe(recipes, monkeypatch):
    values = np.array([[1, 2], [0, 9], [5, 5], [0, 20], [0, 30]])
    symbols = pd.Series(["ESR1", "ESR1", "AURKA", "A///B", None])
    samples = pd.DataFrame(index=["first", "second"])
    monkeypatch.setattr(recipes, "read_expression_set", lambda _: (values, symbols, samples))
    table = recipes.RECIPES["array_genes"](None)
    assert table.to_numpy().tolist() == [["AURKA", 5, 5], ["ESR1", 0, 9]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("symbol,weight\rESR1,-0.5\rACTB,NA", {"ESR1": -0.5}),
        ("probe,grade,NCBI.gene.symbol\ra,3,BUB1\rb,3,BUB1\rc,1,NA", {"BUB1": 2, "c": -1}),
    ],
)
def test_gene_weights_add_probes_and_drop_reference_genes(text, expected, recipes, tmp_path):
    (tmp_path / "signature.csv").write_bytes(text.encode())
    table = recipes.RECIPES["gene_weights"](tmp_path / "signature.csv")
    assert table.set_index("feature")["weight"].to_dict() == expected


def test_missing_reader_error_names_convert_extra(conversion_directory, monkeypatch):
    monkeypatch.setattr(conversion, "READERS", ("no_such_reader",))
    with pytest.raises(UserError, match=r"no_such_reader.\nInstall the convert extra"):
        load_cohort("open/COAD/rppa")
