"""Mutation Annotation Format: one row per mutation, made into a 0/1 matrix of genes."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.formats.files import check_size
from oncobench.io.formats.headers import TableStream
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.value_parsing import normalize_name

_COLUMN_NAMES_BY_ROLE = {
    "sample": ("tumorsamplebarcode",),
    "gene": ("hugosymbol",),
    "class": ("variantclassification", "consequence", "exonicfuncrefgene"),
    "status": ("mutationstatus",),
    "validation": ("validationstatus",),
    "filter": ("filter",),
}
#: Marks a column of calls that is kept under its own name, and not under a role.
EXTRA_PREFIX = "extra:"
# Any other FILTER value names a filter that the call failed. The last three are MC3's flags for
# the sample's preparation and on population frequency.
_PASSING = {"", ".", "pass", "na", "wga", "native_wga_mix", "common_in_exac"}
_REJECTED_STATUS = {"none", "wildtype", "loh"}
_REJECTED_VALIDATION = {"invalid", "redacted", "wildtype"}
# The classes that leave the protein unchanged, in the terms of the MAF format, VEP and ANNOVAR.
_SILENT = re.compile(
    r"silent|synonymous(snv)?|intron(ic)?|[35](prime)?(utr|flank)|utr[35]|igr|intergenic(region)?"
    r"|(linc|nc)?rna(exonic|intronic|splicing)?|targetedregion|(up|down)stream(gene)?"
    r"|splice(region|polypyrimidinetract|donor(region|5thbase))|(start|stop)retained|maturemirna"
    r"|(nmd|noncoding)(transcript)?(exon)?|tfbindingsite|incompleteterminalcodon"
    r"|(regulatoryregion|tfbs)(ablation|amplification)?|feature(elongation|truncation)"
)
_PROTEIN_ALTERING = re.compile(
    r".*(sense|frame|splic|stop|start|nonsynonymous|proteinaltering|ablation|fusion|indel).*"
)


def find_maf_columns(header: Sequence[str]) -> dict[str, int]:
    """Return the column index of each role, or an empty dict if ``header`` is not a MAF's."""
    names = [normalize_name(str(name)) for name in header]
    indices = {}
    for role, role_names in _COLUMN_NAMES_BY_ROLE.items():
        if matches := [name for name in role_names if name in names]:
            indices[role] = names.index(matches[0])
    return indices if indices.keys() >= {"sample", "gene"} else {}


def is_call_column(name: str) -> bool:
    """Return whether the MAF format defines the column ``name`` as a property of a call."""
    roles = (names for role, names in _COLUMN_NAMES_BY_ROLE.items() if role != "sample")
    return any(normalize_name(name) in names for names in roles)


def _select_columns(header: list[str], extra_columns: Sequence[str]) -> dict[str, int]:
    return find_maf_columns(header) | {
        EXTRA_PREFIX + name: header.index(name) for name in extra_columns
    }


def select_calls(table: pd.DataFrame, extra_columns: Sequence[str] = ()) -> pd.DataFrame:
    """Keep the columns of a MAF that the matrix needs, under their roles, and ``extra_columns``."""
    columns = _select_columns(list(map(str, table.columns)), extra_columns)
    calls = table.iloc[:, list(columns.values())].set_axis(list(columns), axis=1)
    return calls.astype("str").reset_index(drop=True)


def read_calls(table: TableStream, extra_columns: Sequence[str] = ()) -> pd.DataFrame:
    """Stream a MAF. A sample that it lists as sequenced gets a row without a gene."""
    column_count = len(table.header)
    columns = _select_columns(table.header, extra_columns)
    chunks_by_role: dict[str, list[pa.Array]] = {role: [] for role in columns}
    for cells in table.iter_blocks(allow_empty=True):
        for role, chunks in chunks_by_role.items():
            column_cells = cells.take(np.arange(columns[role], len(cells), column_count))
            chunks.append(pc.utf8_trim_whitespace(column_cells))
    calls = pa.table(
        {role: pa.chunked_array(chunks_by_role[role], pa.string()) for role in chunks_by_role}
    ).to_pandas()
    lines = (" ".join(row) for row in table.preamble if row[0].startswith("#sequenced_samples"))
    sequenced = [sample for line in lines for sample in line.partition(":")[2].split()]
    return pd.concat([calls, pd.DataFrame({"sample": sequenced}, dtype="str")], ignore_index=True)


def _find_failed_calls(filter_values: pd.Series, name: str) -> pd.Series:
    """Return those of ``filter_values`` that name a failed filter. Some call must pass."""
    passing = [
        value
        for value in filter_values.unique()
        if {flag.strip() for flag in re.split("[;,]", value.lower())} <= _PASSING
    ]
    if len(filter_values) and not passing:
        values = filter_values.unique()
        example = Option("filter", f"FILTER={values[0]}", is_quoted=True)
        raise UserError(
            t"No non-silent call of {name} has FILTER=PASS. It has: {format_list(values, 8)}. "
            t"Name each value to accept, as in {example}."
        )
    return filter_values[~filter_values.isin(passing)]


def build_mutation_matrix(calls: pd.DataFrame, name: str, notes: NoteLog) -> pd.DataFrame:
    """Mark, for each sample, the genes that have a non-silent mutation.

    A sample with silent calls alone was sequenced, so it gets a row of zeros.
    """
    has_gene = calls["gene"].notna()
    calls = calls.reindex(columns=list(_COLUMN_NAMES_BY_ROLE)).astype("str").fillna("")
    has_sample = calls["sample"] != ""
    calls = calls[has_sample]
    has_gene = has_gene[has_sample]
    if calls.empty:
        raise UserError(f"{name} has a header but no rows of data. Export it again.")
    terms = {
        text: [normalize_name(term).removesuffix("variant") for term in re.split("[&,;]", text)]
        for text in calls["class"].unique()
    }
    silent_classes = [
        text for text, class_terms in terms.items() if all(map(_SILENT.fullmatch, class_terms))
    ]
    is_counted = ~calls["gene"].isin(["", ".", "Unknown"]) & ~calls["class"].isin(silent_classes)
    is_counted &= ~calls["status"].str.lower().isin(_REJECTED_STATUS)
    is_counted &= ~calls["validation"].str.lower().isin(_REJECTED_VALIDATION)
    excluded_count = (has_gene & ~is_counted).sum()
    failed_filters = _find_failed_calls(calls["filter"][is_counted], name)
    is_counted[failed_filters.index] = False
    rows, samples = pd.factorize(calls["sample"])
    columns, genes = pd.factorize(calls["gene"][is_counted], sort=True)
    check_size(name, len(samples), len(genes))
    values = np.zeros((len(samples), len(genes)), np.float32)
    values[rows[is_counted], columns] = 1
    notes.add(
        "mutations.maf",
        t"Read it as a MAF: a gene is 1 in a sample that has a mutation in it, and otherwise 0. "
        t"{excluded_count:,} of {has_gene.sum():,} calls were silent, outside genes, wild type, "
        t"LOH or invalid.",
    )
    if len(failed_filters):
        counts = (f"{value} ({count:,})" for value, count in failed_filters.value_counts().items())
        notes.add(
            "mutations.failed_filter",
            t"Left out {len(failed_filters):,} more calls that failed its FILTER: "
            t"{format_list(counts, 8)}. To count them, give {Option('filter', 'FILTER=VALUE')} "
            t"for each value to accept.",
        )
    counted_classes = calls["class"][is_counted].unique()
    unknown_classes = [
        text
        for text in counted_classes
        if text and not any(map(_PROTEIN_ALTERING.fullmatch, terms[text]))
    ]
    if unknown_classes:
        notes.add(
            "mutations.unknown_classes",
            t"Counted as mutations, although their classes are unknown: "
            t"{format_list(unknown_classes, 8)}.",
        )
    return pd.DataFrame(values, samples, genes, copy=False)
