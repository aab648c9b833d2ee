"""Recipes that convert each publisher's file to a table, or to Xena's layout: features by samples.

The catalogue names a recipe for each file. The names of converted files contain a digest of this
module, so any change here invalidates them.
"""

import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadr
import rdata

from oncobench.io.barcodes import truncate_barcode

BIN_SIZE = 1_000_000


@lru_cache(maxsize=1)  # Several recipes may read one file in turn.
def read_frame(path: Path) -> pd.DataFrame:
    """Read an R file that holds one data frame or matrix."""
    (frame,) = pyreadr.read_r(path).values()
    return frame


def to_xena_layout(X: pd.DataFrame) -> pd.DataFrame:
    """Transpose samples by features to Xena's layout: 15-character ids, one aliquot each."""
    X = X.set_axis([truncate_barcode(str(sample)) for sample in X.index])
    X = X[~X.index.duplicated()].sort_index()
    values = X.to_numpy()
    with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN.
        values = values.astype(np.int8 if values.dtype.kind in "biu" else np.float32)
    table = pd.DataFrame(values.T, columns=X.index)
    return pd.concat([pd.Series(X.columns.astype(str), name="sample"), table], axis=1)


def convert_rppa(path: Path) -> pd.DataFrame:
    """Convert RTCGA's protein levels."""
    return to_xena_layout(read_frame(path).set_index("bcr_patient_barcode").astype(float))


def convert_rnaseq(path: Path) -> pd.DataFrame:
    """Convert RTCGA's RSEM counts to log2(x + 1), named by gene symbol."""
    counts = read_frame(path).set_index("bcr_patient_barcode")
    symbols = counts.columns.str.replace(r"\|\d+$", "", regex=True)
    # Genes that share a symbol, or have only "?", need their Entrez id to be told apart.
    genes = symbols.where(~symbols.duplicated(keep=False), counts.columns)
    return to_xena_layout(pd.DataFrame(np.log2(counts.to_numpy(float) + 1), counts.index, genes))


def convert_mirna(path: Path, machine: str = "") -> pd.DataFrame:
    """Convert RTCGA's stem-loops to log2(RPM + 1), for sequencers that match ``machine``."""
    table = read_frame(path)
    is_rpm = table["miRNA_ID"] == "reads_per_million_miRNA_mapped"
    rpm_table = table[is_rpm & table["machine"].str.contains(machine)]
    rpm_table = rpm_table.drop(columns=["machine", "miRNA_ID"])
    samples = rpm_table.index.str.replace(
        r"\.\d+$", "", regex=True
    )  # R numbers repeated row names.
    values = np.log2(rpm_table.to_numpy(object).astype(float) + 1)
    return to_xena_layout(pd.DataFrame(values, samples, rpm_table.columns))


def convert_cnv_bins(path: Path) -> pd.DataFrame:
    """Average RTCGA's segment means over 1 Mb bins, weighting each segment by its overlap.

    A bin that overlaps none of a sample's segments is missing. Bins that are missing in most
    samples, such as centromeres, are excluded.
    """
    segments = read_frame(path).dropna(subset="Segment_Mean")
    start = segments["Start"].to_numpy(np.int64) - 1
    end = segments["End"].to_numpy(np.int64)
    bin_counts = (end - 1) // BIN_SIZE - start // BIN_SIZE + 1
    # One row for each bin that a segment touches.
    segment_index = np.repeat(np.arange(len(segments)), bin_counts)
    bin_offset = np.arange(len(segment_index)) - np.repeat(
        bin_counts.cumsum() - bin_counts, bin_counts
    )
    bin_index = start[segment_index] // BIN_SIZE + bin_offset
    left, right = bin_index * BIN_SIZE, (bin_index + 1) * BIN_SIZE
    overlap = np.minimum(end[segment_index], right) - np.maximum(start[segment_index], left)

    sample_index, samples = pd.factorize(segments["Sample"].astype(str))
    chromosome = segments["Chromosome"].to_numpy(np.int64)
    shape = (len(samples), chromosome.max() + 1, bin_index.max() + 1)
    flat_index = np.ravel_multi_index(
        (sample_index[segment_index], chromosome[segment_index], bin_index), shape
    )
    total, covered = (
        np.bincount(flat_index, weights, int(np.prod(shape))).reshape(shape)
        for weights in (overlap * segments["Segment_Mean"].to_numpy()[segment_index], overlap)
    )
    is_kept = (covered > 0).mean(axis=0) > 0.5
    means = total[:, is_kept] / np.where(covered[:, is_kept] > 0, covered[:, is_kept], np.nan)
    names = [f"chr{'X' if c == 23 else c}:{mb}-{mb + 1}Mb" for c, mb in np.argwhere(is_kept)]
    return to_xena_layout(pd.DataFrame(means.round(4), samples, names))


def convert_matrix(path: Path) -> pd.DataFrame:
    """Convert one of Oncoscape's samples-by-genes matrices."""
    return to_xena_layout(read_frame(path))


def convert_methylation(path: Path) -> pd.DataFrame:
    """Convert cBioPortal's beta values, dropping the two probe annotation columns."""
    table = pd.read_csv(path, sep="\t", index_col=0)
    return to_xena_layout(table.drop(columns=["Hugo_Symbol", "Group"]).T)


def convert_panel(path: Path, names: set[str]) -> pd.DataFrame:
    """Convert the features-by-samples matrix of an R list whose name is in ``names``."""
    (matrix,) = (
        matrix
        for item in rdata.read_rda(path).values()
        if isinstance(item, dict)
        for name, matrix in item.items()
        if name in names
    )
    X = matrix.to_pandas().T
    if matrix.dims[0] not in matrix.coords:
        X.columns = [f"gene_{number + 1}" for number in X.columns]
    return to_xena_layout(X)


def _read_maf_column(table: dict[str, Any], name: str) -> np.ndarray:
    """Return a column of a parsed data.table as text, whether or not it is a factor."""
    column = table["data"][table["attributes"]["names"]["data"].index(name)]
    if levels := column.get("attributes", {}).get("levels"):
        return np.array(levels["data"], dtype=object)[np.asarray(column["data"], dtype=int) - 1]
    return np.array(column["data"], dtype=object)


def build_mutation_matrix(slots: dict[str, Any]) -> pd.DataFrame:
    """Mark each gene with a non-silent call, given the slots of a maftools object."""
    non_silent = _read_maf_column(slots["data"], "Tumor_Sample_Barcode")
    # A sample with silent calls alone was sequenced too, and its row is all zeros.
    silent = _read_maf_column(slots["maf.silent"], "Tumor_Sample_Barcode")
    sample_index, samples = pd.factorize(np.concatenate([non_silent, silent]), sort=True)
    gene_index, genes = pd.factorize(_read_maf_column(slots["data"], "Hugo_Symbol"), sort=True)
    mutated = np.zeros((len(samples), len(genes)), dtype=np.int8)
    mutated[sample_index[: len(non_silent)], gene_index] = 1
    return to_xena_layout(pd.DataFrame(mutated, samples, genes))


def convert_mutation(path: Path) -> pd.DataFrame:
    """Convert TCGAmutations' calls to a binary matrix of genes."""
    # On import, rds2py lists every Bioconductor port that is not installed. None is needed.
    with redirect_stdout(None), redirect_stderr(None):
        import rds2py

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Unsupported R object type")  # data.table's pointer.
        return build_mutation_matrix(rds2py.parse_rds(str(path))["attributes"])


def _index_pair_list(node: Any) -> dict[str, Any]:
    """Return the items of a parsed R pair list, such as an object's slots, by name."""
    items = {}
    while node.value:
        tag = node.tag.referenced_object or node.tag
        items[tag.value.value.decode()], node = node.value
    return items


@lru_cache(maxsize=1)
def read_expression_set(path: Path) -> tuple[np.ndarray, pd.Series, pd.DataFrame]:
    """Return an ExpressionSet's probes-by-samples matrix, its probes' symbols and its samples."""
    (expression_set,) = _index_pair_list(rdata.parser.parse_file(path).object).values()
    slots = _index_pair_list(expression_set.attributes)
    with warnings.catch_warnings(action="ignore"):  # rdata has no constructors for S4 classes.
        probes = rdata.conversion.convert(slots["featureData"]).data
        samples = rdata.conversion.convert(slots["phenoData"]).data
        # rdata converts only hashed environments, so the matrix is taken from the parse tree.
        matrix = rdata.conversion.convert(_index_pair_list(slots["assayData"].value.frame)["exprs"])
    values = matrix.to_pandas().loc[probes.index, samples.index].to_numpy()
    return values, probes["Gene.symbol"], samples


def convert_array_genes(path: Path) -> pd.DataFrame:
    """Convert an ExpressionSet to genes, each measured by its most variable probe."""
    values, symbols, samples = read_expression_set(path)
    table = pd.DataFrame(values.astype(np.float32), columns=samples.index.astype(str))
    table.insert(0, "gene", symbols.fillna("").to_numpy(str))
    table = table.iloc[np.argsort(-values.var(axis=1), kind="stable")]
    # A probe that matches several genes has all their symbols, separated by "///".
    is_specific = (table["gene"] != "") & ~table["gene"].str.contains("///")
    return table[is_specific].drop_duplicates("gene").sort_values("gene")


def convert_array_samples(path: Path) -> pd.DataFrame:
    """Convert an ExpressionSet's clinical table, without its empty columns."""
    samples = read_expression_set(path)[2].dropna(axis=1, how="all")
    return samples.rename(columns=str).rename_axis("sample").reset_index()


def convert_gene_lists(path: Path) -> pd.DataFrame:
    """Convert SigCheck's groups of gene lists to one row for each gene of each list."""
    with warnings.catch_warnings(action="ignore"):  # The file declares no encoding.
        (groups,) = rdata.read_rda(path).values()
    rows = [
        (str(name), str(group).replace(".", "-"), str(gene))
        for group, lists in groups.items()
        for name, genes in lists.items()
        for gene in genes
        if gene not in (None, "", "NA")
    ]
    return pd.DataFrame(rows, columns=["signature", "group", "feature"]).drop_duplicates()


def convert_gene_weights(path: Path) -> pd.DataFrame:
    """Convert one of genefu's signatures to one weight for each gene; a high score is high risk."""
    table = pd.read_csv(path)
    if "grade" in table:  # The genomic grade index is the genes of grade 3 minus those of grade 1.
        weights = table["grade"].map({3: 1.0, 1: -1.0})
    else:
        (column,) = table.columns.intersection(["weight", "correlation", "std.cox.coefficient"])
        weights = table[column]
    # A probe without a symbol keeps its id, so that it is counted among the unmatched genes.
    genes = (
        table["symbol"] if "symbol" in table else table["NCBI.gene.symbol"].fillna(table["probe"])
    )
    # Reference genes have no weight, and the probes of one gene add up.
    totals = weights.dropna().groupby(genes, sort=False).sum()
    return pd.DataFrame({"group": "weighted", "feature": totals.index, "weight": totals.to_numpy()})


RECIPES: dict[str, Callable[[Path], pd.DataFrame]] = {
    "table": read_frame,
    "rppa": convert_rppa,
    "rnaseq": convert_rnaseq,
    "mirna": convert_mirna,
    "mirna_ga": partial(convert_mirna, machine="Genome Analyzer"),
    "mirna_hiseq": partial(convert_mirna, machine="HiSeq"),
    "cnv_bins": convert_cnv_bins,
    "matrix": convert_matrix,
    "methylation": convert_methylation,
    "expression_panel": partial(convert_panel, names={"Expression", "MA_TCGA"}),
    "methylation_panel": partial(convert_panel, names={"Methylation"}),
    "mutation": convert_mutation,
    "array_genes": convert_array_genes,
    "array_samples": convert_array_samples,
    "gene_lists": convert_gene_lists,
    "gene_weights": convert_gene_weights,
}
