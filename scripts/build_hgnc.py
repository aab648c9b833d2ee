"""Build the gene table that ships in the package, from HGNC's complete set.

    python scripts/build_hgnc.py [--source FILE] [--out FILE]

Without --source, the pinned release is downloaded. The same source gives the same table, and the
same compressed bytes with the same zlib.
"""

import argparse
import gzip
import sys
from pathlib import Path

import pandas as pd
import pooch

from oncobench.io.identifiers import HGNC_TABLE_PATH

# HGNC overwrites its own file every week, so the URL is that of a copy at a fixed commit.
SOURCE_URL = (
    "https://raw.githubusercontent.com/BasePairBandit/HGNC_lookup/"
    "f9194aa52b079a775e967a596d639eeaa50299a6/data/hgnc_complete_set.txt"
)
SOURCE_SHA256 = "6312c210a2722a87170f48ff8b9879f9797088213aa303a7676654d300807c46"
COLUMNS = ["symbol", "prev_symbol", "alias_symbol", "entrez_id", "ensembl_gene_id"]


def build_table(source_path: Path) -> bytes:
    """Return ``COLUMNS`` of the approved genes as a gzipped TSV file, sorted by symbol."""
    genes = pd.read_csv(source_path, sep="\t", dtype=str, keep_default_na=False)
    approved = genes.loc[genes["status"] == "Approved", COLUMNS].sort_values("symbol")
    lines = ["\t".join(row) + "\n" for row in [COLUMNS, *approved.to_numpy()]]
    return gzip.compress("".join(lines).encode(), compresslevel=9, mtime=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--source", type=Path, help="a local copy of hgnc_complete_set.txt")
    parser.add_argument("--out", type=Path, default=HGNC_TABLE_PATH, help="the file to write")
    arguments = parser.parse_args()
    source_path = arguments.source or Path(pooch.retrieve(SOURCE_URL, SOURCE_SHA256))
    digest = pooch.file_hash(str(source_path))
    if digest != SOURCE_SHA256:
        sys.exit(
            f"{source_path} has SHA-256 {digest}; expected {SOURCE_SHA256}. "
            "To use another release, change SOURCE_URL and SOURCE_SHA256."
        )
    arguments.out.write_bytes(build_table(source_path))


if __name__ == "__main__":
    main()
