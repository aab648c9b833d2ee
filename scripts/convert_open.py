"""Convert the open data's files to Xena's layout, in the cache.

    python scripts/convert_open.py [PATTERN ...]

Loading an open cohort runs this automatically. It is a script outside the library because one of
its readers is AGPL. It can be interrupted and resumed, and several instances can run concurrently.
"""

import argparse
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from filelock import FileLock
from tcga_recipes import RECIPES
from tqdm import tqdm

from oncobench.data.catalogue.conversion import get_converted_path, list_required_entries
from oncobench.data.catalogue.downloads import RemoteFile, fetch_file
from oncobench.data.catalogue.matrix_cache import cache_matrix
from oncobench.errors import UserError
from oncobench.temporary import write_atomically


def is_float_matrix(table: pd.DataFrame) -> bool:
    """Return whether ``table`` is a column of feature names followed by float32 columns."""
    return set(table.dtypes.iloc[1:]) == {np.dtype(np.float32)}


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Write a gzipped TSV file with NA for missing. Arrow does it much faster than pandas."""
    columns = [
        pa.array(column, from_pandas=True).cast(pa.string()).fill_null("NA")
        for _, column in table.items()
    ]
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    cells = pa.table(columns, names=list(table.columns))
    # The digits of floats hardly repeat, so a search for repeats only costs time.
    strategy = zlib.Z_HUFFMAN_ONLY if is_float_matrix(table) else zlib.Z_DEFAULT_STRATEGY
    # zlib's gzip header has no name and no time, so the same table gives the same bytes.
    compressor = zlib.compressobj(2, wbits=16 + zlib.MAX_WBITS, strategy=strategy)
    with path.open("wb") as file:
        file.write(compressor.compress(("\t".join(table.columns) + "\n").encode()))
        for batch in cells.to_batches(1024):
            text = pa.BufferOutputStream()
            pyarrow.csv.write_csv(batch, text, options)
            file.write(compressor.compress(text.getvalue()))
        file.write(compressor.flush())


def convert_file(file: RemoteFile, recipe: str) -> None:
    """Convert ``file`` by ``recipe`` unless it is cached, and delete its stale conversions."""
    target = get_converted_path(file, recipe)
    target.parent.mkdir(exist_ok=True)
    stem = target.name.rpartition("-")[0]
    with FileLock(target.with_name(f".{stem}.lock")):
        if target.exists():
            return
        # Under the lock, a partial file can only be what a killed run left behind.
        stale_paths = [*target.parent.glob(f"{stem}-*"), *target.parent.glob(f".*-{stem}-*")]
        table = RECIPES[recipe](fetch_file(file))
        with write_atomically(target) as partial_path:
            write_tsv(table, partial_path)
        if is_float_matrix(table):
            cache_matrix(target, table)
        for path in stale_paths:
            path.unlink(missing_ok=True)


def main() -> None:
    """Convert the files of the data sets that match the command-line patterns."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("patterns", nargs="*", default=["open*"], help="names in the catalogue")
    entries = list_required_entries(parser.parse_args().patterns)
    jobs = {(file, entry.convert) for entry in entries if entry.convert for file in entry.files}
    for file, recipe in tqdm(sorted(jobs, key=str), "Converting", unit="file", disable=None):
        convert_file(file, recipe)


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(str(error))
