"""A cache of text matrices in binary form, so that each is parsed once."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from oncobench.data.matrices import read_numeric_frame
from oncobench.io.orientation import ReadHints
from oncobench.paths import get_cache_directory
from oncobench.temporary import write_atomically


def cache_matrix(path: Path, table: pd.DataFrame | None = None) -> Path:
    """Store a binary copy of the matrix at ``path`` under its content hash, and return its path.

    ``table`` holds the cells that were written to ``path``, and is read in place of the text.
    """
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    cache_path = get_cache_directory("matrices") / f"{digest}.npz"
    if not cache_path.exists():
        source = path if table is None else table.set_index(table.columns[0])
        X = read_numeric_frame(source, ReadHints(samples_in="columns"))
        values = X.to_numpy()
        # Mutation and copy number calls are most of the values, and int8 is a quarter of the size.
        if np.abs(values).max() < 128 and (values == values.round()).all():
            values = values.astype(np.int8)
        with write_atomically(cache_path) as partial_path:
            ids = {"samples": X.index.to_numpy(str), "features": X.columns.to_numpy(str)}
            np.savez(partial_path, values=values, **ids)
    return cache_path


def read_xena(path: Path) -> pd.DataFrame:
    """Read a matrix in Xena's layout as samples by features, through the cache."""
    with np.load(cache_matrix(path)) as arrays:
        values = arrays["values"].astype(np.float32, copy=False)
        return pd.DataFrame(values, arrays["samples"], arrays["features"], copy=False)
