"""Reading a labelled cohort and its covariates, for a saved model or for signatures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from oncobench.checks.context import CheckContext, Scores
from oncobench.checks.registry import Stage, run_checks
from oncobench.checks.target_leakage import check_target_leakage
from oncobench.column_names import find_column
from oncobench.data.cohort import Cohort, Source
from oncobench.data.own_cohort import read_cohort
from oncobench.diagnostics import Diagnostic, NoteLog
from oncobench.errors import UserError
from oncobench.io.barcodes import match_ids
from oncobench.io.column_roles import ColumnRole, Role, tabulate_roles
from oncobench.io.covariates import COVARIATES
from oncobench.io.feature_matching import match_feature_names
from oncobench.io.joining import JoinedTables, join_tables
from oncobench.io.label_table import Labels
from oncobench.io.new_samples import NewSamples, make_model_hints, preprocess_new_samples
from oncobench.io.options import ReadOptions
from oncobench.io.preprocessing import (
    apply_preprocessing,
    describe_features,
    fit_preprocessing,
    measure_depth,
)
from oncobench.io.signatures import Signature
from oncobench.io.sources import Matrices
from oncobench.levels import normalize_level
from oncobench.messages import format_list
from oncobench.own.config import ValidationConfig
from oncobench.own.control_fits import cross_validate_controls, evaluate_silently
from oncobench.own.result import name_time_unit
from oncobench.own.trained import TrainedModel
from oncobench.stats.held_out import HeldOut
from oncobench.tasks import CLINICAL, Task
from oncobench.tasks.durations import DAYS_PER_UNIT

MIN_SAMPLES = 4


@dataclass(frozen=True, eq=False)
class ValidationCohort:
    """The labelled samples that passed the checks so far, with the notes and roles of their files.

    Attributes
    ----------
    covariates
        The clinical variables of the samples of ``context``, as numbers or as text.
    target, time_unit
        The outcome's column and, if it is a time, its unit, for labels.
    left_out
        The number of samples that ``diagnostics`` excluded, each under its first reason.
    """

    name: str
    context: CheckContext
    covariates: pd.DataFrame
    notes: NoteLog
    roles: pd.DataFrame
    target: str
    time_unit: str
    diagnostics: list[Diagnostic] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)

    def apply_diagnostics(self, diagnostics: list[Diagnostic]) -> Self:
        """Return the cohort with ``diagnostics`` recorded, and their changes applied."""
        context, left_out = self.context, Counter(self.left_out)
        for diagnostic in diagnostics:
            if count := int(context.X.index.isin(diagnostic.excluded_samples).sum()):
                left_out[diagnostic.details["reason"]] += count
            context = context.apply_diagnostic(diagnostic)
        return replace(
            self,
            context=context,
            covariates=self.covariates.loc[context.X.index],
            diagnostics=self.diagnostics + diagnostics,
            left_out=dict(left_out.most_common()),
        )

    def check_size(self) -> None:
        """Raise ``UserError`` if the exclusions left too few samples to score."""
        if len(self.context.X) < MIN_SAMPLES or self.context.outcome.nunique() < 2:
            causes = "; ".join(f"{reason} ({count:,})" for reason, count in self.left_out.items())
            raise UserError(
                f"Too few samples of {self.name} are left to score. It has {causes or 'few'}.\n"
                "Give a cohort of other patients, measured as the training samples were."
            )

    def build_cohort(self) -> Cohort:
        """Return the labels and the patients, without features."""
        context, source = self.context, Source(data=self.name, substitute=False)
        X = context.X.iloc[:, :0]
        return Cohort(self.name, X, context.outcome, context.groups, source, task=context.task)

    def build_covariate_cohort(self) -> Cohort:
        """Return the labels and the patients, with ``covariates`` in place of features."""
        return replace(self.build_cohort(), X=self.covariates)

    def get_sample_columns(self, task: Task) -> dict[str, np.ndarray]:
        """Return the fields of ``HeldOut`` that are no predictions, with all in one fold."""
        y = self.context.outcome
        return {
            "sample": y.index.to_numpy(),
            "group": self.context.groups.to_numpy(),
            "fold": np.zeros(len(y), int),
            "label": task.encode_labels(y),
        }

    def check_scores(self, test: HeldOut, beats_chance: bool) -> list[Diagnostic]:
        """Run the checks on the predictions ``test``, such as the negative controls."""
        cross_validate = partial(
            cross_validate_controls, cohort=self.build_cohort(), evaluate=evaluate_silently
        )
        scores = Scores(test, test.score(), beats_chance, cross_validate)
        return run_checks(replace(self.context, scores=scores), Stage.SCORES)[1]


def read_model_cohort(
    model: TrainedModel, matrices: Matrices, labels: Labels | None, config: ValidationConfig
) -> ValidationCohort:
    """Read the files once, with the roles that ``model`` saved wherever ``config`` has none."""
    # A covariate that is one of the model's features has to stay in its matrix.
    features = describe_features(model.preprocessing, model.features)
    matrix_columns = features["column"][features["matrix"] != COVARIATES].unique()
    feature_covariates = {name: find_column(name, matrix_columns) for name in config.covariates}
    options = replace(
        ReadOptions(**config.get_read_options()),
        covariates=[name for name, column in feature_covariates.items() if column is None],
    )
    is_clinical_input = features["column"].isin(list(feature_covariates.values()))
    if features["is_omics"].any():
        # As in compare, or the gain from the model's other inputs would count as that of omics.
        is_clinical_input |= ~features["is_omics"] & (features["matrix"] != COVARIATES)
    hints = make_model_hints(options, model.preprocessing, model.features)
    tables = join_tables(matrices, labels, options, model.roles, hints)
    name = " + ".join(matrix.name for matrix in tables.matrices.values())
    inputs = {block: matrix for block, matrix in tables.matrices.items() if matrix.features}
    model_covariates = features["column"][features["matrix"] == COVARIATES].unique()
    if tables.covariates and any(
        find_column(name, tables.covariates.features) for name in model_covariates
    ):
        inputs[CLINICAL] = tables.covariates
    samples = preprocess_new_samples(
        inputs or tables.matrices, model.preprocessing, model.features, config.standardise
    )
    model_input = model.make_input(samples, config.standardise, config.force)

    notes = NoteLog(tables.notes, model_input.samples.note_log, _describe_dropped(tables.dropped))
    outcome = _convert_outcome(model, tables, notes).dropna()
    row_ids = match_ids(sorted(model_input.X.index), outcome.index)
    X = model_input.X.loc[list(row_ids)]
    y = outcome[list(row_ids.values())].set_axis(X.index).rename("label")
    if model.classes and y[y.isin(model.classes)].nunique() < 2:
        raise UserError(
            f"{name} has fewer than two of the model's classes.\n"
            f"  It has: {format_list(sorted(y.unique()), 8)}\n"
            f"  The model has: {format_list(model.classes, 8)}\nSpell the labels as the model does."
        )
    depths = []
    for block, spec in samples.specs.items():
        assay = [row.column for row in tables.matrix_roles.get(block, ()) if row.is_omics]
        depths.append(measure_depth(inputs[block], assay, spec))
    options = replace(options, keep=[*options.keep, *model.roles.kept])
    context = CheckContext.from_tables(tables, options, X, y, model.preprocessing, depths)
    tables.task.check_size(y, context.groups, name)
    context = replace(context, model_input=model_input)
    covariates, diagnostics = _read_covariates(tables, context, model_covariates, notes)
    covariates = covariates.join(_decode_covariates(X, features[is_clinical_input]))
    # The clinical model uses the covariates, so no check may report them as unused columns.
    unused = context.annotations.columns.difference(covariates.columns, sort=False)
    context = replace(context, annotations=context.annotations[unused])
    # Times are converted to the model's unit wherever both units are known.
    unit = tables.outcome.unit and (model.time_unit or tables.outcome.unit)
    time_unit = name_time_unit(unit, tables.time_columns)
    roles = _list_roles(tables, samples)
    return ValidationCohort(
        name, context, covariates, notes, roles, tables.target, time_unit, diagnostics
    )


def _read_covariates(
    tables: JoinedTables, context: CheckContext, model_covariates: Sequence[str], notes: NoteLog
) -> tuple[pd.DataFrame, list[Diagnostic]]:
    """Return the covariates of the samples of ``context``, without those that leak the outcome."""
    samples = context.X.index
    if not tables.covariates:
        return pd.DataFrame(index=samples), []
    matrix, spec = fit_preprocessing(tables.covariates, (), "as-is")
    notes.extend(matrix.notes, matrix.name)
    X = apply_preprocessing(matrix, spec)
    X = X.reindex(samples.map(match_ids(samples, X.index))).set_axis(samples)
    features = describe_features([spec], X.columns)
    # Those that the model takes are checked with its other features.
    is_new = np.array(
        [not find_column(name, model_covariates) for name in features["column"]], bool
    )
    leaks = []
    if is_new.any():
        new_context = replace(context, X=X, features=features, model_input=None)
        diagnostics = check_target_leakage(new_context.select_features(is_new))
        leaks = [diagnostic for diagnostic in diagnostics if diagnostic.excluded_features]
    leaking_features = [name for leak in leaks for name in leak.excluded_features]
    return _decode_covariates(X, features.drop(index=leaking_features)), leaks


def _decode_covariates(X: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    """Return the columns behind ``features``, with each category's indicators as one of text."""
    columns = {}
    for (prefix, column), rows in features.groupby(["prefix", "column"], sort=False):
        values = X[rows.index]
        if rows.index[0] == f"{prefix}{column}":
            columns[column] = values.iloc[:, 0].astype(float)
        else:
            levels = values.fillna(0).idxmax(axis=1).where(values.sum(axis=1) > 0, "another level")
            columns[column] = levels.where(values.notna().any(axis=1))
    return pd.DataFrame(columns, X.index)


def read_signature_cohort(
    signatures: Sequence[Signature],
    matrices: Matrices,
    labels: Labels | None,
    config: ValidationConfig,
) -> ValidationCohort:
    """Read and check the files as ``compare`` does, and keep the matrix that has the genes."""
    reading = read_cohort(matrices, labels, **config.get_read_options())
    cohort, features = reading.cohort, reading.features
    is_covariate = features["matrix"] == COVARIATES
    genes = _select_gene_features(signatures, features[~is_covariate], cohort.name)
    X = cohort.X[genes.index].set_axis(
        genes.index.str.removeprefix(genes["prefix"].iloc[0]), axis=1
    )
    name = genes["matrix"].iloc[0]
    batch_columns = reading.saved_roles.get_columns(Role.BATCH)
    context = CheckContext(
        X,
        genes.set_axis(X.columns).assign(prefix=""),
        cohort.groups,
        cohort.task,
        cohort.y,
        annotations=reading.annotations,
        batch_columns=[column for column in reading.annotations if column in batch_columns],
        depths=reading.depths.filter(items=[name]),
    )
    # The notes of the diagnostics are added once all checks have run.
    read_notes = (note for note in reading.note_log if note not in reading.diagnostics)
    notes = NoteLog(read_notes, _describe_dropped(cohort.dropped))
    covariates = _decode_covariates(cohort.X, features[is_covariate])
    time_unit = name_time_unit(reading.time_unit, reading.saved_roles.time)
    return ValidationCohort(
        name,
        context,
        covariates,
        notes,
        reading.roles,
        reading.target,
        time_unit,
        reading.diagnostics,
    )


def _select_gene_features(
    signatures: Sequence[Signature], features: pd.DataFrame, cohort_name: str
) -> pd.DataFrame:
    """Return the ``features`` of the only matrix that has genes of ``signatures``."""
    if features.empty:
        raise UserError(f"{cohort_name} has no features beside the covariates. Give the matrix.")
    if features["is_omics"].any():
        features = features[features["is_omics"]]
    genes = {gene for signature in signatures for gene in signature.genes}
    matrices = [rows for _, rows in features.groupby("prefix", sort=False)]
    candidates = [
        rows
        for rows in matrices
        if rows["column"].isin(genes).any() or match_feature_names(rows["column"].tolist(), genes)
    ]
    if len(candidates) > 1:
        names = format_list((rows["matrix"].iloc[0] for rows in candidates), 8)
        raise UserError(
            f"Several matrices have genes of the signature: {names}.\n"
            "Give only the one that it should be scored on."
        )
    return (candidates or matrices)[0]


def _describe_dropped(dropped: dict[str, int]) -> NoteLog:
    notes = NoteLog()
    for reason, count in dropped.items():
        notes.add("cohort.dropped", t"Left out: {reason} ({count:,}).")
    return notes


def _convert_outcome(model: TrainedModel, tables: JoinedTables, notes: NoteLog) -> pd.Series:
    """Return the outcome with the model's spelling of its classes, and in its unit of time."""
    values, unit = tables.outcome.values, tables.outcome.unit
    if model.classes:
        spellings = {normalize_level(name): name for name in model.classes}
        return values.map(lambda label: spellings.get(normalize_level(label), label), "ignore")
    if unit and model.time_unit and unit != model.time_unit:
        notes.add(
            "times.converted_to_model",
            t"Converted the times from {unit} to the model's {model.time_unit}.",
        )
        return values * DAYS_PER_UNIT[unit] / DAYS_PER_UNIT[model.time_unit]
    return values


def _list_roles(tables: JoinedTables, samples: NewSamples) -> pd.DataFrame:
    """Return the roles, among which the features are those that the model takes."""
    rows: list[ColumnRole] = list(tables.annotation_roles)
    for block, matrix_roles in tables.matrix_roles.items():
        used_columns = samples.columns.get(block, set())
        for row in matrix_roles:
            if row.column in used_columns:
                row = row._replace(role=Role.FEATURE, reason="an input of the model")
            elif row.role == Role.FEATURE:
                row = row._replace(role=Role.UNUSED, reason="not an input of the model")
            rows.append(row)
    return tabulate_roles(rows)
