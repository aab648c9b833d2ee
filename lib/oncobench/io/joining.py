"""Join a user's matrices and label tables by sample id, and assign the column roles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import cast

import pandas as pd

from oncobench.column_names import find_column
from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.alignment import join_by_sample, label_samples
from oncobench.io.barcodes import match_ids
from oncobench.io.column_roles import (
    LABEL,
    ColumnRole,
    Role,
    SavedRoles,
    assign_annotation_roles,
    assign_matrix_roles,
)
from oncobench.io.covariates import read_covariates
from oncobench.io.formats.cls import read_cls
from oncobench.io.label_table import Labels, LabelTable, Table, get_series_name
from oncobench.io.matrices import read_measurements
from oncobench.io.measurements import Measurements
from oncobench.io.option_checks import check_option_names, check_sheets
from oncobench.io.options import ReadOptions
from oncobench.io.orientation import ReadHints
from oncobench.io.outcome_columns import (
    check_not_event_indicator,
    count_unlabelled,
    exclude_filtered_samples,
    get_outcome_columns,
)
from oncobench.io.sample_ids import normalize_id_variants
from oncobench.io.sample_tables import (
    SampleTable,
    align_series,
    align_table,
    merge_annotations,
    require_column,
)
from oncobench.io.sources import Matrices, MatrixSource, resolve_matrix_sources
from oncobench.levels import mask_missing, mask_placeholders, normalize_spellings
from oncobench.rendering import Option
from oncobench.tasks import Task
from oncobench.tasks.labels import ParsedOutcome
from oncobench.tasks.registry import TASKS


@dataclass(frozen=True, eq=False)
class JoinedTables:
    """Oriented matrices, with the outcome and annotations of their samples.

    Attributes
    ----------
    matrices, matrix_roles
        By block: the admitted features, and the role of each column that could have been one.
    outcome, target, table_name
        The labels, their column, and the table that holds it.
    annotations, annotation_roles
        The other columns that describe the samples, and the roles of all such columns.
    covariates
        The columns that ``--covariates`` names, as a matrix.
    dropped
        How many of the matrices' samples have no usable label, by reason.
    """

    matrices: dict[str, Measurements]
    matrix_roles: dict[str, list[ColumnRole]]
    task: type[Task]
    outcome: ParsedOutcome
    target: str
    table_name: str
    annotations: pd.DataFrame
    annotation_roles: list[ColumnRole]
    covariates: Measurements | None
    dropped: dict[str, int]
    notes: NoteLog
    time_columns: list[str]
    event_value: str
    label_levels: list[str]

    def get_columns(self, role: Role) -> list[str]:
        """Return the columns of ``annotations`` that have this ``role``."""
        rows = chain(self.annotation_roles, *self.matrix_roles.values())
        names = (row.column for row in rows if row.role == role)
        return [name for name in dict.fromkeys(names) if name in self.annotations]


def join_tables(
    matrices: Matrices,
    labels: Labels | None,
    options: ReadOptions,
    saved: SavedRoles | None = None,
    model_hints: ReadHints | None = None,
) -> JoinedTables:
    """Read ``matrices`` and ``labels``, identify their sample ids, and parse the outcome.

    Parameters
    ----------
    saved, model_hints
        For a saved model: how its training files were read, and the features that it needs. The
        matrices then keep all their columns, for the model to choose from.
    """
    saved = saved or SavedRoles()
    sources = resolve_matrix_sources(matrices, options.feature_column)
    label_sources = list_label_tables(labels)
    check_sheets([*sources.values(), *label_sources], options)
    first_block = next(iter(sources))
    if isinstance(labels, pd.Series) and _has_same_row_numbers(sources[first_block], labels):
        if not options.label_candidates:
            options = replace(options, target=get_series_name(labels))
        label_name = options.label_candidates[-1]
        sources[first_block] = cast(pd.DataFrame, sources[first_block]).assign(
            **{label_name: labels}
        )
        label_sources = []
    label_sources = [
        _attach_cls_ids(sources[first_block], source, options) for source in label_sources
    ]
    table = LabelTable.read(label_sources, options, saved) if label_sources else None
    if not (table or options.label_candidates):
        if not (saved_labels := saved.get_columns(Role.OUTCOME, LABEL)):
            raise UserError(
                t"There are no labels. Name a label table with {Option('labels')}, or a column of "
                t"a matrix with {Option('target')}."
            )
        options = replace(options, target=saved_labels[0])

    named_columns = _get_named_columns(options, saved)
    label_names = [table.target] if table else options.label_candidates[::-1]
    hints = model_hints or ReadHints.from_options(options)
    hints = replace(
        hints,
        reserved_columns=[*label_names, *named_columns],
        filters=options.filter or saved.filters,
    )
    full_matrices = dict(zip(sources, _read_matrices(sources, hints, table), strict=True))
    notes = NoteLog()
    if table:
        notes.extend(table.notes, table.name)
    label_cells = table.index_by_sample(list(full_matrices.values()), notes) if table else None
    check_option_names(options, full_matrices, table)

    admitted, matrix_roles = {}, {}
    for block, matrix in full_matrices.items():
        admitted[block], matrix_roles[block] = assign_matrix_roles(matrix, block, options)
    samples = join_by_sample([pd.DataFrame(index=m.samples) for m in full_matrices.values()]).index
    required = [*label_names, *named_columns]
    tables = [
        align_table(m.name, m.metadata.set_axis(m.samples), samples, (), None)
        for m in admitted.values()
    ]
    if table and label_cells is not None:
        tables.insert(0, align_table(table.name, label_cells, samples, required, table.target))
        labelled = label_cells[table.target][mask_missing(label_cells[table.target]).notna()]
        labelled = labelled[~labelled.index.duplicated()]
        matrix_names = " + ".join(matrix.name for matrix in full_matrices.values())
        label_samples(samples, labelled, matrix_names, table.name)  # Raises if none is shared.
        if absent_count := len(labelled) - len(match_ids(labelled.index, samples)):
            notes.add(
                "labels.unmeasured_samples",
                t"{table.name}: {absent_count:,} labelled samples are in no matrix.",
            )

    columns = get_outcome_columns(tables, bool(table), table.target if table else None, options)
    if find_column(str(columns.label.name), saved.get_columns(Role.OUTCOME, LABEL)):
        columns = replace(
            columns, saved_event_value=saved.event_value, saved_levels=saved.label_levels
        )
    if len(full_matrices) > 1:
        matrix_tables = tables[1:] if table else tables
        columns = exclude_filtered_samples(columns, matrix_tables, hints.filters, full_matrices)
    task = TASKS[options.outcome]
    outcome = task.parse_labels(columns)
    has_row_number_ids = all(matrix.has_row_number_ids for matrix in full_matrices.values())
    tables += [
        align_series(option, values, outcome.values, has_row_number_ids)
        for option, values in options.sample_columns.items()
    ]
    label_name = str(columns.label.name)
    time_names = [str(column.name) for column in columns.times]
    stated = _locate_named_columns(named_columns, tables) | {label_name: (Role.OUTCOME, LABEL)}
    non_feature_roles = [
        row for rows in matrix_roles.values() for row in rows if row.role != Role.FEATURE
    ]
    roles = []
    for sample_table in tables:
        assigned_names = [row.column for row in non_feature_roles if row.table == sample_table.name]
        cells = sample_table.cells.drop(columns=assigned_names, errors="ignore")
        roles += assign_annotation_roles(sample_table.name, cells, stated, options)
    annotations = _get_annotations(tables, [*roles, *non_feature_roles])
    if not (options.task or options.event):
        check_not_event_indicator(outcome.values, annotations, list(admitted.values()))
    covariates = [name for name, (role, _) in stated.items() if role == Role.COVARIATE]
    if outcome.values.isna().all():
        raise UserError(f"Every label in {columns.table_name} is missing.\nChoose another column.")
    return JoinedTables(
        full_matrices if model_hints else admitted,
        matrix_roles,
        task,
        outcome,
        label_name,
        columns.table_name,
        annotations,
        roles,
        read_covariates(
            [require_column(name, tables, Option("covariates")) for name in covariates]
        ),
        count_unlabelled(outcome),
        NoteLog(notes, outcome.notes),
        time_names,
        columns.event_value,
        sorted(mask_placeholders(columns.label).dropna().unique()) if columns.event_value else [],
    )


def _get_named_columns(
    options: ReadOptions, saved: SavedRoles
) -> dict[str, tuple[Role, Option | None]]:
    """Return the role of each column named in ``options`` or ``saved``, with the option's flag."""
    named: dict[str, tuple[Role, Option | None]] = {}
    if not options.filter:
        named |= dict.fromkeys(saved.filters, (Role.UNUSED, None))
    for role in (Role.PATIENT_ID, Role.BATCH, Role.COVARIATE):
        if not (role == Role.PATIENT_ID and options.group):
            named |= dict.fromkeys(saved.get_columns(role), (role, None))
    for option, role, names in (
        (Option("filter"), Role.UNUSED, list(options.filter)),
        (Option("batch"), Role.BATCH, [options.batch]),
        (Option("site"), Role.BATCH, [options.site]),
        (Option("group"), Role.PATIENT_ID, [] if options.is_ungrouped else [options.group]),
        (Option("covariates"), Role.COVARIATE, options.covariates),
        (Option("time"), Role.OUTCOME, options.time),
    ):
        named |= {name: (role, option) for name in names if name}
    return named


def _locate_named_columns(
    named: dict[str, tuple[Role, Option | None]], tables: Sequence[SampleTable]
) -> dict[str, tuple[Role, str]]:
    """Return the role and the reason of the ``named`` columns, as each table spells them."""
    located: dict[str, tuple[Role, str]] = {}
    for name, (role, option) in named.items():
        if option:
            require_column(name, tables, option)
        reason = f"named by {option}" if option else "as in the model's training files"
        columns = [find_column(name, table.cells) for table in tables]
        located |= {column: (role, reason) for column in columns if column is not None}
    return located


def _get_annotations(tables: Sequence[SampleTable], roles: Sequence[ColumnRole]) -> pd.DataFrame:
    """Return all but the sample id and outcome columns, with patients and batches normalized."""
    excluded = {row.column for row in roles if row.role in (Role.SAMPLE_ID, Role.OUTCOME)}
    excluded |= {"", *(row.column for row in roles if row.reason == "named by --ignore")}
    annotations = merge_annotations(tables, excluded)
    for row in roles:
        if row.role in (Role.BATCH, Role.PATIENT_ID) and row.column in annotations:
            cells = annotations[row.column]
            # "Unknown" is a valid batch level, but must not group samples as one patient.
            if row.role == Role.PATIENT_ID:
                cells = mask_placeholders(cells)
            annotations[row.column] = normalize_spellings(cells)
    return annotations.loc[:, annotations.notna().any()]


def _read_matrices(
    sources: dict[str, MatrixSource], hints: ReadHints, table: LabelTable | None
) -> list[Measurements]:
    if table:
        id_cells = {column: table.cells[column].tolist() for column in table.id_columns}
        ids = table.list_candidate_ids()
        hints = replace(
            hints, ids=ids, ids_source=table.name, join_keys=table.keys, ids_by_column=id_cells
        )
    matrices: list[Measurements] = []
    for name, source in sources.items():
        matrix = read_measurements(source, hints, name)
        matrices.append(matrix)
        if not hints.ids and any(
            find_column(column, matrix.metadata) for column in hints.reserved_columns
        ):
            hints = replace(hints, ids=matrix.samples, ids_source=matrix.name)
    normalized_ids = normalize_id_variants([matrix.samples for matrix in matrices])
    matrices = [replace(m, samples=ids) for m, ids in zip(matrices, normalized_ids, strict=True)]
    return [table.apply_sample_sheet(matrix) for matrix in matrices] if table else matrices


def list_label_tables(labels: Labels | None) -> list[Table]:
    """Return the label tables as a list, however many were given."""
    if isinstance(labels, list | tuple):
        return list(labels)
    return [] if labels is None else [cast(Table, labels)]


def _attach_cls_ids(matrix: MatrixSource, table: Table, options: ReadOptions) -> Table:
    """Index the labels of a CLS file, which has no ids, by the sample ids of ``matrix``."""
    if not isinstance(table, str | Path) or (labels := read_cls(table)) is None:
        return table
    measurements = read_measurements(
        matrix, replace(ReadHints.from_options(options), samples_in="columns")
    )
    if len(labels) != len(measurements.samples):
        raise UserError(
            f"{Path(table).name} has {len(labels):,} labels, and {measurements.name} has "
            f"{len(measurements.samples):,} columns of samples.\n"
            "Give the CLS file that was made for it."
        )
    return pd.Series(labels, pd.Index(measurements.samples, name="sample"), name=Path(table).stem)


def _has_same_row_numbers(matrix: object, labels: pd.Series) -> bool:
    """Return whether ``matrix`` is a DataFrame with the unnamed integer index of ``labels``."""
    has_default_index = labels.index.dtype.kind == "i" and labels.index.name is None
    return (
        has_default_index and isinstance(matrix, pd.DataFrame) and matrix.index.equals(labels.index)
    )
