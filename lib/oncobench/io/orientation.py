"""Detect whether a table's samples are in rows or in columns, and which column has their ids."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from oncobench.column_names import FEATURE_NAME, ID_NAME, PATIENT_NAME, is_id_name
from oncobench.errors import UserError
from oncobench.io.annotations import mark_annotation_columns
from oncobench.io.filters import Filters
from oncobench.io.formats.cells import Sheet
from oncobench.io.options import ReadOptions, SampleAxis
from oncobench.io.quantities import group_columns_by_quantity
from oncobench.io.sample_ids import (
    is_row_number_column,
    mark_archive_ids,
    mark_matching_ids,
    rank_id_columns,
)
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.value_parsing import is_number, normalize_name


@dataclass(frozen=True)
class ReadHints:
    """What the options, the labels and a model say about a matrix before it is read."""

    samples_in: SampleAxis | None = None
    #: Sample ids from another table.
    ids: Collection[str] = ()
    #: The name of that table, for messages.
    ids_source: str = "The list of ids"
    #: The features of a model.
    features: Collection[str] = ()
    #: Those of ``features`` in which ``None`` is a level.
    categorical: Collection[str] = ()
    #: The target and group columns, which never become features.
    reserved_columns: Sequence[str] = ()
    id_column: str | None = None
    #: The label table's named columns of unique numbers, which the matrix may share.
    join_keys: Mapping[str, Collection[str]] = field(default_factory=dict)
    #: Columns that remain features although they are named like ids or controls.
    keep: Collection[str] = ()
    sheets: Collection[str] = ()
    feature_column: str | None = None
    #: The columns that ``ids`` came from, for messages.
    ids_by_column: Mapping[str, Collection[str]] = field(default_factory=dict)
    filters: Filters = field(default_factory=dict)

    @classmethod
    def from_options(cls, options: ReadOptions) -> Self:
        """Return the hints that the user's ``options`` give."""
        return cls(
            options.samples_in,
            id_column=options.id_column,
            keep=options.keep,
            sheets=options.sheet,
            feature_column=options.feature_column,
            filters=options.filter,
        )


def find_samples(
    sheet: Sheet, hints: ReadHints, default: SampleAxis | None
) -> tuple[SampleAxis, int | None]:
    """Return the side that holds the samples, and the id column that applies if it is the rows."""
    is_header_ids = hints.samples_in is None and _has_ids_only_in_header(sheet, hints.ids)
    if is_header_ids and not hints.join_keys:
        return "columns", None
    candidates = _find_id_candidates(sheet, hints)
    requested_columns = [
        i
        for i in sheet.raw_columns
        if hints.id_column and normalize_name(sheet.header[i]) == normalize_name(hints.id_column)
    ]
    if requested_columns and not hints.ids:
        return hints.samples_in or "rows", requested_columns[0]
    if not requested_columns:
        key_column = _find_join_key(sheet, hints, candidates)
        if key_column is not None:
            return hints.samples_in or "rows", key_column
    if is_header_ids:
        return "columns", None
    if hints.ids:
        candidates = requested_columns or _extend_id_candidates(sheet, hints, candidates)
        id_column, row_matches = _match_id_column(sheet, hints, candidates, bool(requested_columns))
        side = hints.samples_in or _choose_side(
            sheet, row_matches, mark_matching_ids(sheet.header[1:], hints.ids), default
        )
        if side is None:
            raise _make_no_shared_ids_error(sheet, hints, [i for i in candidates if i] or [0])
        return side, id_column
    id_column = candidates[0] if candidates else None
    # With no ids to join on, a later column of repeated text is a category.
    if (
        id_column
        and _has_duplicates(sheet.raw_columns[id_column])
        and not ID_NAME.fullmatch(normalize_name(sheet.header[id_column]))
    ):
        id_column = None
    side = hints.samples_in or _infer_side_from_names(sheet, hints, default) or default
    if side is None:
        raise _make_ambiguous_side_error(sheet)
    return side, id_column


def _has_ids_only_in_header(sheet: Sheet, ids: Collection[str]) -> bool:
    """Return whether most column names are exactly ``ids``, and no cell is.

    This avoids the inexact matching of every feature name, which dominates on a tall matrix.
    """
    id_set = set(ids)
    if 2 * len(id_set.intersection(sheet.header[1:])) <= len(sheet.header):
        return False
    return all(id_set.isdisjoint(cells) for cells in sheet.raw_columns.values())


def _get_non_feature_columns(sheet: Sheet, hints: ReadHints) -> dict[int, tuple[str, list[str]]]:
    """Return the name and text of each raw column that is not in ``hints.features``."""
    return {
        i: (sheet.header[i], cells)
        for i, cells in sheet.raw_columns.items()
        if sheet.header[i] not in hints.features
    }


def _find_id_candidates(sheet: Sheet, hints: ReadHints) -> list[int]:
    """Return the indices of the columns that look like sample ids, the most likely first."""
    reserved_keys = set(map(normalize_name, hints.reserved_columns))
    candidates = []
    for i in rank_id_columns(_get_non_feature_columns(sheet, hints)):
        key = normalize_name(sheet.header[i])
        # The group column can also serve as the ids, if each patient has one sample.
        is_unique_id = ID_NAME.fullmatch(key) and not _has_duplicates(sheet.raw_columns[i])
        if key not in reserved_keys or is_unique_id:
            candidates.append(i)
    return candidates


def _find_join_key(sheet: Sheet, hints: ReadHints, candidates: list[int]) -> int | None:
    """Return a numeric key that the label table shares. It takes precedence over row numbers."""
    if candidates:
        name = sheet.header[candidates[0]]
        is_row_numbers = is_row_number_column(name, sheet.raw_columns[candidates[0]])
        if not is_row_numbers and normalize_name(name) not in hints.join_keys:
            return None
    for i, cells in sheet.raw_columns.items():
        label_keys = hints.join_keys.get(normalize_name(sheet.header[i]), ())
        if not _has_duplicates(cells) and mark_matching_ids(cells, label_keys).mean() > 0.5:
            return i
    return None


def _extend_id_candidates(sheet: Sheet, hints: ReadHints, candidates: list[int]) -> list[int]:
    """Return ``candidates`` and the columns that do not look like ids but match ``hints.ids``."""
    if not candidates and mark_matching_ids(sheet.raw_columns[0], hints.ids).mean() > 0.5:
        candidates = [0]  # Ids such as 101.1 look like measurements.
    reserved_keys = set(map(normalize_name, hints.reserved_columns))
    # Ids that are each on several rows have too few distinct values to look like ids.
    return candidates + [
        i
        for i, (name, cells) in _get_non_feature_columns(sheet, hints).items()
        if i not in candidates
        and normalize_name(name) not in reserved_keys
        and _has_repeated_ids(cells, hints.ids)
    ]


def _match_id_column(
    sheet: Sheet, hints: ReadHints, candidates: list[int], is_requested: bool
) -> tuple[int | None, np.ndarray]:
    """Return the candidate that matches ``hints.ids`` best, and a mask of the matching values."""
    matches = {}
    scores = {}
    for i in candidates:
        name = sheet.header[i]
        cells = sheet.raw_columns[i]
        matches[i] = mark_matching_ids(sorted(set(cells)), hints.ids)
        # A column of measurements can hold a few of the labels' numeric ids by chance.
        is_declared_id = i == 0 or is_requested or is_id_name(name)
        if not is_declared_id and is_number(cells[0]) and matches[i].mean() < 0.5:
            matches[i][:] = False
        # Row numbers may match more of the labels' numeric ids than the true ids do.
        penalty = 2.5 if is_row_number_column(name, cells) else 1.0
        scores[i] = matches[i].sum() / penalty
    id_column = max(candidates, key=scores.__getitem__, default=None)
    if id_column is None:
        return None, np.zeros(1, bool)
    row_matches = matches[id_column]
    if row_matches.any() and not _has_duplicates(sheet.raw_columns[id_column]):
        return id_column, row_matches
    # The labels may be by patient, for samples that have their own ids.
    unique_columns = [i for i in candidates if not _has_duplicates(sheet.raw_columns[i])]
    for i, cells in sheet.raw_columns.items():
        if unique_columns and PATIENT_NAME.fullmatch(normalize_name(sheet.header[i])):
            patient_matches = mark_matching_ids(cells, hints.ids)
            if patient_matches.any():
                id_column = unique_columns[0]
                row_matches = patient_matches
    return id_column, row_matches


def _has_duplicates(cells: list[str]) -> bool:
    return len(set(cells)) < len(cells)


def _has_repeated_ids(cells: list[str], ids: Collection[str]) -> bool:
    levels = sorted(set(cells))
    if 2 * len(levels) > len(cells) or any(map(is_number, levels)):
        return False
    return bool(mark_matching_ids(levels, ids).mean() > 0.5)


def _infer_side_from_names(
    sheet: Sheet, hints: ReadHints, default: SampleAxis | None
) -> SampleAxis | None:
    """Infer the side without sample ids: from the expected columns, else from name patterns."""
    expected_keys = {normalize_name(name) for name in (*hints.features, *hints.reserved_columns)}
    if expected_keys:
        header_matches, *column_matches = (
            np.array([normalize_name(name) in expected_keys for name in names])
            for names in (sheet.header[1:], *list(sheet.raw_columns.values())[:4])
        )
        # Expected features in the header mean that the samples are in rows.
        if side := _choose_side(sheet, header_matches, max(column_matches, key=np.sum), default):
            return side
    if mark_archive_ids(sheet.header[1:]).mean() > 0.5:
        return "columns"
    if any(mark_archive_ids(cells[:100]).mean() > 0.5 for cells in sheet.raw_columns.values()):
        return "rows"
    corner = normalize_name(sheet.header[0])
    if FEATURE_NAME.fullmatch(corner):
        return "columns"
    # Xena writes "sample" above its column of genes, and "id" can be anything.
    if ID_NAME.fullmatch(corner) and corner not in ("sample", "samples", "id"):
        return "rows"
    # If neither side has an expected name, the caller's error is more specific.
    return "rows" if expected_keys else None


def _choose_side(
    sheet: Sheet, row_matches: np.ndarray, column_matches: np.ndarray, default: SampleAxis | None
) -> SampleAxis | None:
    """Return the side whose mask of matches scores higher. Numeric ids can match Entrez ids too."""
    row_score, column_score = (
        matches.sum() ** 2 / max(len(matches), 1) for matches in (row_matches, column_matches)
    )
    if not row_score and not column_score:
        return None
    best_matches = row_matches if row_score > column_score else column_matches
    has_margin = min(row_score, column_score) < 0.8 * max(row_score, column_score)
    if has_margin or (best_matches.all() and row_score != column_score):
        return "rows" if row_score > column_score else "columns"
    if default is None:
        raise _make_ambiguous_side_error(sheet)
    return default


def _make_ambiguous_side_error(sheet: Sheet) -> UserError:
    return UserError(
        t"The samples of {sheet.name} could be its rows ({format_list(sheet.raw_columns[0])}) or "
        t"its columns ({format_list(sheet.header[1:])}). Say which with "
        t"{Option('samples_in', 'rows')} or {Option('samples_in', 'columns')}."
    )


def _make_no_shared_ids_error(sheet: Sheet, hints: ReadHints, columns: list[int]) -> UserError:
    """Return an error that shows every list of ids that was compared."""
    is_annotation = mark_annotation_columns(sheet, ())
    header = [name for i, name in enumerate(sheet.header) if not is_annotation[i]]
    lines = [f"{sheet.name} has columns: {format_list(header or sheet.header[1:])}"]
    lines += [f"{sheet.name} has rows: {format_list(sheet.raw_columns[i])}" for i in columns[:2]]
    for name, ids in list((hints.ids_by_column or {"": hints.ids}).items())[:4]:
        location = f", in '{name}'" if name else ""
        lines.append(f"{hints.ids_source} has{location}: {format_list(dict.fromkeys(ids))}")
    has_only_patient_ids = hints.ids_by_column and all(
        PATIENT_NAME.fullmatch(normalize_name(name)) for name in hints.ids_by_column
    )
    requirement = "gives each sample's patient" if has_only_patient_ids else "has both kinds of id"
    advice = t"Give both the same ids, or add {Option('labels')} with a table that {requirement}."
    quantities = group_columns_by_quantity(sheet.header, hints.ids)
    if len(quantities) > 1:
        advice = (
            t"{sheet.name} has {len(quantities)} columns for each sample: "
            t"{format_list(quantities, 8)}. If they are different measures, choose one by using "
            t"its full column names as the sample ids in the label table. If they are a patient's "
            t"samples, add {Option('labels')} with a table that gives each sample's patient."
        )
    problem = "\n  ".join([f"{hints.ids_source} shares no sample with {sheet.name}.", *lines])
    return UserError(t"{problem}\n{advice}")
