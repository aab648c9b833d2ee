"""Cleaning annotated variants into a cohort that is grouped by gene."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from oncobench.data.cohort import Cohort, Source
from oncobench.data.variants import columns
from oncobench.data.variants.encoding import VariantEncoder
from oncobench.data.variants.rows import (
    CASE,
    CONTROL,
    check_column,
    combine_columns,
    parse_loci,
    sort_transcripts,
    to_nullable_text,
)
from oncobench.data.variants.zygosity import count_genotypes, find_genotype_columns
from oncobench.errors import UserError
from oncobench.io.alignment import MIN_CLASS_SIZE
from oncobench.messages import format_list

HOMOZYGOUS = "mostly homozygous"


@dataclass(frozen=True, eq=False)
class Variants:
    """A cohort of variants, with the metadata of its features and samples.

    Attributes
    ----------
    cohort : Cohort
        The encoded variants, grouped by gene.
    attributes : DataFrame
        One row per input column: its role, its encoding and its fraction of missing values.
    roles : Series
        The role of each feature, from ``oncobench.data.variants.columns``.
    loci : DataFrame
        Each variant's ``label``, ``gene`` and ``chromosome``, and its ``het`` and ``hom`` counts.
    """

    cohort: Cohort
    attributes: pd.DataFrame
    roles: pd.Series
    loci: pd.DataFrame

    def drop_roles(self, *roles: str) -> Cohort:
        """Return the cohort without the features that have these roles."""
        kept = self.cohort.select_subset(features=self.roles.index[~self.roles.isin(roles)])
        return replace(kept, name=f"without {' or '.join(roles)}")


def clean_variants(
    table: pd.DataFrame,
    labels: pd.Series,
    source: Source | None = None,
    *,
    gene_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    max_missing: float = 0.8,
    complete_rows: bool = False,
    max_variants: int | None = None,
    seed: int = 0,
) -> Variants:
    """Deduplicate variants within each class, and encode the annotations that do not leak.

    Parameters
    ----------
    table : DataFrame
        The annotations, as returned by ``label_by_table`` or ``label_by_column``.
    labels : Series
        ``"case"``, ``"control"`` or NaN for each row of ``table``.
    source : Source, optional
        The provenance to attach to the cohort.
    gene_column : str, optional
        The column that defines the groups for splitting. By default, the gene that ANNOVAR or
        VEP gives. Intergenic variants are grouped by megabase.
    ignore_columns : sequence of str, default=()
        Columns to exclude from the features.
    max_missing : float, default=0.8
        A column with a larger fraction of missing values is excluded.
    complete_rows : bool, default=False
        Whether to drop the variants with a missing feature, as Senthil Kumar et al. (2026) do.
    max_variants : int, optional
        The size of a random sample of variants to keep.
    seed : int, default=0
        The seed of that sample.

    Returns
    -------
    Variants
        The encoded variants are in its ``cohort`` attribute.

    Examples
    --------
    >>> from oncobench.data.variant_labels import label_by_table
    >>> table = pd.DataFrame({"Gene": list("ABCDEFGHIJ"), "SIFT": range(10)})
    >>> labelled = label_by_table({"cases": table[:5]}, {"controls": table[5:]})
    >>> clean_variants(*labelled).cohort.X.shape
    (10, 1)
    """
    table_name = format_list(table.index.unique("file"))
    for column in ignore_columns:
        check_column(table, column, "ignore_columns", table_name)
    labels = labels.reset_index(drop=True)
    table = table.reset_index(level="file")
    files = table.pop("file").to_numpy()
    table = table.reset_index(drop=True)
    rows = parse_loci(table).assign(label=labels, file=files)
    if gene_column is not None:
        check_column(table, gene_column, "gene_column", table_name)
        rows["gene"] = to_nullable_text(table[gene_column])
    if rows["gene"].isna().all():
        raise UserError(
            f"{table_name} names no genes.\n  It has: {format_list(table, 200)}\n"
            "Set gene_column to the column that does, or annotate again with genes."
        )
    rows, dropped = _deduplicate_variants(table, rows)
    if max_variants is not None and max_variants < len(rows):
        dropped["variants outside the random sample"] = len(rows) - max_variants
        rows = rows.sample(max(max_variants, 0), random_state=seed).sort_index()
    _check_classes(rows, dropped, table_name)

    table = table.loc[rows.index]
    roles = {column: columns.infer_role(column) for column in table}
    roles |= dict.fromkeys(find_genotype_columns(table), columns.IDENTITY)
    if gene_column:
        roles[gene_column] = columns.IDENTITY
    has_genotype = rows["het"] + rows["hom"] > 0
    if has_genotype.any():
        # The homozygous fraction is not used: its possible values leak the number of carriers.
        table = table.assign(
            **{HOMOZYGOUS: (rows["hom"] > rows["het"]).astype(float)[has_genotype]}
        )
        roles[HOMOZYGOUS] = columns.OTHER
    text_table = table.select_dtypes(exclude="number")
    table = table.assign(**{column: to_nullable_text(text_table[column]) for column in text_table})
    missing_fractions = table.isna().groupby(rows["label"]).mean()
    notes = dict.fromkeys(ignore_columns, "left out: by ignore_columns")
    for column in table.columns.difference(ignore_columns):
        if roles[column] in columns.UNUSABLE:
            notes[column] = f"left out: {roles[column]}"
        elif (missing_fractions[column] == 1).sum() == 1:
            notes[column] = "left out: only one class has it"
        elif _is_label_proxy(table[column], rows["label"]):
            notes[column] = f"left out: {columns.LABEL}"
    encoder = VariantEncoder(max_missing)
    X = encoder.fit_transform(table.drop(columns=list(notes)))
    if X.empty:
        raise UserError(
            f"{table_name} has no annotation to learn from: {format_list(table, 12)}\n"
            "Annotate all variants alike, with scores such as dbNSFP's, or raise max_missing."
        )
    if complete_rows:
        is_complete = X.notna().all(axis=1)
        dropped["variants that lack a feature"] = int((~is_complete).sum())
        X, rows = X[is_complete], rows[is_complete]
        _check_classes(rows, dropped, table_name)

    source_columns = encoder.get_source_columns()
    attributes = pd.DataFrame({"role": roles, "encoding": notes | encoder.notes_})
    attributes["features"] = source_columns.value_counts().reindex(attributes.index, fill_value=0)
    attributes = attributes.join(missing_fractions.T.add_prefix("missing_")).rename_axis("column")
    index = pd.Index(rows["label"] + " " + rows["variant"], name="sample")
    X = X.set_axis(index)
    rows = rows.set_axis(index)
    dropped = {reason: count for reason, count in dropped.items() if count}
    cohort = Cohort("variants", X, rows["label"], rows["group"], source or Source(), dropped)
    loci = rows[["label", "gene", "chromosome", "het", "hom"]]
    return Variants(cohort, attributes, source_columns.map(roles), loci)


def _deduplicate_variants(
    table: pd.DataFrame, rows: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Merge each variant's transcripts and carriers, and count the dropped rows by reason."""
    # Without a position, only identical rows count as one variant.
    content_ids = pd.factorize(pd.util.hash_pandas_object(table, index=False))[0] + 1
    rows = rows.assign(
        variant=rows["variant"].fillna("no. " + pd.Series(content_ids).astype("str")),
        group=rows["gene"].fillna(rows["megabase"]),
        transcript=combine_columns(table, "feature").fillna(""),
        person=combine_columns(table, "ind", "(sample|patient|subject|individual)(_?(id|name))?"),
    ).join(count_genotypes(table[find_genotype_columns(table)]))
    rows = rows.loc[sort_transcripts(table)]
    dropped: dict[str, int] = {}

    def drop_rows(mask: pd.Series, reason: str) -> pd.DataFrame:
        dropped[reason] = int(mask.sum())
        return rows[~mask]

    rows = drop_rows(rows["label"].isna(), "rows of neither class")
    rows = drop_rows(rows["group"].isna(), "rows with neither a gene nor a position")
    has_no_carrier = (rows["ref"] > 0) & (rows["het"] + rows["hom"] == 0)
    rows = drop_rows(has_no_carrier, "rows in which nobody carries the variant")
    # VEP repeats a person's genotype on each transcript; each ANNOVAR row is a separate genotype.
    key = ["label", "variant"]
    transcripts = rows.groupby([*key, "file", "person"], dropna=False)["transcript"]
    is_repeat = rows["person"].notna() & (transcripts.cumcount() > 0)
    is_extra_transcript = is_repeat | (rows["transcript"] != transcripts.transform("first"))
    rows = drop_rows(is_extra_transcript, "further transcripts of a variant")
    rows[["het", "hom"]] = rows.groupby(key)[["het", "hom"]].transform("sum")
    return drop_rows(
        rows.duplicated(key), "repeats of a variant in its class"
    ).sort_index(), dropped


def _is_label_proxy(values: pd.Series, labels: pd.Series) -> bool:
    """Return whether ``values`` has few levels, like a batch, and determines ``labels``."""
    if not 2 <= values.nunique() <= len(values) / 10 or values.count() < len(values) / 2:
        return False
    return bool((labels.groupby(values).nunique() == 1).all())


def _check_classes(rows: pd.DataFrame, dropped: dict[str, int], table_name: str) -> None:
    gene_counts = rows.groupby("label")["group"].nunique().reindex([CASE, CONTROL], fill_value=0)
    if gene_counts.min() < MIN_CLASS_SIZE:
        exclusions = "".join(f"  left out: {n} × {reason}\n" for reason, n in dropped.items() if n)
        raise UserError(
            f"{table_name} has cases in {gene_counts[CASE]} genes and controls in "
            f"{gene_counts[CONTROL]}, and a split by gene needs {MIN_CLASS_SIZE} of "
            f"each.\n{exclusions}"
            "Keep more variants, or set gene_column to a finer grouping such as the exon."
        )
