"""Align labels and groups with samples by id, and count the samples that are dropped."""

from collections.abc import Mapping, Sequence

import pandas as pd

from oncobench.errors import UserError
from oncobench.io import barcodes
from oncobench.messages import format_list

MIN_CLASS_SIZE = 5
"""The minimum number of patients in a class: one per fold of five, or one in a 20% test set."""

NORMAL_TISSUE = "normal tissue, which takes no tumour's label"
UNLABELLED = "samples without a label"

# The Pan-Cancer Atlas spells a missing subtype ACC.NA or SKCM.-
_MISSING = r"|[A-Z_]+\.(?:NA|-)"


def get_nonmissing_text(column: pd.Series, source_name: str) -> pd.Series:
    """Return the non-missing values of ``column`` as text, with a unique index of sample ids."""
    # A column of 1, 2 and blanks arrives as floats, but its classes are "1" and "2".
    text = column[column.notna() & column.index.notna()].convert_dtypes().astype(str).str.strip()
    text = text[~text.str.fullmatch(_MISSING)]
    text.index = text.index.astype(str)
    value_counts = text.groupby(level=0, sort=False).nunique()
    if (value_counts > 1).any():
        sample = value_counts.idxmax()
        raise UserError(
            f"In {source_name}, sample {sample} has more than one value: "
            f"{format_list(text[sample].unique())}.\nKeep one row for each sample."
        )
    return text[~text.index.duplicated()]


def _select_matches(column: pd.Series, matches: Mapping[str, str]) -> pd.Series:
    """Return the rows of ``column`` at the values of ``matches``, indexed by its keys."""
    return column.loc[list(matches.values())].set_axis(pd.Index(list(matches), dtype=str))


def find_inherited_labels(labels: pd.Series) -> pd.Series:
    """Return a mask of the normal-tissue samples whose label is also a tumour's label."""
    is_normal = labels.index.map(barcodes.is_normal).to_numpy(bool)
    return is_normal & labels.isin(labels[~is_normal])


def label_samples(
    samples: pd.Index, labels: pd.Series, name: str, labels_name: str
) -> tuple[pd.Series, dict[str, int]]:
    """Return the labels of ``samples``, and the number of unlabelled samples by reason.

    Normal tissue keeps a label only if the table names the sample itself and gives that label to
    no tumour. So "Tumour" against "Normal" works, while the PAM50 calls that the Pan-Cancer Atlas
    lists for adjacent tissue, "Normal"-like included, are left out.
    """
    present = get_nonmissing_text(labels, labels_name)
    if present.empty:
        raise UserError(f"Every label in {labels_name} is missing.\nChoose another column.")
    usable = present[~find_inherited_labels(present)]
    y = _select_matches(usable, barcodes.match_ids(samples, usable.index))
    normal_count = sum(map(barcodes.is_normal, samples.difference(y.index)))
    if y.empty:
        advice = "Give both the same sample ids."
        if normal_count:
            advice += " Normal tissue needs a row and a label of its own."
        width = max(len(name), len(labels_name)) + len(" has:")
        raise UserError(
            f"{labels_name} shares no sample with {name}.\n"
            f"  {name + ' has:':{width}} {format_list(samples)}\n"
            f"  {labels_name + ' has:':{width}} {format_list(present.index)}\n{advice}"
        )
    return y, {NORMAL_TISSUE: normal_count, UNLABELLED: len(samples) - len(y) - normal_count}


def group_samples(samples: pd.Index, groups: pd.Series | None, name: str) -> pd.Series:
    """Return each sample's group: from ``groups``, else its TCGA patient id, else its own id."""
    if groups is None:
        return pd.Series(samples.map(barcodes.get_patient_id), index=samples, dtype=str)
    present = get_nonmissing_text(groups, f"the groups of {name}")
    sample_groups = _select_matches(present, barcodes.match_ids(samples, present.index))
    ungrouped = samples.difference(sample_groups.index)
    if len(ungrouped):
        raise UserError(
            f"{name} has no group for {len(ungrouped)} of its samples: {format_list(ungrouped)}\n"
            "Give every sample a group, so that no patient is on both sides of a split."
        )
    return sample_groups


def drop_small_classes(
    y: pd.Series, groups: pd.Series, min_class: int, name: str, dropped: Mapping[str, int]
) -> tuple[pd.Index, dict[str, int]]:
    """Return the samples of classes with at least ``min_class`` groups, and updated ``dropped``."""
    group_counts = groups.groupby(y).nunique()
    small_classes = group_counts.index[group_counts < min_class]
    counts = {reason: int(count) for reason, count in dropped.items() if count}
    if len(group_counts) - len(small_classes) < 2:
        sizes = [f"{label} ({n})" for label, n in group_counts.sort_values(ascending=False).items()]
        dropped_lines = "".join(f"  left out: {n} × {reason}\n" for reason, n in counts.items())
        raise UserError(
            f"{name} has fewer than two classes of at least {min_class} patients.\n"
            f"  classes (patients): {format_list(sizes)}\n{dropped_lines}"
            "Choose a column of labels with two or more such classes, or merge the small ones."
        )
    for label in small_classes:
        reason = f"samples of class {label}, which has under {min_class} patients"
        counts[reason] = int((y == label).sum())
    return y.index[~y.isin(small_classes)], counts


def join_by_sample(
    parts: Sequence[pd.DataFrame | pd.Series], samples: pd.Index | None = None
) -> pd.DataFrame:
    """Join tables by sample id, with NaN where one lacks a sample.

    A sample keeps the id of the first table that has it. ``samples`` keeps only those rows.
    """
    all_ids: list[str] = []
    part_matches = []
    for part in parts:
        matches = barcodes.match_ids(all_ids, part.index)
        new_ids = part.index.difference(list(matches.values()), sort=False)
        all_ids.extend(new_ids)
        part_matches.append(matches | dict(zip(new_ids, new_ids, strict=True)))
    index = pd.Index(all_ids if samples is None else samples, dtype=str, name="sample")
    aligned = [
        part.reindex([matches.get(sample) for sample in index]).set_axis(index)
        for part, matches in zip(parts, part_matches, strict=True)
    ]
    return pd.concat(aligned, axis=1)
