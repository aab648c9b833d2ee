"""The exports of portals and tools give the same cohort as a clean table."""

import gzip
import io
import pickle
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from oncobench import cli, compare
from oncobench.data.new_samples import read_new_samples
from oncobench.data.own_cohort import read_cohort
from oncobench.data.tables import read_table
from oncobench.errors import UserError

RNG = np.random.default_rng(0)
IDS = pd.Index([f"S{i}" for i in range(1, 13)], name="sample")
GENES = [f"ENSG{i:011}.4" for i in range(30)]
X = pd.DataFrame(RNG.normal(8, 1, (12, 30)).round(2), IDS, GENES)
COUNTS = pd.DataFrame(RNG.poisson(RNG.lognormal(6, 1, 30), (12, 30)), IDS, GENES)
CPM = np.log2(COUNTS.div(COUNTS.sum(axis=1), axis=0) * 1e6 + 1)
Y = pd.Series(["A", "B"] * 6, IDS, name="subtype")


@pytest.fixture
def save_file(tmp_path):
    def save_file(name, content, preamble="", encoding="utf-8", **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else content.to_csv(sep="\t", **options)
        data = (preamble + text).encode(encoding)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return save_file


def assert_cohort_equal(loaded, matrix=X, labels=Y):
    cohort = loaded.cohort.select_subset(labels.index)
    assert (len(loaded.cohort.y), list(cohort.X)) == (len(labels), list(matrix))
    np.testing.assert_allclose(cohort.X, matrix, rtol=1e-5)
    assert cohort.y.tolist() == labels.tolist()


def read_as_new_samples(loaded, matrices, **options):
    return read_new_samples(matrices, loaded.recipes, list(loaded.cohort.X), **options)


def format_star_counts(counts):
    table = pd.DataFrame({"gene_name": [f"G{i}" for i in range(30)], "unstranded": counts})
    summary = pd.DataFrame({"unstranded": 9000}, ["N_unmapped", "N_noFeature"])
    table = pd.concat([summary, table.assign(stranded_first=1, tpm_unstranded=0.5)])
    return "# gene-model: GENCODE v36\n" + table.to_csv(sep="\t", index_label="gene_id")


SAMPLE_FILE_FORMATTERS = {
    "{}.rna_seq.augmented_star_gene_counts.tsv": format_star_counts,
    "{}/quant.sf": lambda c: (
        c.to_frame("NumReads").assign(TPM=1).to_csv(sep="\t", index_label="Name")
    ),
    "{}.htseq.counts.gz": lambda c: c.to_csv(sep="\t", header=False) + "__no_feature\t77\n",
    "{}.genes.results": lambda c: c.to_frame("expected_count").to_csv(
        sep="\t", index_label="gene_id"
    ),
}


@pytest.mark.parametrize("name", SAMPLE_FILE_FORMATTERS)
def test_read_cohort_merges_sample_files(save_file, tmp_path, name):
    paths = [
        save_file(f"all/{name.format(i)}", SAMPLE_FILE_FORMATTERS[name](COUNTS.loc[i])) for i in IDS
    ]
    save_file("all/MANIFEST.txt", "id\tfilename\tmd5\n1\ta\tb\n")
    loaded = read_cohort(paths, Y)
    assert_cohort_equal(loaded, CPM)
    assert_cohort_equal(read_cohort(tmp_path / "all", Y), CPM)
    pd.testing.assert_frame_equal(read_as_new_samples(loaded, paths[0]).X, loaded.cohort.X[:1])


def test_read_cohort_names_truncated_sample_file(save_file):
    paths = [save_file(f"{i}.tsv", format_star_counts(COUNTS.loc[i])) for i in IDS]
    save_file("S3.tsv", format_star_counts(COUNTS.loc["S3"]).rpartition("ENSG")[0])
    with pytest.raises(UserError, match=r"S3\.tsv does not list the same features"):
        read_cohort(paths, Y)


def test_read_cohort_reads_gdc_download(save_file, tmp_path):
    files = [f"{RNG.integers(1e12):x}.rna_seq.augmented_star_gene_counts.tsv" for _ in range(13)]
    for file, sample in zip(files, [*IDS, "S1"], strict=True):
        save_file(f"gdc/{file[:6]}/{file}", format_star_counts(COUNTS.loc[sample]))
    cases = [f"C3L-{100 + i}" for i in range(12)]
    samples = [f"{case}-01" for case in cases]
    sheet = {
        "File Name": files,
        "Case ID": [*cases, cases[0]],
        "Sample ID": [*samples, "C3L-100-06"],
    }
    sheet = pd.DataFrame(sheet).assign(**{"Tissue Type": ["Tumor"] * 12 + ["Normal"]})
    rows = pd.DataFrame({"cases.submitter_id": cases, "diagnoses.tumor_grade": Y.to_numpy()})
    primary = "diagnoses.diagnosis_is_primary_disease"
    other_diagnoses = [
        rows.assign(**{rows.columns[1]: v, primary: p}) for v, p in (("'--", "'--"), ("C", "false"))
    ]
    clinical = pd.concat(
        [rows.assign(**{primary: "true"})] * 2 + other_diagnoses, ignore_index=True
    )
    clinical["treatments.submitter_id"] = (
        clinical["cases.submitter_id"] + "_t" + clinical.index.astype(str)
    )
    labels = [
        save_file("clinical.tsv", clinical, index=False),
        save_file("sheet.tsv", sheet, index=False),
    ]
    for label_files in (labels, labels[::-1]):
        loaded = read_cohort(
            tmp_path / "gdc", label_files, target="tumor_grade", feature_column="gene_name"
        )
        assert_cohort_equal(
            loaded, CPM.set_axis([f"G{i}" for i in range(30)], axis=1), Y.set_axis(samples)
        )


def test_read_cohort_joins_patient_labels_through_sample_table(save_file):
    patients = [f"PT{i // 2}" for i in range(12)]
    y = pd.Series(np.repeat(["A", "B"] * 3, 2), IDS)
    preamble = "#Patient\tType\n#STRING\tSTRING\n#1\t1\n"
    by_patient = pd.DataFrame({"PATIENT_ID": patients, "SUBTYPE": y})[::2]
    samples = pd.DataFrame({"SAMPLE_ID": IDS, "PATIENT_ID": patients})
    labels = [
        save_file(n, t, preamble, index=False)
        for n, t in (("p.txt", by_patient), ("s.txt", samples))
    ]
    loaded = read_cohort(X, labels, target="SUBTYPE")
    assert_cohort_equal(loaded, labels=y)
    assert loaded.cohort.groups.nunique() == 6
    with pytest.raises(UserError, match=r"(?s)PT0, PT1.*gives each sample's patient"):
        read_cohort(X, labels[0], target="SUBTYPE")


def test_read_cohort_stacks_label_tables_and_rejects_conflicts():
    assert_cohort_equal(read_cohort(X, [Y[:5], Y[5:]]))
    with pytest.raises(UserError, match="different values of 'subtype'"):
        read_cohort(X, [Y, Y.replace("A", "C")])
    with pytest.raises(UserError, match="shares no sample or patient"):
        read_cohort(X, [Y.to_frame(), Y.add_prefix("P").to_frame("age")], target="subtype")


def format_series_matrix(has_values=True, **lines):
    gsm = [f"GSM{i}" for i in range(12)]
    lines = {"geo_accession": gsm} | lines
    text = "".join(
        f"!Sample_{k}\t" + "\t".join(f'"{c}"' for c in v) + "\n" for k, v in lines.items()
    )
    row_count = 30 if has_values else 0
    table = X.set_axis(gsm).T.iloc[:row_count].to_csv(sep="\t", index_label="ID_REF")
    return (
        f'!Series_title\t"x"\n{text}!series_matrix_table_begin\n{table}!series_matrix_table_end\n'
    )


@pytest.mark.parametrize(
    "template",
    [
        "subtype: {}",
        "subtype: {}\r",
        "age: 3; subtype: {}; site: a, b",
        "age=3,subtype={}",
        "x: 1 | subtype: {}",
    ],
)
def test_read_cohort_splits_geo_characteristics(save_file, template):
    path = save_file(
        "series.txt", format_series_matrix(characteristics_ch1=map(template.format, Y))
    )
    assert_cohort_equal(
        read_cohort(path, target="subtype"), labels=Y.set_axis([f"GSM{i}" for i in range(12)])
    )


@pytest.mark.parametrize("line", ["title", "description"])
def test_read_cohort_joins_geo_labels_to_supplementary_matrix(save_file, line):
    text = format_series_matrix(
        has_values=False, characteristics_ch1="subtype: " + Y, **{line: IDS}
    )
    assert_cohort_equal(
        read_cohort(save_file("fpkm.tsv", X.T), save_file("series.txt", text), target="subtype")
    )


def test_read_cohort_uses_geo_titles_as_sample_and_patient_ids(save_file):
    assert_cohort_equal(read_cohort(save_file("series.txt", format_series_matrix(title=IDS)), Y))
    titles = [f"P{i % 6}_{'pre' if i < 6 else 'post'}" for i in range(12)]
    path = save_file(
        "paired.txt", format_series_matrix(title=titles, characteristics_ch1="subtype: " + Y)
    )
    assert read_cohort(path, target="subtype").cohort.groups.nunique() == 6


def test_read_cohort_reads_geo_dataset(save_file):
    y = Y.set_axis([f"GSM{i}" for i in range(12)])
    preamble = "^DATASET = GDS1\n" + "".join(
        f"^SUBSET = {c}\n!subset_description = {c}\n!subset_sample_id = {','.join(y.index[y == c])}"
        "\n!subset_type = disease state\n"
        for c in "AB"
    )
    table = X.set_axis(y.index).T.assign(GI=7).to_csv(sep="\t", index_label="ID_REF")
    path = save_file("GDS1.soft", f"{preamble}!dataset_table_begin\n{table}!dataset_table_end\n")
    assert_cohort_equal(read_cohort(path, target="disease state"), labels=y)


def test_read_cohort_takes_gct_labels_from_metadata_or_cls(save_file):
    annotated = pd.concat([pd.DataFrame({"subtype": Y, "plex": range(12)}), X], axis=1).T
    annotated.insert(0, "score", 0.5)
    path = save_file("m13.gct", annotated, "#1.3\n30\t12\t1\t2\n", index_label="id")
    assert_cohort_equal(read_cohort(path, Y.rename("y")))
    assert_cohort_equal(read_cohort(path, target="subtype"))
    gct_path = save_file(
        "m.gct", X.T.assign(Description="na"), "#1.2\n30\t12\n", index_label="NAME"
    )
    for codes in ("0 1 ", "A B "):
        assert_cohort_equal(
            read_cohort(gct_path, save_file("m.cls", f"12 2 1\n# A B\n{codes * 6}\n"))
        )
    for text, message in (
        ("12 2 1\n# A B\n" + "1 0 " * 6, "GSEA"),
        ("4 2 1\n#A B\n0 0 1 1", "4 labels"),
    ):
        with pytest.raises(UserError, match=message):
            read_cohort(gct_path, save_file("m.cls", text))


@pytest.mark.parametrize(
    "template",
    [
        "aligned/{}.sorted.bam",
        "/data/run1/{}/Aligned.sortedByCoord.out.bam",
        "X.home.{}.bam",
        "{}_L001.markdup.bam",
    ],
)
def test_read_cohort_matches_file_names_to_sample_ids(save_file, template):
    table = COUNTS.rename(template.format).T
    table.insert(0, "Length", 2000)
    path = save_file("counts.txt", table, "# Program:featureCounts\n", index_label="Geneid")
    assert_cohort_equal(read_cohort(path, Y), CPM)
    assert_cohort_equal(read_cohort(COUNTS, Y.rename(template.format)), CPM)


def test_read_cohort_reads_maxquant_intensities(save_file):
    lfq = (2 ** (X + 16)).round().mask(X < 7, 0)
    parts = [
        (lfq > 0).astype(int).add_prefix("Peptides ", axis=0),
        (lfq * 2).add_prefix("Intensity ", axis=0),
    ]
    table = pd.concat([*parts, lfq.add_prefix("LFQ intensity ", axis=0)]).T
    table = table.assign(
        **{
            "Peptide counts (all)": "4;2",
            "Intensity": 1e9,
            "Reverse": "",
            "Potential contaminant": "",
        }
    )
    decoys = (
        table[:2]
        .set_axis(["Q1", "Q2"])
        .assign(Reverse=["+", ""], **{"Potential contaminant": ["", "+"]})
    )
    path = save_file("proteinGroups.txt", pd.concat([table, decoys]), index_label="Protein IDs")
    loaded = read_cohort(path, Y)
    assert_cohort_equal(loaded, np.log2(lfq.mask(lfq == 0)))
    pd.testing.assert_frame_equal(read_as_new_samples(loaded, path).X, loaded.cohort.X)
    prefixed_labels = Y.add_prefix("Intensity ")
    assert_cohort_equal(
        read_cohort(path, prefixed_labels), np.log2(lfq.mask(lfq == 0)) + 1, prefixed_labels
    )


def test_read_cohort_selects_one_of_several_quantities(save_file):
    quantities = pd.concat([X.add_suffix("_FPKM", axis=0), COUNTS.add_suffix("_count", axis=0)]).T
    assert_cohort_equal(read_cohort(save_file("m.tsv", quantities), Y), CPM)
    calls = pd.DataFrame("P", GENES, [f"call.{i}" for i in range(12)])
    assert_cohort_equal(read_cohort(save_file("m.tsv", pd.concat([X.T, calls], axis=1)), Y))


def test_read_cohort_reads_nsolver_export(save_file):
    rows = {"File name": "run_" + IDS, "Sample ID": IDS, "Lane ID": range(12)}
    preamble = "File Attributes\n" + "".join(
        f"{k}\t\t\t" + "\t".join(map(str, v)) + "\n" for k, v in rows.items()
    )
    body = COUNTS.assign(CTRL1=10**5).T.rename_axis("Name").reset_index()
    body.insert(0, "Code Class", ["Endogenous"] * 30 + ["Positive"])
    body.insert(2, "Accession", "NM_1")
    path = save_file(
        "export.txt", body, preamble + "Code Class\tName\tAccession\n", index=False, header=False
    )
    assert_cohort_equal(read_cohort(path, Y), CPM)
    assert_cohort_equal(read_cohort(path, Y.add_prefix("run_")), CPM, Y.add_prefix("run_"))


def test_read_cohort_drops_controls_totals_and_repeated_headers(save_file):
    extra = dict.fromkeys(["ERCC-00002", "AFFX-BioB-5_at", "no_feature", "CON__P02768"], 10**6)
    text = COUNTS.assign(**extra).T.to_csv(sep="\t", index_label="gene").splitlines(keepends=True)
    assert_cohort_equal(
        read_cohort(save_file("m.tsv", "".join([*text[:9], text[0], *text[9:]])), Y), CPM
    )


def test_feature_names_use_accessions_and_match_any_version(save_file):
    table = X.T.rename_axis("Accession").reset_index()
    table.insert(0, "Description", [f"a protein {i // 2}" for i in range(30)])
    path = save_file("m.tsv", table, index=False)
    loaded = read_cohort(path, Y)
    assert_cohort_equal(loaded)
    assert read_cohort(path, Y, feature_column="description").cohort.X.shape[1] == 15
    with pytest.raises(UserError, match="no column 'symbol'"):
        read_cohort(path, Y, feature_column="symbol")
    for version in (".5", ""):
        new = read_as_new_samples(loaded, X.rename(columns=lambda name, e=version: name[:-2] + e))
        pd.testing.assert_frame_equal(new.X, loaded.cohort.X)


def test_read_cohort_counts_non_silent_maf_calls(save_file):
    header = "Hugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\tMutation_Status\n"
    silent = [
        "synonymous_variant",
        "synonymous SNV",
        "3_prime_UTR_variant",
        "splice_region_variant&intron_variant",
    ]
    protein_altering = [
        "stop_gained",
        "nonsynonymous SNV",
        "missense_variant&splice_region_variant",
        "odd",
    ]
    calls = [
        f"TP53\t{c}\t{s}\tSomatic\n" for c, s in zip(protein_altering + silent, IDS, strict=False)
    ]
    calls += ["TP53\tMissense_Mutation\tS9\tWildtype\n", "KRAS\tIn_Frame_Del\tS10\t\n"]
    expected = pd.DataFrame({"KRAS": IDS == "S10", "TP53": IDS.isin(IDS[:4])}, IDS).astype(int)
    path = save_file("all.maf", header + "".join(calls), f"#sequenced_samples: {' '.join(IDS)}\n")
    loaded = read_cohort(path, Y)
    assert_cohort_equal(loaded, expected)
    assert any("5 of 10 calls" in note for note in loaded.notes)
    assert any("unknown: odd" in note for note in loaded.notes)
    sample_paths = [
        save_file(f"{s}.maf", header + call) for s, call in zip(IDS, [*calls, "", ""], strict=True)
    ]
    assert_cohort_equal(read_cohort(sample_paths, Y), expected)


def test_read_cohort_selects_matching_sheet(tmp_path):
    def write_workbook(**sheets):
        with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
            for name, table in sheets.items():
                table.to_excel(writer, sheet_name=name)
        return tmp_path / "book.xlsx"

    primers = pd.DataFrame({"length": [20, 21]}, ["F", "R"])
    assert_cohort_equal(
        read_cohort(write_workbook(primers=primers, data=X.join(Y)), target="subtype")
    )
    path = write_workbook(primers=primers, labels=Y, data=X.T)
    loaded = read_cohort(path, path, target="subtype")
    assert_cohort_equal(loaded)
    pd.testing.assert_frame_equal(read_as_new_samples(loaded, path).X, loaded.cohort.X)
    path = write_workbook(raw=X.T * 2, scaled=X.T)
    with pytest.raises(UserError, match=r"(?s)raw, scaled.*--sheet"):
        read_cohort(path, Y)
    assert_cohort_equal(read_cohort(path, Y, sheet="Scaled"))
    with pytest.raises(UserError, match="Did you mean 'scaled'"):
        read_cohort(path, Y, sheet="scaeld")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["µg", "Röntgen", "léger", "≥ 5 – β", "±2 °C", "Größe"])
def test_read_table_decodes_excel_text_encodings(save_file, encoding, label):
    label = label.encode(encoding, "ignore").decode(encoding)
    y = Y.replace("B", label).str.strip()
    assert read_table(save_file("y.txt", y, encoding=encoding))["subtype"].tolist() == y.tolist()


def test_read_cohort_detects_encoding_from_last_line(save_file):
    rows = "".join(f"TP{i % 5}\t{IDS[i % 12]}\tseen twice\n" for i in range(20_000))
    text = f"Hugo_Symbol\tTumor_Sample_Barcode\tnote\n{rows}MYC\tS1\t5 µm\n"
    loaded = read_cohort(save_file("a.maf", text, encoding="cp1252"), Y)
    assert loaded.cohort.X["MYC"].sum() == 1
    assert any("WINDOWS-1252" in note for note in loaded.notes)


def serialize_to_bytes(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


UNSUPPORTED_FORMATS = {
    "MATLAB": serialize_to_bytes(lambda file: savemat(file, {"X": X.to_numpy()})),
    "NumPy": serialize_to_bytes(lambda file: np.save(file, X)),
    "NumPy array": serialize_to_bytes(lambda file: np.savez(file, X=X, y=X)),
    "ARFF": b"% made up\n@RELATION tumours\n@attribute a numeric\n@data\n1\n",
    "pickle": pickle.dumps(X),
    "Feather": serialize_to_bytes(X.reset_index().to_feather),
    "Stata": serialize_to_bytes(lambda file: Y.to_frame().to_stata(file, version=118)),
    "reads": gzip.compress(b"BAM\1\0\0"),
    "series matrix": b"^DATABASE = GeoMiame\n^SERIES = GSE1\n",
}


@pytest.mark.parametrize("name", UNSUPPORTED_FORMATS)
def test_read_cohort_names_unsupported_format(tmp_path, name):
    (tmp_path / "data").write_bytes(UNSUPPORTED_FORMATS[name])
    with pytest.raises(UserError, match=name):
        read_cohort(tmp_path / "data", Y)


def test_read_cohort_error_lists_compared_ids(save_file):
    labels = pd.DataFrame(
        {"name": [f"{60 + i // 2}_{i % 2}" for i in range(12)], "Donor": np.arange(12) // 2, "y": Y}
    )
    table = X.T.rename_axis("Geneid").assign(Length=5).iloc[:, ::-1]
    with pytest.raises(UserError, match=r"(?s)columns: S12, S11.*'name': 60_0, 60_1") as error:
        read_cohort(save_file("m.tsv", table), labels.reset_index(drop=True), target="y")
    assert "--id-column" not in str(error.value)


def test_compare_accepts_every_cli_option(tmp_path):
    assert set(signature(cli.compare).parameters) - {"context"} == set(
        signature(compare).parameters
    )
    compare(X, Y, models="lr", time_limit=60, memory_limit=4, out=tmp_path, no_report=True)
    assert (tmp_path / "summary.json").exists()
