"""Signature files are read as written, or refused with the cause."""

import gzip

import pandas as pd
import pytest

from oncobench.errors import UserError
from oncobench.io.signatures import Signature, match_signature, read_signatures

GENES = ("MKI67", "ESR1", "AURKA")
WEIGHTS = (0.5, -1.25, 2.0)


def read_text(directory, text, name="risk.csv"):
    (directory / name).write_bytes(text.encode())
    return read_signatures(directory / name)


@pytest.mark.parametrize(
    "text",
    [
        "feature,weight\nMKI67,0.5\nESR1,-1.25\nAURKA,2\n",
        "symbol,EntrezGene.ID,weight\rMKI67,4288,0.5\rESR1,2099,-1.25\rAURKA,6790,2\rACTB,60,0",
        "\ufeffTable S1\r\n\r\nGene;Coefficient\r\nMKI67;0,5\r\nESR1;−1,25\r\nAURKA;2\r\n;\r\n",
        '"","coef"\n"(Intercept)",3\n"MKI67",0.5\n"ESR1",-1.25\n"AURKA",2\n',
        "weight\tfeature\n5e-1\tMKI67\n-1.25\tESR1\n+2\tAURKA\n1.25\tTotal\n",
    ],
)
def test_table_gives_genes_and_weights(tmp_path, text):
    (signature,) = read_text(tmp_path, text)
    assert (signature.name, signature.genes, signature.weights) == ("risk", GENES, WEIGHTS)


@pytest.mark.parametrize(
    "text",
    [
        "MKI67\nESR1\nAURKA\n",
        "# From table 2\rGene symbol\rMKI67\r\rESR1 \rAURKA",
        "MKI67, ESR1, AURKA\n",
        "feature,\nMKI67,\nESR1,\nAURKA,\n",
        ",feature\n0,MKI67\n1,ESR1\n2,AURKA\n",
        "gene,entrez\nMKI67,4288\nESR1,2099\nAURKA,6790\n",
    ],
)
def test_list_gives_genes_without_weights(tmp_path, text):
    (signature,) = read_text(tmp_path, text)
    assert (signature.genes, signature.weights) == (GENES, None)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
@pytest.mark.parametrize("weights", [WEIGHTS, None])
def test_binary_formats_are_read(tmp_path, suffix, weights):
    table = pd.DataFrame({"feature": GENES, "weight": weights}).dropna(axis=1)
    write = table.to_excel if suffix == "xlsx" else table.to_parquet
    write(tmp_path / f"risk.{suffix}", index=False)
    assert read_signatures(tmp_path / f"risk.{suffix}") == [Signature("risk", GENES, weights)]


def test_gmt_and_signature_column_give_several_signatures(tmp_path):
    path = tmp_path / "sets.gmt.gz"
    path.write_bytes(gzip.compress(b"b\thttps://x\tMKI67\tESR1\t\na\t\tAURKA\n"))
    expected = [Signature("b", GENES[:2]), Signature("a", GENES[2:])]
    assert read_signatures(path) == expected
    assert read_text(tmp_path, "signature,feature\nb,MKI67\na,AURKA\nb,ESR1\n") == expected


def test_list_reports_repeats_blanks_and_dates(tmp_path):
    (signature,) = read_text(tmp_path, "MKI67\nESR1\nMKI67\nNA\n2-Sep\n")
    assert signature.genes == ("MKI67", "ESR1", "SEPT2")
    for fragment in ("repeated gene once: MKI67", "1 entries that name no gene", "2-Sep to SEPT2"):
        assert fragment in " ".join(signature.notes)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "feature,weight\nMKI67,1\nACTB,NA\n", r"ACTB \('NA'\).*\n.*reference gene"),
        ("a.csv", "feature,weight\nMKI67,1\nESR1,\n", "blank or not plain numbers: ESR1"),
        ("a.csv", "feature,weight\nMKI67,up\nESR1,inf\n", "2 weights that are blank"),
        ("a.csv", "feature,weight\nMKI67,1\nMKI67,1\n", "several weights for MKI67"),
        ("a.csv", "feature,weight\nMKI67,1\nNA,2\n", "1 rows with no gene"),
        ("a.csv", "feature,weight\nMKI67,0\nESR1,0\n", "no gene with a non-zero weight"),
        ("a.csv", "feature,weight,weight\nMKI67,1,2\nESR1,3,4\n", "could hold the weights"),
        ("a.csv", "gene,HR\nMKI67,1.5\nESR1,0.7\n", "has numbers in HR"),
        ("a.csv", "NCBI.gene.symbol,HUGO.gene.symbol\nA,B\nC,D\n", "could hold the features"),
        ("a.csv", "MKI67,0.5\nESR1,-1\n", "no column of genes"),
        ("a.csv", "feature,weight\n", "no rows of a gene and a weight"),
        ("a.csv", "weight\n0.5\n-1\n", "no rows of a gene and a weight"),
        ("a.csv", "feature\n", "lists no genes"),
        ("a.txt", "set\tna\tMKI67\tESR1\n", "end its name in .gmt"),
        ("a.gmt", "set\tMKI67\tESR1\n", "description of 'set' is the gene MKI67"),
        ("a.gmt", "set\tna\tMKI67\nset\tna\tESR1\n", "several sets named set"),
        ("a.gmt", "set\tna\tMKI67\nempty\tna\n", "no name or no genes"),
    ],
)
def test_ambiguous_file_is_refused(tmp_path, name, text, message):
    with pytest.raises(UserError, match=message):
        read_text(tmp_path, text, name)


def test_match_signature_resolves_identifiers_and_keeps_weights_aligned():
    signature = Signature("risk", ("STK6", "PGR", "ENSG00000091831", "TP53"), (1, 2, -3, 4))
    matched = match_signature(signature, ["TP53|7157", "ESR1", "AURKA", "GATA3"])
    assert (matched.features, matched.weights) == (["AURKA", "ESR1", "TP53|7157"], (1, -3, 4))
    assert matched.matched_share == 0.8
    assert matched.to_frame().set_index("gene").loc["PGR", "status"] == "absent or ambiguous"


def test_match_signature_uses_a_feature_once():
    matched = match_signature(Signature("risk", ("STK6", "AURKA")), ["AURKA", "ESR1"])
    assert matched.matches == {"AURKA": "AURKA"}


def test_match_signature_without_a_match_shows_both_notations():
    with pytest.raises(UserError, match=r"(?s)MKI67.*212022_s_at"):
        match_signature(Signature("risk", GENES), ["212022_s_at"])
