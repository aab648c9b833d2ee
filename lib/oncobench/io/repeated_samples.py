"""Samples that a matrix lists more than once."""

import re
from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from oncobench.column_names import find_column
from oncobench.io.filters import suggest_filter
from oncobench.io.measurements import MAX_LEVELS, Measurements
from oncobench.io.orientation import ReadHints
from oncobench.io.sample_ids import mark_matching_ids
from oncobench.messages import format_list
from oncobench.rendering import Message

_MAX_FILTER_CANDIDATES = 50
# The external controls that Olink runs on every plate, under the same id.
_CONTROL_SAMPLE = re.compile(
    r"control.?sample|(sample|plate|neg(ative)?).?(control|ctrl)|IPC[\d_ ]*$", re.IGNORECASE
)


def resolve_repeated_samples(matrix: Measurements, hints: ReadHints) -> Measurements:
    """Keep one of identical copies. Copies that differ are an error if the sample has a label."""
    conflicting = matrix.find_conflicting_samples()
    if not conflicting:
        return matrix.drop_duplicate_samples()
    labelled = find_labelled_samples(matrix.samples, matrix.metadata, hints)
    if unlabelled := [sample for sample in conflicting if sample not in labelled]:
        excluded = set(unlabelled)
        rows = [row for row, sample in enumerate(matrix.samples) if sample not in excluded]
        note = t"Left out repeated samples that have no label: {format_list(unlabelled)}."
        notes = matrix.notes.copy_with("samples.unlabelled_repeats", note)
        matrix = replace(matrix.select_samples(rows), notes=notes)
    if len(unlabelled) == len(conflicting):
        return matrix.drop_duplicate_samples()
    return matrix.drop_duplicate_samples(_suggest_row_filter(matrix, hints))


def find_labelled_samples(samples: list[str], metadata: pd.DataFrame, hints: ReadHints) -> set[str]:
    """Return the ``samples`` that may have a label: by id, or by a column of ``metadata``.

    If none is among ``hints.ids``, as for a prediction, all count except an assay's controls.
    """
    is_labelled = mark_matching_ids(samples, hints.ids)
    for _, cells in metadata.items():
        is_labelled |= mark_matching_ids(cells.tolist(), hints.ids)
    if not is_labelled.any():
        is_labelled = np.array([not _CONTROL_SAMPLE.match(sample) for sample in samples])
    for name in hints.reserved_columns[:1]:
        if (target := find_column(name, metadata)) is not None:
            is_labelled |= (metadata[target] != "").to_numpy()
    return set(compress(samples, is_labelled))


def _suggest_row_filter(matrix: Measurements, hints: ReadHints) -> Message:
    """Return the sentence that names a column to filter by, or an empty string."""
    columns = list(matrix.text_cells)[:_MAX_FILTER_CANDIDATES]
    # Integer columns can distinguish a few duplicates by chance, so most samples must repeat.
    if np.median(list(Counter(matrix.samples).values())) > 1:
        integer_columns = np.flatnonzero((matrix.values == np.round(matrix.values)).all(axis=0))
        for column in integer_columns[:_MAX_FILTER_CANDIDATES].tolist():
            if len(np.unique(matrix.values[:, column])) <= MAX_LEVELS:
                columns.append(column)
    outcome = [find_column(name, matrix.metadata) for name in hints.reserved_columns[:1]]
    table = matrix.metadata.drop(columns=list(filter(None, outcome)))
    table = table.assign(**{matrix.features[i]: matrix.get_column_text(i) for i in columns})
    # Without this column, rows that differ only in their measurements would count as copies.
    table["\0content"] = [
        hash((sample, row.tobytes()))
        for sample, row in zip(matrix.samples, matrix.values, strict=True)
    ]
    return suggest_filter(table, matrix.samples)
