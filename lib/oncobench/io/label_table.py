"""Read a user's label tables, and select the target column and the sample id column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from oncobench.column_names import PATIENT_NAME, find_column, is_id_name, make_missing_column_error
from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.barcodes import match_ids
from oncobench.io.column_roles import LABEL, Role, SavedRoles
from oncobench.io.filters import select_rows
from oncobench.io.formats.frames import convert_frame_to_text
from oncobench.io.formats.text_tables import read_text_table
from oncobench.io.formats.workbooks import SheetSelector
from oncobench.io.measurements import Measurements
from oncobench.io.merging import NamedTable, drop_other_diagnoses, merge_label_tables
from oncobench.io.options import ReadOptions
from oncobench.io.sample_ids import (
    has_unique_integers,
    is_file_name,
    is_row_number_column,
    mark_matching_ids,
    match_id_variants,
    rank_id_columns,
)
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.value_parsing import normalize_name

type Table = str | Path | pd.DataFrame | pd.Series
type Labels = Table | Sequence[Table]

LABEL_NAMES = ("label", "labels", "class", "target", "subtype", "y")


def get_series_name(labels: pd.Series) -> str:
    """Return the column name to use for the Series ``labels``."""
    return "label" if labels.name is None else str(labels.name)


@dataclass(frozen=True, eq=False)
class LabelTable:
    """A table of text with one row per sample.

    Attributes
    ----------
    id_columns
        The columns that could hold the ids, likeliest first.
    is_id_column_stated
        Whether ``--id-column`` names a column of this table.
    """

    name: str
    cells: pd.DataFrame
    target: str
    id_columns: list[str]
    is_id_column_stated: bool
    is_from_file: bool
    notes: NoteLog

    @classmethod
    def read(cls, labels: Sequence[Table], options: ReadOptions, saved: SavedRoles) -> Self:
        """Read, merge and filter the tables in ``labels``, and select the target column."""
        id_column = options.id_column
        notes = NoteLog()
        candidates = options.label_candidates or saved.get_columns(Role.OUTCOME, LABEL)
        tables = [_read_cells(table, candidates, options, notes) for table in labels]
        series = [get_series_name(table) for table in labels if isinstance(table, pd.Series)]
        names = [*(candidates or series), *options.time]
        outcome = [
            column for _, cells in tables for name in names if (column := find_column(name, cells))
        ]
        name = " with ".join(dict(tables))
        cells = merge_label_tables(tables, outcome, notes)
        filters = options.filter or saved.filters
        filtered = [
            column for filter_name in filters if (column := find_column(filter_name, cells))
        ]
        if filtered:
            selected = select_rows(cells, filters, name)
            notes.add(
                "filter.labels",
                t"Kept {selected.sum():,} of {len(cells):,} rows by {format_list(filtered)}.",
            )
            cells = cells[selected].reset_index(drop=True)
        column = None
        if options.label_candidates:
            if (match := options.find_label(list(cells))) is None:
                option = Option("event") if options.event else Option("target")
                raise make_missing_column_error(candidates[-1].strip(), cells, name, option)
            column = match[0]
        else:
            column = next(filter(None, (find_column(c, cells) for c in series + candidates)), None)
        stated_id_column = None if id_column is None else find_column(id_column, cells)
        others = {c: (c, cells[c].tolist()) for c in cells if c != column}
        ids = (
            [stated_id_column] if stated_id_column else rank_id_columns(others) or list(others)[:1]
        )
        if not ids or cells.empty:
            raise UserError(
                f"{name} has no sample ids. It needs one row for each sample, with its id and its "
                "label."
            )
        if column is None:
            remaining = [
                c for c in cells if c not in (ids[0], "", *filtered) and (cells[c] != "").any()
            ]
            column = _choose_target([c for c in remaining if not is_id_name(c)], name)
            notes.add("labels.column", t"Took the labels from its column '{column}'.")
        if f"{column} (2)" in cells and (cells[column] != cells[f"{column} (2)"]).any():
            raise UserError(f"{name} has two different columns named '{column}'. Rename one.")
        ids = [c for c in ids if c != column]
        is_from_file = any(isinstance(table, str | Path) for table in labels)
        return cls(name, cells, column, ids, bool(stated_id_column), is_from_file, notes)

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        """The columns of unique integers, other than row numbers, by normalized name."""
        columns = {
            name: cells.tolist()
            for name in self.cells
            if name != self.target and (cells := self.cells[name]).is_unique
        }
        return {
            normalize_name(name): cells
            for name, cells in columns.items()
            if has_unique_integers(cells) and not is_row_number_column(name, cells)
        }

    def list_candidate_ids(self) -> list[str]:
        """Return every cell that could be a sample id."""
        return list(dict.fromkeys(i for c in self.id_columns for i in self.cells[c].tolist() if i))

    def apply_sample_sheet(self, matrix: Measurements) -> Measurements:
        """Replace file names in ``matrix.samples`` with the ids of a sample sheet, as the GDC's."""
        file_columns = [c for c in self.id_columns if any(map(is_file_name, self.cells[c]))]
        ids = [
            c for c in self.id_columns if "sample" in normalize_name(c) and c not in file_columns
        ]
        if not (file_columns and ids):
            return matrix
        sheet = self.cells.drop_duplicates(file_columns[0]).set_index(file_columns[0])[ids[0]]
        names = pd.Series(matrix.samples).map(sheet[sheet != ""])
        notes = NoteLog()
        if names.count():
            notes.add("ids.from_sample_sheet", t"Named the samples by '{ids[0]}' of {self.name}.")
        is_duplicate = names.duplicated() & names.notna()
        if is_duplicate.any():
            notes.add(
                "samples.repeated_files",
                t"Used the first file of each sample that has two: "
                t"{format_list(names[is_duplicate])}.",
            )
        samples = names.mask(is_duplicate).fillna(pd.Series(matrix.samples)).tolist()
        return replace(matrix, samples=samples, notes=NoteLog(matrix.notes, notes))

    def index_by_sample(self, matrices: Sequence[Measurements], notes: NoteLog) -> pd.DataFrame:
        """Return the table indexed by the sample ids of ``matrices``.

        If the table is indexed by patient, each sample gets its patient's row.
        """
        samples = list(dict.fromkeys(sample for matrix in matrices for sample in matrix.samples))
        patients = _get_sample_patients(matrices)
        ids = self.list_candidate_ids()
        # Patients and samples may both be numbered from 1, so the column's name counts too.
        is_patient_table = all(
            PATIENT_NAME.fullmatch(normalize_name(column)) for column in self.id_columns
        )
        if mark_matching_ids(list(patients.values()), ids).any() and (
            is_patient_table or not mark_matching_ids(samples, ids).any()
        ):
            names = sorted(set(patients.values()))
            table = self._index_by_column(self._choose_id_column(names, matrices[0]), names, notes)
            matches = match_ids(patients.values(), table.index)
            rows = {sample: matches[name] for sample, name in patients.items() if name in matches}
            notes.add(
                "labels.by_patient", t"{self.name}: Gave each sample the label of its patient."
            )
            row_counts = table.index.value_counts()[list(rows.values())].to_numpy()
            return table.loc[list(rows.values())].set_axis(pd.Index(list(rows)).repeat(row_counts))
        column = self._choose_id_column(samples, matrices[0])
        for matrix in matrices:
            self._check_row_numbers(column, matrix, notes)
        return self._index_by_column(column, samples, notes)

    def _choose_id_column(self, samples: Sequence[str], matrix: Measurements) -> str:
        """Return the column that matches most ``samples``, preferring a name in both tables."""
        matrix_id_names = {
            normalize_name(name)
            for name in matrix.metadata
            if matrix.metadata[name].tolist() == matrix.samples
        }
        shared = [c for c in self.cells if normalize_name(c) in matrix_id_names & self.keys.keys()]
        if (
            shared
            and not self.is_id_column_stated
            and mark_matching_ids(samples, set(self.cells[shared[0]])).any()
        ):
            return shared[0]

        def score_column(column: str) -> float:
            match_count = mark_matching_ids(samples, set(self.cells[column])).sum()
            if (
                is_row_number_column(column, self.cells[column].tolist())
                != matrix.has_row_number_ids
            ):
                return match_count / 2.5  # Row numbers can match numeric ids by chance.
            return float(match_count)

        scores = pd.Series({column: score_column(column) for column in self.id_columns})
        best, *tied = scores.index[scores == scores.max()]
        conflicting = [
            c
            for c in tied
            if normalize_name(c) in self.keys and (self.cells[c] != self.cells[best]).any()
        ]
        if (
            scores.max()
            and conflicting
            and ("sample" in normalize_name(best)) == ("sample" in normalize_name(conflicting[0]))
        ):
            raise UserError(
                t"In {self.name}, both '{best}' and '{conflicting[0]}' could be the samples of "
                t"{matrix.name}, and they give different labels.\n"
                t"Name one with {Option('id_column')}."
            )
        return best

    def _check_row_numbers(self, column: str, matrix: Measurements, notes: NoteLog) -> None:
        """Raise ``UserError`` if a join on row numbers could pair different samples."""
        cells = self.cells[column].tolist()
        has_row_numbers = is_row_number_column(column, cells)
        if self.is_id_column_stated or not (has_row_numbers or matrix.has_row_number_ids):
            return
        is_row_matched = mark_matching_ids(cells, matrix.samples)
        is_sample_matched = mark_matching_ids(matrix.samples, cells)
        row_numbers = cells if has_row_numbers else matrix.samples
        if has_row_numbers and matrix.has_row_number_ids:
            # pandas counts from 0 and R from 1. A table that lost rows may have been renumbered.
            is_safe = not self.is_from_file or not _is_contiguous(
                min(cells, matrix.samples, key=len)
            )
        else:
            is_safe = "0" not in row_numbers
        if (
            is_sample_matched.any()
            and not (is_row_matched.all() and is_sample_matched.all())
            and not (is_safe and (is_row_matched.all() or is_sample_matched.all()))
        ):
            raise UserError(
                f"{self.name} and {matrix.name} could be joined only by row numbers, which differ."
                f"\n  {matrix.name} has {len(is_sample_matched):,}: {format_list(matrix.samples)}"
                f"\n  {self.name} has {len(is_row_matched):,}: {format_list(cells)}"
                "\nGive both tables a column of sample ids, such as sample_id."
            )
        if is_sample_matched.any():
            notes.add(
                "ids.row_numbers",
                t"{self.name}: Joined to {matrix.name} by row numbers, for lack of ids.",
            )

    def _index_by_column(self, column: str, samples: Sequence[str], notes: NoteLog) -> pd.DataFrame:
        if mark_matching_ids([column], samples)[0]:
            raise UserError(
                f"{self.name} has no header: its first line is sample {column}. Add a line that "
                "names the columns, such as sample,label."
            )
        table = self.cells[self.cells[column] != ""].set_index(column, drop=False)
        if len(self.id_columns) > 1 and column:
            notes.add(
                "ids.label_column", t"{self.name}: Took the sample ids from its column '{column}'."
            )
        if matches := match_id_variants(table.index.tolist(), samples):
            pairs = format_list(f"{a} with {b}" for a, b in matches.items())
            notes.add(
                "ids.other_spelling",
                t"{self.name}: Matched {len(matches):,} ids that are spelled differently: {pairs}.",
            )
        return table.rename(index=matches).rename_axis(None)


def _read_cells(
    table: Table, candidates: list[str], options: ReadOptions, notes: NoteLog
) -> NamedTable:
    if isinstance(table, pd.Series):
        table = table.to_frame(options.target or get_series_name(table))
    if isinstance(table, pd.DataFrame):
        return "the label table", convert_frame_to_text(table)
    if not isinstance(table, str | Path):
        raise UserError("The labels must be a path, a DataFrame or a Series indexed by sample.")
    cells, table_notes = read_text_table(
        table, SheetSelector(options.sheet, candidates or LABEL_NAMES)
    )
    notes.extend(table_notes)
    return Path(table).name, drop_other_diagnoses(cells)


def _is_contiguous(numbers: Sequence[str]) -> bool:
    return max(map(float, numbers)) - min(map(float, numbers)) == len(numbers) - 1


def _get_sample_patients(matrices: Sequence[Measurements]) -> dict[str, str]:
    """Map each sample to its patient id, where ``matrices`` have a patient column."""
    return {
        sample: patient_id
        for matrix in matrices[::-1]
        for name in matrix.metadata.columns[::-1]
        if PATIENT_NAME.fullmatch(normalize_name(name))
        and matrix.metadata[name].tolist() != matrix.samples
        for sample, patient_id in zip(matrix.samples, matrix.metadata[name], strict=True)
        if patient_id
    }


def _choose_target(names: Sequence[str], table_name: str) -> str:
    """Return the only one of ``names``, or else the only one that is in ``LABEL_NAMES``."""
    for candidates in (names, [name for name in names if normalize_name(name) in LABEL_NAMES]):
        if len(candidates) == 1:
            return candidates[0]
    if not names:
        raise UserError(
            t"{table_name} has no column of labels beside its ids. Name one with "
            t"{Option('target')}."
        )
    raise UserError(
        t"{table_name} has several columns that could be the labels: {format_list(names, 12)}\n"
        t"Name one with {Option('target')}."
    )
