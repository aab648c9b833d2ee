"""Read tables with named columns: labels, clinical data, annotated variants."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oncobench.io.formats.text_tables import read_text_table
from oncobench.value_parsing import (
    MISSING_NUMBER_TOKENS,
    MISSING_TOKENS,
    detect_decimal_mark,
    make_string_array,
    match_tokens,
    parse_numbers,
)


def read_table(path: str | Path) -> pd.DataFrame:
    """Read a table in any supported format, with the column names of its header.

    Parameters
    ----------
    path : str or pathlib.Path
        A text, Excel, Parquet or AnnData file, which may be compressed. Of a GEO, GCT 1.3, nSolver
        or AnnData file, the sample metadata is read.

    Returns
    -------
    pandas.DataFrame
        A column that holds only numbers and missing values is numeric, unless it looks like ids:
        it has leading zeros, or 16 digits or more. The other columns are text, in which ``-`` and
        ``None`` are not missing.

    Raises
    ------
    UserError
        If the file is absent, damaged, too large or in an unsupported format.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     path = Path(directory) / "clinical.csv"
    ...     _ = path.write_text("id;dose\\n007;1,5\\n008;NA\\n")
    ...     table = read_table(path)
    >>> table.to_dict("list")
    {'id': ['007', '008'], 'dose': [1.5, nan]}
    """
    text, _ = read_text_table(path)
    columns = [make_string_array(text[name]) for name in text]
    mark = detect_decimal_mark(pa.concat_arrays(columns))
    table = {}
    for name, cells in zip(text, columns, strict=True):
        values, unparsed = parse_numbers(cells, mark, np.float64)
        has_numbers = len(unparsed) < len(cells)
        is_numeric = has_numbers and match_tokens(cells.take(unparsed), MISSING_NUMBER_TOKENS).all()
        if is_numeric and not text[name].str.fullmatch(r"0\d+|\d{16,}").any():
            is_integer = pc.all(pc.match_substring_regex(cells, r"^-?\d{1,15}$")).as_py()
            table[name] = pd.Series(values.astype(np.int64) if is_integer else values)
        else:
            table[name] = text[name].mask(match_tokens(cells, MISSING_TOKENS))
    return pd.DataFrame(table)
