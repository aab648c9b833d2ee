"""The inputs of a check. Every command builds the same context."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np
import pandas as pd

from oncobench.checks.drift_reference import DriftReference
from oncobench.checks.overlap import TrainingSketch
from oncobench.column_names import find_column
from oncobench.diagnostics import Diagnostic
from oncobench.io.alignment import group_samples, join_by_sample
from oncobench.io.barcodes import match_ids
from oncobench.io.column_roles import Role
from oncobench.io.joining import JoinedTables
from oncobench.io.new_samples import NewSamples
from oncobench.io.options import ReadOptions
from oncobench.io.preprocessing import PreprocessingSpec, describe_features
from oncobench.stats.held_out import HeldOut
from oncobench.stats.subsampling import select_evenly_spaced
from oncobench.tasks import Task


class SavedModel(Protocol):
    """What a trained model records of its training data. See ``TrainedModel``."""

    @property
    def classes(self) -> list[str]: ...
    @property
    def metric(self) -> str: ...
    @property
    def score(self) -> list[float]: ...
    @property
    def positive(self) -> str | None: ...
    @property
    def missing_fractions(self) -> list[float]: ...
    @property
    def beats_chance(self) -> bool: ...
    @property
    def quotable(self) -> bool: ...
    @property
    def preprocessing(self) -> list[PreprocessingSpec]: ...
    @property
    def references(self) -> list[DriftReference]: ...
    @property
    def feature_weights(self) -> np.ndarray: ...
    @property
    def sample_digests(self) -> list[str]: ...
    @property
    def sketch(self) -> TrainingSketch | None: ...
    @property
    def outcome_range(self) -> list[float]: ...
    @property
    def time_unit(self) -> str: ...


@dataclass(frozen=True, eq=False)
class ModelInput:
    """A saved model, and the samples that it is given.

    Attributes
    ----------
    samples, X
        Every sample of the files: as it was read, and as the model gets it.
    force
        Whether to use out-of-distribution samples too.
    """

    model: SavedModel
    samples: NewSamples
    X: pd.DataFrame
    force: bool = False

    @property
    def is_standardised(self) -> bool:
        return self.X is not self.samples.X


@dataclass(frozen=True, eq=False)
class Scores:
    """The predictions whose score is offered for quoting.

    Attributes
    ----------
    score
        By the task's default metric.
    cross_validate
        Fits the task's linear model on each named table of inputs, and returns its predictions.
    site
        The column of sites, if each fold of ``test`` is one.
    """

    test: HeldOut
    score: float
    beats_chance: bool
    cross_validate: Callable[[Mapping[str, pd.DataFrame]], dict[str, HeldOut]]
    site: str | None = None


@dataclass(frozen=True, eq=False)
class CheckContext:
    """A cohort, with the optional parts that its command has.

    Attributes
    ----------
    X, groups, task
        The feature matrix, each sample's patient, and the kind of outcome.
    features
        A row for each column of ``X``, from ``describe_features``.
    y, model_input, scores
        ``predict`` has no outcome, and ``compare`` no saved model. Scores come after the fits.
    annotations, patient_columns, batch_columns
        The columns of text that describe the samples, and those of them with these roles.
    is_grouping_stated
        Whether ``--group`` specified the patients.
    keep
        The columns that ``--keep`` names.
    depths
        Each sample's depth, for each matrix that has one.
    time_unit
        The unit of the outcome's times, if a column's name states it.
    """

    X: pd.DataFrame
    features: pd.DataFrame
    groups: pd.Series
    task: type[Task]
    y: pd.Series | None = None
    model_input: ModelInput | None = None
    scores: Scores | None = None
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)
    patient_columns: Sequence[str] = ()
    batch_columns: Sequence[str] = ()
    is_grouping_stated: bool = False
    keep: Sequence[str] = ()
    depths: pd.DataFrame = field(default_factory=pd.DataFrame)
    time_unit: str = ""

    @classmethod
    def from_tables(
        cls,
        tables: JoinedTables,
        options: ReadOptions,
        X: pd.DataFrame,
        y: pd.Series,
        specs: Sequence[PreprocessingSpec],
        depths: Sequence[pd.DataFrame],
    ) -> Self:
        """Return the context of the labelled samples ``X``, which were read from ``tables``."""
        row_ids = match_ids(X.index, tables.annotations.index)
        annotations = tables.annotations.reindex(X.index.map(row_ids)).set_axis(X.index)
        if options.is_ungrouped:
            groups = X.index.to_series()
        elif options.group:
            column = find_column(options.group, annotations)
            patients = annotations.reindex(columns=[column])[column]
            groups = group_samples(X.index, patients, tables.table_name)
        else:
            groups = group_samples(X.index, None, tables.table_name)
        return cls(
            X,
            describe_features(specs, X.columns),
            groups,
            tables.task,
            y,
            annotations=annotations,
            patient_columns=tables.get_columns(Role.PATIENT_ID),
            batch_columns=tables.get_columns(Role.BATCH),
            is_grouping_stated=bool(options.group),
            keep=options.keep,
            depths=join_by_sample([X.iloc[:, :0], *depths], X.index),
            time_unit=tables.outcome.unit,
        )

    @property
    def outcome(self) -> pd.Series:
        """``y``, for a check that requires it."""
        assert self.y is not None
        return self.y

    @property
    def strata(self) -> pd.Series:
        return self.task.get_strata(self.outcome)

    @property
    def input(self) -> ModelInput:
        """``model_input``, for a check that requires it."""
        assert self.model_input is not None
        return self.model_input

    def iterate_matrices(self, max_features: int | None = None) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each matrix's name and values: all, or ``max_features`` chosen by name alone."""
        values = self.X.to_numpy()
        for prefix in self.features["prefix"].unique():
            indices = np.flatnonzero(self.features["prefix"] == prefix)
            name = self.features["matrix"].iloc[indices[0]]
            if max_features is None:
                yield name, values[:, indices[0] : indices[-1] + 1]
            else:
                indices = indices[self.features.index[indices].argsort()]
                yield name, values[:, indices[select_evenly_spaced(len(indices), max_features)]]

    def select_samples(self, samples: pd.Index) -> Self:
        """Keep these ``samples``, in their order."""
        if samples.equals(self.X.index):
            return self
        return replace(
            self,
            X=self.X.loc[samples],
            groups=self.groups[samples],
            y=None if self.y is None else self.y[samples],
            annotations=self.annotations.reindex(samples),
            depths=self.depths.reindex(samples),
        )

    def select_features(self, mask: np.ndarray) -> Self:
        """Keep the features that ``mask`` marks."""
        if mask.all():
            return self
        return replace(self, X=self.X.loc[:, mask], features=self.features[mask])

    def apply_diagnostic(self, diagnostic: Diagnostic) -> Self:
        """Return the context with the groups and exclusions of ``diagnostic`` applied."""
        context = self
        if diagnostic.groups is not None:
            context = replace(context, groups=diagnostic.groups)
        if diagnostic.excluded_features:
            context = context.select_features(~self.X.columns.isin(diagnostic.excluded_features))
        samples = self.X.index
        return context.select_samples(samples[~samples.isin(diagnostic.excluded_samples)])
