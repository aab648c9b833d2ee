"""Read the numbers of one matrix, as samples by features."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from oncobench.errors import UserError
from oncobench.io.matrices import read_measurements
from oncobench.io.orientation import ReadHints
from oncobench.io.sources import MatrixSource


def read_matrix(path: str | Path, samples: str | Collection[str] | None = None) -> pd.DataFrame:
    """Read the numbers of a matrix as samples by features, in float32 with text ids.

    Annotation and categorical columns are left out, and repeated features are averaged.

    Parameters
    ----------
    path : str or pathlib.Path
        A text, Excel, Parquet or AnnData file, which may be compressed.
    samples : {"rows", "columns"}, collection of str or None, default=None
        The side that holds the samples, or sample ids from which it is detected. With None, it is
        inferred from the names in the file.

    Returns
    -------
    pandas.DataFrame
        The values, indexed by sample id, with NaN where one is missing.

    Raises
    ------
    UserError
        If the file cannot be read, its orientation is ambiguous, or a numeric feature holds text.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     path = Path(directory) / "expression.csv"
    ...     _ = path.write_text("gene,S1,S2\\nTP53,1.5,2.5\\nESR1,3,4\\n")
    ...     X = read_matrix(path)
    >>> X.to_dict("index")
    {'S1': {'TP53': 1.5, 'ESR1': 3.0}, 'S2': {'TP53': 2.5, 'ESR1': 4.0}}
    """
    if samples == "rows" or samples == "columns":
        hints = ReadHints(samples_in="rows" if samples == "rows" else "columns")
    elif isinstance(samples, str):
        raise UserError(f"samples must be 'rows', 'columns' or sample ids, not '{samples}'.")
    else:
        hints = ReadHints(ids=[] if samples is None else list(samples))
    return read_numeric_frame(path, hints)


def read_numeric_frame(source: MatrixSource, hints: ReadHints) -> pd.DataFrame:
    """Read the numbers of a file or a DataFrame as samples by features."""
    matrix = read_measurements(source, hints)
    matrix.check_text_cells(matrix.text_cells)
    return matrix.to_numeric_frame(skip=matrix.text_cells, repeats="mean")
