"""The result type of the adapters for documented export layouts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pandas as pd

from oncobench.diagnostics import NoteLog
from oncobench.io.formats.lines import Record


@dataclass(frozen=True)
class Export:
    """An export as one header row above its records.

    Attributes
    ----------
    samples
        Metadata of the samples in the columns. Its first column has their names in ``header``.
    sample_columns
        The names in ``header`` that are samples, if the format fixes them but has no metadata.
    metadata_columns
        Where the format fixes the samples in rows, the columns that are not features. The first
        holds the sample ids.
    """

    header: list[str]
    records: Iterator[Record]
    samples: pd.DataFrame | None = None
    sample_columns: Sequence[str] = ()
    metadata_columns: Sequence[str] = ()
    notes: NoteLog = field(default_factory=NoteLog)
