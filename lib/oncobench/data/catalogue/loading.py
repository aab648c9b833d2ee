"""Loading the catalogue's cohorts and tables by name."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, reduce
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from oncobench.data import catalogue
from oncobench.data.catalogue import Entry, mapped
from oncobench.data.catalogue.configurations import DERIVED
from oncobench.data.catalogue.conversion import get_readable_paths, prepare
from oncobench.data.catalogue.matrix_cache import read_xena
from oncobench.data.cohort import Cohort
from oncobench.data.matrices import read_matrix
from oncobench.data.tables import read_table
from oncobench.errors import UserError
from oncobench.io import barcodes
from oncobench.io.alignment import get_nonmissing_text
from oncobench.messages import format_list

MIN_SAMPLES = 70
"""Smaller cohorts are excluded, as in Abbasi et al. (2025)."""


class Cohorts(list[Cohort]):
    """A list of cohorts with summary tables, as returned by ``load_cohorts``.

    Parameters
    ----------
    cohorts : iterable of Cohort, default=()
        The items of the list.
    too_small : mapping of str to int, optional
        The number of labelled samples in each excluded cohort, by name.

    Attributes
    ----------
    too_small : dict of str to int
        A copy of the parameter.
    """

    def __init__(
        self, cohorts: Iterable[Cohort] = (), too_small: Mapping[str, int] | None = None
    ) -> None:
        super().__init__(cohorts)
        self.too_small = dict(too_small or {})

    def summary(self) -> pd.DataFrame:
        """Summarise the size and provenance of each cohort.

        Returns
        -------
        DataFrame
            One row per cohort. ``missing`` is the fraction of missing values in its matrix.
        """
        return pd.DataFrame(
            {
                "cohort": cohort.name,
                "cancer": cohort.source.cancer,
                "modality": cohort.source.modality,
                "configuration": cohort.source.configuration,
                "samples": len(cohort.y),
                "patients": cohort.groups.nunique(),
                "features": cohort.X.shape[1],
                "classes": len(cohort.classes),
                "smallest_class": cohort.y.value_counts().min(),
                "largest_class": cohort.y.value_counts().max(),
                "missing": cohort.X.isna().to_numpy().mean(),
                "defines_labels": cohort.source.defines_labels,
                "label_selected": cohort.source.label_selected,
                "data": cohort.source.data,
            }
            for cohort in self
        )

    def class_counts(self) -> pd.DataFrame:
        """Count the samples and patients in each class.

        Returns
        -------
        DataFrame
            The columns ``cohort``, ``cancer``, ``label``, ``samples`` and ``patients``.
        """
        rows = [
            (cohort.name, cohort.source.cancer, label, len(groups), groups.nunique())
            for cohort in self
            for label, groups in cohort.groups.groupby(cohort.y)
        ]
        return pd.DataFrame(rows, columns=["cohort", "cancer", "label", "samples", "patients"])

    def dropped(self) -> pd.DataFrame:
        """Count the excluded samples and features, including those of excluded cohorts.

        Returns
        -------
        DataFrame
            The columns ``cohort``, ``reason`` and ``count``.
        """
        rows = [(cohort.name, *item) for cohort in self for item in cohort.dropped.items()]
        reason = f"whole cohort, which has under {MIN_SAMPLES} labelled samples"
        rows += [(name, reason, count) for name, count in self.too_small.items()]
        return pd.DataFrame(rows, columns=["cohort", "reason", "count"])


def load_table(name: str) -> pd.DataFrame:
    """Load a catalogue table, with its publisher's column names and values.

    Parameters
    ----------
    name : str
        The table's name in ``params/datasets.yaml``.

    Returns
    -------
    DataFrame
        Several files of one archive are joined on their first column. A matrix without labels
        is returned as samples by features.

    Examples
    --------
    >>> load_table("starter/metabric").shape
    (1904, 11)
    """
    entry = catalogue.get_entry(name)
    if not entry.is_table:
        raise UserError(f"{name} is a cohort, not a table. Load it with load_cohort.")
    paths = get_readable_paths(entry)
    if entry.samples_in:
        return read_matrix(paths[0], entry.samples_in)
    return reduce(
        lambda a, b: a.merge(b, "left", a.columns[0], validate="1:1"), map(read_table, paths)
    )


def load_cohort(name: str) -> Cohort:
    """Load a catalogue cohort of any size, downloading and converting it if necessary.

    Parameters
    ----------
    name : str
        The cohort's name in ``params/datasets.yaml``.

    Returns
    -------
    Cohort
        The labelled samples. Its ``dropped`` attribute counts the exclusions by reason.

    Examples
    --------
    >>> cohort = load_cohort("starter/SRBCT/array")
    >>> cohort.X.shape, cohort.classes
    ((83, 2308), ['BL', 'EWS', 'NB', 'RMS'])
    """
    entry = catalogue.get_entry(name)
    if entry.is_table:
        raise UserError(f"{name} is a table, not a cohort. Load it with load_table.")
    if mapped.is_stored(entry):
        return mapped.load_stored_cohort(entry)
    return _build_cohort(entry, *_read_frames(entry))


def load_matrix(name: str) -> pd.DataFrame:
    """Load a cohort's matrix with all its samples, whether or not they have a label."""
    return _read_frames(catalogue.get_entry(name))[0]


def load_cohorts(patterns: Iterable[str]) -> Cohorts:
    """Load the catalogue cohorts whose names match shell-style patterns.

    Parameters
    ----------
    patterns : iterable of str
        Patterns such as ``"open/*/rppa"``. Matching tables are skipped.

    Returns
    -------
    Cohorts
        Cohorts with fewer than 70 labelled samples are excluded, and counted in ``dropped()``.

    Examples
    --------
    >>> [cohort.name for cohort in load_cohorts(["starter/SRBCT/*"])]
    ['starter/SRBCT/array']
    """
    matched = catalogue.match_names(patterns)
    names = [name for name in matched if not catalogue.get_entry(name).is_table]
    if matched and not names:
        raise UserError(f"{matched[0]} is a table, not a cohort. Load it with load_table.")
    prepare(names)
    cohorts = Cohorts()
    entries = [catalogue.get_entry(name) for name in names]
    all_stored = all(mapped.is_stored(entry) for entry in entries if entry.mapped)
    for entry in entries if all_stored else tqdm(entries, "Reading", unit=" matrices"):
        cohort_or_count = load_cohort_or_count(entry)
        if isinstance(cohort_or_count, Cohort):
            cohorts.append(cohort_or_count)
        else:
            cohorts.too_small[entry.name] = cohort_or_count
    if cohorts.too_small and not cohorts:
        raise UserError(
            f"No cohort has {MIN_SAMPLES} labelled samples: {format_list(cohorts.too_small)}.\n"
            "Name others, or load one with load_cohort."
        )
    return cohorts


def load_cohort_or_count(entry: Entry) -> Cohort | int:
    """Return the cohort of ``entry``, or its labelled sample count if below ``MIN_SAMPLES``."""
    if mapped.is_stored(entry):
        return mapped.load_stored_cohort(entry)
    X, labels, exclusion_counts = _read_frames(entry)
    labelled_count = len(barcodes.match_ids(X.index, labels.dropna().index))
    if labelled_count < MIN_SAMPLES:
        return labelled_count
    return _build_cohort(entry, X, labels, exclusion_counts)


def _read_frames(entry: Entry) -> tuple[pd.DataFrame, pd.Series, dict[str, int]]:
    """Return the matrix and labels of ``entry``, and the exclusion counts by reason."""
    paths = get_readable_paths(entry)
    label_file = None
    if entry.labels in entry.members:
        label_file = paths.pop(entry.members.index(entry.labels))
    # A mapped cohort is stored after labelling, so it bypasses the matrix cache.
    if entry.mapped or entry.samples_in:
        matrices = [read_matrix(path, entry.samples_in or "columns") for path in paths]
    else:
        matrices = [read_xena(path) for path in paths]
    labels = _read_label_column(label_file) if label_file else _load_labels(entry, matrices)
    X = pd.concat(matrices, join="inner")
    feature_count = len(pd.concat(matrix.columns.to_series() for matrix in matrices).unique())
    sample_types = X.index.map(barcodes.get_sample_type)
    exclusion_masks = {
        "samples of another cancer": X.index.str[5:7].isin(entry.other_sites),
        "blood normals": sample_types == barcodes.BLOOD_NORMAL,
        "tumours that are not primary": sample_types.isin(range(2, 10))
        & (entry.labels == "tissue"),
    }
    if entry.class_sizes:
        is_drawn = X.index.isin(_draw_primary_tumours(labels, entry.class_sizes))
        exclusion_masks["samples that were not drawn"] = ~is_drawn
    reasons = pd.Series(np.select(list(exclusion_masks.values()), list(exclusion_masks), ""))
    exclusion_counts = reasons[reasons != ""].value_counts().to_dict()
    exclusion_counts["features that not every cancer has"] = feature_count - X.shape[1]
    X = X[(reasons == "").to_numpy()]
    if entry.derive:
        X = DERIVED[entry.derive](X)
    return X, labels, exclusion_counts


def _draw_primary_tumours(labels: pd.Series, class_sizes: Mapping[str, int]) -> pd.Index:
    """Return the ids of a seeded random sample with ``class_sizes`` primary tumours."""
    is_primary = labels.index.map(barcodes.get_sample_type) == barcodes.PRIMARY_TUMOUR
    shuffled = labels[is_primary].sample(frac=1, random_state=0)
    return shuffled.index[shuffled.groupby(shuffled).cumcount() < shuffled.map(class_sizes)]


def _build_cohort(
    entry: Entry, X: pd.DataFrame, labels: pd.Series, exclusion_counts: dict[str, int]
) -> Cohort:
    cohort = Cohort.from_frames(X, labels, name=entry.name, source=entry.source)
    dropped = {reason: count for reason, count in exclusion_counts.items() if count}
    cohort = replace(cohort, dropped=dropped | cohort.dropped)
    if not entry.mapped or len(cohort.y) < MIN_SAMPLES:
        return cohort
    mapped.store_cohort(entry, cohort)
    return mapped.load_stored_cohort(entry)


def _read_label_column(path: Path) -> pd.Series:
    """Read a table of sample ids and labels."""
    table = read_table(path)
    return table.set_index(table.columns[0]).iloc[:, 0]


def _load_labels(entry: Entry, matrices: list[pd.DataFrame]) -> pd.Series:
    """Return the labels that ``entry.labels`` specifies, indexed by sample id."""
    if entry.labels == "tissue":
        codes = matrices[0].index.to_series().map(barcodes.get_sample_type)
        return codes.map({barcodes.PRIMARY_TUMOUR: "Tumour", barcodes.SOLID_NORMAL: "Normal"})
    if entry.labels == "cancer":
        return pd.concat(
            pd.Series(catalogue.get_cancer_code(file), matrix.index)
            for file, matrix in zip(entry.files, matrices, strict=True)
        )
    if entry.packaged:
        return _read_label_column(catalogue.STARTER / entry.labels)
    subtypes = _read_subtypes(get_readable_paths(catalogue.get_entry(entry.labels))[0])
    # Select this cohort's patients first: the table has 10,000 rows and is matched many times.
    return subtypes[subtypes.index.str[:12].isin(matrices[0].index.str[:12])]


@lru_cache(maxsize=1)
def _read_subtypes(path: Path) -> pd.Series:
    """Read the Pan-Cancer Atlas's subtypes of tumours, without prefixes such as ``GBM_LGG.``."""
    selected = get_nonmissing_text(
        read_table(path).set_index("sampleID")["Subtype_Selected"], path.name
    )
    selected = selected[~selected.index.map(barcodes.is_normal).to_numpy(bool)]
    # A numeric label would be parsed as a number when a saved table is read.
    return selected.str.partition(".")[2].str.replace(r"^(\d+)$", r"Cluster \1", regex=True)
