"""A parsed matrix with samples in rows, before text cells and duplicate names are resolved."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.messages import format_list
from oncobench.rendering import Message, Option, join_messages
from oncobench.value_parsing import MISSING_NUMBER_TOKENS, is_number

MAX_LEVELS = 20


@dataclass(frozen=True)
class Measurements:
    """Samples by features.

    Attributes
    ----------
    values
        float32, with NaN where a cell is missing or non-numeric.
    text_cells
        The non-numeric cells, by column index and row index.
    metadata
        Ids, labels and the other non-feature columns, as text.
    is_mutation_data
        Whether it was read from a MAF, where an unlisted gene has no mutation.
    kind
        ``counts`` or ``intensities``, if the file format specifies it.
    has_row_number_ids
        Whether the sample ids are only row numbers.
    """

    name: str
    samples: list[str]
    features: list[str]
    values: np.ndarray
    text_cells: dict[int, dict[int, str]]
    metadata: pd.DataFrame
    notes: NoteLog
    is_mutation_data: bool = False
    has_row_number_ids: bool = False
    kind: str = ""

    def get_column_text(self, column: int) -> list[str]:
        """Return a feature's cells as text."""
        return format_cells(self.values[:, column], self.text_cells.get(column, {}))

    def check_text_cells(self, columns: Iterable[int], strict: bool = False) -> None:
        """Raise ``UserError`` for a text cell in one of ``columns`` that is otherwise numeric.

        Unless ``strict``, text is accepted with a few distinct integers (stage 1, 2, 3A), and many
        distinct strings are accepted with any integers (TCGA's site codes 05, 44, 4B, MP).
        """
        for column in columns:
            text_cells = {
                row: cell
                for row, cell in self.text_cells[column].items()
                if cell.lower() not in MISSING_NUMBER_TOKENS
            }
            numbers = np.unique(self.values[:, column][~np.isnan(self.values[:, column])])
            has_fractions = (numbers != numbers.round()).any()
            has_many_codes = (
                len(set(text_cells.values())) >= 3 and len(text_cells) >= len(self.samples) / 20
            )
            has_many_numbers = not has_many_codes and len(numbers) > min(
                MAX_LEVELS, max(len(self.samples) / 2, 1)
            )
            is_malformed_number = all(
                is_number(cell) and cell.count(".") < 2 for cell in text_cells.values()
            )
            if text_cells and (strict or has_fractions or has_many_numbers or is_malformed_number):
                row, cell = next(iter(text_cells.items()))
                cause = (
                    "whose commas and points could be decimal marks or thousands separators. Use "
                    "one decimal mark throughout, and no thousands separators"
                    if is_number(cell)
                    else "where a number is expected. Put a plain number there, or leave it empty"
                )
                raise UserError(
                    f"{self.name} has '{cell[:60]}' for sample {self.samples[row]}, feature "
                    f"{self.features[column]}, {cause}."
                )

    def to_numeric_frame(
        self, skip: Collection[int], repeats: Literal["mean", "sum"]
    ) -> pd.DataFrame:
        """Return all columns except ``skip``, aggregating those with the same name."""
        columns = np.delete(np.arange(len(self.features)), list(skip))
        names = pd.Index(self.features, dtype="str")[columns]
        is_duplicate = names.duplicated()
        values = select_indices(self.values, columns[~is_duplicate], 1)
        if is_duplicate.any():
            repeated = names.duplicated(keep=False)
            duplicates = pd.DataFrame(self.values[:, columns[repeated]].T).groupby(names[repeated])
            aggregated = duplicates.mean() if repeats == "mean" else duplicates.sum(min_count=1)
            names = names.unique()
            if np.may_share_memory(values, self.values):
                values = values.copy()
            values[:, names.get_indexer(aggregated.index)] = aggregated.to_numpy().T
        index = pd.Index(self.samples, dtype="str", name="sample")
        return pd.DataFrame(values, index, names, copy=False)

    def find_conflicting_samples(self) -> list[str]:
        """Return the samples that are listed more than once, with different values."""
        first_rows: dict[str, int] = {}
        conflicting: dict[str, None] = {}
        for row, sample in enumerate(self.samples):
            first_row = first_rows.setdefault(sample, row)
            if (
                first_row != row
                and sample not in conflicting
                and not self._is_same_row(row, first_row)
            ):
                conflicting[sample] = None
        return list(conflicting)

    def drop_duplicate_samples(self, suggestion: Message = "") -> Self:
        """Drop identical duplicate rows. If duplicates differ, raise with ``suggestion``."""
        if conflicting := self.find_conflicting_samples():
            problem = (
                t"{self.name} lists sample {conflicting[0]} more than once, with different "
                t"values. Give each sample an id of its own, and name the column of patients with "
                t"{Option('group')}."
            )
            raise UserError(join_messages(" ", [problem, suggestion]))
        first_rows: dict[str, int] = {}
        for row, sample in enumerate(self.samples):
            first_rows.setdefault(sample, row)
        if len(first_rows) == len(self.samples):
            return self
        rows = list(first_rows.values())
        repeated = [s for row, s in enumerate(self.samples) if first_rows[s] != row]
        note = t"Kept one copy of samples listed twice: {format_list(repeated)}."
        notes = self.notes.copy_with("samples.identical_copies", note)
        return replace(self.select_samples(rows), notes=notes)

    def select_samples(self, rows: Sequence[int]) -> Self:
        """Select the ascending ``rows``. A column stays textual only if they have text in it."""
        if len(rows) == len(self.samples):
            return self
        text_cells = {
            column: _reindex_text_cells(cells, rows) for column, cells in self.text_cells.items()
        }
        return replace(
            self,
            samples=[self.samples[row] for row in rows],
            values=select_indices(self.values, np.array(rows), 0),
            text_cells={
                column: cells
                for column, cells in text_cells.items()
                if {*map(str.lower, cells.values())} - MISSING_NUMBER_TOKENS
            },
            metadata=self.metadata.iloc[list(rows)].reset_index(drop=True),
        )

    def drop_features(self, names: Collection[str], as_metadata: bool = False) -> Self:
        """Remove the features ``names``. With ``as_metadata``, keep them as sample metadata."""
        is_dropped = np.array([name in names for name in self.features], bool)
        if not is_dropped.any():
            return self
        metadata = {}
        if as_metadata:
            metadata = {
                self.features[i]: self.get_column_text(i)
                for i in np.flatnonzero(is_dropped).tolist()
            }
        columns = np.flatnonzero(~is_dropped)
        return replace(
            self,
            features=[self.features[i] for i in columns],
            values=select_indices(self.values, columns, 1),
            text_cells={
                new_index: self.text_cells[i]
                for new_index, i in enumerate(columns.tolist())
                if i in self.text_cells
            },
            metadata=self.metadata.assign(**metadata),
        )

    def _is_same_row(self, row: int, other_row: int) -> bool:
        return (
            np.array_equal(self.values[row], self.values[other_row], equal_nan=True)
            and all(
                text_cells.get(row) == text_cells.get(other_row)
                for text_cells in self.text_cells.values()
            )
            and self.metadata.iloc[row].tolist() == self.metadata.iloc[other_row].tolist()
        )


def _reindex_text_cells(text_cells: Mapping[int, str], rows: Iterable[int]) -> dict[int, str]:
    """Return the ``text_cells`` of ``rows``, keyed by their index in ``rows``."""
    return {new: text_cells[old] for new, old in enumerate(rows) if old in text_cells}


def format_cells(values: np.ndarray, text_cells: Mapping[int, str]) -> list[str]:
    """Format a column of numbers and text cells as strings, with "" for a missing value."""
    return [
        text_cells.get(row, "") if np.isnan(value) else np.format_float_positional(value, trim="-")
        for row, value in enumerate(values)
    ]


def select_indices(values: np.ndarray, indices: np.ndarray, axis: int) -> np.ndarray:
    """Select ascending ``indices`` along ``axis``, as a view if they are contiguous."""
    is_contiguous = len(indices) and indices[-1] - indices[0] + 1 == len(indices)
    selection = slice(indices[0], indices[-1] + 1) if is_contiguous else indices
    return values[:, selection] if axis else values[selection]
