"""A GCT file has its samples in columns, and the sizes that it states."""

import pytest

from oncobench.data.matrices import read_matrix
from oncobench.data.tables import read_table
from oncobench.errors import UserError

BODY = [[f"v{i}", 7000 + i, i + 0.5, 2.25, 3.75] for i in range(6)]


def make_rows(version, row_count=6, sample_count=3):
    header = ["v90", "v91", "a", "b", "c"]
    if version == "1.2":
        return [["#1.2"], [row_count, sample_count], header, *BODY]
    return [["#1.3"], [row_count, sample_count, 1, 1], header, ["y", "na", 0, 1, 0], *BODY]


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("version", ["1.2", "1.3"])
def test_read_matrix_takes_gct_columns_as_samples(write_rows, version, separator):
    matrix = read_matrix(write_rows(make_rows(version), separator))
    assert list(matrix.index) == ["a", "b", "c"]
    assert matrix.loc["a"].to_dict() == {f"v{i}": i + 0.5 for i in range(6)}


@pytest.mark.parametrize("version", ["1.2", "1.3"])
@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ((12, 3), "states 12 rows .* has 6"),
        ((5, 3), "states 5 rows .* has 6"),
        ((6, 2), "states 2 samples .* has 3"),
        ((6, 9), "states 9 samples"),
        (("six", 3), "sizes on its second line"),
    ],
)
def test_read_matrix_rejects_wrong_gct_sizes(write_rows, version, sizes, message):
    with pytest.raises(UserError, match=message):
        read_matrix(write_rows(make_rows(version, *sizes)))


def test_read_table_reads_gct_1_2(write_rows):
    assert read_table(write_rows(make_rows("1.2"))).shape == (6, 5)
