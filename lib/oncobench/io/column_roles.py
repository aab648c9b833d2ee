"""Assign a role, with a reason, to every column of a user's files."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from oncobench.column_names import PATIENT_NAME, is_batch_name, is_endpoint_name, is_id_name
from oncobench.diagnostics import NoteLog
from oncobench.io.assays import find_assay_columns
from oncobench.io.measurements import Measurements
from oncobench.io.options import ReadOptions
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.value_parsing import normalize_name


class Role(StrEnum):
    SAMPLE_ID = "sample_id"
    PATIENT_ID = "patient_id"
    OUTCOME = "outcome"
    COVARIATE = "covariate"
    BATCH = "batch"
    FEATURE = "feature"
    UNUSED = "unused"


class ColumnRole(NamedTuple):
    """A row of ``column_roles.csv``. ``is_omics`` marks the features of an assay."""

    table: str
    column: str
    role: Role
    reason: str
    is_omics: bool = False


@dataclass(frozen=True)
class SavedRoles:
    """The column roles and read options of a model's training files. JSON-serializable.

    Attributes
    ----------
    columns
        The roles of all columns but an assay's features, as rows of ``ColumnRole``.
    time, event_value, filters, kept
        The options of training, which apply to new files that are given none.
    label_levels
        The values of the event indicator, where ``event_value`` was stated.
    """

    columns: list[list[str]] = field(default_factory=list)
    time: list[str] = field(default_factory=list)
    event_value: str = ""
    filters: dict[str, list[str]] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)
    label_levels: list[str] = field(default_factory=list)

    def get_columns(self, role: Role, reason: str = "") -> list[str]:
        """Return the columns of a ``role``, and only those of one ``reason`` if that is given."""
        rows = (row for row in self.columns if row[2] == role)
        return [row[1] for row in rows if reason in ("", row[3])]


LABEL = "the label, or the event indicator"
KEPT = "named by --keep"
BESIDE_ASSAY = "in an omics table, but not recognised as omics"
CLINICAL_DATA = "clinical data: its table has no assay"
# A column named "case" may be a case/control indicator, and not a patient id.
_NOT_PATIENT_IDS = {"case", "control", "patient", "healthy", "yes", "no", "true", "false", "0", "1"}
_MAX_METADATA_COLUMNS = 500


def assign_matrix_roles(
    matrix: Measurements, block: str, options: ReadOptions
) -> tuple[Measurements, list[ColumnRole]]:
    """Select the features of ``matrix``, and move its other columns to its sample metadata.

    Returns the matrix, and the roles of the columns that were among its features.
    """
    ignored = _match_option(options.ignore, matrix.features, block)
    kept = _match_option(options.keep, matrix.features, block)
    assay = find_assay_columns(matrix.drop_features(ignored))
    roles = []
    for name in dict.fromkeys(matrix.features):
        if name in ignored:
            role, reason = Role.UNUSED, "named by --ignore"
        elif name in kept:
            role, reason = Role.FEATURE, KEPT
        elif name in assay:
            role, reason = Role.FEATURE, assay[name]
        elif is_batch_name(name):
            role, reason = Role.BATCH, "named as a technical variable"
        elif assay:
            role, reason = Role.UNUSED, BESIDE_ASSAY
        elif is_endpoint_name(name):
            role, reason = Role.UNUSED, "a clinical endpoint, known only after follow-up"
        else:
            role, reason = Role.FEATURE, CLINICAL_DATA
        is_omics = role == Role.FEATURE and name in assay
        roles.append(ColumnRole(matrix.name, name, role, reason, is_omics))

    by_reason: dict[str, list[str]] = {}
    for row in roles:
        if row.role != Role.FEATURE:
            by_reason.setdefault(row.reason, []).append(row.column)
    notes = NoteLog()
    for reason, names in by_reason.items():
        note = t"Not used as features ({reason}; {len(names):,} in all): {format_list(names, 8)}."
        if names[0] not in ignored:
            note += t" To use one, name it with {Option('covariates')} or {Option('keep')}."
        notes.add("columns.not_features", note)
    excluded = [name for names in by_reason.values() for name in names if name not in ignored]
    metadata_columns = {*excluded[:_MAX_METADATA_COLUMNS], *filter(is_batch_name, excluded)}
    matrix = matrix.drop_features(metadata_columns, as_metadata=True).drop_features(
        {*ignored, *excluded}
    )
    return replace(matrix, notes=NoteLog(matrix.notes, notes)), roles


def assign_annotation_roles(
    table_name: str,
    table: pd.DataFrame,
    stated: Mapping[str, tuple[Role, str]],
    options: ReadOptions,
) -> list[ColumnRole]:
    """Return the roles of a ``table`` of text that describes the samples in its index.

    ``stated`` has the role and reason of each column that an option or a saved model names.
    """
    kept = set(map(normalize_name, options.keep))
    ignored = set(map(normalize_name, options.ignore))
    roles = []
    for name in table:
        cells, key = table[name], normalize_name(name)
        if name in stated:
            role, reason = stated[name]
        elif key in ignored:
            role, reason = Role.UNUSED, "named by --ignore"
        elif options.group is None and _has_patient_ids(name, cells):
            role, reason = Role.PATIENT_ID, "named as the patient's id"
        elif (cells == table.index).mean() > 0.5:
            role, reason = Role.SAMPLE_ID, "its values are the samples' ids"
        elif is_batch_name(name) and key not in kept:
            role, reason = Role.BATCH, "named as a technical variable"
        elif is_id_name(name) or not name:
            role, reason = Role.UNUSED, "an id"
        else:
            role, reason = Role.UNUSED, "a sample annotation; to use it, name it with --covariates"
        roles.append(ColumnRole(table_name, name, role, reason))
    return roles


def tabulate_roles(roles: Iterable[ColumnRole]) -> pd.DataFrame:
    """Return ``roles`` as a table, with an assay's features last."""
    table = pd.DataFrame(roles, columns=list(ColumnRole._fields)).astype({"role": "str"})
    return table.sort_values("is_omics", kind="stable", ignore_index=True)


def _has_patient_ids(name: str, cells: pd.Series) -> bool:
    if not PATIENT_NAME.fullmatch(normalize_name(name)):
        return False
    return not set(cells.str.lower()) - {""} <= _NOT_PATIENT_IDS


def _match_option(names: Collection[str], columns: Iterable[str], block: str) -> set[str]:
    """Return the ``columns`` that match one of ``names``, with or without the ``block`` prefix."""
    keys = set(map(normalize_name, names))
    if not keys:
        return set()
    return {c for c in columns if normalize_name(c) in keys or normalize_name(block + c) in keys}
