"""A table's cells as text, from any supported format."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oncobench.diagnostics import NoteLog
from oncobench.io.formats.files import MAX_TEXT_CELLS, open_data
from oncobench.io.formats.frames import convert_frame_to_text, make_names_unique, read_parquet
from oncobench.io.formats.h5ad import read_obs
from oncobench.io.formats.headers import open_table
from oncobench.io.formats.workbooks import SheetSelector


def read_text_table(
    path: str | Path, selector: SheetSelector | None = None
) -> tuple[pd.DataFrame, NoteLog]:
    """Return the unparsed cells of a table, with notes on what was assumed.

    For a GEO, GCT 1.3, nSolver or AnnData file, the table is the sample metadata.
    """
    with open_data(path) as file:
        if file.format == "hdf5":
            return convert_frame_to_text(read_obs(file)), NoteLog()
        if file.format == "parquet":
            return convert_frame_to_text(read_parquet(file, MAX_TEXT_CELLS)), NoteLog()
        table = open_table(file, selector)
        if table.samples is not None:
            return table.samples, NoteLog()
        cells = pa.chunked_array(map(pc.utf8_trim_whitespace, table.iter_blocks(MAX_TEXT_CELLS)))
    flat_cells = cells.cast(pa.large_string()).combine_chunks()
    column_count = len(table.header)
    columns = [
        flat_cells.take(np.arange(i, len(flat_cells), column_count)).to_pandas()
        for i in range(column_count)
    ]
    return pd.DataFrame(
        dict(zip(make_names_unique(table.header), columns, strict=True))
    ), table.notes
