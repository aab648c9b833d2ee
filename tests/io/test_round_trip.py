"""Property test: a random table reads back equal in any dialect, encoding and compression."""

import bz2
import csv
import gzip
import lzma
import random
from compression import zstd

import numpy as np
import pandas as pd
import pytest

from oncobench.data.matrices import read_matrix
from oncobench.data.tables import read_table

SEPARATORS = [",", ";", "\t", "|", " "]
QUOTING_MODES = [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
COMPRESSORS = [bytes, gzip.compress, bz2.compress, lzma.compress, zstd.compress]
NAME_INFIXES = ["", "-", "_", ".", "é", "µ", " ", ",", ";", '"']


def make_random_matrix(rng):
    sample_count = rng.randint(3, 12)
    feature_count = rng.randint(3, 12)
    samples = [f"S{rng.choice(NAME_INFIXES)}{i}" for i in range(sample_count)]
    features = [f"g{rng.choice(NAME_INFIXES)}{i}" for i in range(feature_count)]
    values = [[rng.gauss() * 10.0 ** rng.randint(-8, 8) for _ in features] for _ in samples]
    matrix = pd.DataFrame(values, pd.Index(samples, name="sample"), features)
    matrix.iloc[rng.randrange(sample_count), rng.randrange(feature_count)] = np.nan
    return matrix


@pytest.mark.parametrize("seed", range(100))
def test_readers_round_trip_random_table(tmp_path, seed):
    rng = random.Random(seed)
    matrix = make_random_matrix(rng)
    table = rng.choice([matrix, matrix.T.rename_axis(index="gene", columns=None)])
    separator = rng.choice(SEPARATORS)
    text = table.to_csv(
        sep=separator,
        # Space-separated numbers with decimal commas are also valid comma-separated text.
        decimal="." if separator == " " else rng.choice(".,"),
        quoting=rng.choice(QUOTING_MODES),
        lineterminator=rng.choice(["\n", "\r\n"]),
        # A run of spaces is one separator, so it cannot delimit an empty cell.
        na_rep="NA" if separator == " " else rng.choice(["", "NA"]),
    )
    compress = rng.choice(COMPRESSORS)
    path = tmp_path / "table"
    path.write_bytes(compress(text.encode(rng.choice(ENCODINGS))))

    pd.testing.assert_frame_equal(read_table(path), table.reset_index(), check_exact=True)
    actual = read_matrix(path, list(matrix.index))
    pd.testing.assert_frame_equal(actual, matrix.astype("float32"), check_exact=True)
