"""Joining several modalities of the same samples into one cohort."""

from collections.abc import Iterable, Sequence
from typing import Literal

import pandas as pd

from oncobench.data.cohort import Cohort, Source
from oncobench.errors import UserError
from oncobench.io.alignment import MIN_CLASS_SIZE, drop_small_classes, join_by_sample
from oncobench.messages import format_list


def join(
    cohorts: Sequence[Cohort],
    how: Literal["inner", "outer"] = "inner",
    min_class: int = MIN_CLASS_SIZE,
) -> Cohort:
    """Concatenate the features of several cohorts by sample id.

    Each cohort becomes a block, named after its modality, or after its configuration or its name
    if modalities repeat.

    Parameters
    ----------
    cohorts : sequence of Cohort
        Cohorts that agree on the label and the group of each shared sample.
    how : {"inner", "outer"}, default="inner"
        ``"inner"`` keeps the samples that every cohort has. ``"outer"`` keeps all, with NaN
        for the modalities that a sample lacks.
    min_class : int, default=5
        A class with fewer patients after the join is excluded.

    Returns
    -------
    Cohort
        Its features are named ``<block>:<feature>``, and ``blocks`` has each block's width.

    Examples
    --------
    >>> from oncobench.data import load_cohort
    >>> names = ["starter/BRCA/mirna", "starter/BRCA/methylation"]
    >>> join([load_cohort(name) for name in names]).blocks
    {'miRNA': 503, 'Methylation': 1000}
    """
    if how not in ("inner", "outer"):
        raise UserError(f"how must be 'inner' or 'outer', not {how!r}.")
    blocks = _choose_block_names(cohorts)
    name = " + ".join(cohort.name for cohort in cohorts)

    labels = join_by_sample([cohort.y for cohort in cohorts])
    all_samples = labels.index
    samples = all_samples if how == "outer" else labels.dropna().index
    if samples.empty:
        ids = "".join(f"  {cohort.name} has: {format_list(cohort.X.index)}\n" for cohort in cohorts)
        raise UserError(f"No sample is in every matrix.\n{ids}Give them the same sample ids.")

    y = _merge_columns(labels.loc[samples], name, "label")
    groups = _merge_columns(
        join_by_sample([cohort.groups for cohort in cohorts], samples), name, "group"
    )
    dropped = {
        f"{block}: {reason}": count
        for block, cohort in zip(blocks, cohorts, strict=True)
        for reason, count in cohort.dropped.items()
    }
    dropped["samples that lack a modality"] = len(all_samples) - len(samples)
    kept_samples, dropped = drop_small_classes(y, groups, min_class, name, dropped)
    matrices = [c.X.add_prefix(f"{block}:") for block, c in zip(blocks, cohorts, strict=True)]
    widths = {block: matrix.shape[1] for block, matrix in zip(blocks, matrices, strict=True)}
    X = join_by_sample(matrices, kept_samples)
    return Cohort(
        name, X, y[kept_samples], groups[kept_samples], _merge_sources(cohorts), dropped, widths
    )


def _choose_block_names(cohorts: Sequence[Cohort]) -> list[str]:
    for names in (
        [cohort.source.modality for cohort in cohorts],
        [cohort.source.configuration for cohort in cohorts],
        [cohort.name for cohort in cohorts],
    ):
        if names and all(names) and len(set(names)) == len(names):
            return names
    raise UserError(
        "A join needs one or more cohorts with different names, and was given: "
        f"{format_list(cohort.name for cohort in cohorts)}"
    )


def _merge_columns(columns: pd.DataFrame, name: str, field_name: str) -> pd.Series:
    """Return each sample's value in ``columns``, which must agree wherever it is present."""
    values_by_sample = pd.concat(column for _, column in columns.items()).groupby(level=0)
    counts = values_by_sample.nunique()
    if counts.max() > 1:
        sample = counts.idxmax()
        raise UserError(
            f"{name}: sample {sample} has more than one {field_name}: "
            f"{format_list(values_by_sample.get_group(sample).dropna())}.\n"
            f"Join cohorts that were made with the same {field_name}s."
        )
    return values_by_sample.first().reindex(columns.index).rename(field_name)


def _merge_sources(cohorts: Sequence[Cohort]) -> Source:
    sources = [cohort.source for cohort in cohorts]

    def join_unique(texts: Iterable[str], separator: str = " + ") -> str:
        return separator.join(dict.fromkeys(filter(None, texts)))

    return Source(
        cancer=join_unique(source.cancer for source in sources),
        modality=join_unique(source.modality for source in sources),
        configuration=join_unique(source.configuration for source in sources),
        data=join_unique(source.data for source in sources),
        caveat=join_unique((source.caveat for source in sources), " "),
        substitute=any(source.substitute for source in sources),
        label_selected=any(source.label_selected for source in sources),
        defines_labels=any(source.defines_labels for source in sources),
        labels_from=join_unique(source.labels_from for source in sources),
    )
