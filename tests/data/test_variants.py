import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from oncobench.data import load_table
from oncobench.data.variant_labels import label_by_column, label_by_table, read_files
from oncobench.data.variants import clean_variants, columns
from oncobench.data.variants.encoding import VariantEncoder
from oncobench.data.variants.zygosity import count_genotypes
from oncobench.errors import UserError

VEP_HEADER = "\t".join(
    ["#Uploaded_variation", "Location", "Allele", "Gene", "Feature", "Consequence", "Extra"]
)


def make_annovar_table(start=0, n=12):
    """Variant i lies in gene i // 2, scores i / 100, and is homozygous if 3 divides it."""
    return pd.DataFrame(
        {
            "Chr": "chrX" if i % 4 == 0 else "chr8",
            "Start": 1000 + i,
            "End": 1000 + i,
            "Ref": "A",
            "Alt": "T",
            "Func.refGene": "exonic;splicing" if i % 2 else "exonic",
            "Gene.refGene": f"G{i // 2};NEIGHBOUR" if i % 2 else f"G{i // 2}",
            "gnomAD_exome_ALL": "." if i % 2 else 0.25,
            "REVEL_score": "." if i == 1 else i / 100,
            "CLNSIG": "Benign" if start else "Pathogenic",
            "Otherinfo1": "het" if i % 3 else "hom",
            "Otherinfo2": 50 + i,
        }
        for i in range(start, start + n)
    )


def write_vep_file(path, start, people=("P1",)):
    lines = ["## ENSEMBL VARIANT EFFECT PREDICTOR", "## IMPACT : impact; a word", VEP_HEADER]
    for i in range(start, start + 6):
        locus = f"rs{i}\t11:{5_000_000 + i}\tT"
        for person in people:
            genotype = f"IND={person};ZYG={'HET' if person == 'P1' else 'HOM'}"
            lines += [
                f"{locus}\tENSG9\tENST1\tupstream_gene_variant\t{genotype};IMPACT=MODIFIER;SYMBOL=NEAR",
                f"{locus}\tENSG{i}\tENST2\tmissense_variant\t{genotype};IMPACT=MODERATE;SYMBOL=G{i};"
                "SIFT=tolerated(0.9)",
                f"{locus}\tENSG{i}\tENST3\tmissense_variant\t{genotype};IMPACT=MODERATE;SYMBOL=G{i};"
                f"CANONICAL=YES;SIFT=deleterious_low_confidence({i / 100});VEST4_score=0.{i},.,0.5",
            ]
    lines.append(f"rs\t2:{start + 7_000_000}\t-\t-\t-\tintergenic_variant\tIMPACT=MODIFIER")
    lines.append("rs\t3:100\tA\tENSG0\tENST0\tintron_variant\tIND=P1;ZYG=HOMREF")
    path.write_text("\n".join(lines) + "\n")
    return read_files(path)


def clean_tables(cases, controls, **options):
    return clean_variants(*label_by_table({"a.csv": cases}, {"b.csv": controls}), **options)


@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("txt", "\t")])
def test_clean_variants_reads_annovar_files_per_class(tmp_path, suffix, separator):
    cases, controls = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    make_annovar_table().to_csv(cases, sep=separator, index=False)
    swapped = make_annovar_table(12).rename(
        columns={"REVEL_score": "Start", "Start": "REVEL_score"}
    )
    swapped[["Start", "REVEL_score"]] = make_annovar_table(12)[["Start", "REVEL_score"]]
    swapped.to_csv(controls, sep=separator, index=False)
    variants = clean_variants(*label_by_table(read_files(cases), read_files([controls])))
    X = variants.cohort.X
    i = np.arange(24)
    assert list(X) == [
        "Func.refGene: splicing",
        "gnomAD_exome_ALL",
        "REVEL_score",
        "mostly homozygous",
    ]
    expected = [i % 2, np.where(i % 2, 0, 0.25), np.where(i == 1, np.nan, i / 100), i % 3 == 0]
    np.testing.assert_allclose(X, np.transpose(expected), rtol=1e-6)
    assert variants.cohort.y.tolist() == ["case"] * 12 + ["control"] * 12
    assert variants.cohort.groups.tolist() == [f"G{k // 2}" for k in i]
    assert variants.loci["chromosome"].tolist() == ["X", "8", "8", "8"] * 6
    assert list(variants.drop_roles(*columns.CIRCULAR).X) == [X.columns[0], X.columns[3]]


def test_clean_variants_keeps_one_vep_transcript_per_carrier(tmp_path):
    cases, controls = (
        write_vep_file(tmp_path / "a.txt", 1, ("P1", "P2")),
        write_vep_file(tmp_path / "b.txt", 11),
    )
    variants = clean_variants(*label_by_table(cases, controls))
    cohort = variants.cohort
    assert cohort.groups[:7].tolist() == ["G1", "G2", "G3", "G4", "G5", "G6", "2:7 Mb"]
    np.testing.assert_allclose(cohort.X["SIFT"][:7], [*np.arange(1, 7) / 100, np.nan], rtol=1e-6)
    assert cohort.X["VEST4_score"].iloc[0] == pytest.approx(0.3)
    genotype_counts = variants.loci.groupby("label")[["het", "hom"]].sum()
    assert genotype_counts.to_numpy().tolist() == [[6, 6], [6, 0]]
    assert cohort.dropped == {
        "rows in which nobody carries the variant": 2,
        "further transcripts of a variant": 36,
        "repeats of a variant in its class": 6,
    }


def test_clean_variants_handles_concatenated_files_and_shared_variants(tmp_path):
    path = tmp_path / "joined.csv"
    path.write_text(make_annovar_table().to_csv(index=False) * 2)
    variants = clean_variants(*label_by_table(read_files(path), {"b": make_annovar_table(10)}))
    assert variants.cohort.y.value_counts().tolist() == [12, 12]
    assert variants.loci.groupby("label")["het"].sum().tolist() == [16, 8]
    shared = variants.cohort.groups[variants.cohort.X.index.str.contains(":1011-")]
    assert shared.tolist() == ["G5", "G5"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["het\t99\t20"], [1, 0, 0]),
        (["Homozygous"], [0, 1, 0]),
        (["P1:HET,P2:HOM,P3:HOMREF"], [1, 1, 1]),
        (["hom", "GT:AD", "1/1:0,9"], [0, 1, 0]),
        (["0.5", "0|1:4,5", "1/2:0,4,5", "0/0", "./.:0,0"], [2, 0, 1]),
        (["HetCount=1/2;hom=3", "."], [0, 0, 0]),
    ],
)
def test_count_genotypes_parses_words_and_alleles(cells, expected):
    assert count_genotypes(pd.DataFrame([cells])).iloc[0].tolist() == expected


@pytest.mark.parametrize(
    ("role", "names"),
    [
        (columns.LABEL, "CLIN_SIG CLNSIG clinvar_clnsig InterVar_automated PVS1 BP4"),
        (columns.LITERATURE, "Existing_variation PUBMED PHENO avsnp150 cosmic70"),
        (columns.IDENTITY, "#Uploaded_variation Gene.refGeneWithVer AAChange.refGene Sample_ID"),
        (columns.FREQUENCY, "AF gnomADe_NFE_AF MAX_AF ExAC_ALL 1000g2015aug_all esp6500siv2_all"),
        (columns.PREDICTOR, "REVEL_score Polyphen2_HDIV_pred M-CAP_score CADD_PHRED"),
        (columns.OTHER, "SIFT GERP++_RS gnomAD_pLI Func.refGene EVmut-mut_aa_freq IMPACT"),
    ],
)
def test_infer_role_matches_column_names(role, names):
    assert {name: columns.infer_role(name) for name in names.split()} == dict.fromkeys(
        names.split(), role
    )


def test_clean_variants_excludes_leaking_columns():
    cases = make_annovar_table().assign(batch=1, depth=np.arange(12), ignored=np.arange(12))
    controls = make_annovar_table(12).assign(batch=2, ignored=np.arange(12))
    notes = clean_tables(cases, controls, ignore_columns=["ignored"]).attributes["encoding"]
    assert notes[["batch", "depth", "ignored"]].tolist() == [
        "left out: restates the label",
        "left out: only one class has it",
        "left out: by ignore_columns",
    ]


def test_label_by_column_requires_control_labels_with_uncertain_variants():
    table = pd.concat(
        [
            make_annovar_table(),
            make_annovar_table(12),
            make_annovar_table(24, 3).assign(CLNSIG="Uncertain"),
        ]
    )
    with pytest.raises(UserError, match=r"(?s)v\.csv.*Uncertain.*control_labels"):
        label_by_column({"v.csv": table}, "CLNSIG", ["Pathogenic"])
    labelled = label_by_column({"v.csv": table}, "CLNSIG", ["pathogenic"], ["benign"])
    cohort = clean_variants(*labelled, complete_rows=True).cohort
    assert cohort.y.value_counts().to_dict() == {"control": 12, "case": 11}
    assert cohort.dropped == {"rows of neither class": 3, "variants that lack a feature": 1}


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: label_by_table({"a.csv": make_annovar_table()}, {}), "control_file"),
        (
            lambda: label_by_table({"a": make_annovar_table()}, {"a": make_annovar_table()}),
            "for cases and for controls",
        ),
        (lambda: label_by_column({"a": make_annovar_table()}, "status", [1]), "no column 'status'"),
        (lambda: label_by_column({"a": make_annovar_table()}, "CLNSIG", [1]), "Set case_labels"),
        (lambda: VariantEncoder().fit(pd.DataFrame({"x": ["0,339", "0.1;0.2"]})), "decimal comma"),
        (lambda: clean_tables(make_annovar_table(), make_annovar_table(12, 4)), "controls in 2, "),
        (
            lambda: clean_tables(make_annovar_table(), make_annovar_table(12), gene_column="x"),
            "Set gene_column",
        ),
        (
            lambda: clean_tables(
                make_annovar_table(), make_annovar_table(12), ignore_columns=["x"]
            ),
            "Set ignore_columns",
        ),
        (
            lambda: clean_tables(
                make_annovar_table().iloc[:, :6], make_annovar_table(12).iloc[:, :6]
            ),
            "names no genes",
        ),
        (
            lambda: clean_tables(*(make_annovar_table(s).iloc[:, [0, 1, 6]] for s in (0, 12))),
            "no annotation",
        ),
    ],
)
def test_invalid_input_raises_user_error(invalid_call, message):
    with pytest.raises(UserError, match=message):
        invalid_call()


def test_encoder_in_pipeline_learns_only_from_training_rows():
    train = pd.DataFrame({"kind": ["a", "b&a", "b", "-"], "score": ["1;3", "4", "<0.1", "8"]})
    test = pd.DataFrame({"score": [".", "5"], "kind": ["new", "b"]}, index=["x", "x"])
    pipeline = make_pipeline(VariantEncoder(), SimpleImputer(), LogisticRegression())
    encoder = pipeline.fit(train, [0, 0, 1, 1])[0]
    assert encoder.get_feature_names_out().tolist() == ["kind: a", "kind: b", "score"]
    np.testing.assert_allclose(pipeline[:2].transform(test), [[0, 0, 14 / 3], [0, 1, 5]], 1e-6)
    assert "1 such as '<0.1' read as missing" in encoder.notes_["score"]
    with pytest.raises(UserError, match="no column kind"):
        encoder.transform(test[["score"]])


def test_clean_variants_preserves_starter_values():
    table = load_table("starter/variants")
    cohort = clean_variants(*label_by_column({"starter": table}, "true_label", [1])).cohort
    assert cohort.y.value_counts().to_dict() == {"case": 13_626, "control": 6_735}
    assert cohort.groups.tolist() == table["protein"].tolist()
    np.testing.assert_array_equal(cohort.X, table.iloc[:, 5:].to_numpy(np.float32))
