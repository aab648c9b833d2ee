"""A cohort: one matrix, its labels and its patients, aligned by sample id."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from oncobench.errors import UserError
from oncobench.io.alignment import MIN_CLASS_SIZE, drop_small_classes, group_samples, label_samples
from oncobench.messages import format_list
from oncobench.tasks import Task
from oncobench.tasks.classification import Classification


@dataclass(frozen=True)
class Source:
    """The provenance of a cohort's matrix.

    Parameters
    ----------
    cancer : str
        Cohorts of the same cancer are split together, so a patient has one role in all of them.
    modality : str
        What was measured.
    configuration : str
        How it was processed.
    data : str
        A short name for captions, such as ``"TCGA open mirrors"``.
    caveat : str
        A limitation that captions state.
    substitute : bool, default=True
        False only for the data that the paper itself used.
    label_selected : bool, default=False
        Whether the publisher selected the features with the labels. Such a cohort decides no
        verdict.
    defines_labels : bool, default=False
        Whether the subtypes were derived from this modality, which favours it.
    labels_from : str
        How the labels were derived, in words. It also covers subtypes that several modalities
        defined together, for which ``defines_labels`` is False throughout.
    """

    cancer: str = ""
    modality: str = ""
    configuration: str = ""
    data: str = "your data"
    caveat: str = ""
    substitute: bool = True
    label_selected: bool = False
    defines_labels: bool = False
    labels_from: str = ""


@dataclass(frozen=True, eq=False)
class Cohort:
    """A matrix of samples by features, with a label and a group for each sample.

    Parameters
    ----------
    name : str
        The name in tables and messages.
    X : DataFrame
        float32, indexed by sample id. Missing values are NaN.
    y : Series
        The labels, on the index of ``X``: class names, or numbers for the other tasks.
        ``targets`` has them as estimators take them.
    groups : Series
        Text, on the index of ``X``. A group (a patient, or a variant's gene) is never split.
    source : Source
        The provenance.
    dropped : dict
        The number of samples or features that were left out, by reason.
    blocks : dict
        For joined modalities, each one's number of columns, in column order.
    task : type of Task, default=Classification
        The kind of outcome.

    Examples
    --------
    >>> X = pd.DataFrame({"TP53": range(10)}, index=list("abcdefghij"))
    >>> cohort = Cohort.from_frames(X, pd.Series(["high", "low"] * 5, index=X.index))
    >>> cohort.classes
    ['high', 'low']
    """

    name: str
    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series
    source: Source = field(default_factory=Source)
    dropped: dict[str, int] = field(default_factory=dict)
    blocks: dict[str, int] = field(default_factory=dict)
    task: type[Task] = Classification

    def __post_init__(self) -> None:
        if not (self.X.index.equals(self.y.index) and self.X.index.equals(self.groups.index)):
            raise ValueError(f"{self.name}: X, y and groups must have the same sample ids.")

    @classmethod
    def from_frames(
        cls,
        X: pd.DataFrame,
        labels: pd.Series,
        groups: pd.Series | None = None,
        name: str = "the matrix",
        source: Source | None = None,
        min_class: int = MIN_CLASS_SIZE,
        labels_name: str = "the label table",
        task: type[Task] = Classification,
    ) -> Self:
        """Join a matrix to its labels by sample id, and count whatever is left out.

        Parameters
        ----------
        X : DataFrame
            Samples by features. The cohort keeps its ids and their order.
        labels : Series
            Indexed by sample id, in any order. TCGA barcodes match across lengths and separators.
        groups : Series, optional
            Indexed like ``labels``. By default, a sample's TCGA patient, or else the sample itself.
        name : str
            The name of the matrix in messages, such as its file name.
        source : Source, optional
            The provenance.
        min_class : int, default=5
            A class with fewer groups is left out.
        labels_name : str
            The name of the labels in messages.
        task : type of Task, default=Classification
            The kind of outcome.

        Returns
        -------
        Cohort
        """
        X = _to_numeric_matrix(X, name)
        y, dropped = label_samples(X.index, labels, name, labels_name)
        is_measured = X.notna().any(axis=1)[y.index]
        dropped["samples without any value"] = int((~is_measured).sum())
        dropped = {reason: count for reason, count in dropped.items() if count}
        y = task.cast_labels(y[is_measured])
        groups = group_samples(y.index, groups, name)
        samples = y.index
        if y.empty or task.from_labels(y).classes:
            samples, dropped = drop_small_classes(y, groups, min_class, name, dropped)
        X = X.loc[samples].rename_axis(index="sample")
        is_empty = X.isna().all().to_numpy()
        if is_empty.any():
            X = X.loc[:, ~is_empty]
            dropped["features without any value"] = int(is_empty.sum())
        y, groups = y.reindex(X.index).rename("label"), groups.reindex(X.index).rename("group")
        return cls(name, X, y, groups, source or Source(), dropped, task=task)

    @cached_property
    def bound_task(self) -> Task:
        """The instance of ``task`` for these labels."""
        return self.task.from_labels(self.y)

    @property
    def targets(self) -> np.ndarray:
        """The ``y`` of estimators: class indices, numbers, or ``(event, time)`` records."""
        return self.bound_task.encode_labels(self.y)

    @property
    def strata(self) -> pd.Series:
        """Each sample's stratum in the folds. For classes, this is the label."""
        return self.task.get_strata(self.y)

    @property
    def classes(self) -> list[str]:
        """The sorted classes, as in every table of probabilities. Empty for the other tasks."""
        return self.bound_task.classes

    def iter_modalities(self) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each matrix's name and values."""
        blocks = self.blocks or {self.name: self.X.shape[1]}
        ends = np.cumsum(list(blocks.values()))[:-1]
        yield from zip(blocks, np.split(self.X.to_numpy(), ends, axis=1), strict=True)

    def shuffle_labels(self, seed: int = 0) -> Self:
        """Return the cohort with its labels permuted, so that nothing can be learned."""
        labels = np.random.default_rng(seed).permutation(self.y.to_numpy())
        y = pd.Series(labels, index=self.y.index, name=self.y.name)
        return replace(self, name=f"{self.name} (shuffled)", y=y)

    def one_against_rest(self, label: str) -> Self:
        """Return the cohort with two classes: ``label``, and ``"Rest"`` for all the others.

        Parameters
        ----------
        label : str
            One of ``classes``.
        """
        if label not in self.classes:
            raise UserError(
                f"{self.name} has no class {label}.\nChoose one of: {', '.join(self.classes)}."
            )
        y = self.y.where(self.y == label, "Others" if label == "Rest" else "Rest")
        return replace(self, name=f"{self.name} ({label} against the rest)", y=y)

    def select_subset(
        self, samples: Iterable[str] | None = None, features: Iterable[str] | None = None
    ) -> Self:
        """Return the named samples and features, in the order given (within each block)."""
        rows = self._get_indices(self.X.index, samples, "sample")
        columns = self._get_indices(self.X.columns, features, "feature")
        blocks = {}
        if self.blocks:
            block = np.repeat(np.arange(len(self.blocks)), list(self.blocks.values()))[columns]
            columns = columns[np.argsort(block, kind="stable")]
            sizes = np.bincount(block, minlength=len(self.blocks)).tolist()
            blocks = {name: size for name, size in zip(self.blocks, sizes, strict=True) if size}
        X = self.X.iloc[rows, columns]
        dropped = dict(self.dropped)
        for axis, unit in enumerate(["samples outside the subset", "features outside the subset"]):
            if dropped_count := self.X.shape[axis] - X.shape[axis]:
                dropped[unit] = dropped.get(unit, 0) + dropped_count
        y, groups = self.y.iloc[rows], self.groups.iloc[rows]
        return replace(self, X=X, y=y, groups=groups, dropped=dropped, blocks=blocks)

    def _get_indices(
        self, axis: pd.Index, selection: Iterable[str] | None, unit: str
    ) -> np.ndarray:
        if selection is None:
            return np.arange(len(axis))
        names = pd.Index(list(selection))
        indices = axis.get_indexer(names)
        if (indices < 0).any():
            raise UserError(
                f"{self.name} has no {unit} {format_list(names[indices < 0])}\n"
                f"Its {unit}s are: {format_list(axis)}"
            )
        return pd.unique(indices)


def _to_numeric_matrix(X: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return a matrix in float32 with ids as text, or raise ``UserError``."""
    X = X.set_axis(X.index.astype(str)).set_axis(X.columns.astype(str), axis=1)
    for unit, axis in (("sample", X.index), ("feature", X.columns)):
        if axis.has_duplicates:
            raise UserError(
                f"{name} lists a {unit} more than once: {format_list(axis[axis.duplicated()])}\n"
                f"Give each {unit} an id of its own, or keep one copy."
            )
    try:
        values = X.astype(np.float32).to_numpy()
    except (TypeError, ValueError) as error:
        text = X.select_dtypes(exclude=["number", "bool"]).columns
        raise UserError(
            f"{name} has features that are not numbers: {format_list(text)}\n"
            "Leave them out, or encode them as numbers."
        ) from error
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise UserError(
            f"{name} has an infinite value at sample {X.index[row]}, feature {X.columns[column]}."
            "\nLeave the cell empty, or take log2(x + 1) in place of log2(x)."
        )
    return pd.DataFrame(values, X.index, X.columns, copy=False)
