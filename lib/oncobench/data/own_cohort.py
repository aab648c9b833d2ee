"""Read a user's matrices and labels, from files or pandas objects, into a ``Cohort``.

The path runs one way: tables → column roles → outcome → features → checks → ``Cohort``.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from oncobench.checks.context import CheckContext
from oncobench.checks.registry import Stage, run_checks
from oncobench.data.cohort import Cohort
from oncobench.diagnostics import Diagnostic, NoteLog, NotesMixin
from oncobench.errors import UserError
from oncobench.io.alignment import drop_small_classes, join_by_sample
from oncobench.io.barcodes import match_ids
from oncobench.io.column_roles import ColumnRole, Role, SavedRoles, tabulate_roles
from oncobench.io.joining import JoinedTables, join_tables
from oncobench.io.measurements import Measurements
from oncobench.io.objects import Vector, convert_inputs
from oncobench.io.options import ReadOptions, SampleAxis
from oncobench.io.preprocessing import (
    PreprocessingSpec,
    apply_preprocessing,
    describe_features,
    fit_preprocessing,
    measure_depth,
)
from oncobench.messages import format_list
from oncobench.rendering import Message, Option, join_messages
from oncobench.tasks import CLINICAL

# One test patient and two training patients. A constant keeps the classes independent of the folds.
MIN_PATIENTS = 3


@dataclass(frozen=True, eq=False)
class LoadedCohort(NotesMixin):
    """A cohort, with the decisions and diagnostics from reading it.

    Attributes
    ----------
    cohort : Cohort
        The features, outcome and patient groups of the labelled samples.
    target : str
        The name of the label column.
    annotations : pandas.DataFrame
        The other sample annotations, such as a batch, as text on the cohort's index.
    note_log : NoteLog
        What was read, inferred and dropped, as diagnostics with stable codes; ``notes`` has their
        text. ``cohort.dropped`` has the counts of excluded samples and features.
    recipes : list of PreprocessingSpec
        The fitted preprocessing of each matrix, for ``read_new_samples``.
    roles : pandas.DataFrame
        One row per input column: ``table, column, role, reason, is_omics``.
    saved_roles : SavedRoles
        The roles and options that a saved model stores to read new files in the same way.
    time_unit : str
        The unit of survival times, or "" if it is unknown.
    diagnostics : list of Diagnostic
        The results of the checks that need no fitted model.
    depths : pandas.DataFrame
        Each sample's technical depth, with a column for each matrix that has one.
    input_samples : pandas.Index
        The cohort's samples, in the order of the inputs.
    """

    cohort: Cohort
    target: str
    annotations: pd.DataFrame
    note_log: NoteLog
    recipes: list[PreprocessingSpec]
    roles: pd.DataFrame
    saved_roles: SavedRoles
    time_unit: str
    diagnostics: list[Diagnostic]
    depths: pd.DataFrame
    input_samples: pd.Index

    @property
    def features(self) -> pd.DataFrame:
        """The ``matrix``, the ``column`` and ``is_omics`` of each of the cohort's features."""
        return describe_features(self.recipes, self.cohort.X.columns)

    @property
    def leaking_columns(self) -> dict[str, str]:
        """The columns that were excluded because they leak the outcome, each with the reason."""
        return _get_leaks(self.diagnostics)


def read_cohort(
    matrices: Any,
    labels: Any = None,
    target: str | None = None,
    group: str | Vector | None = None,
    id_column: str | None = None,
    min_class: int = MIN_PATIENTS,
    samples_in: SampleAxis | None = None,
    **options: Any,
) -> LoadedCohort:
    """Read matrices and labels, clean them, join them by sample id, and check the result.

    Parameters
    ----------
    matrices : path, pandas.DataFrame, AnnData or array, or a list or dict of them
        The feature matrices. Several are modalities, which may cover different samples.
    labels : path, pandas.DataFrame or pandas.Series, or a list of them; or array-like, optional
        The label tables. Without them, ``target`` is a column of a matrix, a column of AnnData's
        ``obs`` or a GEO characteristic.
    target : str, optional
        The label column. By default it is inferred from ``labels``.
    group : str or array-like, optional
        The patient ids or their column, or ``"none"`` if every sample is from a different patient.
        By default the patients are inferred.
    id_column : str, optional
        The column of sample ids. By default it is inferred.
    min_class : int, default=3
        A class with fewer patients is dropped.
    samples_in : {"rows", "columns"}, optional
        The axis of the samples. By default it is inferred.
    **options
        The other fields of ``ReadOptions``, such as ``time``, ``event`` and ``covariates``.

    Returns
    -------
    LoadedCohort
        The cohort, with its annotations, fitted preprocessing and notes.

    Raises
    ------
    UserError
        If the inputs are invalid or ambiguous. The message names the file and the cause.

    Examples
    --------
    >>> ids = [f"S{index}" for index in range(20)]
    >>> values = np.random.default_rng(0).normal(size=(20, 3))
    >>> X = pd.DataFrame(values, index=ids, columns=["TP53", "ESR1", "MYC"])
    >>> labels = pd.Series(["basal", "luminal"] * 10, index=ids, name="subtype")
    >>> loaded = read_cohort(X.T, labels)
    >>> loaded.cohort.X.shape, loaded.cohort.classes
    ((20, 3), ['basal', 'luminal'])
    """
    options |= {"target": target, "group": group, "id_column": id_column, "samples_in": samples_in}
    matrices, labels, options = convert_inputs(matrices, labels, options)
    read_options = ReadOptions(**options)
    tables = join_tables(matrices, labels, read_options)
    parts, specs, depths, role_rows = _make_features(tables, read_options)
    cohort = _join_matrices(parts, specs, tables)
    context = CheckContext.from_tables(tables, read_options, cohort.X, cohort.y, specs, depths)
    cohort = replace(cohort, X=cohort.X.iloc[:, :0])  # The context holds the only copy.

    context, diagnostics = run_checks(context, Stage.SAMPLES)
    context, dropped = _drop_small_classes(context, cohort, min_class, diagnostics)
    context, dropped["constant features"] = _drop_constant_features(context, cohort.name)
    context, feature_diagnostics = run_checks(context, Stage.FEATURES)
    diagnostics += feature_diagnostics
    if context.X.empty:
        reasons = [f"'{name}' {reason}." for name, reason in _get_leaks(diagnostics).items()]
        raise _make_no_features_error(
            cohort.name, [*reasons[:3], t"To use one anyway, name it with {Option('keep')}."]
        )

    block_sizes = Counter(context.features["prefix"].str.removesuffix(":"))
    cohort = replace(
        cohort,
        X=context.X,
        y=context.outcome,
        groups=context.groups.rename("group"),
        dropped={reason: count for reason, count in dropped.items() if count},
        blocks=dict(block_sizes) if len(specs) > 1 else {},
    )
    roles = _finalize_roles(role_rows, context, diagnostics)
    saved_roles = SavedRoles(
        roles[~roles["is_omics"]].drop(columns="is_omics").to_numpy().tolist(),
        tables.time_columns,
        tables.event_value,
        dict(read_options.filter),
        list(read_options.keep),
        tables.label_levels,
    )
    return LoadedCohort(
        cohort,
        tables.target,
        context.annotations,
        NoteLog(tables.notes, diagnostics),
        specs,
        roles,
        saved_roles,
        tables.outcome.unit,
        diagnostics,
        context.depths,
        cohort.X.index,
    )


def _make_features(
    tables: JoinedTables, options: ReadOptions
) -> tuple[
    list[pd.DataFrame], list[PreprocessingSpec], list[pd.DataFrame], list[tuple[str, ColumnRole]]
]:
    """Return each matrix's features, preprocessing and depths, and each role with its prefix."""
    blocks = [
        name for name, matrix in tables.matrices.items() if matrix.features or not tables.covariates
    ]
    kinds = dict(zip(blocks, options.get_value_kinds(len(blocks)), strict=True))
    block_count = len(blocks) + 1 if tables.covariates else len(blocks)
    has_prefixes = block_count > 1
    clinical_prefix = f"{CLINICAL}:" if has_prefixes else ""
    roles = [(clinical_prefix, row) for row in tables.annotation_roles]
    results = []
    if tables.covariates:
        results.append(_preprocess_matrix(tables.covariates, [], "auto", clinical_prefix, tables))
    for block in blocks:
        name = "other_clinical" if block == CLINICAL and tables.covariates else block
        prefix = f"{name}:" if has_prefixes else ""
        roles += [(prefix, row) for row in tables.matrix_roles[block]]
        assay = [row.column for row in tables.matrix_roles[block] if row.is_omics]
        # Each matrix is released as soon as it is copied, which halves the peak memory.
        results.append(
            _preprocess_matrix(tables.matrices.pop(block), assay, kinds[block], prefix, tables)
        )
    parts, specs, depths = map(list, zip(*results, strict=True))
    return parts, specs, depths, roles


def _preprocess_matrix(
    matrix: Measurements, assay: list[str], kind: str, prefix: str, tables: JoinedTables
) -> tuple[pd.DataFrame, PreprocessingSpec, pd.DataFrame]:
    """Turn the labelled samples of ``matrix`` into features, and add to ``tables.notes``."""
    labelled = match_ids(matrix.samples, tables.outcome.values.dropna().index)
    if not labelled:
        raise UserError(
            f"{tables.table_name} has no label for any sample of {matrix.name}: "
            f"{format_list(matrix.samples)}\nGive both the same ids, or choose another column."
        )
    matrix = matrix.select_samples(
        [i for i, sample in enumerate(matrix.samples) if sample in labelled]
    )
    matrix, spec = fit_preprocessing(matrix, assay, kind)
    spec["prefix"] = prefix
    X = apply_preprocessing(matrix, spec)
    if X.empty:
        raise _make_no_features_error(matrix.name, [note.message for note in matrix.notes])
    size_note = t"{matrix.name}: Read {len(X):,} labelled samples by {X.shape[1]:,} features"
    missing_fraction = np.count_nonzero(np.isnan(X.to_numpy())) / X.size
    size_note += (
        t"; {missing_fraction:.2%} of the values are missing." if missing_fraction else t"."
    )
    tables.notes.add("matrix.size", size_note)
    tables.notes.extend(matrix.notes, matrix.name)
    return X.add_prefix(prefix), spec, measure_depth(matrix, assay, spec)


def _make_no_features_error(name: str, causes: Sequence[Message]) -> UserError:
    problem = f"{name} has no features beside its ids and labels."
    return UserError(join_messages(" ", [problem, *causes]))


def _join_matrices(
    parts: list[pd.DataFrame], specs: list[PreprocessingSpec], tables: JoinedTables
) -> Cohort:
    """Concatenate the columns of ``parts``, with an outer join on sample id."""
    name = " + ".join(spec["name"] for spec in specs)
    has_values = [part.notna().any(axis=1) for part in parts]
    X = join_by_sample(parts) if len(parts) > 1 else parts[0]
    parts.clear()
    labels = tables.outcome.values
    cohort = Cohort.from_frames(X, labels, None, name, None, 1, tables.table_name, tables.task)
    if len(specs) > 1:
        is_present = join_by_sample(has_values, cohort.X.index).eq(True)
        counts = zip(is_present.sum(), specs, strict=True)
        per_matrix = ", ".join(f"{count:,} in {spec['prefix'][:-1]}" for count, spec in counts)
        complete_count = is_present.all(axis=1).sum()
        tables.notes.add(
            "modalities.overlap",
            t"Of {len(is_present):,} samples, {complete_count:,} are in every matrix "
            t"({per_matrix}).",
        )
        if complete_count < len(is_present):
            tables.notes.add(
                "modalities.incomplete",
                "A sample's values are missing for each matrix that lacks it.",
            )
    return replace(cohort, dropped=tables.dropped | cohort.dropped)


def _drop_small_classes(
    context: CheckContext, cohort: Cohort, min_class: int, diagnostics: list[Diagnostic]
) -> tuple[CheckContext, dict[str, int]]:
    """Leave out the classes with under ``min_class`` patients, and refuse too small a cohort."""
    y, groups = context.outcome, context.groups
    try:
        context.task.check_size(y, groups, cohort.name)
        if context.task.get_magnitude(y) is not None:
            return context, dict(cohort.dropped)
        samples, dropped = drop_small_classes(y, groups, min_class, cohort.name, cohort.dropped)
    except UserError as error:
        groupings = [item.message for item in diagnostics if item.groups is not None]
        raise UserError(join_messages("\n", [error.message, *groupings])) from None
    return context.select_samples(samples), dropped


def _drop_constant_features(context: CheckContext, name: str) -> tuple[CheckContext, int]:
    values = context.X.to_numpy()
    is_variable = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    if not is_variable.any():
        raise UserError(f"Every feature of {name} is constant. Check that it is the matrix.")
    return context.select_features(is_variable), int((~is_variable).sum())


def _get_leaks(diagnostics: list[Diagnostic]) -> dict[str, str]:
    return {
        name: reason
        for diagnostic in diagnostics
        for name, reason in diagnostic.details.get("reasons", {}).items()
    }


def _finalize_roles(
    rows: list[tuple[str, ColumnRole]], context: CheckContext, diagnostics: list[Diagnostic]
) -> pd.DataFrame:
    """Return the table of roles, with what the checks decided from the values."""
    used = set(context.features["prefix"] + context.features["column"])
    leaks = _get_leaks(diagnostics)
    patient_columns = {
        name for diagnostic in diagnostics for name in diagnostic.details.get("patient_columns", ())
    }
    final_roles = []
    for prefix, row in rows:
        name = prefix + row.column
        if row.role in (Role.FEATURE, Role.COVARIATE) and name not in used:
            row = row._replace(
                role=Role.UNUSED, reason=leaks.get(name, "constant, empty or free text")
            )
        elif row.role == Role.UNUSED and row.column in patient_columns:
            row = row._replace(
                role=Role.PATIENT_ID,
                reason="samples that share a value are as similar as one patient's",
            )
        final_roles.append(row)
    return tabulate_roles(final_roles)
