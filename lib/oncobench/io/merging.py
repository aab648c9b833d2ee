"""Merge several label tables on their sample ids or patient ids."""

from collections.abc import Sequence

import pandas as pd

from oncobench.column_names import PATIENT_NAME
from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.barcodes import match_ids
from oncobench.io.sample_ids import is_row_number_column, match_id_variants, rank_id_columns
from oncobench.levels import mask_missing
from oncobench.messages import format_list
from oncobench.value_parsing import normalize_name

type NamedTable = tuple[str, pd.DataFrame]
_TISSUE_COLUMNS = ("sampletype", "tissuetype", "samplessampletype", "samplestissuetype")


def drop_other_diagnoses(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows of a GDC table that describe a patient's other cancers."""
    flag_columns = [
        name for name in table if normalize_name(name).endswith("diagnosisisprimarydisease")
    ]
    return table[table[flag_columns[0]].str.lower() != "false"] if flag_columns else table


def merge_label_tables(
    tables: Sequence[NamedTable], outcome: Sequence[str], notes: NoteLog
) -> pd.DataFrame:
    """Join or concatenate ``tables``, which must agree in the ``outcome`` columns."""
    (name, table), *pending = tables
    while pending:
        join_keys = [_find_join_keys(table, other) for _, other in pending]
        index = next((i for i, keys in enumerate(join_keys) if keys), 0)
        other_name, other = pending.pop(index)
        shared_columns = table.columns.intersection(other.columns)
        has_same_columns = table.shape[1] == other.shape[1] == len(shared_columns)
        if keys := join_keys[index]:
            table = _join_on_keys(table, other, *keys, outcome)
            notes.add(
                "labels.tables_joined",
                t"Joined the column '{keys[0]}' to '{keys[1]}' of {other_name}.",
            )
        elif set(_list_id_columns(table)) & set(_list_id_columns(other)) and has_same_columns:
            table = pd.concat([table, other], ignore_index=True)
        else:
            id_lines = [
                f"  {source_name}, '{column}': {format_list(source[column])}"
                for source_name, source in ((name, table), (other_name, other))
                for column in _list_id_columns(source)[:3]
            ]
            raise UserError(
                "\n".join([f"{other_name} shares no sample or patient with {name}.", *id_lines])
                + "\nGive both a column with the same ids."
            )
    return table


def _list_id_columns(table: pd.DataFrame) -> list[str]:
    columns = {c: (c, table[c].tolist()) for c in table}
    return [c for c in rank_id_columns(columns) if not is_row_number_column(*columns[c])]


def _find_join_keys(
    left: pd.DataFrame, right: pd.DataFrame
) -> tuple[str, str, dict[str, str]] | None:
    """Return the two id columns that match best, and the map from left ids to right ids."""
    candidates = []
    for left_column in _list_id_columns(left):
        for right_column in _list_id_columns(right):
            left_ids, right_ids = (
                set(mask_missing(ids).dropna()) for ids in (left[left_column], right[right_column])
            )
            matches = match_id_variants(left_ids, right_ids) | match_ids(left_ids, right_ids)
            kinds = {
                bool(PATIENT_NAME.fullmatch(normalize_name(column)))
                for column in (left_column, right_column)
            }
            # Patients and samples may both be numbered from 1.
            if matches and (len(kinds) == 1 or not all(map(str.isdigit, matches))):
                rank = (
                    len(set(matches.values())),
                    normalize_name(left_column) == normalize_name(right_column),
                )
                candidates.append((rank, (left_column, right_column, matches)))
    return max(candidates, key=lambda pair: pair[0])[1] if candidates else None


def _join_on_keys(
    left: pd.DataFrame,
    right: pd.DataFrame,
    left_column: str,
    right_column: str,
    matches: dict[str, str],
    outcome: Sequence[str],
) -> pd.DataFrame:
    joined = pd.merge(
        left.assign(_key=left[left_column].map(matches).fillna("left " + left[left_column])),
        right.assign(_key=right[right_column]),
        "outer",
        "_key",
        suffixes=("", " (other)"),
    ).fillna("")
    for name in left.columns.intersection(right.columns):
        first = mask_missing(joined[name])
        second = mask_missing(joined.pop(f"{name} (other)"))
        is_conflict = first.notna() & second.notna() & (first.str.lower() != second.str.lower())
        if name in outcome and is_conflict.any():
            raise UserError(
                f"The label tables give {format_list(joined['_key'][is_conflict])} different "
                f"values of '{name}'.\nKeep that column in one of them."
            )
        joined[name] = first.fillna(second).fillna("")
    # A patient-level outcome describes the tumour, and does not apply to normal tissue.
    for samples, patients, key in ((left, right, right_column), (right, left, left_column)):
        tissue_columns = [
            name
            for name in samples
            if normalize_name(name) in _TISSUE_COLUMNS and name not in patients
        ]
        if tissue_columns and PATIENT_NAME.fullmatch(normalize_name(key)):
            patient_outcomes = [
                name for name in outcome if name in patients and name not in samples
            ]
            joined.loc[
                joined[tissue_columns[0]].str.contains("normal", case=False), patient_outcomes
            ] = ""
    return joined.drop(columns="_key")
